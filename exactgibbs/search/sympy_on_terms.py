"""The SymPy functions that a claim may give terms to, written with the terms' own operators."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from copy import copy
from fractions import Fraction
from functools import partial
from typing import Any

import sympy

from exactgibbs.search.records import Run
from exactgibbs.search.sealed import (
    REWRITINGS,
    Condition,
    SealedMatrix,
    Term,
    as_boolean,
    as_sympy,
    equation,
    on_numbers,
    seal,
)


def _term(run: Run, value: Any) -> Any:
    """An argument as a term, or as a matrix of terms."""
    if type(value) in (Term, SealedMatrix):
        return value
    if value is sympy.zoo or value is sympy.nan:  # As log(0) is.
        return 1 / _term(run, 0)
    if (number := as_sympy(run, value)) is None:
        return on_numbers(run, sympy.sympify, value)
    return SealedMatrix(run, number) if number.is_Matrix else Term(run, number)


def _by_operators(function: Callable[..., object]) -> Callable[..., object]:
    """No option, such as `evaluate`, changes a value."""
    return lambda run, *given, **_: function(*(_term(run, each) for each in given))


def _equation(run: Run, left: Any, right: Any, **_: object) -> Any:
    """Unlike `==`, it does not fork."""
    sides = _term(run, left), _term(run, right)
    if all(type(side) is Term for side in sides):
        formulas = sympy.Tuple(*(as_sympy(run, side) for side in sides))
        if formulas.free_symbols and not formulas.has(sympy.oo, -sympy.oo):
            return seal(run, equation(run, *formulas))
    return seal(run, sympy.S(bool(sides[0] == sides[1])))


def _extreme(kind: Any, run: Run, /, *given: Any, **_: object) -> Any:
    """It stays a maximum or a minimum, and so needs no fork."""
    parts = [part for each in given for part in kind.make_args(as_sympy(run, _term(run, each)))]
    return seal(run, kind(*parts, evaluate=all(part.is_Number for part in parts)))


def _joined(connective: Any, run: Run, /, *given: Any, **_: object) -> Any:
    return seal(run, connective(*(as_boolean(run, each) for each in given)))


def _piecewise(run: Run, *pieces: Any, **_: object) -> Any:
    """Where no condition holds it is undefined, as 1/0 is."""
    opened = [(as_sympy(run, _term(run, value)), as_boolean(run, test)) for value, test in pieces]
    for value, test in opened:
        if run.test(test):
            return seal(run, value)
    return 1 / _term(run, 0)


def _of_exponential(function: Any, form: Callable[[Any], Any], run: Run, value: Any) -> Any:
    """One that has this `form` in exp(value), and is defined everywhere."""
    if type(value) is not Term:
        return on_numbers(run, function, value)
    return seal(run, form(sympy.exp(as_sympy(run, value))))


def _rewritten(function: Any, run: Run, value: Any, /, *given: Any, **named: Any) -> Any:
    if type(value) in (Term, SealedMatrix, Condition) and "modulus" not in named:
        return copy(value)
    return on_numbers(run, function, value, *given, **named)


_CONNECTIVES = sympy.And, sympy.Or, sympy.Not, sympy.Implies, sympy.Equivalent, sympy.Xor
_SAME_VALUE = sympy.S, sympy.sympify, *(getattr(sympy, name) for name in REWRITINGS)

ON_TERMS: dict[object, Callable[..., object]] = {
    sympy.Eq: _equation,
    sympy.Ne: lambda *given, **_: ~_equation(*given),
    sympy.Lt: _by_operators(operator.lt),
    sympy.Le: _by_operators(operator.le),
    sympy.Gt: _by_operators(operator.gt),
    sympy.Ge: _by_operators(operator.ge),
    sympy.Add: _by_operators(lambda *terms: sum(terms)),
    sympy.Mul: _by_operators(lambda *factors: math.prod(factors)),
    sympy.Pow: _by_operators(operator.pow),
    sympy.Abs: _by_operators(abs),
    sympy.sqrt: _by_operators(lambda radicand: radicand ** Fraction(1, 2)),
    sympy.exp: partial(_of_exponential, sympy.exp, lambda x: x),
    sympy.cosh: partial(_of_exponential, sympy.cosh, lambda x: (x + 1 / x) / 2),
    sympy.sinh: partial(_of_exponential, sympy.sinh, lambda x: (x - 1 / x) / 2),
    sympy.tanh: partial(_of_exponential, sympy.tanh, lambda x: (x**2 - 1) / (x**2 + 1)),
    sympy.prod: lambda run, factors, start=1: math.prod(factors, start=start),
    sympy.det: _by_operators(lambda matrix: matrix.det()),
    sympy.trace: _by_operators(lambda matrix: matrix.trace()),
    sympy.diff: lambda run, formula, *variables: _term(run, formula).diff(*variables),
    sympy.Max: partial(_extreme, sympy.Max),
    sympy.Min: partial(_extreme, sympy.Min),
    sympy.Piecewise: _piecewise,
    **{connective: partial(_joined, connective) for connective in _CONNECTIVES},
    **{function: partial(_rewritten, function) for function in _SAME_VALUE},
}
"""Each takes the run, and then SymPy's own arguments."""
