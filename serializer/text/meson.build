sources += files('save.c', 'spelling.c', 'writer.c')
headers += ['serializer/text/to-text.h']
introspected += files('to-text.h')
