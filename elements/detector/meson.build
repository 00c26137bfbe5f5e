sources += files(
  'automl.c', 'config.c', 'detector.c', 'input.c', 'retinanet.c', 'rows.c', 'scopes.c', 'settings.c',
  'ssd.c', 'toolbox.c', 'yolo.c',
)
elements += {'detector': 'mop_detector'}
