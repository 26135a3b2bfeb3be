"""Carrying weights from one field to another: a substitution, or a move to a larger field."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import sympy

from exactgibbs.algebra.fields import Element, Field, Weight
from exactgibbs.algebra.functions import FunctionField
from exactgibbs.algebra.parsing.expressions import MAX_DIGITS
from exactgibbs.algebra.regions.constraints import Constraint
from exactgibbs.budget import require


@dataclass(frozen=True)
class FieldMap:
    """The map between fields that sends each variable of `source` to its image in `target`."""

    source: Field
    target: Field
    images: Sequence[Element]
    vanishing: frozenset[str] = frozenset()
    """Polynomials, as text, that are sent to zero although no substitution makes them so."""

    @classmethod
    def into(
        cls, source: Field, target: Field, images: Iterable[sympy.Expr] | None = None
    ) -> FieldMap:
        """Send the variables to these expressions, by default to what they already stand for."""
        expressions = source.expressions if images is None else images
        return cls(source, target, [target.element(expression) for expression in expressions])

    @classmethod
    def identity(cls, field: Field) -> FieldMap:
        """The map that leaves a field as it is."""
        return cls.into(field, field)

    @property
    def changes_nothing(self) -> bool:
        """Whether every weight of the source is already a weight of the target."""
        return not self.images or (self.source is self.target and not self.vanishing)

    def __call__(self, weight: Weight) -> Element:
        if not isinstance(self.source, FunctionField):
            return self.target.quotient(weight)
        polynomial = self.source.polynomial(weight)
        if self.vanishing and str(polynomial) in self.vanishing:
            return self.target.quotient(0)
        if self.source is self.target:
            return self.target.quotient(polynomial)
        if polynomial.is_constant():
            return self.target.element(polynomial.leading_coefficient())
        used = [(self.images[k], k, int(d)) for k, d in enumerate(polynomial.degrees()) if d > 0]
        require("digits", sum(d * _digits(image) for image, _, d in used), "this substitution")
        tops = [_scaled_powers(image, degree) for image, _, degree in used]
        scale = math.lcm(*(int(c.denominator) for c in polynomial.coeffs()))
        top: Weight = 0
        for exponents, coefficient in polynomial.terms():
            factors = (powers[exponents[k]] for powers, (_, k, _) in zip(tops, used, strict=True))
            top += math.prod(factors, start=(coefficient * scale).numerator)
        return self.target.quotient(top, math.prod((powers[0] for powers in tops), start=scale))

    def weights(self, weights: Iterable[Weight]) -> list[Weight]:
        """Weights of the target that are in the same proportions as the images."""
        return self.target.clear([self(weight) for weight in weights])[0]

    def constraint(self, constraint: Constraint) -> Constraint:
        """The same constraint, on a weight that has the sign of its image."""
        image = self(constraint.polynomial)
        return Constraint(self.target.reduce(image.numerator * image.denominator), constraint.signs)

    def then(self, other: FieldMap) -> FieldMap:
        """This map followed by another."""
        images = [other(image.numerator) / other(image.denominator) for image in self.images]
        return FieldMap(self.source, other.target, images, self.vanishing)


def _scaled_powers(image: Element, degree: int) -> list[Weight]:
    """The powers of a fraction up to `degree`, over the denominator of the last."""
    return [image.numerator**e * image.denominator ** (degree - e) for e in range(degree + 1)]


def _digits(image: Element) -> int:
    return min(MAX_DIGITS, len(str(image.numerator)) + len(str(image.denominator)))
