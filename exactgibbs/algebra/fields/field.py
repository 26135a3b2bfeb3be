"""Exact fields, and what the library may ask of their weights and elements.

Most work is done on *weights*: integers, or polynomials, that share one denominator. They need
no gcd at each step. An *element* is a single reduced fraction, for formulas that divide. Both
support Python's arithmetic operators, and an `int` is a weight of every field.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import lru_cache
from random import Random
from typing import Any, Protocol, TypeAlias

import sympy
from flint import fmpq, fmpq_mpoly, fmpz

from exactgibbs.algebra.fields.sympy_bridge import coprime_fraction
from exactgibbs.algebra.formulas import name_of
from exactgibbs.algebra.parsing.numbers import Cell
from exactgibbs.budget import require, seconds_left, timed
from exactgibbs.plumbing import signum

Operand: TypeAlias = Any
"""Another weight. No narrower type lets `int` be one, since its own operators take only `int`."""


class Weight(Protocol):
    """An `int`, an `fmpz` or, in a function field, an `fmpq_mpoly`."""

    def __add__(self, other: Operand, /) -> Weight: ...
    def __radd__(self, other: int, /) -> Weight: ...
    def __sub__(self, other: Operand, /) -> Weight: ...
    def __rsub__(self, other: int, /) -> Weight: ...
    def __mul__(self, other: Operand, /) -> Weight: ...
    def __rmul__(self, other: int, /) -> Weight: ...
    def __pow__(self, exponent: int, /) -> Weight: ...
    def __neg__(self) -> Weight: ...
    def __bool__(self) -> bool: ...

    # These are for code that has made sure that the field is the rationals.
    def __index__(self) -> int: ...
    def __hash__(self) -> int: ...
    def __abs__(self) -> Weight: ...
    def __floordiv__(self, other: Operand, /) -> Weight: ...
    def __rfloordiv__(self, other: int, /) -> Weight: ...
    def __mod__(self, other: Operand, /) -> Weight: ...
    def __rmod__(self, other: int, /) -> Weight: ...
    def __lshift__(self, bits: int, /) -> Weight: ...
    def __lt__(self, other: Operand, /) -> bool: ...
    def __le__(self, other: Operand, /) -> bool: ...
    def __gt__(self, other: Operand, /) -> bool: ...
    def __ge__(self, other: Operand, /) -> bool: ...
    def bit_length(self) -> int: ...


class Element(Protocol):
    """A reduced fraction of two weights: an `fmpq` or a `RationalFunction`."""

    @property
    def numerator(self) -> Weight: ...
    @property
    def denominator(self) -> Weight: ...
    def __add__(self, other: Element | Weight, /) -> Element: ...
    def __radd__(self, other: int, /) -> Element: ...
    def __sub__(self, other: Element | Weight, /) -> Element: ...
    def __rsub__(self, other: int, /) -> Element: ...
    def __mul__(self, other: Element | Weight, /) -> Element: ...
    def __rmul__(self, other: int, /) -> Element: ...
    def __truediv__(self, other: Element | Weight, /) -> Element: ...
    def __rtruediv__(self, other: int, /) -> Element: ...
    def __pow__(self, exponent: int, /) -> Element: ...
    def __neg__(self) -> Element: ...
    def __bool__(self) -> bool: ...
    def __eq__(self, other: object, /) -> bool: ...

    # With a parameter in them, these raise `NeedsValuesError`.
    def __lt__(self, other: Element | Weight, /) -> bool: ...
    def __gt__(self, other: Element | Weight, /) -> bool: ...


Ratio: TypeAlias = tuple[Weight, Weight]
"""A numerator and a denominator that need not be in lowest terms."""

MEGABYTE = 8 * 10**6
"""In bits."""
PRIME = 2**31 - 1
_PAIRS_AT_ONCE = 2_000_000
"""A product of polynomials with so many pairs of terms takes about a tenth of a second."""


@lru_cache(2**12)
def inverse(residue: int) -> int:
    """The inverse modulo `PRIME`, or 0 for 0."""
    return pow(residue, -1, PRIME) if residue else 0


@lru_cache
def _plain_point(dimension: int) -> list[int]:
    return Random(0).choices(range(2, 2**24), k=dimension)


def times(first: Weight, second: Weight) -> Weight:
    """The product of two weights that may both be long, within the limits of time and terms.

    FLINT cannot be interrupted, and aborts when memory runs out. So a long polynomial is multiplied
    by a few terms at a time, unless its degrees leave room for only a short product.
    """
    are_polynomials = isinstance(first, fmpq_mpoly) and isinstance(second, fmpq_mpoly)
    product: Weight = _product_in_parts(first, second) if are_polynomials else first * second
    return product


def _product_in_parts(first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
    if (pairs := len(first) * len(second)) < _PAIRS_AT_ONCE // 100:
        return first * second
    seconds_left()
    degrees = zip(first.degrees(), second.degrees(), strict=True)
    if pairs < _PAIRS_AT_ONCE or math.prod(a + b + 1 for a, b in degrees) < _PAIRS_AT_ONCE:
        return first * second
    short, long = sorted((first, second), key=len)
    ring, step, total = short.context(), 1 + _PAIRS_AT_ONCE // len(long), 0 * short
    with timed():
        for start in range(0, len(short), step):
            places = range(start, min(start + step, len(short)))
            total += long * ring.from_dict(
                {short.monomial(k): short.coefficient(k) for k in places}
            )
            require("terms", len(total), "a product of polynomials")
            seconds_left()
    return total


class Field(ABC):
    """The arithmetic that differs between rational and symbolic entries."""

    parameters: tuple[sympy.Symbol, ...] = ()
    is_symbolic = True
    """Whether weights are polynomials: in parameters, or in roots and powers of e."""

    @property
    def expressions(self) -> list[sympy.Expr]:
        """What each variable of a weight stands for."""
        return []

    @property
    def names(self) -> set[str]:
        """Those of its parameters."""
        return set(map(name_of, self.parameters))

    def variables(self, weight: Weight) -> list[int]:
        """The generators in a weight that vary with a parameter."""
        return []

    def sign_of(self, weight: Weight) -> int:
        """The sign of a weight that holds no parameter."""
        return self.sign(self.quotient(weight))

    @abstractmethod
    def element(self, cell: Cell) -> Element:
        """The element that a cell stands for."""

    @abstractmethod
    def quotient(self, numerator: Weight, denominator: Weight = 1) -> Element:
        """The element that is one weight over another."""

    @abstractmethod
    def reduce(self, weight: Weight) -> Weight:
        """A form of the weight that is false exactly when the weight is zero."""

    @abstractmethod
    def gcd(self, weights: Iterable[Weight]) -> Weight:
        """A greatest common divisor."""

    @abstractmethod
    def lcm(self, weights: Iterable[Weight]) -> Weight:
        """A least common multiple."""

    @abstractmethod
    def divide(self, weight: Weight, divisor: Weight) -> Weight:
        """A division that is known to be exact."""

    @abstractmethod
    def sign(self, element: Element) -> int:
        """-1, 0 or 1. Raises `NeedsValuesError` if the element holds a parameter."""

    @abstractmethod
    def ratios(
        self, weights: Collection[Weight], total: Weight, factor: Weight = 1
    ) -> list[sympy.Expr]:
        """`factor * weight / total` for each weight, as SymPy numbers in lowest terms."""

    def to_sympy(self, element: Element) -> sympy.Expr:
        """An element as a SymPy number or expression."""
        return self.ratios([element.numerator], element.denominator)[0]

    def clear(self, elements: Sequence[Element]) -> tuple[list[Weight], Weight]:
        """The elements as weights over one denominator."""
        denominators = [element.denominator for element in elements]
        common = self.lcm(denominators)
        self.require_room(len(elements), common)
        factors = zip(elements, (self.divide(common, d) for d in denominators), strict=True)
        return [self.reduce(element.numerator * factor) for element, factor in factors], common

    def key(self, weight: Weight) -> Hashable:
        """What stands for a weight in a dictionary. Polynomials cannot be hashed."""
        return str(weight)

    def residue(self, weight: Weight) -> int:
        """A weight modulo `PRIME`, with its variables at values that have nothing special about
        them. Sums and products carry over, so equal expressions have equal residues."""
        if not isinstance(weight, fmpq_mpoly):
            return int(weight % PRIME)
        value = weight(*_plain_point(weight.context().nvars()))
        return int(value.p % PRIME) * inverse(int(value.q % PRIME)) % PRIME

    def bits(self, weight: Weight) -> int:
        """Roughly the memory that a weight takes. Coefficients grow in step with the degree."""
        if isinstance(weight, int | fmpz):
            return int(weight.bit_length())
        polynomial: fmpq_mpoly = weight
        exponents, degree = int(polynomial.context().nvars()), int(polynomial.total_degree())
        return len(polynomial) * (128 + 8 * exponents + 2 * degree)

    def require_room(self, count: int, weight: Weight) -> None:
        """Refuse an answer that would hold so many weights of this size, before it is made."""
        if count > 100 or self.is_symbolic:
            megabytes = count * self.bits(weight) // MEGABYTE
            require("megabytes", megabytes, "this exact answer, at the least,")


_SMALL = 2**256
"""Python's integers beat a call into FLINT below this size, and lose above it."""


