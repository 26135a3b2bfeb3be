"""Claims in plain Python mean what they mean on numbers."""

import math
import pickle
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy, deepcopy
from fractions import Fraction
from itertools import count

import numpy as np
import pytest
import sympy
from flint import fmpq
from hypothesis import given, settings
from sympy import And, Eq, Matrix, Ne, Symbol, diff, sqrt
from sympy import Rational as R

import exactgibbs as eg
from exactgibbs import search, strategies
from exactgibbs.algebra.positivity.deduction import Deduction
from exactgibbs.algebra.positivity.prover import Prover
from exactgibbs.errors import FaultError
from exactgibbs.search.records import is_true_of_numbers

p, q, w = sympy.symbols("p q w")
ONE = eg.MarkovChain([["1 - p", "p"], ["1/10", "9/10"]])
LEAK = eg.MarkovChain([["1 - p", "p"], [0, 1]])
OTHER = eg.MarkovChain([["1 - q", "q"], ["1/2", "1/2"]])
RING = eg.MarkovChain([[0, "p", "1 - p"], ["1 - q", 0, "q"], ["1/2", "1/2", 0]])
COIN = eg.Distribution(["q", "1 - q"])
TILTED = eg.Model.from_matrices([["q", "1/3"], ["1 - q", "2/3"]], [["1/2", "1/2"]] * 2)
VERDICT = TILTED.compatibility()
FIXED = eg.MarkovChain([["5/6", "1/6"], ["1/10", "9/10"]])
"""Its law is (3/8, 5/8)."""
TWO, THREE = (search.symbolic(search.Chains(size)) for size in (2, 3))
IS_DEEP = settings().max_examples > 100
INVERSE = ONE.matrix.inv()
RARE = R(17, 53)
"""No sample point has it."""


def law(chain):
    return list(chain.stationary_distribution().values())


def kemeny(chain):
    return chain.kemeny_constant()


def up(chain):
    return chain.matrix[0, 1]


def down(chain):
    return chain.matrix[1, 0]


def beside_a_second_chain(chain):
    chain.from_weights([[2 * up(chain) - 1, 1], [1, 1]]).stationary_distribution()
    return up(chain) > R(1, 2)


def beside_a_chain_in_symbols(chain):
    eg.MarkovChain([[2 * p - 1, 2 - 2 * p], [1, 0]]).stationary_distribution()
    return up(chain) > R(1, 2)


def off_a_line(model):
    a = model.matrices[0]
    return a[0, 0] > 0 if 7 * a[0, 0] != 3 * a[0, 1] else a[0, 0] < 0


def vanishing_law(chain):
    return {0: (up(chain) - RARE) ** 2, 1: 1 - (up(chain) - RARE) ** 2}


def matches_a_row(chain):
    match chain.row(0):
        case {1: entry}:
            return entry != RARE
    return True


def spends_an_answer(model):
    variables = model.variables
    return variables.pop("X1", None) is None or model.matrices[0][0, 0] != RARE


