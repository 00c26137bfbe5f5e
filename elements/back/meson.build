sources += files(
  'absorb-transposes.c',
  'fuse-transposes.c',
  'guard-generators.c',
  'guard-attention.c',
  'guard-permutations.c',
  'guard-tied-filters.c',
  'lower.c',
  'shuffle-channel.c',
)
