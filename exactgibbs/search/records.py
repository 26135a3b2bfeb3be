"""The record of a claim's runs on symbols: a tree of truth tests, and what each branch needs.

A claim in Python is run once for each outcome of its truth tests. A claim in text has no tests,
and its tree is one step.
"""

from __future__ import annotations

import ctypes
import math
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

import sympy
from flint import acb, arb, ctx
from sympy.logic.boolalg import Boolean, BooleanAtom

from exactgibbs.algebra.fields.rational_functions import FunctionField, field_of
from exactgibbs.algebra.formulas import names_in, substituted
from exactgibbs.algebra.positivity.sign_formulas import all_of, holds_at
from exactgibbs.algebra.positivity.translation import Translator, leaves
from exactgibbs.algebra.reals.algebraic import enclosure, working_precision
from exactgibbs.algebra.regions.constraints import (
    ANY,
    NONZERO,
    OPERATOR_FOR,
    OPERATORS,
    Constraint,
    SideCondition,
    Signs,
    collect_side_conditions,
    provided_that,
)
from exactgibbs.algebra.regions.region import Region, parameters_read
from exactgibbs.branches import Branch, TooManyBranchesError, every_branch
from exactgibbs.budget import interrupting, seconds_left
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.core.values import StateValues
from exactgibbs.chains.reading.arguments import regions_of_laws
from exactgibbs.errors import (
    FaultError,
    InputError,
    NeedsValuesError,
    NoLimitError,
    NotUniqueError,
    Remedy,
    TooLargeError,
    UndecidedError,
    UndefinedSliceError,
    UnknownStateError,
    advice,
)
from exactgibbs.gibbs.compatibility.verdict import Verdict, at_each_value
from exactgibbs.gibbs.model import Model
from exactgibbs.plumbing import setting, signum

Result = TypeVar("Result")

MAX_BRANCHES = 4096
MAX_FORKS_ON_A_BRANCH = 100
MAX_TESTS_ON_A_BRANCH = 10_000
"""This also counts the tests on numbers, which do not fork."""
_REMINDERS = 10
"""Those that are let pass, so that the library's own checks of the time can come first."""


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FIXED_BY_THE_SUPPORT = names("""
    __iter__ __len__ __contains__ __getitem__ get keys items values parameters states variables
    names signature matrices is_pair undefined_slices support communicating_classes
    recurrent_classes periods cyclic_classes transient_states absorbing_states canonical_form
    is_irreducible is_aperiodic is_regular is_absorbing is_ergodic stationary_distributions
    residue_limits paired_classes paired_laws class_12 class_21 period compatibility classes
    second_eigenvalue_modulus conductance
""")
"""Answers that are no single formula, and have the same form wherever the zeros are the same."""
FOR_ALL_VALUES = names("is_reversible is_stationary peskun_dominates")
"""Questions whose yes holds at all values. Their no holds where its side conditions do."""
_OVER_A_VARIANCE = names("autocorrelation integrated_time")
"""One of their side conditions is that the variance, which may have cancelled, is not zero."""
_NEVER = sympy.S.Zero, NONZERO
"""The need of a run that has divided by the number zero."""
_OPEN_VERDICTS = Verdict.DEPENDS_ON_PARAMETERS, Verdict.UNDECIDED
_ERRORS_OF_THE_SUPPORT = NoLimitError, NotUniqueError, UndefinedSliceError

_ON_COMPLEX_BALLS: dict[type, Callable[..., Any]] = {
    sympy.Add: lambda *terms: sum(terms),
    sympy.Mul: lambda *factors: math.prod(factors),
    sympy.Pow: pow,
    sympy.Abs: abs,
    sympy.log: acb.log,
    sympy.exp: acb.exp,
}


class NeedsNumbersError(UndecidedError):
    """The claim takes a step that may be wrong on symbols, so it can only be run on numbers."""


class NeedsFreeParametersError(UndecidedError):
    """The claim varies a parameter, as a derivative does, where that has been given a value."""


