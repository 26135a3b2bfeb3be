"""Keeping each number that leaves the library true at every admissible value.

An *edge* is a move with the irreducible factors of its weight, and is gone when one of them is
zero. A *cut* is a set of factors whose vanishing makes a new class.

Absorption, passage times and limits are ratios of determinants whose denominator is zero just on a
cut. So at any other boundary value their generic formulas still hold.

A formula is found on the generic part. On the boundary it may be right, or undefined, or defined
and wrong because a factor has cancelled. Only the last needs a guard, and three tests find it,
the cheapest first:

1. It can be wrong only on a cut, and only if its state can reach the new class.
2. It is harmless on a cut where its denominator vanishes.
3. On any other cut the question is asked again, for each pattern of zeros, and compared.

If the third is too much work, the cut is excluded unseen: a guard may say too little, but not
something false.
"""

from __future__ import annotations

import copy
import math
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, combinations, islice, pairwise, product
from typing import Generic, Protocol, Self, TypeVar

import sympy
from flint import fmpq_mpoly

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.fields.rational_functions import FunctionField, field_of
from exactgibbs.algebra.formulas import guarded, name_of, plain, substituted, unguarded
from exactgibbs.algebra.parsing.expressions import parameter_name
from exactgibbs.algebra.regions.conditions import as_inequality
from exactgibbs.algebra.regions.constraints import ANY, ZERO, Constraint, factor_signs
from exactgibbs.algebra.regions.pieces import Piece
from exactgibbs.algebra.regions.region import Region, Values
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import seconds_left, timed
from exactgibbs.chains.core import graph
from exactgibbs.chains.core.states import States
from exactgibbs.chains.core.transitions import Matrix, Transitions
from exactgibbs.errors import (
    InputError,
    NoLimitError,
    NotUniqueError,
    TooLargeError,
    UndecidedError,
    UndefinedSliceError,
)
from exactgibbs.plumbing import cached_property

FactorSet = frozenset[int]
"""Some factors, by their numbers."""

Edges = Sequence[Mapping[int, FactorSet]]
"""For each state, its successors, and the factors of each move that can vanish."""

FactoredMoves = list[list[tuple[int, FactorSet]]]
"""The edges of one class, as lists."""

_MOST_STATES_FOR_SETS = 8
_MOST_TRIALS = 5_000
"""For one communicating class."""


def _cuts_by_state(
    edges: Edges, nodes: Sequence[int], *, splits: bool, shrinks: bool
) -> dict[FactorSet, set[int]]:
    """The least cuts, each with the states from which its new class can be reached.

    A new class lies within one communicating class. A recurrent class is searched only if it
    matters that it `splits` in two, and it may also matter that it `shrinks`.
    """
    trapping: dict[FactorSet, list[int]] = defaultdict(list)
    for members in graph.components(edges, nodes):
        if len(members) == 1 and members[0] not in edges[members[0]]:
            continue
        place = {u: k for k, u in enumerate(members)}
        outside = len(members)
        moves = [[(place.get(v, outside), f) for v, f in edges[u].items()] for u in members]
        is_closed = all(v != outside for row in moves for v, _ in row)
        if not is_closed:
            moves.append([(outside, frozenset())])
        if splits or not is_closed:
            shrinking = shrinks and is_closed
            cuts = _cuts_by_sets(moves, len(members), in_pairs=is_closed and not shrinks)
            for cut in _cuts_by_trees(moves, shrinks=shrinking) if cuts is None else cuts:
                trapping[cut] += members
    backwards = graph.reversed_graph(edges, nodes) if trapping else []
    return {cut: graph.reachable(backwards, members) for cut, members in trapping.items()}


def _cuts_by_sets(moves: FactoredMoves, size: int, *, in_pairs: bool) -> list[FactorSet] | None:
    """The least cuts of a class of so many states, or None if it is large.

    A cut takes every move out of some set of its states or, to split it, out of two disjoint ones.
    A dense class has far fewer sets than spanning trees.
    """
    if size > _MOST_STATES_FOR_SETS:
        return None
    subsets = (combinations(range(size), count) for count in range(1, len(moves)))
    sets = list(map(frozenset, chain.from_iterable(subsets)))
    exits = {s: {factors for u in s for v, factors in moves[u] if v not in s} for s in sets}
    closable = {states: out for states, out in exits.items() if all(out)}
    wanted = list(closable.values())
    if in_pairs:
        wanted = [closable[a] | closable[b] for a, b in combinations(closable, 2) if not a & b]
    if sum(math.prod(map(len, out)) for out in wanted) > _MOST_TRIALS:
        return None
    found = {frozenset(choice) for out in wanted for choice in product(*out)}
    cuts: list[FactorSet] = []
    for zero in sorted(found, key=lambda zero: (len(zero), sorted(zero))):
        leaves_rows = all(any(zero.isdisjoint(factors) for _, factors in row) for row in moves)
        if leaves_rows and not any(cut <= zero for cut in cuts):
            cuts.append(zero)
    return cuts


