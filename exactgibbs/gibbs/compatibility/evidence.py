"""`Compatibility`: the answer to "are these conditionals compatible?", with its evidence."""

from __future__ import annotations

import decimal
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import Generic, NoReturn

import sympy
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import current_limits, limits, require, timed
from exactgibbs.chains.core.vectors import Vector
from exactgibbs.chains.distribution import Distribution
from exactgibbs.display.grid import InWords
from exactgibbs.errors import (
    InputError,
    NotUniqueError,
    Remedy,
    TooLargeError,
    UndecidedError,
    advice,
)
from exactgibbs.gibbs.compare.discrepancy import slices_beside
from exactgibbs.gibbs.compatibility import certificates
from exactgibbs.gibbs.compatibility.cases import (
    Case,
    CaseSearch,
    ModelType,
    equation_count,
    is_one_joint,
    loop_condition,
    verdicts_at_simple_points,
)
from exactgibbs.gibbs.compatibility.obstructions import Loop, Obstruction, obstructions_of
from exactgibbs.gibbs.compatibility.verdict import (
    EVERY_CLASS_CONSISTENT,
    Verdict,
    examine,
    joints_of,
    verdict_of,
)
from exactgibbs.gibbs.core.kernel import Kernel
from exactgibbs.gibbs.core.system import KernelSystem
from exactgibbs.gibbs.networks.connectivity import connectivity, require_possible, state_count
from exactgibbs.gibbs.networks.factor_graph import FactorGraph
from exactgibbs.gibbs.networks.factor_tables import merged_scopes
from exactgibbs.gibbs.networks.joint_table import JointTable
from exactgibbs.gibbs.scans import ScanDescription
from exactgibbs.plumbing import Immutable, constant
from exactgibbs.tables.table import Labels


def _minimal_conflict(system: KernelSystem, obstruction: Obstruction) -> Sequence[Kernel]:
    """Conditionals that alone have an inconsistent class, while no proper subset of them has."""
    blamed = {move.conditional for move in obstruction.moves}
    if len(blamed) == 2 and isinstance(obstruction, Loop) and system.is_positive_network:
        return [kernel for kernel in system.kernels if kernel.name in blamed]

    def conflicts(kernels: Sequence[Kernel]) -> bool:
        part = KernelSystem(system.space, system.region, kernels)
        return bool(kernels) and verdict_of(part) not in EVERY_CLASS_CONSISTENT

    kept = list(system.kernels)
    for kernel in sorted(kept, key=lambda kernel: kernel.name in blamed):
        if conflicts(rest := [other for other in kept if other is not kernel]):
            kept = rest
    # One more conditional can make a bad class transient, so deletion alone is not enough.
    require("states", 2 ** len(kept), "the search for a smaller conflict")
    for size in range(1, len(kept) - 1):
        for subset in combinations(kept, size):
            # If shared variables did not join them all, one part alone would conflict.
            if len(merged_scopes(k.targets + k.given for k in subset)) == 1 and conflicts(subset):
                return subset
    return kept


_MOST_UNKNOWNS = 256
"""A note is not worth a larger solve."""


def rounding_note(system: KernelSystem, caveat: str, obstruction: Obstruction) -> str:
    """The caveat on the input, with how near the conditionals are to those of a joint."""
    nearness = _nearness(system, obstruction)
    remedies = [Remedy("see nearest_joint()", "see --show nearest")]
    if system.is_pair:
        remedies.append(Remedy("test them with joint_within_rounding", "test them with --rounded"))
    return f"{caveat}: {nearness}" + advice(*remedies)


def _nearness(system: KernelSystem, obstruction: Obstruction) -> str:
    unknowns = sum(system.space.shape) if system.is_pair else system.space.size
    can_solve = unknowns <= _MOST_UNKNOWNS and not system.field.is_symbolic
    if can_solve and system.states.count and not system.leak(system.kernels):
        laws = ScanDescription("random").chain(system)._engine.class_laws()
        # A law can have a model's partial conditionals and still not satisfy them.
        if gap := max(_largest_gap(system, law) for law in laws):
            return f"they are within {_at_most(gap)} of the conditionals of a joint"
    if not isinstance(obstruction, Loop):
        return "they conflict in where their zeros lie, and a small entry may have become 0"
    if not obstruction.product.is_Rational:
        return "a loop's ratios may miss 1 for that reason alone"
    miss = abs(obstruction.product - 1)
    return f"the ratios round one loop multiply to within {_at_most(miss)} of 1"


