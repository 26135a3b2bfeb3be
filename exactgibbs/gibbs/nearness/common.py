"""What the three questions share: their conditions, and how an answer is shown."""

from __future__ import annotations

from abc import ABC, abstractmethod

from exactgibbs.budget import require
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.vectors import Vector, mixture, normalised
from exactgibbs.display.showing import InWords
from exactgibbs.errors import GIVE_FRACTIONS, GIVE_VALUES, NeedsValuesError, advice, listing
from exactgibbs.gibbs.compatibility import examine
from exactgibbs.gibbs.system import KernelSystem

_MOST_STATES_SHOWN = 2**12


class Answer(InWords, ABC):
    """An answer that can check itself, shown as a few lines and then its joint."""

    def __init__(self, system: KernelSystem, question: str) -> None:
        field = system.field
        if field.is_symbolic:
            remedy = GIVE_VALUES if field.parameters else GIVE_FRACTIONS
            constants = (expression for expression in field.expressions if expression)
            raise NeedsValuesError(
                f"{question} needs rational entries, and these depend on "
                f"{listing(field.parameters or constants)}{advice(remedy)}"
            )
        self._system = system

    @property
    @abstractmethod
    def joint(self) -> Distribution | None:
        """The joint that was asked for, if there is one."""

    @abstractmethod
    def verify(self) -> bool:
        """Check the joint from the definitions, and any proof that none is better."""

    def _tables(self) -> list[Distribution]:
        small = self._system.space.size <= _MOST_STATES_SHOWN
        return [self.joint] if small and self.joint is not None else []


def require_small_program(system: KernelSystem) -> None:
    """Refuse a program with an unknown for each state before it is built."""
    require("unknowns", system.space.size, "this linear program")
    require("entries", 6 * len(system.kernels) * system.space.size, "this linear program")


def has_joint(system: KernelSystem) -> bool:
    """Whether every kernel fixes some law."""
    return any(examine(system).consistent)


def widest_joint(system: KernelSystem) -> Vector:
    """The equal mixture of a model's joints. Its support holds that of every other joint."""
    laws = [joint.expanded() for joint in examine(system).joints()]
    return mixture(system.field, normalised(dict.fromkeys(range(len(laws)), 1)), laws)
