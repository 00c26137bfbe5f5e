formats += ['tflite']
sources += files(
  'flatbuffer.c', 'format.c', 'graph.c', 'options.c', 'quantized.c', 'tensor.c',
  'ops/arithmetic.c', 'ops/control.c', 'ops/indexing.c', 'ops/layers.c', 'ops/recurrent.c',
  'ops/shaping.c',
)
