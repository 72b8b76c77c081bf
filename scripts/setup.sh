# The installing and building behind ./dev. Sourced from the checkout's root.

say() { printf '\n== %s\n' "$*" >&2; }

# A compiler can take 1 GB, which matters on a small board.
build_jobs() {
  awk -v cpus="$(nproc)" '/MemTotal/ { fit = int($2 / 1000000); print (fit < 1 ? 1 : fit < cpus ? fit : cpus) }' /proc/meminfo
}

install_system_packages() {
  local wanted=(g++ cmake ninja-build ccache python3 python3-dev python3-venv ca-certificates libcli11-dev libfmt-dev
    nlohmann-json3-dev libtomlplusplus-dev libprotozero-dev libxxhash-dev libboost-math-dev libzip-dev zlib1g-dev libcsv-dev libhwy-dev
    libjpeg-dev libpng-dev libwebp-dev libpugixml-dev libutf8proc-dev libsndfile1-dev libsoxr-dev)
  case $1 in check | test | all | bench | gpu | fuzz) wanted+=(libgtest-dev libgmock-dev libbenchmark-dev) ;; esac
  case $1 in all) wanted+=(clang-format git mesa-vulkan-drivers libvulkan1 pocl-opencl-icd chromium
    openssh-client openssh-server slurmctld slurmd slurm-client munge qemu-user fish zsh) ;; esac
  case $1 in fuzz) wanted+=(clang libclang-rt-dev) ;; esac
  case $1 in all | aarch64) wanted+=(g++-aarch64-linux-gnu) ;; esac
  case $1 in all | armhf) wanted+=(g++-arm-linux-gnueabihf) ;; esac
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that the equivalents of these are installed: ${wanted[*]}" >&2
    return
  fi
  local missing=() package
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq || echo "apt-get update failed; trying with the lists at hand" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  # The tests start servers of their own, so those that came just now must not stay on.
  local -A services=([openssh-server]="ssh.socket ssh" [munge]=munge [slurmctld]=slurmctld [slurmd]=slurmd)
  for package in "${missing[@]}"; do
    # shellcheck disable=SC2086
    [[ -z ${services[$package]:-} || ! -d /run/systemd/system ]] || "${as_root[@]}" systemctl disable --now ${services[$package]} || true
  done
}

# Tools that run in place of a compiler or an installer live beside the environment, not in it.
uv() {
  if ! build/uv/bin/uv --version >/dev/null 2>&1; then
    "$(base_python)" -m venv --clear build/uv
    build/uv/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
  fi
  build/uv/bin/uv --system-certs "$@"
}

base_python() {
  local python
  for python in python3 /usr/bin/python3; do
    if "$python" -c 'import sys, ensurepip; assert sys.version_info >= (3, 11); print(sys.executable)' 2>/dev/null; then return; fi
  done
  echo "bakeoff needs Python 3.11 or later, with the venv module" >&2
  return 1
}

# PyTorch's default wheels bring 4 GB of CUDA libraries.
try_cpu_torch() {
  if [[ -e /dev/nvidiactl ]] || compgen -G '.venv/lib/*/site-packages/torch-*.dist-info' >/dev/null; then return; fi
  UV_HTTP_RETRIES=0 UV_HTTP_TIMEOUT=20 uv pip install --quiet --python .venv --constraint constraints.txt \
    --compile-bytecode --torch-backend cpu torch torchvision 2>/dev/null ||
    echo "PyTorch's CPU wheels cannot be reached; using the default ones" >&2
}

install_python_packages() {
  local stamp=".venv/installed-$1" wanted
  wanted=$(cat pyproject.toml constraints.txt | cksum)
  if [[ -x .venv/bin/python && $(cat "$stamp" 2>/dev/null) == "$wanted" ]]; then return; fi
  say "installing Python packages"
  [[ -x .venv/bin/python ]] || uv venv --quiet --clear --python "$(base_python)" .venv
  [[ $1 == demo || $1 == check || $1 == fuzz || $1 == kit ]] || try_cpu_torch
  # Without bytecode, every import of PyTorch takes three times as long.
  uv pip install --quiet --python .venv --constraint constraints.txt --compile-bytecode --group "$1"
  echo "$wanted" >"$stamp"
}

