c_tests += ['serializer/text']
c_tests += ['serializer/ir']
c_tests += ['serializer/sharing']
