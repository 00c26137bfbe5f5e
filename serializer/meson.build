subdir('ir')
subdir('text')
subdir('report')
