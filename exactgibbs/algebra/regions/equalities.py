"""Equalities among parameters. Each eliminates a name: its left side, or else its last name."""

from collections.abc import Collection, Iterable, Mapping

import sympy

from exactgibbs.algebra.fields import Element, Field
from exactgibbs.algebra.functions import FunctionField, field_of
from exactgibbs.algebra.names import name_of, names_in, substituted
from exactgibbs.algebra.regions.constraints import NONZERO, ZERO, Constraint
from exactgibbs.algebra.regions.points import find_point
from exactgibbs.errors import InputError, OutsideRegionError, Remedy, excerpt, passing

Eliminated = Mapping[str, sympy.Expr]
"""The value of each eliminated name, in terms of the names that are left."""

Equality = tuple[sympy.Expr, sympy.Expr]


def eliminate(
    equalities: Iterable[Equality], known: Eliminated, among: Collection[str] | None = None
) -> dict[str, sympy.Expr]:
    """What is known, with one more name eliminated for each equality that says something new.

    >>> p, q, r = sympy.symbols("p q r")
    >>> eliminate([(p + q + r, sympy.Integer(1)), (q, 2 * p)], {})
    {'r': 1 - 3*p, 'q': 2*p}
    """
    eliminated = dict(known)
    for left, right in equalities:
        sides = substituted(left, eliminated), substituted(right, eliminated)
        try:
            solved = _solved(*sides, among)
        except InputError as error:
            raise type(error)(f"{excerpt(f'{left} = {right}', 200)}: {error}") from None
        eliminated = {name: substituted(v, solved) for name, v in eliminated.items()} | solved
    return eliminated


def without(eliminated: Eliminated, expression: sympy.Expr) -> sympy.Expr:
    """An expression in the names that are left."""
    result = substituted(expression, eliminated)
    if result is not expression and result.has(sympy.zoo, sympy.nan):
        raise InputError(f"with the equalities, {excerpt(str(expression))} divides by zero")
    return result


def _solved(
    left: sympy.Expr, right: sympy.Expr, among: Collection[str] | None
) -> dict[str, sympy.Expr]:
    """One name and its value, or nothing if the equality always holds."""
    if left.is_Symbol and name_of(left) not in names_in(right) and among is None:
        return {name_of(left): right}
    field = field_of([left, right])
    gap = (field.element(left) - field.element(right)).numerator
    if not isinstance(field, FunctionField) or not field.variables(gap):
        if gap:
            raise OutsideRegionError("it contradicts the other equalities, or itself")
        return {}
    difference = field.polynomial(gap)
    used = [(field.generators[k].name, k) for k in field.variables(difference)]
    order = _names_as_written(left) + _names_as_written(right)
    for name in reversed(order):
        places = [k for other, k in used if other == name]
        if len(places) != 1 or (among is not None and name not in among):
            continue
        [k] = places
        if field.generators[k].rate is None and difference.degrees()[k] == 1:
            slope = difference.derivative(k)
            value = field.to_sympy(field.quotient(slope * field.ring.gen(k) - difference, slope))
            # Where a factor that has cancelled is zero, the equality holds whatever the name is.
            divisor = field.element(value).denominator
            if find_point(field, [Constraint(slope, ZERO), Constraint(divisor, NONZERO)]):
                case = excerpt(f"{name} = {value}", 200)
                raise InputError(f"it holds in several cases; give one at a time, such as {case!r}")
            return {name: value}
    raise InputError("it is linear in none of its names; write it as in 'q = 1 - p'")


def _names_as_written(expression: sympy.Expr) -> list[str]:
    """The parser keeps the order of the text, and SymPy sorts by name."""
    names = names_in(expression)
    found = (name_of(part) for part in sympy.preorder_traversal(expression) if part.is_Symbol)
    return [name for name in found if name in names]


def mending_equality(field: Field, total: Element) -> Remedy:
    """The advice to assume that a sum is 1, if that would eliminate a name. Else an empty one."""
    formula = field.to_sympy(total)
    equality = f"{formula} = 1"
    if len(names_in(formula)) < 2 or len(equality) > 200:
        return Remedy()
    try:
        eliminate([(formula, sympy.S.One)], {})
    except InputError:
        return Remedy()
    return passing("assume", equality)
