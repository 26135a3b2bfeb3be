"""The region that the user states, its cases, and the check that they cover it.

The *stated region* is where the assumptions hold and no entry of the subject is negative. An entry
may be zero only where the assumptions include that, as `0 <= p <= 1` does for p and 1 - p.

A claim is read once for each *case*: a part of that region on which the subject's zeros stay the
same. A case is cut again where an answer of the library changes. However the cases came about, no
result is given until `cover` has shown that they leave out no point of the stated region.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy
from flint import fmpq, fmpq_mpoly
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.fields.polynomials import rational_factors
from exactgibbs.algebra.fields.rational_functions import FunctionField
from exactgibbs.algebra.formulas import name_of, names_in, substituted
from exactgibbs.algebra.positivity.deduction import Deduction
from exactgibbs.algebra.positivity.prover import Prover
from exactgibbs.algebra.positivity.sign_formulas import Formula, all_of, any_of, has_sign, negation
from exactgibbs.algebra.positivity.translation import Translator
from exactgibbs.algebra.reals import algebraic
from exactgibbs.algebra.regions.assumptions import Assumptions, divisors, read_relations
from exactgibbs.algebra.regions.conditions import as_equations
from exactgibbs.algebra.regions.constraints import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Constraint,
    Decision,
    distinct,
)
from exactgibbs.algebra.regions.pieces import Piece
from exactgibbs.algebra.regions.points import positivity
from exactgibbs.algebra.regions.region import EVERYWHERE, Region
from exactgibbs.algebra.regions.substitution import Eliminated, Equality, FieldMap, eliminate
from exactgibbs.errors import InputError, OutsideRegionError, UndecidedError, excerpt
from exactgibbs.gibbs.subjects import Subject, restricted

_ENCLOSURE_BITS = 32


class EmptyRegionError(OutsideRegionError):
    """The stated region has no point."""


@dataclass(frozen=True)
class Subcase:
    """A part of the stated region, in the parameters that are still free on it."""

    region: Region = EVERYWHERE
    subject: Subject | None = None
    """The model or chain on that part."""
    whole: Subject | None = None
    """The one that the user gave."""
    is_main: bool = True
    """Whether it is the first case, whose errors are passed on as the user's own."""
    defaults: tuple[Region, ...] = ()
    """The ranges of the symbols that the claim has brought, and that no assumption names."""

    @property
    def implied(self) -> Eliminated:
        """The names that the user's subject gives as formulas, and that go without saying."""
        return {} if self.whole is None else self.whole._region.eliminated

    def on(self, region: Region, field_map: FieldMap) -> Subcase:
        subject = None if self.subject is None else restricted(self.subject, region, field_map)
        return replace(self, region=region, subject=subject)

    def on_piece(self, piece: Piece) -> Subcase:
        return replace(self.on(piece.region_with_values(), piece.field_map), is_main=False)

    def cut(self, constraints: Iterable[Constraint]) -> list[Subcase]:
        """Where all the constraints hold, and where each first fails. Empty if none cuts it."""
        holding, failing = [Piece.of(self.region)], list[Piece]()
        for constraint in (c for c in constraints if self.region.varies(c.polynomial)):
            if holding and constraint not in holding[0].constraints:
                kept, others = holding[0].split_by(constraint)
                if kept or any(other.field is not self.region.field for other in others):
                    holding, failing = kept, failing + others
        return list(map(self.on_piece, holding + failing)) if failing else []


def condition_of(region: Region, implied: Eliminated) -> Boolean:
    """A region as a SymPy Boolean, with the equations that were solved on it."""
    return sympy.And(region.valid_where, *equations_of(region, implied))


def equations_of(region: Region, implied: Eliminated) -> list[Boolean]:
    return as_equations({name: x for name, x in region.eliminated.items() if name not in implied})


class StatedRegion(NamedTuple):
    region: Region
    cases: list[Subcase]
    """The generic part, and then each end that the assumptions include."""
    corners: list[Region]
    """Included ends that can be reached only if a further entry is zero too."""


def stated_region(
    subject: Subject | None, assume: Assumptions, symbols: Sequence[sympy.Expr] = ()
) -> StatedRegion:
    """`symbols` are those of a claim that has no subject."""
    own = EVERYWHERE if subject is None else subject._region
    own.require_generic_part()
    try:
        region, widening = _assuming(own, assume, symbols)
    except OutsideRegionError as error:
        raise EmptyRegionError(str(error)) from None
    whole = Subcase(own, subject, subject).on(region, widening)
    cases, corners = list[Subcase](), list[Region]()
    if any(signs == ZERO for _, signs in region.assumptions):
        cases += map(whole.on_piece, _solved(region.generic_part))
    elif not (region.entries and region.lacks_generic_part):
        cases.append(whole.on(region.generic_part, FieldMap.identity(region.field)))
    ends, excluded = _ends(region)
    for piece in _on_ends(whole, ends, excluded) if ends else ():
        cases.append(whole.on_piece(piece))
        if _zeros_among(excluded, piece):
            corners.append(cases[-1].region)
    if not cases:
        raise EmptyRegionError(
            "an entry is zero wherever the assumptions hold; to include that, bound its "
            "parameters, as in 0 <= p <= 1"
        )
    stated = _including(region, ends, excluded)
    _require_no_lost_solutions(own, stated)
    return StatedRegion(stated, [replace(cases[0], is_main=True), *cases[1:]], corners)


