"""Gaps, eigenfunctions, conductance and contraction, and the chains that they are asked of."""

from fractions import Fraction
from itertools import combinations
from random import Random

import numpy as np
import pytest
import sympy
from sympy import Rational as R

import exactgibbs as eg
from exactgibbs import MarkovChain
from exactgibbs.algebra.regions import minimum
from exactgibbs.report import Request, analysis
from tests import naive

a, b, p, J = sympy.symbols("a b p J")
OZ = MarkovChain([["1/2", "1/4", "1/4"], ["1/2", 0, "1/2"], ["1/4", "1/4", "1/2"]])
CYCLE = MarkovChain([[0, "2/3", "1/3"], ["1/3", 0, "2/3"], ["2/3", "1/3", 0]])
PATH = [[0, 1, 0, 0], ["1/2", 0, "1/2", 0], [0, "1/2", 0, "1/2"], [0, 0, 1, 0]]
FLIP = [[0, 1], [1, 0]]
TWO = MarkovChain([["1 - a", "a"], ["b", "1 - b"]])
EVEN = MarkovChain([["1 - p", "p", 0], ["1/4", "1/2", "1/4"], [0, "p", "1 - p"]])
UNEVEN = MarkovChain([["1 - p", "p", 0], ["1/4", "1/2", "1/4"], [0, "1/3", "2/3"]])


def ring(size, coupling, **options):
    return eg.Model.ising([(k, (k + 1) % size) for k in range(size)], coupling, **options)


def test_oz():
    functions = {root: tuple(f.values()) for root, [f] in OZ.eigenfunctions().items()}
    assert functions == {1: (1, 1, 1), R(1, 4): (-1, 0, 1), R(-1, 4): (1, -4, 1)}
    assert (OZ.spectral_gap(), OZ.relaxation_time()) == (R(3, 4), R(4, 3))
    assert (OZ.conductance().value, OZ.dobrushin_coefficient()) == (R(1, 2), R(1, 4))
    assert OZ.dirichlet_form([1, 0, 0]) == R(1, 5)
    later, law = OZ.distribution_after(2, 1), OZ.stationary_distribution()
    assert (later.chi_square(law), later.separation(law)) == (R(1, 64), R(1, 16))
    assert (law.chi_square(0), law.separation(0)) == (sympy.oo, R(3, 5))


def test_a_cycle_has_the_gap_of_its_symmetric_part():
    assert CYCLE.spectral_gap() == R(3, 2)
    assert CYCLE.second_eigenvalue_modulus() == 1 / sympy.sqrt(3)


def test_the_ising_ring_has_one_term():
    scan, gap = ring(5, "J", assume="J > 0").random_scan(), (1 - sympy.tanh(2 * J)) / 5
    for found in scan.spectral_gap(), 1 - scan.second_eigenvalue_modulus():
        assert sympy.cancel((found - gap).rewrite(sympy.exp)) == 0
    digits = ring(4, "0.4").random_scan().enclosed(20)
    assert (1 - sympy.tanh(R(4, 5))) / 4 in digits.spectral_gap()
    assert 4 / (1 - sympy.tanh(R(4, 5))) in digits.relaxation_time()


@pytest.mark.parametrize(
    ("acceptance", "rows"),
    [
        ("metropolis", "0 1 0 0; 1/2 0 1/2 0; 0 1/3 1/6 1/2; 0 0 3/8 5/8"),
        ("barker", "1/2 1/2 0 0; 1/4 9/20 3/10 0; 0 1/5 24/55 4/11; 0 0 3/11 8/11"),
    ],
)
def test_metropolis_hastings_on_the_path(acceptance, rows):
    expected = MarkovChain([row.split() for row in rows.split(";")])
    for target in [1, 2, 3, 4], "state + 1", expected.stationary_distribution():
        assert MarkovChain.metropolis_hastings(target, PATH, acceptance) == expected


def test_the_narrowest_cut_of_the_path():
    found = MarkovChain.metropolis_hastings([1, 2, 3, 4], PATH).conductance()
    assert (found.value, found.cut) == (R(1, 3), (0, 1))


