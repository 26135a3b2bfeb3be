"""`check_sampler`: whether a sampler's code keeps its target and reaches all of it; if not, why.

With floats, a change to the target is explained by rounding if it is within two allowances. One is
relative: the last quarter of the digits of the flows into and out of the state. The other is for
probabilities that are differences, such as 1 - p or a step of a cumulative sum, whose error does
not shrink with them: see `Draws.widened_probability`. Both are applied to each state, and to each
group of states that only rare moves leave.

Rounding can also happen out of sight, and can make or remove a move. Where it may have decided the
verdict, there is none: a change is called a bug only if single floats could not explain it either,
since doubles lose that many digits in a difference of two large log-likelihoods.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from fractions import Fraction
from itertools import cycle
from typing import Any, Literal, NamedTuple

import numpy as np
import sympy
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.fields.field import Element, Weight
from exactgibbs.algebra.parsing.numbers import read_number
from exactgibbs.algebra.reals.enclosure import Enclosure
from exactgibbs.algebra.regions.assumptions import Assumptions
from exactgibbs.algebra.regions.conditions import where_zero
from exactgibbs.algebra.regions.constraints import NONNEGATIVE
from exactgibbs.algebra.regions.region import EVERYWHERE, Region
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.core.graph import components, recurrent_classes
from exactgibbs.chains.core.vectors import Vector, combination, normalised
from exactgibbs.chains.distribution import Distribution
from exactgibbs.display import brief, label_text, set_text, validity
from exactgibbs.display.grid import InWords
from exactgibbs.errors import (
    ExactGibbsError,
    InputError,
    NoAnswerError,
    UndecidedError,
    counted,
    listing,
)
from exactgibbs.gibbs.model import Model
from exactgibbs.plumbing import constant, uncollected
from exactgibbs.samplers.draws import Draws, Real, exact, region_of
from exactgibbs.samplers.exploring import Explorer, State, Step, names_of
from exactgibbs.tables import as_mapping

Target = Model | Mapping[Any, Any] | Sequence[Any] | Callable[[State], Any]
Changes = dict[int, Element]
"""An amount for some of the states, by number."""

_MOVES_SHOWN = 3
_LISTED = 8
_SOLVED_EXACTLY = 32
"""Above so many states, the summary has the long-run law only to some proven digits."""
_SOLVED_AT_ALL = 5000
_MOST_STRAYS = 1000
_RARE = 2**20
"""A move is rare if it is made less than once in so many steps."""
_SINGLE = Fraction(1, 2**23)
_SIGNS_OF_SINGLES = {np.float32, "float32", "f4", "<f4", "single", "torch", "jax", "jnp"}
_UNDERFLOW = Fraction(1, 2**1070)
"""Sixteen times the least positive float."""
_LEAST_DIFFERENCE = 2**60
"""One over the least positive `1 - p` in doubles, after a proposal's probability has scaled it."""


def check_sampler(
    step: Step | Sequence[Step],
    target: Target,
    states: Iterable[State] | None = None,
    *,
    assume: Assumptions = None,
) -> SamplerCheck:
    """Run a step down every branch of its random choices, and compare it with its target.

    `step(state)` or `step(state, rng)` returns the next state, and a list of steps is a sweep. The
    target is a law, a model, `{state: weight}`, or a function that weighs each of the `states`.
    Raises `InputError` for randomness that cannot be followed, and `TooLargeError` past a limit.
    Raises `UndecidedError` if rounding could be the cause of the verdict, and could also not be.

    >>> def step(x, rng):
    ...     return 1 - x if x == 0 or rng.random() < 0.5 else x
    >>> check_sampler(step, {0: 1, 1: 2}).status, check_sampler(step, {0: 1, 1: 3}).bias
    ('exact', 1/12)
    """
    reading = Draws(EVERYWHERE, assume)
    given = None if states is None else list(states)
    pairs, region, names = _read_target(target, given, reading)
    problems: list[Exception] = []
    support = [state for state, _ in pairs]
    for starts in [support] if callable(target) else _ways_to_give(support, given, names):
        explorer = Explorer(step, Draws(region.generic_part, assume), names or names_of(starts[0]))
        explorer.start_from(starts)
        if len(explorer.labels) < len(starts):
            raise InputError("the states must all differ, and one is given twice")
        explorer.allowed = len(starts)
        try:
            explorer.explore(len(starts))
        except (TypeError, AttributeError, IndexError) as problem:
            problem.add_note(f"It was given states such as {starts[0]!r}.")
            problems.append(problem)
        else:
            if not given and type(starts[0]) is list:
                explorer.require_same_for_arrays()
            return SamplerCheck(explorer, [weight for _, weight in pairs], reading.epsilon)
    for later in problems[1:]:
        problems[0].add_note(f"{later.__notes__[-1]} Then it raised {later!r}.")
    raise problems[0]


