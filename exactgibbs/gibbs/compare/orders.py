"""How much the order of the updates matters, exactly or to proven digits."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cmp_to_key
from itertools import combinations, permutations
from typing import TYPE_CHECKING, Generic, Self, TypeVar, cast

import sympy
from flint import fmpq

from exactgibbs.algebra.fields.rational_functions import field_of
from exactgibbs.algebra.formulas import condition_of, guarded, plain
from exactgibbs.algebra.reals import enclosure
from exactgibbs.algebra.reals.enclosure import Enclosure
from exactgibbs.budget import require, timed
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.core.vectors import Vector
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.reading.arguments import Function, Law, as_list, read_law
from exactgibbs.chains.topics.answers import endings
from exactgibbs.chains.topics.guards import Guard
from exactgibbs.display import Grid
from exactgibbs.display.formatting import Entry
from exactgibbs.display.grid import InATable
from exactgibbs.errors import InputError, NotUniqueError, UnknownStateError, listing
from exactgibbs.gibbs.core.system import KernelSystem
from exactgibbs.gibbs.scans import ScanDescription
from exactgibbs.gibbs.scans.description import ScanEngine
from exactgibbs.gibbs.updates import UpdateChoice
from exactgibbs.plumbing import cached_property, constant
from exactgibbs.progress import counting

if TYPE_CHECKING:
    from exactgibbs.chains.enclosures import EnclosedChain, EnclosedLaw

Order = tuple[str, ...]
Key = Order | str
"""A sweep is keyed by its order, and any other scan by its name."""
Result = TypeVar("Result")
Chain = TypeVar("Chain", bound="MarkovChain | EnclosedChain")
LawType = TypeVar("LawType", bound="Distribution | EnclosedLaw")
Value = TypeVar("Value")


def key_text(key: Key) -> str:
    """How a table names a scan."""
    return key if isinstance(key, str) else ", ".join(key)


def read_orders(system: KernelSystem, among: Sequence[Sequence[str]] | None) -> list[Order]:
    """The given orders, or every permutation of the conditionals."""
    if among is not None:
        if not (among := as_list(among, "the orders")):
            raise InputError("there are no orders to compare")
        return [tuple(system.names[k] for k in system.order(order)) for order in among]
    _require_few_orders(system)
    return list(permutations(system.names))


def _require_few_orders(system: KernelSystem) -> None:
    size = system.space.size
    require("states", size, "this scan")
    require("entries", 10 * math.factorial(len(system.names)) * size, "a law for every order")


class ResultsByScan(InATable, Mapping[Key, Result]):
    """A result for each scan, keyed by its order. It prints as a table."""

    _results: dict[Key, Result]

    @abstractmethod
    def grid(self) -> Grid:
        """A row for each scan."""

    def __getitem__(self, scan: object) -> Result:
        key = tuple(scan) if isinstance(scan, list) else scan
        if not isinstance(key, Hashable) or key not in self._results:
            raise UnknownStateError(f"{listing([scan])} is not among {listing(self._results, 4)}")
        return self._results[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def _table(self) -> Grid:
        return self.grid()


@dataclass(frozen=True)
class OrderResult(Generic[Chain, LawType, Value]):
    """The long run of one order: a law for each recurrent class, or the one from a given start.

    >>> result = pair.compare_orders("X1*X2")["X1", "X2"]
    >>> result.estimate, result.law[0, 0], result.converges
    (44/105, 5/21, True)
    """

    order: Order
    scan: Chain
    laws: tuple[LawType, ...]
    estimates: tuple[Value, ...]
    """The function's mean under each law. Empty if no function was given."""

    @classmethod
    def _of(cls, order: Order, scan: Chain, function: Function | None, start: Law | None) -> Self:
        """The result of a scan, exact or enclosed, for the library's own use."""
        if start is None:
            laws = cast("tuple[LawType, ...]", scan.stationary_distributions)
        else:
            laws = (cast("LawType", scan.long_run_distribution(start)),)
        estimates = () if function is None else tuple(law.expect(function) for law in laws)
        return cls(order, scan, laws, cast("tuple[Value, ...]", estimates))

    def _the_one(self, by_class: Sequence[Result]) -> Result:
        if len(by_class) > 1:
            raise NotUniqueError(
                f"the order {', '.join(self.order)} has {len(by_class)} recurrent classes; "
                "use laws and estimates, or give a start"
            )
        return by_class[0]

    @property
    def converges(self) -> bool:
        """Whether the laws after n sweeps converge from every start. If not, `laws` are averages.

        >>> pair.compare_orders("X1*X2")["X2", "X1"].converges
        True
        """
        return set(self.scan._engine.generic.periods) == {1}

    @property
    def law(self) -> LawType:
        """The one long-run law. Raises `NotUniqueError` if it depends on the start.

        >>> pair.compare_orders("X1*X2")["X2", "X1"].law[0, 0]
        9/35
        """
        return self._the_one(self.laws)

    @property
    def estimate(self) -> Value:
        """The function's mean under `law`. Raises `InputError` if there was no function.

        >>> pair.compare_orders("X1*X2")["X2", "X1"].estimate
        46/105
        """
        if not self.estimates:
            raise InputError("there is no estimate, since compare_orders was given no function")
        return self._the_one(self.estimates)


