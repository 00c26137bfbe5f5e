sources += files(
  'bus.c', 'element.c', 'kinds.c', 'ledger.c', 'model-file.c', 'pad.c', 'pipeline.c', 'props.c',
  'registry.c',
)
foreach name : ['bus', 'element', 'kinds', 'model-file', 'pad', 'pipeline', 'registry']
  headers += ['core/pipeline' / name + '.h']
  introspected += files(name + '.h')
endforeach
headers += ['core/pipeline/define.h']
introspected += files('bus.c', 'element.c')
