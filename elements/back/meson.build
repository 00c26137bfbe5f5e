sources += files(
  'absorb-transposes.c',
  'fuse-transposes.c',
  'lower.c',
  'shuffle-channel.c',
)
