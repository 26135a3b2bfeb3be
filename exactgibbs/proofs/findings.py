"""The search for a counterexample or a certificate, once a claim has been read."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from exactgibbs.algebra.positivity.deduction import Deduction
from exactgibbs.algebra.positivity.prover import Prover, simplest
from exactgibbs.algebra.positivity.sign_formulas import Formula, all_of, holds_at, negation
from exactgibbs.algebra.regions.points import Point
from exactgibbs.algebra.regions.region import Region
from exactgibbs.budget import within
from exactgibbs.errors import TooLargeError, UndecidedError
from exactgibbs.proofs.cases import Cover
from exactgibbs.proofs.on_numbers import (
    fails_at,
    fault_at,
    first_disagreement,
    is_about_formulas,
    place,
    sample_points,
    sealed_run,
    values_of,
    why_undefined,
)
from exactgibbs.proofs.statements import Conjecture, Statement, ValuesByName

ProofStatus: TypeAlias = Literal["proved", "refuted", "undecided"]

_RUNS_IF_UNREAD = 140
_RUNS_BEFORE_CUTTING = 7


@dataclass(frozen=True)
class Finding:
    """What became of a conjecture on one case."""

    status: ProofStatus
    statement: Statement
    deduction: Deduction | None = None
    values: ValuesByName | None = None
    """Those of the counterexample."""
    reason: str = ""
    """Why it is undecided, or why it is undefined at the counterexample."""
    is_vacuous: bool = False
    """Whether the premise is proved to hold nowhere."""


class Findings(NamedTuple):
    """All that became of it on one subject."""

    stated: Region
    corners: list[Region]
    """As in a `StatedRegion`."""
    parts: list[Finding]
    cover: Cover | None = None
    """If all the parts are proved."""


class Attempt:
    """The search on one statement. A run of the claim itself has the last word."""

    def __init__(self, conjecture: Conjecture, statement: Statement) -> None:
        self._conjecture, self._statement = conjecture, statement
        self._fails_at = partial(fails_at, conjecture, statement)
        self._domain, self._failure = statement.domain, statement.failure
        self._prover = Prover(statement.field, self._accept)
        self._counterexample: Point | None = None

    def finding(self) -> Finding:
        statement, deduction, reason = self._statement, None, self._statement.why_unread
        try:
            if not statement.why_unread:
                deduction = self._prover.refute(self._failure)
            elif not statement.needs_symbols:
                self.run_on_samples(_RUNS_BEFORE_CUTTING if statement.cuts else _RUNS_IF_UNREAD)
            if deduction:
                self._check_on_numbers()
            if self._counterexample is not None:
                return self.refutation()
            if deduction:
                is_vacuous = self._is_vacuous()
                statement = replace(statement, terms=())  # They are slow to send from a worker.
                return Finding("proved", statement, deduction, is_vacuous=is_vacuous)
            return self._from_declined_points()
        except (UndecidedError, TooLargeError) as error:
            return Finding("undecided", statement, reason=reason or str(error))

    def run_on_samples(self, count: int) -> bool:
        """Run the claim itself on some numbers, and say whether it failed."""
        return any(map(self._accept, sample_points(self._statement, count)))

    def refutation(self) -> Finding:
        """The counterexample, in fractions as small as they can be made one at a time."""
        assert self._counterexample is not None
        point, statement = self._counterexample, self._statement
        is_exact = not statement.why_unread and self._meets(self._failure, point)
        test = partial(self._meets, self._failure) if is_exact else self._fails
        with suppress(UndecidedError):
            simpler = simplest(point, statement.field.varying, test)
            point = simpler if self._fails(simpler) else point
        values, subject = values_of(statement, point), statement.case.subject
        if statement.why_unread and subject is not None:
            functions = self._conjecture.claim, self._conjecture.premise
            if any(is_about_formulas(each, subject, values) for each in functions):
                return Finding("undecided", statement, reason=statement.why_unread)
        return Finding("refuted", statement, values=values)

    def _check_on_numbers(self) -> None:
        """A failure on numbers refutes a proved claim if `is` explains it, and is else a fault."""
        conjecture, statement = self._conjecture, self._statement
        if (point := first_disagreement(conjecture, statement, self._fails_at)) is None:
            return
        values, subject = values_of(statement, point), statement.case.subject
        if subject is None:
            raise fault_at(values)
        run = partial(sealed_run, subject=subject, values=values, with_identity=False)
        is_met = conjecture.premise is None or run(conjecture.premise)[0]
        if is_met and not run(conjecture.claim)[0]:
            raise fault_at(values)
        self._counterexample = point

    def _accept(self, point: Point) -> bool:
        if fails := self._fails(point):
            self._counterexample = point
        return fails

    def _fails(self, point: Point) -> bool:
        is_inside = self._meets(self._domain, point)
        return is_inside and self._fails_at(values_of(self._statement, point))

    def _meets(self, formula: Formula, point: Point) -> bool:
        return holds_at(formula, self._statement.field, point)

    def _is_vacuous(self) -> bool:
        if isinstance(premise := self._statement.premise, bool):
            return not premise
        with within(2):
            prover = Prover(self._statement.field, lambda _: True)
            return prover.refute(all_of([self._domain, premise])) is not None
        return False

    def _from_declined_points(self) -> Finding:
        """No point has made the claim false. But it does not hold where it is undefined."""
        statement, reasons = self._statement, []
        undefined = all_of([self._domain, negation(statement.defined)])
        for point in filter(partial(self._meets, undefined), self._prover.declined):
            values = values_of(statement, point)
            errors = [e for path, e in statement.branches if e and self._meets(path, point)]
            if errors:
                reasons.append(f"at {place(values)} it raises {errors[0]}")
            elif reason := why_undefined(self._conjecture, statement, values):
                return Finding("refuted", statement, values=values, reason=reason)
            else:
                reasons.append(
                    f"at {place(values)} it divides by zero, takes the root of a negative number, "
                    "makes a chain or a law with a negative entry, or gets another answer from the "
                    "library than on symbols; rule that out with a premise or an assumption"
                )
        reasons.append("neither a counterexample nor a certificate was found")
        return Finding("undecided", statement, reason=statement.why_unread or reasons[0])
