sources += files(
  'attention.c',
  'convolution.c',
  'layout.c',
  'normalization.c',
  'pooling.c',
  'quantization.c',
  'ranking.c',
  'recurrence-loop.c',
  'recurrence.c',
  'resize.c',
  'scan.c',
  'window.c',
)
