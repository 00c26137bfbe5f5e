sources += files('attrs.c', 'editor.c', 'handles.c')
headers += ['core/handles/editor.h', 'core/handles/handles.h']
introspected += files('editor.h', 'handles.h')