FALSE = [
    (matches_a_row, ONE),
    (spends_an_answer, search.symbolic((2, 2))),
    (lambda c: up(copy(c)) != fmpq(17, 53), ONE),
    (lambda c: c.row(0).items() != ONE.subs({p: RARE}).row(0).items(), ONE),
    (lambda c: c.row(0).chi_square(vanishing_law(c)) != sympy.oo, ONE),
    (lambda c: c.conductance().value != RARE, ONE),
    (lambda c: up(deepcopy(c)) != RARE, ONE),
    (lambda c: c.total_variation_after(2) < c.total_variation_after(1), ONE),
    (lambda c: sympy.log(kemeny(c)) > 0, ONE),
    (lambda c: And(*[x < R(9, 10) for x in law(c)]) and And(*[x > 0 for x in law(c)]), THREE),
    (lambda c: all(x < 0.9 for x in law(c)) and all(x > 0 for x in law(c)), THREE),
    (lambda c: kemeny(c) > (R(1, 2) if (up(c) < R(9, 10)) & (down(c) < R(9, 10)) else 2), TWO),
    (lambda c: kemeny(c) > 1 if up(c) < 0.9 else kemeny(c) > 2, THREE),
    (lambda c: diff(kemeny(c), Symbol("p", positive=True)) >= 0, ONE),
    (lambda c: down(c) < 0.1, ONE),
    (lambda c: sympy.Max(up(c), down(c)) != R(17, 53), ONE),
    (lambda c: (larger := sympy.Max(up(c), w)) and larger > down(c), ONE),
    (lambda c: sympy.Add(up(c), down(c)) != R(3, 5), ONE),
    (lambda c: ~(up(c) == 2) == 1, ONE),
    (lambda c: w != up(c), ONE),
    (lambda c: c.canonical_form().matrix[0, 1] != R(17, 53), ONE),
    (
        lambda c: up(c) * Symbol("J", positive=True) > 0,
        eg.MarkovChain([["1/(1+exp(J))", "1/(1+exp(-J))"], [1, 0]]),
    ),
    (beside_a_chain_in_symbols, ONE),
    (off_a_line, search.symbolic((2, 2))),
]
TRUE = [
    (lambda c: Matrix([up(c)]).applyfunc(sqrt)[0] > 0, ONE),
    (lambda c: eg.MarkovChain.mixture([c, c], [w, 1 - w]).is_regular, ONE),
    (lambda c: sympy.Piecewise((up(c), w > 0), (1, True)) > 0, ONE),
    (lambda c: eg.MarkovChain(c.matrix).is_regular, ONE),
    (lambda c: c.is_ergodic and 0 < p < 2 * up(c), ONE),
    (lambda c: (sqrt(up(c)) + 1) ** 2 == up(c) + 2 * sqrt(up(c)) + 1, ONE),
    (
        lambda c: c.conductance().value ** 2 / 2 <= c.spectral_gap() <= 2 * c.conductance().value,
        TWO,
    ),
    (lambda c: c.total_variation_after(2) <= c.total_variation_after(1), TWO),
    (lambda c: c.matrix.row(1).dot([0.1, 0.2]) == Fraction(19, 100), ONE),
    (lambda c: max(law(c)) >= Fraction(1, 3), THREE),
    (lambda c: sorted(law(c))[1] <= Fraction(1, 2), THREE),
    (lambda c: min(c.matrix[:, 0]) <= law(c)[0] <= max(c.matrix[:, 0]), THREE if IS_DEEP else TWO),
    (lambda c: down(c) >= 0.1, ONE),
    (lambda c: 0.1 * up(c) + 0.2 * up(c) == 0.3 * up(c), ONE),
    (lambda c: c.is_irreducible and c.is_reversible, TWO),
    (lambda c: And(*[x > 0 for x in (c @ c).matrix], *[x < 1 for x in c.matrix]), THREE),
    (lambda c: [Eq(x, y) for x, y in zip(c.matrix**2, (c @ c).matrix, strict=True)], THREE),
    (lambda c: (pi := c.stationary_distribution().as_row()) * c.matrix == pi, THREE),
    (
        lambda c: Eq((sympy.eye(2) - c.matrix / 2).inv() * sympy.ones(2, 1), 2 * sympy.ones(2, 1)),
        TWO,
    ),
    (lambda c: abs(c.matrix.det()) == abs(sympy.simplify(c.matrix.trace() - 1)), TWO),
    (lambda c: np.all(np.array(c.matrix).sum(axis=1) == 1), TWO),
    (lambda c: sympy.Min(*law(c), R(1, 3)) <= R(1, 2) <= sympy.Max(*law(c), w), TWO),
    (lambda c: sqrt(math.prod(law(c))) <= R(1, 2) and Ne(sympy.Abs(up(c)), 0), TWO),
    (lambda c: sympy.Piecewise((up(c), up(c) > R(1, 2)), (1 - up(c), True)) >= R(1, 2), ONE),
    (lambda c: sympy.Implies(up(c) > down(c), law(c)[1] > R(1, 2)), TWO),
    (lambda c: sympy.Equivalent(up(c) > down(c), law(c)[1] > law(c)[0]), TWO),
    (lambda c: (up(c) < 2) & ~(up(c) > 1) | (down(c) > 3), TWO),
    (lambda c: up(c) == down(c) or 1 / (law(c)[0] - law(c)[1]) ** 2 > 1, TWO),
    (lambda c: up(c) > 0 or 1 / 0, ONE),
    (lambda c: law(c)[0] == 1 / (1 + 10 * p), ONE),
    (lambda c: diff(kemeny(c), Symbol("p", positive=True)) < 0, ONE),
    (lambda c: c.lazy(w).stationary_distribution() == c.stationary_distribution(), TWO),
    (lambda c: (c @ OTHER).matrix == c.matrix * OTHER.matrix, ONE),
    (lambda c: (c @ OTHER).row(0)[0] < 1, ONE),
    (lambda c: c.second_eigenvalue_modulus() < 1, ONE),
    (lambda c: c.row(0).expect(lambda s: max(up(c), 1 - up(c)) * s) >= up(c) / 2, ONE),
    (
        lambda m: m.random_scan(update="metropolis").is_reversible,
        eg.Model.from_joint([["p", 1], [1, 1]], normalize=True),
    ),
]


@pytest.mark.parametrize(("claim", "over"), FALSE)
def test_a_false_claim_is_refuted(claim, over):
    proof = eg.prove(claim, over)
    assert proof.status == "refuted" and proof.verify(), proof


@pytest.mark.parametrize(("claim", "over"), TRUE)
def test_a_true_claim_is_proved(claim, over):
    proof = eg.prove(claim, over)
    assert proof and proof.verify() and not proof.is_vacuous, proof


@pytest.mark.parametrize(
    ("claim", "over", "reason"),
    [
        (lambda c: Eq(c.hitting_probabilities(1)[0].subs(p, 0), 1), LEAK, "substitute in the"),
        (lambda c: Eq(sqrt(x := up(c) - R(1, 10)) ** 2, x), ONE, "root of a negative"),
        (lambda c: c.matrix.applyfunc(lambda x: sqrt(x - down(c)))[1] ** 2 < 1, ONE, "root of a"),
        (lambda c: float(up(c)) < 1, ONE, "float"),
        (lambda c: diff(sqrt((up(c) - R(3, 7)) ** 2), p, 2) == 0, ONE, "or a maximum"),
        (lambda c: up(c) != sympy.Poly(2, w), ONE, "sympy.Poly"),
        (lambda c: sympy.Poly(2, w) != up(c), ONE, "sympy.Poly"),
        (lambda c: diff(sympy.log(kemeny(c)), p) < 0, ONE, "sympy.log"),
        (lambda c: diff(max(up(c), R(3, 7)), p, 2) == 0, ONE, "after a test on it"),
        (lambda c: diff(sympy.Max(*law(c)), p, 2) != 0, ONE, "or a maximum"),
        (lambda c: diff(abs(up(c) - R(3, 7)), p, 2) == 0, ONE, "or a maximum"),
        (lambda c: sympy.limit(kemeny(c), p, 0) == 10, ONE, "sympy.limit"),
        (lambda c: Matrix(law(c)).jacobian([p])[0] < 0, ONE, "jacobian"),
        (lambda c: up(c) < R(1, 2) or len(3), ONE, "TypeError"),
    ],
)
def test_what_cannot_be_proved_says_why(claim, over, reason, monkeypatch):
    monkeypatch.setattr("exactgibbs.proofs.findings._RUNS_IF_UNREAD", 3)
    proof = eg.prove(claim, over)
    assert proof.status == "undecided" and reason in proof.reason, proof


