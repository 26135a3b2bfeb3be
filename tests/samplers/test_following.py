"""Each way of drawing has its exact law, and what cannot be followed is refused."""

import bisect
import copy
import dataclasses
import gc
import math
import os
import random
import secrets
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction as F
from functools import partial
from itertools import count, permutations, product
from math import log
from random import random as early_random
from types import SimpleNamespace

import numpy as np
import pytest
import sympy
from numpy.random import default_rng, rand
from scipy import stats

import exactgibbs as eg
from exactgibbs.progress import shown_by

P = [0.125, 0.375, 0.5]
SUMS = np.cumsum(P)
THREE = {0: F(1, 8), 1: F(3, 8), 2: F(1, 2)}
QUARTER = {True: F(1, 4), False: F(3, 4)}
GLOBAL, LEGACY, PYTHON = default_rng(1), np.random.RandomState(1), random.Random(1)
FROZEN = stats.binom(2, 0.5)


def equal(values):
    values = list(values)
    return dict.fromkeys(values, F(1, len(values)))


def running_sum(rng):
    u = rng.random() * 8
    for k, weight in enumerate([1, 3, 4]):
        u -= weight
        if u <= 0:
            return k
    return None


def shuffled(shuffle, items):
    shuffle(items)
    return items


@dataclasses.dataclass(slots=True)
class Slotted:
    rng: object

    def draw(self, rng):
        return self.rng.random() < 0.25


class Low(random.Random):
    def random(self):
        return super().random() / 2


class WithClassAttribute:
    draw = np.random.rand


class CPUDispatcher:
    """As Numba wraps a function that it has compiled."""

    py_func = staticmethod(lambda: rand() < 0.25)


