sources += files(
  'api.c', 'automl.c', 'config.c', 'crops.c', 'detector.c', 'input.c', 'rcnn.c', 'retinanet.c', 'rows.c',
  'scopes.c', 'settings.c', 'ssd.c', 'toolbox.c', 'yolo.c',
)
elements += {'detector': 'mop_detector'}