@pytest.mark.parametrize(
    "test",
    [
        lambda x: Fraction(x) != RARE,
        lambda x: 17 // x != 53,
        lambda x: divmod(x, RARE) != (1, 0),
        lambda x: math.trunc(x) == 0 and x != RARE,
        lambda x: x * 1j != RARE * 1j,
        lambda x: sympy.simplify((x, 1)) != (RARE, 1),
        lambda x: sympy.Abs(x - RARE, evaluate=False) > 0,
        lambda x: RARE.compare(x) != 0,
    ],
)
def test_a_claim_cannot_catch_an_error_that_numbers_do_not_raise(test, monkeypatch):
    def claim(chain):
        try:
            return test(up(chain))
        except Exception:
            return True

    monkeypatch.setattr("exactgibbs.proofs.findings._RUNS_IF_UNREAD", 1)
    assert not claim(ONE.subs({p: RARE})) and not eg.prove(claim, ONE)


@pytest.mark.parametrize(
    "test",
    [
        lambda c: up(pickle.loads(pickle.dumps(c))) != RARE,
        lambda c: c.row(0)[up(c) / RARE] < 0,
        lambda c: c.row(up(c) / RARE)[0] < 0,
        lambda c: not vars(c) or up(c) != RARE,
    ],
)
def test_nor_one_that_only_the_stand_in_raises(test, monkeypatch):
    def claim(chain):
        try:
            return test(chain)
        except Exception:
            return True

    monkeypatch.setattr("exactgibbs.proofs.findings._RUNS_IF_UNREAD", 1)
    assert not claim(ONE.subs({p: RARE})) and not eg.prove(claim, ONE)


@pytest.mark.parametrize(
    "claim",
    [
        lambda m: m.compatibility().joint()[2, 2] == 1,
        lambda m: m.posterior("X1")[2] == 1,
        "joint[2,2] = 1",
    ],
)
def test_a_joint_that_is_not_the_only_one_at_some_value_proves_nothing(claim, monkeypatch):
    a = [["p", RARE, 0], ["1 - p", 1 - RARE, 0], [0, 0, 1]]
    model = eg.Model.from_matrices(a, [["1/2", "1/2", 0], ["1/2", "1/2", 0], [0, 0, 1]])
    assert len(model.subs({p: RARE}).compatibility().joints) == 2
    monkeypatch.setattr("exactgibbs.proofs.findings._RUNS_IF_UNREAD", 1)
    assert "another class may carry a joint" in eg.prove(claim, model).reason


def test_a_claim_that_catches_its_interruption_is_not_proved(monkeypatch):
    def claim(chain):
        try:
            while chain.is_irreducible:
                time.sleep(0.01)  # Only another thread uses up the process's time.
        except BaseException:
            return True

    monkeypatch.setattr("exactgibbs.search.records._REMINDERS", 0)
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(eg.limits(seconds=0.2)(eg.where), claim, ONE)
        while not reading.done():
            pass
    assert isinstance(reading.exception(), eg.UndecidedError)


@pytest.mark.parametrize("claim", [lambda c: c.matrix[2, 0] == 0.5, lambda c: up(c) == p])
def test_floats_and_symbols_keep_their_meaning_under_a_premise_that_symbols_fail(claim):
    assert eg.prove(claim, RING, lambda c: c.is_reversible)


def test_two_forms_of_one_root_refute_nothing(monkeypatch):
    def claim(chain):
        x = up(chain)
        return float(x) < 1 and (sqrt(x) + 1) ** 2 == x + 2 * sqrt(x) + 1

    monkeypatch.setattr("exactgibbs.proofs.findings._RUNS_IF_UNREAD", 1)
    assert eg.prove(claim, ONE).status == "undecided"


def test_a_second_chain_does_not_narrow_the_region():
    proof = eg.prove(beside_a_second_chain, ONE)
    assert proof.status == "refuted" and proof.region == (p > 0) & (p < 1)


def test_a_derivative_is_by_a_free_parameter():
    assert eg.prove(lambda c: diff(kemeny(c), Symbol("p_01")) >= 0, TWO).status == "refuted"
    with pytest.raises(eg.InputError, match="p_02 is not a free parameter here; those are: p_00"):
        eg.prove(lambda c: diff(kemeny(c), Symbol("p_02")) >= 0, THREE)
    assert eg.prove(lambda c: diff(law(c)[0], p) < 0, RING, assume="q = 2/3")
    proof = eg.prove(lambda c: Eq(diff(law(c)[0], p), 0), RING, lambda c: c.is_reversible)
    assert proof.verify() and RING.subs(proof.values).is_reversible
    assert diff(law(RING)[0], p).subs(proof.values) != 0
    proof = eg.prove(lambda c: diff(law(c)[0], p) < 9, RING, lambda c: c.is_reversible)
    assert proof.status == "undecided" and "an equation ties them" in proof.reason


@pytest.mark.parametrize(
    "claim", [lambda c: up(c) < "1/2", lambda c: up(c) >= "p", lambda c: up(c) != "1/2"]
)
def test_text_is_no_number_to_a_term(claim):
    with pytest.raises(eg.InputError, match=r"is text; write a number, such as Fraction"):
        eg.prove(claim, ONE)


def test_a_term_is_unequal_to_a_label():
    assert eg.prove(lambda c: up(c) != "none", ONE)


