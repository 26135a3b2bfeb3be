"""A kernel's table in SymPy numbers: as a `Conditional` again, or as a grid to show."""

from collections.abc import Hashable

from exactgibbs.algebra.fields import Field
from exactgibbs.chains.states import Tuples
from exactgibbs.display import Grid
from exactgibbs.gibbs.conditional import Conditional
from exactgibbs.gibbs.kernel import Kernel


def as_conditional(field: Field, kernel: Kernel) -> Conditional:
    """Weights stay weights if a parameter can change their sum, and so make a slice undefined."""
    name, target, given = kernel.signature
    sums = (field.ratios([row.total], row.scale)[0] for row in kernel.slices)
    raw = bool(field.parameters) and any(total.free_symbols for total in sums)
    rows = (field.ratios(r.weights, r.scale if raw else r.total or 1) for r in kernel.slices)
    table = dict(zip(kernel.given_space.labels, rows, strict=True))
    return Conditional(target, given, table, name=name, normalize=raw)


def as_grid(field: Field, kernel: Kernel, in_pair: bool, most: int | None) -> Grid:
    """A row for each slice or, in a pair, for each value of the first variable."""
    across = kernel.space.of(kernel.targets)
    down = kernel.space.of(kernel.fibre_index.others) if in_pair else kernel.given_space
    slices = (kernel.fibres if in_pair else kernel.slices)[:most]
    cells = [field.ratios(row.weights[:most], row.total or 1) for row in slices]
    if in_pair and kernel.targets == (0,):
        cells, down, across = list(map(list, zip(*cells, strict=True))), across, down
    shown, whole = len(cells) * len(cells[0]), down.size * across.size
    corner = " \\ ".join(", ".join(space.variables) for space in (down, across))
    note = f"{shown:,} of {whole:,} entries shown" if shown < whole else ""
    return Grid(cells, _labels(down, most), _labels(across, most), corner, note)


def _labels(space: Tuples, most: int | None) -> list[Hashable]:
    states = map(space.label, space.indices[:most])
    return [state[0] if len(state) == 1 else state for state in states]