def _largest_gap(system: KernelSystem, law: Vector) -> sympy.Rational:
    """The most that an entry differs from the law's own, on the slices that the law meets."""
    field = system.field
    gaps = []
    for kernel in system.kernels:
        for stated, own in slices_beside(kernel, law):
            total, mass = sum(stated), sum(own)
            widest = max(abs(a * mass - b * total) for a, b in zip(stated, own, strict=True))
            gaps.append(field.quotient(widest, abs(total * mass)))
    return field.to_sympy(max(gaps))


def _at_most(number: sympy.Rational) -> str:
    """A bound with two significant digits."""
    context = decimal.Context(prec=2, rounding=decimal.ROUND_CEILING)
    return f"{context.divide(number.p, number.q):g}"


_NO_SINGLE_VERDICT = (Verdict.DEPENDS_ON_PARAMETERS, Verdict.UNDECIDED)
_MOST_LISTED = 4
"""With more parameters, and fewer equations, a summary gives the condition and not the cases."""


class Compatibility(InWords, Immutable, Generic[ModelType]):
    """The verdict on a model, with its evidence. Each member is computed when first asked for.

    With parameters, `verdict`, `cases` and `condition` cover the whole admissible region. The
    other members describe values in general position within its generic part, and raise
    `OutsideRegionError` if that part is empty.

    >>> result = eg.Model.from_joint([[1, 2], [3, 4]], normalize=True).compatibility()
    >>> print(result.verdict, result.joint()[1, 1])
    compatible 2/5
    """

    model: ModelType

    def __init__(self, model: ModelType) -> None:
        vars(self)["model"] = model
        definition, self._region = model._definition, model._definition.region
        # The conditionals of a joint, in either form, need no test and are not made for one.
        self._graph = definition if isinstance(definition, FactorGraph) else None
        self._joint_table = definition if isinstance(definition, JointTable) else None
        self._search = CaseSearch(model) if self._region.field.parameters else ()
        self._verdict = Verdict.UNDECIDED

    @property
    def _system(self) -> KernelSystem:
        return self.model._system

    @property
    def verdict(self) -> Verdict:
        """The strongest `Verdict` that holds at every admissible value of the parameters.

        If it is `undecided`, asking again under larger `limits` goes on with the search.

        >>> print(pair.compatibility().verdict)
        incompatible
        """
        if self._verdict is Verdict.UNDECIDED:
            self._verdict = self._find_verdict()
        return self._verdict

    def _find_verdict(self) -> Verdict:
        if self._graph:
            require_possible(self._graph)
        if self._graph or self._joint_table:
            return Verdict.COMPATIBLE
        if not self._system.field.parameters:
            return verdict_of(self._system)
        if is_one_joint(self._system):
            return Verdict.COMPATIBLE
        with timed():
            seen = verdicts_at_simple_points(self.model)
            if len(seen) > 1:
                return Verdict.DEPENDS_ON_PARAMETERS
            for case in self._search:
                if case.verdict is Verdict.UNDECIDED:
                    return Verdict.UNDECIDED
                seen.add(case.verdict)
                if len(seen) > 1:
                    return Verdict.DEPENDS_ON_PARAMETERS
        return seen.pop() if seen else Verdict.DEPENDS_ON_PARAMETERS

    @property
    def _generic_system(self) -> KernelSystem:
        self._system.region.require_generic_part()
        return self._system

    @constant
    def classes(self) -> tuple[Labels, ...]:
        """The recurrent classes of the random scan, ordered by first state.

        >>> eg.Model.from_joint([["1/2", 0], [0, "1/2"]]).compatibility().classes
        (((0, 0),), ((1, 1),))
        """
        findings = examine(self._generic_system).classes
        return tuple(self._system.space.labels_of(finding.states()) for finding in findings)

    @property
    def consistent(self) -> tuple[bool, ...]:
        """For each class, whether it carries a law that every kernel fixes.

        >>> eg.example("half-consistent").compatibility().consistent
        (False, True)
        """
        self._region.require_generic_part()
        if self._joint_table:
            return (True,) * len(self._joint_table.classes)
        return tuple(examine(self._system).consistent)

    @constant
    def joints(self) -> tuple[Distribution, ...]:
        """The law of each consistent class. Their mixtures are all the joints.

        >>> result = eg.Model.from_joint([["1/2", 0], [0, "1/2"]]).compatibility()
        >>> [joint.support for joint in result.joints]
        [((0, 0),), ((1, 1),)]
        """
        self._region.require_generic_part()
        return self._joint_table.class_laws() if self._joint_table else joints_of(self._system)

    @property
    def unique(self) -> bool:
        """Whether exactly one joint satisfies the conditionals.

        >>> eg.example("half-consistent").compatibility().unique
        True
        """
        if self._graph:
            with suppress(TooLargeError):  # A list of the states may hold more than it examines.
                return connectivity(self._graph).is_connected
        return sum(self.consistent) == 1

    def joint(self) -> Distribution:
        """The one joint. Raises `InputError` if there is none, and `NotUniqueError` if several.

        >>> eg.Model.from_joint([[1, 2], [3, 4]], normalize=True).compatibility().joint()[0, 1]
        1/5
        """
        if not any(self.consistent):
            raise InputError(f"no joint satisfies the conditionals: {self.obstructions[0]}")
        if (count := sum(self.consistent)) > 1:
            raise NotUniqueError(f"every mixture of {count} joints is one; use joints")
        return self.joints[0]

    @constant
    def obstructions(self) -> tuple[Obstruction, ...]:
        """For each class that is not consistent, a `OneWayMove` or a `Loop`.

        If there is no class at all, a `DeadEnd`.

        >>> pair.compatibility().obstructions
        (<loop of 4 moves with product 2/3>,)
        """
        if (self._graph or self._joint_table) and self.verdict is Verdict.COMPATIBLE:
            return ()
        return obstructions_of(self._generic_system)

    @constant
    def conflict(self) -> tuple[str, ...]:
        """A minimal set of conditionals that conflict, or none if the model is g-compatible.

        Taken alone they are neither compatible nor g-compatible, and each proper subset is.

        >>> pair.compatibility().conflict
        ('X1', 'X2')
        """
        if not self.obstructions:
            return ()
        return tuple(
            kernel.name for kernel in _minimal_conflict(self._system, self.obstructions[0])
        )

    @timed()
    def verify(self) -> bool:
        """Check the classes, joints, obstructions and verdict again, from the definitions.

        >>> pair.compatibility().verify()
        True
        """
        if not self._system.field.parameters:
            return certificates.holds(self._system, self, self.verdict)
        decided = ((c.subject, c.verdict) for c in self.cases if c.verdict is not Verdict.UNDECIDED)
        return all(certificates.holds(m._system, Compatibility(m), found) for m, found in decided)

    @constant
    def generic(self) -> Compatibility[ModelType]:
        """The answer on the generic part alone, where no entry vanishes.

        >>> model = eg.Model.from_matrices([["p", "p"], ["1-p", "1-p"]], [[1, 0], [1, 0]])
        >>> print(model.compatibility().generic.verdict)
        g-compatible
        """
        region = self._generic_system.region
        if region.generic_part is region:
            return self
        return Compatibility(self.model._on(region.generic_part, FieldMap.identity(region.field)))

    @property
    def cases(self) -> tuple[Case[ModelType], ...]:
        """Disjoint parts of the admissible region, each with one support and one verdict.

        If the budget runs out, the last case is all the rest, and is `undecided`.

        >>> A, B = [["p", "1/2"], ["1-p", "1/2"]], [["1/2", "1/2"], ["1/2", "1/2"]]
        >>> cases = eg.Model.from_matrices(A, B).compatibility().cases
        >>> [case.values for case in cases if case.verdict == "compatible"]
        [{p: 1/2}]
        """
        with timed():
            return tuple(self._search)

    @property
    def condition(self) -> Boolean:
        """Which admissible values are compatible or g-compatible, as a SymPy Boolean.

        A few parameters are solved for. With more parameters than equations, it is the equations
        of the cross ratios, which say nothing about values that are not admissible.
        Raises `UndecidedError` if the budget runs out, or early if it is too long to write.

        >>> A, B = [["p", "1/2"], ["1-p", "1/2"]], [["1/2", "1/2"], ["1/2", "1/2"]]
        >>> eg.Model.from_matrices(A, B).compatibility().condition
        Eq(p, 1/2)
        """
        if (verdict := self.verdict) not in _NO_SINGLE_VERDICT:
            return sympy.true if verdict in EVERY_CLASS_CONSISTENT else sympy.false
        try:
            if (condition := loop_condition(self._system)) is not None:
                return condition
        except UndecidedError:  # Even many parameters may have few cases.
            with limits(seconds=current_limits().seconds / 50):
                if self.cases[-1].verdict is Verdict.UNDECIDED:
                    raise
        cases = self.cases
        if cases[-1].verdict is Verdict.UNDECIDED:
            raise UndecidedError(cases[-1].reason)
        good = [case for case in cases if case.verdict in EVERY_CLASS_CONSISTENT]
        return sympy.true if len(good) == len(cases) else sympy.Or(*(case.where for case in good))

    @property
    def _has_many_cases(self) -> bool:
        count = len(self._region.field.parameters)
        return count > _MOST_LISTED and count > (equation_count(self._system) or count)

    def _first_cases(self) -> tuple[Case[ModelType], ...]:
        """The cases that a summary waits for. If all loops balance, they add little to that."""
        is_balanced = equation_count(self._system) == 0
        with limits(seconds=current_limits().seconds / (10 if is_balanced else 1)):
            return self.cases

    @property
    def rounding_note(self) -> str:
        """That the input may have been rounded, and how near it is to compatible.

        It is empty if the input was exact, or if every class is consistent.

        >>> A, B = [[0.25, 0.33], [0.75, 0.67]], [[0.33, 0.67], [0.43, 0.57]]
        >>> print(eg.Model.from_matrices(A, B).compatibility().rounding_note)
        the entries are decimals, which may have been rounded: they are within 0.0029 of ...
        """
        conflicting = (Verdict.INCOMPATIBLE, Verdict.WEAKLY_COMPATIBLE)
        if not self.model._caveat or self.verdict not in conflicting:
            return ""
        if self._system.region.lacks_generic_part:
            return self.model._caveat
        return rounding_note(self._system, self.model._caveat, self.obstructions[0])

    def __bool__(self) -> NoReturn:
        raise InputError("a result is neither true nor false; compare its verdict")

    def __reduce__(self) -> tuple[object, ...]:
        return Compatibility, (self.model,)

    def _summary(self) -> str:
        verdict = self.verdict
        lines = [f"verdict: {verdict}"]
        if note := self.rounding_note:
            lines.append(note)
        if verdict is Verdict.DEPENDS_ON_PARAMETERS and self._has_many_cases:
            lines.append("see condition, or generic.condition for where no entry is zero")
        elif verdict is Verdict.DEPENDS_ON_PARAMETERS:
            solved = [c for c in self._first_cases() if c.verdict is not Verdict.INCOMPATIBLE]
            lines += map(repr, solved[:12])
        elif verdict is Verdict.UNDECIDED:
            lines.append(self.cases[-1].reason)
        elif not self._region.lacks_generic_part:
            lines += map(str, self.obstructions[:3])
        return "\n".join(lines)

    def _tables(self) -> tuple[Distribution, ...]:
        has_none = self.verdict in _NO_SINGLE_VERDICT or self._region.lacks_generic_part
        size = state_count(self._graph) if self._graph else self.model._definition.space.size
        return () if has_none or size > 2**12 else self.joints[:3]
