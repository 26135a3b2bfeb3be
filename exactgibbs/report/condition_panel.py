"""The drawing of a condition on one or two parameters, within the values that they may take.

The condition is exact. It is evaluated in floats on a grid, to be drawn and for nothing else.
"""

from __future__ import annotations

import operator
import textwrap
from collections.abc import Mapping
from functools import partial, reduce
from typing import TypeAlias

import numpy as np
import sympy
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import FigureBase
from matplotlib.patches import Patch
from numpy.typing import NDArray
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra import reals
from exactgibbs.algebra.names import name_of
from exactgibbs.algebra.parsing.expressions import parameter_name
from exactgibbs.algebra.parsing.numbers import read_number
from exactgibbs.algebra.regions.constraints import OPERATORS, POSITIVE
from exactgibbs.algebra.regions.region import Region
from exactgibbs.display import approximately, as_text
from exactgibbs.errors import GIVE_VALUES, InputError, NeedsValuesError, advice, excerpt, listing
from exactgibbs.report import palette
from exactgibbs.report.panels import Panel

Window: TypeAlias = Mapping[str, tuple[object, object]]
"""For some parameters, the least and the greatest value to show."""

Range: TypeAlias = tuple[float, float]
Ranges: TypeAlias = Mapping[str, Range]
Values: TypeAlias = NDArray[np.float64]
Grid: TypeAlias = Mapping[str, Values]

_CELLS = 600
_HOLDS, _FAILS = palette.colour(0), "#e4e4e4"
_COLOURS = ListedColormap(["white", _FAILS, _HOLDS])
_ROUNDING = 1e-12
"""An equation counts as met within this, which matters only at the ends of intervals."""


def condition_panel(condition: Boolean, region: Region, window: Window | None) -> Panel:
    """Where a condition holds and fails on the generic part of a region."""
    symbols = region.field.parameters
    if not 1 <= len(symbols) <= 2:
        remedy = advice(GIVE_VALUES) if symbols else ""
        raise NeedsValuesError(f"a plot needs one or two parameters, not {len(symbols)}{remedy}")
    domain, names = region.valid_where, list(map(name_of, symbols))
    given = {parameter_name(str(name)): ends for name, ends in (window or {}).items()}
    if unknown := sorted(given.keys() - set(names)):
        known = f"the parameters are {listing(names)}"
        raise InputError(f"the window names {listing(unknown)}; {known}")
    ranges = {
        name: _read_range(name, given[name]) if name in given else _range(symbol, condition, region)
        for name, symbol in zip(names, symbols, strict=True)
    }
    return Panel(1.9 if len(symbols) == 1 else 6, partial(_draw, condition, domain, ranges))


def _read_range(name: str, ends: tuple[object, object]) -> Range:
    given = ends if isinstance(ends, tuple | list) else ()
    numbers = [sympy.S.One * read_number(end) for end in given]
    if len(numbers) != 2 or any(x.free_symbols for x in numbers) or numbers[0] >= numbers[1]:
        raise InputError(f"the window of {name} must be two numbers, the smaller first")
    return _as_float(numbers[0]), _as_float(numbers[1])


def _range(symbol: sympy.Symbol, condition: Boolean, region: Region) -> Range:
    """All ends of the parameter's intervals, and some way past them where the region goes on."""
    if _is_probability(symbol, region):
        return 0.0, 1.0
    ends = list(map(_as_float, _ends(name_of(symbol), condition, region.valid_where)))
    low, high = min(ends, default=0.0), max(ends, default=0.0)
    reach = (high - low) / 2 or 2.0
    return low - reach, high + reach


def _is_probability(symbol: sympy.Symbol, region: Region) -> bool:
    if not region.contains(symbol):
        return False
    value = region.field.element(symbol).numerator
    return region.generic_part.rules_out(value * (value - 1), POSITIVE)


def _ends(name: str, *conditions: Boolean) -> list[sympy.Expr]:
    """The numbers with which a parameter is compared."""
    relations = (r for condition in conditions for r in condition.atoms(sympy.Rel))
    bounds = (r for r in relations if r.lhs.is_Symbol and not r.rhs.free_symbols)
    return sorted({r.rhs for r in bounds if name_of(r.lhs) == name}, key=_as_float)


def _draw(condition: Boolean, domain: Boolean, ranges: Ranges, figure: FigureBase) -> None:
    axes, draw = figure.subplots(), _draw_line if len(ranges) == 1 else _draw_plane
    with np.errstate(all="ignore"):
        draw(axes, condition, domain, ranges)
    title = {sympy.true: "Holds everywhere", sympy.false: "Holds nowhere"}.get(condition)
    title = title or textwrap.fill(f"Holds where {excerpt(as_text(condition), 130)}", 76)
    axes.set_title(title, fontsize=10, parse_math=False)
    legend = [Patch(color=_HOLDS, label="holds"), Patch(color=_FAILS, label="does not hold")]
    axes.legend(handles=legend, loc="center left", bbox_to_anchor=(1.01, 0.5), frameon=False)


