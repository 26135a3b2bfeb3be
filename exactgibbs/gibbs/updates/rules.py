"""What an update rule is and may declare; the built-in rules, and a user's own.

A rule that declares nothing still gets right answers, from its scan's own matrix. Each fact opens
a faster route.

With p the slice and i the current value, the chance of moving to another value j is

    metropolis      min(1, p_j / p_i) / (values - 1)
    metropolized    min(p_j / (1 - p_i), p_j / (1 - p_j))

Both are in detailed balance with the slice. From a value of probability 0 they draw from the slice.
"""

from __future__ import annotations

import operator
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import takewhile
from numbers import Rational, Real
from random import Random
from traceback import walk_stack
from types import FrameType
from typing import cast

import sympy

from exactgibbs.algebra.fields.field import Element, Field, Weight
from exactgibbs.algebra.fields.rational_functions import FunctionField, field_of, tidied
from exactgibbs.algebra.parsing.numbers import read_number
from exactgibbs.algebra.parsing.rows import Reader, Row
from exactgibbs.algebra.regions.constraints import NONZERO, POSITIVE, Constraint, provided_that
from exactgibbs.algebra.regions.region import Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import require
from exactgibbs.chains.core.step_factors import Redraw
from exactgibbs.chains.core.vectors import (
    IndexSampler,
    UpdateTable,
    Vector,
    combination,
    sparse_row,
)
from exactgibbs.chains.reading.arguments import require_unit_sums, takes, truth_as_number
from exactgibbs.display import as_text
from exactgibbs.errors import GIVE_VALUES, InputError, NeedsValuesError, advice, excerpt, passing
from exactgibbs.gibbs.core.kernel import FibreIndex, Kernel, ListedFibres, urn_of
from exactgibbs.tables import as_cells


class Rule(ABC):
    """A way to choose a target's next value, from its slice and its current value."""

    name: str

    keeps_slice = False
    """Whether the slice is a stationary law of the rule, which never moves to a value outside its
    support. A joint that satisfies the conditional is then kept, and needs no solve."""

    forgets_value = False
    """Whether the next value is a draw from the slice, whatever the current one. The classes are
    then those of the model, a random scan is aperiodic, and a sweep is a chain on fibres."""

    @abstractmethod
    def apply(self, kernel: Kernel, region: Region) -> tuple[Update, Region]:
        """The update of one conditional, and the part of the region on which it holds."""

    def jumps(self, kernel: Kernel) -> list[Weight]:
        """The weights at whose zeros the update is known not to be the limit of its formulas."""
        return []

    def having_made(self, update: Update) -> Rule:
        """The rule as a sampler keeps it for one conditional. Most need not remember the update."""
        return self

    def mapped(self, field_map: FieldMap) -> Rule:
        """The rule for the model in another field. Most hold no numbers of their own."""
        return self


class Gibbs(Rule):
    """Draw the target from its slice. That is what the conditional's kernel does."""

    name = "gibbs"
    keeps_slice = forgets_value = True

    def apply(self, kernel: Kernel, region: Region) -> tuple[Update, Region]:
        return kernel, region


GIBBS: Rule = Gibbs()


TargetMoves = Sequence[Row]
"""For each current value of a target, the weights of its next value."""