@dataclass
class RunSegment:
    """What a claim does up to its next truth test, or up to its end."""

    needs: dict[tuple[sympy.Expr, Signs], None] = field(default_factory=dict)
    """Expressions, such as divisors, and the signs that they must have."""
    regions: list[Region] = field(default_factory=list)
    """Those of the chains and laws that it made. Their answers hold on the generic parts."""
    side_conditions: list[SideCondition] = field(default_factory=list)
    """Where the library's answers "no" are right."""
    condition: Boolean | None = None
    """The test, or the result. It is None if the claim raises an error here, or never gets here."""
    error: str = ""
    """The one that it raises here, unless that only says that its arithmetic is undefined."""
    outcomes: tuple[RunSegment, RunSegment] | None = None
    """After a test: the next step if it is false, and if it is true."""

    def walk(self) -> Iterator[RunSegment]:
        """This step and all that can follow it."""
        yield self
        for step in self.outcomes or ():
            yield from step.walk()

    def result(self, truth: bool) -> Boolean:
        """One Boolean for what all the branches from here return.

        It is so arranged that the ways for it to have this truth value are the branches.
        """
        test = sympy.false if self.condition is None else self.condition
        if self.outcomes is None:
            return test
        otherwise, then = (step.result(truth) for step in self.outcomes)
        if then == otherwise:
            return then
        if then in (sympy.true, test):  # Python's `a or b` gives a itself.
            return test if otherwise == test else test | otherwise
        if otherwise in (sympy.false, test):
            return test & then
        if otherwise is sympy.true:
            return ~test | then
        if then is sympy.false:
            return ~test & otherwise
        return (test & then) | (~test & otherwise) if truth else (~test | then) & (test | otherwise)


@dataclass
class Record:
    """All the runs of one claim on one subject."""

    region: Region
    """The subject's."""
    is_part: bool = False
    """Whether the subject is one on which some of the user's parameters have been solved for."""
    keeps_errors: bool = False
    """Whether even an error that comes before any fork is recorded, and not passed on."""
    takes_any_object: bool = False
    """Whether the user's own objects go unsealed, which they may if no proof rests on it."""
    is_narrowed: bool = False
    """Whether the subject's region may have more conditions than that of the user's own."""
    first: RunSegment = field(default_factory=RunSegment)
    regions: list[Region] = field(default_factory=list)
    """Those of all its steps."""
    terms: dict[sympy.Basic, bool] = field(default_factory=dict)
    """Each formula and comparison that the claim has held, and whether it always used it."""
    readings: dict[tuple[int, int, sympy.Basic], bool] = field(default_factory=dict)
    """Each place at which it reads a value such as `S.Zero`, and whether it ever uses that."""
    held: list[Any] = field(default_factory=list)
    """The sealed values of the latest run, in order."""
    shared: dict[sympy.Basic, Any] | None = None
    """For a run on numbers: its one term for each value such as `S.Zero`."""
    needs_symbols: bool = False
    """Whether it is about formulas, as a derivative is, and so cannot be run on numbers."""
    is_plain: bool = True
    """Whether it has no float, own symbol or `==` on roots, which plain numbers would get wrong."""
    has_asked: bool = False
    has_opened: bool = False
    """Whether it has taken the number out of a term."""
    answers: dict[Hashable, tuple[object, list[SideCondition], list[Region], bool]] = field(
        default_factory=dict
    )
    """The library's, so that each is worked out for one branch only."""
    identities: dict[sympy.Expr, bool] = field(default_factory=dict)

    @property
    def has_parameters(self) -> bool:
        return any(region.field.parameters for region in (self.region, *self.regions))

    @property
    def idle_values(self) -> list[sympy.Basic]:
        return [value for (*_, value), is_used in self.readings.items() if not is_used]

    def follow(self, claim: Callable[[Run], Boolean]) -> None:
        """Run a claim down every branch."""

        def one_run(branch: Branch) -> None:
            run, self.held = Run(self, branch), []
            try:
                run.step.condition = claim(run)
            except (FaultError, NeedsValuesError, TooLargeError, UndecidedError):
                raise
            except Exception as error:
                run.require_no_symbols_as_keys()
                is_undefined = isinstance(error, ArithmeticError) and _NEVER in run.step.needs
                # After a fork, it may be that no point gets here.
                if not (branch.depth or self.keeps_errors or is_undefined):
                    raise
                if not isinstance(error, ArithmeticError):
                    run.step.error = f"{type(error).__name__}: {error}"
                return
            finally:
                run.is_over = True
                for term in self.held:
                    self.terms[term._held] = term._is_used and self.terms.get(term._held, True)
            if run.failed_question:
                raise _needs_numbers(f"an error of {run.failed_question}")
            run.require_no_symbols_as_keys()
            for k, (step, value, terms) in enumerate(run.readings):
                is_used = self.readings.get((step, k, value), False)
                self.readings[step, k, value] = is_used or any(term._is_used for term in terms)

        for _ in every_branch(one_run, Branch(MAX_FORKS_ON_A_BRANCH), MAX_BRANCHES):
            if self.has_parameters:  # The clock is slow beside a run on numbers.
                seconds_left()


