"""What a model checker's file says of a chain beside its probabilities: labels and rewards."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import sympy

from exactgibbs.algebra.names import name_of, substituted
from exactgibbs.algebra.parsing.rows import read_beside
from exactgibbs.algebra.regions.field_map import FieldMap
from exactgibbs.algebra.regions.region import Region
from exactgibbs.algebra.solvers.packed import numbered
from exactgibbs.chains.vectors import Vector, sparse_row

INITIAL = "init"
"""The label of the initial states, in PRISM and Storm alike."""

Amounts = Mapping[int, sympy.Expr]
"""Numbers by state, without the zeros."""


class Reward(NamedTuple):
    """What is paid for being in each state, and the mean of what is paid for the move out of it.

    The amounts may hold parameters that the probabilities do not.
    """

    in_state: Amounts
    on_move: Amounts

    def per_step(self) -> Amounts:
        """The two together: what a step from each state adds to a total reward."""
        add = cache(sympy.Add)
        both = self.in_state.keys() & self.on_move.keys()
        sums = {u: add(self.in_state[u], self.on_move[u]) for u in both}
        return {**self.in_state, **self.on_move, **sums}

    def read(self, region: Region, indices: Sequence[int]) -> tuple[Vector, Region, FieldMap]:
        """The reward per step on some states, the region shared with it, and the map into that."""
        amounts = self.per_step()
        states = [u for u in indices if u in amounts]
        kinds, cells = numbered(amounts[u] for u in states)
        row, joint, field_map = read_beside(region, [0, *cells], lambda _: "a reward", signed=True)
        weights = sparse_row(states, [row.weights[1 + kind] for kind in kinds])
        return Vector(weights, row.scale), joint, field_map

    def changed(self, change: Callable[[Amounts], Amounts]) -> Reward:
        return Reward(change(self.in_state), change(self.on_move))


@dataclass(frozen=True)
class Annotations:
    """Named sets of states, each in order, and named rewards. States are indices."""

    labels: Mapping[str, Sequence[int]] = field(default_factory=dict)
    rewards: Mapping[str, Reward] = field(default_factory=dict)

    @property
    def initial(self) -> Sequence[int]:
        """The initial states, if any are named."""
        return self.labels.get(INITIAL, ())

    def mapped(self, field_map: FieldMap) -> Annotations:
        """The same, with the values that a map gives to parameters put into the rewards."""
        if not self.rewards or field_map.changes_nothing:
            return self
        values = values_under(field_map)
        at_values = cache(lambda amount: substituted(amount, values))

        def put_in(amounts: Amounts) -> Amounts:
            return {u: at_values(x) for u, x in amounts.items() if at_values(x) != 0}

        rewards = {name: reward.changed(put_in) for name, reward in self.rewards.items()}
        return Annotations(self.labels, rewards)

    def only(self, states: Collection[int]) -> Annotations:
        """What is said of some of the states."""
        kept = set(states)

        def cut(amounts: Amounts) -> Amounts:
            return {u: amount for u, amount in amounts.items() if u in kept}

        return Annotations(
            {name: [u for u in members if u in kept] for name, members in self.labels.items()},
            {name: reward.changed(cut) for name, reward in self.rewards.items()},
        )


NO_ANNOTATIONS = Annotations()


def values_under(field_map: FieldMap) -> dict[str, sympy.Expr]:
    """What a map makes of each parameter, by name."""
    images = zip(field_map.source.expressions, field_map.images, strict=True)
    return {name_of(x): field_map.target.to_sympy(image) for x, image in images if x.is_Symbol}
