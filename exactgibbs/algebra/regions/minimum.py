"""The exact minimum of a rational function of the parameters, found among its critical points.

In one parameter, `_line_minimum` settles it. In several, the candidates are the critical points of
the function on the region and on each of its faces. The least is the answer once it is proved that
the function stays higher near its poles and far away, or that it is nowhere lower. A point at which
it is lower gives new candidates, from the lines through that point.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, product
from operator import attrgetter
from typing import NamedTuple, TypeAlias, TypeVar

import sympy
from flint import fmpq, fmpq_mpoly

from exactgibbs.algebra.fields.field import Element
from exactgibbs.algebra.fields.polynomials import rational_factors
from exactgibbs.algebra.fields.rational_functions import FunctionField
from exactgibbs.algebra.formulas import (
    CHOICES,
    condition_of,
    guarded,
    name_of,
    names_in,
    plain,
    substituted,
)
from exactgibbs.algebra.parsing.numbers import read_number
from exactgibbs.algebra.reals import algebraic
from exactgibbs.algebra.reals.algebraic import Root
from exactgibbs.algebra.regions.assumptions import Assumptions, SignedDifference, options
from exactgibbs.algebra.regions.conditions import parameter_at, parameters_at, values_at
from exactgibbs.algebra.regions.constraints import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Constraint,
    Decision,
    Signs,
    distinct,
    independent_groups,
)
from exactgibbs.algebra.regions.points import (
    Point,
    cut_line,
    find_point,
    is_algebraic,
    isolated_points,
    meets,
    positivity,
    sign_at,
    varying_factors,
)
from exactgibbs.algebra.regions.region import Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import current_limits, seconds_left, timed, within
from exactgibbs.errors import InputError, NeedsValuesError, OutsideRegionError, UndecidedError

Location: TypeAlias = Root | sympy.Expr
"""A point of the line, or one of its two infinite ends."""


def _line_minimum(
    field: FunctionField, function: Element, constraints: list[Constraint], k: int
) -> tuple[sympy.Expr, Location, bool]:
    """The infimum over variable k, the leftmost place for it, and whether it is taken there.

    The line is cut where the derivative, the denominator or a constraint vanishes. The function is
    monotone between cuts, so its infimum is a value at a cut, or a limit at a cut or at infinity.
    """
    candidates = list(_candidates(field, function, constraints, k))
    values = {value for value, _, _ in candidates}
    least = None if None in values else algebraic.in_order({v for v in values if v})[0][0]
    _, place, attained = max((c for c in candidates if c[0] == least), key=lambda c: c[2])
    return least.to_sympy() if least else -sympy.oo, place, attained


def _candidates(
    field: FunctionField, function: Element, constraints: list[Constraint], k: int
) -> Iterator[tuple[Root | None, Location, bool]]:
    """From left to right: a value (None for minus infinity), its place, whether it is taken."""
    top, bottom = field.parts(function)
    slope = field.reduce(top.derivative(k) * bottom - top * bottom.derivative(k))
    roots, gaps = cut_line(field, [slope, *(polynomial for polynomial, _ in constraints)], k)

    def at_root(root: Root) -> tuple[Root | None, Location, bool]:
        finite = sign_at(field, bottom, {k: root}) != 0
        value = algebraic.value_at(top, field.theta | {k: root}, bottom) if finite else None
        return value, root, meets(field, constraints, {k: root})

    for i, gap in enumerate(gaps):
        if meets(field, constraints, {k: gap}):
            direction = sign_at(field, slope, {k: gap})
            end = i - 1 if direction > 0 else i
            if direction == 0:
                yield at_root(Root.of(gap))
            elif 0 <= end < len(roots):
                yield at_root(roots[end])
            else:
                yield _at_infinity(field, top, bottom, k), -direction * sympy.oo, False
        if i < len(roots) and meets(field, constraints, {k: roots[i]}):
            yield at_root(roots[i])


def _at_infinity(field: FunctionField, top: fmpq_mpoly, bottom: fmpq_mpoly, k: int) -> Root | None:
    """The limit of a function that falls all the way out."""
    degree = bottom.degrees()[k]
    if top.degrees()[k] > degree:
        return None
    for _ in range(degree):
        top, bottom = top.derivative(k), bottom.derivative(k)
    return algebraic.value_at(top, field.theta, bottom)


Polynomials = list[fmpq_mpoly]


def _critical_points(
    field: FunctionField, function: Element, constraints: list[Constraint], variables: list[int]
) -> tuple[list[Point], list[list[Constraint]]]:
    """Points that meet the closed forms of the constraints, and the sets of critical ones left.

    At a minimum some constraints hold with equality, and their gradients and the function's are
    linearly dependent (Fritz John). Resultants turn those equations into one for each coordinate.
    That allows more points than there are solutions, which does no harm: each is only a candidate.

    Those may be curves or surfaces, and each is given by its constraints.
    """
    top, bottom = field.parts(function)
    gradient = [top.derivative(k) * bottom - top * bottom.derivative(k) for k in variables]
    poles = varying_factors(field, bottom)
    walls = distinct(f for p, _ in constraints for f in varying_factors(field, p) if f not in poles)
    closed = [Constraint(polynomial, signs | ZERO) for polynomial, signs in constraints]
    points, curves = [], []
    for size in range(len(variables) + 1):
        for face in combinations(walls, size):
            rows = [gradient, *([wall.derivative(k) for k in variables] for wall in face)]
            subsets = combinations(range(len(variables)), len(rows))
            equations = [*face, *(_minor(rows, columns) for columns in subsets)]
            wanted = [*closed, *(Constraint(equation, ZERO) for equation in equations)]
            if (likely := isolated_points(field, wanted, equations, variables, poles)) is None:
                curves.append(wanted)
            else:
                points += [
                    p for p in likely if sign_at(field, bottom, p) and meets(field, closed, p)
                ]
    return points, curves


def _minor(rows: Sequence[Polynomials], columns: Sequence[int]) -> fmpq_mpoly:
    first, *rest = rows
    if not rest:
        return first[columns[0]]
    minors = (_minor(rest, [other for other in columns if other != j]) for j in columns)
    return sum((-1) ** i * first[columns[i]] * minor for i, minor in enumerate(minors))


_MOST_ROUNDS = 4
_FAR = 2**40
"""Poles are kept this many times nearer than the best point has them, and infinity further."""
_LARGEST_FIELD = 64
"""Past this degree a value stays a formula in the coordinates, with no polynomial of its own."""


@dataclass(frozen=True)
class Minimum:
    """The greatest lower bound of a function."""

    value: sympy.Expr
    """The bound, which may be `-oo`."""
    at: sympy.Expr | dict[sympy.Symbol, sympy.Expr]
    """Where it is taken or, if nowhere, approached: for one parameter the least such value, and
    for several a dictionary."""
    attained: bool


@timed()
def minimize(function: object, assume: Assumptions = None) -> Minimum:
    """Minimise a rational function of parameters, where it is defined and `assume` holds.

    It may hold `Max`, `Min`, `Abs` and square roots, as a second modulus does.
    Raises `NeedsValuesError` unless its coefficients and bounds are algebraic, and in several
    parameters `UndecidedError` if the bound cannot be proved within the budget.

    >>> minimize("p + 2/p", assume="p > 0")
    Minimum(value=2*sqrt(2), at=sqrt(2), attained=True)
    >>> minimize("1/p", assume="0 < p < 2")
    Minimum(value=1/2, at=2, attained=False)
    >>> minimize("1/p + 4/q", assume=["p > 0", "q > 0", "p + q <= 1"])
    Minimum(value=9, at={p: 1/3, q: 2/3}, attained=True)
    """
    cell = read_number(getattr(function, "exact", function))
    if not isinstance(cell, sympy.Expr):
        raise InputError(_NO_PARAMETER)
    minima, guards = [], sympy.Or.make_args(sympy.to_dnf(condition_of(cell)))
    # A chain's `valid_where` may name parameters that an answer lacks, and those are no slips.
    named = [guarded(sympy.S.Zero, assume)] if isinstance(assume, sympy.And) else []
    for (formula, conditions), guard in product(_cases(plain(cell), []), guards):
        try:
            written = [guarded(formula, guard), *named, *(side for side, _ in conditions)]
            region = Region.of(written, assume)
            region = region.assuming((region.signed(region.element(x)), s) for x, s in conditions)
            minima.append(minimum_on(region.require_admissible(), region.element(formula)))
        except OutsideRegionError as error:
            empty = error
    if not minima:
        raise empty
    minima = list(map(_without_roots, minima))
    with suppress(TypeError):  # Points in several parameters have no order.
        minima = sorted(minima, key=attrgetter("at"))
    return _least(minima)


_NO_PARAMETER = "there is nothing to minimise over: the function has no parameter"
_ROOT = "square root "
"""How the names of the extra parameters begin. No user's text can make such a name."""


