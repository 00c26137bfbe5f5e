# Each format appends its name, and builds a schema with
#   sources += custom_target(input: 'NAME.proto', kwargs: schema)
# which makes "frontend/FORMAT/NAME.pb-c.h".
formats = []
schema = {
  'output': ['@BASENAME@.pb-c.c', '@BASENAME@.pb-c.h'],
  'command': [
    find_program('protoc-c'), '--proto_path', '@SOURCE_ROOT@',
    '--c_out', '@BUILD_ROOT@', '@INPUT@',
  ],
}

subdir('common')
subdir('caffe')
subdir('ir')
subdir('mxnet')
subdir('onnx')
subdir('text')
subdir('tf')

rows = []
foreach format : formats
  rows += 'FORMAT (@0@)'.format(format)
  elements += {format + 'parse': 'mop_@0@_parser'.format(format)}
endforeach
configure_file(output: 'formats.h', configuration: {'MOP_FORMATS(FORMAT)': ' '.join(rows)})