COMPILED = CPUDispatcher()
HALVES = {0: F(1, 4), 1: F(1, 2), 2: F(1, 4)}
TWO_OF_THREE = {(i, j): THREE[i] * THREE[j] / (1 - THREE[i]) for i, j in permutations(range(3), 2)}
DRAWS = [
    (lambda r: r.random() < 0.25, QUARTER),
    (lambda r: np.float64(0.75) <= random.random(), QUARTER),
    (lambda r: ~(rand() > np.float64(0.25)), QUARTER),
    (lambda r: 1 - early_random() < F(1, 4), QUARTER),
    (lambda r: log(r.random()) < -sympy.log(4), QUARTER),
    (lambda r: np.log(rand()) < -1, {True: sympy.exp(-1), False: sympy.factor(1 - sympy.exp(-1))}),
    (lambda r: r.exponential(2) > sympy.log(16), QUARTER),
    (lambda r: random.expovariate(1) > -math.inf, {True: 1}),
    (lambda r: isinstance(r.random(), float), {True: 1}),
    (lambda r: ~(log(r.random(1)[0]) < 0), {-2: 1}),
    (lambda r: Low().choices([0, 1], [1, 3])[0], equal([0, 1])),
    (lambda r: r.random() // 0.5, equal([0, 1])),
    (lambda r: np.floor(r.random(1) * 2).dtype.name, {"float64": 1}),
    (lambda r: ~(r.uniform(0, [1])[0] > 0.25), QUARTER),
    (lambda r: r.random() < math.nan, {False: 1}),
    (lambda r: r.uniform(-1, 3) < 0, QUARTER),
    (lambda r: abs(random.uniform(-4, 4)) < 1, QUARTER),
    (lambda r: int(r.random() * 5), equal(range(5))),
    (lambda r: int(r.uniform(-2, 2)), {-1: F(1, 4), 0: F(1, 2), 1: F(1, 4)}),
    (lambda r: math.ceil(3 * rand()), equal([1, 2, 3])),
    (lambda r: round(2 * rand()), HALVES),
    (lambda r: (rand(2) * 3).astype(int), equal(product(range(3), repeat=2))),
    (running_sum, THREE),
    (lambda r: bisect.bisect(SUMS.tolist(), r.random()), THREE),
    (lambda r: np.searchsorted(SUMS, r.random()), THREE),
    (lambda r: SUMS.searchsorted(r.random(1))[0], THREE),
    (lambda r: np.searchsorted([0.5], r.random(2)).sum(), HALVES),
    (lambda r: np.argmax(r.random() < SUMS), THREE),
    (lambda r: (rand() > SUMS).sum(), THREE),
    (lambda r: r.choice(3, p=P), THREE),
    (lambda r: np.random.choice([0, 1, 2], 1, p=P)[0], THREE),
    (lambda r: r.choice(3, 2, False, P), TWO_OF_THREE),
    (lambda r: r.choice(np.eye(2, dtype=int)), equal([(1, 0), (0, 1)])),
    (lambda r: r.choice("ab"), equal("ab")),
    (lambda r: r.choices(range(3), [F(1, 3), 1, F(4, 3)])[0], THREE),
    (lambda r: random.choices(range(3), cum_weights=[1, 4, 8])[0], THREE),
    (lambda r: random.choices("ab", k=2), equal(product("ab", repeat=2))),
    (lambda r: random.randint(1, 3), equal([1, 2, 3])),
    (lambda r: r.randint(3), equal(range(3))),
    (lambda r: r.rand() < 0.25, QUARTER),
    (lambda r: np.random.randint(1, 3), equal([1, 2])),
    (lambda r: r.randrange(0, 6, 2), equal([0, 2, 4])),
    (lambda r: r.getrandbits(2), equal(range(4))),
    (lambda r: r.integers(1, 3, endpoint=True), equal([1, 2, 3])),
    (lambda r: r.integers([2, 3]), equal(product(range(2), range(3)))),
    (lambda r: shuffled(random.shuffle, [0, 1, 2]), equal(permutations(range(3)))),
    (lambda r: shuffled(r.shuffle, [0, 1, 2]), equal(permutations(range(3)))),
    (lambda r: shuffled(np.random.shuffle, np.arange(3)), equal(permutations(range(3)))),
    (lambda r: r.permutation(3), equal(permutations(range(3)))),
    (lambda r: r.sample(range(3), 2), equal(permutations(range(3), 2))),
    (lambda r: r.binomial(2, 0.25), {0: F(9, 16), 1: F(3, 8), 2: F(1, 16)}),
    (lambda r: np.random.binomial(1, [0, 0.5, 1]), equal([(0, 0, 1), (0, 1, 1)])),
    (lambda r: r.multinomial(1, P).argmax(), THREE),
    (lambda r: np.random.multinomial(1, [0.125, 0.375, 0.125]).argmax(), THREE),
    (lambda r: r.multinomial(2, [0.5, 0.5], size=1)[0, 0], HALVES),
    (lambda r: (r.random((1, 2)) < 0.5).sum(), HALVES),
    (lambda r: np.where(r.uniform(0, [1, 2]) < 1, 1, 0), equal([(1, 0), (1, 1)])),
    (lambda r: np.random.ranf() < 0.25, QUARTER),
    (lambda r: stats.bernoulli.rvs(0.25), QUARTER),
    (lambda r: FROZEN.rvs(), HALVES),
    (lambda r: stats.randint.rvs(0, 3, random_state=r), equal(range(3))),
    (lambda r: stats.rv_discrete(values=(range(3), P)).rvs(), THREE),
    (lambda r: stats.multinomial.rvs(1, P).argmax(), THREE),
    (lambda r: stats.hypergeom.rvs(4, 2, 2), {0: F(1, 6), 1: F(2, 3), 2: F(1, 6)}),
    (lambda r: COMPILED(), QUARTER),
    (lambda r: GLOBAL.random() < 0.25, QUARTER),
    (lambda r: LEGACY.rand() < 0.25, QUARTER),
    (lambda r: PYTHON.random() < 0.25, QUARTER),
    (lambda r, own=GLOBAL.random: own() < 0.25, QUARTER),
    (lambda r: default_rng().random() < 0.25, QUARTER),
    (lambda r: default_rng(r).random() < 0.25, QUARTER),
    (lambda r: random.Random().random() < 0.25, QUARTER),
    (lambda r: WithClassAttribute().draw() < 0.25, QUARTER),
    (Slotted(default_rng(2)).draw, QUARTER),
    (partial(lambda r, held: held.rng.random() < 0.25, held=SimpleNamespace(rng=GLOBAL)), QUARTER),
]


@pytest.fixture(scope="module")
def every_draw():
    """One chain, in which the state `draw k` makes that draw and then stays."""

    def step(state, rng):
        return ("drawn", DRAWS[state[1]][0](rng)) if state[0] == "draw" else state

    return eg.MarkovChain.from_sampler(step, starts=[("draw", k) for k in range(len(DRAWS))])


@pytest.mark.parametrize("k", range(len(DRAWS)))
def test_the_law_of_a_draw(every_draw, k):
    row = every_draw.row(("draw", k))
    assert {state[1]: sympy.factor(row[state]) for state in row.support} == DRAWS[k][1]


@dataclasses.dataclass
class Point:
    x: int
    seen: set


def test_states_of_every_kind_may_be_changed_in_place():
    def in_dict(state):
        state["x"], state["y"] = state["y"], random.randrange(2)

    def in_grid(state):
        state[0][random.randrange(2)] ^= 1

    def in_point(state):
        state.seen.add(state.x)
        state.x = 1

    start = {"x": 0, "y": 0}
    chain = eg.MarkovChain.from_sampler(in_dict, start)
    assert start == {"x": 0, "y": 0}
    assert chain.stationary_distribution().marginal("x")[1] == F(1, 2)
    for grid in ([[0, 0]], np.zeros((1, 2), int)):
        assert eg.MarkovChain.from_sampler(in_grid, grid).row(((0, 0),))[((1, 0),)] == F(1, 2)
    assert eg.MarkovChain.from_sampler(in_point, Point(0, set())).states[-1] == (1, {0, 1})


def test_several_starts():
    assert eg.MarkovChain.from_sampler(abs, starts=[-1, 2]).states == (-1, 2, 1)
    assert eg.MarkovChain.from_function(lambda u: {abs(u): 1}, starts=[-1, 2]).states == (-1, 2, 1)
    for starts in ({}, {"starts": []}, {"start": 0, "starts": [0]}):
        with pytest.raises(eg.InputError, match="either a start"):
            eg.MarkovChain.from_sampler(abs, **starts)


IN_A_TUPLE = (default_rng(3),)
POOL_OF_DRAWS = []


def swallowing(x):
    try:
        return random.gauss(0, 1)
    except BaseException:
        return 0


def keeping_a_draw(x):
    POOL_OF_DRAWS.append(random.random())
    return POOL_OF_DRAWS[0] < 0.5


def in_a_thread(draw):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(draw).result()


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda x, rng: rng.normal() < 0, "rng.normal.*calls normal"),
        (lambda x: np.random.beta(1, 1) < 0.5, "np.random.beta.*calls beta"),
        (lambda x: GLOBAL.dirichlet([1, 1]).argmax(), "calls dirichlet"),
        (lambda x: stats.norm.rvs() < 0, "stats.norm.rvs.*calls standard_normal"),
        (lambda x: np.random.poisson(1), "calls poisson"),
        (swallowing, "calls gauss"),
        (lambda x: float(rand()) < 0.5, "plain float"),
        (lambda x: math.sin(rand()) < 0.5, "plain float"),
        (lambda x: np.sin(rand()) < 0.5, "plain float"),
        (lambda x: np.array([rand()], float)[0] < 0.5, "plain float"),
        (lambda x: str(rand())[2], "plain float"),
        (lambda x: copy.deepcopy(rand()) < 0.5, "plain float"),
        (lambda x: rand() < rand(), "combined with another"),
        (lambda x: log(rand() - 0.5) < 0, "can be negative"),
        (keeping_a_draw, "kept from an earlier call"),
        (lambda x: random.seed(1) or 0, "sets a seed"),
        (lambda x: np.random.seed(1) or 0, "sets a seed"),
        (lambda x: default_rng(1).integers(2), "sets a seed"),
        (lambda x: random.Random(1).randrange(2), "sets a seed"),
        (lambda x: np.random.Generator(np.random.PCG64(1)).integers(2), "calls PCG64"),
        (lambda x: np.random.RandomState().randint(2), "entropy"),
        (lambda x, rng: rng.randint(0, 2), "includes b in Python"),
        (lambda x: Low().randrange(3), "subclass of Random"),
        (lambda x: secrets.randbits(1), "entropy"),
        (lambda x: os.urandom(1)[0], "entropy"),
        (lambda x: copy.deepcopy(GLOBAL).integers(2), "copies a generator"),
        (lambda x: copy.copy(PYTHON).randrange(2), "calls [sg]etstate"),
        (lambda x: GLOBAL.bit_generator.random_raw() % 2, "bit_generator"),
        (lambda x: IN_A_TUPLE[0].random() < 1e-9, "IN_A_TUPLE.*cannot be replaced"),
        (lambda x: in_a_thread(random.random) < 1e-9, "another thread"),
        (lambda x, rng: in_a_thread(rng.random) < 1e-9, "another thread"),
    ],
)
def test_what_cannot_be_followed_is_refused_with_its_line(step, message):
    with pytest.raises(eg.InputError, match=rf"line \d+ of test_following.py .*{message}"):
        eg.MarkovChain.from_sampler(step, 0)


