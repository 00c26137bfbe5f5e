subdir('ir')
subdir('text')
