"""Polynomials as the keys of dictionaries, and rational functions kept as products of them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from exactgibbs.algebra.reals import variables_of
from exactgibbs.budget import require, seconds_left

_FACTORED_UP_TO = 100_000
"""Terms. FLINT cannot be interrupted, and past this it may take longer than the whole budget."""


def coefficients_in(polynomial: fmpq_mpoly, variable: int) -> Iterator[fmpq_mpoly]:
    """The coefficient of each power of one variable, the constant first."""
    x = polynomial.context().gen(variable)
    while polynomial:
        polynomial, coefficient = divmod(polynomial, x)
        yield coefficient


def parts_by_degree(polynomial: fmpq_mpoly, variables: Iterable[int]) -> dict[int, fmpq_mpoly]:
    """Its terms, summed by their total degree in these variables."""
    parts = {0: polynomial}
    for k in set(variables).intersection(variables_of(polynomial)):
        x, earlier, parts = polynomial.context().gen(k), parts, {}
        for degree, part in earlier.items():
            seconds_left()
            for power, coefficient in enumerate(coefficients_in(part, k)):
                if coefficient:
                    parts[degree + power] = parts.get(degree + power, 0) + coefficient * x**power
    return parts


def with_value(
    polynomial: fmpq_mpoly, variable: int, top: fmpq_mpoly, bottom: fmpq_mpoly | int = 1
) -> fmpq_mpoly:
    """The value at `top / bottom`, times `bottom` to the degree in that variable."""
    total, power = 0 * polynomial, 1
    for coefficient in reversed(list(coefficients_in(polynomial, variable))):
        total, power = multiplied(total, top) + coefficient * power, power * bottom
    return total


class Factor:
    """A polynomial that is not constant, with coprime whole coefficients, the last one positive."""

    __slots__ = ("_hash", "polynomial")

    def __init__(self, polynomial: fmpq_mpoly) -> None:
        self.polynomial = polynomial
        last = len(polynomial) - 1
        self._hash = hash((last, polynomial.degrees(), polynomial.coefficient(last // 2)))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Factor) and self.polynomial == other.polynomial

    def __len__(self) -> int:
        return len(self.polynomial)

    @property
    def alone(self) -> Product:
        return Product(fmpq(1), ((self, 1),))

    def factored(self) -> Product:
        """The same as a product, of irreducible factors unless it is very long."""
        if self.polynomial.total_degree() == 1 or len(self) > _FACTORED_UP_TO:
            return self.alone
        seconds_left()
        content, factors = self.polynomial.factor()
        parts = (Product.of(factor) ** int(exponent) for factor, exponent in factors)
        return math.prod(parts, start=Product(fmpq(content), ()))


Powers: TypeAlias = tuple[tuple[Factor, int], ...]


@dataclass(frozen=True)
class Product:
    """A number times powers of distinct factors. Zero has no factors."""

    scale: fmpq
    powers: Powers

    ONE: ClassVar[Product]

    @classmethod
    def of(cls, polynomial: fmpq_mpoly) -> Product:
        """A polynomial as a multiple of at most one factor."""
        coefficients = polynomial.coeffs()
        if polynomial.is_constant():
            return cls(sum(coefficients, fmpq(0)), ())
        integers, denominator = fmpq_mat([coefficients]).numer_denom()
        content = fmpq(math.gcd(*map(int, integers.entries())), denominator)
        scale = content if coefficients[-1] > 0 else -content
        return cls(scale, ((Factor(polynomial / scale), 1),))

    @classmethod
    def sum(cls, terms: Iterable[Product], ring: fmpq_mpoly_ctx) -> Product:
        """The sum over a common denominator, with the factors that all terms share kept out."""
        terms = [term for term in terms if term.scale]
        exponents = [dict(term.powers) for term in terms]
        factors = {factor: None for own in exponents for factor in own}
        least = ((factor, min(own.get(factor, 0) for own in exponents)) for factor in factors)
        common = cls(fmpq(1), tuple((factor, e) for factor, e in least if e))
        rests = ((term * common**-1).expanded(ring) for term in terms)
        return common * cls.of(sum(rests, ring.constant(0)))

    def __mul__(self, other: Product) -> Product:
        exponents = dict(self.powers)
        for factor, exponent in other.powers:
            exponents[factor] = exponents.get(factor, 0) + exponent
        scale = self.scale * other.scale
        return Product(scale, tuple((f, e) for f, e in exponents.items() if e and scale))

    def __neg__(self) -> Product:
        return Product(-self.scale, self.powers)

    def __pow__(self, exponent: int) -> Product:
        powers = tuple((factor, e * exponent) for factor, e in self.powers if exponent)
        return Product(self.scale**exponent, powers)

    def unsigned(self) -> Product:
        """With its divisors as factors, which leaves its sign as it is."""
        return Product(self.scale, tuple((factor, abs(e)) for factor, e in self.powers))

    def expanded(self, ring: fmpq_mpoly_ctx) -> fmpq_mpoly:
        """Multiplied out. No exponent may be negative."""
        result = ring.constant(self.scale)
        for factor, exponent in sorted(self.powers, key=lambda power: len(power[0])):
            for _ in range(exponent):
                result = multiplied(result, factor.polynomial)
        return result


Product.ONE = Product(fmpq(1), ())


def multiplied(first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
    """The product, unless it is likely to be past the limits."""
    seconds_left()
    if first and second:
        degrees = [int(a + b) for a, b in zip(first.degrees(), second.degrees(), strict=True)]
        used, degree = sum(d > 0 for d in degrees), first.total_degree() + second.total_degree()
        monomials = min(math.prod(d + 1 for d in degrees), math.comb(int(degree) + used, used))
        # Like terms merge: products of laws were seen to keep a tenth of the pairs, or fewer.
        require("terms", min(monomials, len(first) * len(second) // 10), "a product")
    return first * second