class Run:
    """One run of a claim. It walks down the record's tree, and adds to it."""

    def __init__(self, record: Record, branch: Branch | None = None) -> None:
        self.record, self.step = record, record.first
        self.is_recorded = branch is not None
        """Whether it is one of those that `follow` makes. Any other is on numbers, and is alone."""
        self.is_over = False
        self.failed_question = ""
        """One whose error may be raised on symbols only. A claim must not catch that."""
        self.readings: list[tuple[int, sympy.Basic, list[Any]]] = []
        """For each value such as `S.Zero` that it has read: the step, the value, and its terms."""
        self.symbols_as_keys: list[sympy.Symbol] = []
        """Those that it has hashed, and not then given to the library as names."""
        self.has_unsealed_objects = False
        """Whether it has got some of the user's as they are, as only a run on numbers does."""
        self.tied_parameters: set[str] = set()
        """Both p and q, once it has written q where the subject has q = 1 - p."""
        self._branch = branch or Branch(0)
        self._signs: dict[sympy.Expr, Signs] = {}
        self._tests = 0

    def alone(self, claim: Callable[[], Result]) -> Result:
        """Make this run, which has no branches. Raises `TooLargeError` if it would fork."""
        try:
            return self._branch.run(lambda _: claim())
        finally:
            self.is_over = True

    def refuse(self, what: str, *remedies: Remedy | str) -> NoReturn:
        """End all runs on symbols, whatever the claim catches."""
        self._branch.stop(_needs_numbers(what, *remedies))

    def reject(self, mistake: str) -> NoReturn:
        """End the call with an `InputError`, whatever the claim catches."""
        self._branch.stop(InputError(mistake))

    def give_up(self, reason: str) -> NoReturn:
        """End the run, whatever the claim catches. A run on plain numbers would do no better."""
        self._branch.stop(UndecidedError(reason))

    @contextmanager
    def as_one_reading(self) -> Iterator[None]:
        """For the items of a list. To use one of them is to use them all."""
        readings, held = len(self.readings), len(self.record.held)
        yield
        for *_, terms in self.readings[readings:]:
            terms += self.record.held[held:]

    def require_no_symbols_as_keys(self) -> None:
        """A set takes two symbols as unequal, whatever their values."""
        if self.symbols_as_keys:
            raise _needs_numbers("a set or a dictionary of formulas")

    def uses_formulas(self) -> None:
        """The claim moves a parameter, as a derivative does. So all of them must still be free."""
        self.record.needs_symbols = True
        if self.record.is_part:
            reason = "it varies a parameter on a part of the region where an equation ties them"
            self._branch.stop(NeedsFreeParametersError(reason))

    def substitutes(self, is_second_chain: bool) -> None:
        """The claim uses a chain's `subs`, which would put an assumption on p on its new value."""
        self.uses_formulas()
        if self.record.is_narrowed and not is_second_chain:
            reason = "its `subs` gives a chain whose answers change in this part of the region"
            self._branch.stop(NeedsFreeParametersError(reason))

    def note_ties(self, names: set[str]) -> None:
        """The claim has written these names. Any that is eliminated gives way to its formula."""
        eliminated = self.record.region.eliminated
        for name in names & eliminated.keys():
            self.tied_parameters |= {name, *names_in(eliminated[name])}

    def require_no_ties(self, names: set[str]) -> None:
        """To move one of these must not move a second name that the claim has written."""
        if tied := names & self.tied_parameters:
            self.give_up(f"it varies {min(tied)}, which is tied by an equality of the subject's")

    def tested_parameters(self) -> set[str]:
        """Those on which this run has forked so far."""
        tests: list[Any] = self._branch.questions[: self._branch.depth]
        written, eliminated = names_in(*tests), self.record.region.eliminated
        return written | names_in(*(eliminated[name] for name in written & eliminated.keys()))

    def need(self, value: sympy.Expr, signs: Signs) -> None:
        """The claim is defined only where a value has one of these signs."""
        if value.free_symbols or not value.is_finite:
            self.step.needs[value, signs] = None
        elif not is_true_of_numbers(sympy.Rel(value, 0, OPERATOR_FOR[signs], evaluate=False)):
            self.step.needs[_NEVER] = None  # The claim may catch the error.
            error = ZeroDivisionError if signs == NONZERO else ArithmeticError
            raise error("it divides by zero, or takes the root of a negative number")

    def test(self, condition: Boolean) -> bool:
        """The truth of a condition on this branch."""
        if not self.is_recorded and (condition.is_Atom or not condition.free_symbols):
            return is_true_of_numbers(condition)
        if self.is_over:
            raise InputError("the claim keeps a value from one call to the next; it must not")
        self._tests += 1
        if self._tests > MAX_TESTS_ON_A_BRANCH:
            self._branch.stop(TooManyBranchesError(f"it makes over {self._tests - 1:,} tests"))
        if not condition.free_symbols:
            with suppress(InputError):  # No field holds a logarithm. The prover will say so.
                return is_true_of_numbers(condition)
        if not isinstance(condition, sympy.Rel):
            return self._fork(condition, [False, True])
        difference, signs = condition.lhs - condition.rhs, OPERATORS[condition.rel_op]
        known = self._signs.get(difference, ANY)
        if known <= signs or not known & signs:
            return known <= signs
        is_identity = condition.rel_op == "==" and self.is_zero(difference)
        truth = self._fork(condition, [True] if is_identity else [False, True])
        self._signs[difference] = known = known & signs if truth else known - signs
        self._signs[-difference] = frozenset(-sign for sign in known)
        return truth

    def _fork(self, condition: Boolean, outcomes: list[bool]) -> bool:
        truth = outcomes[self._branch.choose(2, condition)] if outcomes[1:] else outcomes[0]
        self.step.condition = condition
        otherwise, then = self.step.outcomes = self.step.outcomes or (RunSegment(), RunSegment())
        self.step = then if truth else otherwise
        return truth

    def is_zero(self, formula: sympy.Expr) -> bool:
        """Whether it plainly is, at all values. So a list of identities makes one branch."""
        identities = self.record.identities
        if formula not in identities:
            identities[formula] = False
            with suppress(InputError, ZeroDivisionError):
                identities[formula] = not field_of([formula]).element(formula)
        return identities[formula]

    def ask(self, name: str, question: Callable[[], Result], key: Hashable = None) -> Result:
        """Put a question to the library, and refuse an answer that may be wrong at some values.

        Questions with the same `key`, other than None, are the same question.
        """
        record = self.record
        record.has_asked = True
        answer: Result
        found = record.answers.get(key) or self._answer(name, question)
        answer, relied_on, regions, brings_parameters = found  # type: ignore[assignment]
        if key is not None:
            record.answers[key] = found
        self._holds_on(regions)
        if name in FOR_ALL_VALUES | _OVER_A_VARIANCE:
            self.step.side_conditions += [
                one for one in relied_on if one not in self.step.side_conditions
            ]
        elif isinstance(answer, Model | MarkovChain | StateValues):
            self._holds_on([answer._region])
        elif not _holds_at_each_value(name, answer, record.has_parameters, brings_parameters):
            if name == "verdict":
                remedy = Remedy("use compatibility().condition", "use the term compatible")
                self.refuse("a verdict that depends on the parameters", remedy)
            self.refuse(name)
        return answer

    def _holds_on(self, regions: list[Region]) -> None:
        for known in self.step.regions, self.record.regions:
            known += [region for region in dict.fromkeys(regions) if region not in known]

    def _with_known_values(self, question: str, answer: Any, read_as_free: set[str]) -> Any:
        """A second chain or model has the values that its parameters have in the first."""
        known = self.record.region.eliminated
        if not isinstance(answer, Model | MarkovChain):
            if missed := read_as_free & known.keys():
                self.give_up(f"it gives {min(missed)} as text to another chain; use a SymPy symbol")
            return answer
        may_follow_subs = self.record.needs_symbols and question not in ("copy", "__call__")
        for name, formula in answer._region.eliminated.items() - known.items():
            is_implied = self.is_zero(substituted(sympy.Symbol(name) - formula, known))
            if not (is_implied or may_follow_subs):
                self.give_up(f"it uses a chain or a model that needs {name} = {formula}")
        values = {name: known[name] for name in answer._region.field.names & known.keys()}
        return answer.subs(values) if values else answer

    def _answer(
        self, name: str, question: Callable[[], Result]
    ) -> tuple[Result, list[SideCondition], list[Region], bool]:
        relied_on: list[SideCondition] = []
        laws: list[Region] = []
        read = set[str]()
        try:
            with (
                collect_side_conditions() as relied_on,
                setting(regions_of_laws, laws),
                setting(parameters_read, read),
                setting(at_each_value, True),
            ):
                answer = self._with_known_values(name, question(), read)
                return answer, relied_on, laws, bool(read)
        except _ERRORS_OF_THE_SUPPORT:
            raise
        except Exception as error:
            self._holds_on(laws)
            lacks_a_state = name == "__getitem__" and isinstance(error, UnknownStateError)
            if self.record.has_parameters and not lacks_a_state:
                self.failed_question = name
            # If it stopped for want of values, the last side condition may be why. Pass it on.
            for own, constraint in relied_on[-1:] if isinstance(error, NeedsValuesError) else ():
                provided_that(own, Constraint(constraint.polynomial, NONZERO))
                provided_that(own, constraint)
            raise