class TabulatedUpdate:
    """The `Update` with a table for each slice of a kernel."""

    def __init__(
        self, index: FibreIndex, tables: Sequence[TargetMoves], ties: Sequence[Weight] = ()
    ) -> None:
        self.index, self.tables, self.ties = index, tables, list(ties)
        """The rule has tested whether each of the `ties` is zero, and was told that it is not."""
        self.rows = _Rows(self.moves)
        self._urns: dict[Row, IndexSampler] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return TabulatedUpdate, (self.index, self.tables, self.ties)

    def row_at(self, state: int) -> Row:
        """The weights of the target's next value."""
        return self.tables[self.index.slice_at(state)][self.index.value_at(state)]

    def moves(self, state: int) -> Vector:
        row = self.row_at(state)
        return Vector(sparse_row(self.index.through(state), row.weights), row.total)

    def step(self, field: Field, law: Vector) -> Vector:
        rows = {u: self.rows[u] for u in law.weights}
        rates = law.over(field, {u: row.total for u, row in rows.items()})
        return combination(rates, {u: row.weights for u, row in rows.items()}).lowest_terms(field)

    def draw(self, field: Field, state: int, random: Random) -> int:
        row = self.row_at(state)
        if row not in self._urns:
            self._urns[row] = urn_of(field, row)
        return self.index.with_value(state, self._urns[row].draw(random))

    def as_factor(self) -> Redraw:
        targets, rows = self.index.targets, [row for table in self.tables for row in table]
        return Redraw(targets, targets + self.index.given, rows)

    def as_table(self) -> UpdateTable:
        rows, entries = self.as_factor().rows, self.index.entries()
        return UpdateTable([rows[entry] for entry in entries], range(len(entries)), self._targets)

    def _targets(self, states: Iterable[int]) -> list[int]:
        return self.index.members_of(map(self.index.fibre_of.__getitem__, states))

    def weights(self) -> list[Weight]:
        return [w for table in self.tables for row in table for w in row.weights] + self.ties

    def mapped(self, field_map: FieldMap) -> TabulatedUpdate:
        if field_map.changes_nothing:
            return self
        tables = [[row.mapped(field_map) for row in table] for table in self.tables]
        return TabulatedUpdate(self.index, tables, [field_map(tie).numerator for tie in self.ties])


class _Rows(dict[int, Vector]):
    """Each state's row, made when it is first asked for."""

    def __init__(self, moves: Callable[[int], Vector]) -> None:
        self._moves = moves

    def __missing__(self, state: int) -> Vector:
        row = self[state] = self._moves(state)
        return row


Update = Kernel | TabulatedUpdate
"""A rule applied to one conditional: a chain that changes only the conditional's target."""


def tabulate(
    kernel: Kernel, region: Region, table_for: Callable[[int], TargetMoves]
) -> TabulatedUpdate:
    """The update with `table_for(number)` on each defined slice. Equal slices share one table."""
    width = len(kernel.fibre_index.offsets)
    known: dict[object, TargetMoves] = {}
    tables = []
    for number, row in enumerate(kernel.slices):
        key = str(row.weights) if region.field.is_symbolic else tuple(row.weights)
        if key not in known:
            require("entries", (len(known) + 1) * width**2, f"the update of {kernel.name}")
            known[key] = table_for(number) if row.total else [row] * width
        tables.append(known[key])
    return TabulatedUpdate(kernel.fibre_index, tables)


class AcceptingRule(Rule):
    """A rule whose chance of each move depends on which of the two values is the less likely."""

    keeps_slice = True

    @abstractmethod
    def chance(self, current: Element, proposed: Element, lesser: Element, values: int) -> Element:
        """The chance of a move between two values of these positive probabilities."""

    def apply(self, kernel: Kernel, region: Region) -> tuple[Update, Region]:
        update = tabulate(kernel, region, partial(self._table, kernel, region))
        if not region.field.parameters:
            return update, region
        # Where two values tie, the chance of staying can vanish, and the classes can change.
        rows = (row for table in update.tables for row in table if row.total)
        chances = (region.field.quotient(w, row.total) for row in rows for w in row.weights)
        return update, region.with_entries(chances)

    def _table(self, kernel: Kernel, region: Region, number: int) -> TargetMoves:
        field, row = region.field, kernel.slices[number]
        p = [field.quotient(weight, row.total) for weight in row.weights]
        possible = [j for j, weight in enumerate(row.weights) if weight]

        @cache
        def lesser(i: int, j: int) -> Element:
            gap, unsettled = region.absolute(p[i] - p[j])
            if unsettled != 0:
                assert isinstance(field, FunctionField)
                provided_that(field, Constraint(region.signed(p[i] - p[j]), POSITIVE))
                raise self._undecided(kernel.slice_name(number), region, p[i], p[j])
            return (p[i] + p[j] - gap) / 2

        def moves_from(i: int) -> Row:
            chances = [field.quotient(0)] * len(p)
            for j in possible:
                if j != i:
                    chances[j] = self.chance(p[i], p[j], lesser(min(i, j), max(i, j)), len(p))
            chances[i] = 1 - sum(chances, field.quotient(0))
            return Row(*field.clear(chances))

        return [moves_from(i) if weight else row for i, weight in enumerate(row.weights)]

    def _undecided(self, place: str, region: Region, *pair: Element) -> NeedsValuesError:
        first, second = (excerpt(as_text(region.field.to_sympy(x)), 80) for x in pair)
        assume = passing("assume", f"{first} <= {second}", " to take one case at a time")
        need = f"must know which of {first} and {second} is larger, in {place}"
        return NeedsValuesError(f"the {self.name} rule {need}" + advice(assume, GIVE_VALUES))


