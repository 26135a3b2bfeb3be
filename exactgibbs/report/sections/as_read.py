"""How the input was read, so that a slip is seen at once; and the region of its parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import sympy
from sympy.logic.boolalg import BooleanAtom

from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.topics.structure import BoundaryCase
from exactgibbs.errors import counted
from exactgibbs.gibbs.core.system import table_order
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.networks.conversion import network_note
from exactgibbs.questions.inquiry import Inquiry
from exactgibbs.report.document import Section
from exactgibbs.report.truncation import Excerpt, Truncation, in_words, size_of

_OF_A_PAIR = "A = {}, whose columns sum to 1:", "B = {}, whose rows sum to 1:"


def model_as_read(section: Section, model: Model) -> None:
    variables, truncation = model.variables, section.truncation
    section.record(variables=variables, undefined_slices=model.undefined_slices)
    if model.is_pair:
        (x, rows), (y, columns) = variables.items()
        section.say(
            f"Rows are {x} ({counted(len(rows), 'value')}) and columns are {y} "
            f"({counted(len(columns), 'value')}) in every table. A state is ({x}, {y})."
        )
    else:
        which = f"variables are {in_words(variables)}, in that order in a state"
        which = which if len(variables) > 1 else f"one variable is {in_words(variables)}"
        states, count = counted(size_of(model), "state"), counted(len(model.names), "conditional")
        section.say(f"The {which}. The model has {states} and {count}.")
    _notes(section, model)
    if model.parameters:
        section.record(admissible=model.admissible)
        if model.admissible is not sympy.true:
            section.say("The parameters are admissible where ", model.admissible, ".", exact=True)
    if slices := model.undefined_slices:
        section.say(
            f"All zero, and so undefined: {in_words(slices, len(truncation.some(slices)))}. "
            "The states that need such a slice are left out."
        )
    names = table_order(model._system)
    shown = names if truncation.fits(4 * len(names)) else names[:3]
    tables = {name: _conditional(model, name, truncation) for name in shown}
    section.record(conditionals=tables)
    for k, (name, table) in enumerate(tables.items()):
        caption = _OF_A_PAIR[k] if model.is_pair else "{}:"
        section.show(caption.format(model.signature(name)), table, exact=True)
    section.leave_out(len(shown), len(names), "conditionals")


def _conditional(model: Model, name: str, truncation: Truncation) -> Excerpt:
    if model.is_pair:
        rows, columns = map(len, model.variables.values())
    else:
        kernel = model._system.kernels[model._system.position(name)]
        rows, columns = kernel.given_space.size, kernel.space.of(kernel.targets).size
    return truncation.lazily(partial(model.grid, name), rows, columns)


def chain_as_read(section: Section, chain: MarkovChain) -> None:
    section.record(states=lambda: chain.states)
    _notes(section, chain)
    section.show("The transition matrix, whose rows sum to 1:", chain, key="matrix", exact=True)


def _notes(section: Section, subject: Model | MarkovChain) -> None:
    section.record(notes=subject.notes, parameters=subject.parameters)
    under_verdict = network_note(subject.notes)
    section.pass_on(note for note in subject.notes if note != under_verdict)


def where(section: Section, inquiry: Inquiry) -> None:
    """The values of the parameters at which the request's statement holds."""
    from exactgibbs.proofs.cases import stated_region  # Only this needs the prover.
    from exactgibbs.proofs.where import locate

    claim = str(inquiry.request.where)
    section.record(claim=claim)
    condition, _ = locate(claim, inquiry.subject, None)
    section.record(
        condition=condition, among=stated_region(inquiry.subject, None).region.valid_where
    )
    among = "Among generic values and any assumed ends, " if inquiry.subject.parameters else ""
    if isinstance(condition, BooleanAtom):
        section.say(f"{among}{claim} holds {'throughout' if condition else 'nowhere'}.")
    else:
        section.say(f"{among}{claim} holds just where ", condition, ".", exact=True)


def boundary_cases(
    section: Section, inquiry: Inquiry, describe: Callable[[Section, Inquiry], None]
) -> None:
    """`describe` writes up the model or chain of one case."""
    subject = inquiry.subject
    if not subject.parameters:
        section.say("There are no parameters, and so no boundary.")
        return
    cases: Sequence[BoundaryCase[Model] | BoundaryCase[MarkovChain]] = subject.boundary_cases()
    section.say(f"The parameters can reach {counted(len(cases), 'pattern')} of zeros.")
    for k, case in section.numbered(cases, "cases"):
        with section.part(f"Case {k}", "cases", listed=True) as part:
            part.record(where=case.where, values=case.values)
            part.say("Where ", case.where, ".", exact=True)
            describe(part, replace(inquiry, subject=case.subject))