def test_metropolis_hastings_with_zeros_and_parameters():
    build = MarkovChain.metropolis_hastings
    assert build([0, 1], FLIP).matrix.tolist() == [[0, 1], [0, 1]]
    assert build([1, 1, 1], [[0, 1, 0], [0, 0, 1], [1, 0, 0]]).matrix == sympy.eye(3)
    assert build([1, "exp(J)"], FLIP, assume="J > 0").row(1)[0] == sympy.exp(-J)
    assert build([1, "a"], FLIP, "barker").row(1)[0] == 1 / (a + 1)
    with pytest.raises(eg.NeedsValuesError, match="assume='1 <= a'"):
        build([1, "a"], FLIP)
    for target, acceptance in ([1, -1], "barker"), ([0, 0], "barker"), ([1, 1], "glauber"):
        with pytest.raises(eg.InputError):
            build(target, FLIP, acceptance)


def test_a_product_moves_every_part_and_lumps_by_variables():
    product = MarkovChain.product([OZ, TWO, CYCLE])
    expected = sympy.kronecker_product(CYCLE.matrix, TWO.matrix, OZ.matrix)
    assert product.matrix.expand() == expected.expand()
    assert product.lump(["X1", "X3"]).matrix == MarkovChain.product([OZ, CYCLE]).matrix


@pytest.mark.parametrize("seed", range(40))
def test_against_the_definitions(seed):
    """The chains have transient states, several classes, periods, and no balance."""
    random = Random(seed)
    size = random.randint(2, 6)
    counts = [[random.choice([0, 0, 1, 2]) for _ in range(size)] for _ in range(size)]
    for row in counts:
        row[random.randrange(size)] += 1
    if seed % 4 == 0:
        counts = [[x * (sum(row) - x < 2 or x == max(row)) for x in row] for row in counts]
    rows = [[Fraction(x, sum(row)) for x in row] for row in counts]
    chain, matrix = MarkovChain(rows), np.array(rows, float)

    distances = (sum(abs(x - y) for x, y in zip(u, v, strict=True)) for u in rows for v in rows)
    assert chain.dobrushin_coefficient() == max(distances) / 2
    for root, basis in chain.eigenfunctions().items():
        shifted = matrix - approximate(root, root) * np.eye(size)
        columns = np.array([[approximate(x, root) for x in f.values()] for f in basis]).T
        assert abs(shifted @ columns).max() < 1e-9
        nullity = size - np.linalg.matrix_rank(shifted, 1e-9)
        assert len(basis) == np.linalg.matrix_rank(columns) == nullity
    if chain.is_ergodic:
        modulus = sorted(abs(np.linalg.eigvals(matrix)))[-2]
        assert float(chain.enclosed().relaxation_time()) == pytest.approx(1 / (1 - modulus), 1e-3)
    else:
        assert chain.relaxation_time() == chain.enclosed().relaxation_time() == sympy.oo

    members, *others = naive.classes(rows)
    if others:
        assert chain.spectral_gap() == chain.conductance().value == 0
        return
    if len(members) == 1:
        for question in chain.spectral_gap, chain.conductance:
            with pytest.raises(eg.NotUniqueError, match="ends in one state"):
                question()
        return
    law = naive.stationary(rows, members)
    f = [random.randint(-3, 3) for _ in rows]
    moves = [(u, v, law[u] * rows[u][v]) for u in members for v in members]
    assert chain.dirichlet_form(f) == sum(flow * (f[u] - f[v]) ** 2 for u, v, flow in moves) / 2
    sets = (cut for k in range(1, size) for cut in combinations(members, k))
    masses = {cut: sum(law[u] for u in cut) for cut in sets}
    ratios = {
        cut: sum(flow for u, v, flow in moves if u in cut and v not in cut) / mass
        for cut, mass in masses.items()
        if 2 * mass <= 1
    }
    found = chain.conductance()
    assert found.value == ratios[found.cut] == min(ratios.values())
    scale = np.sqrt([float(law[u]) for u in members])
    similar = matrix[np.ix_(members, members)] * scale[:, None] / scale
    gap = 1 - np.linalg.eigvalsh(similar + similar.T)[-2] / 2
    assert float(eg.as_text(chain.spectral_gap(), digits=12)) == pytest.approx(gap)


