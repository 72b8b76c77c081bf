#!/bin/sh
# Prints the flags for "compile" or for "link", one a line. ExecuTorch has no stable ABI, so the adapter is built
# against the pip package of $PYTHON.
set -eu
root=$("${PYTHON:-python3}" -c 'from importlib.metadata import distribution as d; print(d("executorch").locate_file("executorch"))')
case $1 in
  compile)
    grep -h '^Cflags:' "$root"/lib/pkgconfig/*.pc | grep -o -e '-D[^ ]*'
    printf '%s\n' "-isystem$root/include" "-isystem$root/include/executorch/runtime/core/portable_type/c10"
    ;;
  link)
    # Kernels and delegates register themselves when loaded, so nothing refers to them.
    printf '%s\n' "-L$root/lib" "-Wl,-rpath,$root/lib" -Wl,--no-as-needed -lexecutorch -lexecutorch_threadpool \
      -lexecutorch_kernels_optimized -lexecutorch_kernels_quantized -lexecutorch_backend_xnnpack
    ;;
esac