def test_a_new_generator_in_another_thread_is_refused():
    with pytest.raises(eg.InputError, match="another thread"):
        eg.MarkovChain.from_sampler(lambda x: in_a_thread(lambda: default_rng().random() > 0), 0)


def test_a_continuous_state_is_refused():
    with pytest.raises(eg.InputError, match="becomes part of the state"):
        eg.MarkovChain.from_sampler(lambda x: [rand()], [0])


@pytest.mark.parametrize(
    "step",
    [
        lambda calls, x: (random.randrange(2) + next(calls)) % 2,
        lambda calls, x: random.random() < 1 / (2 + next(calls)),
        lambda calls, x: random.random() < (0.5 if next(calls) > 1 else 0.25),
    ],
)
def test_a_step_with_a_memory_is_refused(step):
    with pytest.raises(eg.InputError, match="when it was run again"):
        eg.MarkovChain.from_sampler(partial(step, count()), 0)


@pytest.mark.parametrize(
    "chance",
    [
        lambda u: 0.5 if type(u[1]) is float else 0.51,
        lambda u: 0.5 if u[0].dtype == float else 0.49,
    ],
)
def test_a_step_that_tests_the_type_of_a_draw_is_refused(chance):
    def step(x):
        u = rand(1), random.random()
        return u[1] < chance(u)

    with pytest.raises(eg.InputError, match="type of a draw"):
        eg.MarkovChain.from_sampler(step, 0)