class OrderComparison(ResultsByScan[OrderResult[Chain, LawType, Value]]):
    """The result of each order, and the largest differences between orders from the same start.

    >>> comparison = pair.compare_orders("X1*X2")
    >>> comparison.spread, comparison.largest_distance
    (2/105, 4/105)
    """

    def __init__(
        self,
        system: KernelSystem,
        function: Function | None,
        among: Sequence[Sequence[str]] | None,
        start: Law | None,
        update: UpdateChoice = None,
        digits: int | None = None,
    ) -> None:
        """With `digits`, the scans are enclosed, and so is every number."""
        self._function, self._start, self._update = function, start, update
        self._is_exact = digits is None
        self._zero = sympy.S.Zero if digits is None else Enclosure(fmpq(0), fmpq(0), digits)
        orders = read_orders(system, among)
        self._results = {}
        with counting(orders, len(orders), "orders") as counted:
            for order in counted:
                exact = ScanDescription(order=order, update=update).chain(system)
                scan = cast("Chain", exact if digits is None else exact.enclosed(digits))
                self._results[order] = OrderResult._of(order, scan, function, start)

    @property
    def _start_matters(self) -> bool:
        return any(len(result.laws) > 1 for result in self.values())

    @cached_property
    def _outcomes(self) -> list[list[LawType]]:
        """For each start that makes a difference, the long-run law of each order."""
        if not self._start_matters:
            return [[result.law for result in self.values()]]
        scans = [result.scan for result in self.values()]
        states = scans[0]._engine.states
        starts: Iterable[Hashable]
        if self._is_exact:  # Of the starts that end alike, one is enough.
            ends = [endings(scan._engine) for scan in scans]
            by_ends = {tuple(_key(end[u]) for end in ends): u for u in states.indices}
            starts = map(states.label, by_ends.values())
        else:
            require("entries", len(scans) * states.count * states.size, "a law from every start")
            starts = states.labels
        return [[cast("LawType", s.long_run_distribution(u)) for s in scans] for u in starts]

    @constant
    @timed()
    def spread(self) -> Value:
        """The highest estimate less the lowest, from the start at which that is largest.

        Raises `InputError` if there was no function.

        >>> pair.compare_orders("X1").spread
        0
        """
        if (function := self._function) is None:
            raise InputError("there is no spread, since compare_orders was given no function")
        if self._start_matters:
            estimates = [[plain(law.expect(function)) for law in laws] for laws in self._outcomes]
        else:
            estimates = [[plain(result.estimate) for result in self.values()]]
        ranges = (largest(values) + largest(-value for value in values) for values in estimates)
        return self._guarded(largest(ranges), lambda comparison: plain(comparison.spread))

    @constant
    @timed()
    def largest_distance(self) -> Value:
        """The largest total variation between the laws of two orders from the same start.

        >>> pair.compare_orders().largest_distance
        4/105
        """
        distinct = [set(laws) if self._is_exact else laws for laws in self._outcomes]
        pairs = (pair for laws in distinct for pair in combinations(laws, 2))
        count = sum(math.comb(len(laws), 2) for laws in distinct)
        with counting(pairs, count, "pairs of laws") as counted:
            distance = largest([self._zero, *(plain(a.total_variation(b)) for a, b in counted)])
        return self._guarded(distance, lambda comparison: plain(comparison.largest_distance))

    def _guarded(self, formula: Value, read: Callable[[ExactComparison], sympy.Expr]) -> Value:
        """Where a class of some order splits, the start matters, and the formula may be wrong."""

        def ask(engine: ScanEngine) -> ExactComparison:
            system, orders = engine.scan.system, [result.order for result in self.values()]
            return OrderComparison(system, self._function, orders, self._start, self._update)

        if not self._is_exact:
            return formula
        engines = (r.scan._engine for r in self.values() if r.scan._engine.field.parameters)
        guards = (Guard(engine, ask) for engine in engines if isinstance(engine, ScanEngine))
        conditions = [condition_of(guard.write(formula, read)) for guard in guards]
        return cast("Value", guarded(formula, sympy.And(*conditions)))

    def grid(self) -> Grid:
        """A row for each order, and for each class if there are several.

        >>> pair.compare_orders().grid().rows
        ['X1, X2', 'X2, X1']
        """
        rows, cells = [], []
        for result in self.values():
            for k in range(len(result.laws)):
                of_class = f" (class {k + 1})" if len(result.laws) > 1 else ""
                rows.append(key_text(result.order) + of_class)
                estimate = map(cell, result.estimates[k : k + 1])
                cells.append([*estimate, "yes" if result.converges else "no"])
        if self._function is None:
            return Grid(cells, rows, ["converges"], "order")
        return Grid(cells, rows, ["estimate", "converges"], "order", "spread", cell(self.spread))


