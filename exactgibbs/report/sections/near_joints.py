"""The questions that are weaker than compatibility."""

from __future__ import annotations

from typing import TYPE_CHECKING

from exactgibbs.chains.distribution import Distribution
from exactgibbs.questions.inquiry import Inquiry
from exactgibbs.report.document import Section, Tone

if TYPE_CHECKING:
    from exactgibbs.gibbs.nearness import WithinRounding


def nearest_joint(section: Section, inquiry: Inquiry) -> None:
    nearest = inquiry.model.nearest_joint()
    section.quantity("distance", "Distance from compatible", nearest.distance)
    caption = "No update changes a probability of this joint by more, and no joint does better:"
    _joint(section, caption, nearest.joint)


def reading(section: Section, inquiry: Inquiry) -> None:
    """The marginal reading, in which each table is a conditional of a marginal of the joint."""
    found = inquiry.model.marginal_compatibility()
    section.record(exists=found.exists, positive=found.positive)
    section.say(
        f"{'Some' if found.exists else 'No'} joint has each table as the law of its target "
        "given its own variables, with the others summed out."
    )
    if found.exists and not found.positive:
        section.say("Every such joint gives probability 0 to some conditioning event.")
    _joint(section, "One such joint:", found.joint)


def within_rounding(section: Section, test: WithinRounding) -> None:
    section.record(exists=test.exists, conflict=test.conflict)
    if test.exists:
        lead = "Compatible within rounding: some joint has conditionals that round to A and B."
    else:
        lead = "Incompatible even within rounding: no joint has conditionals that round to A and B."
    section.say(lead, tone=Tone.LEAD)
    section.say("Each decimal was allowed half a unit of its last printed digit.")
    if test.conflict:
        section.say(f"These cannot all hold: {section.abridger.joined(test.conflict, str, '; ')}.")
    _joint(section, "One such joint:", test.joint)


def _joint(section: Section, caption: str, joint: Distribution | None) -> None:
    section.record(joint=None)
    if joint is not None:
        section.show(caption, section.abridger.values(joint), key="joint")
