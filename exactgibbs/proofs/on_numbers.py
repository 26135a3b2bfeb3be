"""Running a claim at exact values: to confirm a counterexample, and to check a result."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import combinations

import sympy

from exactgibbs.algebra.formulas import name_of, substituted
from exactgibbs.algebra.positivity.prover import Prover
from exactgibbs.algebra.positivity.sign_formulas import Formula, all_of, holds_at
from exactgibbs.algebra.positivity.translation import Translator
from exactgibbs.algebra.regions.conditions import values_at
from exactgibbs.algebra.regions.constraints import ZERO
from exactgibbs.algebra.regions.points import Point
from exactgibbs.branches import TooManyBranchesError
from exactgibbs.budget import seconds_left, within
from exactgibbs.display import brief
from exactgibbs.errors import ExactGibbsError, FaultError, InputError, NoAnswerError, UndecidedError
from exactgibbs.gibbs.subjects import Subject, restricted
from exactgibbs.proofs.cases import Subcase
from exactgibbs.proofs.statements import (
    CLAIM_ERRORS,
    Claim,
    Conjecture,
    Statement,
    UndefinedError,
    ValuesByName,
    follow,
    read_statement,
    truth_on_numbers,
)
from exactgibbs.search.records import (
    NeedsFreeParametersError,
    NeedsNumbersError,
    Record,
    Run,
    within_budget,
)
from exactgibbs.search.sealed import as_boolean

_SECONDS_ON_FORMULAS = 5
_USUAL_POINTS = 12
_SECONDS_FOR_CHECKS = 2
_SECONDS_FOR_MORE_CHECKS = 0.3
_SECONDS_FOR_A_POINT = 0.3
_SPECIAL_VALUES = sympy.S.Zero, sympy.S.One, sympy.S.Half, sympy.S.NegativeOne, sympy.Integer(2)
"""SymPy has one object for each of the first four, and a type for the other whole numbers."""


def with_values(subject: Subject, values: ValuesByName) -> Subject:
    """The subject at those of the values that are its own."""
    if not subject.parameters:
        return subject
    return subject.subs({symbol: values[name_of(symbol)] for symbol in subject.parameters})


def _at(subject: Subject, values: ValuesByName) -> Subject:
    """The subject at some values, which it also gives to the claim's own symbols."""
    numbers = with_values(subject, values)
    return restricted(numbers, replace(numbers._region, eliminated=dict(values)))


def holds_on_numbers(claim: Claim, subject: Subject, values: ValuesByName, is_plain: bool) -> bool:
    """Run a claim on the subject at some values. Raises `UndecidedError` if it is undefined there.

    A function gets the plain model or chain, with nothing sealed, if that means the same.
    """
    is_rational = all(value.is_Rational for value in values.values())
    if not (is_plain and is_rational and callable(claim)):
        truth, record = sealed_run(claim, subject, values)
        if not (record.is_plain and callable(claim)):
            return truth
    with nullcontext() if is_plain else within_budget():  # Else it has ended on every branch.
        return _plain_run(claim, subject, values)


def _plain_run(claim: Claim, subject: Subject, values: ValuesByName) -> bool:
    assert callable(claim)
    numbers = _at(subject, values)
    run = Run(record := Record(numbers._region))
    record.first.condition = run.alone(lambda: as_boolean(run, claim(numbers)))
    return truth_on_numbers(record.first.condition, record)


def is_true_in_python(claim: Claim, case: Subcase, values: ValuesByName) -> bool:
    """A function can be true although it divides by zero, as SymPy's 1/0 raises no error."""
    if callable(claim) and case.subject is not None:
        with suppress(*CLAIM_ERRORS):
            return _plain_run(claim, case.subject, values)
        with suppress(*CLAIM_ERRORS):  # It may catch the error that a term raises.
            numbers = _at(case.subject, values)
            record = Record(numbers._region, is_part=True)
            return follow(claim, numbers, record, "premise") is sympy.true
    return False


