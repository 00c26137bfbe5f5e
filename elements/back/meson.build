sources += files(
  'absorb-transposes.c',
  'fuse-transposes.c',
  'guard-generators.c',
  'guard-attention.c',
  'guard-permutations.c',
  'guard-reductions.c',
  'guard-tied-filters.c',
  'guard-tied-matrices.c',
  'keep-tall-matrices.c',
  'lower.c',
  'shuffle-channel.c',
)