def approximate(value, root):
    if not isinstance(root, sympy.CRootOf):
        return complex(value)
    near = np.roots(np.array(root.poly.all_coeffs(), float))[root.index]  # Each conjugate once.
    return complex(value.xreplace({root: sympy.sympify(near)}))


@pytest.mark.parametrize(
    "rows",
    [
        [["1 - a", "a"], ["b", "1 - b"]],
        [[0, 1, 0], [0, "1 - a", "a"], ["b", 0, "1 - b"]],
        [["1 - a", "a", 0], [0, "1 - b", "b"], [0, "1/2", "1/2"]],
        [["1/2", "1/2 - a/2", "a/2"], ["1/2", "1/2", 0], ["b", 0, "1 - b"]],
    ],
)
def test_a_formula_is_never_false_at_an_admissible_value(rows):
    chain = MarkovChain(rows)
    questions = [
        MarkovChain.spectral_gap,
        MarkovChain.relaxation_time,
        MarkovChain.dobrushin_coefficient,
        lambda chain: chain.conductance().value,
        lambda chain: chain.dirichlet_form("state^2"),
        lambda chain: chain.row(0).chi_square(chain.stationary_distribution()),
        lambda chain: chain.row(1).separation(chain.stationary_distribution()),
    ]
    formulas = [ask(chain) for ask in questions]
    for x, y in (0, R(1, 3)), (R(1, 2), 0), (1, 1), (R(1, 9), R(5, 6)), (R(7, 8), R(1, 7)):
        for ask, formula in zip(questions, formulas, strict=True):
            value = formula.subs({a: x, b: y})
            try:
                truth = ask(chain.subs({a: x, b: y}))
            except eg.NotUniqueError:
                continue
            if 0 < min(x, y) < 1 or value not in (sympy.nan, sympy.zoo):
                assert float(value) == pytest.approx(float(truth))


def test_a_coefficient_that_is_not_pruned_is_still_a_plain_zero(monkeypatch):
    monkeypatch.setattr(minimum, "_may_lead", lambda *_: True)  # As when the time runs out.
    chain = MarkovChain([[a, 1 - a], [b, 1 - b]])
    assert chain.dobrushin_coefficient().subs({a: R(1, 3), b: R(1, 3)}) == 0
    assert sympy.Abs(0, evaluate=False) not in chain.dobrushin_coefficient().args


def test_a_max_keeps_what_can_be_largest_and_is_minimised():
    assert EVEN.second_eigenvalue_modulus() == sympy.Max(1 - p, p - R(1, 2))
    assert TWO.dobrushin_coefficient() == abs(a + b - 1)
    assert TWO.conductance() == eg.Conductance(sympy.Max(a, b), None)
    for formula, chain, least in [
        (EVEN.second_eigenvalue_modulus(), EVEN, (R(1, 4), R(3, 4), True)),
        (EVEN.relaxation_time(), EVEN, (R(4, 3), R(3, 4), True)),
        (UNEVEN.second_eigenvalue_modulus(), UNEVEN, (R(1, 2), 1, False)),
    ]:
        assert eg.minimize(formula, chain.valid_where) == eg.Minimum(*least)
    assert eg.minimize(UNEVEN.conductance().value, UNEVEN.valid_where).value == R(1, 7)
    best = eg.minimize(TWO.second_eigenvalue_modulus(), TWO.valid_where)
    assert (best.value, sum(best.at.values())) == (0, 1)
    assert eg.minimize("abs(p^2 - 1)") == eg.Minimum(0, -1, True)


def test_a_modulus_has_arithmetic():
    modulus = OZ.second_eigenvalue_modulus()
    found = [1 - modulus, modulus - 1, 2 * modulus, 1 / modulus, modulus**2, -modulus + modulus]
    assert found == [R(3, 4), R(-3, 4), R(1, 2), 4, R(1, 16), 0]


def test_any_chains_are_compared_in_a_table_and_a_plot():
    table = eg.compare_chains({"oz": OZ, "lazy": OZ.lazy()}, "state")
    assert [cost.variance for cost in table.values()] == [R(4, 3), R(52, 15)]
    assert eg.compare_chains([OZ, CYCLE], "state").grid().rows == ["chain 1", "chain 2"]
    pytest.importorskip("matplotlib")
    from exactgibbs.report import plots

    curves = plots.convergence([OZ, OZ.lazy()]).figure.axes[0].lines
    assert [curve.get_ydata()[1] for curve in curves] == pytest.approx([0.15, 0.35])


