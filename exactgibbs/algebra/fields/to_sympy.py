"""FLINT polynomials as SymPy expressions: in lowest terms, factored, in the caller's symbols."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import filterfalse

import sympy
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpz

from exactgibbs.algebra.fields.field import RATIONALS
from exactgibbs.algebra.fields.generators import FieldGenerator, NumberField
from exactgibbs.algebra.fields.polynomials import cancelled
from exactgibbs.algebra.fields.sympy_bridge import (
    canonical_order,
    number_rank,
    ordered_product,
    ordered_sum,
    ordered_term,
)
from exactgibbs.budget import require, seconds_left

_FACTORED_UP_TO = 48
"""Terms, and degree. Past that, factoring in full adds a third to the time of a solve, or more."""

_MOST_TERMS_OF_PRODUCT = 3000
"""A longer polynomial is factored if it is a product of short ones, as a rising factorial is."""
_SMALL_PRIMES = fmpz.primorial_ui(500)

BYTES_PER_TERM = 800
"""SymPy's, as measured."""

_MOST_REMEMBERED = 20_000
"""So many ranked monomials take about ten megabytes."""

_NO_NUMBER = 9
"""The rank of a product that starts with a power: after that of every number."""

Monomial = tuple[int, ...]
Monomials = list[Monomial]
RankedPowers = tuple[list[int], list[sympy.Expr]]
Terms = tuple[Monomials, list[int]]
"""A polynomial with integer coefficients: the exponents of each term, and its coefficient."""


