subdir('ir')