def test_a_claim_must_look_at_its_argument():
    rank = ONE.matrix.rank()
    with pytest.raises(eg.InputError, match="without a look"):
        eg.prove(lambda _: rank == 2, ONE)


def both_are_sevenths(chain):
    first, second = 7 * up(chain) - 3, 7 * down(chain) - 4
    return not (first is sympy.S.Zero and second is sympy.S.Zero)


@pytest.mark.parametrize(
    ("claim", "premise"),
    [
        (lambda c: kemeny(c) > 5, lambda c: up(c) - down(c) is sympy.S.Zero),
        (lambda c: (up(c) * (up(c) - 2 * RARE) <= -(RARE**2)) is not sympy.true, None),
        (lambda c: (x := 7 * up(c) - 3) is not sympy.S.NegativeOne and x < 9, None),
        (lambda c: 2 * up(c) ** 2 - 1 is not sympy.S.Zero, None),
        (lambda c: 7 * up(c) is not sympy.S.One and up(c) < 1.5, None),
        (both_are_sevenths, None),
    ],
)
def test_a_test_of_identity_is_refuted_on_numbers(claim, premise):
    proof = eg.prove(claim, TWO, premise)
    assert proof.verify() and not claim(proof.counterexample)


@pytest.mark.parametrize(
    "claim",
    [
        lambda c: not (up(c) is sympy.S.Half and down(c) > R(99, 100)),
        lambda c: up(c) is not down(c) or up(c) > 0,
    ],
)
def test_a_test_of_identity_is_seen_even_where_no_plain_run_fails(claim):
    assert "by `is` or `type`" in eg.prove(claim, TWO).reason


def test_so_is_one_on_an_entry_that_does_not_vary():
    assert not eg.prove(lambda c: down(c) is not sympy.S.Zero and up(c) < 1.5, LEAK)


def test_a_disagreement_on_numbers_is_a_fault(monkeypatch):
    with pytest.raises(FaultError, match="p = 1/10"):
        eg.where(lambda c: up(c) / down(c) is sympy.S.One, ONE)
    monkeypatch.setattr(Prover, "refute", lambda *_: Deduction({}))
    with pytest.raises(FaultError, match="p = 1/2"):
        eg.prove("p < 1/3", ONE)


def test_a_claim_is_refuted_where_it_is_undefined():
    proof = eg.prove(lambda c: (INVERSE * c.matrix).applyfunc(sympy.simplify) == sympy.eye(2), ONE)
    assert proof.values == {p: R(9, 10)} and "undefined there" in repr(proof) and proof.verify()
    proof = eg.prove(lambda c: c.lazy(2 * up(c)).is_aperiodic, ONE)
    assert proof.values[p] > R(1, 2) and proof.reason and proof.verify()


def test_a_debugger_changes_nothing():
    traced, earlier = [], sys.gettrace()
    sys.settrace(lambda frame, *_: traced.append(frame.f_code))
    try:
        assert sys.call_tracing(eg.prove, (off_a_line, search.symbolic((2, 2)))).values
    finally:
        sys.settrace(earlier)
    assert off_a_line.__code__ in traced


def test_a_claim_that_never_ends_is_undecided(monkeypatch):
    def halving(chain):
        x = up(chain)
        while x > 0:
            x /= 2
        return True

    def idle(chain):
        while True:
            pass

    def many(chain):
        return len([x for x in (chain @ chain).matrix if x > R(1, 3)]) >= 0

    monkeypatch.setattr("exactgibbs.search.records.MAX_TESTS_ON_A_BRANCH", 200)
    monkeypatch.setattr("exactgibbs.search.records._REMINDERS", 0)
    monkeypatch.setattr("exactgibbs.proofs.findings._RUNS_IF_UNREAD", 3)
    assert "over 100 choices" in eg.prove(halving, ONE).reason
    monkeypatch.setattr("exactgibbs.search.records.MAX_BRANCHES", 8)
    assert "over 8 branches" in eg.prove(many, TWO).reason
    with eg.limits(seconds=0.05):
        assert "budget" in eg.prove(idle, ONE).reason


def test_a_claim_must_not_keep_state():
    calls, kept = count(), []
    with pytest.raises(eg.InputError, match="run again"):
        eg.prove(lambda c: bool(up(c) > next(calls)), ONE)
    with pytest.raises(eg.InputError, match="from one call to the next"):
        eg.prove(lambda c: up(c) < kept[0], ONE, lambda c: kept.append(up(c)) is None)


def test_where_follows_the_branches():
    found = eg.where(lambda c: all((x > R(1, 4)) & (x < R(3, 4)) for x in law(c)), ONE)
    assert found == (p > R(1, 30)) & (p < R(3, 10))
    with pytest.raises(eg.InputError, match="where 1/2 <= p < 1, the claim raises TypeError"):
        eg.where(lambda c: up(c) < R(1, 2) or len(3), ONE)


def test_a_law_that_a_claim_writes_out_must_be_one():
    def claim(chain):
        return chain.row(1).total_variation([2 * up(chain), 1 - 2 * up(chain)]) >= 0

    assert not eg.prove(claim, ONE) and eg.prove(claim, ONE, assume="p < 1/2")
    assert eg.where(claim, ONE) == (p > 0) & (p <= R(1, 2))


def test_where_includes_the_edge_of_a_chain_that_the_claim_makes():
    found = eg.where(lambda c: c.lazy(2 * up(c)).matrix[0, 0] > 0, ONE)
    assert found == (p > 0) & (p <= R(1, 2))


