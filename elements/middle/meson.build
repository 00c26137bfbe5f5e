sources += files(
  'fold-channel-reversal.c',
  'fold-constants.c',
)
