"""The `Transitions` of a scan, which is kept as its updates and builds a matrix only if asked.

A new scan needs `step` and `draw`. Everything else then comes from its own matrix, so nothing is
assumed of it. It may declare `keeps_joints`, and override what it can answer faster.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from random import Random

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.regions.region import Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import require
from exactgibbs.chains.core import exit_check
from exactgibbs.chains.core.step_factors import StepFactors
from exactgibbs.chains.core.transitions import Matrix
from exactgibbs.chains.core.vectors import Mass, UpdateTable, Vector, normalised
from exactgibbs.gibbs.compatibility.verdict import examine
from exactgibbs.gibbs.updates import Sampler
from exactgibbs.plumbing import cached_property, uncollected

_BROADCAST_FROM = 2**13
"""From so many entries, a check on arrays saves more than it takes to import NumPy."""


class Scan(ABC):
    """Some of a sampler's updates, put together into one step."""

    keeps_joints = False
    """Whether a law that each update keeps is kept by the step, as it is by any mixture of
    products of updates."""

    combines_updates = False
    """Whether a step is just its updates, in turn or one at random, and so has their moves."""

    is_known_reversible = False

    def __init__(self, sampler: Sampler, used: Sequence[int] | None = None) -> None:
        self.sampler, self.system = sampler, sampler.system
        self.region, self.field = self.system.region, self.system.field
        self.used = range(len(sampler.updates)) if used is None else used
        """The position in the system of each of `updates`."""
        self.updates = [sampler.updates[k] for k in self.used]
        self.cost = len(self.updates)
        """The number of updates in one step."""
        sampler.require_closed(self.used)

    @abstractmethod
    def step(self, law: Vector) -> Vector:
        """The law one step later."""

    @abstractmethod
    def draw(self, state: int, random: Random) -> int:
        """A random next state."""

    def row(self, u: int) -> Mass:
        """The law of the next state."""
        return self.step(Vector({u: 1}, 1))

    def on(self, region: Region, field_map: FieldMap) -> Scan:
        """The same scan in another field, or at some values of the parameters."""
        return type(self)(self.sampler.on(region, field_map), self.used)

    def weights(self) -> list[Weight]:
        """The weights whose vanishing changes the support."""
        return self.sampler.weights()

    @property
    def is_cheap_to_show(self) -> bool:
        """Whether a repr may write out a corner of the matrix."""
        return self._work <= 2**12

    def next_updates(self, done: Set[int]) -> Sequence[int]:
        """If a step is made of updates in turn: those that are equally likely to follow some."""
        return ()

    def factors(self) -> StepFactors | None:
        """The step as sums and products of tables, for work that is too large for a matrix."""
        if not self.system.is_product:
            return None
        return self._combined([update.as_factor() for update in self.updates])

    def _combined(self, parts: Sequence[StepFactors]) -> StepFactors | None:
        return None

    # The check

    def as_given(self) -> exit_check.Updates | None:
        """The step in terms of its updates, or None if it is no sum of their products."""
        return None

    @property
    def _work(self) -> int:
        """The entries that one step may need."""
        return self.system.space.size

    def _tables(self) -> list[UpdateTable]:
        return [update.as_table() for update in self.updates]

    def _check_matrix(self, matrix: Matrix) -> None:
        if step := self.as_given():
            exit_check.scan_matrix(matrix, step)

    @cached_property
    def checked_classes(self) -> Sequence[Sequence[int]]:
        if self.is_regular:
            return [range(self.system.space.size)]
        if (step := self.as_given()) is None or step.how == "in random order":
            return self.matrix.classes
        exit_check.scan_classes(step, self.system.states.indices, self.classes)
        return self.classes

    def law_check(self) -> exit_check.LawCheck:
        is_large = self._work >= _BROADCAST_FROM and not self.system.is_pair
        if is_large and self.is_regular and self._joints:
            conditionals = [kernel.as_factor() for kernel in self.system.kernels]
            return exit_check.JointLaw(self.region, self.system.space.shape, conditionals)
        step = self.as_given() or self.matrix
        return exit_check.StationaryLaws(self.region, step, self.checked_classes)

    # The matrix

    @cached_property
    def without_jumps(self) -> Region:
        """The region without the values at which some rule's formulas are defined, and wrong."""
        return self.region.excluding(self.sampler.jumps() if self.field.parameters else [])

    def _row(self, state: int) -> Vector:
        return self.step(Vector({state: 1}, 1))

    def _representatives(self) -> Sequence[int] | None:
        """If many rows are known to be equal: for each state, the one that stands for its row."""
        return None

    @cached_property
    @uncollected
    def matrix(self) -> Matrix:
        states, representatives = self.system.states, self._representatives()
        require("states", states.size, "this scan")
        distinct = len(set(representatives)) if representatives else states.count
        if self.field.is_symbolic:  # No solve could follow, and so many polynomials take long.
            require("unknowns", distinct, "a scan with parameters or irrational entries")
        if self.is_regular and self.cost > 1:  # Then each row is full, and one can take long.
            require("entries", states.size * distinct, "this matrix")
        rows_are_alike = self.system.is_positive_network  # Then the first shows the whole size.
        rows: dict[int, Vector] = {}
        stored = 0
        for u in states.indices:
            if representatives and representatives[u] != u:
                rows[u] = rows[representatives[u]]
                continue
            rows[u] = self._row(u)
            length = len(rows[u].weights)
            stored += length
            require("entries", length * distinct if rows_are_alike else stored, "this matrix")
        # A matrix cannot go back to the conditionals, so its region leaves out where it must.
        divisors = self.sampler.divisors() if self.field.parameters else []
        region = self.without_jumps.excluding(divisors)
        matrix = Matrix.of(region, states.size, rows, representatives)
        self._check_matrix(matrix)
        return matrix

    def condensed(self) -> Mapping[int, Vector]:
        return self.matrix.condensed()

    # Classes and their laws

    @cached_property
    def is_regular(self) -> bool:
        """Whether every variable is drawn from positive slices: one class, which is aperiodic."""
        system, used = self.system, self.used
        draws_all = self.sampler.forgets_values(used) and len(set(used)) == len(system.kernels)
        return self.combines_updates and draws_all and system.is_positive_network

    @cached_property
    def classes(self) -> Sequence[Sequence[int]]:
        return [self.system.every_index()] if self.is_regular else self._classes()

    @cached_property
    def periods(self) -> Sequence[int]:
        return [1] if self.is_regular else self._periods()

    def _classes(self) -> Sequence[Sequence[int]]:
        return self.matrix.classes

    def _periods(self) -> Sequence[int]:
        return self.matrix.periods

    def solve_class(self, k: int) -> Mass:
        return self._kept_joint(k) or self.matrix.solve_class(k)

    @property
    def is_known_to_keep_joints(self) -> bool:
        """Whether the scan and its rules declare enough to keep every joint of the model."""
        return self.keeps_joints and self.sampler.keeps_slices(self.used)

    def keeps(self, law: Vector) -> bool:
        """Whether one step leaves a law as it is."""
        return self.step(law).equals(self.region, law)

    def _kept_joint(self, k: int) -> Vector | None:
        """A class's law with no solve, if it lies within the support of a joint that is kept."""
        if not self.is_known_to_keep_joints or not self._joints:
            return None
        members = self.classes[k]
        weights = self._joints.get(members[0])
        return normalised({u: weights[u] for u in members}) if weights else None

    @cached_property
    def _joints(self) -> dict[int, dict[int, Weight]]:
        """For each state of a consistent class of the model, the weights of its joint."""
        joints = (joint.expanded().weights for joint in examine(self.system).joints())
        return {u: weights for weights in joints for u in weights}