class Exporter:
    """Writes the polynomials of one function field, and remembers what it has written."""

    def __init__(self, generators: list[FieldGenerator], numbers: NumberField) -> None:
        self.generators, self.numbers = generators, numbers
        self._is_rational = numbers.root.degree == 1
        self._plain = self._is_rational and all(g.rate is None for g in generators)
        self._power = cache(lambda k, exponent: generators[k].power(exponent))
        self._ranking: tuple[dict[tuple[int, int], int], dict[Monomial, RankedPowers]] = {}, {}
        """For each generator and exponent met so far, the place of that power in SymPy's order;
        and the monomials that have been ranked by it. Those of one answer are mostly the same."""
        self._denominator: tuple[fmpq_mpoly, tuple[fmpq, list[sympy.Expr]]] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Exporter, (self.generators, self.numbers)

    def fraction(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> sympy.Expr:
        """The quotient of two polynomials that are coprime over the rationals."""
        if not (top.is_constant() and bottom.is_constant()):
            seconds_left()
            bytes_per_term = BYTES_PER_TERM + 40 * len(self.generators)
            require("megabytes", (len(top) + len(bottom)) * bytes_per_term // 10**6, "this formula")
        if self.numbers.root.degree > 1 and not bottom.is_constant():
            top, bottom = cancelled(top, bottom, self.numbers.root)
        last = self._denominator  # Read once, since another thread may replace it.
        if last is None or last[0] != bottom:
            last = self._denominator = bottom, self._factored(bottom, -1)
        below, divisors = last[1]
        above, written = self._factored(top, 1, None if divisors else below)
        coefficient, parts = RATIONALS.to_sympy(above / below), written + divisors
        if not self._plain or len(parts) < (1 if coefficient == 1 else 2):
            return sympy.Mul(coefficient, *parts)
        # Coprime factors have nothing to merge, and looking would hash every term.
        parts.sort(key=canonical_order)
        return ordered_product(parts if coefficient == 1 else [coefficient, *parts])

    def _factored(
        self, polynomial: fmpq_mpoly, sign: int, content_wanted: fmpq | None = None
    ) -> tuple[fmpq, list[sympy.Expr]]:
        """The rational content, and the factors to the power `sign`, with integer coefficients.

        A lone sum is scaled to leave `content_wanted`, or SymPy would multiply it out slowly.
        """
        if polynomial.is_constant():
            return sum(polynomial.coeffs(), fmpq(0)), []
        if not any(degree > 0 for degree in polynomial.degrees()[1:]):
            return fmpq(1), [self.expanded(polynomial)]
        content, factors = self._factors(polynomial)
        written = []
        for factor, exponent in factors:
            scale, terms = _primitive(self._in_basis(factor))
            content *= scale**exponent
            if content_wanted and self._is_rational and len(factors) == exponent == 1:
                return content_wanted, [self._sum(terms, content / content_wanted)]
            base, power = self._sum(terms), sympy.Integer(sign * int(exponent))
            is_final = self._plain or (self._is_rational and base.is_Add)
            written.append(base if power == 1 else sympy.Pow(base, power, evaluate=not is_final))
        return content, written

    def _factors(self, polynomial: fmpq_mpoly) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
        """Of a long polynomial, only the factors `p` and `1 - p` are sought, unless it is plainly
        a product of short ones. Numbers stay whole."""
        degrees, ring = polynomial.degrees(), polynomial.context()
        variables = [k for k, g in enumerate(self.generators, 1) if g.symbol and degrees[k] > 0]
        is_short = max(len(polynomial), polynomial.total_degree()) <= _FACTORED_UP_TO
        if variables and (is_short or _has_only_short_factors(polynomial)):
            content, factors = polynomial.factor()
            numbers = [f**e for f, e in factors if not any(f.degrees()[k] for k in variables)]
            factors = [(f, e) for f, e in factors if any(f.degrees()[k] for k in variables)]
            rest = math.prod(numbers, start=ring.constant(1))
        else:
            content, (rest, factors) = fmpq(1), _without_plain_factors(polynomial, variables)
        if rest.is_constant():
            return content * rest.leading_coefficient(), factors
        return content, [*factors, (rest, 1)]

    def _in_basis(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """The same, with the exponent of variable 0 as a place in the number field's basis."""
        if self.numbers.root.degree == 1:
            return polynomial
        terms: dict[tuple[int, ...], fmpq] = defaultdict(fmpq)
        powers = self.numbers.basis[1]
        minimal = self.numbers.root.minimal_polynomial(polynomial.context().gen(0))
        for (k, *exponents), coefficient in (polynomial % minimal).terms():
            for place, part in enumerate(powers[k]):
                terms[place, *exponents] += coefficient * part
        return polynomial.context().from_dict(terms)

    def expanded(self, polynomial: fmpq_mpoly) -> sympy.Expr:
        """A polynomial as a sum of terms."""
        polynomial = self._in_basis(polynomial)
        return self._general_sum(polynomial.monoms(), map(RATIONALS.to_sympy, polynomial.coeffs()))

    def _general_sum(
        self, monomials: Monomials, coefficients: Iterable[sympy.Rational | int]
    ) -> sympy.Expr:
        terms = []
        for exponents, coefficient in zip(monomials, coefficients, strict=True):
            for part in sympy.Add.make_args(self.numbers.basis[0][exponents[0]]):
                terms.append(sympy.Mul(coefficient, part, *self._powers(exponents)))
        return sympy.Add(*terms)

    def _powers(self, exponents: tuple[int, ...]) -> list[sympy.Expr]:
        return [self._power(k, e) for k, e in enumerate(map(int, exponents[1:])) if e]

    def _sum(self, terms: Terms, scale: fmpq | None = None) -> sympy.Expr:
        """What `sympy.Add` would make of the scaled terms, without its search for like terms.

        SymPy's canonical order is the constant, then lone powers, then products by length and
        then factor by factor, then lone exponentials. Ranking the factors once makes that a sort of
        tuples of numbers.
        """
        monomials, coefficients = terms
        if not self._is_rational:
            return self._general_sum(monomials, coefficients)
        keyed: list[tuple[float, int, int, int, list[int], sympy.Expr]] = []
        top, bottom = (1, 1) if scale is None else (int(scale.p), int(scale.q))
        for (order, powers), c in zip(self._ranked_powers(monomials), coefficients, strict=True):
            common = math.gcd(bottom, c)
            p, q = top * (c // common), bottom // common
            if p == q and powers:
                term = ordered_product(powers)
                keyed.append(
                    (math.inf if term.is_Function else len(order), _NO_NUMBER, 0, 0, order, term)
                )
            else:
                term = ordered_term(p, q, powers)
                keyed.append((len(order) + 1, number_rank(p, q), p, q, order, term))
        return ordered_sum([term[-1] for term in sorted(keyed)])

    def _ranked_powers(self, monomials: Monomials) -> list[RankedPowers]:
        """For each monomial, the ranks of its powers in order, and those powers."""
        ranks, ranked = self._ranking
        fresh = list(filterfalse(ranked.__contains__, monomials))
        columns = list(zip(*fresh, strict=True))[1:]
        met = {(k, int(e)) for k, column in enumerate(columns) for e in set(column) if e}
        if (new := met - ranks.keys()) or len(ranked) > _MOST_REMEMBERED:  # SymPy compares slowly.
            known = sorted([*ranks, *sorted(new)], key=lambda x: canonical_order(self._power(*x)))
            ranks, ranked = self._ranking = {x: k for k, x in enumerate(known)}, {}
            fresh = monomials
        powers = [self._power(*x) for x in ranks]
        for monomial in fresh:
            order = sorted([ranks[x] for x in enumerate(map(int, monomial[1:])) if x[1]])
            ranked[monomial] = order, [powers[k] for k in order]
        return list(map(ranked.__getitem__, monomials))


def _has_only_short_factors(polynomial: fmpq_mpoly) -> bool:
    """Whether it seems so: its value at a small point is then a product of small primes."""
    if len(polynomial) > _MOST_TERMS_OF_PRODUCT:
        return False
    value = abs(polynomial(*range(29, 29 + 12 * polynomial.context().nvars(), 12)).p)
    return bool(value > 2**40 and not pow(_SMALL_PRIMES, value.bit_length(), value))


def _without_plain_factors(
    polynomial: fmpq_mpoly, variables: list[int]
) -> tuple[fmpq_mpoly, list[tuple[fmpq_mpoly, int]]]:
    """What is left without the powers of each x and x - 1, and those powers."""
    ring, lowest, factors = polynomial.context(), polynomial.term_content().degrees(), []
    vanishes_at_ones = not polynomial(*[1] * ring.nvars())
    for k in variables:
        x, ones = ring.gen(k), 0
        while vanishes_at_ones and not polynomial.subs({k: 1}):
            polynomial, ones = polynomial / (x - 1), ones + 1
        if lowest[k]:
            polynomial = polynomial / x ** lowest[k]
        factors += [(factor, e) for factor, e in [(x, lowest[k]), (x - 1, ones)] if e]
    return polynomial, factors


def _primitive(polynomial: fmpq_mpoly) -> tuple[fmpq, Terms]:
    """The content, and what is left. Its sign makes a constant term positive, as in `1 - p`."""
    monomials = polynomial.monoms()
    integers, denominator = fmpq_mat([polynomial.coeffs()]).numer_denom()
    coefficients = list(map(int, integers.entries()))
    common = math.gcd(*coefficients)
    if coefficients[0 if any(monomials[-1]) else -1] < 0:
        common = -common
    return fmpq(common, denominator), (monomials, [c // common for c in coefficients])