ExactComparison = OrderComparison[MarkovChain, Distribution, sympy.Expr]


def cell(number: object) -> Entry:
    return str(number) if isinstance(number, Enclosure) else number


def _key(law: Vector) -> Hashable:
    """Equal for equal weights. Polynomials cannot be hashed, and long integers not printed."""
    return tuple((k, w if isinstance(w, int) else str(w)) for k, w in law.weights.items())


def largest(values: Iterable[sympy.Expr]) -> sympy.Expr:
    """The maximum of constants or of enclosures; with parameters, an unevaluated `Max`."""
    listed = list(values)
    if isinstance(listed[0], Enclosure):
        return enclosure.largest(listed)
    distinct = sorted(set(listed), key=lambda v: v if v.is_Rational else 0)
    if len(distinct) == 1 or all(value.is_Rational for value in distinct):
        return distinct[-1]
    if any(value.free_symbols for value in distinct):
        return sympy.Max(*distinct, evaluate=False)
    field = field_of(distinct)
    by_size = cmp_to_key(lambda a, b: field.sign(field.element(a) - field.element(b)))
    return max(distinct, key=by_size)


def orders_keeping(system: KernelSystem, joint: Law) -> tuple[Order, ...]:
    """The orders whose sweep leaves a joint as it is. Orders that begin alike share that work."""
    _require_few_orders(system)
    law, region, field_map = read_law(system.states, system.region, joint)
    system = system.on(region, field_map)
    system.require_closed(system.kernels)

    def finishing(done: Order, current: Vector) -> Iterator[Order]:
        left = [kernel for kernel in system.kernels if kernel.name not in done]
        if not left and current.equals(system.region, law):
            yield done
        for kernel in left:
            yield from finishing((*done, kernel.name), kernel.step(system.field, current))

    return tuple(finishing((), law))
