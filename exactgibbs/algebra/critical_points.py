"""Finitely many points among which a function on a closed and bounded region has its minimum.

At a minimum some constraints hold with equality, and their gradients and the function's are
linearly dependent (Fritz John). Resultants turn those equations into one for each coordinate. That
allows more points than there are solutions, which does no harm: each is only a candidate.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from flint import fmpq_mpoly

from exactgibbs.algebra import reals
from exactgibbs.algebra.factoring import rational_factors
from exactgibbs.algebra.fields import Element
from exactgibbs.algebra.functions import FunctionField
from exactgibbs.algebra.reals import Root
from exactgibbs.algebra.regions.constraints import ZERO, Constraint, distinct
from exactgibbs.algebra.regions.points import Point, meets, roots_of, sign_at
from exactgibbs.algebra.resultants import resultant
from exactgibbs.budget import seconds_left

Polynomials = list[fmpq_mpoly]


def critical_points(
    field: FunctionField, function: Element, constraints: list[Constraint], variables: list[int]
) -> tuple[list[Point], list[list[Constraint]]]:
    """Points that meet the closed forms of the constraints, and the sets of critical ones left.

    Those may be curves or surfaces, and each is given by its constraints.
    """
    top, bottom = field.parts(function)
    gradient = [top.derivative(k) * bottom - top * bottom.derivative(k) for k in variables]
    poles = _factors(field, bottom)
    walls = distinct(f for p, _ in constraints for f in _factors(field, p) if f not in poles)
    closed = [Constraint(polynomial, signs | ZERO) for polynomial, signs in constraints]
    points, curves = [], []
    for size in range(len(variables) + 1):
        for face in combinations(walls, size):
            rows = [gradient, *([wall.derivative(k) for k in variables] for wall in face)]
            subsets = combinations(range(len(variables)), len(rows))
            equations = [*face, *(_minor(rows, columns) for columns in subsets)]
            axes = [_coordinates(field, equations, poles, k, variables) for k in variables]
            if [] in axes:
                continue
            wanted = [*closed, *(Constraint(equation, ZERO) for equation in equations)]
            if None in axes:
                curves.append(wanted)
                continue
            grid = (dict(zip(variables, p, strict=True)) for p in product(*filter(None, axes)))
            likely = (point for point in grid if _may_meet(field, wanted, point))
            points += [p for p in likely if sign_at(field, bottom, p) and meets(field, closed, p)]
    return points, curves


def _factors(field: FunctionField, polynomial: fmpq_mpoly) -> Polynomials:
    return [factor for factor, _ in rational_factors(polynomial)[1] if field.variables(factor)]


def _minor(rows: Sequence[Polynomials], columns: Sequence[int]) -> fmpq_mpoly:
    first, *rest = rows
    if not rest:
        return first[columns[0]]
    minors = (_minor(rest, [other for other in columns if other != j]) for j in columns)
    return sum((-1) ** i * first[columns[i]] * minor for i, minor in enumerate(minors))


def _coordinates(
    field: FunctionField, equations: Polynomials, poles: Polynomials, k: int, variables: list[int]
) -> list[Root] | None:
    """Values that include variable k's at each solution off the poles. None if they are many."""
    roots: set[Root] = set()
    for left in _projected(field, equations, poles, [j for j in variables if j != k]):
        if not left:
            return None
        roots.update(roots_of(field, min(left, key=len), k))
    return reals.in_order(roots)[0]


def _projected(
    field: FunctionField, equations: Polynomials, poles: Polynomials, others: list[int]
) -> Iterator[Polynomials]:
    """Systems without the other variables. Each solution of the equations solves one of them."""
    equations = [reduced for reduced in map(field.reduce, equations) if reduced]
    choices = [[f for f in _factors(field, equation) if f not in poles] for equation in equations]
    for system in map(distinct, product(*choices)):
        occurrences = [(p.degrees()[j], len(p), j, p) for j in others for p in system]
        if not any(degree for degree, *_ in occurrences):
            yield system
            continue
        *_, j, pivot = min((o for o in occurrences if o[0]), key=lambda o: o[:3])
        rest = [resultant(pivot, p, j) if p.degrees()[j] else p for p in system if p != pivot]
        moved = []
        if pivot.derivative(j).is_constant():  # Then the resultant just substitutes for j.
            images = [field.reduce(resultant(pivot, p, j)) for p in poles if p.degrees()[j]]
            if not all(images):
                continue
            moved = [factor for image in images for factor in _factors(field, image)]
        yield from _projected(field, rest, poles + moved, [i for i in others if i != j])


def _may_meet(field: FunctionField, constraints: list[Constraint], point: dict[int, Root]) -> bool:
    """False if enclosures show that the point fails a constraint."""
    seconds_left()
    with reals.working_precision(256):
        balls = {k: root.ball() for k, root in (field.theta | point).items()}
        for polynomial, signs in sorted(constraints, key=lambda c: len(c.polynomial)):
            ball = reals.ball_at(polynomial, balls)
            if (ball > 0 and 1 not in signs) or (ball < 0 and -1 not in signs):
                return False
    return True
