#!/bin/sh
# Builds run.cpp as ./run, or as the file named, against the pip package of $PYTHON.
set -eu
root=$("${PYTHON:-python3}" -c 'from importlib.metadata import distribution as d; print(d("openvino").locate_file("openvino"))')
${CXX:-c++} -std=c++17 -O2 -pthread "$(dirname "$0")/run.cpp" -o "${1:-run}" \
  -isystem "$root/include" "$root"/libs/libopenvino.so.* -Xlinker -rpath -Xlinker "$root/libs"
