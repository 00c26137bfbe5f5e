# Each folder adds the paths of its GTest programs, from here and with no suffix.
c_tests = []
test_support = []

subdir('support')
subdir('core')
subdir('serializer')
subdir('frontend')
subdir('elements')
subdir('passes')
subdir('fuzz')

support = static_library('support', test_support, dependencies: internal_dep, build_by_default: false)
foreach path : c_tests
  program = executable(path.underscorify(), path + '.c',
    dependencies: internal_dep,
    link_with: support,
    build_by_default: false,
  )
  test(path, program, protocol: 'tap', timeout: 300, env: ['G_TEST_SRCDIR=' + meson.current_source_dir()])
endforeach

shared_module('wrong-pass', 'e2e/wrong-pass.c', dependencies: mop_dep)
executable('run-line', 'bench/run-line.c', dependencies: mop_dep)