@pytest.mark.parametrize("make", [default_rng, np.random.RandomState, random.Random])
@pytest.mark.parametrize("lag", [0, 10])
def test_two_generators_with_one_seed_are_refused(make, lag):
    def agreeing(first, second):
        return lambda x: (first.random() < 0.5) == (second.random() < 0.5)

    first, twin, other = make(1), make(1), make(2)
    for _ in range(lag):
        first.random()
    assert eg.check_sampler(agreeing(first, other), [1, 1]).status == "exact"
    with pytest.raises(eg.InputError, match="the same numbers"):
        eg.MarkovChain.from_sampler(agreeing(first, twin), 0)


class Counting:
    calls, chance = 0, 0.5

    def __init__(self, adapts):
        self.adapts = adapts

    def step(self, x):
        self.calls += 1
        self.chance *= 0.9 if self.adapts(self.calls) else 1
        return int(random.random() < self.chance)


@pytest.mark.parametrize("adapts", [lambda n: n > 5000, lambda n: n % 500 == 0])
def test_a_step_that_adapts_later_is_refused(adapts):
    with pytest.raises(eg.InputError, match="when it was run again"):
        eg.check_sampler(Counting(adapts).step, [1, 1])


def test_a_counter_that_changes_nothing_is_allowed_and_put_back():
    sampler = Counting(lambda n: False)
    assert eg.check_sampler(sampler.step, [1, 1]).status == "exact" and sampler.calls < 100


def test_a_memory_of_one_state_in_a_large_sampler_is_refused():
    def step(x):
        if x == 7 and not seen:
            seen.append(x)
            return x
        return (x + random.randrange(2)) % 1500

    seen = []
    with pytest.raises(eg.InputError, match="when it was run again"):
        eg.check_sampler(step, [1] * 1500)


