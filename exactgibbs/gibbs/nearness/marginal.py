"""Compatibility under the marginal reading.

A joint π *has* the conditional f(x_S | x_G) when π(x_S | x_G) = f, with the other variables summed
out, wherever π(x_G) > 0. An event of probability zero asks nothing, and the event of an undefined
slice must have probability zero. A joint that every kernel fixes has every conditional, and if
each conditional is given all the other variables, no other joint does.
"""

from __future__ import annotations

from collections.abc import Iterator

from exactgibbs.algebra.fields import RATIONALS
from exactgibbs.algebra.linear_programs.violation import Violation
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.vectors import normalised
from exactgibbs.gibbs.cases import ModelType
from exactgibbs.gibbs.compatibility import Verdict
from exactgibbs.gibbs.evidence import Compatibility
from exactgibbs.gibbs.kernel import Kernel
from exactgibbs.gibbs.nearness.bands import Band, Bands, refutes
from exactgibbs.gibbs.nearness.common import Answer, widest_joint
from exactgibbs.lazy import cached_property


class MarginalReading(Answer):
    """Whether a joint has a model's conditionals, with the variables that each omits summed out.

    >>> reading = pair.marginal_compatibility()
    >>> reading.exists, reading.joint, reading.verify()
    (False, None, True)
    """

    exists: bool
    """Whether some joint has every conditional, wherever its event has positive probability."""
    positive: bool
    """Whether one of them gives positive probability to the event of every defined slice."""

    def __init__(self, compatibility: Compatibility[ModelType]) -> None:
        system = compatibility.system
        super().__init__(system, "the marginal reading")
        self._compatibility = compatibility
        self._searches: list[Violation] = []
        if compatibility.verdict is Verdict.COMPATIBLE:
            self.exists = self.positive = True
        elif system.has_full_conditionals:
            self.exists = any(compatibility.consistent)
            self.positive = self.exists and self._bands.hold(widest_joint(system), positive=True)
        else:
            self.positive = self._search(positive=True)
            self.exists = self.positive or self._search(positive=False)

    def _search(self, *, positive: bool) -> bool:
        self._searches.append(self._bands.search(positive=positive))
        return not self._searches[-1].amount

    @cached_property
    def _bands(self) -> Bands:
        return Bands(self._system, _exact_bands)

    @cached_property
    def joint(self) -> Distribution | None:
        """Such a joint, a positive one if there is one; or None. There may be others."""
        if not self.exists:
            return None
        system, searches = self._system, self._searches
        law = normalised(searches[-1].weights) if searches else widest_joint(system)
        return Distribution.from_mass(system.states, system.region, law)

    def verify(self) -> bool:
        """Check `joint` against the conditionals, and each proof that there is none."""
        joint, searches = self.joint, self._searches
        if joint is not None and not self._bands.hold(joint.vector, positive=self.positive):
            return False
        if not searches:
            return self._compatibility.verify()
        return all(map(refutes, searches[:-1] if self.exists else searches))

    def _summary(self) -> str:
        if not self.exists:
            return "marginal reading: no joint exists"
        whether = "positive" if self.positive else "but none is positive"
        return f"marginal reading: a joint exists, {whether} on every conditioning event"


def _exact_bands(kernel: Kernel) -> Iterator[list[Band]]:
    for row in kernel.slices:
        entries = (RATIONALS.quotient(weight, row.total) for weight in row.weights if row.total)
        yield [Band(entry, entry, kernel.name) for entry in entries]
