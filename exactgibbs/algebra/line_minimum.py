"""The exact minimum of a rational function of one variable.

The line is cut where the derivative, the denominator or a constraint vanishes. The function is
monotone between cuts, so its infimum is a value at a cut, or a limit at a cut or at infinity.
"""

from collections.abc import Iterator
from typing import TypeAlias

import sympy
from flint import fmpq_mpoly

from exactgibbs.algebra import reals
from exactgibbs.algebra.fields import Element
from exactgibbs.algebra.functions import FunctionField
from exactgibbs.algebra.reals import Root
from exactgibbs.algebra.regions.constraints import Constraint
from exactgibbs.algebra.regions.points import cut_line, meets, sign_at

Place: TypeAlias = Root | sympy.Expr
"""A point of the line, or one of its two infinite ends."""


def line_minimum(
    field: FunctionField, function: Element, constraints: list[Constraint], k: int
) -> tuple[sympy.Expr, Place, bool]:
    """The infimum over variable k, the leftmost place for it, and whether it is taken there."""
    candidates = list(_candidates(field, function, constraints, k))
    values = {value for value, _, _ in candidates}
    least = None if None in values else reals.in_order({v for v in values if v})[0][0]
    _, place, attained = max((c for c in candidates if c[0] == least), key=lambda c: c[2])
    return least.to_sympy() if least else -sympy.oo, place, attained


def _candidates(
    field: FunctionField, function: Element, constraints: list[Constraint], k: int
) -> Iterator[tuple[Root | None, Place, bool]]:
    """From left to right: a value (None for minus infinity), its place, whether it is taken."""
    top, bottom = field.parts(function)
    slope = field.reduce(top.derivative(k) * bottom - top * bottom.derivative(k))
    roots, gaps = cut_line(field, [slope, *(polynomial for polynomial, _ in constraints)], k)

    def at_root(root: Root) -> tuple[Root | None, Place, bool]:
        finite = sign_at(field, bottom, {k: root}) != 0
        value = reals.value_at(top, field.theta | {k: root}, bottom) if finite else None
        return value, root, meets(field, constraints, {k: root})

    for i, gap in enumerate(gaps):
        if meets(field, constraints, {k: gap}):
            direction = sign_at(field, slope, {k: gap})
            end = i - 1 if direction > 0 else i
            if direction == 0:
                yield at_root(Root.of(gap))
            elif 0 <= end < len(roots):
                yield at_root(roots[end])
            else:
                yield _at_infinity(field, top, bottom, k), -direction * sympy.oo, False
        if i < len(roots) and meets(field, constraints, {k: roots[i]}):
            yield at_root(roots[i])


def _at_infinity(field: FunctionField, top: fmpq_mpoly, bottom: fmpq_mpoly, k: int) -> Root | None:
    """The limit of a function that falls all the way out."""
    degree = bottom.degrees()[k]
    if top.degrees()[k] > degree:
        return None
    for _ in range(degree):
        top, bottom = top.derivative(k), bottom.derivative(k)
    return reals.value_at(top, field.theta, bottom)
