"""The parts of `algebra` that rest on SymPy's internal order or on certified enclosures."""

import pytest
import sympy
from flint import fmpq_mpoly_ctx, fmpq_poly
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, cbrt, sqrt

import exactgibbs as eg
from exactgibbs.algebra.fields.field import RATIONALS
from exactgibbs.algebra.fields.rational_functions import field_of
from exactgibbs.algebra.formulas import substituted
from exactgibbs.algebra.reals import algebraic

SYMBOLS = [*sympy.symbols("p a"), sympy.Symbol("q", positive=True)]
TERMS = st.tuples(st.integers(-3, 3) | st.integers(), *[st.integers(0, 11)] * 3)
POLYNOMIALS = st.lists(TERMS, min_size=1, max_size=60).map(
    lambda terms: sympy.Add(*(c * sympy.prod(map(pow, SYMBOLS, es)) for c, *es in terms))
)


def rebuilt(expression):
    return expression.func(*map(rebuilt, expression.args)) if expression.args else expression


@given(POLYNOMIALS, POLYNOMIALS.filter(bool))
def test_exported_fractions_are_in_canonical_form(top, bottom):
    field = field_of(SYMBOLS)
    element = field.element(top) / field.element(bottom)
    written = field.to_sympy(element)
    assert written == rebuilt(written)
    assert field.element(written) == element


@given(POLYNOMIALS, POLYNOMIALS.filter(bool), st.sampled_from([1, Rational(1, 2), SYMBOLS[-1]]))
def test_exported_exponentials_are_in_canonical_form(top, bottom, exponent):
    images = {SYMBOLS[0]: sympy.exp(SYMBOLS[0]), SYMBOLS[1]: sympy.exp(exponent)}
    field = field_of([*images.values(), *SYMBOLS])
    element = field.element(top.xreplace(images)) / field.element(bottom.xreplace(images))
    written = field.to_sympy(element)
    assert written == rebuilt(written)
    assert field.element(written) == element


@given(
    st.lists(st.integers(-(2**300), 2**300) | st.integers(-6, 6)),
    st.integers(),
    st.integers(),
    st.booleans(),
)
def test_ratios_are_in_lowest_terms(weights, total, factor, large):
    weights, total = [6 * w for w in weights], (total or 1) * 6 ** (200 if large else 1)
    assert RATIONALS.ratios(weights, total, factor) == [
        Rational(factor * w, total) for w in weights
    ]


@pytest.mark.parametrize(
    ("constant", "sign"),
    [
        (sqrt(5 + 2 * sqrt(6)) - sqrt(2) - sqrt(3), 0),
        (cbrt(7 + 5 * sqrt(2)) - 1 - sqrt(2), 0),
        (sqrt(10**60 + 1) - 10**30, 1),
        (sympy.exp(Rational(1, 10**40)) - 1 - Rational(1, 10**40), 1),
        (sympy.CRootOf(sympy.Symbol("x") ** 5 - sympy.Symbol("x") - 1, 0) - sqrt(2), -1),
    ],
)
def test_signs_are_exact(constant, sign):
    field = field_of([constant])
    assert field.sign(field.element(constant)) == sign


def test_close_roots_are_told_apart():
    x = fmpq_poly([0, 1])
    roots, gaps = algebraic.in_order(
        set(algebraic.real_roots((x**2 - 2) * (10**50 * (x**2 - 2) - 1)))
    )
    assert [root.to_sympy() for root in roots[1:3]] == [-sqrt(2), sqrt(2)]
    assert 2 < gaps[3] ** 2 < 2 + fmpq_poly([1], 10**50)[0]


def test_limits_are_checked_and_restored():
    with pytest.raises(eg.InputError, match="no limit 'second'"), eg.limits(second=1):
        pass
    with pytest.raises(eg.InputError, match="positive"), eg.limits(seconds=0):
        pass
    with (
        eg.limits(states=3),
        pytest.raises(eg.TooLargeError, match="needs 20 states, and the limit is 3"),
    ):
        _ = eg.Model.from_joint([[1] * 20], normalize=True).states
    assert len(eg.Model.from_joint([[1] * 20], normalize=True).states) == 20


