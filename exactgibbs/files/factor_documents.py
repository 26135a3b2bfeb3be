"""Factor graphs in model files: as `[[factors]]`, or as a named model on a graph of `edges`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy

from exactgibbs.algebra.parsing.rows import Provenance
from exactgibbs.errors import InputError, listing
from exactgibbs.files.documents import Document, require_keys, tables_of, value_of
from exactgibbs.files.labels import read_label, read_label_list
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.networks import spin_systems
from exactgibbs.gibbs.networks.definitions import GivenFactor
from exactgibbs.gibbs.networks.factor_graph import FactorGraph
from exactgibbs.tables.source import naming

ReadCells = Callable[[list[object]], list[object]]
"""Turns nested lists of cells as they are written into those that a constructor takes."""

_ON_GRAPHS: dict[str, tuple[Callable[..., spin_systems.Definition], dict[str, object]]] = {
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


def read_graph_model(document: Document, read: ReadCells) -> spin_systems.Definition:
    """The variables and factors of a file with `edges`."""
    name = value_of(document, "model", str, default="").lower().replace("_", "-").replace(" ", "-")
    if name not in _ON_GRAPHS:
        raise InputError(f"edges need a model, which is one of {listing(_ON_GRAPHS)}")
    define, defaults = _ON_GRAPHS[name]
    if foreign := document.keys() & set(GRAPH_KEYS) - {"edges", "model", "blocks", *defaults}:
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
    with naming("blocks"):
        blocked = model.blocked(*blocks)
    graph = blocked.definition
    assert isinstance(graph, FactorGraph)
    are_lists = all(type(block) is list for block in blocks)
    if are_lists and set().union(*blocks) == set(model.variables):
        graph = replace(graph, blocks=[tuple(map(graph.space.position, b)) for b in blocks])
    return Model.from_system(graph, Provenance(model.notes, model.caveat))


def written_factors(graph: FactorGraph, write: Callable[[sympy.Expr], object]) -> Document:
    """The keys `factors` and, unless each variable is redrawn alone and in turn, `blocks`."""

    def nested(cells: list[object], scope: tuple[int, ...]) -> list[object]:
        if len(scope) == 1:
            return cells
        size = graph.space.shape[scope[0]]
        return [nested(cells[x::size], scope[1:]) for x in range(size)]

    factors = []
    for factor in graph.factors:
        name = {"name": factor.name} if factor.name else {}
        table = nested(list(map(write, graph.entries(factor))), factor.scope)
        factors.append({**name, "on": list(graph.names_of(factor.scope)), "table": table})
    if list(graph.blocks) == [(v,) for v in range(len(graph.space.shape))]:
        return {"factors": factors}
    return {"blocks": [list(graph.names_of(block)) for block in graph.blocks], "factors": factors}
