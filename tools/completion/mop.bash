# Bash completion for mop-launch, mop-inspect and mop-convert. It asks the programs themselves.

# Offers those of the lines on its input that start with $1.
_mop_offer() {
  local line
  while IFS= read -r line; do
    [[ $line == "$1"* ]] && COMPREPLY+=("$line")
  done
}

_mop_options() {
  "$1" --help | grep -oE '^  (-[a-z], )?--[a-z0-9_-]+' | grep -oE -- '--.*'
}

# With no offer, bash completes file names.
_mop_launch() {
  local inspect=${1%launch}inspect element='' property word
  local before=${COMP_LINE:0:COMP_POINT}
  local current=${before##*[[:space:]]}
  local -a words
  COMPREPLY=()

  read -ra words <<<"${before%"$current"}"
  for word in "${words[@]:1}"; do
    case $word in
      '!') element='' ;;
      -* | *=*) ;;
      *) element=$word ;;
    esac
  done

  if [[ $current == -* ]]; then
    _mop_offer "$current" < <(_mop_options "$1")
  elif [[ $current == *=* ]]; then
    property=${current%%=*}
    _mop_offer "${current#*=}" < <("$inspect" "$element" 2>/dev/null |
      awk -v name="$property" '$1 == name && $2 ~ /\|/ { print $2 }' | tr -d , | tr '|' '\n')
  elif [[ -z $element ]]; then
    _mop_offer "$current" < <("$inspect" | sed -n '/^Elements:/,/^$/s/^  \([^ ]*\).*/\1/p')
  else
    _mop_offer "$current" < <("$inspect" "$element" 2>/dev/null |
      sed -n '/^Properties:/,/^$/s/^  \([^ ][^ ]*\).*/\1=/p')
    compopt -o nospace 2>/dev/null
  fi
  return 0
}

_mop_inspect() {
  COMPREPLY=()
  _mop_offer "$2" < <("$1" --names && [[ $2 == -* ]] && _mop_options "$1")
  return 0
}

_mop_convert() {
  COMPREPLY=()
  [[ $2 == -* ]] && _mop_offer "$2" < <(_mop_options "$1")
  return 0
}

complete -o default -F _mop_launch mop-launch
complete -F _mop_inspect mop-inspect
complete -o default -F _mop_convert mop-convert
