"""SymPy formulas as users get them: parameters by name, and the condition that guards a formula."""

from collections.abc import Iterable, Mapping
from itertools import count
from operator import is_

import sympy
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.parsing.expressions import parameter_name

CHOICES = sympy.Min, sympy.Max, sympy.Abs
"""Functions that are one of several formulas. A region may decide which."""


def name_of(symbol: sympy.Symbol) -> str:
    """The name by which a parameter is known, whatever its spelling and its own assumptions."""
    return parameter_name(symbol.name)


def names_in(*expressions: sympy.Basic) -> set[str]:
    """The names of the parameters in some expressions."""
    return {name_of(symbol) for expression in expressions for symbol in expression.free_symbols}


def fresh_symbol(name: str, taken: Iterable[sympy.Symbol | str]) -> sympy.Symbol:
    """A symbol with this name or, if a user has it in any spelling, with a number added.

    >>> fresh_symbol("beta", ["p"]), fresh_symbol("beta", [sympy.Symbol("β"), "beta1"])
    (beta, beta2)
    """
    names = {parameter_name(str(other)) for other in taken}
    candidates = (f"{name}{k or ''}" for k in count())
    return sympy.Symbol(next(free for free in candidates if parameter_name(free) not in names))


def substituted(expression: sympy.Basic, values: Mapping[str, sympy.Expr]) -> sympy.Basic:
    """An expression with values for its parameters, by name. A `CRootOf` keeps its own variable.

    >>> x = sympy.Symbol("x")
    >>> substituted(x * sympy.CRootOf(x**3 - x - 1, 0), {"x": sympy.Integer(2)})
    2*CRootOf(x**3 - x - 1, 0)
    """
    if expression.is_Symbol:
        return values.get(name_of(expression), expression)
    if not values or isinstance(expression, sympy.CRootOf):
        return expression
    parts = [substituted(part, values) for part in expression.args]
    if all(map(is_, parts, expression.args)):
        return expression
    if isinstance(expression, CHOICES):
        if any(part.has(sympy.nan, sympy.zoo) for part in parts):
            return sympy.nan
        for k, part in enumerate(parts):
            if part.is_number and not part.is_comparable and part.equals(0):
                parts[k] = sympy.S.Zero  # SymPy cannot compare a zero that is written otherwise.
        if any(part.free_symbols for part in parts):  # SymPy would take them for complex.
            return expression.func(*parts, evaluate=False)
    return expression.func(*parts)


def guarded(formula: sympy.Expr, condition: Boolean) -> sympy.Expr:
    """The formula where the condition holds, and `nan` elsewhere."""
    if condition is sympy.true:
        return formula
    if is_guarded(formula):
        formula, condition = unguarded(formula), formula.args[0].cond & condition
    return sympy.Piecewise((formula, condition), evaluate=False)


def is_guarded(value: object) -> bool:
    """Whether a value is one formula under a condition, with no other branch."""
    return isinstance(value, sympy.Piecewise) and len(value.args) == 1


def unguarded(formula: sympy.Expr) -> sympy.Expr:
    """A formula without the guard that is round the whole of it. `plain` looks inside, too."""
    return formula.args[0].expr if is_guarded(formula) else formula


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
        return unguarded(value)
    if not isinstance(value, sympy.Basic) or not has_part(value, sympy.Piecewise):
        return value
    return value.replace(is_guarded, unguarded)


def condition_of(value: sympy.Basic) -> Boolean:
    """The condition under which all guards in a value hold: true if it has none."""
    parts = filter(is_guarded, value.atoms(sympy.Piecewise))
    return sympy.And(*(part.args[0].cond for part in parts))
