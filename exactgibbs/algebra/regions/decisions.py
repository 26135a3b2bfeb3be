"""Three-valued decisions, and a record of those that hold at only some parameter values."""

from contextlib import AbstractContextManager
from contextvars import ContextVar
from enum import Enum
from typing import NamedTuple, NoReturn

from exactgibbs.algebra.functions import FunctionField
from exactgibbs.algebra.regions.constraints import Constraint
from exactgibbs.contexts import setting


class Decision(Enum):
    """Proved, disproved, or neither within the budget. Compare it with `is`."""

    YES = "yes"
    NO = "no"
    UNDECIDED = "undecided"

    def __bool__(self) -> NoReturn:
        raise TypeError("a decision has three values; compare it with one of them")


class Proviso(NamedTuple):
    """A "no" that was given for a whole region is right only where this constraint holds."""

    field: FunctionField
    constraint: Constraint


_provisos: ContextVar[list[Proviso] | None] = ContextVar("provisos", default=None)


def provisos() -> AbstractContextManager[list[Proviso]]:
    """Collect the provisos of all decisions that are made inside the block.

    A chain or a model remembers its decisions, so ask a fresh copy of it: `on` makes one.
    """
    return setting(_provisos, [])


def provided_that(field: FunctionField, constraint: Constraint) -> None:
    """Tell whoever is collecting that an answer relies on this constraint."""
    if (collected := _provisos.get()) is not None:
        collected.append(Proviso(field, constraint))
