"""The index arithmetic of a kernel.

A *fibre* is a set of states that differ only in the kernel's target. Fibres are numbered as states
are, by the remaining variables, the first fastest. The *members* of a fibre are its indices, one
for each value of the target. Where a value gives no index of the space, -1 stands in.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import cycle
from typing import NamedTuple

from exactgibbs.budget import require
from exactgibbs.chains.states import Positions, Tuples, numbering, settings, strides_of
from exactgibbs.chains.subspace import Subspace
from exactgibbs.lazy import cached_property


class Fibres(ABC):
    """Where the fibres of a kernel lie in a space."""

    def __init__(self, shape: tuple[int, ...], targets: Positions, given: Positions) -> None:
        self.shape, self.targets, self.given = shape, targets, given

    def _over(self, variables: Sequence[int], numbered_by: Sequence[int]) -> list[int]:
        return settings(self.shape, variables, numbering(self.shape, numbered_by))

    @cached_property
    def others(self) -> tuple[int, ...]:
        """The variables that the kernel keeps."""
        return tuple(k for k in range(len(self.shape)) if k not in self.targets)

    @cached_property
    def offsets(self) -> list[int]:
        """What each value of the target adds to a state's number."""
        return self._over(self.targets, range(len(self.shape)))

    @cached_property
    def count(self) -> int:
        """The number of fibres."""
        return len(self.slice_of)

    @property
    @abstractmethod
    def slice_of(self) -> list[int]:
        """The slice that each fibre draws from."""

    @property
    @abstractmethod
    def fibre_of(self) -> list[int]:
        """The fibre of each state."""

    @abstractmethod
    def fibre_at(self, state: int) -> int:
        """The fibre of one state."""

    @abstractmethod
    def slice_at(self, state: int) -> int:
        """The slice of one state."""

    @abstractmethod
    def value_at(self, state: int) -> int:
        """Where a state's target stands among the target's values."""

    @abstractmethod
    def members_of(self, fibres: Iterable[int]) -> list[int]:
        """The members of some fibres, one fibre after another."""

    def members(self, fibre: int) -> list[int]:
        """The members of one fibre."""
        return self.members_of([fibre])

    def through(self, state: int) -> list[int]:
        """The members of a state's fibre."""
        return self.members(self.fibre_at(state))

    def with_value(self, state: int, value: int) -> int:
        """One member of a state's fibre."""
        return self.through(state)[value]

    @abstractmethod
    def entries(self) -> list[int]:
        """For each state, the place of its own value when the slices are written end to end."""

    def moved(self, values: Sequence[int]) -> list[int]:
        """Each state with its target changed to the value listed at its place in `entries`."""
        return [self.with_value(u, values[entry]) for u, entry in enumerate(self.entries())]

    def leading_to(self, after: Fibres, start: int) -> list[list[int]]:
        """For each fibre, the next kernel's fibre of each member, counted from `start`."""
        fibre_of = after.fibre_of
        return [[start + fibre_of[u] for u in self.members(fibre)] for fibre in range(self.count)]


class _Digits(NamedTuple):
    """The stride and the size of each variable of a group, the last first."""

    others: list[tuple[int, int]]
    given: list[tuple[int, int]]
    targets: list[tuple[int, int]]


def _setting(state: int, digits: list[tuple[int, int]]) -> int:
    number = 0
    for stride, size in digits:
        number = number * size + state // stride % size
    return number


