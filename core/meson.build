sources += files(
  'arena.c', 'base.c', 'download.c', 'hash-set.c', 'layout.c', 'output.c', 'pager.c', 'printable.c', 'suggest.c', 'xml.c',
)
headers += ['core/base.h', 'core/layout.h', 'core/lists.h', 'core/output.h', 'core/printable.h', 'core/suggest.h']
introspected += files('base.h')

subdir('tensor')
subdir('graph')
subdir('ops')
subdir('rewrite')
subdir('pipeline')
subdir('handles')
