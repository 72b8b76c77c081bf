#!/bin/sh
# Builds run.cpp as ./run, or as the file named, against the pip package of $PYTHON.
set -eu
root=$("${PYTHON:-python3}" -c 'from importlib.metadata import distribution as d; print(d("executorch").locate_file("executorch"))')
definitions=$(grep -h '^Cflags:' "$root"/lib/pkgconfig/*.pc | grep -o -e '-D[^ ]*')
# Kernels and delegates register themselves when loaded, so nothing refers to them.
${CXX:-c++} -std=c++17 -O2 -pthread $definitions "$(dirname "$0")/run.cpp" -o "${1:-run}" \
  -isystem "$root/include" -isystem "$root/include/executorch/runtime/core/portable_type/c10" \
  -L"$root/lib" -Xlinker -rpath -Xlinker "$root/lib" -Wl,--no-as-needed \
  -lexecutorch -lexecutorch_threadpool -lexecutorch_kernels_optimized -lexecutorch_backend_xnnpack
