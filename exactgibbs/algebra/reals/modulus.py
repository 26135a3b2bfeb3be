"""The largest modulus among the roots of a polynomial: its digits, and the number or formula."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce
from typing import Protocol, TypeAlias

import sympy
from flint import acb, acb_poly, arb, ctx, fmpq_mpoly, fmpq_poly, fmpz, fmpz_poly

from exactgibbs.algebra.fields.field import RATIONALS, Field, Weight
from exactgibbs.algebra.fields.rational_functions import FunctionField
from exactgibbs.algebra.parsing.numbers import read_count
from exactgibbs.algebra.reals import algebraic, spectrum
from exactgibbs.algebra.reals.algebraic import ring_of
from exactgibbs.algebra.regions.minimum import Contender, maximum_of
from exactgibbs.algebra.regions.region import Region, Values
from exactgibbs.budget import require, timed
from exactgibbs.errors import GIVE_VALUES, InputError, NeedsValuesError, TooLargeError, advice
from exactgibbs.plumbing import Immutable, cached_property

MAX_COMPLEX_DEGREE, MAX_DEGREE = 40, 128

_Number: TypeAlias = sympy.Expr | int | Fraction | float

FactorCoefficients = Sequence[Weight]
"""The coefficients of an irreducible polynomial, constant first."""


class Roots(Protocol):
    """Some numbers: the roots of a polynomial that may be too costly to write out."""

    @property
    def region(self) -> Region: ...

    @property
    def is_large(self) -> bool:
        """Whether the polynomial should be avoided."""

    def polynomials(self) -> Sequence[Sequence[Weight]]:
        """The polynomial as a product of some, each with its constant first. Zero is no root."""

    def has_factor_above(self, degree: int) -> bool:
        """Whether a quick test finds that a factor of a higher degree must be irreducible."""

    def largest_modulus(self, bits: int) -> arb | None:
        """A ball with a radius near 2**-bits, if one can be had without the polynomial."""

    def subs(self, values: Values) -> Roots:
        """The numbers at some values of the parameters."""


def _as_printed(number: object) -> object:
    """A float is the decimal that it prints as, as it is in a proof."""
    is_decimal = isinstance(number, float) and math.isfinite(number)
    return sympy.Rational(str(number)) if is_decimal else number


def _on_exact(
    operation: Callable[[sympy.Expr, sympy.Expr], sympy.Basic], *, reflected: bool = False
) -> Callable[[LargestModulus, object], sympy.Basic]:
    def method(self: LargestModulus, other: object) -> sympy.Basic:
        theirs = getattr(other, "exact", _as_printed(other))
        return operation(theirs, self.exact) if reflected else operation(self.exact, theirs)

    return method


def _on_bounds(
    comparison: Callable[[sympy.Expr, sympy.Expr], sympy.Basic],
) -> Callable[[LargestModulus, object], sympy.Basic]:
    """Where the polynomial is large, bounds come first, and only a tie needs `exact`."""

    def method(self: LargestModulus, other: object) -> sympy.Basic:
        if self._roots.is_large and isinstance(other, LargestModulus | _Number):
            with suppress(InputError):
                mine, theirs = self._ball(64), _ball_of(other, 64)
                if not mine.overlaps(theirs):
                    return sympy.S(comparison(mine, theirs))
        return _on_exact(comparison)(self, other)

    return method


class LargestModulus(Immutable):
    """The largest modulus among some roots. With parameters it is a formula, and has no decimal.

    `decimal`, `float` and `==` use proven bounds, which are cheap. `exact` needs the minimal
    polynomial, whose degree is about the square of the original's when the root is not real.

    >>> modulus = weather.second_eigenvalue_modulus()
    >>> modulus.exact, float(modulus), modulus == 1
    (3/10, 0.3, False)
    >>> modulus < 1, modulus >= weather.lazy().second_eigenvalue_modulus()
    (True, False)
    """

    def __init__(self, roots: Roots, index: int = 1) -> None:
        self._roots, self._index, self._field = roots, index, roots.region.field

    def __reduce__(self) -> tuple[type, tuple[Roots, int]]:
        """Without the balls that it has found, which cannot be pickled."""
        return LargestModulus, (self._roots, self._index)

    def root(self, n: int) -> LargestModulus:
        """The n-th root.

        >>> weather.second_eigenvalue_modulus().root(2)
        sqrt(30)/10
        """
        return LargestModulus(self._roots, self._index * read_count(n, "the root", 1))

    def subs(self, values: Values) -> LargestModulus:
        """Substitute for parameters. Raises `OutsideRegionError` at values that are not allowed.

        >>> chain = eg.MarkovChain([["1 - a", "a"], ["b", "1 - b"]])
        >>> chain.second_eigenvalue_modulus().subs({"a": 1, "b": "1/3"})
        1/3
        """
        return LargestModulus(self._roots.subs(values), self._index)

    # Bounds

    @cached_property
    def _factors(self) -> list[FactorCoefficients]:
        parts = (spectrum.irreducible_parts(self._field, f) for f in self._roots.polynomials())
        return [factor for part in parts for factor, _ in part]

    def _ball(self, bits: int) -> arb:
        """The balls shrink to the number as the bits grow."""
        ball = self._roots.largest_modulus(bits)
        with algebraic.working_precision(bits):
            if ball is None:
                ball = _largest_modulus(self._field, self._factors)
            if self._index == 1 or ball.is_zero():
                return ball
            return ball.root(self._index) if ball > 0 else ball.upper().root(self._index).union(0)

    @cached_property
    def _leading(self) -> list[tuple[FactorCoefficients, acb]]:
        return _leading_roots(self._field, self._factors)

    def decimal(self, digits: int = 15) -> sympy.Rational:
        """The number, correctly rounded to so many decimal places.

        Raises `NeedsValuesError` if it depends on parameters.

        >>> weather.second_eigenvalue_modulus().root(2).decimal(3)
        137/250
        """
        places = read_count(digits, "digits")
        for attempt, more in enumerate(algebraic.precisions()):
            if attempt == 2 and self._is_rational():  # It may lie exactly halfway.
                return sympy.floor(self._number * 10**places + sympy.S.Half) / 10**places
            ball = self._ball(bits := 4 * places + more // 2)
            with algebraic.working_precision(bits + 32):
                nearest = (ball * 10**places + 0.5).floor().unique_fmpz()
            if nearest is not None:
                break
        return sympy.Rational(int(nearest), 10**places)

    def _is_rational(self) -> bool:
        with suppress(NeedsValuesError):
            return bool(self._number.is_Rational)
        return False

    def __float__(self) -> float:
        for bits in algebraic.precisions():
            if (ball := self._ball(bits + 32)).is_exact() or ball.rel_accuracy_bits() > 80:
                break
        middle = algebraic.bounds(ball)[0]
        return int(middle.p) / int(middle.q)

    def __eq__(self, other: object) -> bool:
        """Bounds tell most numbers apart. Only a tie needs `exact`."""
        if not isinstance(other, LargestModulus | _Number):
            return NotImplemented
        if self is other:
            return True
        with suppress(InputError):  # It is raised by parameters, and by what is no real number.
            if any(not self._ball(bits).overlaps(_ball_of(other, bits)) for bits in (64, 512)):
                return False
        theirs = other._number if isinstance(other, LargestModulus) else _as_printed(other)
        with suppress(InputError):  # One algebraic number has many forms.
            return self._number == theirs or not algebraic.as_root(self._number - theirs).to_sympy()
        return False

    def __bool__(self) -> bool:
        return self != 0

    # Inequalities and arithmetic are SymPy's, so that with parameters they make claims to `prove`.

    __lt__, __le__ = _on_bounds(operator.lt), _on_bounds(operator.le)
    __gt__, __ge__ = _on_bounds(operator.gt), _on_bounds(operator.ge)
    __add__ = __radd__ = _on_exact(operator.add)
    __mul__ = __rmul__ = _on_exact(operator.mul)
    __sub__, __rsub__ = _on_exact(operator.sub), _on_exact(operator.sub, reflected=True)
    __truediv__, __pow__ = _on_exact(operator.truediv), _on_exact(operator.pow)
    __rtruediv__ = _on_exact(operator.truediv, reflected=True)

    def __neg__(self) -> sympy.Expr:
        return -self.exact

    def __hash__(self) -> int:
        return hash(self.exact)

    # The number itself

    @cached_property
    def exact(self) -> sympy.Expr:
        """A rational, a square root or a real `CRootOf`; or a formula in the entries' symbols.

        Raises `TooLargeError` for a complex root of a degree above 40, or if a long factor is seen
        to have one above 128; and `NeedsValuesError` for a root that has no formula.

        >>> eg.MarkovChain([["1 - a", "a"], ["b", "1 - b"]]).second_eigenvalue_modulus().exact
        Abs(a + b - 1)
        """
        if self._roots.has_factor_above(MAX_DEGREE):
            raise TooLargeError(
                f"the exact modulus needs the roots of a factor of degree above {MAX_DEGREE}; "
                "its certified decimal is still available"
            )
        return self._roots.region.answer(self._number)

    @cached_property
    def _number(self) -> sympy.Expr:
        """`exact`, however long its factors take. A tie has no other way to be settled."""
        field = self._field
        factors = self._factors if field.parameters else [factor for factor, _ in self._leading]
        if not field.parameters and all(_is_algebraic(field, factor) for factor in factors):
            vanishing = fmpq_poly(_vanishing_at_moduli(field, self._leading).inflate(self._index))
            return algebraic.identify(vanishing, lambda: self._ball(ctx.prec)).to_sympy()
        with timed():
            return _formula(self._roots.region, factors) ** sympy.Rational(1, self._index)

    def _sympy_(self) -> sympy.Expr:
        return self.exact

    def __repr__(self) -> str:
        if self._field.parameters or (
            not self._roots.is_large and all(len(factor) <= 3 for factor, _ in self._leading)
        ):
            return str(self.exact)
        return f"{float(self.decimal(12)):.12f}..."


def _ball_of(number: LargestModulus | _Number, bits: int) -> arb:
    if isinstance(number, LargestModulus):
        return number._ball(bits)
    value = sympy.sympify(_as_printed(number), strict=True)
    with algebraic.working_precision(bits):
        return algebraic.enclosure(sympy.Rational(value) if value.is_Float else value)


def _largest_modulus(field: Field, factors: Sequence[FactorCoefficients]) -> arb:
    """A ball round it, at the working precision."""
    return reduce(arb.max, (abs(z) for f in factors for z in _enclosed_roots(field, f)), arb(0))


def _leading_roots(
    field: Field, factors: Sequence[FactorCoefficients]
) -> list[tuple[FactorCoefficients, acb]]:
    """The roots that may have the largest modulus, each with its factor."""
    with algebraic.working_precision(128):
        roots = [(factor, root) for factor in factors for root in _enclosed_roots(field, factor)]
        largest = reduce(arb.max, (abs(root) for _, root in roots), arb(0))
        return [(factor, root) for factor, root in roots if abs(root).overlaps(largest)]


def _enclosed_roots(field: Field, factor: FactorCoefficients) -> list[acb]:
    """A ball round each root, at the working precision."""
    if not isinstance(field, FunctionField):
        return [root for root, _ in fmpz_poly(list(factor)).complex_roots()]
    coefficients, bits = [field.quotient(c, factor[-1]) for c in factor], ctx.prec
    for coefficient in coefficients:
        field.sign(coefficient)  # It refuses parameters.
    for more in algebraic.precisions():
        with algebraic.working_precision(bits + more), suppress(ValueError):
            polynomial = acb_poly(list(map(field.ball, coefficients)))
            return list(polynomial.roots(arb(2) ** -bits, maxprec=2 * (bits + more)))
    raise AssertionError("the precisions end with an error")


# Algebraic numbers


def _monic(field: FunctionField, factor: FactorCoefficients) -> list[fmpq_mpoly]:
    weights = field.clear([field.quotient(c, factor[-1]) for c in factor])[0]
    return list(map(field.polynomial, weights))


def _is_algebraic(field: Field, factor: FactorCoefficients) -> bool:
    if not isinstance(field, FunctionField):
        return True
    return all(degree <= 0 for c in _monic(field, factor) for degree in c.degrees()[1:])


def _over_integers(field: Field, factor: FactorCoefficients) -> list[fmpz_poly]:
    """Irreducible polynomials of integers that have the factor's roots, and its conjugates'."""
    if not isinstance(field, FunctionField):
        return [fmpz_poly(list(factor))]
    terms = {(e[0], k): x for k, c in enumerate(_monic(field, factor)) for e, x in c.terms()}
    norm = algebraic.norm(ring_of(2).from_dict(terms), field.theta)
    return [part for part, _ in algebraic.univariate(norm, 1).numer().factor()[1]]


def _vanishing_at_moduli(
    field: Field, roots: Sequence[tuple[FactorCoefficients, acb]]
) -> fmpz_poly:
    """A polynomial that is zero at the modulus of each root."""
    parts = ((part, root) for factor, root in roots for part in _over_integers(field, factor))
    near = parts  # Over the rationals a factor is its only part, and its roots are isolated.
    if isinstance(field, FunctionField):
        near = ((f, z) for f, root in parts for z, _ in f.complex_roots() if z.overlaps(root))
    kinds = {(tuple(part.coeffs()), bool(z.imag.is_zero())) for part, z in near}
    vanishing = fmpz_poly([1] if roots else [0, 1])
    for coefficients, is_real in kinds:
        polynomial = fmpz_poly(list(coefficients))
        if is_real:
            vanishing *= polynomial * polynomial(fmpz_poly([0, -1]))
        else:
            vanishing *= _products_of_pairs(coefficients).inflate(2)
    return vanishing


def _products_of_pairs(coefficients: Sequence[fmpz]) -> fmpz_poly:
    """The polynomial whose roots are the products of two roots, such as a root and its conjugate.

    Newton's identities lead to its power sums and back. They are worked modulo a prime power,
    since over the integers the sums grow far larger than the answer.
    """
    degree, lead = len(coefficients) - 1, coefficients[-1]
    if degree > MAX_COMPLEX_DEGREE:
        raise TooLargeError(
            f"the exact modulus of a complex root of degree {degree} is past the limit "
            f"of {MAX_COMPLEX_DEGREE}; its certified decimal is still available"
        )
    count = math.comb(degree, 2)
    bits = count + (degree - 1) * sum(map(abs, coefficients)).bit_length() + 1
    require("digits", count * bits // 30, "the minimal polynomial of this modulus")
    prime = next(p for p in spectrum.large_primes() if lead % p)
    modulus = fmpz(prime) ** (bits // 61 + 1)
    monic = [c * pow(lead, -1, modulus) % modulus for c in reversed(coefficients)]
    sums = [fmpz(degree)]
    for k in range(1, 2 * count + 1):
        earlier = sum(monic[i] * sums[k - i] for i in range(1, min(k, degree + 1)))
        sums.append(-(earlier + (k * monic[k] if k <= degree else 0)) % modulus)
    doubled = [(sums[k] ** 2 - sums[2 * k]) % modulus for k in range(count + 1)]
    found = [lead ** (degree - 1)]
    for k in range(1, count + 1):
        earlier = sum(found[k - i] * doubled[i] for i in range(1, k + 1))
        found.append(-earlier * pow(fmpz(2 * k), -1, modulus) % modulus)
    return fmpz_poly([c - modulus if 2 * c > modulus else c for c in reversed(found)])


# Formulas


def _formula(region: Region, factors: Sequence[FactorCoefficients]) -> sympy.Expr:
    """The largest modulus, without the roots that are proved never to have it."""
    field, terms = region.field, list[Contender]()
    for c, b, *higher in sorted((f for f in factors if len(f) <= 3), key=len, reverse=True):
        if not higher:
            terms += [Contender(field.quotient(sign * c, b)) for sign in (1, -1)]
            continue
        # Complex roots have the first modulus. Between real ones, it lies in the middle.
        middle, product = field.quotient(b, 2 * higher[0]), field.quotient(c, higher[0])
        discriminant = middle * middle - product
        terms.append(Contender(0 * middle, product, (-discriminant,)))
        terms += [Contender(sign * middle, discriminant) for sign in (1, -1)]
    formulas = [_of_higher_degree(region, factor) for factor in factors if len(factor) > 3]
    if terms or not formulas:
        formulas.append(maximum_of(region, terms or [Contender(field.quotient(0))]))
    return sympy.Max(*formulas, evaluate=False)


def _of_higher_degree(region: Region, factor: FactorCoefficients) -> sympy.Expr:
    """The largest modulus of a factor of degree 3 or more."""
    field, degree = region.field, len(factor) - 1
    if not any(map(field.reduce, factor[1:-1])):
        settled, unsettled = region.absolute(field.quotient(factor[0], factor[-1]))
        return (field.to_sympy(settled) + unsettled) ** sympy.Rational(1, degree)
    if integers := spectrum.in_integers(field, factor):
        vanishing = _vanishing_at_moduli(RATIONALS, _leading_roots(RATIONALS, [integers]))
        enclose = partial(_largest_modulus, RATIONALS, [integers])
        return algebraic.identify(fmpq_poly(vanishing), enclose).to_sympy()
    remedy = GIVE_VALUES if field.parameters else "ask for its decimal"
    raise NeedsValuesError(
        f"the second modulus has no formula: some eigenvalues are roots of a factor of degree "
        f"{degree}" + advice(remedy)
    )
