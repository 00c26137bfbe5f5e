sources += files(
  'budget.c',
  'builder.c',
  'contents.c',
  'copy.c',
  'dim.c',
  'edit.c',
  'evaluate.c',
  'graph.c',
  'idioms.c',
  'indexing.c',
  'memory.c',
  'node.c',
  'reinfer.c',
  'shape.c',
  'sort.c',
  'structure.c',
  'verify.c',
)
headers += [
  'core/graph/builder.h',
  'core/graph/dim.h',
  'core/graph/graph.h',
  'core/graph/idioms.h',
  'core/graph/node.h',
  'core/graph/port.h',
  'core/graph/shape.h',
]
introspected += files('graph.h')