def _cases(
    formula: sympy.Expr, conditions: list[SignedDifference]
) -> Iterator[tuple[sympy.Expr, list[SignedDifference]]]:
    """Each rational function that a formula can be, and where. A root is one more parameter."""
    seconds_left()
    for part in sympy.postorder_traversal(formula):
        if isinstance(part, CHOICES):
            better = -1 if isinstance(part, sympy.Min) else 1
            for option in options(part):
                wins = [(better * (option - other), NONNEGATIVE) for other in options(part)]
                yield from _cases(_replaced(formula, part, option), conditions + wins)
            return
        if part.is_Pow and part.exp.is_Rational and part.exp.q == 2 and part.free_symbols:
            root = sympy.Symbol(f"{_ROOT}{len(conditions)}")
            meaning = [(root, NONNEGATIVE), (root**2 - part.base, ZERO)]
            yield from _cases(_replaced(formula, part, root**part.exp.p), conditions + meaning)
            return
    yield formula, conditions


def _replaced(formula: sympy.Expr, part: sympy.Expr, new: sympy.Expr) -> sympy.Expr:
    with sympy.evaluate(False):  # A divisor that cancels must still be seen.
        return formula.xreplace({part: new})


def _without_roots(minimum: Minimum) -> Minimum:
    if not isinstance(minimum.at, dict):
        return minimum
    at = {name: x for name, x in minimum.at.items() if not name.name.startswith(_ROOT)}
    return Minimum(minimum.value, at if len(at) > 1 else at.popitem()[1], minimum.attained)


