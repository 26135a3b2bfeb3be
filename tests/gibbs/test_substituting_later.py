"""An operation and then `subs` gives what `subs` and then the operation gives, or is refused."""

import itertools
from contextlib import suppress

import pytest
import sympy
from hypothesis import settings

import exactgibbs as eg
from exactgibbs.errors import ExactGibbsError

HALF = sympy.S.Half
POINTS = [{"p": p, "q": q} for p, q in itertools.product([0, HALF, 1], repeat=2)]
POINTS += [{"p": 0}]
if settings.default is settings.get_profile("deep"):
    POINTS += [{"p": 1}, {"q": 0}, {"q": 1}]
ASSUME = ["0 <= p <= 1", "0 <= q <= 1"]
BITS = dict.fromkeys(["X1", "X2", "X3"], (0, 1))


def joint(table):
    return eg.Model.from_joint(table, normalize=True, assume=ASSUME)


def factors(first, second):
    return eg.Model.from_factors(
        BITS, [(["X1", "X2"], first), (["X2", "X3"], second)], assume=ASSUME
    )


MODELS = {
    "positive joint": lambda: joint([[1, "p"], ["q", 2]]),
    "joint of two classes": lambda: joint([[1, "p", 0], ["q", 2, 0], [0, 0, "1 - p"]]),
    "sparse joint": lambda: joint({(0, 0, 0): 1, (1, 0, 0): "p", (1, 1, 0): 2, (1, 1, 1): "q"}),
    "positive factors": lambda: factors([[1, "p"], ["p", 2]], [[1, "q"], [1, 3]]),
    "factors with zeros": lambda: factors([[1, "p"], [0, 2]], [[1, "q"], ["1 - q", 3]]),
    "pair": lambda: eg.Model.from_matrices(
        [["1 - p", "q"], ["p", "1 - q"]], [["1 - p", "p"], ["q", "1 - q"]]
    ),
    "compatible pair": lambda: eg.Model.from_matrices(
        [["1 - p", "1 - p"], ["p", "p"]], [["1 - q", "q"], ["1 - q", "q"]]
    ),
}
ON_MODELS = {
    "reachable": lambda m: m.reachable_from((0,) * len(m.variables)),
    "given": lambda m: m.given(X2=1),
    "blocked": lambda m: m.blocked(["X1", "X2"]),
    "collapsed": lambda m: m.collapsed("X1"),
    "posterior": lambda m: m.posterior(),
    "joint": lambda m: m.compatibility().joint(),
    "from its joint": lambda m: eg.Model.from_joint(m.posterior()),
    "kernel": lambda m: m.kernel("X1"),
    "sweep": lambda m: m.systematic_scan(),
    "random scan": lambda m: m.random_scan(),
    "random order": lambda m: m.random_order_scan(),
    "synchronous": lambda m: m.synchronous_scan(),
    "metropolis": lambda m: m.random_scan(update="metropolis"),
    "own rule": lambda m: m.random_scan(update=lambda chances, current: list(chances)),
    "blocked and given": lambda m: m.blocked(["X1", "X2"]).given(X2=1),
    "blocked scan": lambda m: m.blocked(["X1", "X2"]).random_scan(),
    "lazy scan": lambda m: m.random_scan().lazy(),
    "reversed scan": lambda m: m.systematic_scan().time_reversal(),
    "scan from its joint": lambda m: eg.Model.from_joint(m.posterior()).random_scan(),
}
CHAINS = {
    "ring": lambda: eg.MarkovChain([["1 - p", "p", 0], [0, "1 - q", "q"], ["1/2", 0, "1/2"]]),
    "leak": lambda: eg.MarkovChain([["1 - p", "p/2", "p/2"], [0, "1 - q", "q"], [0, "q", "1 - q"]]),
}
ON_CHAINS = {
    "restricted": lambda c: c.restrict([1, 2]),
    "reversed": lambda c: c.time_reversal(),
    "lumped": lambda c: c.lump([[0], [1, 2]]),
    "lazy": lambda c: c.lazy(),
    "power": lambda c: c**2,
    "with its reversal": lambda c: c @ c.time_reversal(),
    "mixture": lambda c: eg.MarkovChain.mixture([c, c**2]),
    "product": lambda c: eg.MarkovChain.product([c, c]),
    "hastings": lambda c: eg.MarkovChain.metropolis_hastings([1, 2, 3], c, "barker"),
    "hastings to a law": lambda c: eg.MarkovChain.metropolis_hastings(c.row(1), c.lazy(), "barker"),
    "model of a law": lambda c: eg.Model.from_joint(
        eg.MarkovChain.product([c, c]).long_run_distribution((0, 0))
    ),
    "row": lambda c: c.row(0),
    "stationary": lambda c: c.stationary_distribution(),
    "long run": lambda c: c.long_run_distribution(0),
    "conditioned": lambda c: c.distribution_after(2, 0).given([1, 2]),
}


def entries(chain):
    return dict(zip(itertools.product(chain.states, repeat=2), chain.matrix, strict=True))