def sealed_run(
    claim: Claim, subject: Subject, values: ValuesByName, with_identity: bool = True
) -> tuple[bool, Record]:
    """Run a claim at some values as it is run on symbols. There `is` finds no two terms alike."""
    numbers = _at(subject, values)

    def run(takes_any_object: bool) -> tuple[bool, Record]:
        record = Record(numbers._region, is_part=True, takes_any_object=takes_any_object)
        record.shared = {} if with_identity else None
        return truth_on_numbers(follow(claim, numbers, record, "premise"), record), record

    try:
        return run(takes_any_object=False)
    except NeedsNumbersError:
        return run(takes_any_object=True)


def _tests_identity(functions: Iterable[Claim], case: Subcase, values: ValuesByName) -> bool:
    """Whether a function goes another way if equal numbers are one object, as only `is` can."""
    for function in functions:
        assert case.subject is not None
        with suppress(*CLAIM_ERRORS):
            truth, alike = sealed_run(function, case.subject, values)
            again, apart = sealed_run(function, case.subject, values, with_identity=False)
            if again != truth or len(apart.held) != len(alike.held):
                return True
    return False


def is_about_formulas(claim: Claim | None, subject: Subject, values: ValuesByName) -> bool:
    """Whether a function that takes numbers out of terms means something else on their formulas.

    Its failure on numbers then shows nothing: on those `diff(log(x), p)` is 0. The two meanings are
    compared just beside the values, where no formula is likely to be special.
    """
    if not callable(claim):
        return False
    beside = {
        name: x + sympy.Rational(1, 10_007 * 7**k) for k, (name, x) in enumerate(values.items())
    }
    with within(_SECONDS_ON_FORMULAS), suppress(Exception):  # On formulas it may raise anything.
        record = sealed_run(claim, subject, beside)[1]
        if record.has_opened:
            with within_budget():
                expected = substituted(as_boolean(Run(record), claim(subject)), beside)
            return bool(expected) != holds_on_numbers(claim, subject, beside, is_plain=False)
    return False


def values_of(statement: Statement, point: Point) -> dict[str, sympy.Expr]:
    """Those of all the parameters at a point, also of those that have been solved for."""
    values = values_at(statement.field, point)
    eliminated = statement.region.eliminated
    return values | {name: substituted(formula, values) for name, formula in eliminated.items()}


def place(values: ValuesByName) -> str:
    return ", ".join(f"{name} = {brief(value)}" for name, value in values.items()) or "every value"


def sample_points(statement: Statement, count: int) -> Iterator[Point]:
    """Exact points of the region: the centre, small fractions, and some near corners."""
    field, domain, seen = statement.field, statement.domain, []
    for point in Prover(field, lambda _: False).samples(domain, count if field.parameters else 0):
        seconds_left()
        if point not in seen and holds_at(domain, field, point):
            seen.append(point)
            yield point


class _SpecialPoints:
    """Finds a point of a statement's region for each of some formulas, if one is soon found."""

    def __init__(self, statement: Statement) -> None:
        self._field, self._domain = statement.field, statement.domain
        self.possible: list[Formula] = []
        """The formulas that had one."""

    def where(self, formulas: Iterable[Formula]) -> Iterator[Point]:
        for formula in formulas:
            found = []
            with within(_SECONDS_FOR_A_POINT):
                found = Prover(self._field, lambda _: True).points(all_of([self._domain, formula]))
            self.possible += [formula] if found else []
            yield from found

    def of_pairs(self) -> Iterator[Point]:
        yield from self.where(map(all_of, combinations(self.possible, 2)))


def _special_values(statement: Statement, used: bool) -> Iterator[Formula]:
    """That a term has a special value, or that a comparison is true, false or a tie."""
    translator = Translator(statement.field, statement.region.eliminated)
    for term in (
        term for term, is_used in statement.terms if is_used == used and term.free_symbols
    ):
        with suppress(InputError, KeyError, ZeroDivisionError):  # It is not in the field.
            if isinstance(term, sympy.Expr):
                yield from (translator.comparison(term, x, ZERO) for x in _SPECIAL_VALUES)
                continue
            yield from (translator.formula(term, truth) for truth in (True, False))
            if isinstance(term, sympy.Rel):
                yield translator.comparison(term.lhs, term.rhs, ZERO)


