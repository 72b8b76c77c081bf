"""However a run ends, it leaves no process and no scratch file."""

import os
import signal

import pytest
from driving import eventually, lines_in

pytestmark = [pytest.mark.quick, pytest.mark.empty_cache]


def racing(bakeoff, double):
    """Starts a long race, and returns once its second generation has been launched."""
    launches = bakeoff.folder / "launches"
    twin = f"scripted:fault=fork,sleep_ms=20,marker={launches}"
    driver = bakeoff.start_run(
        double, "--batch=1,2,3", backends=[twin, twin], effort="thorough", process_group=0
    )
    assert eventually(lambda: lines_in(launches) >= 3)
    return driver


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_results_so_far(bakeoff, double, number):
    driver = racing(bakeoff, double)
    os.killpg(driver.pid, number)
    outcome = bakeoff.finish(driver)

    assert outcome.code == 128 + number
    assert outcome.record["interrupted"]
    assert outcome.column("status")[:2] == ["ok", "ok"]
    assert outcome.rows[-1]["stage"] == "interrupted"
    assert "results so far" in outcome.stdout
    assert eventually(bakeoff.left_nothing)


def test_a_killed_driver_takes_stopped_workers_and_their_children_with_it(bakeoff, double):
    driver = racing(bakeoff, double)
    assert eventually(lambda: list(bakeoff.processes().values()).count("T") >= 2)
    os.killpg(driver.pid, signal.SIGKILL)

    assert bakeoff.finish(driver).record is None
    assert eventually(bakeoff.left_nothing)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_conversion_leaves_nothing_in_the_cache(bakeoff, double, tmp_path, number):
    driver = bakeoff.start_run(double, backends=[f"hosted:convert=hang,marker={tmp_path / 'begun'}"])
    assert eventually((tmp_path / "begun").exists)
    driver.send_signal(number)
    bakeoff.finish(driver)

    assert eventually(bakeoff.left_nothing)
    assert not list(bakeoff.cache.glob("artifacts/*"))


def test_the_next_run_sweeps_what_a_power_cut_left(bakeoff, double):
    (bakeoff.cache / "scratch/run-abandoned").mkdir(parents=True)
    bakeoff.run(double, backends=["scripted"])
    assert bakeoff.left_nothing()


def test_ctrl_z_stops_the_workers_too_and_the_run_goes_on_afterwards(bakeoff, double, tmp_path):
    launches = tmp_path / "launches"
    driver = bakeoff.start_run(
        double, backends=[f"scripted:spin=1,sleep_ms=300,marker={launches}"], process_group=0
    )
    assert eventually(lambda: lines_in(launches) == 1)
    driver.send_signal(signal.SIGTSTP)
    worker = int(launches.read_text())

    assert eventually(lambda: bakeoff.processes()[driver.pid] == bakeoff.processes()[worker] == "T")
    driver.send_signal(signal.SIGCONT)
    bakeoff.finish(driver).agreed()
