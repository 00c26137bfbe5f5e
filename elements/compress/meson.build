sources += files('compress.c', 'exposure.c', 'groups.c', 'narrow.c', 'quantize.c', 'weights.c')
elements += {'compress': 'mop_compress'}