class Rationals(Field):
    """The rational numbers: weights are integers."""

    is_symbolic = False

    def __reduce__(self) -> str:
        return "RATIONALS"

    def element(self, cell: Cell) -> fmpq:
        return fmpq(cell.numerator, cell.denominator)

    quotient = staticmethod(fmpq)

    def reduce(self, weight: Weight) -> Weight:
        return weight

    def gcd(self, weights: Iterable[Weight]) -> Weight:
        divisor = 0
        for weight in weights:
            common = fmpz(divisor).gcd(weight) if divisor > _SMALL else math.gcd(divisor, weight)
            if (divisor := common) == 1:
                break
        return divisor

    def lcm(self, weights: Iterable[Weight]) -> Weight:
        multiple = 1
        for weight in weights:
            if multiple % weight:
                is_long = multiple > _SMALL
                multiple = fmpz(multiple).lcm(weight) if is_long else math.lcm(multiple, weight)
        return multiple

    def divide(self, weight: Weight, divisor: Weight) -> Weight:
        return weight // divisor

    def sign(self, element: Element) -> int:
        return signum(element)

    def clear(self, elements: Sequence[fmpq]) -> tuple[list[Weight], Weight]:
        denominators = [element.q for element in elements]
        common = self.lcm(denominators)
        self.require_room(len(elements), common)
        weights = [e.p * (common // q) for e, q in zip(elements, denominators, strict=True)]
        return (weights, common) if common > _SMALL else (list(map(int, weights)), int(common))

    def key(self, weight: Weight) -> Hashable:
        return int(weight)

    def residue(self, weight: Weight) -> int:
        return int(weight % PRIME)

    def bits(self, weight: Weight) -> int:
        return int(weight.bit_length())

    def to_sympy(self, element: Element) -> sympy.Expr:
        return coprime_fraction(int(element.numerator), int(element.denominator))

    def ratios(
        self, weights: Collection[Weight], total: Weight, factor: Weight = 1
    ) -> list[sympy.Expr]:
        if factor != 1:
            scale = fmpq(factor, total)
            factor, total = scale.numerator, scale.denominator
        factor = int(factor)
        if total < 0:
            factor, total = -factor, -total
        total = int(total)
        if total > _SMALL and len(weights) > 1 and any(abs(weight) > _SMALL for weight in weights):
            return _reduced(weights, total, factor, _cancellable(weights, total))
        if len(weights) > 16 and len(distinct := set(weights)) < len(weights):
            found = dict(zip(distinct, _reduced(distinct, total, factor, total), strict=True))
            return [found[weight] for weight in weights]
        return _reduced(weights, total, factor, total)


def _reduced(weights: Iterable[Weight], total: int, factor: int, shared: int) -> list[sympy.Expr]:
    """The fractions, given a divisor of the total that holds all that can cancel."""
    denominators, ratios = {1: total}, []
    gcd = math.gcd if shared.bit_length() < 1000 else _large_gcd
    for weight in map(int, weights):
        if (common := gcd(shared, weight) if weight else total) != 1:
            weight //= common
            if common not in denominators:
                denominators[common] = total // common
        ratios.append(coprime_fraction(weight * factor, denominators[common]))
    return ratios


def _cancellable(weights: Iterable[Weight], total: int) -> int:
    """One gcd with the product of all weights finds every factor of the total that can cancel."""
    modulus, product = fmpz(total), fmpz(1)
    for weight in filter(None, weights):
        product = product * weight % modulus
    return int(modulus.gcd(product))


def _large_gcd(a: int, b: int) -> int:
    return int(fmpz(a).gcd(b)) if abs(b) > _SMALL else math.gcd(a, b)


RATIONALS = Rationals()