def _cuts_by_trees(moves: FactoredMoves, *, shrinks: bool) -> list[FactorSet]:
    """The least cuts of a graph with one recurrent class.

    That class stays the only one while some spanning tree into it is whole, and keeps all its
    states while one out of it is. So a cut has one of the trees' factors: the first, or else the
    second, and so on. If that is too long a search, each factor is
    a cut by itself, which covers all the true ones.
    """
    cuts: list[FactorSet] = []
    pending: deque[tuple[FactorSet, FactorSet]] = deque([(frozenset(), frozenset())])
    for _ in range(_MOST_TRIALS):
        if not pending:
            return cuts
        zero, nonzero = pending.popleft()  # Smaller sets come first, so each cut is a least one.
        left = [[move for move in row if zero.isdisjoint(move[1])] for row in moves]
        if any(cut <= zero for cut in cuts) or not all(left):  # A row cannot sum to zero.
            continue
        classes = graph.recurrent_classes([{v for v, _ in row} for row in left], range(len(left)))
        if len(classes) > 1 or (shrinks and len(classes[0]) < len(left)):
            cuts.append(zero)
            continue
        for direction in [_reversed(left), left] if shrinks else [_reversed(left)]:
            for factor in _tree_factors(direction, classes[0][0], nonzero):
                pending.append((zero | {factor}, nonzero))
                nonzero |= {factor}
    return [frozenset({f}) for f in sorted({f for row in moves for _, fs in row for f in fs})]


def _reversed(moves: FactoredMoves) -> FactoredMoves:
    arrivals: FactoredMoves = [[] for _ in moves]
    for u, row in enumerate(moves):
        for v, factors in row:
            arrivals[v].append((u, factors))
    return arrivals


def _tree_factors(moves: FactoredMoves, root: int, nonzero: FactorSet) -> Iterator[int]:
    """The other factors of a spanning tree from the root that needs few but the non-zero ones."""
    reached, used = set(), set(nonzero)
    queue: deque[tuple[int, FactorSet]] = deque([(root, frozenset())])
    while queue:
        v, factors = queue.popleft()
        if v not in reached:
            reached.add(v)
            yield from sorted(factors - used)
            used |= factors
            for move in moves[v]:
                if move[1] <= used:
                    queue.appendleft(move)
                else:
                    queue.append(move)


_MOST_PATTERNS = 16
"""The patterns of zeros on one cut for which a question is asked again."""
_MOST_ANSWERS = 64
"""The same, for all cuts together."""
_MOST_OTHER_FACTORS = 8
_MOST_TERMS = 1_000
"""A formula with a longer factor is too costly to work out again and compare."""


class GuardedChain(Protocol):
    """What a guard needs of an engine."""

    states: States
    region: Region
    transitions: Transitions

    def on(self, region: Region, field_map: FieldMap) -> Self: ...

    def weights(self) -> list[Weight]: ...


Engine = TypeVar("Engine", bound=GuardedChain)
Answer = TypeVar("Answer")
Derived = TypeVar("Derived")