def test_proven_digits_of_integrated_times_and_comparisons():
    assert OZ.integrated_time([1, 0, 0]) in OZ.enclosed().integrated_time([1, 0, 0])
    assert R(5, 3) in OZ.enclosed().integrated_time("state/10^40")
    with pytest.raises(eg.InputError, match="constant"):
        OZ.enclosed().integrated_time(["1/3"] * 3)
    model = eg.example("textbook")
    exact, enclosed = model.compare_scans("X1"), model.enclosed(5).compare_scans("X1")
    assert all(exact[key].variance in enclosed[key].variance for key in exact)
    assert "0.91000" in str(enclosed)


def test_gamma_functions_that_cancel_are_entries():
    given = [sympy.gamma(a + 1) / sympy.gamma(a), sympy.beta(a + 1, b) / sympy.beta(a, b)]
    given.append(sympy.binomial(a, 2))
    for entry, value in zip(given, [a, a / (a + b), a * (a - 1) / 2], strict=True):
        for written in entry, str(entry):
            assert sympy.cancel(eg.Distribution([written, 1 - value])[0] - value) == 0
    assert eg.Distribution(["beta(1 - b)", "1 - beta*(1 - b)"]).parameters[0] == b
    for entry in sympy.gamma(a), "gamma(10^9)/gamma(a)", "binomial(a)", "Γ(a + 1) Γ(b)":
        with pytest.raises(eg.InputError):
            MarkovChain.from_weights([[entry, 1], [1, 1]])


@pytest.mark.parametrize("name", ["gamma", "Gamma", "Γ"])
def test_gamma_functions_in_a_bracketed_divisor_are_no_products(name):
    ratio = "G(a + 1) G(a + b)/(G(a) G(a + b + 1))".replace("G", name)
    assert eg.Distribution([ratio, "b/(a + b)"])[0] == a / (a + b)
    law = eg.Distribution(["gamma(1 - b)/(gamma(1 - b) + a)", "a/(gamma(1 - b) + a)"])
    assert law.subs({"gamma": 4, "a": 1, "b": "1/2"})[0] == sympy.Rational(2, 3)


@pytest.mark.parametrize("coupling", ["17/40", "J"])
def test_a_rule_may_compare_equal_formulas(coupling):
    def flip(chances, current):
        mine, other = chances[current], chances[1 - current]
        one, half = mine * (1 + other / mine), sympy.S.Half
        assert one == 1 <= one <= 1
        assert half == half * one < one
        assert not (one < 1 or one > 1 or one != 1 or one - 1)
        assert len({one, 1, sympy.Min(1, one)}) == 1
        return one * sympy.Matrix([current * one, 1 - current])

    assert ring(3, coupling).random_scan(update=flip).periods == (2,)


def test_the_conductance_of_a_dense_chain_is_refused_at_once():
    dense = MarkovChain.from_weights([[1 + u * v % 7 for v in range(40)] for u in range(40)])
    with eg.limits(seconds=1), pytest.raises(eg.TooLargeError, match="narrowest cut"):
        dense.conductance()
    star = MarkovChain.from_weights([[int(u * v == 0) for v in range(40)] for u in range(40)])
    assert star.conductance().value == 1


def test_the_law_of_a_product_cancels_with_several_roots_and_parameters():
    pair = MarkovChain([["1 - a/sqrt(2)", "a/sqrt(2)"], ["b", "1 - b"]])
    weights = [[1, "a*sqrt(3) + 1", "b"], ["b*sqrt(2)", 2, "a + sqrt(3)"], ["a", "b*sqrt(3)", 1]]
    other = MarkovChain.from_weights(weights)
    with eg.limits(seconds=5):
        chance = MarkovChain.product([pair, other]).stationary_distribution()[0, 0]
    expected = pair.stationary_distribution()[0] * other.stationary_distribution()[0]
    assert not eg.Distribution([chance - expected, 1])[0]