@timed()
def minimum_on(region: Region, function: Element) -> Minimum:
    """The minimum of an element over the generic part of a region."""
    field = region.field
    if not isinstance(field, FunctionField) or not field.parameters:
        raise InputError(_NO_PARAMETER)
    if field.theta:  # Only the export cancels factors that need the number field.
        function = field.element(field.to_sympy(function))
    variables = field.varying
    top, bottom = field.parts(function)
    constraints = [*region.generic, Constraint(bottom, NONZERO), *positivity(field, variables)]
    is_mixed = len(variables) > len(field.parameters)
    if is_mixed or not is_algebraic(field, [*constraints, Constraint(top, NONZERO)]):
        raise NeedsValuesError(
            "minimising needs a rational function of parameters or of their exponentials, with "
            "algebraic coefficients and bounds; bound an exponent by 0 or a logarithm"
        )
    if len(variables) == 1:
        value, place, attained = _line_minimum(field, function, constraints, variables[0])
        return Minimum(value, parameter_at(field, variables[0], place), attained)
    best = _Search(field, function, constraints).minimum()
    return Minimum(best.value, parameters_at(field, best.point), best.attained)


def free_parameters(region: Region, function: Element, best: Minimum) -> set[str]:
    """The parameters at whose every value the function is least, once the others are at their best.

    Those that the region ties together are free together or not at all.
    """
    field, free = region.field, set[str]()
    assert isinstance(field, FunctionField)
    at = {name_of(x): v for x, v in best.at.items()} if isinstance(best.at, dict) else {}
    tied = [names for names, _ in independent_groups(field, region.generic)]
    for group in [*tied, *({name} for name in names_in(*field.parameters).difference(*tied))]:
        others = {name: value for name, value in at.items() if name not in free | group}
        if sympy.cancel(substituted(field.to_sympy(function), others) - best.value) == 0:
            free |= group
    return free


