"""An obstruction, set out so that a reader can check it against the tables by hand."""

from __future__ import annotations

from exactgibbs.display import as_text, label_text
from exactgibbs.display.formatting import Entry
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.obstructions import DeadEnd, Loop, Move, Obstruction, OneWayMove
from exactgibbs.gibbs.pair import table_order
from exactgibbs.report.abridging import in_words
from exactgibbs.report.document import Section, Tone
from exactgibbs.tables.table import Labels

_MOST_VARIABLES = 6
"""With more, a state is written by the variables that change."""


def obstruction_facts(obstruction: Obstruction) -> dict[str, object]:
    """Its numbers are recorded as text, which `digits` does not round."""
    moves = [
        vars(move) | {"forward": as_text(move.forward), "backward": as_text(move.backward)}
        for move in obstruction.moves
    ]
    if isinstance(obstruction, Loop):
        return {"kind": "loop", "moves": moves, "product": as_text(obstruction.product)}
    if isinstance(obstruction, DeadEnd):
        return {"kind": "dead-end", "moves": moves, "undefined": obstruction.undefined}
    return {"kind": "one-way-move", "moves": moves}


def explain(section: Section, model: Model, obstruction: Obstruction) -> None:
    if isinstance(obstruction, DeadEnd):
        section.say(f"No state is left for a joint: {obstruction}.")
        return
    names = _Names(model, obstruction.moves)
    if isinstance(obstruction, OneWayMove):
        _one_way(section, obstruction.move, names)
    else:
        _loop(section, obstruction, names)
    if names.legend:
        section.say(names.legend, tone=Tone.NOTE)


def _one_way(section: Section, move: Move, names: _Names) -> None:
    source, target, table = names.state(move.source), names.state(move.target), names.table(move)
    argument = (
        f"The updates keep returning to the state {source}, so a joint would be positive there; "
        f"but {table} gives it probability 0. ({table} moves it to {target} with probability "
    )
    section.say(argument, move.forward, ", and never back.)", exact=True)


def _loop(section: Section, loop: Loop, names: _Names) -> None:
    argument = (
        "Each move below redraws from one table. Under a joint, P(new state) / P(old state) would "
        "be the ratio of that table's entries, so round the loop the ratios would multiply to 1."
    )
    section.say(f"{argument} They multiply to ", loop.product, ".", exact=True)

    def row(move: Move) -> list[Entry]:
        return [names.table(move), move.forward, move.backward, move.forward / move.backward]

    labels = [f"{names.state(move.source)} to {names.state(move.target)}" for move in loop.moves]
    columns = ["table", "new entry", "old entry", "ratio"]
    section.show("", section.abridger.listed(loop.moves, columns, row, "move", labels), exact=True)


class _Names:
    """Short names for the tables and states of some moves."""

    def __init__(self, model: Model, moves: tuple[Move, ...]) -> None:
        self._model, variables, base = model, list(model.variables.items()), moves[0].source
        self._kept = list(range(len(variables)))
        if len(variables) > _MOST_VARIABLES:
            self._kept = [k for k in self._kept if any(m.target[k] != base[k] for m in moves)]
        shown = label_text(tuple(variables[k][0] for k in self._kept))
        self.legend = "" if model.is_pair else f"States are written as {shown}."
        if len(self._kept) < len(variables):
            others = ((*variables[k], x) for k, x in enumerate(base) if k not in self._kept)
            odd = [f"{name} = {label_text(x)}" for name, values, x in others if x != values[0]]
            but = f", except {in_words(odd, len(odd))}" if odd else ""
            self.legend += f" Every other variable stays at its first value{but}."

    def state(self, state: Labels) -> str:
        return label_text(tuple(state[k] for k in self._kept))

    def table(self, move: Move) -> str:
        if self._model.is_pair:
            return "AB"[table_order(self._model.system).index(move.conditional)]
        return str(self._model.signature(move.conditional))
