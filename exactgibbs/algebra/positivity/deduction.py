"""A certificate that no real point meets a formula, and its check."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from exactgibbs.algebra.functions import FunctionField
from exactgibbs.algebra.positivity.identities import Identity
from exactgibbs.algebra.positivity.polynomials import Factor, Product
from exactgibbs.algebra.positivity.sign_formulas import Formula, with_factors
from exactgibbs.algebra.positivity.situation import Pivot, Situation
from exactgibbs.algebra.regions.points import find_point

Factorings = Mapping[Factor, Product]


@dataclass(frozen=True)
class Deduction:
    """Factor, settle some signs by identities, and unless that ends it, go on in each case."""

    factorings: Factorings
    identities: tuple[Identity, ...] = ()
    cases: tuple[Deduction, ...] = ()
    """One for each of the situation's `cases`."""
    pivot: Pivot | None = None
    asks_solver: bool = False
    """Whether it ends with a solver's word that no point is left, and no identity."""

    def refutes(self, formula: Formula, field: FunctionField) -> bool:
        """Whether it is right, by multiplying out. Where it rests on a solver, that is asked."""
        for factor, product in self.factorings.items():
            divides = any(exponent < 0 for _, exponent in product.powers)
            if divides or product.expanded(field.ring) != factor.polynomial:
                return False
        if not all(identity.is_true() for identity in self.identities):
            return False
        *_, situation = self.situations(formula)
        if situation.is_impossible:
            return True
        if self.asks_solver:
            return find_point(field, situation.constraints) is None
        cases = situation.cases(self.pivot)
        refuted = (own.refutes(case, field) for own, case in zip(self.cases, cases, strict=True))
        return 0 < len(cases) == len(self.cases) and all(refuted)

    def situations(self, formula: Formula) -> Iterator[Situation]:
        """The situation once the formula is factored, and after each identity."""
        yield (situation := Situation.of(factored(formula, self.factorings)))
        for identity in self.identities:
            situation = situation.knowing(identity.factor, identity.conclusion(situation.facts))
            yield situation

    @property
    def rests_on_solver(self) -> bool:
        return self.asks_solver or any(case.rests_on_solver for case in self.cases)


def factored(formula: Formula, factorings: Factorings) -> Formula:
    """The formula with these products in the place of their polynomials."""
    if not factorings:
        return formula
    return with_factors(formula, lambda factor: factorings.get(factor) or factor.alone)
