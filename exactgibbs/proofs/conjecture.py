"""Deciding a conjecture on one model or chain, for all values of its parameters."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from exactgibbs.algebra.names import name_of
from exactgibbs.algebra.regions.assumptions import Assumptions
from exactgibbs.algebra.regions.decisions import provided_that, provisos
from exactgibbs.algebra.regions.field_map import FieldMap
from exactgibbs.algebra.regions.region import EVERYWHERE, Region
from exactgibbs.algebra.regions.throughout import answers_by_piece
from exactgibbs.budget import limits, seconds_left, timed, within
from exactgibbs.errors import ExactGibbsError, NeedsValuesError, TooLargeError, UndecidedError
from exactgibbs.gibbs.subjects import Subject, region_of, restricted
from exactgibbs.proofs.attempts import Attempt, Finding, Values
from exactgibbs.proofs.statements import Claim, Statement, assumed_of, read_statement, unread

_MANY_PARAMETERS = 13
"""From here on the symbolic run may take seconds, so the claim is first run on some numbers."""
_RUNS_FIRST = 28


@dataclass(frozen=True)
class Conjecture:
    """All that a worker needs."""

    claim: Claim
    premise: Claim | None = None
    assume: Assumptions = None

    @timed()
    def decide(self, subject: Subject | None) -> list[Finding]:
        """A finding for the subject, or for each part of it on which the claim takes one branch.

        A premise that the chain is reversible is false on symbols. Where it is true, a parameter
        can often be solved for, and the claim is then run again on the chain that is left. A
        Metropolis step is cut in the same way, by which of two probabilities is the larger.
        """
        if subject is not None and (narrowed := assumed_of(subject, self.assume)) is not None:
            return replace(self, assume=None).decide(narrowed)  # It may settle a min or a max.
        finding = self._decide_whole(subject)
        if subject is None or finding.status != "undecided" or not finding.statement.provisos:
            return [finding]

        def on_part(region: Region, field_map: FieldMap) -> None:
            part = restricted(subject, region, field_map)
            with suppress(NeedsValuesError):  # It passes on a proviso of its own.
                for proviso in read_statement(self.claim, part, self.premise, self.assume).provisos:
                    provided_that(*proviso)

        try:
            pieces = [piece for piece, _ in answers_by_piece(region_of(subject), on_part)]
            parts = (restricted(subject, p.region_with_values(), p.field_map) for p in pieces)
            findings = []
            for part in parts if len(pieces) > 1 else ():
                findings += [replace(found, whole=subject) for found in self.decide(part)]
                if findings[-1].status == "refuted":
                    break
            return findings or [finding]
        except (ExactGibbsError, ArithmeticError, TypeError, ValueError):  # It is undefined on one.
            return [finding]

    def _decide_whole(self, subject: Subject | None) -> Finding:
        region = EVERYWHERE if subject is None else region_of(subject).generic_part
        if len(region.field.parameters) >= _MANY_PARAMETERS and self.assume is None:
            statement = unread(region, "it has not run on symbols")
            blind = self._attempt(subject, statement, allow_bool=False)
            with within(0.2 * seconds_left()):
                if blind.run_on_samples(_RUNS_FIRST):
                    return blind.refutation()
        try:
            with limits(seconds=0.8 * seconds_left()), timed(), provisos() as unsettled:
                statement = read_statement(self.claim, subject, self.premise, self.assume)
        except (NeedsValuesError, TooLargeError, UndecidedError) as error:
            if self.assume is not None:
                return Finding("undecided", subject, unread(region), reason=str(error))
            # The advice to give the parameters values is no use to one who wants a proof.
            why = str(error).partition("; ")[0] if isinstance(error, NeedsValuesError) else error
            statement = unread(region, f"the claim could not be run on symbols: {why}")
            statement = replace(statement, provisos=tuple(unsettled))
        return self._attempt(subject, statement).finding()

    def _attempt(
        self, subject: Subject | None, statement: Statement, allow_bool: bool = True
    ) -> Attempt:
        fails_at = partial(self.fails_at, subject, statement, allow_bool=allow_bool)
        return Attempt(subject, statement, fails_at, is_python=callable(self.claim))

    def fails_at(
        self, subject: Subject | None, statement: Statement, values: Values, allow_bool: bool = True
    ) -> bool:
        """Whether these values are in the region, and the claim is false when it is run on them."""
        try:
            if own := {name: values[name] for name in sorted(statement.region.field.names)}:
                statement.region.subs(own)
            if statement.needs_symbols:
                return not statement.is_true_at(values)
            numbers = with_values(subject, values)
        except ExactGibbsError:
            return False
        try:
            again = read_statement(self.claim, numbers, self.premise, allow_bool=allow_bool)
            return not again.needs_symbols and not again.is_true_at(values)
        except (UndecidedError, TooLargeError, ArithmeticError):
            return False
        except (TypeError, ValueError):  # SymPy's errors for nan, and for a singular matrix.
            if allow_bool:
                return False
            raise


def with_values(subject: Subject | None, values: Values) -> Subject | None:
    """The subject at those of the values that are its own."""
    if subject is None or not subject.parameters:
        return subject
    return subject.subs({symbol: values[name_of(symbol)] for symbol in subject.parameters})
