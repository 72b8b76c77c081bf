"""Cross-builds bakeoff into build/bakeoff-BOARD.tar.gz: board.py aarch64|armhf [CMAKE FLAGS].

The libraries come from this machine's Debian sources, into a folder. The system's packages do not change.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BOARDS = {"aarch64": ("arm64", "aarch64-linux-gnu"), "armhf": ("armhf", "arm-linux-gnueabihf")}
PACKAGES = [
    "libfmt-dev", "libtomlplusplus-dev", "libxxhash-dev", "libzip-dev", "libcsv-dev", "zlib1g-dev",
    "libhwy-dev", "libjpeg-dev", "libpng-dev", "libwebp-dev", "libpugixml-dev", "libutf8proc-dev",
    "libsndfile1-dev", "libsoxr-dev", "libgmock-dev",
]  # fmt: skip
# The toolchain has its own, and so does every board.
SYSTEM = re.compile(r"libc6|libc-dev|libcrypt(1|-dev)|libgcc|libstdc\+\+|linux-libc|gcc-|libatomic")


def run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def unpack_libraries(architecture: str, triplet: str) -> Path:
    root = ROOT / "build/sysroots" / triplet
    libraries, stamp = root / "usr/lib" / triplet, root / "packages.txt"
    if stamp.exists() and stamp.read_text() == " ".join(PACKAGES):
        return libraries
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as state:
        for folder in ("lists/partial", "archives/partial"):
            Path(state, folder).mkdir(parents=True)
        settings = {
            "APT::Architecture": architecture, "APT::Architectures": architecture, "Dir::State": state,
            "Dir::State::status": os.devnull, "Dir::Cache": state, "Debug::NoLocking": 1,
            "APT::Sandbox::User": "root",
        }  # fmt: skip
        apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
        subprocess.run([*apt, "update"], check=False)  # Not every source has every architecture.
        run(*apt, "install", "--download-only", "--no-install-recommends", *PACKAGES)
        for package in Path(state, "archives").glob("*.deb"):
            if not SYSTEM.match(package.name):
                run("dpkg-deb", "--extract", package, root)
            elif package.name.startswith("libc6_"):  # The toolchain lacks iconv's modules, which tests need.
                run("dpkg-deb", "--extract", package, f"{state}/libc")
                shutil.copytree(f"{state}/libc/usr/lib/{triplet}/gconv", libraries / "gconv")
    for file in (root / "lib" / triplet).iterdir():
        file.rename(libraries / file.name)
    for link in libraries.iterdir():
        if link.is_symlink() and link.readlink().is_absolute():
            name = link.readlink().name
            link.unlink()
            link.symlink_to(name)
    stamp.write_text(" ".join(PACKAGES))
    return libraries


def add_libraries(program: Path, libraries: Path, folder: Path) -> None:
    for name in re.findall(r"\(NEEDED\).*\[(.+)\]", run("readelf", "--dynamic", program)):
        if (libraries / name).exists() and not (folder / name).exists():
            add_libraries(Path(shutil.copy(libraries / name, folder)), libraries, folder)


def main(board: str, *flags: str) -> None:
    architecture, triplet = BOARDS[board]
    libraries = unpack_libraries(architecture, triplet)
    run("cmake", "--preset", board, *flags)
    subprocess.run(
        ["cmake", "--build", ROOT / "build" / board, f"-j{len(os.sched_getaffinity(0))}"], check=True
    )
    with tempfile.TemporaryDirectory() as prefix:
        run("cmake", "--install", ROOT / "build" / board, "--strip", "--prefix", prefix)
        home = Path(prefix, "lib/bakeoff")
        (home / "libs").mkdir()
        for program in (home / "bin").iterdir():
            add_libraries(program, libraries, home / "libs")
        archive = ROOT / f"build/bakeoff-{board}.tar.gz"
        run("tar", "--create", "--gzip", "--file", archive, "--directory", prefix, "bin", "lib")
    print(f"wrote {archive.relative_to(ROOT)}")


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in BOARDS:
        sys.exit(__doc__)
    main(*sys.argv[1:])
