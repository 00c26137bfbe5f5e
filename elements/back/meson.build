sources += files(
  'absorb-transposes.c',
  'fuse-transposes.c',
  'guard-permutations.c',
  'lower.c',
  'shuffle-channel.c',
)
