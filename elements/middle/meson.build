sources += files(
  'eltwise-1d-input-reshape.c',
  'fold-channel-reversal.c',
  'fold-constants.c',
  'inline-branches.c',
  'merge-duplicates.c',
  'remove-no-ops.c',
  'simplify-shapes.c',
  'simplify-targets.c',
  'sink-transposes.c',
  'static-shape.c',
)
