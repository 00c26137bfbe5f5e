rows = []
foreach name, prefix : elements
  rows += 'X ("@0@", @1@)'.format(name, prefix)
endforeach
configure_file(output: 'builtin-elements.h', configuration: {'MOP_BUILTIN_ELEMENTS(X)': ' '.join(rows)})

# Tests link the objects themselves, to reach what the shared library hides.
objects = static_library('mop-objects', sources,
  include_directories: root_include,
  dependencies: public_deps + private_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
internal_dep = declare_dependency(
  link_with: objects,
  include_directories: root_include,
  dependencies: public_deps + private_deps,
)

libmop = shared_library('mop-' + api_version,
  link_whole: objects,
  dependencies: public_deps + private_deps,
  version: meson.project_version(),
  install: true,
)
mop_dep = declare_dependency(
  link_with: libmop,
  include_directories: root_include,
  dependencies: public_deps,
)
meson.override_dependency('mop-' + api_version, mop_dep)

fs = import('fs')
header_root = 'mop-' + api_version
install_headers('mop.h', subdir: header_root / 'mop')
foreach header : headers
  install_headers('..' / header, subdir: header_root / 'mop' / fs.parent(header))
endforeach

import('pkgconfig').generate(
  name: 'Mop',
  description: 'Converts neural networks to OpenVINO IR through a pipeline of elements',
  filebase: header_root,
  libraries: ['-L${libdir}', '-l' + header_root],
  subdirs: header_root,
  requires: public_deps,
)
