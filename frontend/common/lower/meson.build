sources += files(
  'activation.c',
  'algebra.c',
  'angles.c',
  'arrays.c',
  'attention.c',
  'casting.c',
  'complex.c',
  'convolution.c',
  'flatten.c',
  'images.c',
  'layout.c',
  'movement.c',
  'normalization.c',
  'padding.c',
  'pooling.c',
  'quantization.c',
  'random.c',
  'ranking.c',
  'recurrence-layers.c',
  'recurrence-loop.c',
  'recurrence.c',
  'resize.c',
  'running.c',
  'sampling.c',
  'scan.c',
  'scatter.c',
  'series.c',
  'suppression.c',
  'window.c',
)

foreach name : [
  'activation', 'algebra', 'angles', 'arrays', 'attention', 'casting', 'complex', 'convolution', 'flatten', 'images',
  'layout', 'lower', 'movement', 'normalization', 'padding', 'pooling', 'quantization', 'random', 'ranking',
  'recurrence', 'resize', 'running', 'sampling', 'scan', 'scatter', 'series', 'suppression', 'window',
]
  headers += ['frontend/common/lower' / name + '.h']
endforeach
