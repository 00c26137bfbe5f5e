c_tests += ['core/convert', 'core/tensor']
c_tests += ['core/layout']
