c_tests += ['elements/embedded']
