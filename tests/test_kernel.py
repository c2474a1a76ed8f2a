import copy
import importlib
import math
import os
import pkgutil
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pandas as pd
import pytest
from pgmpy.models import DiscreteBayesianNetwork
from scipy.special import gammaln

import pgmpy_local
from pgmpy_local import (
    DecisionGraphEstimator,
    DecisionGraphScore,
    DecisionGraphSearch,
    HybridSearch,
    JunctionTreeInference,
    K2Search,
    PossibilisticSearch,
    RegressionSearch,
    impute,
    predict_proba,
    sample,
)
from pgmpy_local._kernel import _PYTHON_MICROSECONDS, Kernel, kernel
from pgmpy_local._kernel.arithmetic import log_gamma, log_rising, sum_of_log_rising
from tests.examples import blank, example_network, random_frame, wide_family
from tests.test_package import run

needs_jit = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="Nothing is compiled.")


def failing(monkeypatch, cause, depth):
    """Return a kernel that fails as Numba's do when Python raises during their return."""

    def compiled():
        error = cause
        for _ in range(depth):
            error, error.__cause__ = SystemError("returned a result with an exception set"), error
        raise error

    monkeypatch.setattr(numba, "njit", lambda function, **options: compiled)
    return kernel(lambda: None)


@pytest.mark.parametrize("depth", range(4))
def test_ctrl_c_arrives_as_itself(depth, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        failing(monkeypatch, KeyboardInterrupt(), depth)()


@pytest.mark.parametrize("cause", [None, MemoryError()])
def test_other_system_errors_stay(cause, monkeypatch):
    with pytest.raises(SystemError):
        failing(monkeypatch, cause, 1)()


def test_log_gamma_is_scipys():
    values = np.exp(np.random.default_rng(0).uniform(-30, 30, 2_000))
    np.testing.assert_allclose([log_gamma(x) for x in values], gammaln(values), 1e-13, 1e-13)


@pytest.mark.parametrize("count", [0, 1, 12, 13, 40])
def test_log_rising_is_the_log_of_a_product(count):
    expected = math.log(math.prod(0.3 + i for i in range(count)))
    assert log_rising(0.3, float(count)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("base", [1e-4, 0.3, 1e12])
def test_a_long_sum_of_log_rising_neither_overflows_nor_vanishes(base):
    counts = np.random.default_rng(0).integers(13, size=2_000).astype(float)
    counts[::2] = 1
    expected = math.fsum(math.log(base + i) for count in counts for i in range(int(count)))
    assert sum_of_log_rising(base, counts) == pytest.approx(expected, rel=1e-12)


def test_a_sum_of_log_rising_takes_large_and_fractional_counts():
    counts = np.array([0, 0.5, 3, 12.5, 400])
    expected = np.sum(gammaln(0.3 + counts) - gammaln(0.3))
    assert sum_of_log_rising(0.3, counts) == pytest.approx(expected, rel=1e-12)


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Return what defines a deferred kernel afresh, as a new process would, on one empty cache."""
    monkeypatch.delenv("PGMPY_LOCAL_ALWAYS_COMPILE")
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)

    def load(answer=1):
        header = "from pgmpy_local._kernel import deferred_kernel, kernel\n"
        files = {
            "callee": f"@kernel\ndef inner():\n    return {answer}",
            "caller": "from callee import inner\n"
            "@deferred_kernel(lambda cost: cost)\ndef outer(cost):\n    return inner()",
        }
        for name, code in files.items():
            path = tmp_path / f"{name}.py"
            if not path.exists() or path.read_text() != header + code:
                path.write_text(header + code)
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return importlib.import_module("caller").outer

    yield load
    del sys.modules["callee"], sys.modules["caller"]


@needs_jit
@pytest.mark.parametrize(("has_started", "n_calls"), [(True, 4), (False, 8)])
def test_a_kernel_is_compiled_once_its_calls_add_up_and_then_comes_from_the_cache(
    load, has_started, n_calls, monkeypatch
):
    monkeypatch.setattr(Kernel, "_has_numba_started", has_started)
    first = load()
    first.function = lambda cost: 1  # Its callee would start Numba.
    for _ in range(n_calls):
        first(_PYTHON_MICROSECONDS // 4)
    assert not first.compiled.signatures
    first(1)
    assert first.compiled.stats.cache_misses
    later = load()
    later(1)
    assert later.compiled.stats.cache_hits


@needs_jit
def test_one_huge_call_is_not_left_to_python(load):
    outer = load()
    assert outer(cost=10**9) == 1
    assert outer.compiled.signatures


@needs_jit
def test_threads_may_cross_from_python_to_compiled_together(load):
    outer = load()
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(outer, [_PYTHON_MICROSECONDS // 100] * 200))
    assert answers == [1] * 200
    assert sum(outer.compiled.stats.cache_misses.values()) == 1


@needs_jit
def test_the_cache_notices_an_edit_to_a_callee_in_another_file(load, tmp_path):
    assert load(answer=1)(10**9) == 1
    edited = load(answer=22)
    later = time.time() + 5  # Some file systems keep only whole seconds.
    os.utime(tmp_path / "callee.py", (later, later))
    assert edited(10**9) == 22


@needs_jit
def test_the_cache_notices_an_edit_to_an_imported_constant(tmp_path):
    source = """
from constants import ANSWER
from pgmpy_local._kernel import kernel
@kernel
def answer():
    return ANSWER
print(answer())
"""
    (tmp_path / "asking.py").write_text(source)
    for answer in 1, 22:
        (tmp_path / "constants.py").write_text(f"ANSWER = {answer}")
        if answer > 1:  # Some file systems keep only whole seconds.
            os.utime(tmp_path / "constants.py", (time.time() + 5,) * 2)
        code = f"import sys; sys.path.append({str(tmp_path)!r}); import asking"
        assert run(code) == f"{answer}\n"


@needs_jit
def test_the_cache_survives_an_upgrade_that_renames_an_arguments_type(tmp_path):
    source = """
from collections import namedtuple
from pgmpy_local._kernel import kernel
{0} = namedtuple("{0}", "value")
@kernel
def first(pair):
    return pair.value
print(first({0}(1)))
"""
    for name in "Old", "Renamed":
        (tmp_path / "upgraded.py").write_text(source.format(name))
        later = time.time() + 5 * (name == "Renamed")  # Some file systems keep only whole seconds.
        os.utime(tmp_path / "upgraded.py", (later, later))
        assert run(f"import sys; sys.path.append({str(tmp_path)!r}); import upgraded") == "1\n"


@needs_jit
def test_a_small_table_compiles_nothing(tmp_path):
    code = """
from numba.core import event
from sklearn.datasets import load_iris
from pgmpy_local import DecisionGraphSearch, predict_proba, sample
iris = load_iris(as_frame=True).frame
iris.iloc[::30, 0] = None
with event.install_recorder("numba:compile") as compilations:
    model = DecisionGraphSearch(show_progress=False).fit(iris).model_
    model.get_cpds("target").rules(iris)
    sample(model, 100, evidence={"target": 1})
    predict_proba(model, iris.drop(columns="target"), "target")
print(len(compilations.buffer))
"""
    assert run(code, NUMBA_CACHE_DIR=str(tmp_path), PGMPY_LOCAL_ALWAYS_COMPILE="") == "0\n"


def deferred_kernels():
    found = set()
    for module in pkgutil.walk_packages(pgmpy_local.__path__, "pgmpy_local."):
        members = vars(importlib.import_module(module.name)).values()
        found |= {one for one in members if isinstance(one, Kernel) and one.microseconds}
    return found


def bits(value):
    """Return something that is equal only if all the bits of two values are."""
    if isinstance(value, tuple | list):
        return [bits(member) for member in value]
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return value.hex() if isinstance(value, float) else value


def jobs():
    """Yield small jobs that reach every deferred kernel, with whole and with fractional counts."""
    rng = np.random.default_rng(0)
    nominal = random_frame(rng, [2, 3, 5, 2, 4], 600).astype("category")
    numbers = pd.DataFrame(rng.normal(size=(300, 4)).cumsum(axis=1), columns=list("abcd"))
    # A product of these codes would overflow their 16 bits.
    codes = rng.integers(300, size=3_000)
    many_states = pd.DataFrame({"x": codes, "y": codes // 2, "z": codes % 2}).astype("category")
    weights = rng.uniform(0.5, 1.5, len(nominal))

    def fit_and_ask(rows):
        model = DecisionGraphSearch().fit(rows).model_
        sample(model, 20, evidence={rows.columns[-1]: rows.iloc[:, -1].dropna().iloc[0]})
        impute(model, blank(rows[:20], 0.4, 0))
        predict_proba(model, rows.iloc[:20, 2:], rows.columns[0])

    yield lambda: fit_and_ask(nominal)
    engine = JunctionTreeInference(example_network("insurance"))
    yield lambda: engine.posteriors({"Age": "Adult", "Accident": {"Mild", "Severe"}})
    yield lambda: fit_and_ask(blank(numbers, 0.1, 0))
    yield lambda: DecisionGraphSearch(max_clique_cells=20).fit(nominal, sample_weight=weights)
    yield lambda: DecisionGraphSearch(n_estimators=2).fit(nominal)
    yield lambda: DecisionGraphSearch().fit(many_states)
    yield lambda: K2Search().fit(nominal, sample_weight=weights)
    graph = DiscreteBayesianNetwork([(parent, nominal.columns[-1]) for parent in nominal][:-1])
    yield lambda: graph.fit(nominal, DecisionGraphEstimator())
    paper = {"measure": "specificity_gain", "merging": "unrestricted", "projection": "exact"}
    yield lambda: PossibilisticSearch(**paper).fit(blank(nominal, 0.1, 0))
    wide = wide_family(3, 1_300)
    yield lambda: DecisionGraphScore(wide, measure="k2").local_score("y", list(wide)[:-1])
    mixed = numbers.assign(b=numbers.a.abs() + numbers.b / 9, kind=nominal.iloc[:300, 2])
    yield lambda: HybridSearch().fit(blank(mixed, 0.05, 0), sample_weight=weights[:300])
    gaussian = RegressionSearch().fit(numbers).model_
    yield lambda: impute(gaussian, blank(numbers[:20], 0.3, 0), return_std=True)


@needs_jit
def test_deferred_kernels_give_the_same_bits_as_python_and_are_compiled_once(monkeypatch):
    call = Kernel.__call__
    types = defaultdict(set)
    n_calls = defaultdict(int)
    compared = set()

    def call_both_ways(self, *args):
        if not self.microseconds:
            return call(self, *args)
        types[self].add(tuple(map(numba.typeof, args)))
        n_calls[self] += 1
        # Python is too slow to repeat them all.
        is_sampled = n_calls[self] <= 10 or n_calls[self] % 10 == 0
        if not is_sampled or self.estimate(args, {}) > 100_000:
            return call(self, *args)
        copies = copy.deepcopy(args)
        with np.errstate(all="ignore"):
            expected = self.function(*copies)
        result = call(self, *args)
        assert bits((result, args)) == bits((expected, copies)), self.__name__
        compared.add(self)
        return result

    monkeypatch.setattr(Kernel, "__call__", call_both_ways)
    for job in jobs():
        n_calls.clear()
        job()
    assert [one.__name__ for one in deferred_kernels() - compared] == []
    assert [one.__name__ for one in compared if len(types[one]) > 1] == []
