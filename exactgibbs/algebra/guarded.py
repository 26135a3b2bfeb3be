"""A formula that is guarded by the condition under which it is right, and the way back."""

import sympy
from sympy.logic.boolalg import Boolean


def guarded(formula: sympy.Expr, condition: Boolean) -> sympy.Expr:
    """The formula where the condition holds, and `nan` elsewhere."""
    if condition is sympy.true:
        return formula
    return sympy.Piecewise((formula, condition), evaluate=False)


def is_guarded(value: object) -> bool:
    """Whether a value is one formula under a condition, with no other branch."""
    return isinstance(value, sympy.Piecewise) and len(value.args) == 1


def has_part(expression: sympy.Basic, kinds: type | tuple[type, ...]) -> bool:
    """As SymPy's `has` with classes, but faster. It is asked of every entry."""
    parts = [expression]
    for part in parts:
        if isinstance(part, kinds):
            return True
        parts += part.args
    return False


def plain(value: sympy.Basic) -> sympy.Basic:
    """A number, a relation or a matrix without its guards: the formula on the generic part.

    >>> p = sympy.Symbol("p")
    >>> plain(guarded(1 / (2 - p), p > 0)), condition_of(2 * guarded(1 / (2 - p), p > 0))
    (1/(2 - p), p > 0)
    """
    if is_guarded(value):
        return value.args[0].expr
    if not isinstance(value, sympy.Basic) or not has_part(value, sympy.Piecewise):
        return value
    return value.replace(is_guarded, lambda part: part.args[0].expr)


def condition_of(value: sympy.Basic) -> Boolean:
    """The condition under which all guards in a value hold: true if it has none."""
    parts = filter(is_guarded, value.atoms(sympy.Piecewise))
    return sympy.And(*(part.args[0].cond for part in parts))
