"""A claim about a model or a chain, read as conditions on polynomials in its parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeAlias

import sympy
from sympy.logic.boolalg import Boolean, BooleanAtom

from exactgibbs.algebra.fields.rational_functions import FunctionField
from exactgibbs.algebra.formulas import substituted
from exactgibbs.algebra.positivity.sign_formulas import (
    Formula,
    all_of,
    any_of,
    has_sign,
    holds,
    negation,
)
from exactgibbs.algebra.positivity.translation import SignCondition, Translator, leaves
from exactgibbs.algebra.regions.assumptions import Assumptions
from exactgibbs.algebra.regions.constraints import (
    NONZERO,
    Constraint,
    Decision,
    SideCondition,
    collect_side_conditions,
    simplified,
)
from exactgibbs.algebra.regions.region import EVERYWHERE, Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import limits, seconds_left, timed
from exactgibbs.errors import (
    InputError,
    NeedsValuesError,
    NoAnswerError,
    TooLargeError,
    UndecidedError,
    excerpt,
)
from exactgibbs.gibbs.subjects import Subject, restricted
from exactgibbs.proofs.cases import (
    StatedRegion,
    Subcase,
    enclosures,
    function_field,
    inside,
    names_with_ends,
    stated_region,
    tangents,
    with_ends,
)
from exactgibbs.proofs.claim_text import read_claim, require_no_questions
from exactgibbs.search.records import (
    NeedsFreeParametersError,
    Record,
    Run,
    RunSegment,
    within_budget,
)
from exactgibbs.search.sealed import as_boolean
from exactgibbs.search.surroundings import answer_of

Claim: TypeAlias = str | Boolean | Callable[[Any], object]
"""Text, a SymPy Boolean, or a function that gives a condition for a model or a chain."""
ValuesByName: TypeAlias = Mapping[str, sympy.Expr]

CLAIM_ERRORS = NoAnswerError, ArithmeticError, TypeError, ValueError
"""What a claim raises where it has no meaning. SymPy has the last two for nan and singularity."""
_SHARE_FOR_READING = 0.8


class UndefinedError(UndecidedError):
    """At the values in hand, a claim divides by zero or takes the root of a negative number."""


@dataclass(frozen=True)
class Conjecture:
    """What the user has asked."""

    claim: Claim
    premise: Claim | None = None
    assume: Assumptions = None

    def region_on(self, subject: Subject | None) -> StatedRegion:
        symbols = []
        if subject is None and self.assume is not None:  # Whether J is only in exp(J) matters.
            records = Record(EVERYWHERE), Record(EVERYWHERE)
            follow(self.claim, None, records[0], "claim")
            follow(self.premise, None, records[1], "premise")
            symbols = _leaves_of(_steps(*records))[0]
        stated = stated_region(subject, self.assume, symbols)
        if subject is not None and str in (type(self.claim), type(self.premise)):
            require_no_questions(stated.region.names - subject._region.names)
        return stated


@dataclass(frozen=True)
class Statement:
    """Throughout a case: where `defined` is true, `premise` and `claim` say what was meant."""

    case: Subcase
    """With any symbols that the claim brings."""
    field: FunctionField
    """Of the formulas."""
    premise: Formula = True
    claim: Formula = False
    defined: Formula = True
    """On the branch that the claim takes, no divisor is zero and no error is raised."""
    branches: tuple[tuple[Formula, str], ...] = ()
    """Where each branch is taken, and the error that it raises, if any."""
    cuts: tuple[Constraint, ...] = ()
    """Where one of these fails, the library may answer otherwise, as in "not reversible"."""
    why_unread: str = ""
    """Why the claim could not be put in formulas. They then mean nothing."""
    needs_symbols: bool = False
    """Whether the claim is about formulas, as a derivative is, and so cannot run on numbers."""
    is_plain: bool = False
    """Whether its functions are known to mean the same on plain numbers."""
    written: Boolean = sympy.true
    """The claim as SymPy has it, with its absolute values and maxima."""
    written_premise: Boolean = sympy.true
    terms: tuple[tuple[sympy.Basic, bool], ...] = ()
    """Each formula and comparison that its functions have held, and whether they always used it."""
    idle_values: tuple[sympy.Basic, ...] = ()
    """Those such as `S.Zero` that its functions read and never use, as a test by `is` does."""
    comparisons: tuple[SignCondition, ...] = ()
    """Its relations, each over one denominator."""

    @classmethod
    def of(cls, case: Subcase, why_unread: str = "") -> Statement:
        """The statement of a claim of which only the case is known."""
        return cls(case, function_field(case.region), why_unread=why_unread)

    @property
    def region(self) -> Region:
        return self.case.region

    @property
    def domain(self) -> Formula:
        """That a point is in the region."""
        return all_of([inside(self.region, self.field), *enclosures(self.field)])

    @property
    def failure(self) -> Formula:
        """What a point must meet if the conjecture is false there, or cannot be relied on."""
        false = all_of([self.premise, negation(self.claim)])
        unreliable = any_of([false, negation(self.defined)])
        return all_of([self.domain, *tangents(self.field), unreliable])

    def is_true_at(self, values: ValuesByName) -> bool:
        """Whether the claim holds or the premise fails. Raises `UndecidedError` if that is open."""
        if self.why_unread:
            raise UndecidedError(self.why_unread)
        own = {name: values.get(name) for name in sorted(self.field.names)}
        if None in own.values():
            raise UndecidedError("it has parameters with no value")
        into = self.region.subs(own)[1] if own else FieldMap.identity(self.field)
        truth = partial(holds, sign_of=lambda polynomial: into.target.sign(into(polynomial)))
        if not truth(self.defined):
            raise UndefinedError("it divides by zero, or takes the root of a negative number")
        return truth(self.claim) or not truth(self.premise)


def read_statement(conjecture: Conjecture, case: Subcase) -> Statement:
    """Run a claim and its premise on one case, and translate what they give.

    >>> chain = eg.MarkovChain([["1 - p", "p"], ["p", "1 - p"]])
    >>> conjecture = Conjecture(lambda chain: max(chain.kemeny_constant(), 2) < 4)
    >>> [case] = conjecture.region_on(chain).cases
    >>> read_statement(conjecture, case).is_true_at({"p": sympy.Rational(1, 9)})
    False
    """
    is_part = bool(case.region.eliminated.keys() - case.implied.keys())
    try:
        return _read(conjecture, case, case.subject, is_part)
    except NeedsFreeParametersError as error:
        why_unread = f"the claim could not be run on symbols: {error}"
    # `diff` and `subs` act on the whole subject. Its formulas hold on all of the generic part.
    assert case.whole is not None
    if not _hold_throughout(case.region, _mapped(case.region, _conditions(case.whole._region))):
        return Statement.of(case, why_unread)
    statement = _read(conjecture, case, case.whole, is_part=False)
    if statement.why_unread or _hold_throughout(statement.region, statement.cuts):
        return statement
    return replace(Statement.of(statement.case, why_unread), cuts=statement.cuts)


def _hold_throughout(region: Region, constraints: Iterable[Constraint]) -> bool:
    has_point = Region(function_field(region)).has_point
    return all(has_point([*region.generic, c.negated()]) is Decision.NO for c in constraints)


def _read(
    conjecture: Conjecture, case: Subcase, subject: Subject | None, is_part: bool
) -> Statement:
    own = case.region if subject is None else subject._region.generic_part
    new_record = partial(Record, own, is_part, is_narrowed=subject is not case.whole)
    subject = None if subject is None else restricted(subject, own)  # A copy remembers no decision.
    records = first, second = [new_record(keeps_errors=not case.is_main) for _ in range(2)]
    supposed = claimed = sympy.true
    why_unread, is_tested, unsettled = "", False, list[SideCondition]()
    try:
        seconds = _SHARE_FOR_READING * seconds_left()
        with limits(seconds=seconds), timed(), collect_side_conditions() as unsettled:
            supposed = follow(conjecture.premise, subject, first, "premise")
            is_tested = supposed is not sympy.false
            claimed = follow(conjecture.claim if is_tested else None, subject, second, "claim")
    except NeedsFreeParametersError:
        raise
    except (NeedsValuesError, TooLargeError, UndecidedError) as error:
        why_unread = f"the claim could not be run on symbols: {error}"
    steps = _steps(*records)
    needed, unreadable = _leaves_of(steps)
    needed += (x for field, _ in unsettled for x in field.expressions)
    case = _with_own_symbols(case, needed, steps)
    statement = replace(
        Statement.of(case, why_unread),
        needs_symbols=first.needs_symbols or second.needs_symbols,
        is_plain=first.is_plain and second.is_plain and is_tested and not why_unread,
        written=claimed,
        written_premise=supposed,
        terms=(*first.terms.items(), *second.terms.items()),
        idle_values=(*first.idle_values, *second.idle_values),
    )
    if why_unread:
        return replace(statement, cuts=tuple(_mapped(case.region, unsettled)))
    try:
        if unreadable:
            raise UndecidedError(f"{excerpt(str(unreadable[0]))} is not algebraic")
        given = _Translation(statement, first, supposed, truth=True)
        failing = _Translation(statement, second, claimed, truth=False)
    except UndecidedError as error:
        return replace(statement, why_unread=f"the claim cannot be put in polynomials: {error}")
    tested = ((all_of([given.formula, path]), error) for path, error in failing.branches)
    return replace(
        statement,
        premise=given.formula,
        claim=negation(failing.formula),
        comparisons=failing.comparisons,
        cuts=(*given.cuts, *failing.cuts),
        defined=all_of([given.defined, any_of([negation(given.formula), failing.defined])]),
        branches=(*given.branches, *tested),
    )


def follow(claim: Claim | None, subject: Subject | None, record: Record, role: str) -> Boolean:
    """Fill the record with the claim's runs, and give what they return."""
    if isinstance(claim, str):
        record.follow(partial(read_claim, claim, subject))
    elif not callable(claim):
        record.first.condition = as_boolean(Run(record), True if claim is None else claim, role)
    elif subject is None:
        raise InputError(f"the {role} is a function, so `over` must say what it is a function of")
    else:
        with within_budget():
            record.follow(partial(_call, claim, subject, role))
    return record.first.result(truth=role == "premise")


