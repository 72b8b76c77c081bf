"""`bakeoff race` and `bakeoff.race`, on Python and C++ functions."""

import json
import subprocess
import sys

import pytest
from driving import ROOT, eventually, lines_in, run_script
from racing import VECTOR, race_file


def statuses(outcome):
    return {row["name"]: row["status"] for row in outcome.rows}


def test_functions_get_the_same_unseeded_inputs_and_are_held_to_the_first(race, bakeoff):
    outcome = race("""
        @bakeoff.candidate
        def plain(x): return sum(x.tolist())
        @bakeoff.candidate
        def backwards(x): return x[::-1].sum()
        @bakeoff.candidate
        def skips_one(x): return x[1:].sum()
        @bakeoff.candidate
        def rounds(x): return x.astype(np.float32).sum()
    """)

    assert outcome.code == 1
    assert statuses(outcome) == {
        "plain": "ok",
        "backwards": "ok",
        "skips_one": "mismatch",
        "rounds": "mismatch",
    }
    assert all(word in outcome.stdout for word in ("function", " min ", "first call", "compared with plain"))
    assert bakeoff("report", "--recompute", bakeoff.record).code == 0


def test_a_long_float32_sum_may_be_taken_in_another_order(race):
    inputs = "@bakeoff.inputs\ndef data(): return (np.full(20_000, 0.1, np.float32),)\n"
    outcome = race(
        """
        bakeoff.candidate(np.sum)
        @bakeoff.candidate
        def in_order(x): return float(np.cumsum(x)[-1])
    """,
        inputs=inputs,
    )

    assert outcome.agreed().rows[1]["agreement"]["outputs"][0]["relative_max"] > 1e-4


def test_a_small_size_does_not_get_the_allowance_of_a_large_one(race):
    outcome = race(
        """
        bakeoff.candidate(np.sum)
        bakeoff.candidate(lambda x: x[1:].sum(), name="skips_one")
    """,
        inputs="@bakeoff.inputs(sizes=[1000, 1_000_000])\ndef data(n): return (np.ones(n, np.float32),)\n",
    )

    assert outcome.column("status")[:2] == ["ok", "mismatch"]


def test_results_are_compared_beyond_what_their_repr_or_their_array_shows(race):
    outcome = race("""
        import pandas, scipy.sparse
        class Vague:
            __eq__ = lambda self, other: True
            __repr__ = lambda self: "<some numbers>"
        def result(x, kind="csr", scale=1, label="a", limit=0.5):
            matrix = scipy.sparse.coo_array(scale * np.triu(x[:9].reshape(3, 3))).asformat(kind)
            frame = pandas.DataFrame({label: x[:2], "b?": pandas.array([True, None])})
            return matrix, frame, np.ma.masked_greater(np.float32([0, 1]), limit)
        bakeoff.candidate(result)
        bakeoff.candidate(lambda x: result(x, kind="csc"), name="same")
        bakeoff.candidate(lambda x: result(x, scale=0.5), name="halved")
        bakeoff.candidate(lambda x: result(x, label="b"), name="renamed")
        bakeoff.candidate(lambda x: result(x, limit=2), name="unmasked")
        bakeoff.candidate(lambda x: Vague(), name="vague")
    """)

    assert outcome.column("status") == ["ok", "ok", *["mismatch"] * 3, "failed"]


def test_a_module_beside_the_file_hides_an_installed_one(race, bakeoff):
    (bakeoff.folder / "jsonschema.py").write_text("def total(x): return x.sum()\n")

    race("import jsonschema\nbakeoff.candidate(np.sum)\nbakeoff.candidate(jsonschema.total)").agreed()


def test_text_among_many_floats_is_compared_exactly(race):
    outcome = race(
        """
        def result(x, word="z"): return {str(place): x[place] for place in range(40)} | {"word": word}
        bakeoff.candidate(result)
        bakeoff.candidate(lambda x: result(x, "y"), name="other")
    """,
        "--tolerance=0.01",
    )

    assert outcome.column("status") == ["ok", "mismatch"]


def test_nested_results_are_compared_part_by_part(race):
    outcome = race("""
        def result(x, **changes):
            return {"big": 1e12, "small": (0.5, "naïve", b"\\0", None), "set": {1, 2}, "huge": 2**80,
                    "list": [1, 2],
                    "records": [{"id": i, "value": x[i]} for i in range(300)], "empty": []} | changes
        bakeoff.candidate(result)
        bakeoff.candidate(lambda x: dict(reversed(result(x, list=np.int8([1, 2])).items())), name="same")
        bakeoff.candidate(lambda x: result(x, small=(0.5, "naive", b"\\0", None)), name="text")
        bakeoff.candidate(lambda x: result(x, small=(0.51, "naïve", b"\\0", None)), name="small")
        bakeoff.candidate(lambda x: result(x, huge=2**80 + 1), name="huge")
        bakeoff.candidate(lambda x: result(x, set={1, 3}), name="set")
        bakeoff.candidate(lambda x: (value for value in x), name="lazy")
    """)

    assert outcome.column("status") == ["ok", "ok", *["mismatch"] * 4, "failed"]
    assert "after the clock stops" in outcome.rows[-1]["reason"]


