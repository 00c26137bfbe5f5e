sources += files('dtype.c')
headers += ['core/tensor/dtype.h', 'core/tensor/storage.h', 'core/tensor/tensor.h']
introspected += files('dtype.h')
