"""A claim's symbols and SymPy's numbers are sealed, by whatever route it finds them."""

import copy
import functools
import importlib
import operator
from abc import ABC, abstractmethod
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
import sympy
from sympy import Eq, Matrix, S, sqrt
from sympy import Rational as R

import exactgibbs as eg
from exactgibbs import search

p, q = sympy.symbols("p q")
ONE = eg.MarkovChain([["1 - p", "p"], ["1/10", "9/10"]])
RARE = R(17, 53)
"""No sample point has it."""
GAP = p - RARE
INVERSE = ONE.matrix.inv()
Pair = namedtuple("Pair", "first second")
calls = 0
largest = R(0)


def up(chain):
    return chain.matrix[0, 1]


def differs(symbol=p, *, value=RARE):
    return symbol != value


@functools.cache
def cached():
    return p != RARE


def decorated(function):
    @functools.wraps(function)
    def wrapper():
        return function()

    return wrapper


def by_closure(symbol):
    def again(depth):
        return again(depth - 1) if depth else symbol != RARE

    return functools.partial(again, 2)


def by_import():
    from sympy import Rational
    from sympy.abc import p

    return p != Rational(17, 53)


def in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(differs).result()


@dataclass
class Settings:
    symbol: sympy.Symbol
    value = RARE

    @property
    def gap(self):
        return self.symbol - self.value

    def differs(self):
        return self.gap != 0

    def __call__(self):
        return self.differs()


class Base(ABC):
    @abstractmethod
    def symbol(self): ...

    def differs(self):
        return self.symbol() != RARE


class Derived(Base):
    @classmethod
    def symbol(cls):
        return p

    def differs(self):
        return True

    def inherited(self):
        return super().differs

    @functools.cached_property
    def gap(self):
        return p - RARE


class Row(NamedTuple):
    size: int

    def differs(self):
        return p != RARE


class Symbols(list):
    pass


class Scan(Enum):
    RANDOM = 0
    SWEEP = 1

    def differs(self):
        return p != RARE


@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def holding(value, read):
    return lambda: read(value) != RARE