def _read_target(
    target: Target, states: list[State] | None, reading: Draws
) -> tuple[list[tuple[State, Real]], Region, list[str]]:
    """The states of positive weight, with that weight; their region; and any variables."""
    region, names = EVERYWHERE, []
    if isinstance(target, Model):
        target = target.posterior()
    if isinstance(target, Distribution):
        region, names = target._region, list(target._space.variables)
    if callable(target):
        if states is None:
            raise InputError("a target that is a function needs the list of all states, as states=")
        given = [(state, target(state)) for state in states]
    elif (mapping := as_mapping(target)) is not None:
        given = list(mapping.items())
    elif _is_table(target):
        raise InputError(
            "the target is a table, and needs a weight for each state; if a state is a tuple of "
            "indices into the table, write dict(numpy.ndenumerate(table))"
        )
    elif isinstance(target, list | tuple | np.ndarray) and len(states or target) == len(target):
        given = list(zip(states or range(len(target)), target, strict=True))
    else:
        raise InputError(
            "the target must be a law, a model, a function, or a weight for each state"
        )
    pairs = []
    for state, cell in given:
        is_number = isinstance(cell, float | int | np.number | np.bool_ | sympy.Expr)
        weight = reading.read(cell if is_number else read_number(cell))
        is_formula = isinstance(weight, sympy.Expr)
        if weight.is_negative if is_formula else not 0 <= weight < np.inf:
            raise InputError(
                f"the weight of {listing([state])} is {weight}, and must be at least 0"
            )
        if weight != 0:
            pairs.append((state, weight))
    if not pairs:
        raise InputError("the target has no state of positive weight")
    formulas = list({weight for _, weight in pairs if isinstance(weight, sympy.Expr)})
    region = region_of(formulas, region, reading.assume)
    return pairs, region.with_entries(map(region.element, formulas)).require_admissible(), names


def _is_table(target: object) -> bool:
    if isinstance(target, list | tuple):
        return any(isinstance(row, list | tuple | np.ndarray) for row in target)
    return len(getattr(target, "shape", ())) > 1


def _ways_to_give(
    support: list[State], states: list[State] | None, names: list[str]
) -> Iterable[list[State]]:
    """The target's states as the step may want them. A law has only tuples, so we try each way."""
    if states:
        try:
            starts = [_like(states[0], label, names) for label in support]
        except (TypeError, ValueError) as problem:
            raise InputError(
                f"the target's states, such as {listing(support[:1])}, do not fit the example "
                f"{states[0]!r} in size, type or order; give the target as a function, with the "
                "list of all states"
            ) from problem
        yield starts
        return
    yield support
    if all(type(state) is tuple for state in support):
        for example in [[], np.zeros(0, int), *([{}] if names else [])]:
            with suppress(ValueError):  # The tuples make no array.
                yield [_like(example, label, names) for label in support]