def _call(claim: Callable[[Any], object], subject: Subject, role: str, run: Run) -> Boolean:
    result = answer_of(claim, subject, role, run)
    if isinstance(result, BooleanAtom) and not run.record.has_asked and role == "claim":
        raise InputError(
            f"the {role} is {result} without a look at its argument, which says nothing of special "
            "values; work it out from the model or the chain that it is given"
        )
    return result


def _steps(*records: Record) -> list[RunSegment]:
    return [step for record in records for step in record.first.walk()]


def _leaves_of(steps: list[RunSegment]) -> tuple[list[sympy.Expr], list[sympy.Expr]]:
    """What a field must hold for these steps, with all their symbols, and what none can hold."""
    formulas = [step.condition for step in steps if step.condition is not None]
    readable, unreadable = [], []
    for leaf in leaves([*formulas, *(value for step in steps for value, _ in step.needs)]):
        try:
            FunctionField([leaf])
            readable.append(leaf)
        except InputError:
            readable += sorted(leaf.free_symbols, key=str)
            unreadable.append(leaf)
    return readable, unreadable


def _with_own_symbols(case: Subcase, needed: list[sympy.Expr], steps: list[RunSegment]) -> Subcase:
    """A symbol that only the claim names, such as a scan's weight, ranges over its generic values.

    Only constraints on such symbols alone are taken for granted, so no stated value is lost.
    """
    own = case.region
    made = dict.fromkeys(region for step in steps for region in step.regions if region is not own)
    fields = [region.field for region in made]
    fields += [side_condition.field for step in steps for side_condition in step.side_conditions]
    expressions = list(dict.fromkeys([*needed, *(x for f in fields for x in f.expressions)]))
    if own.contains(*(substituted(x, own.eliminated) for x in expressions)):
        return case
    region = own.joined(Region.of([*own.field.expressions, *expressions], within=own))[0]
    field, new = function_field(region), region.names - own.names
    ranges = []
    if new:
        relied_on = _mapped(region, _ranges_of(made))
        for constraint in simplified(field, [*region.generic, *relied_on]):
            names = field.names_of(field.variables(constraint.polynomial))
            ranges += [constraint] if names and names <= new else []
    region = region.assuming(ranges).require_admissible()
    case = case.on(region, region.map_from(own.field))
    return replace(case, defaults=(*case.defaults, Region(field, tuple(ranges))))