def test_a_fundamental_matrix_of_long_formulas_is_refused_from_one_column():
    steps = {-1: "b", 0: 1, 1: "a", 2: "a*b"}
    queue = MarkovChain.from_weights([[steps.get(v - u, 0) for v in range(12)] for u in range(12)])
    with eg.limits(megabytes=5):
        matrix = queue.ergodic_fundamental_matrix()
        with pytest.raises(eg.TooLargeError, match="this matrix"):
            matrix.tolist()
        cell = matrix[-1, 3]
    assert (
        cell.xreplace({a: 2, b: 3}) == queue.subs({a: 2, b: 3}).ergodic_fundamental_matrix()[11, 3]
    )


def test_a_matrix_that_is_written_when_read_is_the_same_however_it_is_read():
    chain = MarkovChain([["1 - a", "a", 0], ["b", 0, "1 - b"], [1, 0, 0]])
    whole = sympy.ImmutableMatrix(chain.ergodic_fundamental_matrix().tolist())
    for key in (1, -1), (0, slice(2)), (slice(None, None, -1), 2), (slice(0), slice(1)), 4:
        assert chain.ergodic_fundamental_matrix()[key] == whole[key]
    assert chain.ergodic_fundamental_matrix().free_symbols == {a, b}
    assert 2 * chain.ergodic_fundamental_matrix().T == 2 * whole.T
    with pytest.raises(IndexError):
        chain.ergodic_fundamental_matrix()[3, 0]


@pytest.mark.parametrize("question", ["conductance", "dobrushin_coefficient"])
def test_a_formula_over_too_many_sets_is_refused(question):
    rows = [[a if (u + v) % 2 else 1 for v in range(16)] for u in range(16)]
    with pytest.raises(eg.NeedsValuesError, match="sets of states"):
        getattr(MarkovChain.from_weights(rows), question)()


def test_a_conductance_that_is_0_over_0_on_the_boundary_is_guarded():
    up = {0: "1 - a", 1: "a/2", 2: "a/2"}
    rows = [up, {0: "b", 1: "1 - a - b", 2: "a/2", 3: "a/2"}]
    rows += [{1: "b", 2: "1 - a/2 - b", 3: "a/2"}, {2: "b", 3: "1 - b"}]
    chain, point = MarkovChain(dict(enumerate(rows))), {a: sympy.S(1) / 3, b: sympy.S(1) / 5}
    assert chain.conductance().value.subs(point) == chain.subs(point).conductance().value


def test_a_guard_with_alternatives_is_minimised_over_each():
    formula = sympy.Piecewise((a**2 + (b + 1) ** 2, (a > 1) | (b >= 2)))
    assert eg.minimize(formula) == eg.Minimum(1, {a: 1, b: -1}, attained=False)


def test_a_guard_may_have_equations_and_other_parameters():
    formula = sympy.Piecewise((a**2 + b**2, sympy.Eq(a, 1) | (b > 2)))
    assert eg.minimize(formula) == eg.Minimum(1, {a: 1, b: 0}, attained=True)
    found = eg.minimize(sympy.Piecewise((a + 1 / a, (a > 0) & (b > 0))))
    assert (found.value, found.at[a], found.attained) == (2, 1, True)
    chain = MarkovChain([["1 - a", "a", 0], [0, "1 - b", "b"], [0, 0, 1]])
    assert eg.minimize(chain.mean_hitting_times(2)[1], assume=chain.valid_where).value == 1


def test_a_rule_takes_a_minimum_under_the_assumptions():
    def flip(p, i):
        move = sympy.Min(1, p[1 - i] / p[i])
        return [move if j != i else 1 - move for j in (0, 1)]

    model = eg.Model.from_joint([["a", 1], [1, "a"]], normalize=True, assume="a > 1")
    assert model.kernel("X1", update=flip).row((0, 0))[1, 0] == 1 / a


def test_eigenfunctions_of_a_long_irreducible_factor_are_refused():
    rows = [[pow(u + 2, v + 2, 10007) for v in range(200)] for u in range(200)]
    with pytest.raises(eg.TooLargeError, match="degree above 128"):
        MarkovChain.from_weights(rows).eigenfunctions()


def test_a_parameter_that_cancels_is_saved(tmp_path):
    positive = sympy.Symbol("p", positive=True)
    chain = MarkovChain.from_weights([[positive, positive], ["q", 1]])
    chain.save(tmp_path / "chain.toml")
    assert eg.load(tmp_path / "chain.toml").matrix == chain.matrix


