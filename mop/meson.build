gnome = import('gnome')
header_root = 'mop-' + api_version
header_dir = get_option('includedir') / header_root / 'mop'

numbers = meson.project_version().split('.')
version_header = configure_file(
  input: 'version.h.in',
  output: 'version.h',
  configuration: {'MAJOR': numbers[0], 'MINOR': numbers[1], 'MICRO': numbers[2]},
  install_dir: header_dir,
)

stable_headers = []
foreach file : introspected
  stable_headers += fs.name(file).endswith('.h') ? [file] : []
endforeach
enums = gnome.mkenums('enums',
  sources: stable_headers,
  c_template: 'enums.c.in',
  h_template: 'enums.h.in',
  install_header: true,
  install_dir: header_dir,
)

rows = []
foreach name, prefix : elements
  rows += 'X ("@0@", @1@)'.format(name, prefix)
endforeach
configure_file(output: 'builtin-elements.h', configuration: {
  'MOP_BUILTIN_ELEMENTS(X)': ' '.join(rows),
  'MOP_BUILTIN_FAMILIES(X)': 'X (mop_parsers)',
})

# Tests link the objects themselves, to reach what the shared library hides.
objects = static_library('mop-objects', sources, enums,
  include_directories: root_include,
  dependencies: public_deps + private_deps,
  c_pch: precompiled,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
internal_dep = declare_dependency(
  link_with: objects,
  sources: [wire_schema[1], enums[1]],
  include_directories: root_include,
  dependencies: public_deps + private_deps,
)

libmop = shared_library('mop-' + api_version,
  link_whole: objects,
  # The library's calls of its own functions then need no look-up when it is loaded.
  link_args: cc.get_supported_link_arguments('-Wl,-Bsymbolic-functions'),
  dependencies: public_deps + private_deps,
  install: true,
  # A wheel holds no links.
  kwargs: is_wheel ? {'soversion': 0, 'install_dir': package_dir} : {'version': meson.project_version()},
)
# `verify` looks for it beside the library, and then in this folder.
executable('mop-runner', runner_source,
  include_directories: root_include,
  dependencies: dependency('gmodule-no-export-2.0'),
  install: true,
  install_dir: is_wheel ? package_dir : get_option('libdir') / 'mop',
)
mop_dep = declare_dependency(
  link_with: libmop,
  sources: enums[1],
  include_directories: root_include,
  dependencies: public_deps,
)
meson.override_dependency('mop-' + api_version, mop_dep)

install_headers('mop.h', 'unstable.h', subdir: header_root / 'mop')
foreach header : headers
  install_headers('..' / header, subdir: header_root / 'mop' / fs.parent(header))
endforeach

import('pkgconfig').generate(
  name: 'Mop',
  description: 'Converts neural networks to OpenVINO IR through a pipeline of elements',
  filebase: header_root,
  libraries: ['-L${libdir}', '-l' + header_root],
  subdirs: header_root,
  requires: public_deps,
)

scanner = find_program('g-ir-scanner', required: get_option('introspection'))
has_gir = scanner.found() and dependency('gobject-introspection-1.0', required: get_option('introspection')).found()
if has_gir
  gir = gnome.generate_gir(libmop,
    sources: [introspected, version_header, enums[1]],
    namespace: 'Mop',
    nsversion: api_version,
    header: 'mop/mop.h',
    include_directories: root_include,
    includes: ['GObject-2.0', 'Gio-2.0'],
    export_packages: header_root,
    extra_args: ['--quiet'],
    fatal_warnings: true,
    install: true,
  )

  # PyGObject is often the system's, while the first Python on the path is another.
  foreach name : ['python3', '/usr/bin/python3']
    with_gi = import('python').find_installation(name, modules: ['gi'], required: false)
    if with_gi.found()
      with_gi.install_sources('pygobject/gi/overrides/Mop.py', subdir: 'gi/overrides')
      break
    endif
  endforeach
endif

vapi_option = get_option('vapi').require(has_gir, error_message: 'it needs introspection')
if find_program('vapigen', required: vapi_option).found()
  gnome.generate_vapi(header_root, sources: gir[0], packages: 'gio-2.0', install: true)
endif
