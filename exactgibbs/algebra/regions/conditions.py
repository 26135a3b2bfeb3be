"""Constraints as SymPy Booleans that a person can read.

Relations are built unevaluated: SymPy would fold `p > 0` to true for a positive symbol.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby

import sympy
from flint import fmpq_mpoly
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.fields.field import Field, Weight
from exactgibbs.algebra.fields.polynomials import rational_factors
from exactgibbs.algebra.fields.rational_functions import FunctionField
from exactgibbs.algebra.formulas import name_of
from exactgibbs.algebra.reals.algebraic import Root
from exactgibbs.algebra.regions.constraints import (
    OPERATOR_FOR,
    ZERO,
    Constraint,
    flipped,
    independent_groups,
    simplified,
)
from exactgibbs.algebra.regions.points import (
    Coordinate,
    Point,
    cut_line,
    find_point,
    is_algebraic,
    meets,
    positivity,
)
from exactgibbs.budget import limits, timed
from exactgibbs.errors import UndecidedError

_PRUNED_UP_TO = 30
_FEW_PARAMETERS = 3
"""With so few, a longer list is first tested against the bounds on single parameters."""
_PRUNING_SECONDS = 2
_MOST_TERMS_EXPANDED = 24


@timed()
def as_condition(field: Field, constraints: Sequence[Constraint]) -> Boolean:
    """The conjunction of the constraints: intervals for a lone parameter, else inequalities."""
    if not isinstance(field, FunctionField):
        return sympy.true
    parts = []
    for names, group in independent_groups(field, simplified(field, constraints)):
        variables = field.named(names)
        if len(variables) == 1 and is_algebraic(field, group):
            polynomials = [polynomial for polynomial, _ in group]
            holds = partial(meets, field, group)
            parts.append(as_intervals(field, polynomials, variables[0], holds))
        else:
            parts += [as_inequality(field, c) for c in _without_implied(field, group)]
    return sympy.And(*parts)


def _without_implied(field: FunctionField, group: list[Constraint]) -> list[Constraint]:
    """Drop what follows from the rest, as far as a short search shows it."""
    bounds = [c for c in group if len(field.variables(c.polynomial)) == 1]
    if len(group) <= _PRUNED_UP_TO or len(field.varying) <= _FEW_PARAMETERS:
        with limits(seconds=_PRUNING_SECONDS), timed(), suppress(UndecidedError):
            for constraint in sorted(group, key=lambda c: -len(str(c.polynomial))):
                rest = [other for other in group if other is not constraint]
                premises = rest if len(group) <= _PRUNED_UP_TO else [c for c in bounds if c in rest]
                if find_point(field, [*premises, constraint.negated()]) is None:
                    group = rest
    return group


def as_intervals(
    field: FunctionField,
    polynomials: list[fmpq_mpoly],
    variable: int,
    holds: Callable[[Point], bool],
) -> Boolean:
    """Where a condition on one variable holds, if it changes only at the polynomials' roots."""
    roots, gaps = cut_line(field, polynomials, variable)
    line = [gaps[0], *(x for pair in zip(roots, gaps[1:], strict=True) for x in pair)]
    possible, points = positivity(field, [variable]), ({variable: value} for value in line)
    inside = [meets(field, possible, point) and holds(point) for point in points]
    symbol = field.generators[variable].symbol
    ends = [parameter_at(field, variable, root) for root in roots]
    holes = [k for k in range(1, len(line), 2) if inside[k - 1 : k + 2] == [True, False, True]]
    runs = []
    for is_inside, places in groupby(range(len(line)), lambda k: inside[k] or k in holes):
        run = list(places)
        first, last = run[0], run[-1]
        if is_inside and first == last and first % 2:
            runs.append(_relation(symbol, "==", ends[first // 2]))
        elif is_inside:
            parts = [_relation(symbol, "!=", ends[k // 2]) for k in holes if k in run]
            if first > 0 and ends[(first - 1) // 2] is not sympy.S.NegativeInfinity:
                parts.append(_relation(symbol, ">=" if first % 2 else ">", ends[(first - 1) // 2]))
            if last < len(line) - 1:
                parts.append(_relation(symbol, "<=" if last % 2 else "<", ends[last // 2]))
            runs.append(sympy.And(*parts))
    return sympy.Or(*runs)


def parameters_at(field: FunctionField, point: Point) -> dict[sympy.Symbol, sympy.Expr]:
    """The value of each parameter at a point."""
    values: dict[sympy.Symbol, sympy.Expr] = {}
    for k, generator in field.generators.items():  # A name's plain generator comes first.
        if generator.symbol is not None and generator.symbol not in values:
            values[generator.symbol] = parameter_at(field, k, point[k])
    return {symbol: values[symbol] for symbol in field.parameters}


def values_at(field: FunctionField, point: Point) -> dict[str, sympy.Expr]:
    """The same by name."""
    return {name_of(symbol): value for symbol, value in parameters_at(field, point).items()}


def parameter_at(field: FunctionField, variable: int, value: Coordinate) -> sympy.Expr:
    """The value of a parameter when its generator has this value."""
    number = value if isinstance(value, sympy.Expr) else Root.of(value).to_sympy()
    rate = field.generators[variable].rate
    if rate is None:
        return number
    if number == 0:
        return -sympy.oo
    return logarithm(number) / sympy.Rational(rate)


def logarithm(positive: sympy.Expr) -> sympy.Expr:
    """The logarithm, with `log(exp(J))` as `J`, which SymPy leaves for symbols not known real."""
    exponentials = [f for f in sympy.Mul.make_args(positive) if isinstance(f, sympy.exp)]
    rest = sympy.expand_log(sympy.log(positive / sympy.Mul(*exponentials)))  # log(9) is 2*log(3).
    return rest + sum(f.args[0] for f in exponentials)


def as_inequality(field: Field, constraint: Constraint) -> Boolean:
    """One constraint, with its negative terms moved to the right; or, if it is long, in factors."""
    assert isinstance(field, FunctionField)
    polynomial, signs = constraint
    if not polynomial.is_constant() and polynomial.leading_coefficient() < 0:
        polynomial, signs = -polynomial, flipped(signs)
    if not signs:
        return sympy.false
    if len(polynomial) > _MOST_TERMS_EXPANDED:
        content, factors = rational_factors(polynomial)
        if len(factors) > 1:
            product = sympy.Mul(*(field.exporter.expanded(f) ** int(e) for f, e in factors))
            operator = OPERATOR_FOR[signs if content > 0 else flipped(signs)]
            return _relation(product, operator, sympy.S.Zero)
    above = field.ring.from_dict({e: c for e, c in polynomial.terms() if c > 0 and any(e)})
    left, right = (field.exporter.expanded(side) for side in (above, above - polynomial))
    if len(above) == 1 and len(polynomial) == 2 and not polynomial.degrees()[0]:
        coefficient = left.as_coeff_Mul()[0]
        left, right = left / coefficient, right / coefficient
        are_exponentials = all(field.generators[k].rate for k in field.variables(polynomial))
        if are_exponentials and right.as_coeff_Mul()[0] > 0:
            left, right = logarithm(left), logarithm(right)
            if not left.free_symbols:
                left, right, signs = right, left, flipped(signs)
            constant, left = left.as_independent(*left.free_symbols, as_Add=True)
            scale = left.as_coeff_Mul()[0] or 1
            left, right = left / scale, (right - constant) / scale
    if not left.free_symbols and right.free_symbols:
        left, right, signs = right, left, flipped(signs)
    return _relation(left, OPERATOR_FOR[signs], right)


def where_zero(field: Field, weight: Weight, within: Sequence[Constraint]) -> Boolean:
    """That a weight is zero, as an equation for each factor that the constraints let vanish."""
    assert isinstance(field, FunctionField)
    factors = rational_factors(field.polynomial(weight))[1]
    equations = (Constraint(factor, ZERO) for factor, _ in factors)
    possible = (e for e in equations if find_point(field, [*within, e]) is not None)
    return sympy.Or(*(as_inequality(field, equation) for equation in possible))


def as_equations(values: Mapping[sympy.Symbol | str, sympy.Expr]) -> list[Boolean]:
    """That each parameter, which is given as a symbol or by name, has its value."""
    symbols = (sympy.Symbol(key) if isinstance(key, str) else key for key in values)
    return [_relation(symbol, "==", x) for symbol, x in zip(symbols, values.values(), strict=True)]


def _relation(left: sympy.Expr, operator: str, right: sympy.Expr) -> Boolean:
    return sympy.Rel(left, right, operator, evaluate=False)
