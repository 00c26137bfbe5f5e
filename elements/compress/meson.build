sources += files('compress.c', 'groups.c', 'narrow.c', 'quantize.c', 'weights.c')
elements += {'compress': 'mop_compress'}
