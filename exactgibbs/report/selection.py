"""Which further sections a request asks for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exactgibbs.chains.grammar import split_items
from exactgibbs.errors import InputError, listing, suggestion
from exactgibbs.gibbs.model import Model
from exactgibbs.questions.catalogue import QUESTIONS, Of, Question, question_named
from exactgibbs.questions.inquiry import Inquiry
from exactgibbs.questions.request import FLAGS
from exactgibbs.report.choices import CHAIN_TOPICS, Topic
from exactgibbs.report.document import Section
from exactgibbs.report.sections import (
    boundary,
    chain_topics,
    comparisons,
    eigenvalues,
    near_joints,
    simulated,
    stationary,
    verdict,
)
from exactgibbs.report.sections.any_question import answers


class Extra(NamedTuple):
    """A section that is there only on request."""

    asked_by: str
    """A topic, or a field of the request."""
    title: str
    key: str
    write: Callable[[Section, Inquiry], None]


_OF_CHAINS = [
    Extra(Topic.MATRIX, "Transition matrix", "", chain_topics.matrix),
    Extra(Topic.STRUCTURE, "Structure", "structure", chain_topics.structure),
    Extra("mixture", "A mixture of the classes", "mixture", chain_topics.mixture),
    Extra(Topic.LIMIT, "Limit", "limit", chain_topics.limit),
    Extra(Topic.BALANCE, "Detailed balance", "balance", chain_topics.balance),
    Extra("law", "The given law", "given_law", chain_topics.given_law),
    Extra("start", "From the start", "from_start", chain_topics.from_start),
    Extra("steps", "After some steps", "after_steps", chain_topics.after_steps),
    Extra("path", "A path", "path", chain_topics.path),
    Extra("targets", "Hitting the targets", "hitting", chain_topics.hitting),
    Extra(Topic.PASSAGE, "Return and passage times", "passage", chain_topics.passage),
    Extra(Topic.FUNDAMENTAL, "Fundamental matrices", "fundamental", chain_topics.fundamental),
    Extra("blocks", "Lumping", "lumping", chain_topics.lumping),
    Extra(Topic.SPECTRUM, "Spectrum", "spectrum", eigenvalues.spectrum),
    Extra(Topic.MIXING, "Mixing time", "mixing", chain_topics.mixing),
    Extra("function", "The function", "function", chain_topics.function),
    Extra("simulate", "Simulation", "simulation", simulated.estimates),
]
_KEEPING = Extra("law", "Orders that keep the given law", "orders_keeping", comparisons.keeping)
_OF_SUBJECTS = [
    Extra("where", "Where it holds", "where", boundary.where),
    Extra(Topic.MARGINALS, "Marginals", "marginals", stationary.marginals),
    Extra(Topic.CONFLICT, "A minimal conflict", "conflict", verdict.conflict),
    Extra(Topic.NEAREST, "The nearest joint", "nearest_joint", near_joints.nearest_joint),
    Extra(Topic.MARGINAL_READING, "The marginal reading", "marginal_reading", near_joints.reading),
    Extra(Topic.ORDERS, "Update orders", "orders", comparisons.orders),
    Extra(Topic.EFFICIENCY, "Scans at equal cost", "efficiency", comparisons.efficiency),
    Extra(Topic.BEST_WEIGHT, "The best scan weight", "best_weight", comparisons.best_weight),
    Extra(Topic.CHECK, "Check", "check", verdict.check),
]


@dataclass(frozen=True)
class Selection:
    """Some sections and some single questions, all about one chain or all about a model."""

    extras: Sequence[Extra] = ()
    questions: Sequence[Question] = ()

    def __bool__(self) -> bool:
        return bool(self.extras or self.questions)

    def write(self, section: Section, inquiry: Inquiry) -> None:
        for extra in self.extras:
            with section.part(extra.title, extra.key) as part:
                extra.write(part, inquiry)
                if extra in _OF_CHAINS and extra.key:
                    part.qualify(inquiry.chain.valid_where)
        if self.questions:
            with section.part("Answers") as part:
                answers(part, inquiry, self.questions)


class Asked(NamedTuple):
    """What a request asks of each chain or scan, and of the subject as a whole."""

    of_chains: Selection
    of_subject: Selection
    boundary: bool

    @classmethod
    def by(cls, inquiry: Inquiry) -> Asked:
        """Raises `InputError`, before any work is done, for what cannot be asked of the subject."""
        request, subject = inquiry.request, inquiry.subject
        topics, questions = _shown(inquiry)
        if inquiry.network:  # Its report has these in any case.
            questions = [q for q in questions if q.name not in ("connectivity", "posterior")]
        taken = {name for question in questions for name in question.arguments}

        def is_asked(extra: Extra) -> bool:
            if isinstance(extra.asked_by, Topic):
                return extra.asked_by in topics
            return request.has(extra.asked_by) and extra.asked_by not in taken

        of_subject = _OF_SUBJECTS
        # A pair's report has both orders anyway. Only Gibbs updates are tried in every order.
        if isinstance(subject, Model) and not subject.is_pair and not request.has("update"):
            of_subject = [_KEEPING, *_OF_SUBJECTS]
        whole = [question for question in questions if _is_asked_once(question, inquiry)]
        of_each = [question for question in questions if question not in whole]
        of_chains = Selection([*filter(is_asked, _OF_CHAINS)], of_each)
        once = Selection([*filter(is_asked, of_subject)], whole)
        return cls(of_chains, once, Topic.BOUNDARY in topics)


def _is_asked_once(question: Question, inquiry: Inquiry) -> bool:
    """Whether the answer is the same for every scan."""
    if question.of is Of.LAW:
        return inquiry.network is not None and not inquiry.request.names_scans
    return question.is_of_models or (question.name == "discrepancy" and inquiry.has("law"))


def _shown(inquiry: Inquiry) -> tuple[list[str], list[Question]]:
    """The topics and the questions under `show`. A name that is both is the topic."""
    request, of_model = inquiry.request, isinstance(inquiry.subject, Model)
    known = list(Topic if of_model else CHAIN_TOPICS)
    askable = [name for name, q in QUESTIONS.items() if of_model or not q.needs_model]
    topics, questions = [], {}
    for name in split_items(*[request.show] if isinstance(request.show, str) else request.show):
        needs = ["function"] if name in (Topic.EFFICIENCY, Topic.BEST_WEIGHT) else []
        if name in known:
            topics.append(name)
        elif (question := question_named(name)) and question.name in askable:
            questions[question.name], needs = question, question.needs.split()
        else:
            spellings = [*known, *(each.replace("_", "-") for each in askable)]
            advice = suggestion(name, spellings, "exactgibbs questions lists them")
            raise InputError(f"there is no topic {listing([name])} here, nor question; {advice}")
        for need in needs:
            if not inquiry.has(need):
                flag = FLAGS[need].name
                raise InputError(f"{name} needs its argument '{need}'; give it with {flag}")
    return topics, list(questions.values())