class _CandidateMinimum(NamedTuple):
    """A value that the function takes at a point of the region, or approaches towards a point."""

    value: sympy.Expr
    point: Point
    attained: bool


class _Search:
    """The minimum in several variables."""

    def __init__(
        self, field: FunctionField, function: Element, constraints: list[Constraint]
    ) -> None:
        self.field, self.function = field, function
        self.top, self.bottom = field.parts(function)
        start = find_point(field, constraints)
        assert start is not None
        self.start = start
        """A point of the region. Variables that have no bearing on the function stay as here."""
        used = field.names_of(field.variables(self.top * self.bottom))
        groups = [pair for pair in independent_groups(field, constraints) if pair[0] & used]
        self.constraints = [constraint for _, group in groups for constraint in group]
        self.variables = field.named(used.union(*(names for names, _ in groups)))

    def minimum(self) -> _CandidateMinimum:
        if not self.variables:
            return self._at(self.start)
        points, curves = _critical_points(
            self.field, self.function, self.constraints, self.variables
        )
        critical = [(self._at(point), self._is_approached(point)) for point in points]
        best = _least([self._at(self.start), *(found for found, is_near in critical if is_near)])
        lowest = _least([best, *(found for found, _ in critical)])
        if lowest.value == best.value and self._is_confined(best, curves):
            return best
        for _ in range(_MOST_ROUNDS):
            if best.value is sympy.S.NegativeInfinity:
                return best
            if (lower := self._point_where(best.value, frozenset({-1}))) is None:
                level = None if best.attained else self._point_where(best.value, ZERO)
                return best if level is None else _CandidateMinimum(best.value, level, True)
            best = _least([best, self._at(lower), *self._along_lines(lower)])
        raise UndecidedError(
            "the least value could not be proved; it may be approached only along a curve that "
            "runs to a pole or to infinity, which bounds on the parameters would rule out"
        )

    def _at(self, part: Point) -> _CandidateMinimum:
        field, point = self.field, self.start | part
        roots = {k: Root.of(point[k]) for k in self.variables}
        if math.prod(root.degree for root in roots.values()) <= _LARGEST_FIELD:
            value = algebraic.value_at(self.top, field.theta | roots, self.bottom).to_sympy()
        else:
            formula = field.to_sympy(self.function)
            values = values_at(field, point)
            with sympy.evaluate(False):
                value = substituted(formula, values)
        return _CandidateMinimum(value, point, meets(field, self.constraints, point))

    def _directions(self) -> Iterator[dict[int, int]]:
        for steps in product((0, 1, -1), repeat=len(self.variables)):
            seconds_left()
            yield dict(zip(self.variables, steps, strict=True))

    def _is_approached(self, point: Point) -> bool:
        """Whether a point is in the region, or the end of an arc that is."""
        inwards = {k: _near(self.start[k]) - _near(point[k]) for k in self.variables}
        return any(
            all(self._sign_beside(p, point, direction) in signs for p, signs in self.constraints)
            for direction in map(self._keeping_roots, [inwards, *self._directions()])
        )

    def _keeping_roots(self, direction: Point) -> dict[int, fmpq_mpoly]:
        """The direction as a vector field, along which each square root follows its radicand."""
        field, steps = self.field, dict[int, fmpq_mpoly](direction)
        for equation in (p for p, signs in self.constraints if signs == ZERO):
            roots = [k for k in field.variables(equation) if _ROOT in field.generators[k].name]
            for k in roots[-1:]:
                slope = equation.derivative(k)
                drift = sum(steps[j] * equation.derivative(j) for j in steps if j != k)
                steps = {j: step * slope**2 for j, step in steps.items()} | {k: -slope * drift}
        return steps

    def _sign_beside(
        self, polynomial: fmpq_mpoly, point: Point, direction: dict[int, fmpq_mpoly]
    ) -> int | None:
        """The sign just past a point: that of the first non-zero derivative, if one is found."""
        for _ in range(polynomial.total_degree() + 2):
            if not polynomial:
                return 0
            if sign := sign_at(self.field, polynomial, point):
                return sign
            polynomial = sum(step * polynomial.derivative(k) for k, step in direction.items())
        return None if polynomial else 0

    def _is_confined(self, best: _CandidateMinimum, curves: list[list[Constraint]]) -> bool:
        """Whether all values near the best are taken away from poles, infinity and these curves.

        Then they are taken on a closed and bounded set, and the least is at a listed point.
        """
        with algebraic.working_precision(64):
            high = algebraic.bounds(algebraic.enclosure(best.value))[1]
        ceiling = _rounded_up(high + abs(high) / 1024 if high else fmpq(1, 1024))
        low = Constraint((ceiling * self.bottom - self.top) * self.bottom, POSITIVE)
        near = {k: _near(best.point[k]) for k in self.variables}
        escapes = []
        for k, coordinate in near.items():
            limit = _FAR * (abs(coordinate).ceil() + 1)
            escapes.append([self.field.ring.gen(k) ** 2 - limit**2])
        for pole, _ in rational_factors(self.bottom)[1]:
            gap = _rounded_up(max(map(abs, pole.subs(near).coeffs()), default=fmpq(1)) / _FAR)
            escapes.append([gap - pole, gap + pole])
        for escape in escapes:
            out = [*self.constraints, *(Constraint(side, POSITIVE) for side in escape)]
            if find_point(self.field, out) and find_point(self.field, [*out, low]):
                return False
        return not any(find_point(self.field, [*curve, low]) for curve in curves)

    def _point_where(self, value: sympy.Expr, signs: Signs) -> Point | None:
        """A point of the region at which the function minus a value has one of these signs."""
        try:
            wider = FunctionField([*self.field.expressions, value])
        except InputError:
            raise UndecidedError("the least value found is too complicated to be proved") from None
        into = FieldMap.into(self.field, wider)
        gap = into(self.top) / into(self.bottom) - wider.element(value)
        level = Constraint(wider.reduce(gap.numerator * gap.denominator), signs)
        found = find_point(wider, [*map(into.constraint, self.constraints), level])
        return found and self.start | {k: found[k] for k in self.variables}

    def _along_lines(self, point: Point) -> Iterator[_CandidateMinimum]:
        """The minimum on each of some lines through a point near this one."""
        field, along = self.field, self.variables[0]
        origin = {k: _near(point[k]) for k in self.variables}
        for direction in self._directions():
            if next(filter(None, direction.values()), -1) < 0:
                continue
            line = list(field.ring.gens())
            for k, step in direction.items():
                line[k] = origin[k] + step * field.ring.gen(along)
            constraints = [Constraint(p.compose(*line), signs) for p, signs in self.constraints]
            if not meets(field, constraints, {along: fmpq(0)}):
                continue
            function = field.quotient(self.top.compose(*line), self.bottom.compose(*line))
            value, place, attained = _line_minimum(field, function, constraints, along)
            if isinstance(place, Root):
                end = {k: algebraic.value_at(line[k], {along: place}) for k in direction}
            else:
                end = {k: step * place if step else origin[k] for k, step in direction.items()}
            yield _CandidateMinimum(value, self.start | end, attained)


