project('example-plugin', 'c')

shared_module('example', 'plugin.c', dependencies: dependency('mop-1.0'))
