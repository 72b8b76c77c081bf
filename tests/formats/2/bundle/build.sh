#!/bin/sh
# Builds run.cpp as ./run, or as the file named. CMakeLists.txt has targets for an application.
set -euf
here=$(dirname "$0")
compile=$(sh "$here/native/flags.sh" compile)
link=$(sh "$here/native/flags.sh" link)
set -- ${CXX:-c++} -std=c++20 -O2 -pthread -I"$here/include" "$here/run.cpp" "$here/native/adapter.cpp" -o "${1:-run}"
IFS='
'
"$@" $compile $link -ldl
