c_tests += ['serializer/text']
c_tests += ['serializer/ir']
