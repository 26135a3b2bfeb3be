"""Fitting a wide table on a terminal or a page."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from exactgibbs.display import Grid, label_text
from exactgibbs.display.formatting import Entry

Measure = Callable[[Entry], int]
"""The width of a cell or a label, in characters."""


def fitted(grid: Grid, width: int, measure: Measure) -> tuple[list[Grid], dict[str, Entry]]:
    """A table as blocks of columns that each fit, and by tag the cells too wide for any block."""
    lifted: dict[str, Entry] = {}

    def placed(cell: Entry, room: int) -> Entry:
        if measure(cell) <= room:
            return cell
        lifted[tag := f"[{len(lifted) + 1}]"] = cell
        return tag

    corner, *rows = (placed(label_text(label), width // 2) for label in [grid.corner, *grid.rows])
    room = width - max(map(measure, [corner, *rows]))
    columns = [placed(label_text(label), room - 2) for label in grid.columns]
    cells = [[placed(cell, room - 2) for cell in row] for row in grid.cells]
    widths = [2 + max(map(measure, column)) for column in zip(columns, *cells, strict=True)]
    for j in {j for _, j in grid.marked}:
        widths[j] += 2  # For the marks.
    blocks = []
    for span in _spans(widths, room):
        own = range(len(columns))[span]
        marked = frozenset((i, j - own.start) for i, j in grid.marked if j in own)
        part = [row[span] for row in cells]
        blocks.append(Grid(part, rows, columns[span], str(corner), marked=marked))
    return [*blocks[:-1], replace(blocks[-1], note=grid.note)], lifted


def _spans(widths: list[int], room: int) -> Iterator[slice]:
    start = used = 0
    for k, width in enumerate(widths):
        if used and used + width > room:
            yield slice(start, k)
            start, used = k, 0
        used += width
    yield slice(start, None)
