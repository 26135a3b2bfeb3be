"""A model file: its keys, and the model or chain that each kind of file describes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Unpack, cast

from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.core.engine import Engine
from exactgibbs.chains.core.states import Product, Tuples
from exactgibbs.chains.reading.observed_paths import read_paths
from exactgibbs.display import printable
from exactgibbs.errors import InputError, without_flags
from exactgibbs.files import document_values, documents, file_tables
from exactgibbs.files.document_values import read_label, read_label_list, read_variables
from exactgibbs.files.documents import Document, require_keys, tables_of, value_of
from exactgibbs.files.file_tables import FileTables
from exactgibbs.gibbs.conditional import Conditional
from exactgibbs.gibbs.construct import read_conditionals
from exactgibbs.gibbs.core.hard_constraints import narrowed
from exactgibbs.gibbs.data import RECORD_OPTIONS, RecordOptions
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.networks.joint_table import read_listed_joint
from exactgibbs.tables import Readings
from exactgibbs.tables.cells import as_labels
from exactgibbs.tables.source import format_of, naming, read_text
from exactgibbs.tables.table import (
    NUMBER_OPTIONS,
    PATH_OPTIONS,
    TABLE_OPTIONS,
    ChainOptions,
    Labels,
    NumberOptions,
    PathOptions,
    ReadingOptions,
)

PARSERS = {".toml": documents.parse_toml, ".json": documents.parse_json}

_TEXTS = ("title", "about", "source")
_REMARKS = ("notes", "caveat")
_COMMON = ("version", *_TEXTS, *_REMARKS, *NUMBER_OPTIONS, "symbols", "claims", "rounded")
_OF_TABLES = ("variables", "first", *TABLE_OPTIONS)
_OPTION_TYPES = {"first": int, "max_denominator": int, "separator": str}


class ModelFile:
    """A document that describes a model or a chain."""

    def __init__(self, document: Document, folder: Path) -> None:
        documents.require_version(document)
        self.document, self.kind = document, _kind_of(document)
        texts = (value_of(document, key, str, default="") for key in _TEXTS)
        self.title, self.about, self.source = texts
        self.tables = FileTables(folder, document_values.read_symbols(document))
        self.resolved = self.tables.resolved

    @classmethod
    def read(cls, path: Path) -> ModelFile:
        return cls(cls.document_at(path), path.parent)

    @staticmethod
    def document_at(path: Path) -> Document:
        if format_of(path) not in PARSERS:
            raise InputError("this needs a model file, whose name ends in .toml or .json")
        return PARSERS[format_of(path)](read_text(path))

    def subject(self, **given: Unpack[ChainOptions]) -> Model | MarkovChain:
        """The model or chain, under the file's options and these."""
        options = self.options(given)
        if "absorbing" in options and "absorbing" not in _KINDS[self.kind].keys:
            raise InputError("absorbing states can be named only for a table, or for paths")
        self.tables.is_rounding = bool(options.get("max_denominator"))
        subject = _KINDS[self.kind].build(self, options)
        if isinstance(subject, MarkovChain):
            subject = document_values.annotated(subject, self.document, self.tables.renaming)
        else:
            subject = file_tables.with_blocks(subject, self.document)
            if "reachable_from" in self.document:
                start = self.document["reachable_from"]
                with naming("reachable_from"):
                    state = start if type(start) is dict else read_label(start)
                    subject = subject.reachable_from(state)
        self._add_remarks(subject)
        return subject

    def _add_remarks(self, subject: Model | MarkovChain) -> None:
        """Those on how its tables were read now, and on how they were before it was saved."""
        notes = documents.notes_of(self.document)
        if caveat := printable(value_of(self.document, "caveat", str, default="")):
            if isinstance(subject, Model):
                subject._caveat = subject._caveat or caveat
            else:
                notes += (caveat,)
        subject._notes = tuple(dict.fromkeys((*notes, *self.tables.notes, *subject.notes)))

    def options(self, given: ReadingOptions) -> ReadingOptions:
        """Those that are given replace the file's own, but assumptions add to its own."""
        document = self.document
        keys = (key for key in (*TABLE_OPTIONS, *_OPTION_TYPES, "normalize") if key in document)
        merged = {key: value_of(document, key, _OPTION_TYPES.get(key, bool)) for key in keys}
        if "absorbing" in document:
            merged["absorbing"] = list(map(read_label, value_of(document, "absorbing", list)))
        merged |= {key: value for key, value in given.items() if value is not None}
        merged["normalize"] = document.get("normalize") or given.get("normalize", False)
        merged["assume"] = document_values.assumptions(
            document, self.tables.renaming, given.get("assume")
        )
        return cast(ReadingOptions, merged)

    def table(self, key: str, options: ReadingOptions) -> Readings:
        return self.tables.table(self.document[key], key, options)

    @property
    def variables(self) -> dict[str, Labels]:
        variables = read_variables(self.document)
        if not variables and self.kind in ("conditionals", "network", "factors"):
            raise InputError(f"{self.kind} need the table [variables], of each one's values")
        return variables

    @property
    def states(self) -> Labels | None:
        written = self.document.get("states")
        return None if written is None else read_label_list(written, "the states")

    def conditionals(self, space: Tuples) -> list[Conditional]:
        parts = enumerate(tables_of(self.document, self.kind), 1)
        return [self.tables.conditional(number, part, space) for number, part in parts]


