sources += files('format.c', 'lexer.c', 'literals.c', 'parser.c')
headers += ['frontend/text/from-text.h']
introspected += files('from-text.h')
formats += ['text']