def _needs_numbers(what: str, *remedies: Remedy | str) -> NeedsNumbersError:
    reason = f"it uses {what}, which may be wrong at some values"
    return NeedsNumbersError(reason + advice(*remedies))


def _holds_at_each_value(name: str, answer: object, in_subject: bool, in_arguments: bool) -> bool:
    """With parameters in the subject or the arguments, an answer not listed here does not."""
    if not (in_subject or in_arguments):
        return True
    if answer is None and name == "balance_violation":
        return True
    if isinstance(answer, Verdict):
        return name == "verdict" and answer not in _OPEN_VERDICTS
    is_formula = isinstance(answer, sympy.Expr | Boolean | sympy.MatrixBase)
    return is_formula or (name in _FIXED_BY_THE_SUPPORT and not in_arguments)


def is_true_of_numbers(condition: Boolean) -> bool:
    """Exactly. Raises `InputError` for numbers that no field holds, unless it is an equation."""
    if isinstance(condition, BooleanAtom):
        return bool(condition)
    if isinstance(condition, sympy.Rel) and all(side.is_Rational for side in condition.args):
        return signum((condition.lhs - condition.rhs).p) in OPERATORS[condition.rel_op]
    is_equation = isinstance(condition, sympy.Eq | sympy.Ne)
    if is_equation and _cancels_among_roots(condition.lhs - condition.rhs):
        return isinstance(condition, sympy.Eq)
    try:
        translator = Translator(FunctionField(leaves([condition])), {})
    except InputError:  # Logarithms and complex numbers can still be seen to be equal, or not.
        if is_equation:
            difference = sympy.expand_log(condition.lhs - condition.rhs, factor=True).expand()
            if difference.equals(0):  # SymPy's yes is by algebra, but its no may be by floats.
                return isinstance(condition, sympy.Eq)
            for bits in 16, 64, 256:
                with working_precision(bits):
                    if not _complex_ball(difference).contains(0):
                        return isinstance(condition, sympy.Ne)
        raise
    formula = translator.formula(condition)
    return holds_at(all_of([formula, *translator.needs]), translator.field, {})