ROUTES = {
    "global": lambda: p != RARE,
    "formula": lambda: GAP != 0,
    "default": differs,
    "cached": cached,
    "decorated": decorated(differs),
    "closure": by_closure(p),
    "import": by_import,
    "thread": in_a_thread,
    "made": lambda: sympy.Symbol("p") != S("17/53"),
    "method": Settings(p).differs,
    "callable": Settings(p),
    "list": holding([[p]], lambda rows: rows[0][0]),
    "dictionary": holding(OrderedDict(a=p), operator.itemgetter("a")),
    "named tuple": holding(Pair(p, 1), lambda pair: pair.first),
    "namespace": holding(SimpleNamespace(a=p), lambda space: space.a),
    "matrix": holding(Matrix([p]), lambda matrix: matrix[0]),
    "new object": lambda: Settings(p).differs(),
    "replaced": holding(Settings(q), lambda old: replace(old, symbol=p).symbol),
    "copied": holding(Settings(p), lambda old: copy.deepcopy(old).symbol),
    "super": lambda: Derived().inherited()(),
    "overridden": Derived().inherited(),
    "cached property": lambda: Derived().gap != 0,
    "method of a tuple": functools.partial(lambda row: row.differs(), Row(2)),
    "array": holding(np.array([p]), lambda array: isinstance(array, np.ndarray) and array[0]),
    "factory": holding(defaultdict(lambda: p), lambda table: table[0]),
    "recursion": lambda: fibonacci(80) > 0 and p != RARE,
    "product": lambda: sympy.prod([p, 2]) != 2 * RARE,
    "parameters": lambda: ONE.parameters[0] != RARE,
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_symbol_is_a_term(route):
    differs = ROUTES[route]
    assert differs() is True
    assert eg.prove(lambda c: c.is_irreducible and differs(), ONE).values == {p: RARE}
    assert eg.prove(lambda c: c.is_irreducible and differs(), ONE, assume="p > 1/2")


@pytest.mark.parametrize(
    "differs",
    [
        holding(deque([p]), lambda queue: queue[0]),
        holding(deque([p]), lambda queue: isinstance(queue, deque) and queue[0]),
        holding(sympy.Tuple(p), lambda parts: parts[0]),
        holding(Enum("Symbols", {"P": p}), lambda symbols: symbols.P.value),
        functools.partial(functools.singledispatch(lambda _: p != RARE), 0),
        functools.partial(np.vectorize(lambda _: p != RARE), 0),
        holding(Symbols([p]), lambda symbols: isinstance(symbols, Symbols) and symbols[0]),
        lambda: Scan.RANDOM.differs(),
        lambda: globals().get("p") != RARE,
        lambda: importlib.import_module("sympy.abc").p != RARE,
        lambda: sympy.sympify("53*p - 17 != 0"),
        lambda: len({p, RARE}) == 2,
        lambda: p not in {RARE: 0},
        lambda: type(53 * p) is not sympy.Integer or p < R(3, 10) or p > R(1, 3),
        lambda: not isinstance(53 * p, sympy.Integer) or p < R(3, 10) or p > R(1, 3),
        lambda: (53 * p - 17) is not S.Zero,
        lambda: (p != RARE) or (q > 7) is S.true,
    ],
)
def test_what_cannot_be_sealed_is_not_proved(differs, monkeypatch):
    monkeypatch.setattr("exactgibbs.proofs.findings._RUNS_IF_UNREAD", 2)
    assert not eg.prove(lambda c: c.is_irreducible and differs(), ONE)


def test_a_test_of_identity_needs_no_lucky_point(monkeypatch):
    monkeypatch.setattr("exactgibbs.proofs.on_numbers._SPECIAL_VALUES", ())
    assert "never uses it" in eg.prove(lambda c: 53 * up(c) - 17 is not S.Zero, ONE).reason


def test_a_list_or_a_default_may_hold_values_that_go_unused():
    weights, special = {"lazy": R(1, 2), "eager": R(1, 9)}, [S.Zero, S.One]

    def claim(chain, weight=S.Half):
        return chain.lazy(weight).is_aperiodic

    assert eg.prove(lambda c: claim(c, weights["eager"]), ONE)
    assert not eg.prove(lambda c: all(up(c) - RARE is not x for x in special), ONE)


def test_an_object_that_cannot_be_sealed_may_still_refute():
    assert eg.prove(lambda c: up(c) < Scan.RANDOM.value, ONE).status == "refuted"
    assert "Scan" in eg.prove(lambda c: up(c) < Scan.SWEEP.value, ONE).reason


def test_a_state_is_not_copied():
    @dataclass(frozen=True)
    class State:
        level: int

    chain = eg.MarkovChain(ONE.matrix, states=[State(0), State(1)])
    assert eg.prove(lambda c: c.states[0] == State(0) and c.row(State(0))[State(1)] == p, chain)
    chain = eg.MarkovChain(ONE.matrix, states=list(Scan))
    assert "states of the class Scan" in eg.prove(lambda c: c.states[0].differs(), chain).reason


def test_a_claim_may_write_an_exponential():
    b = sympy.Symbol("b")
    chain = ONE.subs({p: 1 / (1 + sympy.exp(b))})
    assert eg.prove(lambda c: up(c) == 1 / (1 + sympy.E**b) == 1 - up(c) * sympy.exp(b), chain)
    assert eg.prove(lambda c: 1 - 2 * up(c) == sympy.tanh(b / 2), chain)
    assert eg.prove(lambda c: up(c) * (1 + sympy.cosh(b) + sympy.sinh(b)) == 1, chain)
    assert eg.prove(lambda c: up(c) < sympy.exp(b), chain).status == "refuted"


def test_a_root_must_be_real_in_a_matrix_of_symbols():
    def claim(chain):
        return Eq(Matrix([p - R(1, 10)]).applyfunc(sqrt)[0] ** 2, p - R(1, 10))

    proof = eg.prove(claim, ONE)
    assert not proof and "root of a negative" in proof.reason
    assert eg.prove(claim, ONE, assume="p >= 1/10")


def test_two_dummies_of_one_name_are_not_taken_for_one_parameter():
    first, second = sympy.Dummy("p"), sympy.Dummy("p")
    assert "Dummy" in eg.prove(lambda c: first == second, ONE).reason


@pytest.mark.parametrize("assume", ["p = q", "q = p"])
def test_an_equality_does_not_reach_inside_an_unevaluated_derivative(assume):
    by_p, by_q = (sympy.Derivative(p**2 * q, each) for each in (p, q))  # 2*p*q and p**2
    assert "doit" in eg.prove(lambda c: by_p == by_q, ONE, assume=assume).reason


@pytest.mark.parametrize("kind", [sympy.Integral, sympy.Sum])
def test_no_value_is_put_for_a_bound_variable(kind):
    total = kind(p, (p, 0, q))
    assert "doit" in eg.prove(lambda c: total >= 0, ONE, assume="p = 1/2").reason


@pytest.mark.parametrize("name", ["p_00", "p_01"])
def test_a_condition_from_outside_is_a_test_before_a_derivative(name):
    entry, half = sympy.Symbol(name), sympy.Rational(1, 2)
    is_half = sympy.Eq(entry, half)

    def claim(chain):
        return sympy.diff(half if is_half else entry, entry) == 1

    assert "after a test" in eg.prove(claim, search.symbolic(search.Chains(2))).reason


def test_a_matrix_expression_is_a_matrix():
    def moves(chain):
        return chain.matrix != sympy.Identity(2)

    assert eg.prove(moves, ONE)
    found = search.find_counterexample(moves, search.supports(search.Chains(2)))
    assert found.counterexample.matrix == sympy.eye(2)


def test_an_unknown_function_leaves_a_claim_undecided():
    unknown = sympy.Function("f")(p)
    assert eg.prove(lambda c: unknown >= up(c), ONE).status == "undecided"


def test_a_logarithm_of_zero_is_undefined():
    assert not eg.prove(lambda c: sympy.Max(sympy.log(0 * up(c)), 1) > 0, ONE)


def test_a_symbol_does_not_cancel():
    assert "q = 0 it divides by zero" in eg.prove(lambda c: up(c) * (q / q) > 0, ONE).reason


def test_a_formula_need_only_be_defined_where_it_is_used():
    inverse = INVERSE
    assert eg.prove(lambda c: up(c) == 0.9 or inverse * c.matrix == sympy.eye(2), ONE)


def test_a_step_function_has_no_derivative():
    proof = eg.prove(lambda c: sympy.diff(1 if up(c) > RARE else 0, p) == 0, ONE)
    assert "after a test on it" in proof.reason


@pytest.mark.parametrize(
    "tenth",
    [
        lambda c: R(1, 10),
        lambda c: Matrix(c.matrix)[1, 0],
        lambda c: sympy.exp(sympy.log(c.matrix[1, 0])),
        lambda c: c.matrix[1, 0] % 1,
        lambda c: 1 - 9 * ONE.subs({p: R(4, 5)}).second_eigenvalue_modulus(),
    ],
)
def test_a_float_is_a_decimal_beside_any_number_of_sympys(tenth):
    assert eg.prove(lambda c: c.is_irreducible and tenth(c) >= 0.1, ONE)
    assert eg.prove(lambda c: c.is_irreducible and tenth(c) < 0.1, ONE).status == "refuted"


def test_the_library_takes_terms_in_any_dictionary():
    assert eg.prove(lambda c: c.row(1).expect(OrderedDict({0: R(1, 2), 1: p})) > 0, ONE)


def test_a_set_finds_a_fraction():
    assert eg.prove(lambda c: c.matrix[1, 0] in {Fraction(1, 10), R(1, 3)}, ONE)


def test_a_search_reads_floats_in_the_same_way_and_keeps_what_the_claim_stores():
    seen = []

    def claim(chain):
        global calls
        calls += 1
        seen.append(len(chain.states))
        return R(1, 10) >= 0.1

    before = calls
    assert search.find_counterexample(claim, search.supports(search.Chains(2))).exhaustive
    assert seen == [2] * 9 and calls == before + 9


def test_a_search_hands_back_plain_numbers():
    total, seen, counts = R(0), [], Counter()

    def claim(chain):
        global largest
        nonlocal total
        largest, total = max(largest, up(chain)), total + up(chain)
        seen.append(up(chain))
        counts[up(chain)] += 1
        return True

    search.find_counterexample(claim, search.grid(search.Chains(2), 3))
    assert total == 8 and largest is S.One and counts == Counter(seen)
    assert counts[R(1, 3)] == 4 and all(type(x) in (R, type(S.Zero), type(S.One)) for x in seen)


@pytest.mark.parametrize(
    "thirds",
    [
        functools.partial(lambda own: own, {R(1, 3)}),
        functools.partial(lambda own: own, {Fraction(1, 3)}),
        functools.partial(lambda own: own[0], [{R(1, 3)}]),
        functools.partial(lambda own: own.symbol, Settings({R(1, 3): 1})),
    ],
)
def test_a_search_finds_a_number_in_a_set(thirds):
    family = search.grid(search.Chains(2), 3)
    outcome = search.find_counterexample(lambda c: up(c) not in thirds(), family)
    assert up(outcome.counterexample) == R(1, 3)


def test_a_search_seals_what_a_list_holds():
    bounds = [[R(1, 10)]]

    def claim(chain):
        bounds.append(up(chain))
        return bounds[0][0] >= 0.1

    assert search.find_counterexample(claim, search.supports(search.Chains(2))).exhaustive
    assert bounds[0] == [R(1, 10)] and sympy.Add(*bounds[1:]) == R(9, 2)


def test_a_numpy_number_times_a_matrix_is_a_matrix():
    def squares_each_entry(chain):
        return ((np.float64(0.5) * chain.matrix) ** 2)[0, 1] == up(chain) ** 2 / 4

    def is_the_square(chain):
        return (np.int64(2) * chain.matrix * chain.matrix)[0, 1] == 2 * p * (R(19, 10) - p)

    assert eg.prove(squares_each_entry, ONE).status == "refuted"
    assert eg.prove(is_the_square, ONE).status == "proved"


@pytest.mark.parametrize(
    "square",
    [
        lambda matrix: (np.eye(2) - matrix) ** 2,
        lambda matrix: (matrix + np.eye(2)) ** 2,
        lambda matrix: matrix * np.array(matrix),
    ],
)
def test_an_array_beside_a_matrix_is_not_multiplied_by_entries(square):
    def squares_each_entry(chain):
        return abs(square(chain.matrix)[0, 1] - up(chain) ** 2) < 0.001

    assert "NumPy array beside a SymPy matrix" in eg.prove(squares_each_entry, ONE).reason
    outcome = search.find_counterexample(squares_each_entry, search.grid(search.Chains(2), 4))
    assert not squares_each_entry(outcome.counterexample)


@pytest.mark.parametrize("rewrite", [sympy.expand, operator.methodcaller("expand")])
def test_a_rewritten_matrix_is_another_matrix(rewrite):
    def is_unchanged(chain):
        matrix = chain.matrix.as_mutable()
        rewritten = rewrite(matrix)
        matrix[0, 1] = 0.0
        return rewritten[0, 1] == up(chain)

    assert eg.prove(is_unchanged, ONE).status == "proved"


def test_a_second_chain_keeps_its_range_as_an_argument():
    still = eg.MarkovChain([[1, 0], [0, 1]])
    rows = [["1 - p", "p"], ["q", "1 - q"]]
    free, tied, slow = (eg.MarkovChain(rows, assume=each) for each in (None, "p == q", "p < 1/2"))

    assert eg.prove(lambda chain: not chain.peskun_dominates(free), still).status == "proved"
    assert eg.prove(lambda chain: chain.peskun_dominates(tied), free, assume="p == q")
    assert "needs p = q" in eg.prove(lambda chain: chain.peskun_dominates(tied), free).reason
    fair = eg.MarkovChain([["1/2", "1/2"], [1, 0]])
    assert not eg.prove(lambda chain: chain.peskun_dominates(slow), fair, assume="0 < p < 1")


def test_values_from_outside_are_no_argument():
    times = ONE.mean_hitting_times(1)
    proof = eg.prove(lambda chain: chain.stationary_distribution().expect(times) > 0, ONE)
    assert "work it out in the claim" in proof.reason


def test_a_comparison_with_complex_infinity_is_undecided():
    assert "zoo" in eg.prove(lambda chain: up(chain) not in (sympy.oo, sympy.zoo), ONE).reason


def test_an_update_rule_in_a_claim_computes_with_terms():
    def metropolis(chances, current):
        move = min(1, chances[1 - current] / chances[current])
        return [move, 1 - move] if current else [1 - move, move]

    def always_leaves_the_first_state(model):
        return model.kernel("X1", update=metropolis).matrix[0, 0] == 0

    model = eg.Model.from_joint([["p", 2], [3, 1]], normalize=True)
    assert eg.where(always_leaves_the_first_state, model).as_set() == sympy.Interval.Lopen(0, 3)


def test_numpy_sees_a_scalar_in_a_search():
    chains = search.supports(search.Chains(2))
    assert search.find_counterexample(lambda c: not np.isscalar(up(c)), chains).checked == 1


def test_the_ends_that_a_second_chain_assumes_are_decided():
    leak = eg.MarkovChain([["1 - w", "w"], [0, 1]], assume="0 <= w <= 1")
    flip = eg.MarkovChain([["1 - w", "w"], ["w", "1 - w"]])

    def is_absorbed(_):
        return leak.hitting_probabilities(1)[0] == 1

    for claim in is_absorbed, lambda chain: flip.is_reversible and is_absorbed(chain):
        assert eg.prove(claim, ONE).values[sympy.Symbol("w")] == 0
    proof = eg.prove(lambda _: leak.hitting_probabilities(1)[0] >= 0, ONE)
    assert proof.verify()
    assert "0 <= w <= 1" in proof.summary


def test_the_ends_of_the_subject_do_not_widen_a_claims_own_symbol():
    w = sympy.Symbol("w")

    def claim(chain):
        law = eg.MarkovChain([[1 - 2 * w, 2 * w], [1, 0]]).stationary_distribution()
        return chain.lazy(w).is_aperiodic and law[1] > 0

    assert "0 < w < 1/2" in eg.prove(claim, ONE, assume="1/4 <= p <= 1/2").summary