def test_the_distance_from_the_worst_start_is_a_guarded_formula():
    distance = LEAK.total_variation_after(2)
    assert distance.subs(p, R(1, 3)) == R(4, 9) and distance.subs(p, 0) is sympy.nan


def test_one_function_serves_proofs_searches_and_hypothesis():
    def claim(chain):
        return max(law(chain)) >= Fraction(1, len(chain.states))

    @settings(max_examples=5, deadline=None, database=None)
    @given(strategies.chains(irreducible=True))
    def holds(chain):
        assert claim(chain)

    holds()
    family = search.grid(search.Chains(2), 3)
    assert eg.prove(claim, TWO) and eg.where(claim, ONE) == (p > 0) & (p < 1)
    assert search.find_counterexample(claim, family, premise=lambda c: c.is_irreducible).exhaustive


def test_a_list_means_all_of_its_items_in_a_search_too():
    def claim(chain):
        return [entry < 1 for entry in chain.matrix.row(0)]

    assert search.find_counterexample(claim, search.supports(search.Chains(2))).counterexample


def reaches(chain):
    return chain.hitting_probabilities(1)[0] == 1


@pytest.mark.parametrize("claim", [reaches, "hitting_probabilities(1)[0] = 1"])
def test_an_end_that_is_assumed_is_decided(claim):
    closed = eg.MarkovChain(LEAK.matrix, assume="0 <= p <= 1")
    for proof in eg.prove(claim, LEAK, assume="0 <= p <= 1"), eg.prove(claim, closed):
        assert proof.values == {p: 0} and proof.verify()
    proof = eg.prove(claim, LEAK, assume="0 < p <= 1")
    assert proof and proof.verify() and proof.region == (p > 0) & (p <= 1)
    assert eg.where(claim, closed) == proof.region


def test_a_zero_entry_inside_the_stated_range_is_decided():
    chain = eg.MarkovChain([["1 - (p - 1/2)^2", "(p - 1/2)^2"], [0, 1]])
    assert eg.prove(reaches, chain)
    assert eg.prove(reaches, chain, assume="0 < p < 1").values == {p: R(1, 2)}


def test_an_end_of_the_claims_own_weight_is_decided():
    proof = eg.prove(lambda c: reaches(c.lazy(w)), ONE, assume="0 <= w <= 1")
    assert proof.values[w] == 1 and proof.verify()
    assert eg.prove(lambda c: reaches(c.lazy(w)), ONE, assume="0 <= w < 1")
    proof = eg.prove(lambda c: law(c.lazy(w))[0] > 0, ONE, assume="0 <= w <= 1")
    assert proof.status == "undecided" and "w = 1 it raises NotUniqueError" in proof.reason


def test_the_summary_gives_the_region_and_the_statement():
    formula = law(eg.MarkovChain([[1 - p, p], [q, 1 - q]]))[0]
    assert eg.prove(formula <= 1).summary == "refuted among all real p, q: q/(p + q) <= 1"
    assert eg.prove("p < 1", ONE).summary == "proved for 0 < p < 1: p < 1"
    proof = eg.prove(lambda c: up(c) < 0.5 or down(c) < up(c), ONE)
    assert proof.statement == (p < R(1, 2)) | sympy.Lt(R(1, 10), p)
    proof = eg.prove(lambda c: c.lazy(w).is_aperiodic, TWO, assume="p_00 < 1/2")
    assert proof.summary.endswith("of Chains(2) with p_00 < 1/2 and 0 < w < 1")


def test_a_maximum_stays_whole_in_the_statement():
    proof = eg.prove(lambda c: sympy.Max(*c.matrix.row(0)) >= R(1, 2), ONE)
    assert proof.statement.lhs.func is sympy.Max


CYCLE = RING.subs({p: q})
"""It is reversible just at q = 1/2."""


@pytest.mark.parametrize(
    ("holds_somewhere", "value"),
    [
        (lambda: CYCLE.is_reversible, R(1, 2)),
        (lambda: OTHER.is_stationary(["1/2", "1/2"]), R(1, 2)),
        (lambda: up(OTHER) == RARE, RARE),
        (lambda: up(eg.MarkovChain([["1 - q", "q"], [1, 0]])) == RARE, RARE),
        (lambda: TILTED.matrices[0][0, 0] == RARE, RARE),
        (lambda: up(OTHER @ OTHER) == R(9, 25), R(3, 10)),
        (lambda: eg.MarkovChain.mixture([CYCLE]).is_reversible, R(1, 2)),
        (lambda: eg.MarkovChain.is_stationary(FIXED, [q, 1 - q]), R(3, 8)),
    ],
)
def test_a_second_chain_is_sealed_too(holds_somewhere, value):
    def in_a_callback(chain):
        return chain.row(0).expect(lambda _: int(holds_somewhere())) == 0

    assert not holds_somewhere()  # Its answers are now cached.
    for claim in lambda c: c.is_irreducible and not holds_somewhere(), in_a_callback:
        assert eg.prove(claim, ONE).values[q] == value
    assert eg.prove(lambda c: c.is_irreducible and holds_somewhere(), ONE, assume=Eq(q, value))
    found = eg.where(lambda c: c.is_irreducible and holds_somewhere(), ONE).subs(p, RARE)
    assert found.subs(q, value) and not found.subs(q, R(1, 7))


def test_a_second_chain_has_its_range_and_the_values_of_the_first():
    assert eg.prove(lambda c: up(c) * up(OTHER) > 0, ONE)
    assert eg.prove(lambda c: c.matrix == ONE.matrix, ONE, assume="0 <= p <= 1")
    assert eg.prove(lambda c: c.mixture([CYCLE]).is_reversible, ONE, assume="q = 1/2")
    assert eg.prove(lambda c: c.states == OTHER.states and up(OTHER.subs({q: 1})) > up(c), ONE)


