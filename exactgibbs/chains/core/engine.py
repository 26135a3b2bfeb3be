"""The engine: a chain by index. Analyses take it, and `MarkovChain` puts labels on it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import sympy

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.regions.region import Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import timed
from exactgibbs.chains.core import exit_check, graph, matrix_products
from exactgibbs.chains.core.annotations import NO_ANNOTATIONS, Annotations, Reward
from exactgibbs.chains.core.states import Event, Listed, States
from exactgibbs.chains.core.transitions import Transitions
from exactgibbs.chains.core.values import StateValues, as_matrix
from exactgibbs.chains.core.vectors import Mass, Vector
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.reading.arguments import Function, Law, read_function, read_law
from exactgibbs.chains.reading.grammar import read_event
from exactgibbs.display import set_text
from exactgibbs.errors import InputError, NoLimitError, NotUniqueError, Remedy, advice
from exactgibbs.plumbing import cached_property, uncollected

_CHOOSE_A_CLASS = Remedy(
    "use stationary_distributions, or restrict it to a class", "give --start or --mixture"
)
_AVERAGE = Remedy("use cesaro_limit() or residue_limits()", "pass --show cesaro-limit")


class Engine:
    """States and their transitions, with the stationary laws that most questions start from."""

    kind = "MarkovChain"
    """What a repr calls it."""
    entry_region: Region | None = None
    """Where the matrix is right, if that is more than the region of the other answers."""

    def __init__(
        self,
        states: States,
        transitions: Transitions,
        annotations: Annotations = NO_ANNOTATIONS,
        updates: int = 1,
    ) -> None:
        self.states, self.annotations = states, annotations
        self.updates = updates
        """What one step costs, when chains are compared."""
        self.transitions = transitions
        """They hold on the whole region, boundary included."""
        self.region, self.field = transitions.region, transitions.region.field
        self._class_laws: dict[int, Distribution] = {}
        self.alternatives: Callable[[], Iterable[tuple[str, Sequence[Distribution]]]] = tuple
        """Chains that a paper may have meant in place of this one: their names and their laws.
        It is no method, since the laws that hold it would then keep their chain in memory."""

    @property
    def generic(self) -> Transitions:
        """The transitions, for a question about the generic part, which must not be empty."""
        self.region.require_generic_part()
        return self.transitions

    @property
    def with_all_states(self) -> Region:
        """The part of the region on which no state is lost, for answers that count every one."""
        return self.region

    @property
    def is_cheap_to_show(self) -> bool:
        """Whether a repr may write out a corner of the matrix."""
        return self.states.size <= 2**12

    @property
    def labels_alone(self) -> Annotations:
        """What a chain with other steps on these states keeps: the labels, and no rewards."""
        return Annotations(self.annotations.labels)

    # The same chain in another field

    def on(self, region: Region, field_map: FieldMap) -> Engine:
        """The chain in a larger field, or at some values of its parameters."""
        matrix = matrix_products.mapped(self.transitions.matrix, region, field_map)
        return Engine(self.states, matrix, self.annotations.mapped(field_map, matrix), self.updates)

    def widened(self, region: Region, field_map: FieldMap) -> Engine:
        """The chain on the region that it shares with an argument, which is often its own."""
        return self if region is self.region else self.on(region, field_map)

    def excluding(self, weights: Iterable[Weight]) -> Engine:
        """The chain without the zeros of some weights, at which its entries are still right."""
        engine = self.widened(self.region.excluding(weights), FieldMap.identity(self.field))
        engine.entry_region = self.entry_region or self.region
        return engine

    def weights(self) -> list[Weight]:
        """The weights whose vanishing changes the support."""
        return [weight for row in self.transitions.matrix.rows for weight in row.values()]

    # Arguments, from labels to indices

    def select(self, event: Event) -> list[int]:
        """The states of an event. It may be a label's name, unless a state has that name."""
        return read_event(self.states, event, self.annotations.labels)

    def with_law(self, law: Law) -> tuple[Engine, Vector]:
        """The chain and a law, in a field that holds both."""
        if isinstance(law, str) and law in self.annotations.labels and law not in self.states:
            if len(members := self.annotations.labels[law]) != 1:
                raise InputError(f"{law!r} labels {len(members):,} states, and a start is one")
            return self, Vector({members[0]: 1}, 1)
        vector, region, field_map = read_law(self.states, self.region, law)
        return self.widened(region, field_map), vector

    def with_function(self, function: Function, indices: Sequence[int]) -> tuple[Engine, Vector]:
        """The chain and a function's values on some states, in a field that holds both.

        The function may be a reward's name, and a label's name stands for its indicator.
        """
        named, region = self.annotations.labels, self.region
        if reward := self.annotations.reward_named(function):
            values, region, field_map = reward.read(region, indices)
        else:
            labels = self.states.labels_of(indices)
            values, region, field_map = read_function(self.states, region, function, labels, named)
        return self.widened(region, field_map), values

    def observing(self, function: Function) -> Engine:
        """A chain on whose states the function depends. Most often that is this one.

        For a reward that depends on the move, each state is paired with what was just paid.
        """
        if not (reward := self.annotations.reward_named(function)) or not reward.payments:
            return self
        pairs, matrix = reward.recorded(self.generic.matrix)
        paid = Reward({k: amount for k, (_, amount) in enumerate(pairs) if amount != 0}, {})
        return Engine(Listed(tuple(pairs)), matrix, Annotations({}, {str(function): paid}))

    # Classes and their laws

    @cached_property
    def transient(self) -> list[int]:
        """The states in no recurrent class."""
        return graph.transient(self.generic.classes, self.states.indices)

    @property
    def is_irreducible(self) -> bool:
        return len(self.generic.periods) == 1 and not self.transient

    @uncollected
    def class_distribution(self, k: int) -> Distribution:
        """The stationary law of a recurrent class. Each is solved and checked once."""
        if k not in self._class_laws:
            mass = self.generic.solve_class(k)
            self._law_check.require(k, mass)
            self._class_laws[k] = self.law(mass)
        return self._class_laws[k]

    @cached_property
    def _law_check(self) -> exit_check.LawCheck:
        return self.generic.law_check()

    def class_distributions(self) -> tuple[Distribution, ...]:
        """The stationary law of each recurrent class."""
        return tuple(map(self.class_distribution, range(len(self.generic.periods))))

    def class_laws(self) -> list[Vector]:
        """The law of each recurrent class, written out by index."""
        return [law._vector for law in self.class_distributions()]

    def stationary(self) -> Vector:
        """The one stationary law."""
        self.require_one_class()
        return self.class_distribution(0)._vector

    def stationary_with(self, function: Function) -> tuple[Engine, Vector, Vector]:
        """The chain that observes a function, its law and the values on its support, in a field."""
        observer = self.observing(function)
        law = observer.stationary()
        engine, values = observer.with_function(function, sorted(law.weights))
        return engine, law.mapped(engine.region.map_from(self.field)), values

    def require_one_class(self) -> None:
        """Refuse a question that assumes a single recurrent class, if there are several."""
        if (count := len(self.generic.periods)) > 1:
            raise NotUniqueError(
                f"the chain has {count} recurrent classes, so its long-run behaviour "
                "depends on the start" + advice(_CHOOSE_A_CLASS)
            )

    def require_aperiodic(self) -> None:
        """Refuse a question that assumes a limit, if a class is periodic."""
        for k, period in enumerate(self.generic.periods):
            if period > 1:
                members = set_text(map(self.states.label, self.generic.classes[k]), 6)
                cause = f"the class {members} has period {period}"
                raise NoLimitError(f"there is no limit: {cause}{advice(_AVERAGE)}")

    # Answers, from indices to labels

    def law(self, mass: Mass) -> Distribution:
        """A law on these states."""
        law = Distribution._from_mass(self.states, self.region, mass)
        law._alternatives, law._annotations = self.alternatives, self.annotations
        return law

    def values(self, mass: Mass, infinite: frozenset[int] = frozenset()) -> StateValues:
        """A number for each state."""
        return StateValues(self.states, self.region, mass, infinite)

    @timed()
    @uncollected
    def table(
        self,
        rows: Iterable[Vector],
        columns: Sequence[int] | None = None,
        region: Region | None = None,
    ) -> sympy.ImmutableMatrix:
        """Rows as a SymPy matrix: by default a column for each state, and valid on our region."""
        columns = self.states.indices if columns is None else columns
        position = {v: j for j, v in enumerate(columns)}
        listed = list(rows)  # It keeps every row alive, so that no two have one id.
        written: dict[int, dict[int, sympy.Expr]] = {}
        for weights, total in listed:
            if id(weights) not in written:
                values = self.field.ratios(weights.values(), total)
                pairs = zip(weights, values, strict=True)
                written[id(weights)] = {position[v]: x for v, x in pairs if v in position}
        cells = [written[id(row.weights)] for row in listed]
        return as_matrix(region or self.region, cells, len(columns))
