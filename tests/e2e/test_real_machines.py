"""What a desktop, a board and a busy machine do to a run. Their files come from BAKEOFF_SYSTEM_ROOT."""

import os
import subprocess
import sys

import pytest
import servers

pytestmark = pytest.mark.quick


@pytest.fixture
def system(bakeoff):
    def write(path, text):
        file = bakeoff.folder / "root" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    bakeoff.environment["BAKEOFF_SYSTEM_ROOT"] = str(bakeoff.folder / "root")
    return write


def test_the_cpus_of_one_core_get_one_thread_and_the_record_says_why(bakeoff, double, system):
    for cpu in os.sched_getaffinity(0):
        system(f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list", "0-1023\n")

    outcome = bakeoff.run(double).agreed()

    assert outcome.column("threads") == [1, 1] and outcome.record["machine"]["cores"] == 1


@pytest.mark.parametrize(
    ("first", "later", "flags", "words"),
    [
        ("0x0", "0x0", 0, None),
        ("0x0", "0x40000", 0x4, "throttled its clock during the race"),
        ("0x10000", "0x0", 0x10000, "short of voltage before the race"),
    ],
)
def test_a_boards_firmware_is_asked_before_and_during_the_race(
    bakeoff, double, system, first, later, flags, words
):
    system("proc/cpuinfo", "Model : Raspberry Pi 5\n")
    # Only the second reading has `later`, as when the kernel wipes the firmware's memory afterwards.
    answer = (
        f'echo >>"$0.calls"\nset -- {first} {later} 0x0\nn=$(wc -l <"$0.calls")\nshift $((n > 2 ? 2 : n - 1))'
    )
    servers.script(bakeoff.folder / "bin/vcgencmd", f"{answer}\necho throttled=$1")
    bakeoff.environment["PATH"] = f"{bakeoff.folder}/bin:{os.environ['PATH']}"

    outcome = bakeoff.run(double, backends=["scripted:sleep_ms=250"])

    assert outcome.record["conditions"]["board_throttle_flags"] == flags
    assert len((bakeoff.folder / "bin/vcgencmd.calls").read_text()) > 2
    assert words in outcome.said if words else "the board" not in outcome.said.lower()


@pytest.mark.parametrize(
    ("alarm", "flags", "words"), [("0", None, "is unknown"), ("1", 1, "voltage during the race")]
)
def test_without_the_firmware_only_a_low_voltage_is_known(bakeoff, double, system, alarm, flags, words):
    system("proc/cpuinfo", "Model : Raspberry Pi 5\n")
    system("sys/class/hwmon/hwmon1/name", "rpi_volt\n")
    system("sys/class/hwmon/hwmon1/in0_lcrit_alarm", alarm)

    outcome = bakeoff.run(double, backends=["scripted"])

    assert outcome.record["conditions"]["board_throttle_flags"] == flags and words in outcome.said


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="this kernel does not count waits")
def test_a_call_that_shares_its_cpu_is_known_to_have_waited(bakeoff, double):
    del bakeoff.environment["BAKEOFF_SYSTEM_ROOT"]

    def on_one_cpu():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    with subprocess.Popen([sys.executable, "-c", "while True: pass"], preexec_fn=on_one_cpu) as rival:
        try:
            process = bakeoff.start_run(double, backends=["scripted:work=30000000"], preexec_fn=on_one_cpu)
            outcome = bakeoff.finish(process)
        finally:
            rival.kill()

    # The rival takes half of the CPU, and any other program only takes more.
    assert max(piece["preempted_share"] for piece in outcome.rows[0]["slices"]) > 0.25
    assert outcome.record["conditions"]["other_load_cpus"] is not None
