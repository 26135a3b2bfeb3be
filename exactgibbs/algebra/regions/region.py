"""The parameter values that a model or a chain allows.

The *admissible* region is where every entry is defined and non-negative and the assumptions hold.
In its *generic* part, each entry that is not identically zero is positive. The rest is *boundary*.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache

import sympy
from flint import fmpq_mpoly
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.fields.field import RATIONALS, Element, Field, Weight, times
from exactgibbs.algebra.fields.polynomials import rational_factors
from exactgibbs.algebra.fields.rational_functions import FunctionField, field_of
from exactgibbs.algebra.formulas import (
    CHOICES,
    condition_of,
    guarded,
    has_part,
    names_in,
    plain,
    substituted,
)
from exactgibbs.algebra.parsing.numbers import Cell
from exactgibbs.algebra.regions import assumptions as reading
from exactgibbs.algebra.regions.assumptions import Assumptions, SignedDifference
from exactgibbs.algebra.regions.assumptions import Values as Values
from exactgibbs.algebra.regions.conditions import as_condition, as_equations, as_inequality
from exactgibbs.algebra.regions.constraints import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Constraint,
    Decision,
    Signs,
    distinct,
    evident_sign,
    factor_signs,
    independent_groups,
    positive_variables,
    provided_that,
    simplified,
)
from exactgibbs.algebra.regions.points import find_point
from exactgibbs.algebra.regions.substitution import Eliminated, FieldMap, eliminate, without
from exactgibbs.budget import timed
from exactgibbs.errors import (
    GIVE_VALUES,
    InputError,
    OutsideRegionError,
    Remedy,
    UndecidedError,
    advice,
    excerpt,
)
from exactgibbs.plumbing import cached_property

_NOT_PLAIN = sympy.Piecewise, *CHOICES
_SUBSTITUTE_FIRST = "put the values in the model or chain that this was derived from"


@dataclass(frozen=True, eq=False)
class Region:
    """A field, and the constraints on its parameters."""

    field: Field
    assumptions: tuple[Constraint, ...] = ()
    entries: tuple[Weight, ...] = ()
    """A polynomial with the sign of each entry that holds a parameter."""
    eliminated: Eliminated = dataclasses.field(default_factory=dict)
    """The names that equalities have removed from the field. Later input may still use them."""
    guard: Boolean = sympy.true
    """Every answer carries it: the guards of earlier answers among the entries or arguments, and
    whatever has been `excluded`."""

    def __reduce__(self) -> tuple[object, ...]:
        """Without the conditions that it has written, which SymPy would evaluate on loading."""
        return Region, (self.field, self.assumptions, self.entries, self.eliminated, self.guard)

    # Reading

    @classmethod
    def of(
        cls,
        expressions: Sequence[sympy.Expr],
        assume: Assumptions = None,
        *,
        nonnegative: bool = False,
        within: Region | None = None,
    ) -> Region:
        """Where the expressions are defined, and the assumptions and their symbols' own hold.

        The result's `element` converts each of them. To decide a `min` or a `max` it may use that
        they are `nonnegative`, and the region that they are read `within`, whose equalities apply.
        """
        known = within.eliminated if within else {}
        field, comparisons, eliminated = reading.conditions_on(expressions, assume, known)
        if field is RATIONALS and not (eliminated or comparisons):
            return EVERYWHERE
        if within:
            note_parameters(field.names)
        answers = (each for each in expressions if has_part(each, sympy.Piecewise))
        guard = substituted(sympy.And(*map(condition_of, answers)), eliminated)
        region = cls(field, eliminated=eliminated, guard=guard)
        formulas = [*expressions, *(side for side, _ in comparisons)]
        if not any(has_part(formula, CHOICES) for formula in formulas):
            return region._meeting(comparisons)
        region = region._meeting(c for c in comparisons if not has_part(c[0], CHOICES))
        if within:
            region = region.joined(within)[0]
        if nonnegative:
            rewritten = (without(eliminated, expression) for expression in expressions)
            settled = (expression for expression in rewritten if not has_part(expression, CHOICES))
            region = region.with_entries(map(region.element, settled))
        return region._meeting(c for c in comparisons if has_part(c[0], CHOICES))

    def _meeting(self, comparisons: Iterable[SignedDifference]) -> Region:
        constraints = [(self.signed(self.element(side)), signs) for side, signs in comparisons]
        if not self.eliminated and any(signs == NONZERO and not x for x, signs in constraints):
            raise InputError("division by zero")
        return self.assuming(constraints)

    def element(self, cell: Cell) -> Element:
        """The element that a cell stands for here, once it is `rewritten`."""
        if isinstance(cell, sympy.Expr) and (self.eliminated or has_part(cell, _NOT_PLAIN)):
            cell = self.rewritten(cell)
        return self.field.element(cell)

    def answer(self, formula: sympy.Expr) -> sympy.Expr:
        """A formula as users get it. Each that leaves the library goes through here."""
        return guarded(formula, self.guard)

    def number(self, element: Element) -> sympy.Expr:
        """An element as an answer."""
        return self.answer(self.field.to_sympy(element))

    def rewritten(self, expression: sympy.Expr) -> sympy.Expr:
        """A formula without guards or eliminated names, and with `min`, `max` and `abs` decided.

        Raises `InputError` for one that is not the same formula at all admissible values.

        >>> p, q = sympy.symbols("p q")
        >>> Region.of([p], ["q = 1 - p", "p < 1/2"]).rewritten(q * sympy.Min(p, q))
        p*(1 - p)
        """
        expression = without(self.eliminated, plain(expression))
        return expression.replace(lambda part: isinstance(part, CHOICES), self._chosen)

    def _chosen(self, choice: sympy.Expr) -> sympy.Expr:
        options = reading.options(choice)
        region = self if self.contains(*options) else self.joined(Region.of(options))[0]
        values = list(map(region.field.element, options))
        better = -1 if isinstance(choice, sympy.Min) else 1
        for option, value in zip(options, values, strict=True):
            gains = (region.signed((other - value) * better) for other in values)
            if all(region.rules_out(gain, POSITIVE) for gain in gains):
                return option
        case = excerpt(f"{options[0].doit()} <= {options[1].doit()}", 200)
        raise InputError(
            f"the assumptions do not decide {excerpt(str(choice.doit(deep=False)))}; "
            f"assume one case at a time, such as {case!r}"
        )

    def contains(self, *expressions: sympy.Expr) -> bool:
        """Whether the field holds these expressions as it is."""
        known = self.field.expressions
        return field_of([*known, *expressions]).expressions == field_of(known).expressions

    def signed(self, element: Element) -> Weight:
        """A weight with the element's sign."""
        return self.field.reduce(times(element.numerator, element.denominator))

    def assuming(self, constraints: Iterable[tuple[Weight, Signs]]) -> Region:
        """This region with more assumptions. One that holds nowhere at all is an error."""
        kept = list(self.assumptions)
        for weight, signs in constraints:
            if self.varies(weight):
                kept.append(Constraint(weight, signs))
            elif self.field.sign_of(weight) not in signs:
                raise OutsideRegionError("no parameter values meet the assumptions")
        unique = {(str(each.polynomial), each.signs): each for each in kept}
        return replace(self, assumptions=tuple(unique.values()))

    def excluding(self, weights: Iterable[Weight]) -> Region:
        """This region without the zeros of some weights, against which answers are then guarded."""
        varying = distinct(filter(self.varies, weights))
        if (condition := where_nonzero(self, varying)) is sympy.true:
            return self
        narrowed = self.assuming((weight, NONZERO) for weight in varying)
        return replace(narrowed, guard=self.guard & condition)

    def with_entries(self, entries: Iterable[Element]) -> Region:
        """This region, cut down to where the entries are not negative."""
        signed = map(self.signed, entries)
        polynomials = distinct([*self.entries, *filter(self.varies, signed)])
        return replace(self, entries=tuple(polynomials))

    def varies(self, weight: Weight) -> bool:
        """Whether a weight holds a parameter."""
        return bool(self.field.variables(weight))

    # Its parts

    @property
    def names(self) -> set[str]:
        """Those of its parameters, and those that equalities have eliminated."""
        return self.field.names | self.eliminated.keys()

    @property
    def admissible(self) -> list[Constraint]:
        return [*self.assumptions, *(Constraint(entry, NONNEGATIVE) for entry in self.entries)]

    @property
    def generic(self) -> list[Constraint]:
        return [*self.assumptions, *(Constraint(entry, POSITIVE) for entry in self.entries)]

    @cached_property
    def generic_part(self) -> Region:
        return replace(self, assumptions=tuple(self.generic), entries=()) if self.entries else self

    @cached_property
    def valid_where(self) -> Boolean:
        """The generic part, as a SymPy Boolean."""
        return as_condition(self.field, self.generic)

    @cached_property
    def admissible_where(self) -> Boolean:
        """The admissible region, as a SymPy Boolean."""
        return as_condition(self.field, self.admissible)

    # Decisions

    def has_point(self, constraints: Sequence[Constraint]) -> Decision:
        """Whether some values of the parameters meet these constraints, which need not be ours."""
        field = self.field
        if not isinstance(field, FunctionField):
            found = all(field.sign_of(w) in signs for w, signs in constraints)
            return Decision.YES if found else Decision.NO
        try:
            with timed():
                return Decision.NO if find_point(field, constraints) is None else Decision.YES
        except UndecidedError:
            return Decision.UNDECIDED

    def rules_out(self, weight: Weight, signs: Signs) -> bool:
        """Whether it is proved that a weight has none of these signs at any admissible value."""
        if not self.varies(weight):
            return self.field.sign_of(weight) not in signs
        return self.has_point([*self.admissible, Constraint(weight, signs)]) is Decision.NO

    @cached_property
    def lacks_generic_part(self) -> bool:
        """Whether the generic part is proved to be empty."""
        return self.has_point(self.generic) is Decision.NO

    @cached_property
    def lacks_boundary(self) -> bool:
        """Whether it is proved that no entry vanishes at an admissible value."""
        return not any(map(self.may_vanish, self.entries))

    def may_vanish(self, weight: Weight) -> bool:
        """False only if it is proved that a weight is zero at no admissible value."""
        field = self.field
        if not isinstance(field, FunctionField) or not self.varies(weight):
            return not weight
        if evident_sign(field, field.polynomial(weight), self._positive):
            return False
        rest, known = field.polynomial(weight), self._decided_factors
        for factor, vanishes in list(known.values()):  # Dividing is far quicker than factoring.
            if not rest.is_constant() and not (division := divmod(rest, factor))[1]:
                if vanishes:
                    return True
                rest = division[0]
        for factor, _ in rational_factors(rest)[1]:
            if str(factor) not in known:
                is_plain = self.has_point([*self._linear, Constraint(factor, ZERO)]) is Decision.NO
                known[str(factor)] = factor, not (is_plain or self.rules_out(factor, ZERO))
            if known[str(factor)][1]:
                return True
        return False

    @cached_property
    def _linear(self) -> list[Constraint]:
        return [c for c in self.admissible if c.polynomial.total_degree() == 1]

    @cached_property
    def _positive(self) -> set[int]:
        assert isinstance(self.field, FunctionField)
        return positive_variables(self.field, self._linear)

    @cached_property
    def _decided_factors(self) -> dict[str, tuple[fmpq_mpoly, bool]]:
        """Polynomials, and whether each may vanish. At first, those that evidently cannot."""
        assert isinstance(self.field, FunctionField)
        factors = factor_signs(self.field, self._linear)
        return {str(factor): (factor, False) for factor, signs in factors if 0 not in signs}

    def require_admissible(self) -> Region:
        """This region, unless it is proved to be empty."""
        if self.lacks_generic_part and self.has_point(self.admissible) is Decision.NO:
            conflict = self.admissible
            for constraint in conflict[::-1] if len(conflict) < 100 else []:
                rest = [other for other in conflict if other is not constraint]
                if self.has_point(rest) is Decision.NO:
                    conflict = rest
            written = ", ".join(excerpt(str(as_inequality(self.field, c))) for c in conflict[:6])
            raise OutsideRegionError(
                "no parameter values make every entry defined and non-negative and meet the "
                f"assumptions: they need {written}"
            )
        return self

    def require_generic_part(self) -> None:
        """Refuse a question that is asked of the generic part, when that is empty."""
        if self.entries and self.lacks_generic_part:
            raise OutsideRegionError(
                f"some entry is zero at every admissible value ({self.admissible_where})"
                + advice(GIVE_VALUES, Remedy("use boundary_cases()", "use --show boundary"))
            )

    def vanishes(self, weight: Weight) -> bool:
        """Whether a weight is zero throughout the generic part. A "no" leaves a side condition."""
        field = self.field
        weight = field.reduce(weight)
        if not weight or not isinstance(field, FunctionField):
            return not weight
        nonzero = Constraint(field.polynomial(weight), NONZERO)
        if self._is_thin:
            equations = (c.polynomial for c in self.assumptions if c.signs == ZERO)
            if any(field.is_multiple(weight, equation) for equation in equations):
                return True
            with timed():
                if find_point(field, [*self.generic, nonzero]) is None:
                    return True
        provided_that(field, nonzero)
        return False

    def holds(self, element: Element, signs: Signs) -> bool:
        """Whether an element has one of these signs throughout the generic part.

        A "no" leaves a side condition. Raises `UndecidedError` if the budget runs out.
        """
        field, weight = self.field, self.signed(element)
        if not isinstance(field, FunctionField) or not field.variables(weight):
            return field.sign_of(weight) in signs
        failing = Constraint(weight, signs).negated()
        with timed():
            if find_point(field, [*self.generic, failing]) is None:
                return True
        provided_that(field, failing)
        return False

    @cached_property
    def _is_thin(self) -> bool:
        """Whether the generic part may hold no open set, so that non-zero weights can vanish."""
        closed = [c for c in self.assumptions if 0 in c.signs]
        if any(c.signs == ZERO for c in closed):
            return True
        inside = [Constraint(polynomial, signs - ZERO) for polynomial, signs in self.generic]
        return bool(closed) and self.has_point(inside) is not Decision.YES

    def absolute(self, element: Element) -> tuple[Element, sympy.Expr]:
        """The absolute value on the whole region, as an element plus, if it must be, an `Abs`."""
        for sign in (1, -1):
            if self.rules_out(-sign * self.signed(element), POSITIVE):
                return element * sign, sympy.S.Zero
        return element * 0, sympy.Abs(self.field.to_sympy(element), evaluate=False)

    # Other regions

    def joined(self, other: Region) -> tuple[Region, FieldMap, FieldMap]:
        """Where both regions hold, in a field that holds both, and the maps into it."""
        eliminated = self.eliminated
        if other.eliminated and other.eliminated != eliminated:
            theirs = ((sympy.Symbol(name), value) for name, value in other.eliminated.items())
            eliminated = eliminate(theirs, eliminated)
        images = [part._images(eliminated) for part in (self, other)]
        if other is self or (other.field is RATIONALS and eliminated is self.eliminated):
            region = self
        elif self.field is RATIONALS and eliminated == other.eliminated:
            region = other
        else:
            same = self.field is other.field and not eliminated
            field = self.field if same else field_of([*images[0], *images[1]])
            guard = substituted(self.guard & other.guard, eliminated)
            region = Region(field, eliminated=eliminated, guard=guard)
            for part, own in zip((self, other), images, strict=True):
                region = region._receiving(part, FieldMap.into(part.field, field, own))
            region.require_admissible()
        mine = FieldMap.into(self.field, region.field, images[0])
        return region, mine, FieldMap.into(other.field, region.field, images[1])

    def map_from(self, field: Field) -> FieldMap:
        """The map into this region from the field of one that has been joined into it."""
        images = (substituted(expression, self.eliminated) for expression in field.expressions)
        return FieldMap.into(field, self.field, images)

    def _images(self, values: Eliminated) -> list[sympy.Expr]:
        """What the variables of the field become when parameters take these values."""
        return [substituted(expression, values) for expression in self.field.expressions]

    def _receiving(self, other: Region, field_map: FieldMap) -> Region:
        region = self.assuming(map(field_map.constraint, other.assumptions))
        return region.with_entries(map(field_map, other.entries))

    def subs(self, values: Values, keep_names: bool = False) -> tuple[Region, FieldMap]:
        """The region left when parameters take these values, and the map that puts them in.

        With `keep_names` those parameters count as eliminated, so formulas may still use them.
        """
        names = self.field.names
        given = reading.read_values(values, self.names)
        direct = {name: value for name, value in given.items() if name in names}
        if indirect := sorted(given.keys() - names):
            equalities = [(substituted(self.eliminated[n], direct), given[n]) for n in indirect]
            try:
                direct |= eliminate(equalities, {}, among=names - direct.keys())
            except OutsideRegionError:
                needed = ", ".join(f"{n} = {excerpt(str(self.eliminated[n]))}" for n in indirect)
                raise OutsideRegionError(f"these values contradict {needed}") from None
        images = self._images(direct)
        arguments = [log.args[0] for value in direct.values() for log in value.atoms(sympy.log)]
        region = Region.of([*images, *arguments])._meeting((x, POSITIVE) for x in arguments)
        field_map = FieldMap(self.field, region.field, list(map(region.element, images)))
        guard = region.guard & substituted(self.guard, direct)
        for constraint in self.admissible:
            weight, signs = field_map.constraint(constraint)
            if not region.varies(weight) and region.field.sign_of(weight) not in signs:
                place = ", ".join(f"{name} = {excerpt(str(v))}" for name, v in given.items())
                needed = excerpt(str(as_inequality(self.field, constraint)), 200)
                needed += advice(_SUBSTITUTE_FIRST) if guard is sympy.false else ""
                raise OutsideRegionError(f"{place} is outside the region, which needs {needed}")
        revived = names_in(*images)
        known = {**self.eliminated, **{name: sympy.Symbol(name) for name in direct if keep_names}}
        kept = {n: substituted(v, direct) for n, v in known.items() if n not in revived}
        region = replace(region._receiving(self, field_map), eliminated=kept, guard=guard)
        return region.require_admissible(), field_map

    def subs_in_answers(self, values: Values) -> Callable[[sympy.Expr], sympy.Expr]:
        """What substitutes into an answer. That keeps its guard, and gains one for any divisor
        that the new values cancel, as q = p does in p / (p + q)."""
        region, field_map = self.subs(values)
        carried = cache(lambda guard: replace(self, guard=guard).subs(values)[0].guard)

        def substitute(answer: sympy.Expr) -> sympy.Expr:
            formula, condition = plain(answer), sympy.true
            if region.field.parameters:
                condition = carried(condition_of(answer))
            if formula is not sympy.oo:
                element = self.field.element(formula)
                bottom = field_map(element.denominator)
                formula = region.field.to_sympy(field_map(element.numerator) / bottom)
                if region.varies(bottom.numerator):
                    left = region.field.element(formula).denominator
                    cancelled = region.field.quotient(bottom.numerator, left).numerator
                    condition &= where_nonzero(region, [cancelled])
            return region.answer(guarded(formula, condition))

        return substitute

    def inequalities(self, weights: Iterable[Weight]) -> list[Boolean]:
        """The assumptions that bear on these weights, as SymPy relations, for saving."""
        field = self.field
        if not isinstance(field, FunctionField):
            return []
        names = field.names_of(k for weight in weights for k in field.variables(weight))
        groups = independent_groups(field, simplified(field, self.assumptions))
        bearing = (c for used, group in groups if used & names for c in group)
        solved = {name: x for name, x in self.eliminated.items() if names_in(x) & names}
        return [*(as_inequality(field, c) for c in bearing), *as_equations(solved)]


EVERYWHERE = Region(RATIONALS)
"""The region of everything that has only rational entries."""
parameters_read: ContextVar[set[str] | None] = ContextVar("parameters_read", default=None)
"""While it is set, it gets the parameters of each argument that the library reads."""


def note_parameters(names: Iterable[str]) -> None:
    if (names_seen := parameters_read.get()) is not None:
        names_seen.update(names)


def where_nonzero(region: Region, weights: Iterable[Weight]) -> Boolean:
    """It names only those weights that may vanish at an admissible value."""
    varying = distinct(filter(region.varies, weights))
    may_vanish = [Constraint(w, NONZERO) for w in varying if not region.rules_out(w, ZERO)]
    return as_condition(region.field, may_vanish) if may_vanish else sympy.true
