"""Simulated estimates, beside the exact answers."""

from __future__ import annotations

from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.simulation import estimate_classes, estimate_law
from exactgibbs.errors import counted
from exactgibbs.questions.inquiry import Inquiry
from exactgibbs.report.document import Section

_MOST_STARTS = 200
"""Classes are estimated by a long run from every state, so only for so many states."""


def estimates(section: Section, inquiry: Inquiry) -> None:
    chain, request = inquiry.chain, inquiry.request
    section.style = section.style._replace(digits=section.style.digits or 4)
    section.record(seed=request.seed)
    section.say(f"These are estimates, from the seed {request.seed}, and can be wrong.")
    if len(chain.states) <= _MOST_STARTS or not section.abridger.shortens:
        _classes(section, chain, request.seed)
    for k, members in enumerate(section.abridger.several(chain.recurrent_classes)):
        exact = chain.stationary_distributions[k]
        estimate = estimate_law(chain, members[0], seed=request.seed)
        caption = (
            f"Where {counted(estimate.runs, 'run')} of {counted(estimate.steps, 'step')} ended, "
            f"from the first state of class {k + 1}:"
        )
        with section.part("", "laws", listed=True) as part:
            part.record(runs=estimate.runs, steps=estimate.steps)
            part.record(estimate=section.abridger.values(estimate.frequencies))
            both = {"estimate": estimate.frequencies, "exact": exact}
            part.show(caption, part.abridger.by_state(both))
            distance = exact.total_variation(estimate.frequencies)
            part.quantity("total_variation", "Total variation between the two", distance)
            if (period := chain.periods[k]) > 1:
                part.say(f"The class has period {period}, so more runs would not close the gap.")


def _classes(section: Section, chain: MarkovChain, seed: int) -> None:
    estimate, abridger = estimate_classes(chain, seed=seed), section.abridger
    found = estimate.recurrent_classes
    agree = (found, estimate.transient_states) == (chain.recurrent_classes, chain.transient_states)
    section.record(recurrent_classes=found, classes_agree=agree)
    runs = f"A run of {counted(estimate.burn_in + estimate.kept, 'step')} from each state"
    if agree:
        section.say(f"{runs} finds the exact classes.")
    else:
        classes = abridger.joined(found, abridger.braced) or "none"
        section.say(f"{runs} finds classes that are not the exact ones: {classes}.")
