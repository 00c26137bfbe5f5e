c_tests += ['core/convert', 'core/tensor']
