sources += files('filesrc.c', 'fakesink.c')
elements += {'filesrc': 'mop_file_src', 'fakesink': 'mop_fake_sink'}

subdir('middle')
subdir('back')