def with_ends(region: Region) -> Region:
    """Its generic part, and each end that its assumptions include."""
    return _including(region, *_ends(region))


def _including(region: Region, ends: list[fmpq_mpoly], excluded: list[fmpq_mpoly]) -> Region:
    if not ends:
        return region.generic_part
    nonzero = (Constraint(factor, NONZERO) for factor in excluded)
    return replace(region, assumptions=(*region.admissible, *nonzero), entries=())


def names_with_ends(region: Region) -> Set[str]:
    field = function_field(region)
    return field.names_of(k for end in _ends(region)[0] for k in field.variables(end))


def _assuming(
    own: Region, assume: Assumptions, symbols: Sequence[sympy.Expr]
) -> tuple[Region, FieldMap]:
    """A subject's region under more assumptions. Equalities are solved if that loses nothing."""
    if not (relations := list(read_relations(assume))):
        return own, FieldMap.identity(own.field)
    written = [side for left, _, right in relations for side in (left, right)]
    if any(substituted(divisor, own.eliminated) == 0 for divisor in divisors(written)):
        raise OutsideRegionError("an assumption divides by zero")
    equalities = [(left, right) for left, operator, right in relations if operator == "=="]
    unsolved = [] if _can_be_solved(equalities, own.eliminated) else equalities
    others = [
        sympy.Rel(left, right, operator, evaluate=False)
        for left, operator, right in relations
        if operator != "==" or not unsolved
    ]
    if not symbols:
        named = set().union(*(side.free_symbols for side in written))
        new = (symbol for symbol in named if name_of(symbol) not in own.field.names)
        symbols = [*own.field.expressions, *sorted(new, key=str)]
    sides = [side for equality in unsolved for side in equality]
    assumed = Region.of([*symbols, *sides], others, within=own)
    gaps = [assumed.element(left) - assumed.element(right) for left, right in unsolved]
    assumed = assumed.assuming((gap.numerator, ZERO) for gap in gaps)
    region, widening, _ = replace(own, entries=()).joined(assumed)
    entries = list(map(widening, own.entries))
    fixed = (weight for weight in map(region.signed, entries) if not region.varies(weight))
    region = region.assuming((weight, NONNEGATIVE) for weight in fixed).with_entries(entries)
    return region.require_admissible(), widening


def _can_be_solved(equalities: list[Equality], known: Eliminated) -> bool:
    """Whether they give formulas for some names, with no divisor that they do not have already."""
    try:
        solutions = eliminate(equalities, known)
    except InputError:
        return False
    written = {*divisors(side for equality in equalities for side in equality)}
    new = (solutions[name] for name in solutions.keys() - known.keys())
    return all(divisor in written or not divisor.free_symbols for divisor in divisors(new))


def _ends(region: Region) -> tuple[list[fmpq_mpoly], list[fmpq_mpoly]]:
    """Polynomials whose zeros the assumptions include, and the other factors of the entries.

    They include the zeros of a bound such as p >= 0, and of a factor that they keep to one side.
    """
    field = region.field
    bounds = [bound for bound in region.assumptions if bound.signs not in (ZERO, NONZERO)]
    if not isinstance(field, FunctionField) or not bounds or region.lacks_boundary:
        return [], []
    named = field.names_of(k for bound in bounds for k in field.variables(bound.polynomial))

    def is_included(polynomial: fmpq_mpoly) -> bool:
        sides = ([*bounds, Constraint(s * polynomial, POSITIVE)] for s in (1, -1))
        is_named = field.names_of(field.variables(polynomial)) <= named
        return is_named and any(region.has_point(side) is not Decision.YES for side in sides)

    ends = [polynomial for polynomial, signs in bounds if signs > ZERO]
    factors = []
    for entry in region.entries:
        is_whole = is_included(entry)
        for factor, power in rational_factors(entry)[1]:
            factors.append(factor)
            ends += [factor] if is_whole or is_included(factor**power) else []
    return distinct(ends), [factor for factor in distinct(factors) if factor not in ends]


def _on_ends(whole: Subcase, ends: list[fmpq_mpoly], excluded: list[fmpq_mpoly]) -> Iterator[Piece]:
    """Where some of the ends are reached and an entry is zero, with no more zeros than must be."""
    entries = [*whole.region.entries, *(whole.subject._weights() if whole.subject else ())]
    faces = defaultdict(list)
    for face in (face for piece in _solved(whole.region) for face in piece.supports(ends)):
        if reached := _zeros_among(ends, face):
            faces[reached].append(next(face.supports(entries)))
    for pieces in faces.values():
        stated = [piece for piece in pieces if not _zeros_among(excluded, piece)]
        yield from (piece for piece in stated or pieces if _zeros_among(entries, piece))


