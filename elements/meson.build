sources += files(
  'appsink.c', 'appsrc.c', 'capsfilter.c', 'fakesink.c', 'filesrc.c', 'irsink.c', 'multifilesrc.c', 'queue.c',
  'tee.c',
)
elements += {
  'appsink': 'mop_app_sink',
  'appsrc': 'mop_app_src',
  'capsfilter': 'mop_caps_filter',
  'fakesink': 'mop_fake_sink',
  'filesrc': 'mop_file_src',
  'irsink': 'mop_ir_sink',
  'multifilesrc': 'mop_multi_file_src',
  'queue': 'mop_queue',
  'tee': 'mop_tee',
}
headers += ['elements/app.h']
introspected += files('app.h', 'appsink.c')

sources += files('group.c', 'pass.c', 'passes.c')
elements += {'back': 'mop_back', 'middle': 'mop_middle', 'pass': 'mop_pass_element'}
headers += ['elements/passes.h']

sources += files('dotsink.c', 'summarysink.c')
elements += {'dotsink': 'mop_dot_sink', 'summarysink': 'mop_summary_sink'}

sources += files('pass-object.c')
headers += ['elements/pass-object.h']
introspected += files('pass-object.h')

subdir('preprocess')
subdir('verify')
sources += files('textsink.c')
elements += {'textsink': 'mop_text_sink'}

# It also defines each format's own parser, which frontend/ lists.
sources += files('parse.c')
elements += {'parse': 'mop_any_parser'}

subdir('middle')
subdir('back')
subdir('compress')