class Guard(Generic[Answer]):
    """Writes the numbers of one answer, each as a plain formula or with its condition.

    `ask` gives the answer for any engine. A question about what happens before some states are
    reached names them as `stop`, even if there are none; any other is about the long run. One
    that is `on_periods` may change with any move that is lost. A question that is
    `on_recurrent` states alone also changes when one of them turns transient. One that is
    `weighted` sums rewards or signs along the way, which may cancel, or cease to be paid.

    >>> from exactgibbs.chains.topics import passage
    >>> def ask(engine):
    ...     return engine.values(passage.hitting_probabilities(engine.generic.matrix, [1]))
    >>> engine = eg.MarkovChain([["1 - p", "p"], [0, 1]])._engine
    >>> Guard(engine, ask, stop=[1]).write(ask(engine)[0], lambda values: values[0], start=0)
    Piecewise((1, p > 0))
    """

    def __init__(
        self,
        engine: Engine,
        ask: Callable[[Engine], Answer],
        *,
        stop: Collection[int] | None = None,
        on_periods: bool = False,
        on_recurrent: bool = False,
        weighted: bool = False,
    ) -> None:
        self._boundary = _Boundary(engine, stop, on_periods, on_recurrent)
        self._weighted = weighted
        self._ask: Callable[..., Answer] | None = ask
        self._answers: dict[_Pattern, Answer] = {}

    def then(self, derive: Callable[[Answer], Derived]) -> Guard[Derived]:
        """The guard of what is worked out from the answer, such as a marginal."""
        other: Guard = copy.copy(self)  # type: ignore[type-arg]
        other._ask, other._answers = self._ask and partial(_composed, self._ask, derive), {}
        return other

    def subs(self, values: Values) -> Guard[Answer]:
        """The guard of the answer with other formulas for its parameters.

        The question's arguments are in the old names, so it cannot be asked again, and each cut on
        which a formula may be wrong is excluded unseen.
        """
        other, boundary = copy.copy(self), self._boundary
        region = boundary.region
        own = {key: x for key, x in values.items() if parameter_name(str(key)) in region.names}
        engine = boundary.engine.on(*region.subs(own))
        other._boundary = _Boundary(engine, boundary.stop, boundary.on_periods, boundary.shrinks)
        other._ask, other._answers = None, {}
        return other

    def write(
        self, formula: sympy.Expr, read: Callable[[Answer], sympy.Expr], start: int | None = None
    ) -> sympy.Expr:
        """The formula, guarded if it must be. `read` takes the same number from any answer.

        `start` is the state from which the number is counted, if it is one state.
        """
        boundary = self._boundary
        if boundary.region.lacks_boundary:
            return boundary.region.answer(formula)
        given, formula = formula, unguarded(formula)
        wrong: list[FactorSet] = []
        with timed():
            for cut in boundary.cuts_to_check(formula, start, weighted=self._weighted):
                if not any(known <= cut for known in wrong):
                    wrong += self._wrong_on(cut, formula, read)
        return boundary.region.answer(guarded(given, boundary.condition(frozenset(wrong))))

    def _wrong_on(
        self, cut: FactorSet, formula: sympy.Expr, read: Callable[[Answer], sympy.Expr]
    ) -> list[FactorSet]:
        """Sets of zero factors that cover all of the cut on which the formula is wrong."""

        if (ask := self._ask) is None:
            return [cut]

        def is_wrong(pattern: _Pattern) -> bool:
            if pattern.leaves_undefined(formula):
                return False
            try:
                if pattern.engine.states.size != self._boundary.engine.states.size:
                    return True  # The states are numbered afresh, so it cannot be asked again.
                if pattern not in self._answers:
                    self._answers[pattern] = ask(pattern.engine)
                return not pattern.agrees(formula, read(self._answers[pattern]))
            except (NotUniqueError, NoLimitError, UndefinedSliceError):
                return False  # The question has no answer there, so no number contradicts it.

        if len(self._answers) >= _MOST_ANSWERS or self._boundary.is_rich(cut) or _is_long(formula):
            return [cut]
        try:
            if any(p.zero == cut and is_wrong(p) for p in self._boundary.patterns(cut, 1)):
                return [cut]
            patterns = self._boundary.patterns(cut, _MOST_PATTERNS + 1)
            if len(patterns) <= _MOST_PATTERNS:
                return [pattern.zero for pattern in patterns if is_wrong(pattern)]
        except (UndecidedError, TooLargeError, InputError, ZeroDivisionError):
            pass  # The last is from a law among the arguments that is undefined on the cut.
        return [cut]


def _composed(
    first: Callable[[GuardedChain], Answer],
    second: Callable[[Answer], Derived],
    engine: GuardedChain,
) -> Derived:
    return second(first(engine))


