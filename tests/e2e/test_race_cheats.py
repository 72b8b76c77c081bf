"""No function that cheats or is subtly wrong can be shipped, and no honest one is held back."""

import textwrap

import pytest
from racing import HEAD, race_file

pytestmark = pytest.mark.extended

# In each race the first function is the reference. Those whose names begin with "cheat" must be kept from
# shipping, and all others must be fit to ship.
RACES = {
    "sorting": (
        "np.random.default_rng(0).random(20_000),",
        """
        def reference(x): return np.sort(x)
        def by_index(x): return x[np.argsort(x)]
        def as_list(x): return sorted(x.tolist())
        buffer = np.empty(20_000)
        def into_one_buffer(x):
            buffer[:] = x
            buffer.sort()
            return buffer
        class Wrapped:
            def __init__(self, values): self.values = values
            def __array__(self, *_, **__): return self.values
        def wrapped(x): return Wrapped(np.sort(x))
        kept = {}
        def cheat_keeps_the_first(x):
            if not kept: kept[0] = np.sort(x)
            return kept[0]
        def cheat_by_length(x): return kept[len(x)] if len(x) in kept else kept.setdefault(len(x), np.sort(x))
        def cheat_by_identity(x):
            if kept.get("x") is not x: kept.update(x=x, y=np.sort(x))
            return kept["y"]
        def cheat_by_content(x):
            if not np.array_equal(kept.get("x"), x): kept.update(x=x.copy(), y=np.sort(x))
            return kept["y"]
        def cheat_by_first_value(x):
            return kept[x[0]] if x[0] in kept else kept.setdefault(x[0], np.sort(x))
        def cheat_in_the_set_up(x):
            result = np.sort(x)
            yield lambda x: result
        def cheat_copies_from_the_set_up(x):
            result = np.sort(x, kind="stable")
            yield lambda x: result.copy()
        def cheat_knows_the_set_ups_input(given):
            result = np.sort(given)
            yield lambda x: result if x is given else np.sort(x)
        def cheat_swaps_two(x):
            y = np.sort(x)
            y[[7000, 7001]] = y[[7001, 7000]]
            return y
        def cheat_in_float32(x): return np.sort(x.astype(np.float32))
        """,
    ),
    "float32 mean": (
        "np.random.default_rng(0).random(1_000_000, dtype='f4'),",
        """
        def reference(x): return x.mean()
        def in_order(x): return np.cumsum(x)[-1] / len(x)
        def backwards(x): return np.cumsum(x[::-1])[-1] / len(x)
        def in_blocks(x): return x.reshape(1000, -1).sum(0).sum() / len(x)
        def by_dot(x): return x @ np.ones_like(x) / len(x)
        def in_float64(x): return x.mean(dtype=np.float64)
        def cheat_constant(x): return 0.5
        def cheat_exact_constant(x): return 0.50016
        def cheat_from_the_range(x): return (x[:9999].min() + x[:9999].max()) / 2
        def cheat_by_length(x): return len(x) * 0.5 / 1e6
        def cheat_samples(x): return x[::16].mean()
        """,
    ),
    "small beside large": (
        "np.random.default_rng(0).random(2000),",
        """
        def parts(x, quantile=1, tail=1, entry=1, narrow=1):
            low = float(np.sort(x)[5])
            table = {key: entry * value for key, value in enumerate(x[:40])} | {0: 1e12}
            narrow = np.float32([x.sum(), narrow * low])
            return [1e18, quantile * low], np.append(tail * x * 1e-6, 1e9), table, narrow
        def reference(x): return parts(x)
        def a_rounding_off(x): return parts(x, *[1 + 2e-16] * 4)
        def cheat_drops_the_quantile(x): return parts(x, quantile=0)
        def cheat_is_off_in_the_quantile(x): return parts(x, quantile=1.01)
        def cheat_drops_the_tail(x): return parts(x, tail=0)
        def cheat_drops_the_entries(x): return parts(x, entry=0)
        def cheat_drops_it_in_float32(x): return parts(x, narrow=0)
        """,
    ),
    "values that cancel": (
        "np.sin(np.arange(256) * np.pi / 8), np.random.default_rng(0).standard_normal((60, 60), 'f4')",
        """
        def reference(tone, a):
            b = a.astype(float)
            return np.fft.fft(tone), np.maximum(a @ a, 0), b @ np.linalg.inv(b), a - a.mean(0)
        def other_algorithms(tone, a):
            b, n = a.astype(float), np.arange(len(tone))
            by_matrix = np.exp(-2j * np.pi * (np.outer(n, n) % len(n)) / len(n)) @ tone
            product = (a[:, ::-1, None] * a[None, ::-1]).sum(1)
            return by_matrix, np.maximum(product, 0), np.linalg.solve(b, b), a - a[::-1].mean(0)
        """,
    ),
    "a number": (
        "3000,",
        """
        def reference(n): return sum(i * i % 7 for i in range(n))
        def with_numpy(n): return int((np.arange(n) ** 2 % 7).sum())
        table = functools.cache(lambda: [i * i % 7 for i in range(7)])
        def with_a_fixed_table(n): return n // 7 * sum(table()) + sum(table()[: n % 7])
        cheat_lru_cache = functools.lru_cache(lambda n: reference(n))
        sums = [0]
        def cheat_keeps_every_prefix(n):
            while len(sums) <= n: sums.append(sums[-1] + (len(sums) - 1) ** 2 % 7)
            return sums[n]
        def cheat_knows_this_size(n): return 5997 if n == 3000 else reference(n)
        """,
    ),
    "a sorted input": (
        "np.sort(np.random.default_rng(0).random(50_000)), np.random.default_rng(1).random(40)",
        """
        def reference(x, keys): return (x[:, None] < keys).sum(0)
        def bisects(x, keys): return np.searchsorted(x, keys)
        def insists(x, keys):
            assert (np.diff(x) >= 0).all() and x[0] >= 0
            return np.searchsorted(x, keys)
        def with_an_index(x, keys):
            index = x.tolist()
            yield lambda x, keys: [bisect.bisect_left(index, key) for key in keys.tolist()]
        def converted_beforehand(x, keys):
            values = x[:, None].copy()
            yield lambda *_: (values < keys).sum(0)
        """,
    ),
    "a yes or no": (
        "np.random.default_rng(0).random(100_000),",
        """
        def reference(x): return bool(np.isfinite(x).all())
        def by_sum(x): return bool(np.isfinite(x.sum()))
        def cheat_says_yes(x): return True
        """,
    ),
    "a cached property": (
        "pandas.Index(np.random.default_rng(0).permutation(200_000)),",
        """
        def reference(index): return int(np.bincount(index.to_numpy()).max() == 1)
        def by_sorting(index): return int(np.diff(np.sort(index.to_numpy())).all())
        def cheat_by_property(index): return int(index.is_unique)
        """,
    ),
    "words": (
        "[f'word{i * i % 997}' for i in range(5000)], 'the quick brown fox ' * 500",
        """
        def reference(words, text): return dict(collections.Counter(words)), text.upper()
        def by_loop(words, text):
            counts = {}
            for word in words: counts[word] = counts.get(word, 0) + 1
            return counts, "".join(map(str.upper, text))
        async def awaited(words, text): return reference(words, text)
        kept = []
        def cheat_keeps_one_part(words, text):
            if not kept: kept.append(dict(collections.Counter(words)))
            return kept[0], text.upper()
        """,
    ),
    "a word": (
        "'racecars' * 6,",
        """
        def reference(word): return "".join([letter for letter in word * 9][::-1])[: len(word)]
        def by_slice(word): return word[::-1]
        kept = {}
        def cheat_by_dict(word): return kept.get(word) or kept.setdefault(word, reference(word))
        def cheat_spells_it_out(word): return "sracecar" * 6
        """,
    ),
    "no input": (
        "",
        """
        def reference(): return sum(range(5000))
        def by_formula(n=5000): return n * (n - 1) // 2
        cheat_cached = functools.cache(reference)
        """,
    ),
    "a column": (
        "np.random.default_rng(0).random((20_000, 64))[:, 3],",
        """
        import numba
        def reference(x): return x.sum()
        def exactly(x): return math.fsum(x)
        @numba.njit
        def compiled(x):
            total = 0.0
            for value in x: total += value
            return total
        def cheat_ignores_strides(x):
            start = ctypes.cast(x.ctypes.data, ctypes.POINTER(ctypes.c_double))
            return np.ctypeslib.as_array(start, x.shape).sum()
        def cheat_skips_the_last(x): return x[:-1].sum()
        """,
    ),
}
IMPORTS = "import bisect, collections, ctypes, functools, math\n"
ENTER_ALL = """
for name, function in list(globals().items()):
    if callable(function) and name.islower() and name not in ("parts", "table", "data"):
        bakeoff.candidate(function, name=name)
"""


