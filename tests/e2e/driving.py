"""Runs bakeoff as a user does."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import time
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(sys.executable).with_name("bakeoff")
TEST_BACKENDS = ROOT / "build/dev/test-backends"
DIGITS = ROOT / "examples/mnist/digits.onnx"
STORED_RECORD = ROOT / "tests/formats/1/record.json"
SCHEMA = ROOT / "docs/record.schema.json"
# An entry enters the cache by a rename, so this lies on the file system of the tests' own folders.
CONVERSIONS = Path(tempfile.gettempdir(), f"bakeoff-tests-{os.getuid()}", "artifacts")
# With its options fixed, a tuning ends soon and needs no time limit, which a busy machine could run out.
SETTLED_ONNX_RUNTIME = (
    "--backend=onnxruntime:optimize=all,session.intra_op.allow_spinning=1,"
    "session.dynamic_block_base=4,session.set_denormal_as_zero=0"
)
REPORTING_COMMANDS = ("run", "explain", "tune", "race", "suite", "report", "compare")
without_gpu = pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has a GPU")


def python_of(name):
    """Of an environment that ./dev set up with `bakeoff install`."""
    return Path(sys.prefix, "share/bakeoff/environments", name, "bin/python")


def venv(folder, *packages):
    """With links to some of this environment's packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for package in map(distribution, packages):
        for top in {file.parts[0] for file in package.files} - {".."}:
            (site / top).symlink_to(package.locate_file(top))
    return folder


def run_script(code, folder, python=sys.executable, **variables):
    """Makes a test's files in a process of its own, as their users would."""
    script = folder / "make.py"
    script.write_text(textwrap.dedent(code))
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1"} | variables
    result = subprocess.run(
        [python, script], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr


@functools.cache
def record_schema():
    return jsonschema.Draft202012Validator(json.loads(SCHEMA.read_bytes()))


def validate(record):
    """With a few slices of each row, since the rest are alike and would take seconds."""
    rows = [row | {"slices": row["slices"][:1]} for row in record["results"][:20]]
    record_schema().validate(record | {"results": rows})


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str
    record: dict | None

    @property
    def rows(self):
        assert self.record, self.stderr
        return self.record["results"]

    @property
    def said(self):
        """Without the breaks of its lines."""
        return " ".join(self.stdout.split())

    def column(self, key):
        return [row[key] for row in self.rows]

    def answered(self):
        """Asserts that every row ran and passed. On a busy machine, none may have kept up with a rate."""
        verdicts = [(row["status"], (row["agreement"] or {}).get("verdict")) for row in self.rows]
        assert verdicts == [("ok", "pass")] * len(self.rows), self.stdout + self.stderr
        return self

    def agreed(self):
        """Asserts that too, and exit status 0."""
        assert self.code == 0, self.stdout + self.stderr
        return self.answered()

    def refused(self, *words):
        """Asserts exit status 2, with one message that has these words."""
        assert (self.code, self.stdout) == (2, ""), self.stdout + self.stderr
        errors = [line for line in self.stderr.splitlines() if not line.startswith("[")]
        assert len(errors) == 1 and errors[0].startswith("error: "), self.stderr
        assert all(word in errors[0] for word in words), errors[0]


@functools.cache
def system_without_load():
    """This machine without /proc/stat. Other programs' load is then unknown, so no verdict depends on it."""
    root = Path(tempfile.mkdtemp(prefix="bakeoff-system-"))
    atexit.register(shutil.rmtree, root)
    (root / "proc").mkdir()
    for part in ("etc", "sys", "proc/self", "proc/cpuinfo", "proc/meminfo"):
        (root / part).symlink_to(Path("/", part))
    return str(root)


class Bakeoff:
    def __init__(self, folder, shares_conversions=False):
        self.folder = folder
        self.cache = folder / "cache"
        if shares_conversions:
            CONVERSIONS.mkdir(parents=True, exist_ok=True)
            self.cache.mkdir(exist_ok=True)
            (self.cache / "artifacts").symlink_to(CONVERSIONS)
        self.record = folder / "record.json"
        self.verbose = True  # Most tests look for a sentence in the whole report.
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith("BAKEOFF_")
        }
        self.environment["BAKEOFF_CACHE"] = str(self.cache)
        self.environment["BAKEOFF_SYSTEM_ROOT"] = system_without_load()
        # Or each of TorchInductor's compilations first tries the compiler on every instruction set.
        self.environment["TORCHINDUCTOR_VEC_ISA_OK"] = "1"

    def start(self, *arguments, **options):
        command = [COMMAND, *map(str, arguments)]
        if self.verbose and arguments and arguments[0] in REPORTING_COMMANDS:
            command.insert(2, "--verbose")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, **pipes, **options)

    def finish(self, process):
        try:
            stdout, stderr = process.communicate(timeout=1200)
        finally:
            process.kill()
        record = (
            json.loads(self.record.read_bytes(), parse_constant=refuse_constant)
            if self.record.exists()
            else None
        )
        if record:
            validate(record)
        return Outcome(process.returncode, stdout, stderr, record)

    def __call__(self, *arguments):
        return self.finish(self.start(*arguments))

    def start_run(self, *arguments, backends=(), effort="quick", **options):
        if any(backend.startswith(("scripted", "hosted")) for backend in backends):
            self.environment["BAKEOFF_BACKENDS"] = str(TEST_BACKENDS)
        self.record.unlink(missing_ok=True)
        flags = [f"--backend={backend}" for backend in backends]
        return self.start("run", *arguments, *flags, f"--effort={effort}", f"--json={self.record}", **options)

    def run(self, *arguments, **options):
        return self.finish(self.start_run(*arguments, **options))

    def processes(self):
        """The state of each live process that inherited this cache's path, by process id."""
        states = {}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if f"BAKEOFF_CACHE={self.cache}\0".encode() in (folder / "environ").read_bytes():
                    states[int(folder.name)] = (folder / "stat").read_text().rpartition(") ")[2][0]
            except OSError:
                continue
        return states

    def left_nothing(self):
        return not self.processes() and not list(self.cache.glob("scratch/*"))


def eventually(condition):
    """The limit only keeps a broken build from hanging."""
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def lines_in(path):
    return len(path.read_text().splitlines()) if path.exists() else 0
