#!/bin/sh
# Builds run.cpp as ./run, or as the file named, against the pip package of $PYTHON.
set -eu
root=$("${PYTHON:-python3}" -c 'from importlib.metadata import distribution as d; print(d("torch").locate_file("torch"))')
${CXX:-c++} -std=c++20 -O2 -pthread "$(dirname "$0")/run.cpp" -o "${1:-run}" \
  -isystem "$root/include" -L"$root/lib" -Xlinker -rpath -Xlinker "$root/lib" -ltorch_cpu -lc10
