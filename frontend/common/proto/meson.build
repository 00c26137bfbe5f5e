sources += custom_target(input: 'wire.proto', kwargs: schema)
sources += files('lexer.c', 'proto.c', 'tensor.c', 'text.c')