def first_disagreement(
    conjecture: Conjecture, statement: Statement, disagrees: Callable[[ValuesByName], bool]
) -> Point | None:
    """A second line of defence: a point at which a run on numbers contradicts a result.

    It tries a point of each branch, and points at which a test by `is` or `type` would show. A term
    that was held and never used has most likely been tested so, and gets the most time. Raises
    `UndecidedError` if such a test is seen, even where it changes no result.
    """
    point = None if statement.needs_symbols else _search(conjecture, statement, disagrees)
    if point is None and statement.idle_values:
        raise UndecidedError(
            f"it reads SymPy's {statement.idle_values[0]} and never uses it, as in a test by `is` "
            "or `type`; write ==, or leave the value out"
        )
    return point


def _search(
    conjecture: Conjecture, statement: Statement, disagrees: Callable[[ValuesByName], bool]
) -> Point | None:
    count = min(len(statement.field.parameters) + 1, _USUAL_POINTS)
    functions = [each for each in (conjecture.premise, conjecture.claim) if callable(each)]
    has_unused = not all(is_used for _, is_used in statement.terms)
    branches = (path for path, _ in statement.branches if functions and path is not True)
    unused, others = _SpecialPoints(statement), _SpecialPoints(statement)
    rounds = [
        (sample_points(statement, count), _SECONDS_FOR_CHECKS),
        (unused.where(_special_values(statement, used=False)), _SECONDS_FOR_CHECKS),
        (others.where(branches), _SECONDS_FOR_CHECKS),
        (others.where(_special_values(statement, used=True)), _SECONDS_FOR_MORE_CHECKS),
        (unused.of_pairs(), _SECONDS_FOR_MORE_CHECKS),
    ]
    seen, tested_at = [], None
    for points, seconds in rounds:
        with within(seconds):
            for point in (point for point in points if point not in seen):
                seen.append(point)
                if disagrees(values := values_of(statement, point)):
                    return point
                if has_unused and _tests_identity(functions, statement.case, values):
                    tested_at = tested_at or values
    if tested_at is not None:
        raise UndecidedError(f"at {place(tested_at)} it tests a number by `is` or `type`; write ==")
    return None


def fault_at(values: ValuesByName) -> FaultError:
    return FaultError(
        f"at {place(values)} the claim gives another answer than it gave on symbols, so nothing "
        "is proved; if it tests a number with `is` or `type`, write ==, and otherwise please "
        "report this"
    )


def fails_at(conjecture: Conjecture, statement: Statement, values: ValuesByName) -> bool:
    """Whether these values are in the region, and the claim is false when it is run on them."""
    try:
        if own := {name: values[name] for name in sorted(statement.region.field.names)}:
            statement.region.subs(own)
        if statement.case.subject is None or statement.needs_symbols:
            return not statement.is_true_at(values)
    except ExactGibbsError:
        return False
    holds = partial(_holds_at, statement, values)
    try:
        return holds(conjecture.premise) and not holds(conjecture.claim)
    except TooManyBranchesError:
        raise
    except CLAIM_ERRORS:
        return False


def _holds_at(statement: Statement, values: ValuesByName, claim: Claim | None) -> bool:
    if claim is None:
        return True
    if (subject := statement.case.subject) is not None:
        with suppress(NeedsFreeParametersError):
            return holds_on_numbers(claim, subject, values, statement.is_plain)
    return read_statement(Conjecture(claim), statement.case).is_true_at(values)


def why_undefined(conjecture: Conjecture, statement: Statement, values: ValuesByName) -> str:
    """Why the claim has no meaning at values that meet its premise. Empty if it may have one."""
    case, has_premise = statement.case, False
    if is_true_in_python(conjecture.claim, case, values):
        return ""
    try:
        if has_premise := _holds_at(statement, values, conjecture.premise):
            _holds_at(replace(statement, is_plain=False), values, conjecture.claim)
    except (UndefinedError, ArithmeticError) as error:
        return str(error) if has_premise and not statement.needs_symbols else ""
    except InputError as error:  # It makes a chain that is none. Its own symbols may lack a range.
        has_own = case.whole is None or values.keys() - case.whole._region.names
        is_expected = has_premise and statement.cuts and not has_own
        return str(error) if is_expected and not isinstance(error, NoAnswerError) else ""
    except CLAIM_ERRORS:
        pass
    return ""
