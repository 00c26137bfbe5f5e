sources += files('match.c', 'order.c', 'pattern.c', 'run.c')
headers += ['core/rewrite/pass.h', 'core/rewrite/run.h']
