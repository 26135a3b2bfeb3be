"""Exact answers at the surface: a number for each state, or a matrix, and where they hold."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Hashable, ItemsView, Iterator, Mapping, Sequence, ValuesView
from contextlib import nullcontext
from itertools import islice
from operator import itemgetter
from typing import Any, Self, TypeVar

import sympy
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.fields.sympy_bridge import sparse_matrix
from exactgibbs.algebra.formulas import condition_of, guarded, plain
from exactgibbs.algebra.parsing.numbers import read_count
from exactgibbs.algebra.regions.region import EVERYWHERE, Region, Values
from exactgibbs.budget import require, timed
from exactgibbs.chains.core.states import States
from exactgibbs.chains.core.vectors import Mass
from exactgibbs.chains.topics.guards import Guard
from exactgibbs.display import Grid, costly_matrix_text, validity
from exactgibbs.display.grid import InATable
from exactgibbs.errors import InputError
from exactgibbs.plumbing import Immutable, uncollected
from exactgibbs.tables.table import Labels

SHOWN = 12
"""The most rows or columns in a repr."""

_ZERO = sympy.S.Zero
_UNTIMED = nullcontext()


Value = TypeVar("Value")


class ByState(InATable, Mapping[Any, Value]):
    """Something for each state of a space."""

    _space: States

    @property
    def variables(self) -> dict[str, Labels]:
        """The values of each variable, if the states are made of variables.

        >>> pair.random_scan().mean_return_times().variables
        {'X1': (0, 1), 'X2': (0, 1)}
        """
        return dict(self._space.variables)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._space.labels)

    def __len__(self) -> int:
        return self._space.count

    def __contains__(self, state: object) -> bool:
        return state in self._space

    @abstractmethod
    def grid(self, most: int | None = None) -> Grid:
        """The values as a labelled table, cut to at most so many rows and columns."""

    def _table(self) -> Grid:
        return self.grid(SHOWN)

    def _most_shown(self, most: int | None) -> int | None:
        require("states", self._space.size if most is None else 0, "listing the states")
        return None if most is None else read_count(most, "most", 1)

    def _column(
        self, most: int | None, heading: str, cell: Callable[[Hashable], object], note: str = ""
    ) -> Grid:
        """A table with a row for each of the first states."""
        states = self._space
        rows = tuple(map(states.label, islice(states.indices, self._most_shown(most))))
        corner = f"({', '.join(states.variables)})" if states.variables else "state"
        cells = [[cell(state)] for state in rows]
        return Grid(cells, rows, (heading,), corner, _with_count(note, len(rows), states.count))


class StateValues(ByState[sympy.Expr], Immutable):
    """An immutable mapping from every state to a SymPy number. Any other key is a `KeyError`."""

    _is_law = False
    """Whether the values are probabilities that sum to 1."""

    _guard: Guard[Self] | None = None
    """What writes each value, if some may be wrong on the boundary."""
    _by_start = False
    _infinite_where: Boolean = sympy.true
    """The condition under which the infinite values are so, beside that of the guard."""

    def __init__(
        self, states: States, region: Region, mass: Mass, infinite: frozenset[int] = frozenset()
    ) -> None:
        self._space, self._region, self._mass, self._infinite = states, region, mass, infinite
        self._values: dict[int, sympy.Expr] = {}

    @classmethod
    def _from_mass(
        cls, states: States, region: Region, mass: Mass, *infinite: frozenset[int]
    ) -> Self:
        values = cls.__new__(cls)
        StateValues.__init__(values, states, region, mass, *infinite)
        return values

    def _with_guard(self, guard: Guard[Self] | None, *, by_start: bool = False) -> Self:
        """The same values, to be written by a guard. With `by_start`, each state is the start."""
        values = self._from_mass(self._space, self._region, self._mass, self._infinite)
        values._guard, values._by_start = guard, by_start
        if guard is not None:
            values._infinite_where = self._infinite_where
        return values

    @property
    def valid_where(self) -> Boolean:
        """The condition on the parameters under which these values hold.

        >>> eg.Distribution(["p", "1 - p"]).valid_where
        (p > 0) & (p < 1)
        """
        return self._region.valid_where

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        """The symbols that the values may hold.

        >>> eg.Distribution(["p", "1 - p"]).parameters
        (p,)
        """
        return self._region.field.parameters

    def subs(self, values: Values) -> Self:
        """Substitute for parameters. Raises `OutsideRegionError` outside `valid_where`.

        >>> eg.Distribution(["p", "1 - p"]).subs({"p": "1/3"})[1]
        2/3
        """
        region, field_map = self._region.generic_part.subs(values)
        mass = self._mass.expanded().mapped(field_map)
        found = self._from_mass(self._space, region, mass, self._infinite)
        if self._infinite_where is not sympy.true:
            found._infinite_where = region.valid_where
        if self._guard is not None and region.field.parameters:
            found._guard, found._by_start = self._guard.subs(values), self._by_start
        return found

    def __getitem__(self, state: Hashable) -> sympy.Expr:
        index = self._space.index(state)
        return self._values[index] if index in self._values else self._written(index, every=False)

    def _written(self, index: int, *, every: bool) -> sympy.Expr:
        indices, values = self._mass.block(self._region.field, index, every)
        written = dict(zip(indices, values, strict=True))
        written.setdefault(index, sympy.oo if index in self._infinite else _ZERO)
        if self._guard is not None:
            for u, formula in written.items():
                start = u if self._by_start else None
                written[u] = self._guard.write(formula, itemgetter(self._space.label(u)), start)
        if self._infinite_where is not sympy.true:
            for u in self._infinite.intersection(written):
                written[u] = guarded(sympy.oo, condition_of(written[u]) & self._infinite_where)
        if self._region.guard is not sympy.true:
            written = {u: self._region.answer(value) for u, value in written.items()}
        self._values.update(written)
        return written[index]

    @uncollected
    def _in_order(self) -> list[sympy.Expr]:
        require("states", self._space.count, "listing the states")
        known, indices = self._values, self._space.indices
        with timed() if self._region.field.is_symbolic else _UNTIMED:
            return [known[u] if u in known else self._written(u, every=True) for u in indices]

    def items(self) -> ItemsView[Any, sympy.Expr]:
        return dict(zip(self._space.labels, self._in_order(), strict=True)).items()

    def values(self) -> ValuesView[sympy.Expr]:
        return dict(enumerate(self._in_order())).values()

    def __reduce__(self) -> tuple[object, ...]:
        parts = self._space, self._region, self._mass.expanded(), self._infinite
        guards = {name: getattr(self, name) for name in ("_guard", "_by_start", "_infinite_where")}
        return self._from_mass, parts, guards

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def as_row(self) -> sympy.ImmutableMatrix:
        """The values as a row vector, in the order of the states.

        >>> weather.mean_return_times().as_row()
        Matrix([[7/2, 7/5]])
        """
        return as_matrix(self._region, [dict(enumerate(self.values()))], len(self))

    @property
    def _fills_a_table(self) -> bool:
        """Where a pair of values is no state, a law is zero, and anything else is undefined."""
        states = self._space
        combinations = math.prod(map(len, states.variables.values()))
        return len(states.variables) == 2 and (self._is_law or states.count == combinations)

    def as_table(self) -> sympy.ImmutableMatrix:
        """A row for each value of the first variable, and a column for each of the second.

        Raises `InputError` unless there are two variables.

        >>> pair.systematic_scan().stationary_distribution().as_table().tolist()
        [[5/21, 5/21], [11/105, 44/105]]
        """
        if not self._fills_a_table:
            raise InputError("a table needs two variables, and a value in every cell")
        rows, columns = self._space.variables.values()
        cells = [{k: self.get((i, j), _ZERO) for k, j in enumerate(columns)} for i in rows]
        return as_matrix(self._region, cells, len(columns))

    def grid(self, most: int | None = None) -> Grid:
        """The values as a labelled table, cut to at most so many rows and columns.

        >>> print(weather.mean_return_times().grid().text())
        state  value
        wet      7/2
        dry      7/5
        """
        if self._guard is not None or self._infinite_where is not sympy.true:
            return self._with_guard(None).grid(most)  # The note says where the plain formulas hold.
        note = validity(self.valid_where)
        if not self._fills_a_table:
            heading = "probability" if self._is_law else "value"
            return self._column(most, heading, lambda state: plain(self[state]), note)
        most, variables = self._most_shown(most), self._space.variables
        rows, columns = (labels[:most] for labels in variables.values())
        cells = [[plain(self.get((i, j), _ZERO)) for j in columns] for i in rows]
        note = _with_count(note, len(rows) * len(columns), math.prod(map(len, variables.values())))
        return Grid(cells, rows, columns, " \\ ".join(variables), note)


def _with_count(note: str, shown: int, count: int) -> str:
    cut = f"{shown:,} of {count:,} states shown" if shown < count else ""
    return "; ".join(filter(None, [note, cut]))


class GenericMatrix(sympy.ImmutableMatrix):  # type: ignore[misc]
    """A matrix of formulas that holds on the generic part of a region, and knows it."""

    _region: Region | None = None

    @property
    def valid_where(self) -> Boolean:
        if self._region is None:
            raise AttributeError("this matrix was computed from an answer, and has no valid_where")
        return self._region.valid_where

    def subs(self, *arguments: Any, **options: Any) -> Any:
        """Substitute for parameters. Values outside `valid_where` are an error."""
        if self._region is None:
            return super().subs(*arguments, **options)
        values = substitution(arguments)
        region, _ = self._region.generic_part.subs(values)
        substitute = self._region.subs_in_answers(values)
        rows = [dict(enumerate(map(substitute, row))) for row in self.tolist()]
        return as_matrix(region, rows, self.cols)

    def __hash__(self) -> int:
        """That of the plain matrix which it equals. SymPy's own takes in the name of the class."""
        return hash(sympy.ImmutableMatrix(self.as_mutable()))

    def __reduce_ex__(self, protocol: Any) -> Any:
        rows = [dict(enumerate(row)) for row in self.tolist()]
        return as_matrix, (self._region or EVERYWHERE, rows, self.cols)

    def __str__(self) -> str:
        note = validity(self.valid_where) if self._region else ""
        cells = (plain(self) if note else self).as_mutable()
        return "\n".join(filter(None, [costly_matrix_text(cells) or str(cells), note]))

    __repr__ = __str__


def substitution(arguments: Sequence[Any]) -> Values:
    """The values that SymPy's `subs(old, new)` or `subs(pairs)` is given."""
    return {arguments[0]: arguments[1]} if len(arguments) == 2 else dict(arguments[0])


def as_matrix(
    region: Region, rows: Sequence[Mapping[int, sympy.Expr]], width: int
) -> sympy.ImmutableMatrix:
    """Sparse rows of SymPy numbers as an `ImmutableMatrix`; with parameters, a `GenericMatrix`."""
    require("entries", len(rows) * width, "this matrix")
    if not region.field.parameters:
        return sparse_matrix(sympy.ImmutableMatrix, rows, width)
    matrix = sparse_matrix(GenericMatrix, rows, width)
    matrix._region = region
    return matrix
