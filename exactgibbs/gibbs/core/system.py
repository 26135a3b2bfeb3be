"""A set of kernels on one state space: what scans and the compatibility test work on.

A *pair* has two variables with one conditional each, the tables A and B. Its test of compatibility
is in `shortcuts`, and its paired classes are in `correspondence`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import sympy

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.formulas import fresh_symbol
from exactgibbs.algebra.parsing.rows import Row
from exactgibbs.algebra.regions.region import Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import require
from exactgibbs.chains.core import graph
from exactgibbs.chains.core.states import Product, Tuples
from exactgibbs.chains.core.vectors import Mass
from exactgibbs.chains.reading.arguments import as_list
from exactgibbs.display import label_text
from exactgibbs.errors import (
    InputError,
    Remedy,
    TooLargeError,
    UndefinedSliceError,
    advice,
    listing,
)
from exactgibbs.gibbs.core.fibre_chain import FibreChain
from exactgibbs.gibbs.core.kernel import Kernel, single_sites
from exactgibbs.plumbing import cached_property

Walk = Sequence[tuple[Kernel, int, int]]
"""Moves in turn: each a kernel, the state before it and the state after it."""


class Consistent(NamedTuple):
    """A recurrent class that carries a joint."""

    states: Callable[[], Sequence[int]]
    joint: Callable[[], Mass]


class Obstructed(NamedTuple):
    """A recurrent class that carries none, because of a single one-way move or of a loop."""

    states: Callable[[], Sequence[int]]
    walk: Callable[[], Walk]


ClassFinding = Consistent | Obstructed


class ClassFindings(NamedTuple):
    """A finding for each recurrent class of the random scan, in the order of their first states."""

    classes: list[ClassFinding]
    every_slice_met: Callable[[], bool]
    """Whether each defined slice is that of some recurrent state."""

    @property
    def consistent(self) -> list[bool]:
        """For each class, whether it carries a joint."""
        return [isinstance(finding, Consistent) for finding in self.classes]

    def joints(self) -> Iterator[Mass]:
        """The law of each consistent class."""
        return (finding.joint() for finding in self.classes if isinstance(finding, Consistent))

    def walks(self) -> Iterator[Walk]:
        """The one-way move or the loop of each other class."""
        return (finding.walk() for finding in self.classes if isinstance(finding, Obstructed))


_FROM_A_STATE = Remedy(
    "to keep to the states that one start leads to, use reachable_from",
    "to keep to the states that one start leads to, use --reachable-from",
)
WITHOUT_STATES = Remedy(
    "use the model's posterior(variable), connectivity() or keeps_joint(scan), which list none",
    "use --show marginals or --show ergodic, which need not list the states",
)


class MoveToUndefined(NamedTuple):
    """A move to a state where a slice is undefined."""

    kernel: Kernel
    source: int
    target: int
    slice_name: str


class Origin(Protocol):
    """A joint whose states are those of positive probability, and so depend on the parameters."""

    @property
    def system(self) -> KernelSystem: ...

    def on(self, region: Region, field_map: FieldMap) -> Origin: ...

    def weights(self) -> list[Weight]: ...


class KernelSystem:
    """Kernels, the region of their parameters, and what follows from their supports."""

    def __init__(
        self,
        space: Tuples,
        region: Region,
        kernels: Sequence[Kernel],
        of_one_joint: bool = False,
        origin: Origin | None = None,
    ) -> None:
        self.space, self.region, self.field, self.kernels = space, region, region.field, kernels
        self.names = tuple([kernel.name for kernel in kernels])
        """The names of the conditionals, in order."""
        self.of_one_joint = of_one_joint
        """Whether the kernels were derived from a joint, and so are compatible by construction."""
        self.origin = origin if region.entries else None
        """That joint, if it can lose states on the boundary which the kernels would keep."""
        self.undefined = [
            (k, s) for k in kernels for s, row in enumerate(k.slices) if not row.total
        ]
        self.is_product = type(space) is Product
        """Whether the space has every tuple of values, and not only the allowed ones."""
        drawn = sorted([kernel.targets for kernel in kernels])
        self._has_one_table_each = self.is_product and drawn == single_sites(space)
        self.is_pair = len(kernels) == 2 and self._has_one_table_each
        """Whether this is two variables with one conditional each."""
        self.findings: ClassFindings | None = None
        """What `compatibility.examine` found, once it has been asked."""
        self._fibre_chains: dict[tuple[int, ...], FibreChain] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return KernelSystem, (self.space, self.region, self.kernels, self.of_one_joint, self.origin)

    def position(self, name: str | Sequence[str]) -> int:
        """Where a conditional stands among the kernels. A block may be named by its variables."""
        if isinstance(name, str) and name in self.names:
            return self.names.index(name)
        key = "+".join(map(str, name)) if isinstance(name, list | tuple) else None
        if key is None or key not in self.names:
            known = listing(self.names)
            raise InputError(f"there is no conditional {listing([name])}; there are {known}")
        return self.names.index(key)

    def order(self, names: Sequence[str] | None) -> Sequence[int]:
        """The positions of some conditionals, by default of them all."""
        if names is None:
            return range(len(self.kernels))
        if not (listed := as_list(names, "an order")):
            raise InputError(f"an order names some conditionals, such as [{listing(self.names)}]")
        return list(map(self.position, listed))

    def every_index(self) -> range:
        """The indices of the space, unless they are too many to list."""
        try:
            require("states", self.space.size, "listing the states")
        except TooLargeError as error:
            remedies = [WITHOUT_STATES] if self.of_one_joint else []
            remedies += [] if all(self.weights()) else [_FROM_A_STATE]
            raise TooLargeError(f"{error}{advice(*remedies)}") from None
        return range(self.space.size)

    @cached_property
    def is_positive_network(self) -> bool:
        """Whether each variable has one conditional of its own, and all entries are positive."""
        return self._has_one_table_each and all(all(row.weights) for row in self.rows())

    @property
    def has_full_conditionals(self) -> bool:
        """Whether each conditional is given all the variables that it does not draw."""
        count = len(self.space.shape)
        return all(len(kernel.targets + kernel.given) == count for kernel in self.kernels)

    def on(self, region: Region, field_map: FieldMap) -> KernelSystem:
        """The same kernels in another field, or at some values of the parameters."""
        if self.origin:
            return self.origin.on(region, field_map).system
        kernels = [kernel.mapped(field_map) for kernel in self.kernels]
        return KernelSystem(self.space, region, kernels, self.of_one_joint)

    def rows(self) -> list[Row]:
        """Every slice of every table."""
        return [row for kernel in self.kernels for row in kernel.slices]

    def weights(self) -> list[Weight]:
        """Every weight of every table."""
        return [weight for row in self.rows() for weight in row.weights]

    def keeping_states(self) -> list[Weight]:
        """The weights at whose zeros states are lost: of a joint, or else the slices' totals."""
        return self.origin.weights() if self.origin else [row.total for row in self.rows()]

    @cached_property
    def defined(self) -> Tuples:
        """The tuples at which every conditional is defined."""
        if not self.undefined:
            return self.space
        indices = self.every_index()
        lost: set[int] = set()
        for kernel in dict.fromkeys(kernel for kernel, _ in self.undefined):
            empty = (fibre for fibre, total in enumerate(kernel.totals) if not total)
            lost.update(kernel.fibre_index.members_of(empty))
        return self.space.only(u for u in indices if u not in lost)

    @cached_property
    def states(self) -> Tuples:
        """The states of the scans: as a rule, all tuples at which every conditional is defined.

        A conditional that is given only its neighbours cannot see a constraint that is broken
        elsewhere, and so may lead from such a tuple to an undefined slice. The states are then the
        tuples that meet the constraints, if those are plainly what the zeros stand for.
        """
        if not self.undefined:
            return self.space
        if not self.has_full_conditionals and self._leak(self.kernels, self.defined):
            return self._meeting_constraints() or self.defined
        return self.defined

    def _meeting_constraints(self) -> Tuples | None:
        """The tuples that no conditional forbids, provided that they are just the recurrent ones,
        and that each of the others is forbidden from two sides, as by a constraint on a pair.
        """
        own = zip(*(kernel.own_weights() for kernel in self.kernels), strict=True)
        vetoes = [sum(1 for weight in weights if not weight) for weights in own]
        allowed = [u for u, count in enumerate(vetoes) if count == 0]
        recurrent = sorted(u for members in self.classes for u in members)
        is_plain = allowed and allowed == recurrent and 1 not in vetoes
        return self.space.only(allowed) if is_plain else None

    def live_fibres(self, kernel: Kernel) -> Sequence[int]:
        """The fibres of a kernel that hold a state."""
        if not self.undefined:
            return range(kernel.fibre_index.count)
        return kernel.fibres_of(self.states.indices)

    def undefined_at(self, state: int) -> str:
        """The name of a slice that is undefined at an index."""
        kernel = next(k for k in self.kernels if not k.slice_at(state).total)
        return kernel.slice_name(kernel.fibre_index.slice_at(state))

    def leak(self, kernels: Sequence[Kernel]) -> MoveToUndefined | None:
        """A move by one of these kernels that leaves the states, if there is one."""
        return self._leak(kernels, self.states) if self.undefined else None

    def _leak(self, kernels: Sequence[Kernel], states: Tuples) -> MoveToUndefined | None:
        for kernel in kernels:
            for fibre in kernel.fibres_of(states.indices):
                for target in kernel.support(fibre):
                    if not states.has_index(target):
                        source = next(filter(states.has_index, kernel.fibre_index.members(fibre)))
                        return MoveToUndefined(kernel, source, target, self.undefined_at(target))
        return None

    def require_closed(self, kernels: Sequence[Kernel]) -> None:
        """Refuse a scan that could reach an undefined slice."""
        if not self.undefined:
            return
        if not self.states.count:
            raise UndefinedSliceError(
                f"no state is left: each needs an undefined slice, such as {self.undefined_at(0)}"
            )
        if leak := self.leak(kernels):
            source, target = map(label_text, self.space.labels_of([leak.source, leak.target]))
            raise UndefinedSliceError(
                f"{leak.slice_name} is undefined (all zero), but {leak.kernel.name} can move "
                f"{source} to {target}, which needs it" + advice(_FROM_A_STATE)
            )

    def fibre_chain(self, order: Sequence[int]) -> tuple[FibreChain, int]:
        """The chain that an order's rotations share, and the layer at which this one starts."""
        order = tuple(order)
        key, shift = _least_rotation(order)
        if key not in self._fibre_chains:
            kernels = [self.kernels[k] for k in key]
            # A pair's undefined slices are dead ends of the fibre chain, so no states are listed.
            whole = not self.undefined or (self.is_pair and len(set(key)) == 2)
            live = None if whole else [self.live_fibres(kernel) for kernel in kernels]
            self._fibre_chains[key] = FibreChain(self.region, kernels, live)
        return self._fibre_chains[key], -shift % len(order)

    def successors(self, kernels: Sequence[Kernel]) -> list[Sequence[int]]:
        """For each state and kernel, one successor: the next in its fibre that can be drawn.

        These moves connect the same states as the random scan does, with far fewer edges.
        """
        indices, columns = list(self.every_index()), []
        for kernel in kernels:
            following = [value for row in kernel.slices for value in _ring(row.weights)]
            # All columns share one object for each index, which saves most of the memory.
            columns.append([indices[v] for v in kernel.fibre_index.moved(following)])
        if not self.undefined:
            return list(zip(*columns, strict=True))
        is_state = self.defined.has_index
        return [row if is_state(u) else () for u, row in enumerate(zip(*columns, strict=True))]

    @cached_property
    def moves(self) -> list[Sequence[int]]:
        """The `successors` under all the kernels."""
        return self.successors(self.kernels)

    @cached_property
    def classes(self) -> list[list[int]]:
        """The recurrent classes of the random scan. A state that can leak is in none."""
        return graph.recurrent_classes(self.moves, range(self.space.size))


