sources += files(
  'lower.c',
)
