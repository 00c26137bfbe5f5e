sources += files('ancestry.c', 'match.c', 'movement.c', 'order.c', 'pattern.c', 'regions.c', 'relayout.c', 'run.c')
headers += ['core/rewrite/pass.h']