def _like(example: State, label: Any, names: Sequence[str] = ()) -> State:
    """The values of a label in the containers of an example."""
    kind = type(example)
    if type(label) is frozenset and isinstance(example, Set):
        return kind(label)
    if type(label) is not tuple:
        return label
    if isinstance(example, np.ndarray):
        shape = example.shape if example.size else np.shape(label)
        return np.array(label, example.dtype if example.size else None).reshape(shape)
    if isinstance(example, Mapping):
        has_keys = not (names or names_of(example)) and all(type(x) is tuple for x in label)
        pairs = label if has_keys else zip(names or example, label, strict=True)
        return {key: _like(example.get(key), part) for key, part in pairs}
    fields = list(getattr(example, "_fields", ()))
    if dataclasses.is_dataclass(example):
        fields = [field.name for field in dataclasses.fields(example)]
    if fields:
        if set(fields) == set(names) and fields != list(names):
            raise ValueError(f"the variables are in the order {names}")
        pairs = zip(fields, label, strict=True)
        return kind(**{key: _like(getattr(example, key), part) for key, part in pairs})
    if not isinstance(example, list | tuple):
        return label
    examples = cycle(example or [example])
    return kind(_like(next(examples), part) for part in label)


def _share(epsilon: Fraction) -> Fraction:
    """The part of a number that the last quarter of its digits stand for."""
    digits = epsilon.denominator.bit_length() - 1
    return Fraction(1, 2 ** (digits - digits // 4))


def _shown(number: sympy.Expr | Enclosure) -> str:
    """A fraction that comes from floats reads better as a decimal."""
    if isinstance(number, Enclosure) or (number.is_Rational and number.q > 10**9):
        return f"~{float(number):.6g}"
    return brief(number)


class SamplerMove(NamedTuple):
    """A move of the sampler, with the flows along it and back when it starts in the target."""

    source: Hashable
    destination: Hashable
    probability: sympy.Expr
    flow: sympy.Expr
    reverse_flow: sympy.Expr
    lines: tuple[str, ...]
    """Those of the draws behind the move and its reverse."""

    def __repr__(self) -> str:
        return (
            f"{label_text(self.source)} -> {label_text(self.destination)} has probability "
            f"{_shown(self.probability)}; its flow is {_shown(self.flow)}, and the flow back is "
            f"{_shown(self.reverse_flow)}"
        )


class Change(NamedTuple):
    """The state whose probability one step changes most, as a share of itself."""

    state: Hashable
    before: sympy.Expr
    after: sympy.Expr
    moves: tuple[SamplerMove, ...]
    """Those to or from it that are furthest from detailed balance."""
    part: int | None
    """In a sweep, the index of the part at fault. The numbers are then those of that part."""

    def __repr__(self) -> str:
        subject = "one step" if self.part is None else f"the sweep's part at index {self.part}"
        lines = dict.fromkeys(line for move in self.moves for line in move.lines)
        return "\n  ".join(
            [
                f"{subject} takes the probability of {label_text(self.state)} from "
                f"{_shown(self.before)} to {_shown(self.after)}",
                *map(repr, self.moves),
                *(f"drawn at {line}" for line in lines),
            ]
        )


class Unreached(NamedTuple):
    """Some of the target's states that the sampler never reaches from a start."""

    start: Hashable
    states: tuple[Hashable, ...]
    probability: sympy.Expr
    """Under the target."""

    def __repr__(self) -> str:
        return (
            f"from {label_text(self.start)} it never reaches {set_text(self.states, 6)}, where the "
            f"target has probability {_shown(self.probability)}"
        )


class SamplerCheck(InWords):
    """The verdict on a sampler. It is true unless the sampler is wrong."""

    status: Literal["exact", "within-rounding", "wrong"]
    is_invariant: bool
    """Whether one step keeps the target, exactly or within rounding."""
    is_irreducible: bool
    """Whether every state of the chain can reach every other."""
    witness: Change | Unreached | None
    """Why it is wrong, if it is."""
    valid_where: Boolean
    """The values of any parameters that the verdict is about."""

    @uncollected
    def __init__(self, explorer: Explorer, weights: list[Real], epsilon: Fraction) -> None:
        self._explorer, self._size = explorer, len(weights)
        self._chain = self._closed_chain()
        self._region = region = explorer.region()
        self._field = region.field
        distinct = list(set(weights))
        cleared, _ = self._field.clear([region.element(exact(weight)) for weight in distinct])
        whole = dict(zip(distinct, cleared, strict=True))
        self._target = normalised({u: whole[weight] for u, weight in enumerate(weights)})
        self._epsilon = max(epsilon, explorer.draws.epsilon)
        self._sweep = range(len(explorer.parts))
        self._changes, faults = self._changes_by(self._sweep, self._epsilon)
        faults = faults or self._faults_between_groups(self._epsilon)
        is_irreducible = isinstance(self._chain, MarkovChain) and self._chain.is_irreducible
        vars(self).update(is_invariant=not faults, is_irreducible=is_irreducible)
        vars(self)["valid_where"] = region.valid_where
        vars(self)["witness"] = self._change(faults) if faults else self._unreached()
        is_exact = not self._changes and not explorer.draws.is_rounded
        if_right = "exact" if is_exact else "within-rounding"
        vars(self)["status"] = "wrong" if self.witness else if_right
        has_rounding = self._epsilon and not self._field.parameters
        if has_rounding and (how := self._how_rounding_decides(faults, weights)):
            raise UndecidedError(
                f"a bug cannot be told from rounding here: {how}; compute with Fractions, or "
                "check an instance with milder numbers" + (f"\n{self.witness!r}" if faults else "")
            )

    def __bool__(self) -> bool:
        return self.status != "wrong"

    def _closed_chain(self) -> MarkovChain | Exception:
        """A step that leaves the target's states may well fail out there, or never come back."""
        explorer = self._explorer
        if not explorer.is_closed:
            try:
                explorer.explore(2 * self._size + _MOST_STRAYS)
            except Exception as error:
                return error
        if not explorer.is_closed:
            return NoAnswerError("the step leaves the target's states for ever more others")
        return MarkovChain._from_engine(explorer.engine(explorer.region()), explorer.notes)

    # Invariance

    def _rows(self, parts: range, widened: bool = False) -> list[Vector]:
        with self._explorer.running():
            rows = [self._explorer.row(u, parts, widened) for u in range(self._size)]
        return [row.vector(self._region) for row in rows]

    def _flows(self, rows: list[Vector], group: Sequence[int] = ()) -> tuple[Vector, Vector]:
        """From the target, the flow into each state, or group, from the others; and out of it."""
        rows = [row.grouped(group) for row in rows] if group else rows
        shares = self._target.over(self._field, [row.total for row in rows])
        into = combination(shares, [row.weights for row in rows])
        out: dict[int, Weight] = {}
        for u, (row, _) in enumerate(rows):
            own = group[u] if group else u
            stay = row.get(own, 0)
            into.weights[own] = into.weights.get(own, 0) - shares.weights[u] * stay
            out[own] = out.get(own, 0) + shares.weights[u] * (sum(row.values()) - stay)
        return into, Vector(out, into.total)

    def _changes_by(
        self, parts: range, epsilon: Fraction, group: Sequence[int] = ()
    ) -> tuple[Changes, Changes]:
        """What some parts of the sweep change in the target, and what rounding cannot explain."""
        field, region = self._field, self._region
        into, out = self._flows(self._rows(parts), group)
        gaps = ((v, into.weights[v] - out.weights.get(v, 0)) for v in sorted(into.weights))
        changes = {v: field.quotient(x, into.total) for v, x in gaps if not region.vanishes(x)}
        if not epsilon:
            return changes, changes
        share = region.element(_share(epsilon))

        def beyond(states: Iterable[int], allowance: Callable[[int], Element]) -> Changes:
            return {v: changes[v] for v in states if not self._is_within(changes[v], allowance(v))}

        def flow(v: int, flows: tuple[Vector, Vector] = (into, out)) -> Element:
            return flows[0].value(field, v) + flows[1].value(field, v)

        faults = beyond(changes, lambda v: share * flow(v))
        if not faults or not self._explorer.draws.epsilon or beyond(faults, lambda v: share):
            return changes, faults
        most = self._flows(self._rows(parts, widened=True), group)
        return changes, beyond(faults, lambda v: flow(v, most) + (share - 1) * flow(v))

    @constant
    def _common_moves(self) -> list[list[int]] | None:
        """Where each state goes by the moves that are not rare, or None if no move is."""
        rows = [self._explorer.rows[u] for u in range(self._size)]
        if self._field.parameters or len(self._explorer.rows) > self._size:
            return None
        if all(min(row.values()) * _RARE > total for row, total in rows):
            return None
        return [[v for v, x in row.items() if x * _RARE > total] for row, total in rows]

    def _faults_between_groups(self, epsilon: Fraction) -> Changes:
        """A fault in a rare move is lost among the other flows of its state, but not its group."""
        if not self._changes or not self._common_moves:
            return {}
        group = list(range(len(self._explorer.labels)))
        for members in components(self._common_moves, range(self._size)):
            changes = {u: self._changes[u] for u in members if u in self._changes}
            most_changed = (self._largest_first(changes) or members)[0]
            for u in members:
                group[u] = most_changed
        faults = self._changes_by(self._sweep, epsilon, group)[1]
        return {v: self._changes[v] for v in faults}

    def _is_joined_only_by_rounding(self) -> bool:
        """Whether the chain splits without its moves whose probabilities are mostly lost digits."""
        field, room = self._field, self._explorer.draws.room
        if self.witness or not room or not self._common_moves:
            return False
        slack, sure = self._region.element(1 + room / _share(self._epsilon)), []
        rows, widened = self._rows(self._sweep), self._rows(self._sweep, widened=True)
        for row, wide in zip(rows, widened, strict=True):
            pairs = ((v, row.value(field, v), wide.value(field, v)) for v in row.weights)
            sure.append([v for v, p, most in pairs if self._is_within(most, slack * p)])
        return len(recurrent_classes(sure, range(self._size))) > 1

    def _how_rounding_decides(self, faults: Changes, weights: list[Real]) -> str:
        """How rounding could have decided the verdict, if it could."""
        if self._is_joined_only_by_rounding():
            return "only moves that may be rounding errors join the states"
        if not faults:
            return ""

        def all_within(bound: Fraction) -> bool:
            return all(self._is_within(x, self._region.element(bound)) for x in faults.values())

        if float in map(type, weights) and all_within(_UNDERFLOW / sum(map(exact, weights))):
            return "some of the target's weights are too small for floats"
        if max(faults) >= self._size:
            return ""
        if all_within(self._explorer.draws.room) and self._may_have_cancelled():
            return "a probability may be a difference such as 1 - p, or have been rounded to 0"
        if self._epsilon >= _SINGLE or not all_within(_share(_SINGLE)):
            return ""
        if _SIGNS_OF_SINGLES & {*self._explorer.reach, *map(type, self._explorer.reach)}:
            return "the code has single floats, and hides them in doubles"
        if self._changes_by(self._sweep, _SINGLE)[1] or self._faults_between_groups(_SINGLE):
            return ""
        return "differences such as 1 - p, or those of large numbers, can lose so many digits"

    def _may_have_cancelled(self) -> bool:
        """Whether some move has no way back, or is about as rare as the error of a difference."""
        rows = self._explorer.rows
        return any(
            u not in rows[v].weights or weight * _RARE < rows[u].total < weight * _LEAST_DIFFERENCE
            for u in range(self._size)
            for v, weight in rows[u].weights.items()
            if v < self._size
        )

    def _is_within(self, change: Element, bound: Element) -> bool:
        holds = self._region.holds
        return holds(bound - change, NONNEGATIVE) and holds(bound + change, NONNEGATIVE)

    def _relative(self, changes: Changes) -> Changes:
        return {v: x / self._target.value(self._field, v) for v, x in changes.items()}

    def _largest_first(self, values: Changes) -> list[int]:
        """By absolute value. With parameters there is no such order, and they stay as they are."""
        field = self._field
        if field.parameters:
            return list(values)
        numbers: dict[int, Real] = values
        if field.is_symbolic:
            numbers = {v: field.to_sympy(x).n(30) for v, x in values.items()}
        return sorted(values, key=lambda v: abs(numbers[v]), reverse=True)

    # Witnesses

    def _change(self, faults: Changes) -> Change:
        field, labels, parts = self._field, self._explorer.labels, self._sweep
        if len(parts) > 1:
            parts, faults = self._part_at_fault() or (parts, faults)
        strays = [v for v in faults if v >= self._size]
        v = (strays or self._largest_first(self._relative(faults)))[0]
        rows = self._rows(parts)

        def flow(u: int, w: int) -> Element:
            if u >= self._size:
                return field.quotient(0)
            return self._target.value(field, u) * rows[u].value(field, w)

        def move(u: int) -> SamplerMove:
            source, end = (u, v) if field.reduce(flow(u, v).numerator) else (v, u)
            probability = field.to_sympy(rows[source].value(field, end))
            forth, back = field.to_sympy(flow(source, end)), field.to_sympy(flow(end, source))
            lines = self._explorer.lines_between(u, v, parts)
            return SamplerMove(labels[source], labels[end], probability, forth, back, lines)

        joined = {u for u, row in enumerate(rows) if v in row.weights}
        joined.update(rows[v].weights if v < self._size else ())
        gaps = {u: flow(u, v) - flow(v, u) for u in sorted(joined)}
        unbalanced = [u for u in self._largest_first(gaps) if field.reduce(gaps[u].numerator)]
        moves, before = tuple(map(move, unbalanced[:_MOVES_SHOWN])), self._target.value(field, v)
        after, part = before + faults[v], None if parts == self._sweep else parts[0]
        return Change(labels[v], field.to_sympy(before), field.to_sympy(after), moves, part)

    def _part_at_fault(self) -> tuple[range, Changes] | None:
        """The first part that changes the target, unless a later one needs states that it adds."""
        for part in self._sweep:
            alone = range(part, part + 1)
            if all(v >= self._size for row in self._rows(alone) for v in row.weights):
                return None
            if faults := self._changes_by(alone, self._epsilon)[1]:
                return alone, faults
        return None

    def _unreached(self) -> Unreached | None:
        if self.is_irreducible:
            return None
        labels = self._explorer.labels
        closed = min(self.chain.recurrent_classes, key=len)
        members = set(closed)
        missed = [u for u in range(self._size) if labels[u] not in members]
        mass: Weight = sum(self._target.weights[u] for u in missed)
        [probability] = self._field.ratios([mass], self._target.total)
        states = tuple(labels[u] for u in missed)
        return Unreached(closed[0], states, probability) if states else None

    # What else can be asked

    @property
    def chain(self) -> MarkovChain:
        """The sampler, on the target's states and any others that it reaches."""
        if isinstance(self._chain, Exception):
            raise self._chain
        return self._chain

    @property
    def is_aperiodic(self) -> bool:
        """Whether every recurrent class has period 1. A period does not make a sampler wrong."""
        return self.chain.is_aperiodic

    @constant
    def target(self) -> Distribution:
        """The target, as a law on the chain's states."""
        return Distribution._from_mass(self.chain._engine.states, self._region, self._target)

    @constant
    def defect(self) -> sympy.Expr:
        """The largest relative change that one step makes to a probability of the target."""
        if any(v >= self._size for v in self._changes):
            return sympy.oo
        changes = self._relative(self._changes)
        if not self._field.parameters and changes:
            return abs(self._field.to_sympy(changes[self._largest_first(changes)[0]]))
        sizes = {sympy.Abs(self._field.to_sympy(x), evaluate=False) for x in changes.values()}
        return sympy.Max(*sizes, evaluate=False) if len(sizes) > 1 else sum(sizes, sympy.S.Zero)

    @constant
    def invariant_where(self) -> Boolean:
        """The values of the parameters, within `valid_where`, at which the target is kept."""
        if self.is_invariant or not self._field.parameters:
            return sympy.sympify(self.is_invariant)
        tops = [change.numerator for change in self._changes.values()]
        return sympy.And(*(where_zero(self._field, top, self._region.generic) for top in tops))

    @constant
    def bias(self) -> sympy.Expr:
        """The total variation from the target to the long-run law, from the worst start."""
        if not self._changes and self.is_irreducible:
            return sympy.S.Zero
        return sympy.Max(*{law.total_variation(self.target) for law in self._laws(self.chain)})

    def _laws(self, chain: Any) -> Sequence[Any]:
        """Long-run laws from the target's states, of which the others are mixtures."""
        if len(self.chain.states) == self._size:
            return tuple(chain.stationary_distributions)
        return list(map(chain.long_run_distribution, self.chain.states[: self._size]))

    def _summary(self) -> str:
        lines = [f"{self.status}: {self._verdict()}"]
        if self.valid_where is not sympy.true:
            lines.append(validity(self.valid_where))
        if self.witness:
            lines.append(repr(self.witness))
        if isinstance(self._chain, MarkovChain):
            if not self.is_aperiodic:
                lines.append(f"it has period {max(self.chain.periods)}, so only averages converge")
            most = _LISTED if self._field.parameters else _SOLVED_AT_ALL
            if not self and len(self.chain.states) <= most:
                with suppress(ExactGibbsError):
                    lines.append(self._long_run_text())
        return "\n".join([*lines, *self._explorer.notes])

    def _verdict(self) -> str:
        states = counted(self._size, "state")
        if self.status == "exact":
            return f"the step keeps the target, and reaches all of its {states}"
        if isinstance(self.witness, Unreached):
            return f"the step keeps the target, but does not reach all of its {states}"
        if self._field.parameters and self.witness:
            if self.invariant_where is sympy.false:
                return "the step keeps the target at no values of the parameters"
            return f"the step keeps the target only where {brief(self.invariant_where)}"
        if self.witness and self.defect is sympy.oo:
            return "the step moves to a state that the target rules out"
        size = brief(self.defect) if self._field.parameters else f"{float(self.defect):.2g}"
        change = f"one step changes a probability of the target by up to {size} of itself"
        return change if self.witness else f"{change}, which rounding explains"

    def _long_run_text(self) -> str:
        states = self.chain.states
        if len(states) <= _SOLVED_EXACTLY:
            laws, bias = self._laws(self.chain), self.bias
        else:
            laws = self._laws(self.chain.enclosed())
            bias = max((law.total_variation(self.target) for law in laws), key=float)
        if len(self.chain.periods) > 1:
            return f"its long-run law depends on the start, and its bias is up to {_shown(bias)}"
        if len(states) > _LISTED and isinstance(self.witness, Change):
            state = self.witness.state
            share = f"{label_text(state)} has probability {_shown(laws[0][state])}"
            return f"in the long run {share}, and the bias is {_shown(bias)}"
        law = ", ".join(f"{label_text(x)}: {_shown(laws[0][x])}" for x in states[:_LISTED])
        return f"its long-run law is {{{law}}}, a bias of {_shown(bias)}"
