"""The tables, conditionals and factors in a model file, as the constructors take them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path

import sympy

from exactgibbs.algebra.parsing.floats import as_numerals
from exactgibbs.algebra.parsing.rows import Cells, Provenance
from exactgibbs.budget import require
from exactgibbs.chains.core.states import Product, Tuples
from exactgibbs.display import label_text
from exactgibbs.errors import InputError, listing
from exactgibbs.files import document_values
from exactgibbs.files.document_values import read_label, read_label_list, write_label
from exactgibbs.files.documents import Document, require_keys, tables_of, value_of
from exactgibbs.gibbs.conditional import Conditional
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.networks import spin_systems
from exactgibbs.gibbs.networks.definitions import GivenFactor
from exactgibbs.gibbs.networks.factor_graph import FactorGraph
from exactgibbs.gibbs.networks.joint_table import JointTable
from exactgibbs.tables import Readings, Table, as_cells, choose, readings
from exactgibbs.tables.source import as_path, is_file_name, naming
from exactgibbs.tables.spelling import LabelFinder
from exactgibbs.tables.table import Labels, TableOptions

SlicesByGiven = dict[Hashable, Cells | dict[Hashable, object]]

_LISTED_SETTINGS = 2**16


class FileTables:
    """Reads the cells of one file: long decimals as floats, and parameters by their own names."""

    def __init__(self, folder: Path, renaming: document_values.Renaming) -> None:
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
        return as_numerals(document_values.renamed_rows(rows, self.renaming), self.is_rounding)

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

    def by_label(
        self, written: Document, name: str, rows: Labels, columns: Labels
    ) -> SlicesByGiven:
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

    def _slices(self, written: object, heading: Conditional, space: Tuples) -> SlicesByGiven:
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

        def slices(table: Table) -> tuple[SlicesByGiven, tuple[str, ...]]:
            axes = (*heading.given, *heading.target)
            cells = table.aligned(keys, values, "its table", axes).cells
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


ReadCells = Callable[[list[object]], list[object]]
"""Turns nested lists of cells as they are written into those that a constructor takes."""

_ON_GRAPHS: dict[str, tuple[Callable[..., spin_systems.VariablesAndFactors], dict[str, object]]] = {
    "ising": (spin_systems.ising, {"coupling": None, "field": 0}),
    "potts": (spin_systems.potts, {"colours": None, "coupling": None}),
    "hard-core": (spin_systems.hard_core, {"activity": 1}),
    "colourings": (spin_systems.colourings, {"colours": None}),
}
"""Each model on a graph, with its keys and their defaults. A key with None is needed."""

GRAPH_KEYS = ("edges", "model", "coupling", "field", "colours", "activity", "blocks")


def read_factors(document: Document, read: ReadCells) -> list[GivenFactor]:
    """The `[[factors]]` of a file."""
    factors: list[GivenFactor] = []
    for number, part in enumerate(tables_of(document, "factors"), 1):
        with naming(f"factor {number}"):
            require_keys(part, ("on", "table", "name"), "a factor")
            if "on" not in part or "table" not in part:
                raise InputError("it needs the variables that it is `on`, and a table")
            on, table = value_of(part, "on", str, list), read(value_of(part, "table", list))
            factors.append((on, table, value_of(part, "name", str, default="")))
    return factors


def read_graph_model(document: Document, read: ReadCells) -> spin_systems.VariablesAndFactors:
    """The variables and factors of a file with `edges`."""
    name = value_of(document, "model", str, default="").lower().replace("_", "-").replace(" ", "-")
    if name not in _ON_GRAPHS:
        raise InputError(f"edges need a model, which is one of {listing(_ON_GRAPHS)}")
    define, defaults = _ON_GRAPHS[name]
    if foreign := (document.keys() & set(GRAPH_KEYS)) - {"edges", "model", "blocks", *defaults}:
        raise InputError(f"the {name} model has no {min(foreign)}")
    arguments = []
    for key, default in defaults.items():
        if (written := document.get(key, default)) is None:
            raise InputError(f"the {name} model needs the key {key}")
        if key == "colours":
            arguments.append(read_label_list(written, key) if type(written) is list else written)
        else:
            arguments.append(read([written])[0])
    edges = list(map(read_label, value_of(document, "edges", list)))
    return define(edges, *arguments)


def with_blocks(model: Model, document: Document) -> Model:
    """With the file's `blocks`. If they name every variable, they are the whole sampler."""
    if not (blocks := value_of(document, "blocks", list, default=[])):
        return model
    joint = model._definition
    assert isinstance(joint, FactorGraph | JointTable)
    with naming("blocks"):
        listed = [joint.positions(block) for block in blocks if type(block) is list]
        if len(listed) < len(blocks) or len(set().union(*listed)) < len(model.variables):
            return model.blocked(*blocks)
    return Model._from_system(joint.with_blocks(listed), Provenance(model.notes, model._caveat))


def written_joint(
    joint: FactorGraph | JointTable, write: Callable[[sympy.Expr], object]
) -> Document:
    """The table or the factors and, unless each variable is redrawn alone and in turn, `blocks`."""
    space, document = joint.space, Document()
    if not joint.is_single_site:
        document["blocks"] = [list(joint.names_of(block)) for block in joint.blocks]

    def nested(cells: list[object], scope: Sequence[int]) -> list[object]:
        if len(scope) == 1:
            return cells
        size = space.shape[scope[0]]
        return [nested(cells[x::size], scope[1:]) for x in range(size)]

    if isinstance(joint, FactorGraph):
        document["factors"] = []
        for factor in joint.factors:
            name = {"name": factor.name} if factor.name else {}
            table = nested(list(map(write, joint.entries(factor))), factor.scope)
            on = list(joint.names_of(factor.scope))
            document["factors"].append({**name, "on": on, "table": table})
        return document
    row = joint.table
    cells = list(map(write, joint.region.field.ratios(row.weights, row.scale)))
    if row.total != row.scale:
        document["normalize"] = True
    if joint.keeps_to_support and not joint.region.lacks_boundary:
        document["support_only"] = True
    elif isinstance(space, Product) and len(space.shape) > 1:
        return document | {"joint": nested(cells, range(len(space.shape)))}
    return document | {"states": list(map(write_label, space.labels)), "joint": cells}