def _complex_ball(number: sympy.Expr) -> acb:
    """One that is proved to hold it, at the working precision. Raises `InputError` if none is."""
    if number is sympy.I:
        return acb(0, 1)
    if isinstance(number, sympy.CRootOf) and not number.is_real:
        error = sympy.Rational(1, 2**ctx.prec)
        real, imaginary = map(enclosure, number.eval_rational(error, error).as_real_imag())
        return acb(real + arb(0, enclosure(error)), imaginary + arb(0, enclosure(error)))
    if operation := _ON_COMPLEX_BALLS.get(number.func):
        return acb(operation(*map(_complex_ball, number.args)))
    return acb(enclosure(number))


def _cancels_among_roots(number: sympy.Expr) -> bool:
    """Whether it is zero just because its roots are distinct zeros of their polynomials."""
    unknowns = {root: sympy.Dummy() for root in number.atoms(sympy.CRootOf)}
    formula = number.xreplace(unknowns)
    if not (unknowns and formula.is_rational_function(*unknowns.values())):
        return False
    t, relations = sympy.Dummy(), []
    unused = {root.poly: root.poly.as_expr(t) for root in unknowns}
    for root, x in unknowns.items():
        relations.append((unused[root.poly].subs(t, x), x))
        unused[root.poly] = sympy.quo(unused[root.poly], t - x, t)
    remainder = sympy.numer(sympy.together(formula))
    for polynomial, x in reversed(relations):
        remainder = sympy.rem(remainder, polynomial, x)
    return bool(remainder == 0)


class _OutOfTime(BaseException):
    """It is raised inside a claim that has used up the budget."""


@contextmanager
def within_budget() -> Iterator[None]:
    """Stop the user's code when the time is up, even in a loop that never calls the library."""
    thread, error = ctypes.c_ulong(threading.get_ident()), ctypes.py_object(_OutOfTime)
    reminders, is_running = 0, True

    def interrupt() -> None:
        nonlocal reminders
        reminders += 1
        if reminders > _REMINDERS and is_running:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)

    try:
        with suppress(_OutOfTime), interrupting(interrupt):
            yield
    finally:
        is_running = False
    if reminders > _REMINDERS:  # Even if the claim has caught the interruption, and gone on.
        seconds_left()
        raise UndecidedError("the claim did not end within the budget")
