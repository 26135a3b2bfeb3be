"""Two conditional tables: the recorded cases, and the fast routes against the naive reference."""

import pickle
from dataclasses import replace
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactgibbs as eg
from tests import generate, naive
from tests.naive import exact

CASES = {case["name"]: case for case in naive.cases("pairs")}


def model_of(name, **options):
    return eg.Model.from_matrices(CASES[name]["A"], CASES[name]["B"], **options)


@pytest.mark.parametrize("name", CASES)
def test_recorded_case(name):
    model, case = model_of(name), CASES[name]
    result = model.compatibility()
    assert result.verdict == case["verdict"]
    assert result.verify()
    found = [
        (c.period, exact(c.law_12.as_table()), exact(c.law_21.as_table()))
        for c in model.paired_classes()
    ]
    assert found == [(c["period"], exact(c["law_12"]), exact(c["law_21"])) for c in case["classes"]]
    assert [exact(joint.as_table()) for joint in result.joints] == [
        a for _, a, b in found if a == b and _ == 1
    ]


@given(generate.pairs(), st.fractions("1/10", "9/10", max_denominator=10))
def test_scans_equal_the_reference(pair, beta):
    model, (shape, conditionals) = eg.Model.from_matrices(*pair), naive.pair(*pair)
    t1, t2 = (naive.kernel(shape, c) for c in conditionals)
    for chain, matrix in [
        (model.kernel("X1"), t1),
        (model.kernel("X2"), t2),
        (model.systematic_scan(["X1", "X2"]), naive.times(t1, t2)),
        (model.systematic_scan(["X2", "X1"]), naive.times(t2, t1)),
        (model.random_scan([beta, 1 - beta]), naive.mix([beta, 1 - beta], [t1, t2])),
        (model.random_scan([1, 0]), t1),
    ]:
        assert list(chain.states) == naive.tuples(shape)
        assert naive.described(chain) == naive.describe(matrix)
        assert exact(chain.matrix) == matrix
        for law in chain.stationary_distributions:
            table = law.as_table()
            assert list(law.marginal("X1").values()) == [sum(row) for row in table.tolist()]
            assert list(law.marginal("X2").values()) == [sum(row) for row in table.T.tolist()]
            assert law.support == tuple(state for state in law if law[state])


@given(generate.pairs() | generate.pairs(undefined=True))
def test_verdict_equals_the_reference(pair):
    result = eg.Model.from_matrices(*pair).compatibility()
    shape, conditionals = naive.pair(*pair)
    joints = [exact([joint.get(u, 0) for u in naive.tuples(shape)]) for joint in result.joints]
    assert (result.verdict, joints) == naive.compatibility(shape, conditionals)
    assert result.unique == (len(joints) == 1)
    assert result.verify()


@given(generate.pairs(), st.data())
def test_paired_laws_are_the_mixtures(pair, data):
    model = eg.Model.from_matrices(*pair)
    paired = model.paired_classes()
    alpha = data.draw(generate.laws(len(paired)))
    law_12, law_21 = model.paired_laws(alpha)
    assert exact(law_12) == naive.step(alpha, [exact(c.law_12) for c in paired])
    assert law_21 == model.kernel("X1").distribution_after(1, law_12)
    for c in paired:
        for members in (c.class_12, c.class_21):
            assert (
                tuple(tuple(sorted(set(axis))) for axis in zip(*members, strict=True))
                == c.projections
            )


def test_a_difference_of_1e_minus_40_changes_the_verdict():
    tiny, (_, second), b = Fraction(1, 10**40), CASES["textbook"]["A"], CASES["textbook"]["B"]
    a = [[Fraction(4, 5) + tiny, "2/5"], [Fraction(1, 5) - tiny, second[1]]]
    assert eg.Model.from_matrices(a, b).compatibility().verdict == "incompatible"


def test_the_six_cycle_is_obstructed_by_a_loop_of_six():
    [loop] = model_of("six-cycle").compatibility().obstructions
    assert [move.conditional for move in loop.moves] in (["X1", "X2"] * 3, ["X2", "X1"] * 3)
    assert loop.product in (8, sympy.Rational(1, 8))
    assert "not 1" in str(loop)


def test_a_one_way_move_names_its_conditional():
    [obstruction] = model_of("copy").compatibility().obstructions
    assert isinstance(obstruction, eg.OneWayMove)
    assert (obstruction.move.conditional, obstruction.move.backward) == ("X2", 0)


def test_verify_rejects_forged_evidence():
    result = model_of("order-matters").compatibility()
    [loop] = result.obstructions
    vars(result)["obstructions"] = (replace(loop, product=loop.product + 1),)
    assert not result.verify()
    result = model_of("textbook").compatibility()
    vars(result)["joints"] = (
        model_of("order-matters").systematic_scan().stationary_distribution(),
    )
    assert not result.verify()
    result = model_of("leaky").compatibility()
    vars(result)["_verdict"] = eg.Verdict.COMPATIBLE
    assert not result.verify()


