"""The tables and conditionals in a model file, as the constructors take them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path

from exactgibbs.algebra.parsing.floats import as_numerals
from exactgibbs.algebra.parsing.rows import Cells
from exactgibbs.budget import require
from exactgibbs.chains.states import Tuples
from exactgibbs.display import label_text
from exactgibbs.errors import InputError, listing
from exactgibbs.files import symbols
from exactgibbs.files.documents import Document, require_keys, value_of
from exactgibbs.files.labels import read_label
from exactgibbs.gibbs.conditional import Conditional
from exactgibbs.tables import Readings, Table, as_cells, choose, readings
from exactgibbs.tables.options import TableOptions
from exactgibbs.tables.source import as_path, is_file_name, naming
from exactgibbs.tables.spelling import LabelFinder
from exactgibbs.tables.table import Labels

Slices = dict[Hashable, Cells | dict[Hashable, object]]

_LISTED_SETTINGS = 2**16


class FileTables:
    """Reads the cells of one file: long decimals as floats, and parameters by their own names."""

    def __init__(self, folder: Path, renaming: symbols.Renaming) -> None:
        self.folder, self.renaming = folder, renaming
        self.is_rounding = False
        """Whether even short decimals count as floats, for `max_denominator` to round."""
        self.notes: list[str] = []
        """On the conditionals' tables. Those of the others reach the model on their own."""

    def resolved(self, written: object) -> object:
        """A table's source, with the name of a file turned into its path."""
        if not isinstance(written, str) or not is_file_name(written):
            return written
        path = as_path(written)
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"{listing([written])} is outside the folder of the model file")
        return self.folder / path

    def table(self, written: object, name: str, options: TableOptions) -> Readings:
        found = readings(self.resolved(written), name, options)
        return Readings(table._replace(cells=self.rows(table.cells)) for table in found)

    def rows(self, rows: Sequence[Cells]) -> Sequence[Cells]:
        """Rows that belong together, and may differ in length."""
        return as_numerals(symbols.renamed_rows(rows, self.renaming), self.is_rounding)

    def nested(self, written: list[object]) -> list[object]:
        """The cells of lists that are nested to any depth."""

        def leaves(part: object) -> Iterator[object]:
            if isinstance(part, list):
                for inner in part:
                    yield from leaves(inner)
            else:
                yield part

        def refilled(part: list[object]) -> list[object]:
            return [refilled(inner) if isinstance(inner, list) else next(cells) for inner in part]

        cells = iter(self.rows([list(leaves(written))])[0])
        return refilled(written)

    def by_label(self, written: Document, name: str, rows: Labels, columns: Labels) -> Slices:
        """Rows under their labels. Each is a list, or has its non-zero cells under theirs."""
        find = LabelFinder(columns, f"the columns of {name}")
        found, given = LabelFinder(rows, f"the rows of {name}")(written), written.values()
        lines = [list(row.values()) if type(row) is dict else as_cells(row, name) for row in given]
        pairs = zip(given, self.rows(lines), strict=True)
        read = (
            dict(zip(find(row), x, strict=True)) if type(row) is dict else x for row, x in pairs
        )
        return dict(zip(found, read, strict=True))

    def transitions(
        self, moves: list[object], states: Labels | None, first: int
    ) -> Mapping[Hashable, Mapping[Hashable, object]]:
        """A list of `[from, to, probability]` as rows. States 0, 1, ... count from `first`."""
        rows: dict[Hashable, dict[Hashable, object]] = {state: {} for state in states or ()}
        for move in moves:
            if not isinstance(move, list) or len(move) != 3:
                raise InputError(f"a transition is [from, to, probability], not {listing([move])}")
            u, v = read_label(move[0]), read_label(move[1])
            if states and u not in rows:
                raise InputError(f"a transition leaves {listing([u])}, which is not a state")
            if v in (row := rows.setdefault(u, {})):
                raise InputError(f"the move from {label_text(u)} to {label_text(v)} is given twice")
            row[v] = move[2]
        cells = self.rows([list(row.values()) for row in rows.values()])
        for row, line in zip(rows.values(), cells, strict=True):
            row.update(zip(list(row), line, strict=True))
        if first and not states and list(rows) == list(range(len(rows))):
            shifted: dict[Hashable, int] = {u: u + first for u in range(len(rows))}
            return {shifted[u]: {shifted.get(v, v): p for v, p in rows[u].items()} for u in rows}
        return rows

    def conditional(self, number: int, part: Document, space: Tuples) -> Conditional:
        """One of the `[[conditionals]]`, or a node of a `[[network]]`."""
        with naming(f"conditional {number}"):
            if "table" not in part and ("intercept" in part or "coefficients" in part):
                return self._regression(part)
            require_keys(part, ("target", "given", "table", "name", "normalize"), "a conditional")
            if "target" not in part or "table" not in part:
                raise InputError("it needs a target and a table, or a target and coefficients")
            target, name = value_of(part, "target", str, list), value_of(part, "name", str)
            given = value_of(part, "given", str, list, default=[])
            heading = Conditional(target, given, {(): ()}, name=name)
            slices = self._slices(part["table"], heading, space)
            normalize = value_of(part, "normalize", bool, default=False)
            return Conditional(target, given, slices, name=name, normalize=normalize)

    def _regression(self, part: Document) -> Conditional:
        """It is multinomial if its intercept is a table, by value."""
        keys = ("target", "intercept", "coefficients", "digits", "name")
        require_keys(part, keys, "a regression")
        intercept = part.get("intercept", 0)
        make = Conditional.multinomial if type(intercept) is dict else Conditional.logistic
        target, name = value_of(part, "target", str), value_of(part, "name", str)
        slopes = value_of(part, "coefficients", dict, default={})
        return make(target, intercept, slopes, value_of(part, "digits", int, default=4), name=name)

    def _slices(self, written: object, heading: Conditional, space: Tuples) -> Slices:
        """The rows of a conditional's table, by the values that they are given."""
        target, given = (list(map(space.position, v)) for v in (heading.target, heading.given))
        block, every, met = space.of(target), space.of(given), space.part(given)
        # With listed states, a table may leave out the slices that no state meets.
        is_partial = isinstance(written, list) and len(written) == met.size
        settings = met if is_partial or every.size > _LISTED_SETTINGS else every
        require("entries", block.size * settings.size, "its table")
        keys = settings.labels
        values = block.labels if len(target) > 1 else space.variables[heading.target[0]]
        if isinstance(written, dict):
            return self.by_label(written if given else {"()": written}, heading.name, keys, values)
        if not given and isinstance(written, list) and list not in map(type, written):
            written = [written]

        def slices(table: Table) -> tuple[Slices, tuple[str, ...]]:
            cells = table.aligned(keys, values, "its table").cells
            if len(cells) != len(keys):
                raise InputError(
                    f"its table has {len(cells):,} rows, and needs one for each of the "
                    f"{len(keys):,} settings of what it is given"
                )
            if (width := len(cells[0])) != len(values):
                raise InputError(f"it has {width:,} probabilities, for {len(values):,} values")
            return dict(zip(keys, cells, strict=True)), table.notes

        found, notes = choose("its table", [self.table(written, heading.name, {})], slices)
        self.notes += notes
        return found