class Metropolis(AcceptingRule):
    """Propose one of the other values uniformly."""

    name = "metropolis"

    def jumps(self, kernel: Kernel) -> list[Weight]:
        """From a value of probability 0 it draws from the slice, and no longer uniformly."""
        return kernel.weights() if len(kernel.fibre_index.offsets) > 2 else []

    def chance(self, current: Element, proposed: Element, lesser: Element, values: int) -> Element:
        return lesser / current / (values - 1)


class Metropolized(AcceptingRule):
    """Liu's Metropolized Gibbs: propose one of the other values in proportion to the slice."""

    name = "metropolized"

    def chance(self, current: Element, proposed: Element, lesser: Element, values: int) -> Element:
        return proposed / (1 - lesser)


def _arithmetic(operation: Callable[..., object], order: int = 1) -> Callable[..., Chance]:
    """An operator on the formulas, with their order reversed for -1. A matrix is not wrapped."""

    def method(self: Chance, *others: object) -> object:
        result = operation(*map(_formula_of, (self, *others)[::order]))
        is_formula = isinstance(result, sympy.Expr) and not result.is_Matrix
        return self.of(result, self._tested) if is_formula else result

    return cast("Callable[..., Chance]", method)


def _comparison(compare: Callable[..., object]) -> Callable[[Chance, object], object]:
    """Exact if the difference is a constant that some field holds, and otherwise SymPy's."""

    def method(self: Chance, other: object) -> object:
        with suppress(InputError):
            field = field_of([difference := self._minus(other).formula])
            return sympy.S(compare(field.sign(field.element(difference)), 0))
        return compare(self._sympy_(), _formula_of(other))

    return method


def _formula_of(number: object) -> object:
    return number.formula if isinstance(number, Chance) else number


def _exact(number: object) -> object:
    with suppress(InputError):
        return sympy.S(read_number(number)) if isinstance(number, sympy.Expr | Real) else number
    return number


def _is_in_sympy(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("sympy.")


class Chance:
    """A formula as a user's rule gets it. SymPy's own `==` looks only at how two are written, and
    its `<=` cannot decide between equal ones. Each formula that the rule is told is not zero is
    added to `tested`."""

    _op_priority = 100  # SymPy then leaves mixed arithmetic to this class.

    def __init__(self, formula: sympy.Expr, tested: list[sympy.Expr]) -> None:
        self.formula, self._tested = formula, tested

    @staticmethod
    def of(formula: sympy.Expr, tested: list[sympy.Expr]) -> Chance:
        return (_RationalChance if formula.is_Rational else Chance)(formula, tested)

    def _sympy_(self) -> sympy.Expr:
        """In `Rational(1, 2) == chance` SymPy calls only this, so the test is noted here."""
        callers = (frame for frame, _ in walk_stack(sys._getframe(1)))
        for frame in takewhile(_is_in_sympy, callers):
            if frame.f_code.co_name == "__eq__":
                self.equals(frame.f_locals["self"])
        return tidied(self.formula)

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._sympy_(), name)

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, -1)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, -1)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, -1)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv), _arithmetic(operator.truediv, -1)
    __pow__, __rpow__ = _arithmetic(pow), _arithmetic(pow, -1)
    __floordiv__, __mod__ = _arithmetic(operator.floordiv), _arithmetic(operator.mod)
    __pos__, __round__ = _arithmetic(operator.pos), _arithmetic(round)
    __neg__, __abs__ = _arithmetic(operator.neg), _arithmetic(abs)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chance | sympy.Expr | Real) and not self._minus(other)

    def _minus(self, other: object) -> Chance:
        """The difference, with floats read as they are in entries: 0.1 is 1/10."""
        return Chance(_exact(self.formula), self._tested) - _exact(_formula_of(other))

    def __bool__(self) -> bool:
        if (formula := tidied(self.formula)).free_symbols:
            self._tested.append(formula)
        return not formula.is_zero

    equals = __eq__

    @property
    def is_zero(self) -> bool:
        return not self

    def __hash__(self) -> int:
        if (formula := self._sympy_()).free_symbols:  # A set would not look for ties.
            raise TypeError("unhashable type: a chance with parameters; compare it with ==")
        return hash(formula)

    def __float__(self) -> float:
        return float(self.formula)

    def __repr__(self) -> str:
        return str(self.formula)


