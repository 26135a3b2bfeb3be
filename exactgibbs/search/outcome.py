"""What a search found, and how much it covered."""

from __future__ import annotations

from dataclasses import dataclass

from exactgibbs.gibbs.subjects import Subject
from exactgibbs.search.families import Family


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
