"""`MarkovChain`: the definition of each question. The work is in the module of its topic."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from itertools import repeat
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack, overload

import sympy
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.formulas import condition_of, fresh_symbol, guarded, name_of, plain
from exactgibbs.algebra.parsing.numbers import Number, read_count, read_number
from exactgibbs.algebra.reals import spectrum
from exactgibbs.algebra.reals.modulus import LargestModulus
from exactgibbs.algebra.regions.assumptions import Assumptions
from exactgibbs.algebra.regions.region import Region, Values
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import timed
from exactgibbs.chains.core import matrix_products
from exactgibbs.chains.core.annotations import Annotations
from exactgibbs.chains.core.engine import Engine
from exactgibbs.chains.core.states import Event, States
from exactgibbs.chains.core.values import SHOWN, StateValues
from exactgibbs.chains.core.vectors import Seed, seeded
from exactgibbs.chains.distribution import Distribution, VariableNames
from exactgibbs.chains.reading import matrices
from exactgibbs.chains.reading.arguments import Function, Law, as_list
from exactgibbs.chains.reading.grammar import read_state
from exactgibbs.chains.reading.observed_paths import read_paths
from exactgibbs.chains.topics import (
    answers,
    closed_forms,
    convergence,
    correlation,
    derived_chains,
    gaps,
    paths,
    rewards,
    spectral,
    structure,
)
from exactgibbs.chains.topics.guards import keeping_classes
from exactgibbs.chains.topics.structure import BoundaryCase, boundary_cases
from exactgibbs.display import Grid, as_summary
from exactgibbs.errors import InputError
from exactgibbs.plumbing import Immutable, cached_property, constant
from exactgibbs.tables.table import ChainOptions, Labels, PathOptions, ReadingOptions, TableSource

if TYPE_CHECKING:
    from exactgibbs.chains.enclosures import EnclosedChain


class MarkovChain(Immutable):
    """A finite Markov chain with exact transition probabilities.

    P is its matrix, and π a stationary law, which is a row vector. With parameters, answers hold
    on the generic part, `valid_where`. Any question raises `InputError` for an argument that it
    cannot read, `TooLargeError` past a limit on size, and `UndecidedError` if symbolic work runs
    out of its budget.

    >>> chain = MarkovChain([["1/2", "1/2"], ["1/5", "4/5"]], states=["wet", "dry"])
    >>> chain.stationary_distribution()["wet"], chain.mean_hitting_times("wet")["dry"]
    (2/7, 5)
    >>> MarkovChain([["1/2", "1/3"], [0, 1]])
    Traceback (most recent call last):
    exactgibbs.errors.InputError: row 0 sums to 5/6, not 1; ...

    The examples below use that chain as `weather`, and as `ruin` a fair game on 0, 1, 2, 3 that
    stops at either end.
    """

    _engine: Engine
    """The chain by index, for the library's own analyses."""
    _notes: tuple[str, ...] = ()

    # Making a chain

    def __init__(
        self,
        matrix: TableSource,
        states: Sequence[Hashable] | None = None,
        *,
        variables: VariableNames | None = None,
        **options: Unpack[ChainOptions],
    ) -> None:
        """Read a square table, whose rows sum to 1, or `{u: {v: probability}}`.

        Without labels, the states count from `first`. `variables` names the parts of states that
        are tuples. If it also gives each variable's values, an unlabelled table is on all their
        combinations, the first variable fastest.
        """
        space, read, provenance = matrices.read_chain(matrix, states, options)
        if variables:
            space = derived_chains.with_variables(space, variables)
        self._engine, self._notes = Engine(space, read), provenance.notes

    @classmethod
    def _from_engine(cls, engine: Engine, notes: tuple[str, ...] = ()) -> MarkovChain:
        """The public face of an engine, for the library's own use."""
        chain = cls.__new__(cls)
        chain._engine, chain._notes = engine, notes
        return chain

    @classmethod
    def from_weights(
        cls,
        weights: TableSource,
        states: Sequence[Hashable] | None = None,
        *,
        variables: VariableNames | None = None,
        **options: Unpack[ChainOptions],
    ) -> MarkovChain:
        """The chain whose rows are proportional to these counts. A row of zeros is an `InputError`.

        >>> MarkovChain.from_weights([[3, 1], [2, 2]]).matrix.tolist()
        [[3/4, 1/4], [1/2, 1/2]]
        """
        options["normalize"] = True
        return cls(weights, states, variables=variables, **options)

    @classmethod
    def from_paths(
        cls,
        data: TableSource,
        states: Sequence[Hashable] | None = None,
        *,
        prior: Number = 0,
        absorbing: Sequence[Hashable] = (),
        **options: Unpack[PathOptions],
    ) -> MarkovChain:
        """The chain whose rows are proportional to the counts of observed moves, plus a prior.

        `data` is some paths or one, a frame, or a file. For a long panel, `id`, `time`, `state` and
        `weights` name its columns. Raises `InputError` if the data can be read in two ways, or if
        no path leaves some state, unless it is listed as `absorbing`.

        >>> MarkovChain.from_paths([["dry", "dry", "wet"], ["wet", "dry", "wet"]]).matrix.tolist()
        [[1/3, 2/3], [1, 0]]
        """
        space, read, provenance = read_paths(data, states, prior, absorbing, options)
        return cls._from_engine(Engine(space, read), provenance.notes)

    @classmethod
    def from_function(
        cls,
        step: Callable[[Any], Mapping[Any, Number]],
        start: Hashable = None,
        *,
        starts: Sequence[Hashable] | None = None,
        variables: VariableNames | None = None,
        **options: Unpack[ReadingOptions],
    ) -> MarkovChain:
        """The chain on the states reached from any start, where `step(u)` is `{v: probability}`.

        With parameters they are those reached at generic values, and `subs` keeps them all. Raises
        `TooLargeError` if the states do not come to an end.

        >>> MarkovChain.from_function(lambda u: {2 * u % 7: 1}, 1).states
        (1, 2, 4)
        """
        return cls(matrices.explore(step, _starts(start, starts)), variables=variables, **options)

    @classmethod
    def from_sampler(
        cls,
        step: Callable[..., object] | Sequence[Callable[..., object]],
        start: object = None,
        *,
        starts: Sequence[object] | None = None,
        assume: Assumptions = None,
    ) -> MarkovChain:
        """The chain of code that draws the next state, as `step(state)` or `step(state, rng)`.

        A list of steps is a sweep. Raises `InputError` for randomness that cannot be followed.

        >>> MarkovChain.from_sampler(lambda x, rng: rng.choice([x, 1, 2]), 0).row(1)[1]
        2/3
        """
        from exactgibbs.samplers.exploring import sampler_engine  # It loads NumPy.

        return cls._from_engine(*sampler_engine(step, _starts(start, starts), assume))

    @classmethod
    def mixture(
        cls, chains: Sequence[MarkovChain], weights: Sequence[Number] | None = None
    ) -> MarkovChain:
        """At each step, follow one of the chains, chosen with these weights, or equal ones.

        Raises `InputError` unless the chains have the same states.

        >>> MarkovChain.mixture([weather, weather**0], ["1/5", "4/5"]).row("wet")["dry"]
        1/10
        """
        return cls._from_engine(derived_chains.mixed(engines_of(chains), weights))

    @classmethod
    def product(cls, chains: Sequence[MarkovChain]) -> MarkovChain:
        """The chains all moving at once, independently. The parts of a state are X1, X2, ...

        >>> MarkovChain.product([weather, weather]).row(("wet", "dry"))["dry", "dry"]
        2/5
        """
        return cls._from_engine(derived_chains.side_by_side(engines_of(chains)))

    @classmethod
    def metropolis_hastings(
        cls,
        target: Function,
        proposal: MarkovChain | TableSource,
        acceptance: str = "metropolis",
        *,
        assume: Assumptions = None,
    ) -> MarkovChain:
        """Propose a move, and accept it with probability min(1, r) or, for "barker", r / (1 + r).

        r is π(v) Q(v, u) / (π(u) Q(u, v)), where the target π is a law or any weights. A state of
        weight zero accepts every move. Raises `NeedsValuesError` if r may lie on both sides of 1.

        >>> MarkovChain.metropolis_hastings([2, 1], [[0, 1], [1, 0]]).matrix.tolist()
        [[1/2, 1/2], [1, 0]]
        """
        if not isinstance(proposal, MarkovChain):
            proposal = cls(proposal)
        engine = derived_chains.metropolis_hastings(target, proposal._engine, acceptance, assume)
        return cls._from_engine(engine)

    def __matmul__(self, other: MarkovChain) -> MarkovChain:
        """One step of this chain and then one of the other, as a single step."""
        states, (first, second) = derived_chains.in_common(engines_of([self, other]))
        product = matrix_products.product(first, second)
        return self._from_engine(Engine(states, product, self._engine.labels_alone))

    def __pow__(self, n: int) -> MarkovChain:
        """n steps as a single step."""
        power = matrix_products.power(self._engine.transitions.matrix, read_count(n, "the power"))
        return self._from_engine(Engine(self._engine.states, power, self._engine.labels_alone))

    def lazy(self, stay: Number = "1/2") -> MarkovChain:
        """The chain that stays put with this probability, and otherwise takes a step.

        >>> weather.lazy().row("wet")["dry"]
        1/4
        """
        return self._from_engine(derived_chains.lazy(self._engine, stay))

    def restrict(self, states: Event) -> MarkovChain:
        """The chain on a closed set of states. Raises `InputError` if the set can be left.

        >>> ruin.restrict([0, 3]).states
        (0, 3)
        """
        engine, members = self._engine, self._engine.select(states)
        matrix = derived_chains.restricted(engine.states, engine.transitions.matrix, members)
        named = engine.annotations.only(members)
        return self._from_engine(Engine(engine.states.only(members), matrix, named, engine.updates))

    def time_reversal(self) -> MarkovChain:
        """The stationary chain run backwards, π(v) P(v, u) / π(u), on the recurrent states.

        Values of parameters at which the recurrent classes may differ are no longer admissible.

        >>> MarkovChain([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).time_reversal().row(0).support
        (2,)
        """
        engine, matrix = self._engine, derived_chains.time_reversal(self._engine)
        named = Annotations(engine.annotations.only(matrix.nodes).labels)
        reversal = Engine(engine.states.only(matrix.nodes), matrix, named, engine.updates)
        needed = keeping_classes(engine, engine.generic.classes)
        return self._from_engine(reversal.excluding(needed))

    def lump(self, partition: derived_chains.Partition) -> MarkovChain:
        """The chain on the blocks of a partition. Raises `InputError` if that is not Markov.

        Give the blocks by name, in a list, as a function from a state to its block's name, or as
        the variable, or list of variables, whose values they are.

        >>> ruin.lump({"over": [0, 3], "playing": [1, 2]}).row("playing")["over"]
        1/2
        """
        return self._from_engine(derived_chains.lumped(self._engine, partition))

    # Parameters

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        """The symbols in the entries.

        >>> MarkovChain([["1 - p", "p"], [1, 0]]).parameters
        (p,)
        """
        return self._engine.field.parameters

    @property
    def valid_where(self) -> Boolean:
        """The generic part: the parameter values at which no entry vanishes, and answers hold.

        >>> MarkovChain([["1 - p", "p"], [1, 0]]).valid_where
        (p > 0) & (p < 1)
        """
        return self._engine.region.valid_where

    def subs(self, values: Values) -> MarkovChain:
        """The chain at these parameter values, analysed afresh.

        Raises `OutsideRegionError` if they are not admissible.

        >>> MarkovChain([["1 - p", "p"], [1, 0]]).subs({"p": 1}).periods
        (2,)
        """
        return self._on(*self._region.subs(values))

    def boundary_cases(self) -> tuple[BoundaryCase[MarkovChain], ...]:
        """Every support that the parameters can reach, the generic one first.

        >>> len(MarkovChain([["1 - p", "p"], [1, 0]]).boundary_cases())
        3
        """
        return boundary_cases(self._region, self._weights(), self._on)

    @property
    def _states(self) -> States:
        return self._engine.states

    @property
    def _region(self) -> Region:
        return self._engine.transitions.region

    def _weights(self) -> Sequence[Weight]:
        return self._engine.weights()

    def _on(self, region: Region, field_map: FieldMap) -> MarkovChain:
        return self._from_engine(self._engine.on(region, field_map), self._notes)

    # States and the matrix

    @property
    def states(self) -> Labels:
        """The states, in the order of the matrix.

        >>> weather.states
        ('wet', 'dry')
        """
        return self._engine.states.labels

    @property
    def variables(self) -> dict[str, Labels]:
        """The values of each variable, if the states are made of variables.

        >>> MarkovChain([[0, 1], [1, 0]], [(0, "a"), (1, "a")], variables=["x", "y"]).variables
        {'x': (0, 1), 'y': ('a',)}
        """
        return dict(self._engine.states.variables)

    @property
    def labels(self) -> dict[str, Labels]:
        """The sets of states that a model checker's file names. Each name serves as a target.

        >>> weather.labels
        {}
        """
        named = self._engine.annotations.labels
        return {name: self._engine.states.labels_of(members) for name, members in named.items()}

    @property
    def initial_states(self) -> Labels:
        """The states that such a file marks as initial.

        >>> weather.initial_states
        ()
        """
        return self._engine.states.labels_of(self._engine.annotations.initial)

    @property
    def rewards(self) -> dict[str, dict[Hashable, sympy.Expr]]:
        """Such a file's reward models: the mean reward of a step from each state that has one.

        >>> weather.rewards
        {}
        """
        label, models = self._engine.states.label, self._engine.annotations.rewards
        per_step = {name: reward.per_step() for name, reward in models.items()}
        return {name: {label(u): paid[u] for u in paid} for name, paid in per_step.items()}

    @constant
    def matrix(self) -> sympy.ImmutableMatrix:
        """The transition matrix P.

        >>> weather.matrix.tolist()
        [[1/2, 1/2], [1/5, 4/5]]
        """
        return structure.matrix(self._engine)

    def row(self, state: Hashable) -> Distribution:
        """The law of the next state. Raises `UnknownStateError` if there is no such state.

        >>> weather.row("dry")["wet"]
        1/5
        """
        engine = self._engine
        return engine.law(engine.generic.row(read_state(engine.states, state)))

    def grid(self, most: int | None = None) -> Grid:
        r"""The matrix as a labelled table, cut to at most so many states.

        >>> print(weather.grid().text())
        from \ to  wet  dry
        wet        1/2  1/2
        dry        1/5  4/5
        """
        return structure.grid(self._engine, None if most is None else read_count(most, "most", 1))

    # Structure

    @constant
    def communicating_classes(self) -> tuple[Labels, ...]:
        """The sets of states that reach one another, ordered by first state.

        >>> ruin.communicating_classes
        ((0,), (1, 2), (3,))
        """
        return structure.communicating_classes(self._engine)

    @constant
    def recurrent_classes(self) -> tuple[Labels, ...]:
        """The communicating classes that cannot be left, ordered by first state.

        >>> ruin.recurrent_classes
        ((0,), (3,))
        """
        return tuple(map(self._engine.states.labels_of, self._engine.generic.classes))

    @constant
    def periods(self) -> tuple[int, ...]:
        """For each recurrent class, the gcd of the lengths of its cycles.

        >>> MarkovChain([[0, 1], [1, 0]]).periods
        (2,)
        """
        return tuple(self._engine.generic.periods)

    @constant
    def cyclic_classes(self) -> tuple[tuple[Labels, ...], ...]:
        """For each recurrent class, the sets that it visits in turn, its first state's first.

        >>> MarkovChain([[0, 1], [1, 0]]).cyclic_classes
        (((0,), (1,)),)
        """
        return tuple(structure.cyclic_classes(self._engine, k) for k in range(len(self.periods)))

    @property
    def transient_states(self) -> Labels:
        """The states in no recurrent class.

        >>> ruin.transient_states
        (1, 2)
        """
        return self._engine.states.labels_of(self._engine.transient)

    @property
    def absorbing_states(self) -> Labels:
        """The states that are never left.

        >>> ruin.absorbing_states
        (0, 3)
        """
        return tuple(members[0] for members in self.recurrent_classes if len(members) == 1)

    def canonical_form(self) -> structure.CanonicalForm:
        """The states and matrix in block form: the recurrent classes, then the transient states.

        >>> ruin.canonical_form().states
        (0, 3, 1, 2)
        """
        return structure.canonical_form(self._engine)

    @property
    def is_irreducible(self) -> bool:
        """Whether every state can reach every other.

        >>> weather.is_irreducible, ruin.is_irreducible
        (True, False)
        """
        return self._engine.is_irreducible

    @property
    def is_aperiodic(self) -> bool:
        """Whether every recurrent class has period 1, which is when the powers have a limit.

        >>> ruin.is_aperiodic
        True
        """
        return set(self.periods) == {1}

    @property
    def is_regular(self) -> bool:
        """Whether some power of the matrix is positive: irreducible and aperiodic.

        >>> weather.is_regular
        True
        """
        return self.is_irreducible and self.is_aperiodic

    @property
    def is_absorbing(self) -> bool:
        """Whether every state can reach an absorbing state.

        >>> ruin.is_absorbing
        True
        """
        return all(len(members) == 1 for members in self._engine.generic.classes)

    @property
    def is_ergodic(self) -> bool:
        """Whether every start converges to one law: a single, aperiodic recurrent class.

        Transient states are allowed.

        >>> MarkovChain([[0, 1], [0, 1]]).is_ergodic
        True
        """
        return self.periods == (1,)

    # The long run

    @constant
    def stationary_distributions(self) -> tuple[Distribution, ...]:
        """The stationary law of each recurrent class. Every other is a mixture of these.

        >>> [law.support for law in ruin.stationary_distributions]
        [(0,), (3,)]
        """
        return self._engine.class_distributions()

    def stationary_distribution(self, weights: Sequence[Number] | None = None) -> Distribution:
        """The law with πP = π; with `weights`, the one that gives each class that probability.

        Without `weights`, raises `NotUniqueError` if there are several recurrent classes.

        >>> weather.stationary_distribution()["dry"], ruin.stationary_distribution([0, 1])[3]
        (5/7, 1)
        """
        if weights is not None:
            return answers.mixed_law(self._engine, weights)
        self._engine.require_one_class()
        return self._engine.class_distribution(0)

    def absorption_probabilities(self) -> sympy.ImmutableMatrix:
        """The probability of ending in each recurrent class (columns) from each state (rows).

        >>> ruin.absorption_probabilities().tolist()
        [[1, 0], [2/3, 1/3], [1/3, 2/3], [0, 1]]
        """
        return answers.absorption_probabilities(self._engine)

    def cesaro_limit(self) -> sympy.ImmutableMatrix:
        """Π, the limit of the average of the first n powers of the matrix. It always exists.

        >>> MarkovChain([[0, 1], [1, 0]]).cesaro_limit().tolist()
        [[1/2, 1/2], [1/2, 1/2]]
        """
        return answers.square(self._engine, answers.cesaro_limit)

    def limit(self) -> sympy.ImmutableMatrix:
        """The limit of the powers of the matrix. Raises `NoLimitError` on a periodic class.

        >>> weather.limit().tolist()
        [[2/7, 5/7], [2/7, 5/7]]
        """
        self._engine.require_aperiodic()
        return self.cesaro_limit()

    def residue_limits(self) -> tuple[sympy.ImmutableMatrix, ...]:
        """The limit of P^(nd + r) for each r below d, the least common multiple of the periods.

        >>> [limit.tolist() for limit in MarkovChain([[0, 1], [1, 0]]).residue_limits()]
        [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
        """
        return answers.residue_limits(self._engine)

    def long_run_distribution(self, start: Law) -> Distribution:
        """The expected share of time in each state: the limit of the laws, where that exists.

        >>> ruin.long_run_distribution(1)[3]
        1/3
        """
        return answers.long_run_distribution(self._engine, start)

    def is_stationary(self, law: Law) -> bool:
        """Whether one step leaves the law as it is.

        >>> weather.is_stationary(["2/7", "5/7"])
        True
        """
        engine, vector = self._engine.with_law(law)
        return engine.generic.step(vector).equals(engine.region, vector)

    def balance_violation(self, law: Law = None) -> derived_chains.BalanceViolation | None:
        """Why detailed balance fails, or None if it holds.

        For a given law, a pair with π(u) P(u, v) ≠ π(v) P(v, u). Without one, a loop of recurrent
        states that is likelier one way round, which rules out balance for its class.

        >>> weather.balance_violation(["1/2", "1/2"])
        the flow wet -> dry has probability 1/4, and its reverse 1/10
        """
        if law is None:
            return derived_chains.unbalanced_loop(self._engine.states, self._engine.generic.matrix)
        engine, vector = self._engine.with_law(law)
        return derived_chains.unbalanced_pair(engine.states, engine.generic.matrix, vector)

    @property
    def is_reversible(self) -> bool:
        """Whether every stationary law is in detailed balance: π(u) P(u, v) = π(v) P(v, u).

        >>> weather.is_reversible
        True
        """
        return self._engine.generic.is_known_reversible or self.balance_violation() is None

    # Passage

    def hitting_probabilities(self, targets: Event, avoiding: Event = ()) -> StateValues:
        """From each state, the probability of ever being in `targets`, and before `avoiding`.

        >>> ruin.hitting_probabilities(3)[2], ruin.hitting_probabilities(3, avoiding=1)[2]
        (2/3, 1/2)
        """
        goal, avoided = self._engine.select(targets), self._engine.select(avoiding)
        ask = partial(answers.hitting_probabilities, goal, avoided=avoided)
        return answers.guarded_values(self._engine, ask, stop=goal + avoided)

    def mean_hitting_times(self, targets: Event) -> StateValues:
        """From each state, the mean steps until `targets`: 0 there, `oo` if they may be missed.

        >>> ruin.mean_hitting_times([0, 3])[1], ruin.mean_hitting_times(3)[1]
        (2, oo)
        """
        goal = self._engine.select(targets)
        return answers.guarded_values(self._engine, partial(answers.hitting_times, goal), stop=goal)

    def hitting_time_variances(self, targets: Event) -> StateValues:
        """From each state, the variance of the steps until `targets`: `oo` where the mean is.

        >>> ruin.hitting_time_variances([0, 3])[1]
        2
        """
        goal = self._engine.select(targets)
        return answers.guarded_values(
            self._engine, partial(rewards.time_variances, goal), stop=goal
        )

    def hitting_time_generating_function(
        self, targets: Event, z: Number | None = None
    ) -> StateValues:
        """From each state, the mean of z^T, where T is the steps until `targets`, and z^oo is 0.

        `z` is a symbol, a name or a number in [-1, 1]; by default a new symbol z.

        >>> ruin.hitting_time_generating_function([0, 3])[1]
        z/(2 - z)
        """
        z = fresh_symbol("z", self.parameters) if z is None else z
        goal = self._engine.select(targets)
        ask = partial(rewards.generating_function, set(goal), z)
        is_number = not getattr(read_number(z), "free_symbols", None)
        if not is_number:
            return ask(self._engine)
        return answers.guarded_values(self._engine, ask, stop=goal, weighted=True)

    def expected_reward(self, function: Function, until: Event) -> StateValues:
        """From each state, the mean sum of a function over the states before the first in `until`.

        It is `oo` where a positive reward can be paid for ever. Raises `InputError` if a negative
        one can. The function may be the name of a reward model in the chain's file.

        >>> ruin.expected_reward("state", until=[0, 3])[1]
        8/3
        """
        goal = set(self._engine.select(until))
        ask = partial(rewards.expected, goal, function)
        return answers.guarded_values(self._engine, ask, stop=goal, weighted=True)

    def mean_return_times(self) -> StateValues:
        """For each state, the mean steps until the chain is next there: `oo` if it is transient.

        >>> weather.mean_return_times()["wet"]
        7/2
        """
        return answers.guarded_values(self._engine, answers.return_times, by_start=False)

    def mean_first_passage_times(self) -> sympy.ImmutableMatrix:
        """The mean hitting time of each state (columns) from each (rows); 0 on the diagonal.

        >>> weather.mean_first_passage_times().tolist()
        [[0, 2], [5, 0]]
        """
        return answers.mean_first_passage_times(self._engine)

    def expected_visits(self, start: Law) -> StateValues:
        """The mean number of times in each state, step 0 included: `oo` for a recurrent one.

        >>> ruin.expected_visits(1)[1]
        4/3
        """
        engine, _ = self._engine.with_law(start)
        return answers.guarded_values(
            engine, partial(answers.visits, start), stop=(), by_start=False
        )

    def absorbing_fundamental_matrix(self) -> sympy.ImmutableMatrix:
        """N = (I - Q)⁻¹ on the transient states: the mean visits to each (columns) from each.

        >>> ruin.absorbing_fundamental_matrix().tolist()
        [[4/3, 2/3], [2/3, 4/3]]
        """
        return answers.absorbing_fundamental_matrix(self._engine)

    @timed()
    def ergodic_fundamental_matrix(self) -> sympy.ImmutableMatrix:
        """Z = (I - P + Π)⁻¹, with Π the Cesàro limit. Every chain has one.

        >>> weather.ergodic_fundamental_matrix().tolist()
        [[64/49, -15/49], [-6/49, 55/49]]
        """
        return answers.square(self._engine, answers.fundamental_matrix)

    @timed()
    def kemeny_constant(self) -> sympy.Expr:
        """The mean steps from any recurrent state to one drawn from the stationary law.

        Drawing the start itself counts 0 steps; books that count its return time get 1 more.
        Raises `NotUniqueError` if there are several recurrent classes.

        >>> weather.kemeny_constant()
        10/7
        """
        return answers.number(self._engine, answers.kemeny_constant, on_recurrent=True)

    # Finitely many steps, and convergence

    def matrix_power(self, n: closed_forms.Steps) -> sympy.ImmutableMatrix:
        """Pⁿ. For a symbol or a name, a closed form in real terms that is right from n = 0.

        Raises `NeedsValuesError` or `TooLargeError` if the eigenvalues allow no such formula.

        >>> weather.matrix_power(2)[0, 0], weather.matrix_power("n")[0, 0]
        (7/20, 5*(3/10)**n/7 + 2/7)
        """
        return closed_forms.matrix_power(self._engine, n)

    @overload
    def distribution_after(self, n: int, start: Law) -> Distribution: ...

    @overload
    def distribution_after(self, n: str | sympy.Symbol, start: Law) -> StateValues: ...

    def distribution_after(self, n: closed_forms.Steps, start: Law) -> StateValues:
        """The law after n steps, from a state or a law; for a symbol, as in `matrix_power`.

        >>> weather.distribution_after(2, "wet")["wet"]
        7/20
        """
        return closed_forms.distribution_after(self._engine, n, start)

    def path_probability(self, path: Sequence[Hashable] | str, start: Law = None) -> sympy.Expr:
        """The probability of a path: given its first state, or with that drawn from `start`.

        >>> weather.path_probability(["wet", "dry", "dry"])
        2/5
        """
        return paths.path_probability(
            self._engine, repeat(self._engine), paths.as_path(path), start
        )

    def sample_path(self, n: int, start: Law, *, seed: Seed = None) -> Labels:
        """The start and the next n states, drawn with exactly the chain's probabilities.

        Raises `NeedsValuesError` unless those are rational numbers.

        >>> MarkovChain([[0, 1], [1, 0]]).sample_path(3, 0)
        (0, 1, 0, 1)
        """
        steps = read_count(n, "the number of steps")
        return paths.sample_path(self._engine, steps, start, seeded(seed))

    @cached_property
    def _characteristic(self) -> Sequence[Sequence[Weight]]:
        return spectral.characteristic(self._engine)

    def characteristic_polynomial(self, variable: sympy.Symbol | str | None = None) -> sympy.Poly:
        """det(xI - P). Raises `InputError` if `variable`, the name for x, is that of a parameter.

        >>> weather.characteristic_polynomial().as_expr()
        x**2 - 13*x/10 + 3/10
        """
        variable = fresh_symbol("x", self.parameters) if variable is None else variable
        symbol = sympy.Symbol(variable) if isinstance(variable, str) else variable
        if not isinstance(symbol, sympy.Symbol) or name_of(symbol) in map(name_of, self.parameters):
            raise InputError(f"the polynomial needs a variable that is no parameter, not {symbol}")
        field, weights = self._engine.field, spectrum.product(self._characteristic)
        lower = field.ratios(weights[-2::-1], weights[-1])
        coefficients = [sympy.S.One, *map(self._engine.with_all_states.answer, lower)]
        # SymPy's own choice of domain would take related exponentials as independent.
        return sympy.Poly(coefficients, symbol, domain="EX" if field.is_symbolic else "QQ")

    def eigenvalues(self) -> dict[sympy.Expr, int]:
        """The exact eigenvalues, with their algebraic multiplicities.

        >>> weather.eigenvalues() == {1: 1, sympy.Rational(3, 10): 1}
        True
        """
        spectral.require_formulas(self._engine)
        roots = spectrum.roots(self._engine.field, *self._characteristic)
        return {self._engine.with_all_states.answer(root): count for root, count in roots.items()}

    def second_eigenvalue_modulus(self) -> LargestModulus:
        """The largest modulus of an eigenvalue, once one copy of 1 is set aside.

        It is 1 unless the chain is ergodic. The result has `.exact` and `.decimal(digits)`. With
        parameters it is a formula, or raises `NeedsValuesError` if the eigenvalues have none.

        >>> weather.second_eigenvalue_modulus().exact
        3/10
        """
        return spectral.second_modulus(self._engine)

    def eigenfunctions(self) -> gaps.Eigenfunctions:
        """For each eigenvalue λ, a basis of the functions with P f = λ f, as `{state: value}`.

        For a rational λ, the last value that is not zero is 1.

        >>> weather.eigenfunctions()[sympy.Rational(3, 10)]
        ({'wet': -5/2, 'dry': 1},)
        """
        return gaps.eigenfunctions(self._engine)

    def spectral_gap(self) -> sympy.Expr:
        """1 less the second largest eigenvalue of (P + P*)/2, on the recurrent states.

        P* is the time reversal. With several recurrent classes the gap is 0. Raises
        `NotUniqueError` if only one state is recurrent, and `NeedsValuesError` if there is
        no formula; `enclosed()` then has its digits.

        >>> weather.spectral_gap()
        7/10
        """
        return answers.number(self._engine, gaps.spectral_gap, on_recurrent=True)

    def relaxation_time(self) -> sympy.Expr:
        """1 / (1 - the second eigenvalue modulus). It is `oo` unless the chain is ergodic.

        >>> weather.relaxation_time()
        10/7
        """
        return gaps.relaxation_time(self._engine)

    def dirichlet_form(self, function: Function) -> sympy.Expr:
        """Half the mean of (f(X₁) - f(X₀))², in the stationary chain.

        Raises `NotUniqueError` if there are several recurrent classes.

        >>> weather.dirichlet_form("state=wet")
        1/7
        """
        return answers.number(self._engine, partial(correlation.dirichlet_form, function=function))

    def conductance(self) -> gaps.Conductance:
        """The least chance of leaving a set S in a stationary step, for 0 < π(S) ≤ 1/2; and S.

        With several recurrent classes it is 0. Raises `NotUniqueError` if only one state is
        recurrent, and `TooLargeError` if there are too many connected sets to try.

        >>> weather.conductance()
        Conductance(value=1/2, cut=('wet',))
        """
        return gaps.conductance(self._engine)

    def dobrushin_coefficient(self) -> sympy.Expr:
        """The largest total variation between two rows of the matrix.

        >>> weather.dobrushin_coefficient()
        3/10
        """
        return gaps.dobrushin_coefficient(self._engine)

    @timed()
    def total_variation_after(self, n: int, start: Law = None) -> sympy.Expr:
        """The distance from the long-run law after n steps, from a start or from the worst.

        Without a start, raises `NotUniqueError` if there are several recurrent classes.

        >>> weather.total_variation_after(1)
        3/14
        """
        if start is not None:
            law = self.distribution_after(n, start)
            return law.total_variation(self.long_run_distribution(start))
        if self.parameters:
            self._engine.require_one_class()
            distances = {self.total_variation_after(n, {state: 1}) for state in self.states}
            worst = sympy.Max(*map(plain, distances), evaluate=False)
            worst = guarded(worst, sympy.And(*map(condition_of, distances)))
            return self._engine.with_all_states.answer(worst)
        distance = convergence.worst_distance(self._engine, read_count(n, "the number of steps"))
        return self._engine.field.to_sympy(distance)

    def mixing_time(self, epsilon: Number = "1/4") -> int:
        """The least n for which every start is within `epsilon` of π, in total variation.

        Raises `NotUniqueError` or `NoLimitError` unless the chain is ergodic, and
        `NeedsValuesError` if it has parameters.

        >>> weather.mixing_time("1/100")
        4
        """
        return convergence.mixing_time(self._engine, epsilon)

    @timed()
    def asymptotic_variance(self, function: Function) -> sympy.Expr:
        """lim n Var(the mean of the function over n steps).

        Raises `NotUniqueError` if there are several recurrent classes.

        >>> weather.asymptotic_variance({"wet": 1, "dry": 0})
        130/343
        """
        return answers.number(self._engine, partial(answers.asymptotic_variance, function))

    def autocorrelation(self, function: Function, lag: int) -> sympy.Expr:
        """The correlation of f(X₀) and f(X_lag), in the stationary chain.

        Raises `NotUniqueError` if there are several recurrent classes, and `InputError` if f is
        constant on the one.

        >>> weather.autocorrelation("state=wet", 2)
        9/100
        """
        ask = partial(correlation.autocorrelation, function=function, lag=lag)
        return answers.number(self._engine, ask)

    def integrated_time(self, function: Function) -> sympy.Expr:
        """1 + 2 Σ of the autocorrelations: how many steps are worth one independent draw.

        It raises as `autocorrelation` does.

        >>> weather.integrated_time("state=wet")
        13/7
        """
        return answers.number(self._engine, partial(correlation.integrated_time, function=function))

    def variance_of_mean(self, function: Function, n: int) -> sympy.Expr:
        """The variance of the function's mean over n states in a row, in the stationary chain.

        Raises `NotUniqueError` if there are several recurrent classes.

        >>> weather.variance_of_mean("state=wet", 2)
        13/98
        """
        ask = partial(correlation.variance_of_mean, function=function, n=n)
        return answers.number(self._engine, ask)

    def peskun_dominates(self, other: MarkovChain) -> bool:
        """Whether every move between two different states is at least as likely as in the other.

        Raises `InputError` unless the chains have the same states.

        >>> weather.peskun_dominates(weather.lazy())
        True
        """
        return correlation.peskun_dominates(*engines_of([self, other]))

    def enclosed(self, digits: int = 12) -> EnclosedChain:
        """The long-run and passage questions again, each number between proven rational bounds.

        It serves where the fractions would be too long. Reading a number raises `UndecidedError`
        if its digits cannot be proven, and `NeedsValuesError` if the chain has parameters.

        >>> print(weather.enclosed(6).stationary_distribution()["wet"])
        0.285714
        """
        from exactgibbs.chains.enclosures import EnclosedChain  # It loads NumPy and SciPy.

        return EnclosedChain(self._engine, digits)

    # Saving and showing

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know of how the input was read.

        >>> weather.notes
        ()
        """
        return self._notes

    def save(self, path: str | PathLike[str]) -> None:
        """Write the chain to a file, atomically, in the format that the suffix names.

        Raises `InputError` if the file cannot be written, or the format cannot hold the chain.

        >>> weather.save(folder / "weather.toml")
        """
        from exactgibbs.files import save

        save(self, path)

    def __eq__(self, other: object) -> bool:
        """The same states in the same order, with the same probabilities, valid in one region."""
        if not isinstance(other, MarkovChain):
            return NotImplemented
        members = ("states", "matrix", "valid_where")
        return self is other or all(getattr(self, m) == getattr(other, m) for m in members)

    def __hash__(self) -> int:
        return hash(self._engine.states.count)

    def __repr__(self) -> str:
        heading = f"{self._engine.kind} on {self._engine.states.count:,} states"
        if not self._engine.is_cheap_to_show:
            return heading
        return f"{heading}\n{as_summary(self.grid(SHOWN)).text()}"

    def _repr_html_(self) -> str | None:
        return as_summary(self.grid(SHOWN)).html() if self._engine.is_cheap_to_show else None


def _starts(start: object, starts: Sequence[object] | None) -> list[Any]:
    listed = [start] if starts is None else list(starts) if isinstance(starts, Iterable) else []
    if not listed or (start is None) == (starts is None):
        raise InputError("give either a start, or a list of one or more as starts=")
    return listed


def engines_of(chains: Sequence[MarkovChain]) -> list[Engine]:
    """The engines of a caller's list of chains."""
    chains = as_list(chains, "the chains")
    if not chains or not all(isinstance(chain, MarkovChain) for chain in chains):
        raise InputError("this needs one or more chains, each a MarkovChain")
    return [chain._engine for chain in chains]
