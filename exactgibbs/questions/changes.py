"""The model that a request is about: with evidence, collapsed, blocked, or cut to one class."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace

from exactgibbs.chains import grammar
from exactgibbs.display import label_text
from exactgibbs.errors import InputError, listing
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.subjects import Subject
from exactgibbs.questions.inquiry import Inquiry
from exactgibbs.questions.request import CHANGES, FLAGS, Request


def inquiry_into(subject: Subject, request: Request) -> Inquiry:
    """An inquiry into the subject as the request changes it, with a note of each change."""
    if not isinstance(subject, Subject):
        raise InputError(f"a report is on a Model or a MarkovChain, not {listing([subject])}")
    if not isinstance(subject, Model):
        for name, flag in FLAGS.items():
            if flag.of_models and request.has(name):
                raise InputError(f"{name} is for a model, and this is a chain")
    elif any(map(request.has, CHANGES)):
        subject = _changed(subject, request)
        request = replace(request, **{name: getattr(Request, name) for name in CHANGES})
    return Inquiry(subject, request)


def _changed(model: Model, request: Request) -> Model:
    notes = []
    if values := request.given:
        if not isinstance(values, Mapping):
            values = grammar.read_assignments(_texts(values), "given")
        with warnings.catch_warnings(action="ignore"):  # What it would warn of is in the notes.
            model = model.given(values)
        pairs = ", ".join(f"{name}={value}" for name, value in values.items())
        notes.append(f"the verdict and the laws are given {pairs}")
    if request.collapsed:
        model = model.collapsed(names := grammar.split_items(*_texts(request.collapsed)))
        notes.append(f"summed out: {', '.join(names)}")
    if request.blocked:
        blocks = request.blocked if isinstance(request.blocked, list | tuple) else [request.blocked]
        if all(isinstance(name, str) and name in model.variables for name in blocks):
            blocks = [blocks]
        model = model.blocked(*(grammar.split_items(*_texts(block)) for block in blocks))
    if request.reachable_from is not None:
        model = model.reachable_from(request.reachable_from)
        notes.append(f"only what can be reached from {label_text(request.reachable_from)} is kept")
    model.notes = (*model.notes, *notes)
    return model


def _texts(written: object) -> list[str]:
    """Text, or a list of texts."""
    if isinstance(written, str) or not isinstance(written, Iterable):
        return [str(written)]
    return list(map(str, written))