def _ranges_of(made: Iterable[Region]) -> Iterator[SideCondition]:
    """An end that one chain's assumptions include is kept, even if another chain lacks it."""
    closed = {region: names_with_ends(region) for region in made}
    for region, own in closed.items():
        stated_elsewhere = set[str]().union(*closed.values()) - own
        for field, constraint in _conditions(with_ends(region)):
            if field.names_of(field.variables(constraint.polynomial)) - stated_elsewhere:
                yield SideCondition(field, constraint)


def _conditions(made: Region) -> Iterator[SideCondition]:
    """The answers of a chain or a law hold where no entry is zero, and none is negative."""
    if isinstance(made.field, FunctionField):
        nonzero = (Constraint(entry, NONZERO) for entry in made.entries)
        yield from (SideCondition(made.field, c) for c in [*nonzero, *made.generic])


def _mapped(region: Region, conditions: Iterable[SideCondition]) -> list[Constraint]:
    map_from, field = cache(region.map_from), function_field(region)
    images = (map_from(own).constraint(constraint) for own, constraint in conditions)
    return [Constraint(field.polynomial(weight), signs) for weight, signs in images]


class _Translation:
    """A claim's runs as conditions on polynomials."""

    def __init__(self, statement: Statement, record: Record, written: Boolean, truth: bool) -> None:
        self._region, self._own, self._truth = statement.region, record.region, truth
        solved = self._region.eliminated
        if any(other.eliminated.keys() - solved.keys() for other in record.regions):
            raise UndecidedError("it makes a chain with equalities of its own")
        self._translator = Translator(statement.field, solved)
        self._with_needs = cache(self._translate)
        self.formula = self._with_needs(written, truth)[0]
        """That the claim has this truth value."""
        self.comparisons = tuple(self._translator.comparisons)
        self.branches: list[tuple[Formula, str]] = []
        self.cuts: list[Constraint] = []
        self.defined = self._defined(record.first, [])

    def _translate(self, condition: Boolean, truth: bool) -> tuple[Formula, Formula]:
        self._translator.needs = []
        return self._translator.formula(condition, truth), all_of(self._translator.needs)

    def _defined(self, step: RunSegment, path: list[Formula]) -> Formula:
        """What a step needs, and what each step after it needs if the claim gets there."""
        if step.outcomes is None:
            self.branches.append((all_of(path), step.error))
        needs = self._needs_of(step)
        if step.condition is None:
            return False
        needs.append(self._with_needs(step.condition, self._truth)[1])
        for outcome, following in enumerate(step.outcomes or ()):
            taken = self._with_needs(step.condition, bool(outcome))[0]
            needs.append(any_of([negation(taken), self._defined(following, [*path, taken])]))
        return all_of(needs)

    def _needs_of(self, step: RunSegment) -> list[Formula]:
        translator = self._translator
        made = (c for other in step.regions if other is not self._own for c in _conditions(other))
        cuts = _mapped(self._region, [*step.side_conditions, *made])
        self.cuts += [cut for cut in cuts if cut not in self.cuts]
        translator.needs = []
        needs = [translator.comparison(value, sympy.S.Zero, signs) for value, signs in step.needs]
        return [*needs, *(has_sign(*cut) for cut in cuts), *translator.needs]


def truth_on_numbers(written: Boolean, record: Record) -> bool:
    """The result of a run on numbers. Raises `UndecidedError` if it is undefined."""
    steps = _steps(record)
    has_conditions = record.first.needs or record.first.side_conditions
    if isinstance(written, BooleanAtom) and len(steps) == 1 and not has_conditions:
        return bool(written)
    needed, unreadable = _leaves_of(steps)
    if any(leaf.is_real is False for leaf in unreadable):
        raise UndefinedError("it takes the root of a negative number")
    if unreadable:
        raise UndecidedError("it is not algebraic")
    statement = Statement.of(_with_own_symbols(Subcase(record.region), needed, steps))
    found = _Translation(statement, record, written, truth=True)
    return replace(statement, claim=found.formula, defined=found.defined).is_true_at({})