@Rational.register
class _RationalChance(Chance):
    """Python's `Fraction` and `int` take it, as they take SymPy's own."""

    def __int__(self) -> int:
        return int(self.formula)


RuleFunction = Callable[[tuple[sympy.Expr, ...], int], Sequence[object]]
"""Is given a slice's probabilities and the position of the current value among them."""


class FunctionRule(Rule):
    """A rule of which nothing is known. Its function is called for every slice and value.

    With parameters, its answers are kept as `formulas` and carried through substitutions. The
    function may name parameters by itself, which a second call would bring back. So it is called
    again only on numbers, or on the boundary: at a tie that it has tested for, or on fewer states.
    """

    def __init__(self, function: RuleFunction, formulas: TabulatedUpdate | None = None) -> None:
        if not takes(function, 2):
            raise InputError("an update rule is called as function(slice, current)")
        self.function, self.formulas = function, formulas
        self.name = getattr(function, "__name__", "function").strip("<>")

    def having_made(self, update: Update) -> Rule:
        assert isinstance(update, TabulatedUpdate)
        return FunctionRule(self.function, update)

    def jumps(self, kernel: Kernel) -> list[Weight]:
        return self.formulas.ties if self.formulas else []

    def mapped(self, field_map: FieldMap) -> Rule:
        return FunctionRule(self.function, self.formulas and self.formulas.mapped(field_map))

    def apply(self, kernel: Kernel, region: Region) -> tuple[Update, Region]:
        is_outdated = not all(self.jumps(kernel)) or self._has_lost_states(kernel)
        if self.formulas and region.field.parameters and not is_outdated:
            return self.formulas, region
        update, own = self._call(kernel, region)
        if not self.formulas or own.field.names <= region.field.names:
            return update, own
        if is_outdated:
            raise InputError(
                f"these values make a tie or remove a state, and the rule for {kernel.name} has "
                "parameters of its own; put their values in the rule, and substitute in the model"
            )
        return self.formulas, region

    def _has_lost_states(self, kernel: Kernel) -> bool:
        if self.formulas and isinstance(kernel.fibre_index, ListedFibres):
            return kernel.space.size < len(self.formulas.index.fibre_of)
        return False

    def _call(self, kernel: Kernel, region: Region) -> tuple[Update, Region]:
        reader = Reader()
        rows: list[Row] = []
        places: list[str] = []
        ties: dict[sympy.Expr, bool] = {}  # With each, whether it has only its slice's parameters.

        def table_for(number: int) -> TargetMoves:
            row = kernel.slices[number]
            probabilities = tuple(region.field.ratios(row.weights, row.total))
            symbols = sympy.Tuple(*probabilities).free_symbols
            tested: list[sympy.Expr] = []
            probabilities = tuple(Chance.of(p, tested) for p in probabilities)
            for current in range(len(probabilities)):
                place = f"the rule's row for {kernel.slice_name(number)} at position {current}"
                rows.append(self._read(reader, probabilities, current, place))
                places.append(place)
            ties.update((tie, tie.free_symbols <= symbols) for tie in tested)
            return rows[-len(probabilities) :]

        update = tabulate(kernel, region, table_for)
        own = reader.finish(within=region)
        require_unit_sums(reader, rows, places.__getitem__)
        if ties:  # A second call cannot see a tie in the rule's own parameters, so none is allowed.
            own, field_map, _ = own.joined(Region.of(list(ties)))
            gaps = [own.element(tie) for tie in ties]
            own = own.with_entries(gap * gap for gap in gaps)
            own = own.assuming((own.element(t).numerator, NONZERO) for t in ties if not ties[t])
            tables = update.mapped(field_map).tables
            update = TabulatedUpdate(update.index, tables, [gap.numerator for gap in gaps])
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
        numbers = [truth_as_number(_formula_of(cell)) for cell in cells]
        return reader.row(numbers, lambda k: f"entry {k} of {place}")
