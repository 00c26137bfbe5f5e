sources += custom_target(input: 'wire.proto', kwargs: schema)
headers += [
  'frontend/common/control.h',
  'frontend/common/format.h',
  'frontend/common/source.h',
  'frontend/common/translator.h',
]
subdir('lower')