@lru_cache(maxsize=1024)
def _least_rotation(order: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
    return min((order[k:] + order[:k], k) for k in range(len(order)))


def _ring(weights: Sequence[Weight]) -> Sequence[int]:
    """For each value, the next one that can be drawn. One that cannot leads to the first."""
    if all(weights):
        return [*range(1, len(weights)), 0]
    drawn = [k for k, weight in enumerate(weights) if weight] or [0]
    following = dict(zip(drawn, drawn[1:] + drawn[:1], strict=True))
    return [following.get(k, drawn[0]) for k in range(len(weights))]


def table_order(system: KernelSystem) -> tuple[str, ...]:
    """The names of the conditionals; for a pair, that of A and then that of B."""
    is_swapped = system.is_pair and system.kernels[0].targets != (0,)
    return system.names[::-1] if is_swapped else system.names


def require_pair(system: KernelSystem, question: str) -> tuple[str, ...]:
    """The names of A and B, for a question that only a pair can be asked."""
    if not system.is_pair:
        raise InputError(f"{question} only for two variables with one conditional each")
    return table_order(system)


def pair_sweeps(system: KernelSystem) -> dict[tuple[str, ...], str]:
    """The usual name of each order of a pair. Other models have none."""
    names = table_order(system)
    return {names: "T12", names[::-1]: "T21"} if system.is_pair else {}


def free_weight(system: KernelSystem) -> sympy.Symbol:
    """`beta`, or a name like it if the model has a `beta` of its own."""
    return fresh_symbol("beta", system.field.parameters)
