c_tests += ['passes/cases']
