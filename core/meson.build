sources += files('base.c', 'printable.c', 'suggest.c')
headers += ['core/base.h', 'core/lists.h', 'core/printable.h', 'core/suggest.h']
introspected += files('base.h')

subdir('tensor')
subdir('graph')
subdir('ops')
subdir('rewrite')
subdir('pipeline')