def _near(coordinate: Root | fmpq) -> fmpq:
    """A rational coordinate, or a rational close to an irrational one."""
    if (root := Root.of(coordinate)).degree == 1:
        return root.rational
    with algebraic.working_precision(32):
        return algebraic.bounds(root.ball())[0]


def _rounded_up(number: fmpq) -> fmpq:
    """A binary fraction of ten digits, which z3 handles far faster than a long one."""
    unit = fmpq(2) ** (number.p.bit_length() - number.q.bit_length() - 10)
    return (number / unit).ceil() * unit


AnyMinimum = TypeVar("AnyMinimum", Minimum, _CandidateMinimum)


def _least(candidates: Sequence[AnyMinimum]) -> AnyMinimum:
    """The first with the least value, and one that is attained if there is one."""
    values = {candidate.value for candidate in candidates}
    if sympy.S.NegativeInfinity in values:
        values = {sympy.S.NegativeInfinity}
    for bits in algebraic.precisions():
        if len(values) == 1:
            break
        seconds_left()
        with algebraic.working_precision(bits):
            balls = {value: algebraic.enclosure(value) for value in values}
            values = {v for v in values if not any(other < balls[v] for other in balls.values())}
    return max((c for c in candidates if c.value in values), key=lambda c: c.attained)


