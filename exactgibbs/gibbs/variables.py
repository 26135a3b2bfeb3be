"""The variables of a table: as the caller labels them, else as the table does, else counted."""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache

from exactgibbs.algebra.parsing.numbers import read_count
from exactgibbs.chains.states import Product
from exactgibbs.errors import InputError
from exactgibbs.tables.table import Labels, Table, read_labels

VariableLabels = Mapping[str, Sequence[Hashable]] | Sequence[Sequence[Hashable]] | None
"""The values of each variable: by name, or in order for X1, X2, ..."""


def labelled(
    tables: Mapping[str, Table], labels: VariableLabels, first: int
) -> tuple[Product, list[Table]]:
    """The two variables of tables of one shape, and the tables with their labels in that order."""
    shape = next(iter(tables.values())).shape
    rows = next((table.row_labels for table in tables.values() if table.row_labels), None)
    columns = next((table.column_labels for table in tables.values() if table.column_labels), None)
    if not (rows or columns):
        return table_variables(shape, labels, first), [table.dense() for table in tables.values()]
    if labels is None:
        counted = table_variables(shape, None, first).variables
        labels = [rows or counted["X1"], columns or counted["X2"]]
    space = table_variables(shape, labels, first)
    rows, columns = space.variables.values()
    return space, [table.aligned(rows, columns, name) for name, table in tables.items()]


def table_variables(shape: tuple[int, ...], labels: VariableLabels, first: int) -> Product:
    """The variables of a table of this shape. Without labels, their values count from `first`."""
    if labels is None:
        first = first if type(first) is int else read_count(first, "first")
        return (_shared if max(shape) <= 16 and len(shape) <= 4 else _counted)(shape, first)
    variables = named(labels, len(shape))
    for (name, values), size in zip(variables.items(), shape, strict=True):
        if len(values) != size:
            counts = f"{len(values)} labels, and the table has {size} values of it"
            raise InputError(f"{name} has {counts}")
    return Product(variables)


def named(labels: VariableLabels, count: int) -> dict[str, Labels]:
    """The labels of so many variables, by name."""
    if not isinstance(labels, Mapping | list | tuple) or len(labels) != count:
        raise InputError(f"labels must give the values of {count} variables")
    if not isinstance(labels, Mapping):
        labels = dict(zip(default_names(count), labels, strict=True))
    return {str(name): read_labels(values, str(name)) for name, values in labels.items()}


def read_space(variables: Mapping[str, Sequence[Hashable]]) -> Product:
    """All tuples of values, from a dictionary that gives each variable's."""
    names = list(variables) if isinstance(variables, Mapping) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError("the variables must be a dictionary from each name to its values")
    return Product({name: read_labels(values, name) for name, values in variables.items()})


def default_names(count: int) -> list[str]:
    return [f"X{k + 1}" for k in range(count)]


def _counted(shape: tuple[int, ...], first: int) -> Product:
    values = (tuple(range(first, first + size)) for size in shape)
    return Product(dict(zip(default_names(len(shape)), values, strict=True)))


_shared = lru_cache(maxsize=64)(_counted)  # Theorem checking builds many models of a few shapes.
