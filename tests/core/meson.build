c_tests += ['core/convert', 'core/tensor']
c_tests += ['core/layout']
c_tests += ['core/handles', 'core/launch', 'core/model-file', 'core/pipeline']
c_tests += ['core/rewrite']