def test_functions_without_a_result_prove_nothing(race):
    assert race("bakeoff.candidate(lambda x: None)\nbakeoff.candidate(lambda x: None)").code == 3


@pytest.mark.parametrize("empty", ["[]", "{}", "set()", "''", "([], np.empty(0))"])
def test_an_empty_result_proves_nothing(race, empty):
    outcome = race(f"bakeoff.candidate(lambda x: {empty})\nbakeoff.candidate(lambda x: {empty})")
    assert outcome.code == 3 and "is empty" in outcome.said


def test_a_mismatch_says_where(race):
    outcome = race(
        """
        bakeoff.candidate(lambda x: x * 2)
        @bakeoff.candidate
        def spoilt(x):
            y = x * 2
            y[3, 4], y[0, 0] = 99, 1
            return y
    """,
        inputs="bakeoff.inputs(lambda: (np.arange(30.0).reshape(5, 6),))\n",
    )

    assert (
        "at [3, 4] it is 99 where the reference has 44, and 2 of that call's 30" in outcome.rows[1]["reason"]
    )
    assert "The result of spoilt is wrong." in outcome.said


def test_a_function_gets_its_inputs_as_they_were_made(race):
    inputs = """@bakeoff.inputs
def data():
    table = np.random.default_rng(0).random((50, 64))
    return table[:, 3], table[::-2].T, np.lib.stride_tricks.sliding_window_view(table[0], 4)
"""
    code = """
        @bakeoff.candidate(twin=[1, 2])
        def strict(column, turned, windows, twin):
            assert (column.strides, turned.strides, windows.strides) == ((512,), (8, -1024), (8, 8))
            assert np.shares_memory(column, turned)
            return column.sum() + turned.sum() + windows.sum()
    """
    race(code, inputs=inputs).agreed()


def test_a_lazy_result_is_read_inside_the_clock(race):
    outcome = race("""
        import time
        class Later:
            def __init__(self, x): self.x = x
            def __array__(self, *_, **__): return time.sleep(0.002) or np.sort(self.x)
        bakeoff.candidate(lambda x: {"y": np.sort(x)})
        bakeoff.candidate(lambda x: {"y": Later(x)})
    """).agreed()

    assert outcome.rows[1]["latency"]["min_s"] >= 0.002


def test_a_function_that_is_slow_now_and_then_is_not_shipped_for_its_median(race):
    code = """
        import itertools, time
        calls = itertools.count()
        @bakeoff.candidate
        def steady(x): return time.sleep(0.001) or x.sum()
        @bakeoff.candidate
        def stalls(x): return time.sleep(0.1 * (next(calls) % 20 == 19)) or x.sum()
    """
    gated, by_tail = race(code, "--max-slowdown=5%"), race(code, "--goal=p99")

    assert [outcome.record["decisions"][0]["ship"] for outcome in (gated, by_tail)] == [0, 0]
    assert gated.code == 1 and "its mean is" in gated.said


def test_paths_are_never_varied_and_a_race_may_decline_all_other_inputs(race, bakeoff):
    code = """
        @bakeoff.candidate(twin=[1, 2])
        def logs(path, n, twin):
            print(n, file=open(path, "a"))
            return n
    """
    race(code, inputs="bakeoff.inputs(lambda: ('a.log', 100))\n").agreed()
    race(code, inputs="bakeoff.inputs(lambda: ('b.log', 100), vary=False)\n").agreed()

    seen = {path.name: len(set(path.read_text().split())) for path in bakeoff.folder.glob("*log*")}
    assert seen == {"a.log": 6, "b.log": 1}


def test_changing_the_inputs_is_a_mismatch_unless_declared_and_then_each_call_gets_fresh_ones(race):
    outcome = race("""
        bakeoff.candidate(np.sort)
        @bakeoff.candidate
        def secretly(x):
            x.sort()
            return x
        @bakeoff.candidate(mutates=True)
        def openly(x):
            assert (np.diff(x) < 0).any()
            x.sort()
    """)

    assert statuses(outcome) == {"sort": "ok", "secretly": "mismatch", "openly": "ok"}
    assert "mutates=True" in outcome.rows[1]["reason"]


