formats += ['onnx']
sources += custom_target(input: 'onnx.proto', kwargs: schema)
sources += files('attributes.c', 'format.c', 'graph.c', 'model.c', 'tensor.c')

subdir('ops')
