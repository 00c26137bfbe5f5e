sources += files('affine.c', 'layers.c', 'spellings.c', 'stacks.c')
