c_tests += ['frontend/driver', 'frontend/proto']
