sources += files(
  'convolution.c',
  'layout.c',
  'normalization.c',
  'pooling.c',
  'quantization.c',
  'ranking.c',
  'recurrence-loop.c',
  'recurrence.c',
  'resize.c',
  'window.c',
)