@pytest.mark.parametrize(
    "holds_somewhere",
    [
        lambda: COIN[0] == RARE,
        lambda: VERDICT.verdict == "compatible",
    ],
)
def test_any_other_use_of_it_decides_nothing(holds_somewhere, monkeypatch):
    def claim(chain):
        with suppress(BaseException):
            return chain.is_irreducible and not holds_somewhere()
        return True

    monkeypatch.setattr("exactgibbs.proofs.findings._RUNS_IF_UNREAD", 2)
    assert eg.prove(claim, ONE).status == "undecided"
    assert eg.prove(lambda c: not claim(c), ONE).status == "undecided"
    with pytest.raises(eg.UndecidedError):
        eg.where(claim, ONE)


@pytest.mark.parametrize(
    "fails_at_a_half",
    [
        lambda: CYCLE.balance_violation() is not None,
        lambda: OTHER.matrix.rank() == 2,
        lambda: float(up(OTHER)) != 0.5,
    ],
)
def test_a_step_that_no_proof_can_take_is_run_on_its_numbers(fails_at_a_half):
    assert eg.prove(lambda c: c.is_irreducible and fails_at_a_half(), ONE).values[q] == R(1, 2)


def test_the_reason_says_how_to_make_it():
    assert "work it out in the claim" in eg.prove(lambda c: up(c) * COIN[0] > 0, ONE).reason


@pytest.mark.parametrize(
    "claim",
    [
        lambda c: round(up(c), 2) == 0.17,
        lambda c: round(down(c), 1) == Fraction(1, 10),
        lambda c: round(down(c) - up(c), 1) == -0.1,
        lambda c: up(c).evalf(3) == 0.167,
        lambda c: sympy.N(up(c), 30) < sympy.N(up(c), 20),
        lambda c: up(c) * sympy.Float("1e-400") > 0,
        lambda c: up(c) * 0 + sympy.Float(1 / 3) == 1 / 3,
    ],
)
def test_a_float_of_any_precision_is_the_decimal_that_it_prints_as(claim):
    assert eg.prove(claim, FIXED).status == "proved"
    assert eg.prove(lambda c: not claim(c), FIXED).status == "refuted"


def test_a_claim_that_catches_its_division_by_zero_is_not_refuted():
    def claim(chain):
        try:
            return 1 / (2 * up(chain) - 1) ** 2 > 0
        except ZeroDivisionError:
            return True

    assert eg.prove(claim, ONE).status == "undecided"
    with pytest.raises(eg.UndecidedError, match="at p = 1/2"):
        eg.where(claim, ONE)
    assert search.find_counterexample(claim, search.grid(search.Chains(2), 2)).exhaustive


def test_a_float_is_a_decimal_beside_eigenvalues_and_distances():
    chain = eg.MarkovChain([["3/5", "2/5"], ["1/2", "1/2"]])
    assert eg.prove(lambda c: min(c.eigenvalues()) >= 0.1 and c.eigenvalues()[1] == 1, chain)
    pair = eg.Model.from_matrices([["3/5", "2/5"], ["2/5", "3/5"]], [["1/2", "1/2"]] * 2)
    assert pair.nearest_joint().distance == R(1, 40)
    assert eg.prove(lambda m: m.nearest_joint().distance >= 0.025, pair)


def test_so_it_is_inside_any_result_of_the_library():
    ring = RING.subs({p: R(3, 10), q: R(1, 5)})
    assert eg.prove(lambda c: c.balance_violation().forward in (0.03, 0.28), ring)


@pytest.mark.parametrize(
    "fails_at_three_eighths",
    [
        lambda: not FIXED.is_stationary([p, 1 - p]),
        lambda: FIXED.stationary_distribution() != {0: p, 1: 1 - p},
        lambda: FIXED.asymptotic_variance(lambda state: p if state else R(3, 8)) != 0,
        lambda: FIXED.stationary_distribution().total_variation([p, 1 - p]) != 0,
    ],
)
def test_a_chain_of_numbers_is_sealed_if_an_argument_has_parameters(fails_at_three_eighths):
    proof = eg.prove(lambda c: c.is_irreducible and fails_at_three_eighths(), ONE)
    assert proof.values[p] == R(3, 8)


def test_its_answer_is_for_the_value_in_hand():
    def claim(law):
        return lambda c: c.is_irreducible and FIXED.is_stationary(law)

    assert eg.prove(claim([p, 1 - p]), ONE, assume="p = 3/8")
    assert eg.prove(claim(["p", "1 - p"]), ONE, assume="p = 3/8").status == "undecided"
    assert not eg.prove(lambda c: not claim(["p", "1 - p"])(c), ONE)


def test_the_equalities_of_a_second_chain_must_follow_from_the_assumptions():
    tied = eg.MarkovChain([["p", "q"], [1, 0]], assume="p + q = 1")

    def claim(chain):
        return up(tied) == 1 - up(chain)

    assert eg.prove(claim, ONE, assume="p + q = 1")
    assert eg.prove(claim, ONE, assume="q = 1/3").status == "undecided"
    after_diff = eg.prove(lambda c: diff(up(c), p) == 1 and claim(c), ONE, assume="q = p")
    assert after_diff.status == "undecided"
    assert eg.prove(lambda c: c.is_irreducible and up(tied) == q, ONE).status == "undecided"


def test_a_derivative_at_one_value():
    def claim(chain):
        return sympy.diff(chain.stationary_distribution()[0], p) == R(-90, 169)

    assert eg.prove(claim, ONE, assume="p = 1/3")
    assert eg.prove(claim, ONE, assume="p = 1/2").status == "refuted"


