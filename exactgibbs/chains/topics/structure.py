"""What the pattern of zeros says of a chain, and the patterns that its parameters can reach."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import sympy

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.regions.pieces import Piece
from exactgibbs.algebra.regions.region import EVERYWHERE, Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import require, timed
from exactgibbs.chains.core import graph
from exactgibbs.chains.core.engine import Engine
from exactgibbs.chains.core.vectors import Vector
from exactgibbs.display import Grid, as_text
from exactgibbs.plumbing import Immutable, cached_property
from exactgibbs.tables.table import Labels


class CanonicalForm(NamedTuple):
    """The matrix with the recurrent classes first, one after another, then the transient states."""

    states: Labels
    matrix: sympy.ImmutableMatrix


def communicating_classes(engine: Engine) -> tuple[Labels, ...]:
    return tuple(map(engine.states.labels_of, engine.generic.matrix.communicating_classes()))


def cyclic_classes(engine: Engine, k: int) -> tuple[Labels, ...]:
    """The sets that one recurrent class visits in turn."""
    members, period = engine.generic.classes[k], engine.generic.periods[k]
    if period == 1:
        return (engine.states.labels_of(members),)
    _, distance = graph.levels(engine.generic.matrix.rows, members)
    parts: list[list[int]] = [[] for _ in range(period)]
    for u in members:
        parts[distance[u] % period].append(u)
    return tuple(map(engine.states.labels_of, parts))


def matrix(engine: Engine, order: list[int] | None = None) -> sympy.ImmutableMatrix:
    """The transition matrix, with the states in some order. It holds on the boundary too."""
    require("entries", engine.states.count**2, "the transition matrix")
    indices = order or engine.states.indices
    return guarded_table(engine, map(engine.transitions.matrix.row, indices), order)


def guarded_table(
    engine: Engine, rows: Iterable[Vector], columns: list[int] | None = None
) -> sympy.ImmutableMatrix:
    """Rows that are right wherever the entries' formulas are."""
    table = engine.table(rows, columns or None, EVERYWHERE)
    region = engine.entry_region or engine.region
    return table if region.guard is sympy.true else table.applyfunc(region.answer)


def canonical_form(engine: Engine) -> CanonicalForm:
    order = [u for members in engine.generic.classes for u in members] + engine.transient
    return CanonicalForm(engine.states.labels_of(order), matrix(engine, order))


def grid(engine: Engine, most: int | None) -> Grid:
    """The first rows and columns of the matrix. A scan works out only those."""
    count = engine.states.count
    require("entries", min(count, most or count) ** 2, "the transition matrix")
    shown = list(islice(engine.states.indices, most))
    rows = (engine.transitions.step(Vector({u: 1}, 1)) for u in shown)
    cells = [engine.field.ratios([row.get(v, 0) for v in shown], total) for row, total in rows]
    labels = engine.states.labels_of(shown)
    note = f"{len(shown):,} of {count:,} states shown" if len(shown) < count else ""
    return Grid(cells, labels, labels, "from \\ to", note)


Subject = TypeVar("Subject")


class BoundaryCase(Immutable, Generic[Subject]):
    """A part of the admissible region on which the same entries are zero throughout."""

    def __init__(self, piece: Piece, restrict: Callable[[Region, FieldMap], Subject]) -> None:
        self._piece, self._restrict = piece, restrict

    @property
    def where(self) -> Any:
        """The part, as a SymPy Boolean."""
        return self._piece.where

    @property
    def values(self) -> dict[sympy.Symbol, sympy.Expr]:
        """The parameters that are determined here, in terms of the others."""
        return dict(self._piece.values)

    @cached_property
    def subject(self) -> Subject:
        """The chain or model on this part, with its own classes and laws."""
        return self._restrict(self._piece.region, self._piece.field_map)

    def __repr__(self) -> str:
        return f"<case where {as_text(self.where)}>"


def boundary_cases(
    region: Region, weights: Sequence[Weight], restrict: Callable[[Region, FieldMap], Subject]
) -> tuple[BoundaryCase[Subject], ...]:
    """A case for each set of weights that can vanish together, the generic one first."""
    with timed():
        return tuple(BoundaryCase(piece, restrict) for piece in Piece.of(region).supports(weights))
