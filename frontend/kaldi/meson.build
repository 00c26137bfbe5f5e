formats += ['kaldi']
sources += files(
  'component.c', 'cycle.c', 'emit.c', 'format.c', 'net.c', 'nnet1.c', 'nnet2.c', 'nnet3.c',
  'priors.c', 'stream.c', 'timing.c',
  'ops/cells.c', 'ops/layers.c', 'ops/patches.c', 'ops/statistics.c', 'ops/time.c',
)