def _draw_line(axes: Axes, condition: Boolean, domain: Boolean, ranges: Ranges) -> None:
    """A bar for each interval, and at each end a dot, filled if the condition holds there."""
    [(name, (low, high))] = ranges.items()
    ends = [end for end in _ends(name, condition, domain) if low <= _as_float(end) <= high]
    places = np.array(list(map(_as_float, ends)))
    grid = {name: np.linspace(low, high, 4 * _CELLS + 1)[1::2]}
    _shade(axes, condition, domain, grid, (low, high), (-1, 1))
    dots = np.where(_holds(condition, {name: places}), "black", "white").tolist()
    axes.scatter(places, 0 * places, c=dots, edgecolors="black", clip_on=False, zorder=3)
    if len(ends) > 1:
        labels = [as_text(x) if len(as_text(x)) <= 22 else f"~{approximately(x, 4)}" for x in ends]
        axes.set_xticks(places, labels)
    axes.set(yticks=[], ylim=(-2, 2))
    axes.set_xlabel(name, parse_math=False)


def _draw_plane(axes: Axes, condition: Boolean, domain: Boolean, ranges: Ranges) -> None:
    """Shading, and a line for each equation, since what holds only on a curve has no area."""
    across, up = ranges
    xs, ys = (np.linspace(*ends, 2 * _CELLS + 1)[1::2] for ends in ranges.values())
    grid = dict(zip((across, up), np.meshgrid(xs, ys), strict=True))
    _shade(axes, condition, domain, grid, ranges[across], ranges[up])
    for case in sympy.Or.make_args(condition):
        parts = sympy.And.make_args(case)
        equations = [part for part in parts if isinstance(part, sympy.Eq)]
        solved = {name_of(e.lhs): e.rhs for e in equations if e.lhs.is_Symbol and e.rhs.is_number}
        if len(solved) == 2:
            axes.plot(_as_float(solved[across]), _as_float(solved[up]), "o", color=_HOLDS)
        elif equations:
            rest = sympy.And(*(part for part in parts if part is not equations[0]))
            gap = _value(equations[0].lhs, grid) - _value(equations[0].rhs, grid)
            curve = np.where(_holds(rest, grid), gap, np.nan)
            axes.contour(xs, ys, curve, [0], colors=[_HOLDS], linewidths=3)
    axes.set_xlabel(across, parse_math=False)
    axes.set_ylabel(up, parse_math=False)


def _shade(axes: Axes, condition: Boolean, domain: Boolean, grid: Grid, x: Range, y: Range) -> None:
    """Blank outside the domain, and inside it by whether the condition holds."""
    shades = np.atleast_2d(np.where(_holds(condition, grid), 2, _holds(domain, grid).astype(int)))
    show = partial(axes.imshow, origin="lower", aspect="auto", interpolation="nearest")
    show(shades, _COLOURS, vmin=0, vmax=2, extent=(*x, *y))


def _holds(condition: Boolean, grid: Grid) -> NDArray[np.bool_]:
    shape = next(iter(grid.values())).shape
    if isinstance(condition, sympy.And | sympy.Or):
        join = operator.and_ if isinstance(condition, sympy.And) else operator.or_
        return reduce(join, (_holds(part, grid) for part in condition.args))
    if not isinstance(condition, sympy.Rel):
        return np.full(shape, bool(condition))
    left, right = _value(condition.lhs, grid), _value(condition.rhs, grid)
    signs = np.where(np.isclose(left, right, _ROUNDING, 0), 0, np.sign(left - right))
    return np.isin(signs, list(OPERATORS[condition.rel_op]))


def _value(expression: sympy.Expr, grid: Grid) -> Values:
    if expression.is_Symbol:
        return grid[name_of(expression)]
    if not expression.free_symbols:
        return np.full(next(iter(grid.values())).shape, _as_float(expression))
    parts = (_value(part, grid) for part in expression.args)
    if expression.func in (sympy.exp, sympy.log):
        return np.exp(*parts) if expression.func is sympy.exp else np.log(*parts)
    operations = {sympy.Add: np.add, sympy.Mul: np.multiply, sympy.Pow: np.power}
    return reduce(operations[expression.func], parts)


def _as_float(constant: sympy.Expr) -> float:
    with reals.working_precision(128):
        return float(reals.enclosure(constant))