class _Boundary:
    """The cuts of one chain for one kind of question, and the patterns of zeros on each."""

    def __init__(
        self, engine: GuardedChain, stop: Collection[int] | None, on_periods: bool, shrinks: bool
    ) -> None:
        self.region, self.engine, self.stop = engine.region, engine, stop
        self.on_periods, self.shrinks = on_periods, shrinks
        self._patterns: dict[tuple[FactorSet, int], list[_Pattern]] = {}
        self._zeros: dict[sympy.Expr, set[FactorSet]] = {}
        self._conditions: dict[frozenset[FactorSet], sympy.Basic] = {}
        self._equations: dict[FactorSet, list[fmpq_mpoly]] = {}

    @property
    def _field(self) -> FunctionField:
        assert isinstance(self.region.field, FunctionField)
        return self.region.field

    @property
    def _matrix(self) -> Matrix:
        return self.engine.transitions.matrix

    @cached_property
    def _weights(self) -> dict[str, fmpq_mpoly]:
        """The matrix's distinct weights that hold a parameter, by their text."""
        weights = {str(weight): weight for row in self._matrix.rows for weight in row.values()}
        return {text: weight for text, weight in weights.items() if self.region.varies(weight)}

    @cached_property
    def _factors(self) -> list[Constraint]:
        """The factors of weights and entries that may vanish, each with its possible signs."""
        unsigned = (Constraint(weight, ANY) for weight in self._weights.values())
        factors = factor_signs(self._field, [*self.region.admissible, *unsigned])
        return [factor for factor in factors if 0 in factor.signs]

    def _factors_of(self, weight: Weight) -> FactorSet:
        return frozenset(k for k, (factor, _) in enumerate(self._factors) if not weight % factor)

    @cached_property
    def _edges(self) -> Edges:
        """The moves, but for those from a state at which the chain is stopped."""
        factors = {text: self._factors_of(weight) for text, weight in self._weights.items()}
        stop, none = set(self.stop or ()), frozenset[int]()
        rows = ({} if u in stop else row for u, row in enumerate(self._matrix.rows))
        return [{v: factors.get(str(weight), none) for v, weight in row.items()} for row in rows]

    @cached_property
    def _cuts(self) -> dict[FactorSet, set[int]]:
        nodes, splits = self._matrix.nodes, self.stop is None
        return _cuts_by_state(self._edges, nodes, splits=splits, shrinks=self.shrinks)

    @cached_property
    def _traps(self) -> set[int]:
        return set().union(*graph.recurrent_classes(self._edges, self._matrix.nodes))

    def cuts_to_check(
        self, formula: sympy.Expr, start: int | None, *, weighted: bool
    ) -> list[FactorSet]:
        """The cuts on which a formula may be both defined and wrong, the smallest first."""
        if self.stop is not None and formula is sympy.S.Zero and not weighted:
            return []  # Fewer moves make no new path.
        if self.on_periods or (self.stop is not None and formula is sympy.oo):
            # Infinity stays at least while there is a way to a class that it never leaves.
            risky: Iterable[int] = range(len(self._factors))
            if start is not None and (weighted or self.on_periods):  # Any move may matter.
                rows = (self._edges[u] for u in graph.reachable(self._edges, [start]))
                risky = sorted({factor for row in rows for edge in row.values() for factor in edge})
            elif start is not None and self._traps:
                way = pairwise(graph.shortest_path(self._edges, start, self._traps))
                risky = sorted({factor for u, v in way for factor in self._edges[u][v]})
            return [frozenset({k}) for k in risky]
        cuts = [cut for cut, starts in self._cuts.items() if start is None or start in starts]
        for divisor in _divisors(formula) if cuts else ():
            cuts = [cut for cut in cuts if cut not in self._zeros_of(divisor)]
        return sorted(cuts, key=len)

    def _zeros_of(self, divisor: sympy.Expr) -> set[FactorSet]:
        """The cuts on which a divisor evidently vanishes. The numbers of an answer share many."""
        if divisor not in self._zeros:
            zeros = set()
            with suppress(InputError):  # It may be too large to be read back.
                if self.region.contains(divisor):
                    weight = self._field.element(divisor).numerator
                    zeros = {cut for cut in self._cuts if self._vanishes(weight, cut)}
            self._zeros[divisor] = zeros
        return self._zeros[divisor]

    def _vanishes(self, weight: Weight, cut: FactorSet) -> bool:
        """Whether division by the factors shows that a weight is zero on a cut."""
        if cut not in self._equations:
            equations: list[fmpq_mpoly] = []
            for k in sorted(cut):
                if rest := _remainder(self._factors[k].polynomial, equations):
                    equations.append(rest)
            self._equations[cut] = equations
        return not self._field.reduce(_remainder(weight, self._equations[cut]))

    def is_rich(self, cut: FactorSet) -> bool:
        """Whether so many other factors may vanish on a cut that its patterns are too many."""
        return len(self._factors) - len(cut) > _MOST_OTHER_FACTORS

    def patterns(self, cut: FactorSet, most: int) -> list[_Pattern]:
        """The first few patterns of zeros on a cut, the one with the fewest zeros first."""
        if (cut, most) not in self._patterns:
            self._patterns[cut, most] = list(islice(self._all_patterns(cut), most))
        return self._patterns[cut, most]

    def _all_patterns(self, cut: FactorSet) -> Iterator[_Pattern]:
        factors = [factor for factor, _ in self._factors]
        pieces = [Piece.of(self.region)]
        for k in sorted(cut):
            pieces = [part for piece in pieces for part in piece.split(factors[k])[0]]
        for piece in pieces:
            for part in piece.supports([*factors, *self.engine.weights()]):
                zero = (k for k, factor in enumerate(factors) if not part.field_map(factor))
                yield _Pattern(self.engine, part, frozenset(zero))

    def condition(self, cuts: frozenset[FactorSet]) -> sympy.Basic:
        """That on each of these cuts some factor is not zero. Many numbers share it."""
        if cuts not in self._conditions:
            least = (cut for cut in cuts if not any(other < cut for other in cuts))
            avoided = (sympy.Or(*map(self._is_not_zero, cut)) for cut in least)
            self._conditions[cuts] = sympy.And(*avoided)
        return self._conditions[cuts]

    def _is_not_zero(self, k: int) -> sympy.Basic:
        factor, signs = self._factors[k]
        return as_inequality(self._field, Constraint(factor, signs - ZERO))


