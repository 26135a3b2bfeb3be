"""Models that list only the states that they can be in."""

import pickle
from itertools import pairwise, product

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactgibbs as eg
from exactgibbs.gibbs.core.hard_constraints import allowed_settings
from tests import generate, naive
from tests.naive import exact


def colouring(edges):
    """Proper 3-colourings, from conditionals that are given only their neighbours."""
    names = sorted({name for edge in edges for name in edge})
    conditionals = [
        eg.Conditional.from_weights(
            name,
            lambda colour, *others: colour not in others,
            given=[other for other in names if {name, other} in map(set, edges)],
        )
        for name in names
    ]
    return eg.Model(dict.fromkeys(names, range(3)), conditionals)


def at_most_one_bit(count, weight=1):
    names = [f"x{k}" for k in range(count)]
    conditionals = [
        eg.Conditional.from_weights(
            name,
            lambda bit, *others: 0 if bit + sum(others) > 1 else weight if bit else 1,
            given=[other for other in names if other != name],
        )
        for name in names
    ]
    return eg.Model(dict.fromkeys(names, (0, 1)), conditionals)


def test_the_colourings_of_a_star():
    star = colouring(["ab", "ac", "ad"])
    for model in (star, star.reachable_from((0, 1, 1, 1))):
        assert exact(model.random_scan().stationary_distribution()) == exact(["1/24"] * 24)
        assert model.systematic_scan().is_regular
        assert model.compatibility().verdict == "compatible"
        assert model.compatibility().verify()


def test_a_start_that_breaks_a_constraint_may_lead_nowhere():
    with pytest.raises(eg.UndefinedSliceError, match="start from a state that the model allows"):
        colouring(["ab", "ac", "ad"]).reachable_from((0, 0, 1, 1))


def test_a_long_strip_of_triangles_is_frozen():
    names = [f"v{k:02}" for k in range(40)]
    strip = colouring([*zip(names, names[1:]), *zip(names, names[2:])])  # noqa: B905, RUF007
    start = tuple(k % 3 for k in range(40))
    assert strip.reachable_from(start).states == (start,)


def test_thirty_bits_from_their_joint():
    states = [tuple(int(k == one) for k in range(30)) for one in range(-1, 30)]
    model = eg.Model.from_joint(dict.fromkeys(states, "1/31"))
    assert model.states == tuple(states)
    assert exact(model.systematic_scan().stationary_distribution()) == exact(["1/31"] * 31)
    assert len(model.given(X1=0).states) == 30


def test_thirty_bits_from_weight_functions():
    model, z = at_most_one_bit(30, "z"), sympy.Symbol("z")
    law = model.reachable_from((0,) * 30).random_scan().stationary_distribution()
    assert (len(law), eg.plain(law.marginal("x7")[1])) == (31, z / (30 * z + 1))
    with pytest.raises(eg.TooLargeError, match="reachable_from"):
        model.random_scan()


def test_a_constrained_model_is_saved_whole(tmp_path):
    model = at_most_one_bit(4, "z").reachable_from((0,) * 4)
    model.save(tmp_path / "bits.toml")
    assert eg.load(tmp_path / "bits.toml") == model == pickle.loads(pickle.dumps(model))
    assert model.subs({"z": 1}).random_scan().stationary_distribution()[0, 0, 0, 0] * 5 == 1


@settings(max_examples=60)
@given(generate.models(shapes=[(2, 2, 2), (2, 3, 2), (3, 3)]), st.data())
def test_the_reachable_part_behaves_as_it_does_within_the_whole(plain, data):
    whole = generate.build(*plain)
    start = data.draw(st.sampled_from(whole.states))
    part = whole.reachable_from(start)
    reached = naive.reach(exact(whole.random_scan().matrix))[whole.states.index(start)]
    assert part.states == tuple(whole.states[u] for u in sorted(reached))
    for kind, rule in [("T1", None), ("random", "metropolis"), (list(whole.names), None)]:
        mine = part.scan(kind, update=rule)
        theirs = whole.scan(kind, update=rule).restrict(part.states)
        assert naive.described(mine) == naive.described(theirs)
        assert mine.matrix == theirs.matrix
        assert [law.marginal("x1", "x0") for law in mine.stationary_distributions] == [
            law.marginal("x1", "x0") for law in theirs.stationary_distributions
        ]
    result = part.compatibility()
    assert result.verify()
    supports = [joint.support for joint in whole.compatibility().joints]
    assert [joint.support for joint in result.joints] == [
        s for s in supports if s[0] in part.states
    ]


SCOPES = st.lists(st.integers(0, 3), max_size=3, unique=True)


@given(st.lists(st.tuples(SCOPES, st.integers(1, 3)), max_size=4))
def test_allowed_settings_are_those_that_pass_every_test(rules):
    shape = [2, 3, 1, 2]
    constraints = [(scope, lambda s, n=n: sum(s) != n) for scope, n in rules]
    expected = [
        setting
        for setting in product(*map(range, shape))
        if all(allows(naive.pick(setting, scope)) for scope, allows in constraints)
    ]
    assert sorted(allowed_settings(shape, constraints)) == expected


def test_independent_draws_show_at_once_that_too_many_states_are_reached():
    names = [f"x{k}" for k in range(60)]
    factors = [(pair, lambda a, b: 1 - a * b) for pair in pairwise(names)]
    path = eg.Model.from_factors(dict.fromkeys(names, (0, 1)), factors)
    with pytest.raises(eg.TooLargeError, match="1,073,741,824 states"):
        path.reachable_from((0,) * 60)
