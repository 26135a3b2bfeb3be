"""`Model`: conditionals on named variables, which may belong to no joint distribution."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Unpack

import sympy
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.parsing.numbers import Number
from exactgibbs.algebra.parsing.rows import EXACT, Provenance
from exactgibbs.algebra.regions.minimum import Minimum, minimum_on
from exactgibbs.algebra.regions.region import Region, Values
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.core.states import Listed, States
from exactgibbs.chains.core.values import SHOWN
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.reading.arguments import Function, Law, variable_names
from exactgibbs.chains.reading.grammar import read_state, read_values
from exactgibbs.chains.topics.structure import BoundaryCase, boundary_cases
from exactgibbs.display import HTML, NOT_MATH, Grid, as_summary, label_text
from exactgibbs.errors import InputError
from exactgibbs.gibbs import construct
from exactgibbs.gibbs.compare import correspondence, efficiency, orders
from exactgibbs.gibbs.compare.discrepancy import discrepancy
from exactgibbs.gibbs.compatibility.evidence import Compatibility
from exactgibbs.gibbs.conditional import Conditional, Signature, VariableLabels, read_space
from exactgibbs.gibbs.core.hard_constraints import conditioned, reachable_from
from exactgibbs.gibbs.core.system import KernelSystem, require_pair
from exactgibbs.gibbs.data import Predictors, RecordOptions
from exactgibbs.gibbs.deferred import Deferred, deferred_conditionals
from exactgibbs.gibbs.networks import spin_systems
from exactgibbs.gibbs.networks.connectivity import Connectivity, connectivity, possible_region
from exactgibbs.gibbs.networks.conversion import (
    is_known_to_keep,
    mistaken_network,
    only_joint,
    outline,
)
from exactgibbs.gibbs.networks.definitions import (
    GivenFactor,
    PgmpyFactorGraph,
    PgmpyNetwork,
    Variables,
    deferred_factors,
    read_factors,
    read_network,
)
from exactgibbs.gibbs.networks.factor_graph import FactorGraph
from exactgibbs.gibbs.networks.joint_table import JointTable, read_joint
from exactgibbs.gibbs.networks.spin_systems import Colours, GraphSource, Strength
from exactgibbs.gibbs.scans import ScanDescription
from exactgibbs.gibbs.scans.description import ScanWeights
from exactgibbs.gibbs.updates import UpdateChoice
from exactgibbs.plumbing import Immutable, cached_property, constant
from exactgibbs.tables import as_mapping
from exactgibbs.tables.table import Labels, NumberOptions, ReadingOptions, TableSource

if TYPE_CHECKING:
    from exactgibbs.gibbs.nearness import MarginalReading, NearestJoint

Definition = KernelSystem | FactorGraph | JointTable
"""Conditionals as they were given, or the joint that they come from."""


class Model(Immutable):
    """Variables with finitely many values, and conditionals for them.

    >>> A, B = [["3/4", "1/3"], ["1/4", "2/3"]], [["1/2", "1/2"], ["1/5", "4/5"]]
    >>> model = Model.from_matrices(A, B)
    >>> print(model.compatibility().verdict)
    incompatible
    >>> model.systematic_scan(["X1", "X2"]).stationary_distribution()
    X1 \\ X2       0       1
    0          5/21    5/21
    1        11/105  44/105

    The examples below use that model as `pair`. Any question raises `InputError` for an argument
    that it cannot read, `TooLargeError` past a limit on size, and `UndecidedError` if symbolic work
    runs out of its budget. A scan that could reach an all-zero slice raises `UndefinedSliceError`.
    """

    _deferred: Deferred | None = None
    """Weight functions with too many slices to call them on all, until a question needs that."""
    _notes: tuple[str, ...] = ()
    _caveat = ""
    """Why the entries may differ a little from what was meant, as a clause. Empty if exact."""

    def __init__(
        self,
        variables: Variables,
        conditionals: Sequence[Conditional],
        **options: Unpack[NumberOptions],
    ) -> None:
        space, listed = read_space(variables), construct.listed_conditionals(conditionals)
        self._deferred = deferred_conditionals(space, listed, options)
        if not self._deferred:
            read = construct.read_kernels(space, listed, options)
            self._definition, (self._notes, self._caveat) = read

    @cached_property
    def _definition(self) -> Definition:
        """The kernels or the joint, by index, for the library's own use."""
        assert self._deferred  # Any other model is given its definition when it is made.
        definition, (self._notes, self._caveat) = self._deferred.read()
        return definition

    @classmethod
    def _from_system(cls, definition: Definition, provenance: Provenance = EXACT) -> Model:
        """The public face of some kernels or of a joint, for the library's own use."""
        model = cls.__new__(cls)
        model._definition, (model._notes, model._caveat) = definition, provenance
        return model

    def _derived(self, definition: Definition) -> Model:
        return Model._from_system(definition, Provenance(self._notes, self._caveat))

    @cached_property
    def _system(self) -> KernelSystem:
        """The conditionals by index, for the library's own analyses."""
        definition = self._definition
        return definition if isinstance(definition, KernelSystem) else definition.system

    @cached_property
    def _joint(self) -> FactorGraph | JointTable:
        definition = self._definition
        return only_joint(definition) if isinstance(definition, KernelSystem) else definition

    @classmethod
    def from_matrices(
        cls,
        A: TableSource,
        B: TableSource,
        *,
        labels: VariableLabels = None,
        **options: Unpack[ReadingOptions],
    ) -> Model:
        """The pair with `A[i][j] = P(X1=i | X2=j)` and `B[i][j] = P(X2=j | X1=i)`.

        Rows index X1 in both, so the columns of A and the rows of B sum to 1; raises `InputError`
        if they do not. Values count from `first`, unless the tables or `labels` name them.

        >>> Model.from_matrices([[1, 0], [0, 1]], [[1, 0], [0, 1]], first=1).variables
        {'X1': (1, 2), 'X2': (1, 2)}
        """
        return cls._from_system(*construct.read_pair(A, B, labels, options))

    @classmethod
    def from_joint(
        cls,
        joint: TableSource,
        *,
        labels: VariableLabels = None,
        **options: Unpack[ReadingOptions],
    ) -> Model:
        """The full conditionals of a table, nested lists, `{state: p}` or a `Distribution`.

        >>> Model.from_joint([[1, 2], [3, 4]], normalize=True).matrices[0].tolist()
        [[1/4, 1/3], [3/4, 2/3]]
        """
        return cls._from_system(*read_joint(joint, labels, options))

    @classmethod
    def from_data(
        cls,
        data: object,
        predictors: Predictors = None,
        prior: Number = 0,
        **options: Unpack[RecordOptions],
    ) -> Model:
        """A conditional for each column of a frame, a file or `{name: column}`, by counting.

        Each is counted from the records that have it and all its `predictors`, and `prior` is added
        to every count. Raises `InputError` for a column that is unclear or looks continuous.

        >>> data = {"rain": ["no", "no", "yes", "yes", None], "wet": [0, 1, 1, 1, 0]}
        >>> Model.from_data(data, {"wet": []}, prior="1/2").conditionals[1].table[()]
        (5/12, 7/12)
        """
        from exactgibbs.gibbs.data.estimation import read_counted

        return cls._from_system(*read_counted(data, predictors, prior, options))

    @classmethod
    def from_incomplete_data(
        cls,
        data: object,
        predictors: Predictors = None,
        prior: Number = 1,
        **options: Unpack[RecordOptions],
    ) -> Model:
        """The sampler of imputation by chained equations, with a Dirichlet prior on each table.

        It has a variable "column[row]" for each missing cell, and a conditional for each column
        that has some. Raises `InputError` if none is missing, and `TooLargeError` if too many are.

        >>> data = {"x": [0, 0, 1, 0, None, 1, None], "y": [0, 0, 1, 1, 0, None, None]}
        >>> Model.from_incomplete_data(data).compatibility().joint().marginal("x[6]")[1]
        28/65
        """
        from exactgibbs.gibbs.data.estimation import read_imputation

        return cls._from_system(*read_imputation(data, predictors, prior, options))

    @classmethod
    def from_network(
        cls,
        variables: Variables | PgmpyNetwork,
        conditionals: Sequence[Conditional] | None = None,
        **options: Unpack[NumberOptions],
    ) -> Model:
        """The Gibbs sampler of a Bayesian network, from each variable's law given its parents.

        A pgmpy network stands for both arguments. Raises `InputError` if the arrows make a cycle.

        >>> ill = Conditional("ill", table=["9/10", "1/10"])
        >>> test = Conditional("test", "ill", {0: ["9/10", "1/10"], 1: ["1/10", "9/10"]})
        >>> network = Model.from_network({"ill": [0, 1], "test": [0, 1]}, [ill, test])
        >>> network.given(test=1).posterior("ill")[1]
        1/2
        """
        return cls._from_system(*read_network(variables, conditionals, options))

    @classmethod
    def from_factors(
        cls,
        variables: Variables | PgmpyFactorGraph,
        factors: Sequence[GivenFactor] | None = None,
        **options: Unpack[NumberOptions],
    ) -> Model:
        """The Gibbs sampler of the joint that is proportional to a product of factors.

        Each is the names of some variables, and a `function(*values)` or a table. The states are
        those of positive weight. A pgmpy Markov network stands for both arguments.

        >>> Model.from_factors({"a": [0, 1], "b": [0, 1]}, [(["a", "b"], max)]).states
        ((1, 0), (0, 1), (1, 1))
        """
        if deferred := deferred_factors(variables, factors, options):
            model = cls.__new__(cls)
            model._deferred = deferred
            return model
        return cls._from_system(*read_factors(variables, factors, options))

    @classmethod
    def ising(
        cls,
        graph: GraphSource,
        coupling: Strength,
        field: Strength = 0,
        **options: Unpack[NumberOptions],
    ) -> Model:
        """Spins ±1 on a graph, with the weight exp(Σ coupling · s t + Σ field · s).

        >>> Model.ising([(1, 2)], "log(3)/2").posterior().expect("s1*s2")
        1/2
        """
        return cls.from_factors(*spin_systems.ising(graph, coupling, field), **options)

    @classmethod
    def potts(
        cls,
        graph: GraphSource,
        colours: Colours,
        coupling: Strength,
        **options: Unpack[NumberOptions],
    ) -> Model:
        """Colours on a graph, with the weight exp(coupling) for each edge whose ends agree.

        >>> Model.potts([(1, 2)], 3, "log(2)").posterior().probability("s1 = s2")
        1/2
        """
        return cls.from_factors(*spin_systems.potts(graph, colours, coupling), **options)

    @classmethod
    def hard_core(
        cls, graph: GraphSource, activity: Strength = 1, **options: Unpack[NumberOptions]
    ) -> Model:
        """The independent sets of a graph, with the weight `activity` for each node in the set.

        >>> Model.hard_core([(1, 2)], 2).posterior("s1")[1]
        2/5
        """
        return cls.from_factors(*spin_systems.hard_core(graph, activity), **options)

    @classmethod
    def colourings(cls, graph: GraphSource, colours: Colours) -> Model:
        """The uniform law on the colourings of a graph in which neighbours differ.

        >>> len(Model.colourings([(0, 1), (0, 2), (0, 3)], 3).states)
        24
        """
        return cls.from_factors(*spin_systems.colourings(graph, colours))

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know of how the input was read.

        >>> pair.notes
        ()
        """
        return self._notes

    @property
    def has_decimals(self) -> bool:
        """Whether some entry was given as a decimal, and so may have been rounded.

        >>> pair.has_decimals
        False
        """
        return bool(self._caveat)

    @property
    def variables(self) -> dict[str, Labels]:
        """The values of each variable.

        >>> pair.variables
        {'X1': (0, 1), 'X2': (0, 1)}
        """
        return dict((self._deferred or self._definition).space.variables)

    @property
    def states(self) -> Labels:
        """The value tuples at which every conditional is defined, the first variable fastest.

        >>> pair.states
        ((0, 0), (1, 0), (0, 1), (1, 1))
        """
        return self._system.states.labels

    @constant
    def conditionals(self) -> tuple[Conditional, ...]:
        """The conditionals as they were read, with SymPy numbers in their tables.

        >>> pair.conditionals[0].table[(1,)]
        (1/3, 2/3)
        """
        system = self._system
        return tuple(construct.as_conditional(system.field, k) for k in system.kernels)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the conditionals, in order.

        >>> pair.names
        ('X1', 'X2')
        """
        return (self._deferred or self._definition).names

    def signature(self, name: str) -> Signature:
        """A conditional's name, target and given variables. Raises `InputError` if it is unknown.

        >>> print(pair.signature("X2"))
        P(X2 | X1)
        """
        if isinstance(graph := self._definition, FactorGraph):
            return graph.signature(outline(graph).position(name))
        return self._system.kernels[self._system.position(name)].signature

    @property
    def undefined_slices(self) -> tuple[str, ...]:
        """The all-zero slices. The states that need them are not among `states`.

        >>> Model.from_joint([[1, 0], [0, 0]]).undefined_slices
        ('X1 given X2=1', 'X2 given X1=1')
        """
        return tuple(kernel.slice_name(s) for kernel, s in self._system.undefined)

    @property
    def is_pair(self) -> bool:
        """Whether this is two variables with one conditional each.

        >>> pair.is_pair
        True
        """
        return len(self.variables) == len(self.names) == 2 and self._system.is_pair

    @constant
    def matrices(self) -> tuple[sympy.ImmutableMatrix, sympy.ImmutableMatrix]:
        """A and B. Raises `InputError` unless the model is a pair.

        >>> pair.matrices[1].tolist()
        [[1/2, 1/2], [1/5, 4/5]]
        """
        names = require_pair(self._system, "there are matrices A and B")
        a, b = (sympy.ImmutableMatrix(self.grid(name).cells) for name in names)
        return a, b

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        """The symbols in the entries.

        >>> Model.from_joint([["p", 1], [1, 1]], normalize=True).parameters
        (p,)
        """
        return self._region.field.parameters

    @property
    def assumptions(self) -> tuple[Boolean, ...]:
        """What is assumed of the parameters, beyond that the entries are not negative.

        >>> Model.from_joint([["p", 0], [0, "1 - p"]], assume="p < 1/2").assumptions
        (p < 1/2,)
        """
        definition = self._definition
        scales = [row.scale for row in definition.rows()]
        return tuple(definition.region.inequalities(definition.weights() + scales))

    @property
    def admissible(self) -> Boolean:
        """Where entries are defined and not negative, assumptions hold, and a state is possible.

        >>> Model.from_joint([["p", 0], [0, "1 - p"]]).admissible
        (p >= 0) & (p <= 1)
        """
        return possible_region(self._definition).admissible_where

    def compatibility(self) -> Compatibility[Model]:
        """Whether some joint has these conditionals: the verdict, the joints, the obstructions.

        >>> pair.compatibility().obstructions[0].product
        2/3
        """
        return Compatibility(self)

    # Scans. Each takes `update`: a rule's name, a function (slice, current) -> row, or a mapping
    # with one of these for each conditional.

    def kernel(self, name: str, *, update: UpdateChoice = None) -> MarkovChain:
        """The chain that updates one conditional's target and keeps every other variable.

        >>> pair.kernel("X1").row((0, 0)).support
        ((0, 0), (1, 0))
        """
        return self.systematic_scan([name], update=update)

    def systematic_scan(
        self, order: Sequence[str] | str | None = None, *, update: UpdateChoice = None
    ) -> MarkovChain:
        """The conditionals in this order, which may repeat or omit some, seen after each sweep.

        >>> pair.systematic_scan(["X2", "X1"]).stationary_distribution()[0, 0]
        9/35
        """
        if isinstance(order, str):
            order = ScanDescription.read(self._system, order).order
        return ScanDescription("systematic", order, update=update).chain(self._system)

    def random_scan(
        self, weights: ScanWeights = None, *, normalize: bool = False, update: UpdateChoice = None
    ) -> MarkovChain:
        """One conditional at each step, chosen with these probabilities, or with equal ones.

        >>> pair.random_scan(["1/3", "2/3"]).stationary_distribution()[0, 0]
        11/45
        """
        scan = ScanDescription("random", weights=weights, normalize=normalize, update=update)
        return scan.chain(self._system)

    def random_order_scan(self, *, update: UpdateChoice = None) -> MarkovChain:
        """Every conditional once in each sweep, in a new and uniformly random order.

        >>> pair.random_order_scan().is_ergodic
        True
        """
        return ScanDescription("random-order", update=update).chain(self._system)

    def synchronous_scan(self, *, update: UpdateChoice = None) -> MarkovChain:
        """Every target at once, each drawn given the old state. It need not keep a joint.

        Raises `InputError` if two conditionals share a target.

        >>> model = Model.from_joint([[0, 1], [1, 1]], normalize=True)
        >>> model.synchronous_scan().stationary_distribution()[0, 0]
        1/9
        """
        return ScanDescription("synchronous", update=update).chain(self._system)

    def scan(
        self, scan: Sequence[str] | str, weights: ScanWeights = None, *, update: UpdateChoice = None
    ) -> MarkovChain:
        """Any scan, as flags and claims name it: an order, `"T21"`, `"random"`, and so on.

        >>> pair.scan("T21") == pair.systematic_scan(["X2", "X1"])
        True
        """
        return ScanDescription.read(self._system, scan, weights, update).chain(self._system)

    def keeps_joint(
        self, scan: Sequence[str] | str, weights: ScanWeights = None, *, update: UpdateChoice = None
    ) -> bool | None:
        """Whether every joint of the conditionals is stationary for a scan; None if there is none.

        >>> Model.from_joint([[0, 1], [1, 1]], normalize=True).keeps_joint("synchronous")
        False
        """
        described = ScanDescription.read(outline(self._definition), scan, weights, update)
        return is_known_to_keep(self._definition, described) or described.keeps_joint(self._system)

    def paired_classes(self) -> tuple[correspondence.PairedClass, ...]:
        """Each recurrent class of T12, in order, with its partner in T21.

        Raises `InputError` unless the model is a pair.

        >>> pair.paired_classes()[0].projections
        ((0, 1), (0, 1))
        """
        return correspondence.paired_classes(self._system)

    def paired_laws(self, weights: Sequence[Number]) -> tuple[Distribution, Distribution]:
        """The stationary laws of T12 and T21 that give the classes these weights.

        Raises `InputError` unless the model is a pair.

        >>> [law[0, 0] for law in pair.paired_laws([1])]
        [5/21, 9/35]
        """
        return correspondence.paired_laws(self._system, weights)

    def compare_orders(
        self,
        function: Function | None = None,
        *,
        among: Sequence[Sequence[str]] | None = None,
        start: Law = None,
        update: UpdateChoice = None,
    ) -> orders.ExactComparison:
        """Each order's long-run law and estimate of a function's mean, and how far they differ.

        >>> pair.compare_orders("X1*X2").spread
        2/105
        """
        return orders.OrderComparison(self._system, function, among, start, update)

    def orders_keeping(self, joint: Law) -> tuple[tuple[str, ...], ...]:
        """The orders whose sweep leaves this joint as it is.

        >>> pair.orders_keeping(pair.systematic_scan().stationary_distribution())
        (('X1', 'X2'),)
        """
        return orders.orders_keeping(self._system, joint)

    def compare_scans(
        self,
        function: Function,
        *,
        among: efficiency.Among = None,
        weights: ScanWeights = None,
        update: UpdateChoice = None,
    ) -> efficiency.ScanComparison:
        """Scans at equal cost in updates: by default every order, and the random scan.

        `among` takes orders, names of scans and chains. Raises `NotUniqueError` if one of them
        has several recurrent classes.

        >>> model = Model.from_joint([[1, 3], [3, 1]], normalize=True)
        >>> model.compare_scans("X1*X2")["random"].variance
        29/192
        """
        return efficiency.compare_scans(self._system, function, among, weights, update)

    def best_scan_weight(
        self, function: Function, weights: ScanWeights = None, *, update: UpdateChoice = None
    ) -> Minimum:
        """The random-scan weights that minimise the function's asymptotic variance.

        `weights` is a family in some parameters; by default, all weights are tried.

        >>> Model.from_joint([[1, 1], [1, 1]], normalize=True).best_scan_weight("X1 + 2*X2").at
        1/3
        """
        return minimum_on(*efficiency.random_scan_variance(self._system, function, weights, update))

    def enclosed(self, digits: int = 12) -> efficiency.EnclosedModel:
        """The comparisons of scans again, with each number between proven rational bounds.

        Reading a number raises `UndecidedError` if its digits cannot be proven.

        >>> print(pair.enclosed(6).compare_orders("X1*X2").spread)
        0.019048
        """
        return efficiency.EnclosedModel(self._system, digits)

    def discrepancy(self, law: Law, measure: str = "L1") -> sympy.Expr:
        """How far a law's own conditionals are from these, summed over all entries.

        With f an entry and g the law's: "L1" sums |f - g|, "L2" (f - g)², and "KL" f log(f / g).

        >>> pair.discrepancy(["1/4"] * 4)
        43/30
        """
        return discrepancy(self._system, law, measure)

    def nearest_joint(self) -> NearestJoint:
        """The joint that every kernel moves least, and how far that is.

        Raises `NeedsValuesError` unless the entries are rational.

        >>> pair.nearest_joint().distance > 0
        True
        """
        from exactgibbs.gibbs.nearness import NearestJoint

        return NearestJoint(self._system)

    def marginal_compatibility(self) -> MarginalReading:
        """Whether some joint has each table as its conditional law, with no independence asked.

        Raises `NeedsValuesError` unless the entries are rational.

        >>> pair.marginal_compatibility().exists
        False
        """
        from exactgibbs.gibbs.nearness import MarginalReading

        return MarginalReading(self.compatibility())

    # The joint behind the conditionals. A model that was given as conditionals needs exactly one
    # for these: they raise `InputError` if it has none, and `NotUniqueError` if it has many.

    def posterior(self, *variables: str | Sequence[str]) -> Distribution:
        """The joint's law of some variables, or of all. For a single name, the keys are its values.

        The others are summed out factor by factor, so a large network needs no table of its joint.

        >>> Model.from_joint([[1, 2], [3, 4]], normalize=True).posterior("X1")[0]
        3/10
        """
        names = variable_names(variables) if variables else list(self.variables)
        law = self._joint.marginal(names)
        if len(variables) != 1 or not isinstance(variables[0], str):
            return law
        return Distribution._from_mass(Listed(law.variables[names[0]]), law._region, law._vector)

    def connectivity(self) -> Connectivity:
        """Whether a Gibbs sampler reaches all of the joint; if not, why, and what to block.

        >>> Model.from_joint([[1, 0], [0, 1]], normalize=True).connectivity().blocks
        (('X1', 'X2'),)
        """
        return connectivity(self._joint)

    def blocked(self, *blocks: Sequence[str] | str) -> Model:
        """The sampler that redraws each of these lists of variables together, from the joint.

        >>> Model.hard_core([("a", "b"), ("b", "c")]).blocked(["a", "b"]).names
        ('a+b', 'c')
        """
        joint = self._joint
        if len(blocks) > 1 and all(isinstance(b, str) and b in self.variables for b in blocks):
            blocks = (variable_names(blocks),)
        for block in blocks:
            joint = joint.blocked(variable_names([block]))
        return self._of_joint(joint)

    def collapsed(self, *variables: str | Sequence[str]) -> Model:
        """The sampler of the other variables, with these summed out of the joint.

        >>> print(Model.hard_core([("a", "b"), ("b", "c")]).collapsed("b").signature("a"))
        P(a | c)
        """
        return self._of_joint(self._joint.collapsed(variable_names(variables)))

    # Other models

    def given(
        self, values: Mapping[str, Hashable] | str | None = None, /, **more: Hashable
    ) -> Model:
        """The model of the other variables, with these held at observed values.

        Raises `InputError` if nothing is left to update, or its joint rules the values out.

        >>> pair.given(X2=1).compatibility().joint()[0,]
        1/3
        """
        values = {} if values is None else values
        if (observed := values if isinstance(values, str) else as_mapping(values)) is None:
            raise InputError("given takes values by name, as in given(age='old')")
        space = self._definition.space
        read = read_values(space.variables, observed) | read_values(space.variables, more)
        fixed = {space.position(name): space.value_index(name, x) for name, x in read.items()}
        if not isinstance(self._definition, KernelSystem):
            return self._derived(self._definition.given(fixed))
        model = self._derived(conditioned(self._system, fixed))
        if pointer := mistaken_network(self._system):
            model._notes += (pointer,)
            warnings.warn(pointer, stacklevel=2)
        return model

    def reachable_from(self, state: object) -> Model:
        """The model on just the states that its updates can reach from one.

        Fewer may be reached where an entry vanishes, so such values are no longer admissible: use
        `subs` first. Raises `InputError` if the model rules that state out.

        >>> Model.from_joint([[1, 0], [0, 1]], normalize=True).reachable_from((1, 1)).states
        ((1, 1),)
        """
        if self._deferred:
            start = read_state(self._deferred.space, state)
            part = Model._from_system(*self._deferred.read_from(start))
        elif isinstance(self._definition, KernelSystem):
            part = self._derived(reachable_from(self._definition, state))
        else:
            part = self._derived(self._definition.reachable_from(state))
        return part._off_boundary()

    def _off_boundary(self) -> Model:
        """The model at generic values only, with a guard on every number."""
        if (region := self._region).lacks_boundary:
            return self
        region.require_generic_part()
        return self._on(region.excluding(region.entries), FieldMap.identity(region.field))

    def _of_joint(self, joint: FactorGraph | JointTable) -> Model:
        """A model made from `_joint`. On the boundary, conditionals may have other joints too."""
        model = self._derived(joint)
        return model._off_boundary() if isinstance(self._definition, KernelSystem) else model

    def subs(self, values: Values) -> Model:
        """The model at these parameter values, analysed afresh.

        Raises `OutsideRegionError` if they are not admissible.

        >>> Model.from_joint([["p", 0], [0, "1 - p"]]).subs({"p": 1}).states
        ((0, 0),)
        """
        return self._on(*self._region.subs(values))

    def boundary_cases(self) -> tuple[BoundaryCase[Model], ...]:
        """Every support that the parameters can reach, the generic one first.

        >>> Model.from_joint([["p", 0], [0, "1 - p"]]).boundary_cases()[0]
        <case where ...>
        """
        return boundary_cases(possible_region(self._definition), self._weights(), self._on)

    @property
    def _states(self) -> States:
        return self._system.states

    @property
    def _region(self) -> Region:
        return self._definition.region

    def _weights(self) -> Sequence[Weight]:
        return self._definition.weights()

    def _on(self, region: Region, field_map: FieldMap) -> Model:
        """The model in a larger field, or at some values of its parameters."""
        return self._derived(self._definition.on(region, field_map))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a TOML or JSON file, atomically. Raises `InputError` if that fails.

        >>> pair.save(folder / "pair.toml")
        """
        from exactgibbs.files import save

        save(self, path)

    def grid(self, name: str, most: int | None = None) -> Grid:
        r"""One conditional as a labelled table: as A or B for a pair, else a row for each slice.

        >>> print(pair.grid("X1").text())
        X1 \ X2    0    1
        0        3/4  1/3
        1        1/4  2/3
        """
        kernel = self._system.kernels[self._system.position(name)]
        return construct.as_grid(self._system.field, kernel, self.is_pair, most)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model):
            return NotImplemented
        if self.names != other.names:
            return False
        a, b = self._definition, other._definition
        if isinstance(a, FactorGraph) and isinstance(b, FactorGraph) and a.tables() == b.tables():
            return set(self.assumptions) == set(other.assumptions)
        mine, theirs = (
            (list(m.variables.items()), m.conditionals, set(m.assumptions)) for m in (self, other)
        )
        if mine != theirs:
            return False
        if (
            not (self._system.is_product and other._system.is_product)
            and self.states != other.states
        ):
            return False
        # Equal conditionals leave the weights of several classes open. A joint settles them.
        with_joint = [not isinstance(definition, KernelSystem) for definition in (a, b)]
        if not any(with_joint) or a.region.lacks_generic_part or self.compatibility().unique:
            return True
        return all(with_joint) and self.posterior() == other.posterior()

    def __hash__(self) -> int:
        return hash((tuple(self.variables.items()), self.names))

    def _shown(self) -> tuple[str, list[tuple[str, Grid]]]:
        names, variables = self.names, label_text(tuple(self.variables)[:SHOWN])
        heading = f"Model with {len(names)} conditionals on {variables}"
        if self._deferred:
            return heading, []
        if isinstance(self._definition, FactorGraph):
            return f"{heading}, from {len(self._definition.factors)} factors", []
        more = ", the first 4 shown" if len(names) > 4 else ""
        tables = [(str(self.signature(n)), as_summary(self.grid(n, SHOWN))) for n in names[:4]]
        return heading + more, tables

    def __repr__(self) -> str:
        heading, tables = self._shown()
        return "\n\n".join([heading, *(f"{title}\n{grid.text()}" for title, grid in tables)])

    def _repr_html_(self) -> str:
        heading, tables = self._shown()
        parts = "".join(f"<p>{HTML(title)}</p>{grid.html()}" for title, grid in tables)
        return f'<div class="{NOT_MATH}"><p>{HTML(heading)}</p>{parts}</div>'
