# FAMILY.c defines the table mop_onnx_FAMILY.
families = [
  'attention',
  'blocks',
  'normalization',
  'packed',
  'quantized',
  'recurrent',
  'resizing',
  'sampling',
  'selecting',
  'signal',
  'transformers',
  'windows',
]

rows = []
foreach family : families
  sources += files(family + '.c')
  rows += 'FAMILY (@0@)'.format(family)
endforeach
configure_file(output: 'families.h', configuration: {'MOP_ONNX_FAMILIES(FAMILY)': ' '.join(rows)})
