c_tests += ['frontend/driver', 'frontend/proto']
c_tests += ['frontend/proto-text']
