"""Recurrent classes: of any chain, of a model, and as a pair's two sweeps share them."""

from __future__ import annotations

from collections.abc import Sequence

from exactgibbs.chains.chain import MarkovChain
from exactgibbs.display.formatting import Entry
from exactgibbs.errors import counted
from exactgibbs.gibbs.correspondence import PairedClass
from exactgibbs.gibbs.evidence import Compatibility
from exactgibbs.gibbs.model import Model
from exactgibbs.report.document import Section


def long_run_in_words(chain: MarkovChain) -> str:
    """What the classes and periods mean for the long run."""
    periods = chain.periods
    if chain.is_ergodic:
        return "One recurrent class, aperiodic: every start converges to the one stationary law."
    if len(periods) == 1:
        return (
            f"One recurrent class, of period {periods[0]}: the stationary law is unique, but the "
            "chain cycles, so its powers have no limit."
        )
    limit = "" if chain.is_aperiodic else " A class is periodic, so the powers have no limit."
    return (
        f"{len(periods):,} recurrent classes: the long run depends on the start, and every "
        f"mixture of their laws is stationary.{limit}"
    )


def chain_classes(section: Section, chain: MarkovChain, *, briefly: bool = False) -> None:
    """The classes and the transient states. `briefly` leaves out a lone class of every state."""
    engine, abridger = chain.engine, section.abridger
    classes, transient, periods = engine.generic.classes, engine.transient, chain.periods
    section.record(recurrent_classes=lambda: chain.recurrent_classes, periods=periods)
    section.record(transient_states=lambda: chain.transient_states)

    def braced(indices: Sequence[int]) -> str:
        return abridger.braced(indices, engine.states.label)

    def row(k: int) -> list[Entry]:
        return [len(classes[k]), periods[k], braced(classes[k])]

    if len(classes) > 1:
        columns = ["size", "period", "states"]
        section.show("", abridger.listed(range(len(classes)), columns, row, "class"))
    elif transient:
        section.say(f"Recurrent states: {braced(classes[0])}.")
    elif not briefly:
        section.say("Every state can reach every other: the chain is irreducible.")
    if transient:
        section.say(f"Transient states: {braced(transient)}.")


def model_classes(section: Section, result: Compatibility[Model]) -> None:
    """The classes of the random scan, on which the verdict rests."""
    model, consistent, abridger = result.model, result.consistent, section.abridger
    listed = abridger.lists_states_of(model)
    states = result.classes if listed else [None] * len(consistent)
    pairs = zip(states, consistent, strict=True)
    section.record(classes=[{"states": members, "consistent": good} for members, good in pairs])
    if not consistent:
        section.say("There is none that does without an undefined slice.")
        return
    generic = " at general values of the parameters" if model.parameters else ""
    count = counted(len(consistent), "recurrent class")
    if listed and len(consistent) == 1 and len(result.classes[0]) == len(model.states):
        section.say(f"The random scan has {count}{generic}, which holds every state.")
        return
    section.say(f"The random scan has {count}{generic}.")

    def row(k: int) -> list[Entry]:
        return ["yes" if consistent[k] else "no", abridger.braced(result.classes[k])]

    if listed:
        columns = ["has a joint", "states"]
        section.show("", abridger.listed(range(len(consistent)), columns, row, "class"))


def paired_classes(section: Section, model: Model) -> None:
    """Each class of T12 with its partner in T21."""
    pairs, abridger = model.paired_classes(), section.abridger
    listed = abridger.lists_states_of(model)
    facts: list[dict[str, object]] = []
    for pair in pairs:
        first, second = (pair.class_12, pair.class_21) if listed else (None, None)
        shared = {"period": pair.period, "projections": pair.projections}
        facts.append({**shared, "class_12": first, "class_21": second})
    section.record(paired_classes=facts)
    if len(pairs) == 1 and facts[0]["class_12"] == facts[0]["class_21"]:
        if listed:
            section.say("It is also the one recurrent class of T12 and of T21.")
        return

    def row(pair: PairedClass) -> list[Entry]:
        sets = [*pair.projections, *([pair.class_12, pair.class_21] if listed else [])]
        return [pair.period, *map(abridger.braced, sets)]

    columns = ["period", *model.variables, *(["class of T12", "class of T21"] if listed else [])]
    caption = "Each class of T12 has a partner in T21, with the same period and the same values:"
    section.show(caption, abridger.listed(pairs, columns, row, "pair"))
