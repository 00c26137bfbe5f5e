c_tests += ['serializer/text']
