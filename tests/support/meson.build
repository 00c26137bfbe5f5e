test_support += files('graphs.c')
