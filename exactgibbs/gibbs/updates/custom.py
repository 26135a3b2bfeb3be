"""A user's own rule: a function from a slice and the current value to the law of the next."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import sympy

from exactgibbs.algebra.parsing.rows import Reader, Row
from exactgibbs.algebra.regions.field_map import FieldMap
from exactgibbs.algebra.regions.region import Region
from exactgibbs.chains.arguments import takes, truth_as_number
from exactgibbs.chains.sums import require_unit_sums
from exactgibbs.errors import InputError
from exactgibbs.gibbs.kernel import Kernel
from exactgibbs.gibbs.updates.rule import Rule, Update
from exactgibbs.gibbs.updates.tabulated import Table, tabulate
from exactgibbs.tables import as_cells

RuleFunction = Callable[[tuple[sympy.Expr, ...], int], Sequence[object]]
"""Is given a slice's probabilities and the position of the current value among them."""


class FunctionRule(Rule):
    """A rule of which nothing is known. Its function is called for every slice and value.

    With parameters, its answers are kept as `formulas` and carried through substitutions. The
    function may name parameters by itself, which a second call would bring back.
    """

    def __init__(self, function: RuleFunction, formulas: Update | None = None) -> None:
        if not takes(function, 2):
            raise InputError("an update rule is called as function(slice, current)")
        self.function, self.formulas = function, formulas
        self.name = getattr(function, "__name__", "function").strip("<>")

    def having_made(self, update: Update) -> Rule:
        return FunctionRule(self.function, update)

    def mapped(self, field_map: FieldMap) -> Rule:
        return FunctionRule(self.function, self.formulas and self.formulas.mapped(field_map))

    def apply(self, kernel: Kernel, region: Region) -> tuple[Update, Region]:
        if self.formulas and region.field.parameters:
            return self.formulas, region
        update, own = self._call(kernel, region)  # On numbers it may treat zeros and ties apart.
        return (self.formulas, region) if self.formulas and own.field.parameters else (update, own)

    def _call(self, kernel: Kernel, region: Region) -> tuple[Update, Region]:
        reader = Reader()
        rows: list[Row] = []
        places: list[str] = []

        def table_for(number: int) -> Table:
            row = kernel.slices[number]
            probabilities = tuple(region.field.ratios(row.weights, row.total))
            for current in range(len(probabilities)):
                place = f"the rule's row for {kernel.slice_name(number)} at position {current}"
                rows.append(self._read(reader, probabilities, current, place))
                places.append(place)
            return rows[-len(probabilities) :]

        update = tabulate(kernel, region, table_for)
        own = reader.finish()
        require_unit_sums(reader, rows, places.__getitem__)
        if not own.field.is_symbolic:
            return update, region
        if region.contains(*own.field.expressions):
            field_map = region.map_from(own.field)
            region = region.assuming(map(field_map.constraint, own.assumptions))
            return update.mapped(field_map), region.with_entries(map(field_map, own.entries))
        return update, own

    def _read(
        self, reader: Reader, probabilities: tuple[sympy.Expr, ...], current: int, place: str
    ) -> Row:
        cells = as_cells(self.function(probabilities, current), place)
        if len(cells) != len(probabilities):
            raise InputError(f"{place} has {len(cells)} entries, for {len(probabilities)} values")
        return reader.row(list(map(truth_as_number, cells)), lambda k: f"entry {k} of {place}")