def _solved(region: Region) -> list[Piece]:
    """The region in pieces, on which its equations are solved as far as they can be."""
    pieces = [Piece.of(region)]
    for polynomial, signs in region.assumptions:
        if signs == ZERO:
            pieces = [part for piece in pieces for part in piece.split(polynomial)[0]]
    return pieces


def _zeros_among(weights: Sequence[Weight], piece: Piece) -> frozenset[int]:
    return frozenset(k for k, w in enumerate(weights) if w and not piece.field_map(w).numerator)


def _require_no_lost_solutions(own: Region, stated: Region) -> None:
    """A model that has solved r s = p q for s has no entries at r = 0, where that may hold too."""
    for name, value in own.eliminated.items():
        if not names_in(*divisors([value])):
            continue
        region = stated.joined(Region.of([value], within=stated))[0]
        top, bottom = (element := region.element(value)).numerator, element.denominator
        if not region.varies(bottom):
            continue
        # Any other constraint may say that the divisor is not zero only because it was solved.
        certain = [
            Constraint(polynomial, signs)
            for polynomial, signs in region.assumptions
            if polynomial.gcd(bottom).is_constant()
            or (polynomial.total_degree() == 1 and signs != NONZERO)
        ]
        lost = [*certain, Constraint(bottom, ZERO), Constraint(top, ZERO)]
        if region.has_point(lost) is not Decision.NO:
            raise UndecidedError(
                f"its entries use {excerpt(f'{name} = {value}', 200)}, which leaves out values at "
                "which the divisor is zero; assume its sign, or give the equality as a premise"
            )


def function_field(region: Region) -> FunctionField:
    """The region's own, unless that has rational numbers alone."""
    return region.field if isinstance(region.field, FunctionField) else FunctionField([])


def inside(region: Region, field: FunctionField) -> Formula:
    """That a point is in a region's generic part. The field must hold the region's."""
    constraints = region.generic
    if field is not region.field:
        constraints = list(map(FieldMap.into(region.field, field).constraint, constraints))
    constraints += positivity(field, field.generators)
    return all_of(has_sign(field.polynomial(weight), signs) for weight, signs in constraints)


def enclosures(field: FunctionField) -> Iterator[Formula]:
    """Bounds on the roots and powers of e that the field holds."""
    for k in [*field.theta, *field.constants]:
        with algebraic.working_precision(2 * _ENCLOSURE_BITS):
            low, high = algebraic.bounds(field.ball(field.quotient(x := field.ring.gen(k))))
        scale = 2**_ENCLOSURE_BITS
        yield has_sign(x - fmpq((low * scale).floor() - 1, scale), POSITIVE)
        yield has_sign(fmpq((high * scale).ceil() + 1, scale) - x, POSITIVE)


def tangents(field: FunctionField) -> Iterator[Formula]:
    """What ties a parameter to its own exponential: exp(x) > 1 + x at x and at -x, unless x = 0."""
    plain = {g.name: k for k, g in field.generators.items() if g.rate is None}
    for k, generator in field.generators.items():
        if generator.rate is not None and generator.name in plain:
            rate, power = fmpq(*generator.rate.as_integer_ratio()), field.ring.gen(k)
            x = rate * field.ring.gen(plain[generator.name])
            above = [has_sign(gap, POSITIVE) for gap in (power - 1 - x, 1 - power * (1 - x))]
            yield any_of([all_of([has_sign(x, ZERO), has_sign(power - 1, ZERO)]), all_of(above)])


def given(field: FunctionField) -> Formula:
    """What is taken as known of the variables that stand for roots and exponentials."""
    minimal = field.numbers.root.minimal_polynomial(field.ring.gen(0))
    is_root = not field.theta or has_sign(minimal, ZERO)
    return all_of([*enclosures(field), *tangents(field), is_root])


class Cover(NamedTuple):
    """A region, some parts, and a deduction that no point of the region is outside them all."""

    field: FunctionField
    region: Formula
    parts: list[Formula]
    missed: Formula = False
    deduction: Deduction = Deduction({})


def cover(stated: Region, cases: Sequence[Subcase]) -> Cover:
    """The check at the exit. Raises `UndecidedError` unless the cases cover the stated region."""
    if len(cases) == 1 and cases[0].region is stated:
        return Cover(field := function_field(stated), inside(stated, field), [True])
    wanted = [stated, *dict.fromkeys(region for case in cases for region in case.defaults)]
    regions = [case.region for case in cases]
    field = FunctionField(x for region in wanted + regions for x in region.field.expressions)
    whole = all_of(inside(region, field) for region in wanted)
    parts = [all_of([inside(region, field), *_solutions(region, field)]) for region in regions]
    missed = all_of([whole, given(field), *map(negation, parts)])
    if (deduction := Prover(field, lambda _: True).refute(missed)) is None:
        raise UndecidedError("the cases that were decided may not cover the stated region")
    return Cover(field, whole, parts, missed, deduction)


def _solutions(region: Region, field: FunctionField) -> Iterator[Formula]:
    """That each variable of the field which a region has solved for has its value."""
    translator = Translator(field, {})
    for variable in field.expressions:
        if (value := substituted(variable, region.eliminated)) is not variable:
            yield translator.comparison(variable, value, ZERO)
    yield from translator.needs
