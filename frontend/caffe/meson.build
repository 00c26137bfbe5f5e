formats += ['caffe']
sources += custom_target(input: 'caffe.proto', kwargs: schema)
sources += files(
  'format.c', 'net.c', 'operands.c', 'settings.c', 'weights.c',
  'ops/activations.c', 'ops/detection.c', 'ops/learned.c', 'ops/mean.c', 'ops/recurrent.c',
  'ops/shaping.c', 'ops/windows.c',
)
