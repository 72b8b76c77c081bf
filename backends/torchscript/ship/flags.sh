#!/bin/sh
# Prints the flags for "compile" or for "link", one a line. LibTorch has no stable ABI, so the adapter is built
# against the pip package of $PYTHON.
set -eu
root=$("${PYTHON:-python3}" -c 'from importlib.metadata import distribution as d; print(d("torch").locate_file("torch"))')
case $1 in
  compile) printf '%s\n' "-isystem$root/include" ;;
  link) printf '%s\n' "$root/lib/libtorch_cpu.so" "$root/lib/libc10.so" "-Wl,-rpath,$root/lib" ;;
esac