def test_eigenfunctions_are_guarded_where_a_jordan_block_splits():
    chain = MarkovChain([["1/2", "1/4", "1/4"], ["p", "1/2", "1/2 - p"], ["1/4", "1/4", "1/2"]])
    [function] = chain.eigenfunctions()[R(1, 4)]
    assert len(chain.subs({p: R(1, 4)}).eigenfunctions()[R(1, 4)]) == 2
    assert [function[1].subs(p, value) for value in (R(1, 4), R(1, 8))] == [sympy.nan, -2]
    text = analysis(chain, Request(show=["eigenfunctions"])).render("text")
    assert text.endswith("1\n\nValid where 0 < p < 1/2 and p != 1/4.\n")


def test_an_eigenfunction_is_never_zero_within_its_guard():
    chain = MarkovChain([["1/2 - a", "a", "1/2"], ["1/2 - p", "1/2", "p"], ["1/2", "1/2", 0]])
    functions = [f for basis in chain.eigenfunctions().values() for f in basis]
    for point in {p: 0, a: R(1, 4)}, {p: R(1, 2), a: 0}, {p: R(1, 3), a: R(1, 4)}:
        assert all(any(value.subs(point) != 0 for value in f.values()) for f in functions)
    assert all(value.subs(point).is_finite for f in functions for value in f.values())


@pytest.mark.parametrize(
    ("question", "start"), [("matrix-power", {}), ("total-variation-after", {"start": 0})]
)
def test_a_report_of_a_formula_in_n_leaves_out_where_eigenvalues_collide(question, start):
    chain = MarkovChain([["1 - p", "p", 0], [0, "1/2", "1/2"], [0, 0, 1]])
    text = analysis(chain, Request(show=[question], steps="n", **start)).render("text")
    assert text.endswith("Valid where 0 < p < 1 and p != 1/2.\n")


def beta_binomial(n):
    def weight(u, v):
        rising = [a + u + k for k in range(v)] + [b + n - u + k for k in range(n - v)]
        return (
            sympy.binomial(n, v)
            * sympy.Mul(*rising)
            / sympy.Mul(*(a + b + n + k for k in range(n)))
        )

    return [[weight(u, v) for v in range(n + 1)] for u in range(n + 1)]


@pytest.mark.parametrize(
    "make",
    [
        lambda: MarkovChain(beta_binomial(8), assume=["a > 0", "b > 0"]),
        lambda: MarkovChain.product([TWO] * 3),
        lambda: MarkovChain.product(
            [MarkovChain([["1 - a", "a", 0], [0, "1 - a", "a"], [0, 0, 1]]), TWO]
        ),
    ],
    ids=["conjugate", "repeated", "jordan"],
)
def test_eigenfunctions_from_a_triangular_basis_span_those_at_a_point(make):
    chain, point = make(), {a: R(2, 7), b: R(1, 5)}
    there, found = chain.subs(point).eigenfunctions(), chain.eigenfunctions()
    assert len(found) == len(there)
    for root, basis in found.items():
        ours = sympy.Matrix([[eg.plain(x).xreplace(point) for x in f.values()] for f in basis])
        theirs = sympy.Matrix([list(f.values()) for f in there[root.xreplace(point)]])
        assert ours.rref() == theirs.rref()


def test_a_region_drops_the_many_entries_that_its_bounds_keep_positive():
    rows = [[f"(a + {k}*b)/{k + 1}", f"1 - (a + {k}*b)/{k + 1}", *[0] * 38] for k in range(1, 41)]
    chain = MarkovChain(rows, assume=["0 < a < 1", "0 < b < 1"])
    assert chain.valid_where == (a > 0) & (a < 1) & (b > 0) & (b < 1)


def test_long_conditions_are_written_in_factors():
    chain = MarkovChain(beta_binomial(4))
    assert any(part.lhs.is_Mul and part.rhs == 0 for part in chain.valid_where.args)
    for point in (
        {a: 1, b: 2},
        {a: -R(1, 2), b: 2},
        {a: -R(19, 2), b: -R(37, 3)},
        {a: 1, b: -R(3, 2)},
    ):
        assert chain.valid_where.xreplace(point) == (min(chain.matrix.xreplace(point)) > 0)