def test_a_missing_import_costs_only_those_who_use_it(race):
    outcome = race("""
        import imaginary.fast
        from imaginary import jit
        try:
            import optional_thing
        except ImportError:
            optional_thing = None
        @bakeoff.candidate
        def plain(x): return x.sum() + (optional_thing is not None)
        @bakeoff.candidate
        @jit(cache=True)
        def decorated(x): return x.sum()
        @bakeoff.candidate
        def calls(x): return imaginary.fast.sum(x)
        @bakeoff.candidate
        def imports(x): import elsewhere
    """)

    assert outcome.code == 0
    assert statuses(outcome) == {
        "plain": "ok",
        "decorated": "unavailable",
        "calls": "unavailable",
        "imports": "unavailable",
    }
    assert "imaginary" in outcome.rows[1]["reason"]


def test_set_ups_are_torn_down_and_children_end_with_their_worker(race, bakeoff):
    outcome = race("""
        import asyncio, subprocess
        def note(name): print(file=open(name, "a"))
        @bakeoff.candidate(scale=[1, 2])
        def with_child(x, scale):
            note("up")
            subprocess.Popen(["sleep", "1000"])
            yield lambda x: (x * scale).sum() / scale
            note("down")
        @bakeoff.candidate
        async def coroutine(x):
            await asyncio.sleep(0)
            return x.sum()
        @bakeoff.candidate
        async def with_session(x):
            note("up")
            yield coroutine
            await asyncio.sleep(0)
            note("down")
    """).agreed()

    assert outcome.column("name") == ["with_child:scale=1", "with_child:scale=2", "coroutine", "with_session"]
    assert lines_in(bakeoff.folder / "up") == lines_in(bakeoff.folder / "down") >= 4
    assert eventually(bakeoff.left_nothing)


def test_a_slow_first_call_is_reported_apart_and_an_impossible_time_is_flagged(race):
    inputs = "@bakeoff.inputs(sizes=[5], flops=lambda n: n * 1e15)\ndef data(n): return (n,)\n"
    outcome = race(
        """
        import functools, time
        @bakeoff.candidate
        def steady(n): return time.sleep(0.005) or n
        compile_once = functools.cache(lambda: time.sleep(1.5))
        @bakeoff.candidate
        def compiled(n): return compile_once() or n
    """,
        "--size=7",
        inputs=inputs,
    )

    assert (outcome.code, outcome.column("status")) == (3, ["ok", "ok"])
    assert outcome.record["workloads"][0]["dimensions"] == {"n": 7}
    assert outcome.record["workloads"][0]["work"]["flops"] == 7e15
    assert outcome.rows[1]["setup"]["first_call_s"] >= 1.5
    assert outcome.rows[1]["break_even"]["against"] == "steady"
    assert "times this machine's arithmetic" in outcome.rows[1]["suspicion"]


CPP = """
#include <algorithm>
#include <bakeoff/race.hpp>
#include "beside.hpp"
auto whole(std::span<const double> x, std::string_view word, int extra) {
  std::vector<double> sorted(x.begin(), x.end());
  std::ranges::sort(sorted);
  return std::tuple(sorted, std::string(word) + "!", extra + OFFSET);
}
BAKEOFF_CANDIDATE(whole);
auto in_place(std::vector<double>& x, const std::string& word, long extra) {
  if (std::ranges::is_sorted(x)) throw std::runtime_error("stale inputs");
  std::ranges::sort(x);
  return std::tuple(x, word + "!", extra + 1);
}
BAKEOFF_MUTATING_CANDIDATE(in_place);
float narrow(std::span<const float> x, std::string_view, int) { return x[0]; }
BAKEOFF_CANDIDATE(narrow);  // BAKEOFF_CANDIDATE(commented)
"""


@pytest.mark.empty_cache
def test_cpp_functions_race_python_ones_and_are_compiled_again_when_a_header_changes(race, tmp_path):
    (tmp_path / "mine.cpp").write_text(CPP)
    (tmp_path / "beside.hpp").write_text("#define OFFSET 1")
    (tmp_path / "broken.cpp").write_text(
        "#include <bakeoff/race.hpp>\nint f(int& x) { return x; }\nBAKEOFF_CANDIDATE(f);"
    )
    inputs = "@bakeoff.inputs\ndef data(): return np.random.default_rng(0).random(50), 'né', 4\n"
    code = "bakeoff.candidate(lambda x, word, n: (sorted(x), word + '!', n + 1))\nbakeoff.cpp('mine.cpp')\n"
    outcome = race(code + "bakeoff.cpp('broken.cpp')", inputs=inputs)

    assert statuses(outcome) == {
        "<lambda>": "ok",
        "whole": "ok",
        "in_place": "ok",
        "narrow": "failed",
        "f": "failed",
    }
    assert outcome.rows[1]["host"] == "native"
    assert "another type of element" in outcome.rows[3]["reason"]
    assert "BAKEOFF_MUTATING_CANDIDATE" in outcome.rows[4]["reason"]
    assert race(code, inputs=inputs).rows[1]["setup"]["cached"]
    (tmp_path / "beside.hpp").write_text("#define OFFSET 2")
    assert statuses(race(code, inputs=inputs))["whole"] == "mismatch"