def number_options(options: Mapping[str, object]) -> NumberOptions:
    """Without the options that only a table has."""
    return cast(NumberOptions, {key: options[key] for key in NUMBER_OPTIONS if key in options})


def _pair(file: ModelFile, options: ReadingOptions) -> Model:
    a, b = file.table("A", options), file.table("B", options)
    return Model.from_matrices(a, b, labels=file.variables or None, **options)


def _joint(file: ModelFile, options: ReadingOptions) -> Model:
    joint = file.document["joint"]
    if (states := file.states) is not None:
        if not file.variables:
            raise InputError("states need the table [variables], of each one's values")
        cells = file.tables.nested(value_of(file.document, "joint", list))
        read = read_listed_joint(Product(file.variables), states, cells, number_options(options))
        on_support = bool(value_of(file.document, "support_only", bool))
        return Model._from_system(replace(read[0], keeps_to_support=on_support), read[1])
    if "support_only" in file.document:
        raise InputError("support_only needs the list of states")
    if type(joint) is list:
        joint = file.tables.nested(joint)
    else:
        joint = file.tables.table(joint, "the joint", options)
    return Model.from_joint(joint, labels=file.variables or None, **options)


def _conditionals(file: ModelFile, options: ReadingOptions) -> Model:
    variables, states = file.variables, file.states
    space: Tuples = Product(variables)
    if states:
        space = narrowed(space, set(map(space.index, states)))
    read = read_conditionals(variables, file.conditionals(space), number_options(options), states)
    return Model._from_system(*read)


def _network(file: ModelFile, options: ReadingOptions) -> Model:
    nodes = file.conditionals(Product(file.variables))
    return Model.from_network(file.variables, nodes, **number_options(options))


def _factors(file: ModelFile, options: ReadingOptions) -> Model:
    factors = file_tables.read_factors(file.document, file.tables.nested)
    return Model.from_factors(file.variables, factors, **number_options(options))


def _on_graph(file: ModelFile, options: ReadingOptions) -> Model:
    variables, factors = file_tables.read_graph_model(file.document, file.tables.nested)
    return Model.from_factors(variables, factors, **number_options(options))


def _matrix(file: ModelFile, options: ReadingOptions) -> MarkovChain:
    rows, states = file.document["P"], file.states
    if type(rows) is dict and dict in map(type, rows.values()):
        states = states or as_labels(list(rows))
        rows = file.tables.by_label(rows, "P", states, states)
    else:
        rows = file.table("P", options)
    return MarkovChain(rows, states, variables=file.variables, **options)


def _transitions(file: ModelFile, options: ReadingOptions) -> MarkovChain:
    moves = value_of(file.document, "transitions", list)
    rows = file.tables.transitions(moves, file.states, options.get("first") or 0)
    return MarkovChain(rows, variables=file.variables, **options)