def test_no_limit_and_no_unique_law_are_errors():
    with pytest.raises(eg.NoLimitError, match=r"\{\(1, 0\), \(0, 1\)\} has period 2"):
        model_of("periodic").systematic_scan().limit()
    with pytest.raises(eg.NotUniqueError):
        model_of("tied-bits").random_scan().stationary_distribution()
    with pytest.raises(eg.NotUniqueError):
        model_of("tied-bits").compatibility().joint()


def test_labels():
    assert model_of("textbook", first=1).states == ((1, 1), (2, 1), (1, 2), (2, 2))
    model = model_of("textbook", labels={"rain": ["no", "yes"], "wet": [0, 1]})
    law = model.systematic_scan(["wet", "rain"]).stationary_distribution()
    assert law["yes", 0] == sympy.Rational(3, 20)
    assert dict(law.marginal("rain")) == {"no": sympy.Rational(7, 10), "yes": sympy.Rational(3, 10)}
    for key in [(0, 0), "no", ("no", 0, 0), ["no", 0]]:
        with pytest.raises(KeyError):
            law[key]


def test_labelled_tables_align_by_label():
    import pandas as pd

    a, b = (pd.DataFrame(CASES["textbook"][t], index=["p", "q"], columns=["r", "s"]) for t in "AB")
    joint = eg.Model.from_matrices(a, b.iloc[::-1, ::-1]).compatibility().joint()
    assert joint["p", "s"] == sympy.Rational(1, 10)


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (
            [["1/2", "1/2"], ["1/3", "2/3"]],
            [[1, 0], [0, 1]],
            "column 0 of A sums to 5/6; .*transposed",
        ),
        ([[1, 0], [0, 1]], [["0.33", "0.66"], [0, 1]], "row 0 of B sums to 99/100.*rounded"),
        ([[1, 0], [0, 1]], [[2, -1], [0, 1]], r"entry \(0, 1\) of B is -1"),
        ([[1, "x y)"], [0, 1]], [[1, 0], [0, 1]], r"entry \(0, 1\) of A: cannot read"),
        ([[1, 0], [0]], [[1, 0], [0, 1]], "row 1 of A has 1 cells"),
        ([[1, 1]], [[1], [1]], "A is 1 x 2 and B is 2 x 1.*transposed"),
        ([], [], "A is empty"),
        (None, None, "A is not a table"),
    ],
)
def test_bad_tables(a, b, message):
    with pytest.raises(eg.InputError, match=message):
        eg.Model.from_matrices(a, b)


def test_counts_are_rescaled_only_on_request():
    counts = [[12, 2], [3, 3]]
    with pytest.raises(eg.InputError, match="normalize"):
        eg.Model.from_matrices(counts, counts)
    assert eg.Model.from_matrices(counts, counts, normalize=True) == model_of("textbook")
    assert eg.Model.from_joint(counts, normalize=True) == model_of("textbook")


def test_undefined_slices_leave_the_state_space():
    model = eg.Model.from_joint([["1/2", "1/4", 0], [0, 0, 0], [0, "1/4", 0]])
    assert model.states == ((0, 0), (2, 0), (0, 1), (2, 1))
    assert model.undefined_slices == ("X1 given X2=2", "X2 given X1=1")
    assert model.compatibility().verdict == "compatible"
    for scan in (model.systematic_scan(), model.random_scan(), model.random_order_scan()):
        assert exact(scan.stationary_distribution()) == exact(["1/2", 0, "1/4", "1/4"])
        assert scan.limit().shape == (4, 4)


def test_a_move_to_an_undefined_slice_stops_scans_but_not_the_verdict():
    model = eg.Model.from_matrices([["1/2", "1/2"], ["1/2", "1/2"]], [["1/2", "1/2"], [0, 0]])
    result = model.compatibility()
    assert result.verdict == "incompatible"
    assert "X2 given X1=1" in str(result.obstructions[0])
    with pytest.raises(eg.UndefinedSliceError, match="X2 given X1=1"):
        model.systematic_scan()
    empty = eg.Model.from_matrices([[0]], [[1]])
    assert (empty.states, empty.compatibility().verdict) == ((), "incompatible")


def test_models_are_private_copies_and_pickle():
    a = [[1, 0], [0, 1]]
    model = eg.Model.from_matrices(a, a)
    a[0][0] = 5
    assert model.compatibility().verdict == "compatible"
    assert pickle.loads(pickle.dumps(model)) == model_of("tied-bits")


def test_a_long_thin_pair_is_solved_on_its_short_side():
    """It has too many values to be solved on both sides at once, or to be written out at once."""
    a = [[1 + (i * i + 2 * i * j) % 7 for j in range(2)] for i in range(110)]
    b = [[1 + (i + 3 * j * i) % 5 for j in range(2)] for i in range(110)]
    model = eg.Model.from_matrices(a, b, normalize=True)
    for scan in (model.scan("T12"), model.scan("T21"), model.random_scan(["1/3", "2/3"])):
        law = scan.stationary_distribution()
        one_by_one = [law[state] for state in reversed(scan.states)][::-1]
        assert scan.is_stationary(one_by_one)