class FibreIndex(Fibres):
    """The fibres in a whole product of values. They depend only on its shape."""

    def __init__(self, shape: tuple[int, ...], targets: Positions, given: Positions) -> None:
        super().__init__(shape, targets, given)
        self._links: dict[tuple[tuple[int, ...], int], list[list[int]]] = {}

    @cached_property
    def _digits(self) -> _Digits:
        """On first use: with a thousand variables, the strides are a thousand long numbers."""
        places = list(zip(strides_of(self.shape), self.shape, strict=True))
        groups = self.others, self.given, self.targets
        return _Digits(*([places[k] for k in reversed(group)] for group in groups))

    @cached_property
    def bases(self) -> list[int]:
        """The first state of each fibre."""
        return self._over(self.others, range(len(self.shape)))

    @cached_property
    def slice_of(self) -> list[int]:
        return self._over(self.others, self.given)

    @cached_property
    def fibre_of(self) -> list[int]:
        return self._over(range(len(self.shape)), self.others)

    def fibre_at(self, state: int) -> int:
        return _setting(state, self._digits.others)

    def slice_at(self, state: int) -> int:
        return _setting(state, self._digits.given)

    def value_at(self, state: int) -> int:
        return _setting(state, self._digits.targets)

    def members_of(self, fibres: Iterable[int]) -> list[int]:
        bases, offsets = self.bases, self.offsets
        return [bases[fibre] + offset for fibre in fibres for offset in offsets]

    def through(self, state: int) -> list[int]:
        base = state - self.offsets[self.value_at(state)]  # No fibre is listed for this.
        return [base + offset for offset in self.offsets]

    def with_value(self, state: int, value: int) -> int:
        return state - self.offsets[self.value_at(state)] + self.offsets[value]

    def entries(self) -> list[int]:
        return self._over(range(len(self.shape)), self.targets + self.given)

    def moved(self, values: Sequence[int]) -> list[int]:
        offsets = self.offsets
        changes = [offsets[new] - old for new, old in zip(values, cycle(offsets))]
        return [u + changes[entry] for u, entry in enumerate(self.entries())]

    def leading_to(self, after: Fibres, start: int) -> list[list[int]]:
        """The next fibre's number is a part from our fibre plus a part from the drawn value."""
        key = after.others, start
        if key not in self._links:
            parts, shifts = (self._over(own, after.others) for own in (self.others, self.targets))
            columns = {part: [start + part + shift for shift in shifts] for part in set(parts)}
            self._links[key] = [columns[part] for part in parts]
        return self._links[key]


class ListedFibres(Fibres):
    """The fibres in a `Subspace`. Only those that hold a state exist, and only their slices."""

    def __init__(self, space: Subspace, targets: Positions, given: Positions) -> None:
        super().__init__(space.shape, targets, given)
        offsets, self._values = self.offsets, space.projection(targets)
        pairs = zip(space.numbers, self._values, strict=True)
        self._fibre_of, count = _ranks([number - offsets[value] for number, value in pairs])
        require("entries", count * len(offsets), "listing the moves")
        self._slice_of = [0] * count
        self._members = [[-1] * len(offsets) for _ in range(count)]
        slices, _ = _ranks(space.projection(given))
        for state, fibre in enumerate(self._fibre_of):
            self._slice_of[fibre] = slices[state]
            self._members[fibre][self._values[state]] = state

    @property
    def slice_of(self) -> list[int]:
        return self._slice_of

    @property
    def fibre_of(self) -> list[int]:
        return self._fibre_of

    def fibre_at(self, state: int) -> int:
        return self._fibre_of[state]

    def slice_at(self, state: int) -> int:
        return self._slice_of[self._fibre_of[state]]

    def value_at(self, state: int) -> int:
        return self._values[state]

    def members_of(self, fibres: Iterable[int]) -> list[int]:
        return [state for fibre in fibres for state in self._members[fibre]]

    def entries(self) -> list[int]:
        width, pairs = len(self.offsets), zip(self._fibre_of, self._values, strict=True)
        return [self._slice_of[fibre] * width + value for fibre, value in pairs]


def _ranks(numbers: Sequence[int]) -> tuple[list[int], int]:
    """Where each number stands among the distinct ones, and how many of those there are."""
    rank = {number: k for k, number in enumerate(sorted(set(numbers)))}
    return [rank[number] for number in numbers], len(rank)


_shared = lru_cache(maxsize=256)(FibreIndex)  # Theorem checking builds many models of few shapes.


def fibres_in(space: Tuples, targets: Positions, given: Positions) -> Fibres:
    """The fibres of a kernel with these variables."""
    if type(space) is Subspace:
        return ListedFibres(space, targets, given)
    return (_shared if space.size <= 512 else FibreIndex)(space.shape, targets, given)