def test_a_result_prints_as_it_does_outside_a_claim():
    pair = TILTED.subs({q: R(1, 2)})
    text = str(pair.compatibility().obstructions[0])
    assert eg.prove(lambda m: str(m.compatibility().obstructions[0]) == text, pair)


def test_an_assumption_cannot_hide_a_question():
    with pytest.raises(eg.InputError, match="put kemeny_constant in the premise"):
        eg.prove("p < 2/5", ONE, assume="kemeny_constant > 2")
    assert eg.prove("p < 2/5", ONE, "kemeny_constant > 2")


@pytest.mark.parametrize("printed", [[p, 1 - p], ["p", "1 - p"], {0: p, 1: 1 - p}])
def test_a_plain_answer_about_parameters_proves_nothing(printed):
    law = FIXED.stationary_distribution()
    for claim, over in [
        (lambda c: c.is_irreducible and not law.check(printed), ONE),
        (lambda c: c.is_irreducible and not eg.Distribution.check(law, printed), ONE),
        (lambda c: not c.stationary_distribution().check(printed), FIXED),
    ]:
        assert eg.prove(claim, over).status == "undecided"


@pytest.mark.parametrize(
    "claim",
    [
        lambda c: c.is_irreducible and FIXED.balance_violation([p, 1 - p]) is not None,
        lambda c: c.is_irreducible and w not in FIXED.row(0),
        lambda c: w not in c.row(0),
        lambda c: c.row(0).get(w) is None,
    ],
)
def test_nor_does_an_operator_or_a_look_up_on_them(claim):
    assert eg.prove(claim, ONE).status == "undecided"


def test_but_it_does_once_they_have_values():
    law = FIXED.stationary_distribution()
    assert eg.prove(lambda c: up(c) > 0 and law.check([p, 1 - p]).passed, ONE, assume="p = 3/8")


def test_a_modulus_of_zero_is_false():
    def has_memory(chain):
        return not chain.is_regular or bool(chain.second_eigenvalue_modulus())

    assert eg.prove(has_memory, ONE).values[p] == R(9, 10)
    assert eg.prove(has_memory, ONE.subs({p: R(9, 10)})).status == "refuted"
    found = search.find_counterexample(has_memory, search.grid(search.Chains(2), 2))
    assert found.counterexample.matrix == sympy.ones(2) / 2


def test_a_modulus_is_not_compared_with_a_symbol_as_a_formula():
    modulus = FIXED.second_eigenvalue_modulus()
    assert eg.prove(lambda c: c.is_irreducible and modulus != p, ONE).values == {p: R(11, 15)}


@pytest.mark.parametrize(
    "identity",
    [
        lambda c: math.prod(c.eigenvalues()) == c.matrix.det(),
        lambda c: sum(x**2 for x in c.eigenvalues()) == (c.matrix**2).trace(),
        lambda c: sum(1 / (1 - x) for x in c.eigenvalues() if x != 1) == c.kemeny_constant(),
        lambda c: max(abs(x) for x in c.eigenvalues()) == 1,
        lambda c: (c**2).second_eigenvalue_modulus() == c.second_eigenvalue_modulus() ** 2,
    ],
)
@pytest.mark.parametrize(
    "rows",
    [
        [["1/2", "1/2", 0], [0, 0, 1], [1, 0, 0]],
        [["1/2", "1/2", 0], ["1/2", 0, "1/2"], [0, 1, 0]],
        [["1/2", "1/2", 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]],
    ],
    ids=["complex", "real", "cubic"],
)
def test_irrational_eigenvalues_are_compared_by_value(identity, rows):
    chain = eg.MarkovChain(rows)
    assert eg.prove(identity, chain).status == "proved"
    assert eg.prove(lambda c: not identity(c), chain).status == "refuted"


def test_no_float_says_that_numbers_differ(monkeypatch):
    monkeypatch.setattr(sympy.Expr, "equals", lambda *_: False)
    zero = sympy.log(3 + 2 * sqrt(2)) - 2 * sympy.log(1 + sqrt(2))
    with pytest.raises(eg.InputError):
        is_true_of_numbers(Ne(zero, 0, evaluate=False))
    assert is_true_of_numbers(Ne(zero, R(1, 10**50), evaluate=False))
    first, second = (sympy.CRootOf(p**3 + p + 1, k) for k in (1, 2))
    assert is_true_of_numbers(Ne(first, second, evaluate=False))


def test_divergences_are_compared_by_value():
    def adds_up(chain):
        single = chain.row(0).kl_divergence(["1/3", "2/3"])
        both = chain.product([chain, chain]).row((0, 0))
        return both.kl_divergence(["1/9", "2/9", "2/9", "4/9"]) == 2 * single

    assert search.find_counterexample(adds_up, search.grid(search.Chains(2), 4)).exhaustive


def test_roots_that_cancel_on_symbols_refute_nothing():
    assert eg.prove(lambda c: c.relaxation_time() * (1 - c.second_eigenvalue_modulus()) == 1, THREE)


def test_subs_does_not_undo_the_edits_of_a_matrix():
    def assigned(chain):
        matrix = sympy.zeros(2, 2)
        matrix[0, 1] = w * up(chain)
        return matrix.subs(w, 1)[0, 1] == up(chain)

    def swapped(chain):
        matrix = sympy.eye(2)
        matrix.row_swap(0, 1)
        return matrix.subs(w, 1)[0, 1] * up(chain) == up(chain)

    for claim in assigned, swapped:
        assert claim(FIXED) and eg.prove(claim, ONE).status == "undecided"
        assert search.find_counterexample(claim, search.grid(search.Chains(2), 2)).exhaustive