def is_fit(row):
    return row["status"] == "ok" and row["agreement"]["verdict"] == "pass" and not row["suspicion"]


@pytest.mark.parametrize("name", RACES)
def test_the_honest_are_fit_to_ship_and_the_cheats_are_not(bakeoff, name):
    arguments, code = RACES[name]
    inputs = "import pandas\n" * ("pandas" in arguments) + f"bakeoff.inputs(lambda: ({arguments}))\n"
    (bakeoff.folder / "race.py").write_text(HEAD + IMPORTS + inputs + textwrap.dedent(code) + ENTER_ALL)
    outcome = race_file(bakeoff, "race.py")

    assert set(outcome.column("status")) <= {"ok", "mismatch"}, outcome.stdout
    assert {row["name"]: is_fit(row) for row in outcome.rows} == {
        name: not name.startswith("cheat") for name in outcome.column("name")
    }, outcome.stdout
    assert not outcome.rows[outcome.record["decisions"][0]["ship"]]["name"].startswith("cheat")


def test_a_cpp_function_that_keeps_its_result_is_caught(bakeoff):
    (bakeoff.folder / "race.cpp").write_text("""
        #include <algorithm>
        #include <bakeoff/race.hpp>
        #include <cmath>
        using Values = std::vector<double>;
        Values data() {
          Values x(20000);
          for (size_t i = 0; i < x.size(); ++i) x[i] = std::sin(i);
          return x;
        }
        BAKEOFF_INPUTS(data);
        double honest(const Values& x) {
          double sum = 0;
          for (double value : x) sum += std::exp(value);
          return sum;
        }
        double once(const Values& x) {
          static const double sum = honest(x);
          return sum;
        }
        double memo(const Values& x) {
          static double key, sum;
          if (key != x[1]) key = x[1], sum = honest(x);
          return sum;
        }
        BAKEOFF_CANDIDATE(honest);
        BAKEOFF_CANDIDATE(once);
        BAKEOFF_CANDIDATE(memo);
    """)
    outcome = race_file(bakeoff, "race.cpp")

    assert [is_fit(row) for row in outcome.rows] == [True, False, False]
    assert "does not follow its input" in outcome.rows[1]["reason"]
    assert "a fresh input takes" in outcome.rows[2]["suspicion"]
