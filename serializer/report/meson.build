sources += files('cost.c', 'dot.c', 'summary.c')
headers += ['serializer/report/report.h']
introspected += files('report.h')
