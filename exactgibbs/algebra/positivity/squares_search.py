"""Trying ever larger sums of squares for a polynomial's sign."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from flint import fmpq, fmpq_mpoly

from exactgibbs.algebra.positivity.descent import Floats, Landscape
from exactgibbs.algebra.positivity.identities import Identity, evident_signs
from exactgibbs.algebra.positivity.polynomials import multiplied
from exactgibbs.algebra.positivity.signs import MARGINS, SignSearch
from exactgibbs.algebra.positivity.squares import SquaresProblem
from exactgibbs.algebra.positivity.squares_program import Program
from exactgibbs.algebra.reals import ring_of, variables_of
from exactgibbs.algebra.regions.constraints import POSITIVE

_MULTIPLIERS = 3
_ROUNDS_OF_BASES = 40
_MAX_COLUMNS = 60_000


def by_squares(
    search: SignSearch, sign: int, strict: bool, hypotheses: Sequence[fmpq_mpoly] = ()
) -> Identity | None:
    """Squares that show the sign, which may be weighted by polynomials that are not negative.

    With `strict`, a margin is tried where the squares alone would allow the value zero.
    """
    identity = _identity(search, sign, hypotheses, fmpq(0))
    signs = [*search.coordinates.signs, *[POSITIVE] * len(hypotheses)]
    if identity and strict and evident_signs(identity.remainder, signs) != POSITIVE:
        attempts = (_identity(search, sign, hypotheses, margin) for margin in MARGINS)
        return next(filter(None, attempts), identity)
    return identity


def _identity(
    search: SignSearch, sign: int, hypotheses: Sequence[fmpq_mpoly], margin: fmpq
) -> Identity | None:
    quantities = (*search.coordinates.quantities, *hypotheses)
    problems = list(_problems(search, sign, hypotheses, margin))
    for multiplier, problem, program, rounds in _programs(problems):
        if (squares := program.solve(rounds)) is not None:
            remainder = problem.target - sum(map(problem.expanded, squares))
            parts = [remainder, *(weight for weight, _ in squares)]
            if all(coefficient > 0 for part in parts for coefficient in part.coeffs()):
                remainder += margin * multiplier
                return Identity(search.factor, sign, quantities, multiplier, remainder, (*squares,))
    return None


def _programs(
    problems: Sequence[tuple[fmpq_mpoly, SquaresProblem]],
) -> Iterator[tuple[fmpq_mpoly, SquaresProblem, Program, int]]:
    """Programs with simple bases of ever higher degree, and then the same with rounds of others."""
    tried = []
    earlier: list[object] = [None] * len(problems)
    for degree in count():
        has_grown = False
        for k, (multiplier, problem) in enumerate(problems):
            groups = problem.groups(degree)
            shape = [(group.weight, len(group.basis)) for group in groups]
            columns = sum(len(group.basis) ** 2 for group in groups)
            if groups and columns <= _MAX_COLUMNS and shape != earlier[k]:
                earlier[k], has_grown = shape, True
                tried.append((columns, multiplier, problem, program := Program(problem, groups)))
                yield multiplier, problem, program, 0
        if not has_grown and not (problems and 2 * degree < problems[0][1].target.total_degree()):
            break
    for _, multiplier, problem, program in sorted(tried, key=lambda attempt: attempt[0]):
        yield multiplier, problem, program, _ROUNDS_OF_BASES


def _problems(
    search: SignSearch, sign: int, hypotheses: Sequence[fmpq_mpoly], margin: fmpq
) -> Iterator[tuple[fmpq_mpoly, SquaresProblem]]:
    """The form times each of the first multipliers, of a degree that the hypotheses fit in."""
    coordinates, first = search.coordinates, search.coordinates.ring.nvars()
    form = coordinates.homogeneous(sign * search.factor.polynomial - margin)
    zeros: dict[int, Floats] = {}
    if not hypotheses:
        landscape = Landscape(form, coordinates.free)
        if (points := landscape.zeros()) is None:
            return
        if len(points):
            zeros = dict(zip(landscape.variables, points.T, strict=True))
    forms = list(map(coordinates.homogeneous, hypotheses))
    blocks = coordinates.blocks_of(form, *forms)
    for block in blocks:
        degrees = [sum(f.monomial(0)[k] for k in block.variables) for f in (form, *forms)]
        form *= block.one ** (max(degrees) - degrees[0])
    ring = ring_of(first + len(forms))
    by_variable = {first + k: f.project_to_context(ring) for k, f in enumerate(forms)}
    step, visible = coordinates.multiplier(form, *forms)
    used = {k for f in (form, step, *forms) for k in variables_of(f)}
    variables = [sorted(used.intersection(block.variables)) for block in blocks]
    for power in range(_MULTIPLIERS):
        target = multiplied(form, step**power).project_to_context(ring)
        problem = SquaresProblem(target, variables, coordinates.free & used, by_variable, zeros)
        yield (visible**power).project_to_context(ring), problem