# The largest of some terms


class Contender(NamedTuple):
    """The term value + √radicand. It counts only where the radicand and each of `where` is ≥ 0."""

    value: Element
    radicand: Element | None = None
    where: tuple[Element, ...] = ()


def maximum_of(region: Region, terms: Sequence[Contender]) -> sympy.Expr:
    """A `Max` of just those terms that can be largest. Two of opposite sign make an `Abs`."""
    field, formulas = region.field, dict[sympy.Expr, None]()
    kept = [terms[k] for k in contenders(region, terms)]
    for k, (value, radicand, _) in enumerate(kept):
        formula = field.to_sympy(value)
        alike = (j for j, x in enumerate(kept) if (x.radicand or 0) == (radicand or 0) and j != k)
        if mirrors := [j for j in alike if value and kept[j].value == -value]:
            if mirrors[0] < k:
                continue
            positive = -formula if formula.could_extract_minus_sign() else formula
            formula = sympy.Abs(positive, evaluate=False)
        if radicand is not None:
            square = field.to_sympy(radicand)
            is_real = region.rules_out(-region.signed(radicand), POSITIVE)
            formula += sympy.sqrt(square if is_real else sympy.Max(0, square, evaluate=False))
        formulas[formula] = None
    return sympy.Max(*formulas, evaluate=False)


def contenders(region: Region, terms: Sequence[Contender]) -> list[int]:
    """The places of the terms that are left once each that never exceeds the rest is dropped.

    A term stays if that cannot be proved in a third of the time allowed.
    """
    kept = list(range(len(terms)))
    with within(current_limits().seconds / 3):
        leaders: list[int] = []
        for k in reversed(range(len(terms))):  # Most terms lose to the few that lead so far.
            if _may_lead(region, terms[k], [terms[j] for j in leaders]):
                leaders.insert(0, k)
            else:
                kept.remove(k)
        for k in leaders[::-1]:
            if not _may_lead(region, terms[k], [terms[j] for j in kept if j != k]):
                kept.remove(k)
    return kept


def _may_lead(region: Region, term: Contender, others: Sequence[Contender]) -> bool:
    """False if it is proved that the term nowhere exceeds all the others that count."""

    def needs(contender: Contender) -> list[Element]:
        return [*contender.where, *filter(None, [contender.radicand])]

    def search(constraints: list[Constraint], k: int) -> bool:
        seconds_left()
        decision = region.has_point(constraints)
        if decision is not Decision.YES or k == len(others):
            return decision is not Decision.NO
        ways = [*_ways_to_exceed(term, others[k]), *([-x] for x in needs(others[k]))]
        cases = ([Constraint(region.signed(x), POSITIVE) for x in way] for way in ways)
        return any(search(constraints + case, k + 1) for case in cases)

    own = [Constraint(region.signed(x), NONNEGATIVE) for x in needs(term)]
    return search(region.admissible + own, 0)


def _ways_to_exceed(term: Contender, other: Contender) -> list[list[Element]]:
    """Lists of elements, such that the term is the greater just where some list is all positive."""

    def positive(u: Element, v: Element, a: Element | None) -> list[list[Element]]:
        """The same for u + v √a > 0."""
        return [[u]] if a is None else [[u, u * u - v * v * a], [v, v * v * a - u * u], [u, v]]

    gap, a, b = term.value - other.value, term.radicand, other.radicand
    leading = positive(gap, 0 * gap + 1, a)
    if b is None:
        return leading
    squared = positive(gap * gap + (a or 0) - b, 2 * gap, a)
    return [first + second for first in leading for second in squared]
