sources += custom_target(input: 'wire.proto', kwargs: schema)
sources += files(
  'attributes.c', 'body.c', 'branch.c', 'cutting.c', 'detect.c', 'driver.c', 'forks.c', 'index.c',
  'loop.c', 'operands.c', 'places.c', 'plan.c', 'proto-tensor.c', 'proto-text.c',
  'proto-text-lexer.c', 'proto.c', 'raw.c', 'request.c', 'scope.c', 'sparse.c', 'support.c',
)
sources += files('companion.c', 'words.c')
headers += [
  'frontend/common/control.h',
  'frontend/common/format.h',
  'frontend/common/raw.h',
  'frontend/common/translator.h',
]
subdir('lower')
