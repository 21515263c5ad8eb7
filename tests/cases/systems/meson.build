project('app', 'c', default_options: ['buildtype=release'])
headers = include_directories('lib')
sum = static_library('sum', 'lib/sum.c')
executable('app', 'src/main.c', include_directories: headers, link_with: sum)
