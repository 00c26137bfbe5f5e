wire_schema = custom_target(input: 'wire.proto', kwargs: schema)
sources += wire_schema
sources += files('lexer.c', 'proto.c', 'tensor.c', 'text.c')