# ONNX Runtime's pip package has no headers, and a test checks the adapter's binding against the official one.
fetch_onnxruntime_header() {
  [[ ! -d build/onnxruntime/include ]] || return 0
  say "fetching ONNX Runtime's header from conda-forge"
  .venv/bin/python scripts/fetch_conda_package.py headers build/onnxruntime 'onnxruntime-cpp ==1.24.2 *_cpu'
}

# uv would fetch one from GitHub, which a company's package mirror does not cover.
fetch_python() {
  [[ -x build/python$1/bin/python ]] || .venv/bin/python scripts/fetch_conda_package.py program "build/python$1" "python $1.*"
}

# Before version 22 it also walks the system's headers, which takes most of its time.
fetch_clang_tidy() {
  [[ -x build/clang/bin/clang-tidy ]] ||
    .venv/bin/python scripts/fetch_conda_package.py program build/clang 'clang-tools ==22.1.0' clang-22
}

build() {
  local tests=ON
  case $1 in demo | full) tests=OFF ;; esac
  say "building"
  cmake --preset dev --log-level=WARNING -DBAKEOFF_TESTS=$tests -DPython_EXECUTABLE="$PWD/.venv/bin/python" >/dev/null
  cmake --build --preset dev --parallel "$(build_jobs)" >&2

  # The build tree has the installed layout, so pointing the environment at it is all that installing takes.
  echo "$PWD/build/dev/lib" >"$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/bakeoff.pth"
  printf '#!/usr/bin/env bash\nexec %q -P -m bakeoff "$@"\n' "$PWD/.venv/bin/python" >.venv/bin/bakeoff
  chmod +x .venv/bin/bakeoff
}

# The backends whose packages clash with the rest. They stay in .venv, and uv's cache makes a second install quick.
install_environments() {
  local stamp=.venv/installed-environments wanted
  wanted=$(grep -h 'packages = ' backends/*/backend.toml | cat - constraints-apart.txt backends/llama-cpp/build_llama.py <(grep -m1 -E '^(flags|Features)' /proc/cpuinfo) | cksum)
  [[ $(cat "$stamp" 2>/dev/null) != "$wanted" ]] || return 0
  say "installing the backends that live in environments of their own"
  uv python find --system '>=3.12' >/dev/null 2>&1 || fetch_python 3.12 # onnx2tf needs it.
  # uv splits UV_CONSTRAINT at spaces, so the path is relative.
  PATH="$PATH:$PWD/build/python3.12/bin" UV_CONSTRAINT=constraints-apart.txt .venv/bin/bakeoff install litert tensorflow paddle mxnet \
    llama-cpp openvino.optimum >&2
  echo "$wanted" >"$stamp"
}

# It cannot share an environment with the CPU's ONNX Runtime, nor with TensorRT 11.
install_onnxruntime_gpu() {
  [[ -x build/onnxruntime-gpu/bin/python ]] || uv venv --quiet --python "$(base_python)" build/onnxruntime-gpu
  uv pip install --quiet --python build/onnxruntime-gpu 'onnxruntime-gpu[cuda,cudnn]' 'tensorrt-cu13-libs<11' cuda-bindings
}

# The level is a dependency group of pyproject.toml.
set_up() {
  install_system_packages "$1"
  install_python_packages "$1"
  [[ $1 != all ]] || { fetch_onnxruntime_header; fetch_python 3.13; fetch_clang_tidy; }
  build "$1"
  case $1 in all | bench) install_environments ;; gpu) install_onnxruntime_gpu ;; esac
}
