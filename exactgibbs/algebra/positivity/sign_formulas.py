"""Boolean combinations of conditions on the signs of polynomials.

>>> from exactgibbs.algebra.reals import ring_of
>>> x, y = ring_of(2).gens()
>>> both = all_of([has_sign(x - y, {1}), has_sign(2 * y - 2 * x, {0, 1})])
>>> both, negation(both)
(False, True)
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeAlias

from flint import fmpq_mpoly

from exactgibbs.algebra.functions import FunctionField
from exactgibbs.algebra.positivity.polynomials import Factor, Powers, Product
from exactgibbs.algebra.regions.constraints import ANY, Constraint, Signs, flipped
from exactgibbs.algebra.regions.points import Point, sign_at


@dataclass(frozen=True)
class Sign:
    """A product of powers has one of these signs. It counts as zero where a divisor is."""

    powers: Powers
    signs: Signs

    @property
    def constraint(self) -> Constraint:
        """The same condition on one polynomial."""
        factors = (factor.polynomial ** (2 - exponent % 2) for factor, exponent in self.powers)
        return Constraint(math.prod(factors), self.signs)


@dataclass(frozen=True)
class AllOf:
    parts: tuple[Formula, ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple[Formula, ...]


Formula: TypeAlias = bool | Sign | AllOf | AnyOf


def has_sign(value: fmpq_mpoly | Product, signs: Set[int]) -> Formula:
    """That a polynomial or a product has one of these signs."""
    product = value if isinstance(value, Product) else Product.of(value)
    if not product.scale:
        return 0 in signs
    allowed = frozenset(signs)
    return product_in(product.powers, allowed if product.scale > 0 else flipped(allowed))


def product_in(powers: Powers, signs: Signs) -> Formula:
    """That a product of powers has one of these signs."""
    if not powers or not signs or signs == ANY:
        return 1 in signs
    return Sign(powers, signs)


def all_of(formulas: Iterable[Formula]) -> Formula:
    """The conjunction, flat, with the conditions on one product merged."""
    return _joined(AllOf, formulas)


def any_of(formulas: Iterable[Formula]) -> Formula:
    """The disjunction, flat, with the conditions on one product merged."""
    return _joined(AnyOf, formulas)


def _joined(kind: type[AllOf | AnyOf], formulas: Iterable[Formula]) -> Formula:
    neutral = kind is AllOf
    parts: dict[object, Formula] = {}
    for formula in formulas:
        for part in formula.parts if isinstance(formula, kind) else [formula]:
            key = part.powers if isinstance(part, Sign) else part
            if isinstance(part, Sign) and isinstance(same := parts.get(key), Sign):
                signs = part.signs & same.signs if neutral else part.signs | same.signs
                part = product_in(part.powers, signs)
            if not isinstance(part, bool):
                parts[key] = part
            elif part != neutral:
                return part
    return kind(tuple(parts.values())) if len(parts) > 1 else next(iter(parts.values()), neutral)


def negation(formula: Formula) -> Formula:
    if isinstance(formula, bool):
        return not formula
    if isinstance(formula, Sign):
        return Sign(formula.powers, ANY - formula.signs)
    opposite = AnyOf if isinstance(formula, AllOf) else AllOf
    return opposite(tuple(map(negation, formula.parts)))


def rewritten(formula: Formula, change: Callable[[Sign], Formula]) -> Formula:
    """The formula with each of its conditions replaced."""
    if isinstance(formula, bool):
        return formula
    if isinstance(formula, Sign):
        return change(formula)
    return _joined(type(formula), (rewritten(part, change) for part in formula.parts))


def with_factors(formula: Formula, image: Callable[[Factor], Product]) -> Formula:
    """The formula with a product in the place of each factor."""

    def change(condition: Sign) -> Formula:
        # Only signs matter here. As nothing is divided by, no zero is lost by cancelling.
        product, divisors = Product.ONE, set()
        for factor, exponent in condition.powers:
            product *= image(factor).unsigned() ** abs(exponent)
            divisors |= {f for f, e in image(factor).powers if e * exponent < 0}
        powers = tuple((f, -e if f in divisors else e) for f, e in product.powers)
        return has_sign(Product(product.scale, powers), condition.signs)

    return rewritten(formula, change)


def signs_in(formula: Formula) -> Iterator[Sign]:
    """The conditions that a formula is made of."""
    if isinstance(formula, Sign):
        yield formula
    elif not isinstance(formula, bool):
        for part in formula.parts:
            yield from signs_in(part)


def factors_in(formula: Formula) -> list[Factor]:
    """Its polynomials, each once."""
    return list({factor: None for sign in signs_in(formula) for factor, _ in sign.powers})


def divisors_in(formula: Formula) -> set[Factor]:
    """Its polynomials that have a negative exponent somewhere."""
    return {f for sign in signs_in(formula) for f, exponent in sign.powers if exponent < 0}


def holds(formula: Formula, sign_of: Callable[[fmpq_mpoly], int]) -> bool:
    """Whether a formula is true at a point, given the sign of any polynomial there."""
    sign = cache(lambda factor: sign_of(factor.polynomial))

    def is_met(condition: Sign) -> bool:
        return math.prod(sign(f) ** abs(e) for f, e in condition.powers) in condition.signs

    return rewritten(formula, is_met) is True


def holds_at(formula: Formula, field: FunctionField, point: Point) -> bool:
    """The same at a point of a field's generators."""
    return holds(formula, partial(sign_at, field, point=point))
