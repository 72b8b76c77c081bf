"""Whatever befalls a run, it ends in a right result or a clear message, and leaves nothing behind."""

import contextlib
import json
import os
import random
import resource
import signal
import subprocess
import time

import pytest
from driving import COMMAND, STORED_RECORD, TEST_BACKENDS, eventually

pytestmark = pytest.mark.empty_cache

BACKENDS = ["hosted", "scripted:sleep_ms=1"]


@pytest.mark.parametrize("seed", range(4))
def test_after_kills_at_random_moments_nothing_wrong_is_kept(bakeoff, double, seed):
    """The victim is the driver, or any one of its workers and converters."""
    chance = random.Random(seed)
    earlier = bakeoff.folder / "earlier.csv"
    bakeoff.run(double, f"--csv={earlier}", backends=["scripted"]).agreed()
    before, codes = earlier.read_text(), []
    for turn in range(4):
        driver = bakeoff.start_run(double, f"--csv={earlier}", backends=BACKENDS)
        # The first kill waits for a worker, so that it is sure to land within the run.
        assert turn > 0 or eventually(lambda: "T" in bakeoff.processes().values())
        time.sleep(chance.uniform(0, 0.4 * turn))
        children = sorted(set(bakeoff.processes()) - {driver.pid})
        victim = chance.choice(children) if children and turn > 0 and turn % 2 == seed % 2 else driver.pid
        with contextlib.suppress(ProcessLookupError):
            os.kill(victim, signal.SIGKILL)
        outcome = bakeoff.finish(driver)
        codes.append(outcome.code)

        assert outcome.code in (0, 1, -signal.SIGKILL), outcome.stderr
        assert outcome.code != 1 or "SIGKILL" in outcome.stdout + outcome.stderr, (
            outcome.stdout + outcome.stderr
        )
        assert outcome.record is None or set(outcome.column("status")) <= {"ok", "crashed"}
        assert earlier.read_text() == before or len(earlier.read_text().splitlines()) == 3
        assert eventually(lambda: not bakeoff.processes())
    assert -signal.SIGKILL in codes
    bakeoff.run(double, backends=BACKENDS).agreed()
    assert bakeoff.left_nothing()


@pytest.fixture
def on_disk(bakeoff):
    """Runs a shell script that alone sees a small file system in ./disk."""
    (bakeoff.folder / "disk").mkdir()
    mounted = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=256k none disk"
    if subprocess.run([*mounted, mount], cwd=bakeoff.folder, capture_output=True, check=False).returncode:
        pytest.skip("this system gives users no mounts of their own")

    def on_disk(script):
        environment = bakeoff.environment | {"BAKEOFF_BACKENDS": str(TEST_BACKENDS), "B": str(COMMAND)}
        run = 'run() { "$B" run double.onnx --backend=hosted --effort=quick --quiet "$@"; echo "exit $?"; }'
        fill = "fill() { cat /dev/zero >disk/filler 2>/dev/null; }"
        return subprocess.check_output(
            [*mounted, "\n".join([mount, run, fill, script])],
            cwd=bakeoff.folder,
            env=environment,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return on_disk


def test_a_full_disk_keeps_the_earlier_record_and_still_shows_the_results(on_disk, double):
    same = f"cmp '{STORED_RECORD}' disk/r.json"
    said = on_disk(f"cp '{STORED_RECORD}' disk/r.json; fill; run --json=disk/r.json; {same}; ls -A disk")

    assert "No space left on device" in said and "Ship hosted" in said
    assert said.endswith("exit 1\nfiller\nr.json\n")


def test_a_full_cache_is_named_and_works_again_once_there_is_room(on_disk, double):
    said = on_disk("export BAKEOFF_CACHE=$PWD/disk; fill; run; rm disk/filler; run")

    full, _, again = said.partition("exit 1\n")
    assert "No space left on device" in full and again.endswith("exit 0\n"), said


def test_a_read_only_cache_is_refused_with_the_way_out(on_disk, double):
    said = on_disk("export BAKEOFF_CACHE=$PWD/disk; run; mount -o remount,ro,bind disk; run")

    assert said.endswith("Read-only file system; set BAKEOFF_CACHE to a writable folder\nexit 2\n"), said


def test_a_worker_that_runs_out_of_memory_costs_only_its_row(bakeoff, double):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    outcome = bakeoff.run(double, backends=["scripted:thrash=3000", "scripted"], preexec_fn=limit)

    assert (outcome.code, outcome.column("status")) == (1, ["failed", "ok"])
    assert "out of memory" in outcome.rows[0]["reason"] and bakeoff.left_nothing()


def test_closed_pipes_cost_nothing(bakeoff, double):
    driver = bakeoff.start_run(double, backends=BACKENDS)
    driver.stdout.close()
    driver.stderr.close()

    assert driver.wait() == 0
    assert [row["status"] for row in json.loads(bakeoff.record.read_bytes())["results"]] == ["ok", "ok"]
    assert bakeoff.left_nothing()
