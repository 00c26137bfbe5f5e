sources += files('arithmetic.c', 'indexing.c', 'shaping.c')