def _paths(file: ModelFile, options: ReadingOptions) -> MarkovChain:
    document = file.document
    paths = value_of(document, "paths", list, str)
    paths = file.resolved(paths) if type(paths) is str else list(map(_path, paths))
    own = {key: read_label(document[key]) for key in PATH_OPTIONS if key in document}
    own |= {key: value for key, value in options.items() if key in PATH_OPTIONS}
    prior, absorbing = document.get("prior", 0), cast(ChainOptions, options).get("absorbing") or ()
    with without_flags():
        space, matrix, provenance = read_paths(
            paths, file.states, prior, absorbing, cast(PathOptions, own)
        )
    return MarkovChain._from_engine(Engine(space, matrix), provenance.notes)


def _path(written: object) -> object:
    """A list is a path, and only a list within it is a state."""
    return list(map(read_label, written)) if type(written) is list else read_label(written)


def _records(file: ModelFile, options: ReadingOptions) -> Model:
    from exactgibbs.gibbs.data import estimation

    document = file.document
    data = value_of(document, "records", str, dict)
    if type(data) is dict:
        data = {name: list(map(read_label, value_of(data, name, list))) for name in data}
    variables = value_of(document, "variables", list, dict)
    own: RecordOptions = {
        "variables": file.variables if type(variables) is dict else variables,
        "counts": value_of(document, "counts", str),
        "missing": document.get("missing"),
        "separator": options.get("separator"),
        "assume": options.get("assume"),
    }
    impute = value_of(document, "impute", bool, default=False)
    read = estimation.read_imputation if impute else estimation.read_counted
    predictors, prior = value_of(document, "predictors", dict), document.get("prior", int(impute))
    return Model._from_system(*read(file.resolved(data), predictors, prior, own))


class _Kind(NamedTuple):
    build: Callable[[ModelFile, ReadingOptions], Model | MarkovChain]
    keys: tuple[str, ...]
    """Besides the common ones, and the key that tells the kind."""


_KINDS = {
    "A": _Kind(_pair, ("B", "reachable_from", *_OF_TABLES)),
    "P": _Kind(_matrix, ("states", "absorbing", *_OF_TABLES, *document_values.KEYS)),
    "transitions": _Kind(_transitions, ("states", "absorbing", "variables", *document_values.KEYS)),
    "joint": _Kind(_joint, ("states", "support_only", "blocks", "reachable_from", *_OF_TABLES)),
    "conditionals": _Kind(_conditionals, ("variables", "states", "reachable_from")),
    "network": _Kind(_network, ("variables", "blocks", "reachable_from")),
    "factors": _Kind(_factors, ("variables", "blocks", "reachable_from")),
    "paths": _Kind(_paths, ("states", "prior", "absorbing", *PATH_OPTIONS)),
    "records": _Kind(_records, ("impute", "predictors", "prior", *RECORD_OPTIONS)),
    "edges": _Kind(_on_graph, (*file_tables.GRAPH_KEYS, "reachable_from")),
}
_OWN_KEYS = [key for name, kind in _KINDS.items() for key in (name, *kind.keys)]
_EVERY_KEY = dict.fromkeys([*_OWN_KEYS, *_COMMON])
_NEVER_IN_CLAIMS = {*_KINDS, *_COMMON, "B", "variables", "first"} - {"title", "joint"}


def _kind_of(document: Document) -> str:
    """The key that tells the kind of a file, once its other keys are known to suit that kind."""
    require_keys(document, _EVERY_KEY, "a model file")
    kind = next((key for key in _KINDS if key in document), None)
    for part in tables_of(document, "claims"):
        _require_on_top(part, _NEVER_IN_CLAIMS, "[[claims]]")
    if kind is None or (kind == "A" and "B" not in document):
        variables = value_of(document, "variables", dict, default={})
        _require_on_top(variables, _EVERY_KEY, "[variables]")
        raise InputError(f"it needs A and B, or {', or '.join(list(_KINDS)[1:])}")
    require_keys(document, (kind, *_KINDS[kind].keys, *_COMMON), f"a file that has {kind}")
    return kind


def _require_on_top(part: Document, keys: Collection[str], heading: str) -> None:
    """In TOML every key after a heading falls under it, which is easy to overlook."""
    if lost := [key for key in part if key in keys]:
        raise InputError(f"{lost[0]} stands under {heading}; move it to the top of the file")
