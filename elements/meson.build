subdir('middle')
subdir('back')
