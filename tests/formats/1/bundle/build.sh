#!/bin/sh
# Builds run.cpp as ./run, or as the file named. The pip package has no headers.
set -eu
root=${ONNXRUNTIME_ROOT:?must name an unpacked release of ONNX Runtime 1.23 or later, with include/ and lib/}
${CXX:-c++} -std=c++17 -O2 -pthread "$(dirname "$0")/run.cpp" -o "${1:-run}" \
  -isystem "$root/include" -L"$root/lib" -Xlinker -rpath -Xlinker "$root/lib" -lonnxruntime