def test_subs_in_a_formula_from_outside_decides_nothing():
    share, positive = 1 / (1 + 10 * p), Symbol("p", positive=True)
    for claim in (
        lambda c: share.subs(positive, R(3, 10)) == law(c)[0],
        lambda c: up(c) > 0 and (q / (p + q)).subs({p: 0, q: 0}) == 1,
    ):
        assert "it uses subs" in eg.prove(claim, ONE).reason


def test_a_loop_over_a_matrix_sees_its_edits():
    def running_sums_end_at_one(chain):
        row = Matrix(chain.matrix.row(0)).row_join(Matrix([0]))
        for k, entry in zip(range(2), row, strict=False):
            row[k + 1] += entry
        return row[2] == 1

    assert eg.prove(running_sums_end_at_one, ONE)


@pytest.mark.parametrize("assume", ["p = 1/3", "0 <= p <= 1"])
def test_subs_does_not_mistake_a_formula_for_its_value_on_a_part(assume):
    share, square, rest = q / (p + q), (1 - p) ** 2, 1 - p
    for holds in (
        lambda: square.subs(1 - p, 2) == 4,
        lambda: share.subs(q, 1 - p).subs(p, R(1, 4)) == R(3, 4),
        lambda: share.subs([(q, rest), (p, R(1, 4))]) == R(3, 4),
    ):
        proof = eg.prove(lambda c, holds=holds: up(c) >= 0 and holds(), ONE, assume=assume)
        assert holds() and proof.status == "undecided"


def test_a_second_subs_on_a_chain_finds_what_the_first_put_in():
    def is_tied(chain):
        tied = RING.subs({q: 1 - p}).subs({p: R(1, 4)})
        return up(chain) > 0 and tied.matrix[1, 2] == R(3, 4)

    assert is_tied(FIXED) and eg.prove(is_tied, ONE)
    assert eg.prove(is_tied, ONE, assume="p = 1/3")


def test_a_claim_can_call_a_polynomial():
    assert eg.prove(lambda c: c.characteristic_polynomial()(1) == 0, FIXED)


def kemeny_at(chain, value):
    """For `ONE` it is 1/(value + 1/10)."""
    return chain.subs({p: value}).kemeny_constant()


def test_subs_does_not_put_an_assumption_on_the_new_value():
    def falls(value):
        return lambda c: kemeny_at(c, value) < c.kemeny_constant()

    assert eg.where(falls(1 - p), ONE, assume="p < 1/2") == (p > 0) & (p < R(1, 2))
    assert eg.prove(falls(2 * p), ONE, assume="p < 1/2")
    assert eg.prove(falls(w), ONE, assume="p < w < 1")
    assert eg.prove(falls(R(3, 4)), ONE, assume="p < 1/2")
    proof = eg.prove(lambda c: kemeny_at(c, w) > R(5, 3), ONE, assume="p < 1/2")
    assert proof.status == "refuted" and proof.values[w] >= R(1, 2)


def test_subs_that_leaves_the_region_is_undecided():
    proof = eg.prove(lambda c: kemeny_at(c, 2 * p) < c.kemeny_constant(), ONE)
    assert proof.status == "undecided" and "`subs`" in proof.reason


def test_a_no_from_subs_is_not_taken_where_it_is_a_yes():
    ring = RING.subs({q: R(1, 2)})
    proof = eg.prove(lambda c: not c.subs({p: 2 * p}).is_reversible, ring, assume="p < 1/2")
    assert ring.subs({p: R(1, 2)}).is_reversible and proof.status == "undecided"


def test_subs_for_an_eliminated_name_moves_no_other():
    p_01, p_02, p_10 = sympy.symbols("p_01 p_02 p_10")
    assert eg.prove(lambda c: up(c.subs({p_01: 1 - p_01})) == R(1, 2), TWO).status == "refuted"
    assert eg.prove(lambda c: up(c.subs({p_01: p_01 / 2})) == up(c) / 2, TWO)
    assert eg.prove(lambda c: up(c.subs({"p_01": "p_01/2"})) == up(c) / 2, TWO)
    assert eg.prove(lambda c: kemeny(c.subs({p_01: p_10})) == 1 / (2 * p_10), TWO)
    assert eg.prove(lambda c: up(c.subs({p_01: p_02, p_02: p_01})) == p_02, THREE)
    proof = eg.prove(lambda c: c.subs({p_02: p_01}).matrix[0, 2] == up(c), THREE)
    assert proof.status == "undecided" and "varies p_02" in proof.reason
    proof = eg.prove(lambda c: up(c.subs({p_01: p_01 / 2}).subs({p_01: p_01 / 2})) == p_01 / 4, TWO)
    assert proof.status == "undecided" and "is tied" in proof.reason


def test_an_equality_of_the_subject_moves_nothing_in_a_second_chain():
    rows = [[1 - p, p], [q, 1 - q]]
    free, tied = eg.MarkovChain(rows), eg.MarkovChain(rows, assume="q = 1 - p")
    first = q / (p + q)
    for claim in (
        lambda c: free.subs({p: p / 2}).matrix[1, 0] == c.matrix[1, 0],
        lambda c: free.subs({q: w}).matrix[0, 1] == up(c),
        lambda c: eg.MarkovChain(rows).subs({p: R(1, 2)}).matrix[1, 0] == c.matrix[1, 0],
        lambda c: diff(first, p) == -c.matrix[1, 0],
    ):
        assert eg.prove(claim, free, assume="q = 1 - p")
        proof = eg.prove(claim, tied)
        assert proof.status == "undecided" and "is tied" in proof.reason
    assert eg.prove(lambda c: law(c.subs({p: q}))[0] == p, tied)