def contents(made):
    if isinstance(made, eg.MarkovChain):
        return made.states, made.matrix.applyfunc(eg.plain)
    if isinstance(made, eg.Model):
        return made.states, list(map(contents, made.compatibility().joints))
    return {state: eg.plain(made[state]) for state in made.support}


def compared(subjects, operation):
    """The points at which both orders give an answer. Those answers must be equal."""
    for name, make in subjects.items():
        try:
            derived = operation(subject := make())
        except ExactGibbsError:
            continue
        for point in POINTS:
            with suppress(ExactGibbsError):
                later = contents(derived.subs(point))
                assert later == contents(operation(subject.subs(point))), (name, point)
                yield point


@pytest.mark.parametrize("name", ON_MODELS | ON_CHAINS)
def test_the_order_of_an_operation_and_a_substitution_does_not_matter(name):
    subjects = MODELS if name in ON_MODELS else CHAINS
    assert {"p": HALF, "q": HALF} in list(compared(subjects, (ON_MODELS | ON_CHAINS)[name]))


def numbers(made):
    """Single SymPy numbers that come of a chain, a model or a law, each under a key."""
    if isinstance(made, eg.Distribution):
        return dict(made)
    if isinstance(made, eg.Model):
        return numbers(made.random_scan())
    found = {("entry", move): x for move, x in entries(made).items()}
    found["trace"] = made.characteristic_polynomial().all_coeffs()[1]
    for target in made.states[:2]:
        found |= {("hit", target, u): x for u, x in made.hitting_probabilities([target]).items()}
    with suppress(ExactGibbsError):
        found |= {("law", u): x for u, x in made.stationary_distribution().items()}
        found["kemeny"] = made.kemeny_constant()
    return found


def sympy_subs(number, point):
    return number.subs(point, simultaneous=True)


BY_SYMPY = ["reversed", "hastings", "hastings to a law"]
if settings.default is settings.get_profile("deep"):
    BY_SYMPY = [*ON_MODELS, *ON_CHAINS]


@pytest.mark.parametrize("name", BY_SYMPY)
def test_a_number_under_sympy_subs_is_right_or_undefined(name):
    operation, count = (ON_MODELS | ON_CHAINS)[name], 0
    for make in (MODELS if name in ON_MODELS else CHAINS).values():
        with suppress(ExactGibbsError):
            formulas = numbers(operation(subject := make()))
            for point in (point for point in POINTS if len(point) == 2):
                with suppress(ExactGibbsError):
                    truths = numbers(operation(subject.subs(point)))
                    for key in formulas.keys() & truths.keys():
                        later = sympy_subs(formulas[key], point)
                        assert later in (truths[key], sympy.nan, sympy.zoo), (subject, point, key)
                        count += later == truths[key]
    assert count


def test_what_is_reached_is_not_claimed_on_the_boundary():
    model = eg.Model.from_joint([[1, "p"], ["p", 2]], normalize=True)
    part = model.reachable_from((0, 0))
    assert model.subs({"p": 0}).reachable_from((0, 0)).posterior("X1")[0] == 1
    assert part.posterior("X1")[0].subs("p", 0) is sympy.nan
    with pytest.raises(eg.OutsideRegionError, match="derived from"):
        part.subs({"p": 0})


def test_a_scan_loses_the_states_that_its_factors_lose():
    scan = eg.Model.hard_core([(1, 2)], "a").random_scan()
    assert scan.subs({"a": 0}).states == ((0, 0),)
    assert scan.relaxation_time().subs("a", 0) is sympy.nan
    assert scan.mean_hitting_times([(0, 0)])[1, 0].subs("a", 1) == 4


def test_a_chain_from_a_function_keeps_its_states():
    chain = eg.MarkovChain.from_function(lambda u: {1: 1} if u else {0: "1 - p", 1: "p"}, 0)
    assert chain.subs({"p": 0}).recurrent_classes == ((0,), (1,))


def test_what_comes_of_a_scan_or_of_the_joint_of_a_pair_is_guarded():
    lazy = eg.Model.hard_core([(1, 2)], "a").random_scan().lazy()
    assert lazy.characteristic_polynomial().all_coeffs()[1].subs("a", 0) is sympy.nan
    scan = MODELS["compatible pair"]().blocked(["X1", "X2"]).random_scan()
    assert scan.hitting_probabilities([(1, 0)])[0, 0].subs("p", 0) is sympy.nan


@pytest.mark.parametrize("name", ["blocked", "collapsed", "reachable", "reversed scan"])
def test_a_saved_subject_does_on_the_boundary_what_it_did_before(name, tmp_path):
    def outcome(subject, point):
        with suppress(ExactGibbsError):
            return contents(subject.subs(point))

    for subject in "positive joint", "sparse joint":
        derived = ON_MODELS[name](MODELS[subject]())
        derived.save(tmp_path / "saved.toml")
        loaded = eg.load(tmp_path / "saved.toml")
        for point in [{"p": p, "q": q} for p in (0, HALF) for q in (0, HALF)]:
            assert outcome(loaded, point) == outcome(derived, point), (subject, point)
