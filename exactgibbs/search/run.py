"""Trying a claim on a family, here or through an executor, and saying how much was covered."""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import islice, product
from typing import Any, NamedTuple, TypeVar

from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.parsing.numbers import read_count
from exactgibbs.budget import Limits, current_limits, limits
from exactgibbs.errors import InputError, listing
from exactgibbs.gibbs.subjects import Subject
from exactgibbs.progress import progress_bar
from exactgibbs.search.families import Family, Member, reduced
from exactgibbs.search.plain_objects import Stores
from exactgibbs.search.records import Record, Run, is_true_of_numbers
from exactgibbs.search.sealed import as_boolean
from exactgibbs.search.surroundings import answer_of

Task = TypeVar("Task")
Result = TypeVar("Result")


def results_in_order(
    work: Callable[[Task], Result], tasks: Iterable[Task], executor: Executor | None, in_flight: int
) -> Generator[Result, None, None]:
    """Each task's result, under the caller's limits. Closing it cancels the tasks that wait."""
    if executor is None:
        yield from map(work, tasks)
        return
    _require_usable(executor, work)
    in_flight = read_count(in_flight, "in_flight", least=1)
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(executor.submit(_limited, current_limits(), work, task))
            while pending and (len(pending) >= in_flight or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _limited(allowed: Limits, work: Callable[[Task], Result], task: Task) -> Result:
    with limits(**asdict(allowed)):
        return work(task)


def _require_usable(executor: Executor, work: object) -> None:
    if not isinstance(executor, Executor):
        raise InputError(
            f"the executor must be a concurrent.futures.Executor, not {listing([executor])}; "
            "for Dask, pass client.get_executor()"
        )
    if isinstance(executor, ProcessPoolExecutor):
        try:
            pickle.dumps(work)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(
                f"the claim and the premise cannot be sent to other processes ({error}); "
                "define them with def, at the top level of a module"
            ) from None


@dataclass(frozen=True, repr=False)
class Outcome:
    """The result of a search or, for a progress function, its state so far."""

    family: Family
    checked: int = 0
    """How many were built and tried, up to and including any counterexample."""
    met_premise: int = 0
    """How many of those met the premise, so that the claim was tested on them."""
    covered: int = 0
    """How many of the family those stand for: more than `checked` up to relabelling."""
    counterexample: Subject | None = None
    """A `Model` or `MarkovChain` that meets the premise and fails the claim, or None."""

    @property
    def exhaustive(self) -> bool:
        """Whether all of an enumerated family was tried, some met the premise, and none failed."""
        finished = self.counterexample is None and self.covered == self.family.size
        return finished and self.family.complete and self.met_premise > 0

    @property
    def counts(self) -> str:
        """How many were tried and how many met the premise, in words."""
        checked = f"{self.checked:,} checked"
        if self.covered > self.checked:
            checked += f" ({self.covered:,} with their relabellings)"
        return f"{checked}, {self.met_premise:,} met the premise"

    def __repr__(self) -> str:
        if self.counterexample is not None:
            kind = "the smallest" if self.family.complete else "a shrunk"
            heading = f"{kind} counterexample among {self.family}"
            return f"{heading}\n{self.counts}\n\n{self.counterexample!r}"
        if self.met_premise:
            extent = "exhaustive" if self.exhaustive else "not exhaustive"
            lines = [f"no counterexample among {self.family}: {extent}", self.counts]
        else:
            heading = f"no member met the premise among {self.family}"
            lines = [heading, f"{self.counts}, so the claim was never tested"]
        return "\n".join([*lines, self.family.caveat]).rstrip()


_LOWERINGS: list[Callable[[int], int]] = [
    lambda weight: 0,
    lambda weight: min(weight, 1),
    lambda weight: weight // 2,
    lambda weight: max(weight - 1, 0),
]


def shrunk(member: Member, refutes: Callable[[Member], bool]) -> Member:
    """A member no heavier than this one that still refutes the claim."""
    while (lighter := next(filter(refutes, _lighter(member)), None)) is not None:
        member = lighter
    return member


def _lighter(member: Member) -> Iterator[Member]:
    """Lower one cell, the boldest change first: in all tables at once, and in each alone."""
    form, tables, _ = member
    scopes = [range(len(tables)), *([k] for k in range(len(tables)))]
    seen = {tables}
    for lower, cell, changed in product(_LOWERINGS, range(form._cells), scopes):
        weights = list(map(list, tables))
        for k in changed:
            weights[k][cell] = lower(weights[k][cell])
        if all(any(weights[k][u] for u in cells) for k in changed for cells in form._slices[k]):
            candidate = tuple(map(reduced, form._slices, weights))
            if candidate not in seen:
                seen.add(candidate)
                yield Member(form, candidate)


SubjectPredicate = Callable[[Any], object]
"""A function of a `Model` or of a `MarkovChain`, whichever the family holds."""


def find_counterexample(
    claim: SubjectPredicate,
    family: Family,
    *,
    premise: SubjectPredicate | None = None,
    at_most: int | None = None,
    executor: Executor | None = None,
    batch_size: int = 500,
    in_flight: int = 32,
    progress: bool | Callable[[Outcome], object] = True,
) -> Outcome:
    """Look for a model or chain of the family that meets the premise and fails the claim.

    An enumerated family is tried smallest first; a random counterexample is shrunk. The search
    gives up after `at_most` members. An `executor` is handed `in_flight` batches at a time, so
    give it at least as many as it has workers. `progress` shows a bar on a terminal, or is a
    function that gets the outcome so far after each batch.

    >>> from exactgibbs.search import Chains, supports
    >>> find_counterexample(
    ...     lambda chain: chain.is_reversible, supports(Chains(2)), premise=lambda c: c.is_regular
    ... )
    no counterexample among all supports of Chains(2): exhaustive
    9 checked, 3 met the premise
    only uniform slices were tried: ...
    """
    if not isinstance(family, Family):
        raise InputError(
            f"the family must come from supports, grid or random_tables, not {listing([family])}"
        )
    conjecture = _Conjecture(claim, premise)
    most = None if at_most is None else read_count(at_most, "at_most", least=1)
    members, size = islice(family._members(), most), read_count(batch_size, "batch_size", least=1)
    batches = iter(lambda: list(islice(members, size)), [])
    tallies = results_in_order(conjecture.try_on, batches, executor, in_flight)
    outcome = Outcome(family)
    with progress_bar() as show, closing(conjecture.stores), closing(tallies):
        for checked, met_premise, covered, failure in tallies:
            checked, met_premise = outcome.checked + checked, outcome.met_premise + met_premise
            outcome = Outcome(family, checked, met_premise, outcome.covered + covered)
            if callable(progress):
                progress(outcome)
            elif progress:
                show(outcome.covered / family.size, outcome.counts)
            if failure is not None:
                least = failure if family.complete else shrunk(failure, conjecture.is_refuted_by)
                return replace(outcome, counterexample=least.build())
    return outcome


class _Tally(NamedTuple):
    """The counts for one batch, which stops at its first failure."""

    checked: int
    met_premise: int
    covered: int
    failure: Member | None


@dataclass(frozen=True)
class _Conjecture:
    """All that a worker needs."""

    claim: SubjectPredicate
    premise: SubjectPredicate | None
    stores: Stores = field(default_factory=Stores)

    def __post_init__(self) -> None:
        if not callable(self.claim) or not (self.premise is None or callable(self.premise)):
            raise InputError("the claim and the premise must be functions of one model or chain")

    def try_on(self, batch: Sequence[Member]) -> _Tally:
        met_premise = covered = 0
        for checked, member in enumerate(batch, start=1):
            subject = member.build()
            covered += member.stands_for
            if self.premise is None or _answer(self.premise, subject, "premise", self.stores):
                met_premise += 1
                if not _answer(self.claim, subject, "claim", self.stores):
                    return _Tally(checked, met_premise, covered, member)
        return _Tally(len(batch), met_premise, covered, None)

    def is_refuted_by(self, member: Member) -> bool:
        return self.try_on([member]).failure is not None


def _answer(predicate: SubjectPredicate, subject: Subject, role: str, stores: Stores) -> bool:
    """A function is run as in a proof, which reads a float as the decimal that it prints as.

    If the claim fails and has met no float, the plain subject has the last word, as in a proof.
    """
    run = Run(record := Record(subject._region, takes_any_object=True, shared={}))
    with suppress(Exception):  # A function that no proof can run has only its plain meaning.
        truth = _truth(run.alone(lambda: answer_of(predicate, subject, role, run, stores)), role)
        run.require_no_symbols_as_keys()
        if truth or role == "premise" or not record.is_plain:
            return truth
    try:
        return _truth(as_boolean(run, predicate(subject), role), role)
    except Exception as error:
        error.add_note(f"raised by the {role} on this {subject!r}")
        raise


def _truth(answer: Boolean, role: str) -> bool:
    if not answer.is_Atom and answer.free_symbols:
        raise InputError(f"the {role} gives a condition on symbols; a search needs True or False")
    return is_true_of_numbers(answer)
