sources += files('companion.c', 'json-read.c', 'json.c', 'pages.c', 'ranks.c', 'sparse.c', 'translators.c', 'words.c')
headers += [
  'frontend/common/control.h',
  'frontend/common/format.h',
  'frontend/common/json.h',
  'frontend/common/raw.h',
  'frontend/common/translator.h',
]
subdir('driver')
subdir('lower')
subdir('proto')
subdir('tensorflow')