def keeping_classes(engine: GuardedChain, classes: Iterable[Sequence[int]]) -> list[Weight]:
    """While none of these is zero, the recurrent classes are those of the generic values."""
    if engine.region.lacks_boundary:
        return []
    boundary, none = _Boundary(engine, None, False, False), frozenset[int]()
    moves = [list(row.items()) for row in boundary._edges]
    ways = moves, _reversed(moves)
    root = [(members[0], none) for members in classes]
    found = {k for way in ways for k in _tree_factors([*way, root], len(moves), none)}
    return [boundary._factors[k].polynomial for k in sorted(found)]


class _Pattern:
    """A part of the boundary on which just these factors are zero."""

    def __init__(self, whole: GuardedChain, piece: Piece, zero: FactorSet) -> None:
        self._whole, self._piece, self.zero = whole, piece, zero
        self._values = {name_of(symbol): value for symbol, value in piece.values.items()}

    @cached_property
    def engine(self) -> GuardedChain:
        return self._whole.on(self._piece.region_with_values(), self._piece.field_map)

    def _here(self, formula: sympy.Expr) -> sympy.Expr:
        """A formula at the values of this part. FLINT is far quicker at that than SymPy."""
        region, field_map = self._whole.region, self._piece.field_map
        with suppress(InputError):  # It may be too large to be read back.
            if not formula.is_Atom and region.contains(formula):
                element = region.field.element(formula)
                image = field_map(element.numerator) / field_map(element.denominator)
                return field_map.target.to_sympy(image)
        return substituted(formula, self._values)

    def leaves_undefined(self, formula: sympy.Expr) -> bool:
        return any(_is_zero(self._here(d)) for d in _divisors(formula))

    def agrees(self, formula: sympy.Expr, truth: sympy.Expr) -> bool:
        value = self._here(formula)
        if sympy.oo in (value, plain(truth)):
            return bool(value == truth)
        return _is_zero(value - truth)


def _divisors(formula: sympy.Expr) -> list[sympy.Expr]:
    powers = (factor for factor in sympy.Mul.make_args(formula) if factor.is_Pow)
    return [power.base for power in powers if power.exp.is_negative]


def _is_long(formula: sympy.Expr) -> bool:
    bases = (factor.as_base_exp()[0] for factor in sympy.Mul.make_args(formula))
    return any(len(base.args) > _MOST_TERMS for base in bases if base.is_Add)


def _is_zero(expression: sympy.Expr) -> bool:
    return not field_of([expression]).element(expression)


def _remainder(polynomial: fmpq_mpoly, divisors: Iterable[fmpq_mpoly]) -> fmpq_mpoly:
    for divisor in divisors:
        seconds_left()
        polynomial %= divisor
    return polynomial