def test_a_cpp_function_is_linked_again_when_its_library_changes(race, tmp_path):
    (tmp_path / "mine.cpp").write_text(
        "#include <bakeoff/race.hpp>\nlong offset();\n"
        "long added(long n) { return n + offset(); }\nBAKEOFF_CANDIDATE(added);"
    )
    code = f"bakeoff.candidate(lambda n: n + 1)\nbakeoff.cpp('mine.cpp', flags=\"-L '{tmp_path}' -lmine\")"

    def status(offset):
        (tmp_path / "offset.cpp").write_text(f"long offset() {{ return {offset}; }}")
        subprocess.run(["c++", "-fPIC", "-c", "offset.cpp"], cwd=tmp_path, check=True)
        subprocess.run(["ar", "rc", "libmine.a", "offset.o"], cwd=tmp_path, check=True)
        return race(code, inputs="@bakeoff.inputs\ndef data(): return (4,)\n").rows[1]["status"]

    assert [status(1), status(2)] == ["ok", "mismatch"]


@pytest.mark.parametrize(
    ("inputs", "code", "words"),
    [
        ("", "bakeoff.candidate(len)", "one @bakeoff.inputs"),
        (VECTOR, "", "no @bakeoff.candidate"),
        (VECTOR, "def broken(:", "SyntaxError"),
        (VECTOR, "bakeoff.cpp('gone.cpp')", "there is no file"),
        ("bakeoff.inputs(lambda: [1])\n", "bakeoff.candidate(len)", "must return a tuple"),
        ("bakeoff.inputs(lambda n: (n,))\n", "bakeoff.candidate(abs)", "give --size"),
        ("bakeoff.inputs(lambda: (open(__file__),))\n", "bakeoff.candidate(id)", "cannot be copied"),
        ("bakeoff.inputs(lambda n: (n,), sizes=[0])\n", "", "whole numbers from 1"),
    ],
)
def test_a_file_that_cannot_race_is_refused(race, inputs, code, words):
    race(code, inputs=inputs).refused(words)


def test_a_script_races_its_own_functions_classes_and_pools(bakeoff, tmp_path):
    script = """
        import dataclasses
        from concurrent.futures import ProcessPoolExecutor
        import bakeoff

        @dataclasses.dataclass
        class Job:
            values: list

        def square(value): return value * value
        def plain(job): return [square(value) for value in job.values]

        @bakeoff.candidate(workers=[2])
        def pooled(job, workers):
            with ProcessPoolExecutor(workers) as pool:
                yield lambda job: list(pool.map(square, job.values))

        record = bakeoff.race([plain, pooled, lambda job: job.values], (Job([1, 2, 3]),), effort="quick")
        record.save("live.json")
        swept = bakeoff.race({"a": sum, "b": sum}, lambda n: (range(n),), sizes=[3, 4], effort="quick")
        assert swept.exit_code == 0 and [row.function for row in swept.results] == list("abab"), swept
    """
    run_script(script, tmp_path, BAKEOFF_CACHE=str(bakeoff.cache))

    rows = json.loads((tmp_path / "live.json").read_bytes())["results"]
    assert [(row["name"], row["status"]) for row in rows] == [
        ("plain", "ok"),
        ("pooled:workers=2", "ok"),
        ("<lambda>", "mismatch"),
    ]


def test_functions_without_a_source_file_race_as_in_a_notebook(bakeoff):
    code = "import bakeoff\nprint(bakeoff.race([abs, lambda n: -n], (-2,), effort='quick').exit_code)"
    assert subprocess.check_output([sys.executable, "-c", code], env=bakeoff.environment, text=True) == "0\n"


EXAMPLES = {
    "sum_of_terms.py": "1000", "folded_loop.cpp": "1000,10000", "holding_the_gil.py": "200",
    "releasing_the_gil.py": "50", "passing_an_array.py": "1000", "cost_of_fork.py": "2",
    "waiting_for_a_server.py": "2", "fusion.py": "1000", "matrix_product.py": "16",
}  # fmt: skip


def test_every_example_is_run():
    """Those that need a device are in test_race_devices.py."""
    on_cpu = [
        path for path in (ROOT / "examples/race").glob("*.*") if not path.name.startswith(("gpu_", "opencl_"))
    ]
    assert {path.stem for path in on_cpu} == {name.partition(".")[0] for name in EXAMPLES}


@pytest.mark.extended
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_agrees_at_a_small_size(bakeoff, name):
    race_file(bakeoff, ROOT / "examples/race" / name, f"--size={EXAMPLES[name]}").agreed()
    assert eventually(bakeoff.left_nothing)
