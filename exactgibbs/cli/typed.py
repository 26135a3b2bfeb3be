"""What only the command line adds to the grammar: `--set`, `--limit`, and laws in files."""

from __future__ import annotations

import os.path
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from exactgibbs.chains import grammar
from exactgibbs.chains.arguments import Law, by_state
from exactgibbs.chains.distribution import Distribution
from exactgibbs.cli.flags import PathFlags, Reading, Texts
from exactgibbs.cli.subjects import load_chain
from exactgibbs.errors import InputError, listing
from exactgibbs.gibbs.subjects import Subject
from exactgibbs.questions.changes import inquiry_into
from exactgibbs.questions.inquiry import Inquiry
from exactgibbs.questions.request import Request


def fixed(subject: Subject, parameters: Texts) -> Subject:
    """With `--set` applied, and a note of that, since its tables then differ."""
    if parameters:
        subject = subject.subs(grammar.read_assignments(parameters, "--set"))
        values = ", ".join(grammar.split_items(*parameters))
        subject.notes = (*subject.notes, f"the tables are taken at {values}")
    return subject


def limit_values(texts: Iterable[str]) -> dict[str, float]:
    values = {}
    for name, text in grammar.read_assignments(texts, "--limit").items():
        try:
            values[name] = float(text)
        except ValueError:
            raise InputError(f"the limit {name} must be a number, not {listing([text])}") from None
    return values


def inquiry(loaded: Subject, typed: Request, reading: Reading) -> Inquiry:
    """The subject as the flags change it, and the request with its files read.

    Under `--normalize`, its lists of counts are rescaled too.
    """
    found, normalize = inquiry_into(fixed(loaded, reading.values), typed), reading.normalize

    def law(text: Law) -> Law | None:
        if not isinstance(text, str) or grammar.is_state(states := found.states, text):
            return text
        if _is_file(text):
            return Distribution(by_state(states, Path(text), "the law"), normalize=normalize)
        if normalize and len(counts := grammar.split_items(text)) == states.count:
            return Distribution(dict(zip(states.labels, counts, strict=True)), normalize=True)
        return text

    def weights(text: Any) -> Any:
        if not (normalize and isinstance(text, str)):
            return text
        return list(Distribution(grammar.split_items(text), normalize=True).values())

    other: object = typed.other
    if isinstance(other, str) and _is_file(other):
        other = fixed(load_chain(other, reading, PathFlags()), reading.values)
    laws = {"start": law(typed.start), "law": law(typed.law)}
    shares = {"weights": weights(typed.weights), "mixture": weights(typed.mixture)}
    return found.with_arguments(**laws, **shares, other=other)


def _is_file(text: str) -> bool:
    """Unlike `Path.is_file`, this never raises, however long the text."""
    return os.path.isfile(text)  # noqa: PTH113
