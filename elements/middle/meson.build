sources += files(
  'fold-constants.c',
)
