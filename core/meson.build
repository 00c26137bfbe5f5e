sources += files('base.c')
headers += ['core/base.h', 'core/lists.h']
introspected += files('base.h')

subdir('tensor')
subdir('graph')
subdir('ops')
subdir('rewrite')
subdir('pipeline')