P, A, _ = SYMBOLS
NUMBERS = st.sampled_from([0, 1, -2, sqrt(2), 1 - sqrt(2), sqrt(3), sqrt(6) / 2])
FACTORS = st.tuples(NUMBERS, NUMBERS, st.sampled_from([P, A, P * A, P**2])).map(
    lambda parts: parts[2] + parts[0] * A**2 + parts[1]
)


@settings(max_examples=25)
@given(FACTORS, FACTORS, FACTORS)
def test_fractions_over_a_number_field_have_one_form(top, bottom, common):
    field = field_of([P, A, sqrt(2), sqrt(3), sqrt(6)])
    top, bottom, common = map(field.element, (top, bottom, common))
    written = field.to_sympy(top / bottom)
    assert field.to_sympy((top * common) / (bottom * common)) == written
    assert field.element(written) == top / bottom


def test_numbers_are_written_in_the_roots_that_were_given():
    field = field_of([P, cbrt(2), sqrt(3)])
    for expression in (cbrt(2), sqrt(3) + cbrt(2) ** 2, 6 * P / (6 * P + cbrt(2) * sqrt(3))):
        assert field.to_sympy(field.element(expression)) == expression


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.integers(-9, 9)), max_size=6))
def test_a_norm_is_a_resultant(terms):
    x, y = fmpq_mpoly_ctx.get(("x", 2)).gens()
    root, polynomial = (
        algebraic.Root((-1, 1, 0, 3), 0),
        sum((c * x**i * y**j for i, j, c in terms), x),
    )
    minimal = root.minimal_polynomial(x) / 3
    norm, conjugates = algebraic.norm_and_conjugates(polynomial, 0, root)
    assert norm == minimal.resultant(polynomial, 0) == polynomial * conjugates % minimal


def test_long_polynomials_lose_their_plainest_factors():
    field, long = field_of([P]), sum(P**k for k in range(60)) + 1
    for expression in (P**3 * (1 - P) ** 70, long / (1 - P) ** 60):
        assert field.to_sympy(field.element(expression)) == expression


def test_eigenvalues_are_factored_over_the_number_field():
    rates = [P * sqrt(2), sqrt(2) / 3, sqrt(2) / 5, sqrt(2) / 5, 0]
    rows = {u: {u: 1 - rate, (u + 1) % 5: rate} for u, rate in enumerate(rates)}
    expected = {1 - rate: rates.count(rate) for rate in rates}
    assert eg.MarkovChain(rows).eigenvalues() == expected
    turning = eg.MarkovChain([[0, P, 1 - P], [1 - P, 0, P], [P, 1 - P, 0]])
    offset = sqrt(-3) * (P - Rational(1, 2))
    assert set(turning.eigenvalues()) == {1, offset - Rational(1, 2), -offset - Rational(1, 2)}


@pytest.mark.parametrize("infinity", [float("inf"), sympy.oo])
def test_an_enclosure_lies_between_the_two_infinities(infinity):
    wet = eg.MarkovChain([["4/5", "1/5"], ["1/2", "1/2"]]).enclosed(6).stationary_distribution()[1]
    assert -infinity < wet < infinity
    assert wet != -infinity
    assert infinity not in wet
    assert -infinity not in wet


def test_a_modulus_takes_a_value_at_which_its_discriminant_is_a_hidden_zero():
    r = sqrt(2) - 1
    chain = eg.MarkovChain([[0, "1 - q", "q"], [0, 1 - r, r], [1 - r, 0, r]])
    modulus = chain.second_eigenvalue_modulus()
    assert substituted(modulus.exact, {"q": r}) == modulus.subs({"q": r}).exact == 0


def test_a_conjugate_chain_with_an_irrational_hyperparameter_has_its_formulas():
    a, b, n, rising = sympy.Symbol("a"), sqrt(2), sympy.Symbol("n"), sympy.rf

    def entry(x, y):
        weight = sympy.binomial(4, y) * rising(a + x, y) * rising(b + 4 - x, 4 - y)
        return weight / rising(a + b + 4, 4)

    matrix = sympy.Matrix(5, 5, entry)
    chain = eg.MarkovChain(matrix)
    formula = chain.distribution_after(n, 0)[1]
    assert formula.subs({a: 1, n: 2}).equals((matrix.subs(a, 1) ** 2)[0, 1])
    assert len(chain.eigenfunctions()) == 5
