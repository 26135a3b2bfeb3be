"""The drawing behind each plot. A panel gets its numbers first, and is given its place later."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.collections import PolyCollection
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from exactgibbs.chains.arguments import Law
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.distribution import Distribution
from exactgibbs.display import as_text, label_text
from exactgibbs.errors import (
    GIVE_VALUES,
    InputError,
    NeedsValuesError,
    TooLargeError,
    advice,
    excerpt,
)
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.obstructions import Move
from exactgibbs.gibbs.pair import table_order
from exactgibbs.questions.inquiry import Inquiry
from exactgibbs.questions.request import Request
from exactgibbs.report import palette
from exactgibbs.report.abridging import size_of
from exactgibbs.tables.table import Labels

MOST_CELLS = 10_000
_RULE = "#eeeeee"

Corners = tuple[tuple[float, float], ...]
_UPPER: Corners = ((-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5))
_LOWER: Corners = ((0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
_SQUARE: Corners = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))


class Panel(NamedTuple):
    height: float
    """In inches."""
    draw: Callable[[FigureBase], None]
    """Draws on a matplotlib figure or subfigure."""


def _text(label: object) -> str:
    """A label that matplotlib will not read as mathematics."""
    return excerpt(label_text(label), 28).replace("$", r"\$")


def _require_drawable(cells: int) -> None:
    if cells > MOST_CELLS:
        raise TooLargeError(f"a plot draws at most {MOST_CELLS:,} cells, and this has more")


def _label_axis(axis: XAxis | YAxis, name: str, labels: Sequence[object], most: int = 12) -> None:
    places = range(0, len(labels), -(-len(labels) // most))
    texts = [_text(labels[k]) for k in places]
    crowded = isinstance(axis, XAxis) and len(texts) * max(map(len, texts)) > 20
    axis.set_ticks(places, texts, rotation=90 * crowded, fontsize=9 if len(texts) < 16 else 7)
    axis.set_label_text(_text(name))


def _label_grid(axes: Axes, sides: Sequence[tuple[str, Sequence[object]]]) -> None:
    (down, rows), (across, columns) = sides
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.set_box_aspect(min(max(len(rows) / len(columns), 0.3), 2))
    _label_axis(axes.yaxis, down, rows)
    _label_axis(axes.xaxis, across, columns)


def support(subject: Model | MarkovChain) -> Panel:
    if isinstance(subject, MarkovChain):
        return _chain_support(subject)
    if not subject.is_pair:
        raise InputError("the support grid is for a pair of tables or a chain; try a model's scan")
    _require_drawable(size_of(subject))
    result, sides = subject.compatibility(), list(subject.variables.items())
    colour = _class_colours(result.classes)
    shapes = []
    for corners, name in zip((_UPPER, _LOWER), table_order(subject.system), strict=True):
        grid = subject.grid(name)
        for (i, x), (j, y) in product(enumerate(grid.rows), enumerate(grid.columns)):
            if grid.cells[i][j] != 0:
                shapes.append((corners, i, j, colour.get((x, y), palette.TRANSIENT)))
    joints = ("has a joint" if good else "no joint" for good in result.consistent)
    names = [f"class {k}: {joint}" for k, joint in enumerate(joints, 1)]
    moves = [move for obstruction in result.obstructions for move in obstruction.moves]
    title = "Upper left: A is positive. Lower right: B is positive."
    return Panel(3.8, partial(_draw_support, sides, shapes, names, moves, title))


def _chain_support(chain: MarkovChain) -> Panel:
    states = chain.states
    _require_drawable(len(states) ** 2)
    colour, place = _class_colours(chain.recurrent_classes), {u: k for k, u in enumerate(states)}
    moves = ((u, v) for u in states for v in chain.row(u).support)
    shapes = [(_SQUARE, place[u], place[v], colour.get(u, palette.TRANSIENT)) for u, v in moves]
    names = [f"class {k}: period {period}" for k, period in enumerate(chain.periods, 1)]
    sides = [("from", states), ("to", states)]
    return Panel(3.8, partial(_draw_support, sides, shapes, names, [], "The possible moves"))


def _class_colours(classes: Sequence[Labels]) -> dict[Hashable, str]:
    return {state: palette.colour(k) for k, members in enumerate(classes) for state in members}


def _draw_support(
    sides: Sequence[tuple[str, Sequence[object]]],
    shapes: Sequence[tuple[Corners, int, int, str]],
    classes: Sequence[str],
    moves: Sequence[Move],
    title: str,
    figure: FigureBase,
) -> None:
    axes, (rows, columns) = figure.subplots(), (labels for _, labels in sides)
    outlines = [[(j + x, i + y) for x, y in corners] for corners, i, j, _ in shapes]
    colours = [colour for *_, colour in shapes]
    gap = min(1, 12 / max(len(rows), len(columns)))
    axes.add_collection(PolyCollection(outlines, fc=colours, ec="white", linewidths=0.5 * gap))
    axes.hlines([i + 0.5 for i in range(len(rows) - 1)], -1, len(columns), _RULE, lw=2 * gap)
    axes.vlines([j + 0.5 for j in range(len(columns) - 1)], -1, len(rows), _RULE, lw=2 * gap)
    arrow = {"arrowstyle": "-|>", "color": palette.OBSTRUCTION, "linewidth": 2, "shrinkB": 4 * gap}
    for move in moves:
        old, new = ((columns.index(y), rows.index(x)) for x, y in (move.source, move.target))
        axes.annotate("", xy=new, xytext=old, arrowprops=arrow | {"mutation_scale": 6 + 12 * gap})
    _label_grid(axes, sides)
    axes.set_title(title, fontsize=10)
    key: list[Artist] = [Patch(color=palette.colour(k), label=c) for k, c in enumerate(classes[:6])]
    if palette.TRANSIENT in colours:
        key.append(Patch(color=palette.TRANSIENT, label="in no class"))
    if moves:
        key.append(Line2D([], [], color=palette.OBSTRUCTION, linewidth=2, label="obstruction"))
    if key:
        axes.legend(handles=key, loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)


def _chains(subject: Model | MarkovChain, request: Request) -> list[tuple[str, MarkovChain, int]]:
    """Each chain to draw, with its name and the updates in one of its steps."""
    if isinstance(subject, MarkovChain):
        chains = [("", subject, 1)]
    else:
        _require_drawable(size_of(subject))
        system, scans = subject.system, Inquiry(subject, request).scans
        chains = [(scan.name(system), own.chain, scan.updates(system)) for scan, own in scans]
    if any(chain.parameters for _, chain, _ in chains):
        raise NeedsValuesError("a plot of laws needs numbers" + advice(GIVE_VALUES))
    _require_drawable(len(chains[0][1].states))
    return chains


def laws(subject: Model | MarkovChain, request: Request) -> Panel:
    named, several = [], False
    for name, chain, _ in _chains(subject, request):
        count = len(chain.periods)
        named.append((name, chain.stationary_distribution([f"1/{count}"] * count)))
        several |= count > 1
    title = "Stationary laws" if len(named) > 1 else "Stationary law"
    if several:
        title += ", with equal weight on each class"
    sides = list(named[0][1].variables.values())
    draw, labels = (_draw_tables, sides[1]) if len(sides) == 2 else (_draw_bars, tuple(named[0][1]))
    return Panel(3.2 + 0.08 * max(len(_text(x)) for x in labels), partial(draw, named, title))


def _draw_tables(named: Sequence[tuple[str, Distribution]], title: str, figure: FigureBase) -> None:
    highest = max(float(value) for _, law in named for value in law.values())
    [row] = figure.subplots(1, len(named), squeeze=False)
    for axes, (name, law) in zip(row, named, strict=True):
        grid = law.grid()
        shades = [list(map(float, cells)) for cells in grid.cells]
        image = axes.imshow(shades, cmap="Blues", vmin=0, vmax=highest, aspect="auto")
        _label_grid(axes, list(law.variables.items()))
        axes.label_outer()
        axes.set_title(_text(name), fontsize=10)
        if len(grid.rows) <= 8 and len(grid.columns) * len(named) <= 15:
            for i, cells in enumerate(grid.cells):
                for j, value in enumerate(cells):
                    ink = "white" if shades[i][j] > 0.6 * highest else "black"
                    text = as_text(value, 3 if value else 0)
                    axes.text(j, i, text, ha="center", va="center", color=ink, fontsize=8)
    figure.colorbar(image, ax=row, shrink=0.7)
    figure.suptitle(title, fontsize=11)


def _draw_bars(named: Sequence[tuple[str, Distribution]], title: str, figure: FigureBase) -> None:
    axes, width, first = figure.subplots(), 0.8 / len(named), named[0][1]
    for k, (_, law) in enumerate(named):
        heights, colour = list(map(float, law.values())), palette.colour(k)
        if len(law) <= 64:
            places = [i - 0.4 + (k + 0.5) * width for i in range(len(law))]
            axes.bar(places, heights, width, color=colour)
        else:
            axes.plot(heights, color=colour, drawstyle="steps-mid", linewidth=1)
    _label_axis(axes.xaxis, ", ".join(first.variables) or "state", tuple(first), most=32)
    _finish(axes, title, "probability", [name for name, _ in named])


def convergence(subject: Model | MarkovChain, request: Request) -> Panel:
    chains = _chains(subject, request)
    first = chains[0][1]
    start = first.states[0] if request.start is None else request.start
    longest = max(updates for *_, updates in chains)
    usual = 24 if len(first.states) <= 1000 else 12  # Exact laws grow at every step.
    steps = Inquiry(subject, request).argument("steps")
    total = longest * (steps if isinstance(steps, int) and steps else max(usual // longest, 6))
    curves = [(name, cost, _distances(chain, start, total // cost)) for name, chain, cost in chains]
    support = first.distribution_after(0, start).support
    origin = _text(support[0]) if len(support) == 1 else "the given law"
    unit = "updates" if isinstance(subject, Model) else "steps"
    return Panel(3.2, partial(_draw_curves, curves, f"Convergence from {origin}", unit))


def _distances(chain: MarkovChain, start: Law, steps: int) -> list[float]:
    law, end = chain.distribution_after(0, start), chain.long_run_distribution(start)
    distances = [float(law.total_variation(end))]
    for _ in range(steps):
        law = chain.distribution_after(1, law)
        distances.append(float(law.total_variation(end)))
    return distances


def _draw_curves(
    curves: Sequence[tuple[str, int, list[float]]], title: str, unit: str, figure: FigureBase
) -> None:
    axes = figure.subplots()
    for k, (_, updates, distances) in enumerate(curves):
        places = range(0, updates * len(distances), updates)
        size = max(7 - 2 * k, 3)  # So that a curve shows from under an equal one.
        axes.plot(places, distances, color=palette.colour(k), marker="o", markersize=size)
    if all(distance > 0 for *_, distances in curves for distance in distances):
        axes.set_yscale("log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel(unit)
    _finish(axes, title, "total variation from the long run", [name for name, *_ in curves])


def _finish(axes: Axes, title: str, quantity: str, names: Sequence[str]) -> None:
    axes.set_title(title, fontsize=11)
    axes.set_ylabel(quantity)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    axes.set_axisbelow(True)
    if any(names):
        key = [Rectangle((0, 0), 1, 1, color=palette.colour(k)) for k in range(len(names))]
        labels = list(map(_text, names))
        axes.legend(key, labels, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
