"""How the input was read, so that a transposed table or a lost label is seen at once."""

from __future__ import annotations

from functools import partial

import sympy

from exactgibbs.chains.chain import MarkovChain
from exactgibbs.errors import counted
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.pair import table_order
from exactgibbs.report.abridging import Abridger, Table, in_words, size_of
from exactgibbs.report.document import Section


def model_as_read(section: Section, model: Model) -> None:
    variables, abridger = model.variables, section.abridger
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
        section.say(f"The {which}. There are {states} and {count}.")
    _notes(section, model)
    if model.parameters:
        section.record(admissible=model.admissible)
        if model.admissible is not sympy.true:
            section.say("The parameters are admissible where ", model.admissible, ".", exact=True)
    if slices := model.undefined_slices:
        section.say(
            f"All zero, and so undefined: {in_words(slices, len(abridger.some(slices)))}. "
            "The states that need such a slice are left out."
        )
    names = table_order(model.system)
    shown = names if abridger.fits(4 * len(names)) else names[:3]
    tables = {name: _conditional(model, name, abridger) for name in shown}
    section.record(conditionals=tables)
    for k, (name, table) in enumerate(tables.items()):
        caption = str(model.signature(name))
        if model.is_pair:
            caption = f"{'AB'[k]} = {caption}, whose {('columns', 'rows')[k]} sum to 1"
        section.show(f"{caption}:", table, exact=True)
    section.leave_out(len(shown), len(names), "conditionals")


def _conditional(model: Model, name: str, abridger: Abridger) -> Table:
    if model.is_pair:
        rows, columns = map(len, model.variables.values())
    else:
        kernel = model.system.kernels[model.system.position(name)]
        rows, columns = kernel.given_space.size, kernel.space.of(kernel.targets).size
    return abridger.lazily(partial(model.grid, name), rows, columns)


def chain_as_read(section: Section, chain: MarkovChain) -> None:
    section.record(states=lambda: chain.states)
    _notes(section, chain)
    matrix = section.abridger.transitions(chain)
    section.show("The transition matrix, whose rows sum to 1:", matrix, key="matrix", exact=True)


def _notes(section: Section, subject: Model | MarkovChain) -> None:
    section.record(notes=subject.notes, parameters=subject.parameters)
    # The note that points to `from_network` stands under the verdict.
    section.pass_on(note for note in subject.notes if "from_network" not in note)