def test_a_step_may_ask_for_a_random_state():
    def annotated(x, rng: np.random.RandomState):
        return rng.randint(0, 2)

    for step in (annotated, lambda x, random_state: random_state.randint(0, 2)):
        assert eg.MarkovChain.from_sampler(step, 0).states == (0, 1)


def test_a_step_may_ask_for_the_generator_of_python():
    def step(x, rng: random.Random):
        return rng.randint(0, 2)

    assert eg.MarkovChain.from_sampler(step, 0).states == (0, 1, 2)


def test_equal_states_that_the_step_tells_apart_are_refused():
    def step(state):
        return np.array([0]) if isinstance(state, list) else np.array([1])

    with pytest.raises(eg.InputError, match=r"treats \[0\] and array\(\[0\]\) differently"):
        eg.MarkovChain.from_sampler(step, [0])


def test_a_generator_in_a_module_that_the_step_imports(tmp_path, monkeypatch):
    (tmp_path / "late.py").write_text("import numpy\nheld = (numpy.random.default_rng(),)\n")
    monkeypatch.syspath_prepend(tmp_path)

    def step(x):
        import late

        return late.held[0].random() < 1e-9

    with pytest.raises(eg.InputError, match="cannot be replaced"):
        eg.MarkovChain.from_sampler(step, 0)
    del sys.modules["late"]


def test_everything_is_restored_after_an_error():
    def snapshot():
        holders = random, random.Random, np.random, np.random.mtrand, math, os, stats.bernoulli
        states = random.getstate(), GLOBAL.bit_generator.state, sys.gettrace()
        return [dict(vars(holder)) for holder in holders], states, (GLOBAL, rand, log), held.rng

    def step(x, rng):
        kept.extend([rng, rand, random.random, random.Random()])
        return log(2) / (held.rng.random() < 0.5 and stats.bernoulli.rvs(0.5) and GLOBAL.choice(2))

    held, kept = SimpleNamespace(rng=default_rng(4)), []
    before = snapshot()
    with pytest.raises(ZeroDivisionError) as error:
        eg.MarkovChain.from_sampler(step, 0)
    assert snapshot() == before and "from the state 0" in error.value.__notes__[0]
    assert {type(x) for x in (kept[0].random(), kept[1](), kept[2]())} == {float}
    assert kept[3].getrandbits(200) > 0


def test_checks_in_two_threads_do_not_mix():
    def size(n):
        return len(eg.MarkovChain.from_sampler(lambda x: random.randrange(n), 0).states)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(size, [30, 40])) == [30, 40]


def test_limits():
    with eg.limits(states=100), pytest.raises(eg.TooLargeError, match="states"):
        eg.MarkovChain.from_sampler(lambda x: x + 1, 0)
    with eg.limits(branches=100), pytest.raises(eg.TooLargeError, match="branches"):
        eg.MarkovChain.from_sampler(lambda x: random.randrange(100), 0)
    with pytest.raises(eg.TooLargeError, match="by its first branches"):
        eg.MarkovChain.from_sampler(lambda x: sum(random.randrange(999) for _ in range(5)) % 2, 0)


def test_progress_is_shown_and_the_display_may_draw():
    shown = []
    with shown_by(lambda share, words: shown.append((words, random.random()))):
        eg.MarkovChain.from_sampler(lambda x: random.randrange(70), 0)
    assert shown[0][0].endswith("of 70 states") and type(shown[0][1]) is float


def test_a_generator_is_watched_although_the_collector_is_frozen():
    gc.freeze()
    with pytest.raises(eg.InputError, match="cannot be replaced"):
        eg.MarkovChain.from_sampler(lambda x: IN_A_TUPLE[0].random() < 1e-9, False)
    assert gc.get_freeze_count() > 0
    gc.unfreeze()


def test_a_class_gets_its_own_function_back():
    eg.MarkovChain.from_sampler(lambda _: WithClassAttribute().draw() < 0.25, False)
    assert vars(WithClassAttribute)["draw"] is np.random.rand
