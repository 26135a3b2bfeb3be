"""Writing a form as Σ weight · base², plus terms that are plainly not negative.

A weight is a monomial, perhaps times a form that is known not to be negative. This module lists
the weights, each with a basis, and `squares_program` chooses the squares.

A base must vanish wherever the form does, so no rounding could succeed unless the bases are built
to. The basis of each weight is therefore cut down, first, to what vanishes at the form's zeros.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
from flint import fmpq_mpoly, fmpq_mpoly_ctx
from numpy.typing import NDArray

from exactgibbs.algebra.positivity.descent import Floats
from exactgibbs.budget import seconds_left

Monomial = tuple[int, ...]
Integers = NDArray[np.int64]
Square = tuple[fmpq_mpoly, fmpq_mpoly]
"""A weight and a base."""

MAX_MONOMIALS = 20_000


class Group(NamedTuple):
    """The squares that share one weight: a monomial times the form with this variable, if any."""

    hypothesis: int | None
    weight: Monomial
    monomials: list[Monomial]
    basis: Integers
    """Rows of coefficients for those monomials. A base is a combination of the rows."""


class SquaresProblem:
    """A form of one degree in each block of variables, and forms that may weight its squares."""

    def __init__(
        self,
        target: fmpq_mpoly,
        blocks: Sequence[Sequence[int]],
        free: Collection[int],
        hypotheses: Mapping[int, fmpq_mpoly],
        zeros: Mapping[int, Floats],
    ) -> None:
        self.target, self.blocks, self.free = target, blocks, free
        self.hypotheses, self._zeros = hypotheses, zeros
        self.ring: fmpq_mpoly_ctx = target.context()
        self._vanishing = cache(self._vanishing_basis)

    def groups(self, degree: int) -> list[Group]:
        """The groups whose bases have at most this degree in the variables of known sign."""
        groups = []
        for hypothesis in [None, *self.hypotheses]:
            by_weight: dict[Monomial, list[Monomial]] = defaultdict(list)
            for monomial in self._monomials(hypothesis):
                seconds_left()
                for half in self._halves(monomial, degree):
                    weight = tuple(m - 2 * h for m, h in zip(monomial, half, strict=True))
                    by_weight[weight].append(half)
            for weight, halves in by_weight.items():
                basis = self._vanishing(tuple(halves))
                if len(basis) and (len(halves) > 1 or hypothesis is not None):
                    groups.append(Group(hypothesis, weight, halves, basis))
        return groups

    def _monomials(self, hypothesis: int | None) -> list[Monomial]:
        """Those that a weight times a squared monomial can be."""
        first = self.target.monomial(0)
        taken = [0] * len(first) if hypothesis is None else self.hypotheses[hypothesis].monomial(0)
        degrees = [int(sum(first[k] - taken[k] for k in block)) for block in self.blocks]
        pairs = list(zip(self.blocks, degrees, strict=True))
        counts = (math.comb(len(block) + d - 1, d) for block, d in pairs)
        if min(degrees) < 0 or math.prod(counts) > MAX_MONOMIALS:
            return []
        choices = product(*(combinations_with_replacement(block, d) for block, d in pairs))
        flat = ([k for part in choice for k in part] for choice in choices)
        monomials = np.array([np.bincount(row, minlength=len(first)) for row in flat], dtype=int)
        monomials = monomials[(monomials[:, sorted(self.free)] % 2 == 0).all(axis=1)]
        if not self.hypotheses:  # Then nothing cancels outside the target's Newton polytope.
            own = np.array([list(map(int, term)) for term in self.target.monoms()], dtype=float)
            directions = np.random.default_rng(0).integers(-1, 2, (len(first), 1000)).astype(float)
            monomials = monomials[(monomials @ directions <= (own @ directions).max(0)).all(1)]
        return list(map(tuple, monomials.tolist()))

    def _halves(self, monomial: Monomial, degree: int) -> Iterator[Monomial]:
        """Monomials whose squares divide it: whole in the free variables, of that degree else."""
        forced = [e // 2 if k in self.free else 0 for k, e in enumerate(monomial)]
        pool = [k for k, e in enumerate(monomial) if k not in self.free for _ in range(e // 2)]
        for chosen in dict.fromkeys(combinations(pool, min(degree, len(pool)))):
            yield tuple(e + chosen.count(k) for k, e in enumerate(forced))

    def _vanishing_basis(self, monomials: tuple[Monomial, ...]) -> Integers:
        """Combinations with small whole coefficients that span those that vanish at the zeros."""
        if not self._zeros:
            return np.eye(len(monomials), dtype=np.int64)
        points = np.column_stack(list(self._zeros.values()))
        exponents = np.array(monomials)[:, list(self._zeros)]
        values = np.prod(points[:, None, :] ** exponents, axis=2)
        _, sizes, directions = np.linalg.svd(values / np.linalg.norm(values, axis=1, keepdims=True))
        kernel = directions[np.count_nonzero(sizes > 1e-7 * sizes[0]) :]
        for row in range(len(kernel)):  # Gauss-Jordan: the reduced rows are rational.
            pivot = np.abs(kernel[row]).argmax()
            kernel[row] /= kernel[row, pivot]
            others = np.arange(len(kernel)) != row
            kernel[others] -= np.outer(kernel[others, pivot], kernel[row])
        rows = [_whole(row, 1000) for row in kernel]
        return np.array(rows, dtype=np.int64).reshape(len(kernel), len(monomials))

    def square(self, group: Group, base: Integers) -> Square:
        weight = self.ring.from_dict({group.weight: 1})
        if group.hypothesis is not None:
            weight *= self.ring.gen(group.hypothesis)
        return weight, self.ring.from_dict(dict(zip(group.monomials, map(int, base), strict=True)))

    def expanded(self, square: Square) -> fmpq_mpoly:
        weight, base = square
        for k, form in self.hypotheses.items():
            if weight.degrees()[k]:
                weight = weight / self.ring.gen(k) * form
        return weight * base**2

    def is_plain(self, monomial: Monomial) -> bool:
        return not any(monomial[k] % 2 for k in self.free)


def _whole(vector: Floats, denominator: int) -> list[int]:
    """Whole numbers in nearly the same proportions, or zeros if those would be large."""
    fractions = [Fraction(float(x)).limit_denominator(denominator) for x in vector]
    scale = math.lcm(*(x.denominator for x in fractions))
    return [int(x * scale) if scale < 2**30 else 0 for x in fractions]
