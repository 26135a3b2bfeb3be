"""The search for a counterexample or a certificate, once a claim has been read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Literal, TypeAlias

import sympy
from flint import fmpq

from exactgibbs.algebra import reals
from exactgibbs.algebra.functions import FunctionField
from exactgibbs.algebra.names import substituted
from exactgibbs.algebra.positivity.deduction import Deduction
from exactgibbs.algebra.positivity.prover import Prover
from exactgibbs.algebra.positivity.rounding import simplest
from exactgibbs.algebra.positivity.sign_formulas import (
    Formula,
    all_of,
    any_of,
    has_sign,
    holds_at,
    negation,
)
from exactgibbs.algebra.regions.conditions import values_at
from exactgibbs.algebra.regions.constraints import POSITIVE, ZERO
from exactgibbs.algebra.regions.points import Point, positivity
from exactgibbs.budget import seconds_left, within
from exactgibbs.display import brief
from exactgibbs.errors import TooLargeError, UndecidedError
from exactgibbs.gibbs.subjects import Subject
from exactgibbs.proofs.statements import Statement

Status: TypeAlias = Literal["proved", "refuted", "undecided"]
Values: TypeAlias = Mapping[str, sympy.Expr]

_RUNS_IN_DOUBT = 140
_RUNS_BEFORE_CUTTING = 7
_RUNS_AFTER_A_PROOF = 2
_ENCLOSURE_BITS = 32


@dataclass(frozen=True)
class Finding:
    """What became of a conjecture on one subject."""

    status: Status
    subject: Subject | None
    statement: Statement
    deduction: Deduction | None = None
    values: Values | None = None
    """Those of the counterexample."""
    reason: str = ""
    """Why it is undecided."""
    is_vacuous: bool = False
    """Whether the premise is proved to hold nowhere."""
    whole: Subject | None = None
    """If the subject is only a part of a region, what it was cut from."""


def domain(statement: Statement) -> Formula:
    """The statement's region, and bounds for the roots and powers of e that its field holds."""
    field = statement.field
    constraints = [*statement.region.generic, *positivity(field, field.generators)]
    return all_of([*(has_sign(field.polynomial(w), s) for w, s in constraints), *_bounds(field)])


def _bounds(field: FunctionField) -> Iterator[Formula]:
    for k in [*field.theta, *field.constants]:
        with reals.working_precision(2 * _ENCLOSURE_BITS):
            low, high = reals.bounds(field.ball(field.quotient(x := field.ring.gen(k))))
        scale = 2**_ENCLOSURE_BITS
        yield has_sign(x - fmpq((low * scale).floor() - 1, scale), POSITIVE)
        yield has_sign(fmpq((high * scale).ceil() + 1, scale) - x, POSITIVE)


def _tangents(field: FunctionField) -> Iterator[Formula]:
    """What ties a parameter to its own exponential: exp(x) > 1 + x at x and at -x, unless x = 0."""
    plain = {g.name: k for k, g in field.generators.items() if g.rate is None}
    for k, generator in field.generators.items():
        if generator.rate is not None and generator.name in plain:
            rate, power = fmpq(*generator.rate.as_integer_ratio()), field.ring.gen(k)
            x = rate * field.ring.gen(plain[generator.name])
            above = [has_sign(gap, POSITIVE) for gap in (power - 1 - x, 1 - power * (1 - x))]
            yield any_of([all_of([has_sign(x, ZERO), has_sign(power - 1, ZERO)]), all_of(above)])


def failure(statement: Statement) -> Formula:
    """What a point must meet if the conjecture is false there, or cannot be relied on."""
    false = all_of([statement.premise, negation(statement.claim)])
    unreliable = any_of([false, negation(statement.defined)])
    return all_of([domain(statement), *_tangents(statement.field), unreliable])


class Attempt:
    """The search on one statement. `fails_at` runs the claim itself, and has the last word."""

    def __init__(
        self,
        subject: Subject | None,
        statement: Statement,
        fails_at: Callable[[Values], bool],
        is_python: bool,
    ) -> None:
        self._subject, self._statement = subject, statement
        self._fails_at, self._is_python = fails_at, is_python
        self._domain, self._failure = domain(statement), failure(statement)
        self._prover = Prover(statement.field, self._accept)
        self._counterexample: Point | None = None

    def finding(self) -> Finding:
        statement, deduction = self._statement, None
        undecided = Finding("undecided", self._subject, statement)
        try:
            runs = _RUNS_BEFORE_CUTTING if statement.provisos else _RUNS_IN_DOUBT
            if not (statement.doubts and self.run_on_samples(runs)):
                deduction = self._prover.refute(self._failure)
            # A branch on a type calls nothing that could have been watched.
            if deduction and self._is_python and statement.premise is not False:
                self.run_on_samples(_RUNS_IN_DOUBT, most=_RUNS_AFTER_A_PROOF)
        except (UndecidedError, TooLargeError) as error:
            return replace(undecided, reason=next(iter(statement.doubts), str(error)))
        if self._counterexample is not None:
            return self.refutation()
        if deduction and not statement.doubts:
            is_vacuous = self._is_vacuous()
            return Finding("proved", self._subject, statement, deduction, is_vacuous=is_vacuous)
        return replace(undecided, reason=self._reason())

    def run_on_samples(self, count: int, most: int | None = None) -> bool:
        """Run the claim itself on some numbers, and say whether it failed."""
        field = self._statement.field
        points = self._prover.samples(self._domain, count if field.parameters else 0)
        for point in islice(points, most):
            seconds_left()
            if self._accept(point):
                return True
        return False

    def refutation(self) -> Finding:
        """The counterexample, in fractions as small as they can be made one at a time."""
        assert self._counterexample is not None
        point, field = self._counterexample, self._statement.field
        is_exact = not self._statement.doubts and self._meets(self._failure, point)
        test = partial(self._meets, self._failure) if is_exact else self._fails
        with suppress(UndecidedError):
            simpler = simplest(point, field.varying, test)
            point = simpler if self._fails(simpler) else point
        return Finding("refuted", self._subject, self._statement, values=self._values(point))

    def _accept(self, point: Point) -> bool:
        if fails := self._fails(point):
            self._counterexample = point
        return fails

    def _fails(self, point: Point) -> bool:
        return self._meets(self._domain, point) and self._fails_at(self._values(point))

    def _meets(self, formula: Formula, point: Point) -> bool:
        return holds_at(formula, self._statement.field, point)

    def _values(self, point: Point) -> dict[str, sympy.Expr]:
        values = values_at(self._statement.field, point)
        eliminated = self._statement.region.eliminated
        return values | {name: substituted(formula, values) for name, formula in eliminated.items()}

    def _is_vacuous(self) -> bool:
        if isinstance(premise := self._statement.premise, bool):
            return not premise
        with suppress(UndecidedError), within(2):
            prover = Prover(self._statement.field, lambda _: True)
            return prover.refute(all_of([self._domain, premise])) is not None
        return False

    def _reason(self) -> str:
        if self._statement.doubts:
            return self._statement.doubts[0]
        for point in self._prover.declined:
            if not self._meets(self._statement.defined, point):
                place = ", ".join(f"{n} = {brief(v)}" for n, v in self._values(point).items())
                return (
                    f"at {place or 'every value'} it divides by zero, takes the root of a negative "
                    "number, or takes a branch that it did not take on symbols; rule that out "
                    "with a premise"
                )
        return "neither a counterexample nor a certificate was found"
