sources += files('npy.c', 'replay.c', 'runtime.c', 'samples.c', 'verify.c')
elements += {'verify': 'mop_verify'}
