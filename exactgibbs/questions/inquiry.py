"""Putting the questions of the catalogue to a chain, a model, or one scan of a model."""

from __future__ import annotations

import inspect
import re
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import sympy
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.parsing.expressions import parse_expression
from exactgibbs.algebra.regions.pieces import where_on_boundary
from exactgibbs.algebra.regions.region import Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.core.states import Event, States
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.reading import grammar
from exactgibbs.chains.reading.arguments import Law, read_law
from exactgibbs.display import label_text, set_text
from exactgibbs.errors import (
    InputError,
    NoJointError,
    NoLimitError,
    NoSuchThingError,
    NotUniqueError,
    Remedy,
    TooLargeError,
    UndefinedSliceError,
    advice,
    listing,
)
from exactgibbs.gibbs.compatibility.evidence import Compatibility
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.networks.conversion import is_known_to_converge, is_known_to_keep, outline
from exactgibbs.gibbs.networks.factor_graph import FactorGraph
from exactgibbs.gibbs.scans import ScanDescription, ScanWeights, usual_scans
from exactgibbs.gibbs.subjects import Subject, restricted
from exactgibbs.gibbs.updates import RULES
from exactgibbs.plumbing import cached_property
from exactgibbs.questions import adapters, exact_or_enclosed
from exactgibbs.questions.catalogue import QUESTIONS, Kind, Of, Question
from exactgibbs.questions.request import CHANGES, FLAGS, Request

if TYPE_CHECKING:
    from exactgibbs.chains.enclosures import EnclosedChain

_ASK_FOR_DIGITS = Remedy(
    "or ask for decimals, which can be proven at larger sizes",
    "or ask for decimals, which can be proven at larger sizes, with --digits or in the claim",
)

_MANY_STEPS, _MANY_STATES = 30, 100
"""Past both, the exact law after some steps takes longer than loading NumPy and SciPy does."""

OF_A_REGULAR_CHAIN = {
    "periods": (1,),
    **dict.fromkeys(["is_irreducible", "is_aperiodic", "is_regular", "is_ergodic"], True),
}
"""Answers that a network's scan may give with no list of states."""

ABSENT = (NoLimitError, NotUniqueError, UndefinedSliceError, NoSuchThingError)
"""The errors which say that the subject does not have what a question asks for."""


class Answer(NamedTuple):
    """A value in the form that its kind promises."""

    kind: Kind
    value: Any


Parts = dict[str, Callable[[], Answer]]
"""An answer with named parts, each worked out when it is called."""


@dataclass(frozen=True)
class Inquiry:
    """A subject, the arguments for its questions and, for a model, perhaps one of its scans."""

    subject: Subject
    request: Request
    scan: ScanDescription | None = None
    digits: int | None = None
    """If decimals of so many places will do, an answer may be enclosed and not exact."""

    @property
    def states(self) -> States:
        return self.subject._states

    @property
    def is_of_model(self) -> bool:
        return isinstance(self.subject, Model)

    @property
    def has_chain(self) -> bool:
        """Whether there is one chain to ask: the subject itself, or a scan that is named."""
        return self.scan is not None or not self.is_of_model

    @property
    def model(self) -> Model:
        if not isinstance(self.subject, Model):
            raise InputError("this is a question about conditionals, and the subject is a chain")
        return self.subject

    @property
    def network(self) -> FactorGraph | None:
        """The factors of a model that has them. It may have far too many states to list."""
        definition = self.model._definition if self.is_of_model else None
        return definition if isinstance(definition, FactorGraph) else None

    @cached_property
    def compatibility(self) -> Compatibility[Model]:
        return self.model.compatibility()

    @cached_property
    def chain(self) -> MarkovChain:
        """The subject or its scan, built on first use: a model may have no scans at all."""
        if isinstance(self.subject, MarkovChain):
            return self.subject
        return self._required_scan().chain(self.model._system)

    def _required_scan(self) -> ScanDescription:
        return self.scan or self.read_scan(None)  # That raises, and says what a scan is.

    @property
    def law(self) -> Distribution:
        """The stationary law or, with no scan, the joint; of a network, the part asked about."""
        if self.has_chain:
            return self.chain.stationary_distribution(self.argument("mixture"))
        if self.network is None or self.request._has("mixture"):
            return adapters.joint(self.compatibility, self.argument("mixture"))
        variables = list(self.model.variables)
        return self.model.posterior(_named_in(self.request, variables) or variables)

    def keeps_joint(self) -> bool:
        """Whether the scan keeps every joint. A network may show that from its factors alone."""
        model, scan = self.model, self._required_scan()
        keeps = is_known_to_keep(model._definition, scan) or scan.keeps_joint(model._system)
        if keeps is None:
            raise NoJointError.given(model.parameters)
        return keeps

    def discrepancy(self, law: Law = None) -> dict[str, partial[sympy.Expr]]:
        """Of the given law, or else of the scan's own."""
        if law is None:
            law = self.chain.stationary_distribution(self.argument("mixture"))
        return {name: partial(self.model.discrepancy, law, name) for name in ("L1", "L2", "KL")}

    def to_digits(self, digits: int | None) -> Inquiry:
        """The same inquiry, for which decimals of so many places will do."""
        return self._sharing_chain(replace(self, digits=digits))

    def with_arguments(self, **arguments: Any) -> Inquiry:
        """The same inquiry, with some fields of its request changed."""
        return self._sharing_chain(replace(self, request=replace(self.request, **arguments)))

    def _sharing_chain(self, other: Inquiry) -> Inquiry:
        if "chain" in vars(self):
            vars(other)["chain"] = self.chain
        return other

    def read_scan(
        self, scan: str | Sequence[str] | None, weights: ScanWeights = None
    ) -> ScanDescription:
        """A scan as it is written, with the request's update rule."""
        kernels = outline(self.model._definition)
        return ScanDescription.read(kernels, scan, weights, self.argument("update"))

    def read_order(self, written: str | Sequence[str]) -> Sequence[str]:
        """The conditionals of a systematic scan, from a list, `X2,X1` or `T121`."""
        if isinstance(written, str) and written not in self.model.names:
            written = written if re.fullmatch(r"T\d+", written) else grammar.split_items(written)
        return self.read_scan(written).order or ()

    @cached_property
    def scans(self) -> list[tuple[ScanDescription, Inquiry]]:
        """The scans that the request names, or else the usual ones, each with its inquiry."""
        request = self.request
        scans = [self.read_scan(order) for order in self.argument("orders") or ()]
        if request.weights is not None:
            scans.append(self.read_scan("random", self.argument("weights")))
        if request.random_order:
            scans.append(self.read_scan("random-order"))
        for scan in request.scans:
            if scan != "random" or request.weights is None:
                scans.append(self.read_scan(scan))
        usual = scans or usual_scans(outline(self.model._definition), self.argument("update"))
        return [(scan, replace(self, scan=scan)) for scan in usual]

    @property
    def initial_state(self) -> Hashable | None:
        """The state in which a chain's file says that it starts, if it names just one."""
        initial = () if self.is_of_model else self.chain._engine.annotations.initial
        return self.states.label(initial[0]) if len(initial) == 1 else None

    def has(self, name: str) -> bool:
        """Whether there is a value for an argument that a question needs."""
        return self.request._has(name) or (name == "start" and self.initial_state is not None)

    def argument(self, name: str) -> Any:
        """A field of the request as the library's methods take it; None if it was not given."""
        if not self.request._has(name):
            return self.initial_state if name == "start" else None
        value = getattr(self.request, name)
        match name, value:
            case (("mixture" | "weights"), str()):
                return grammar.split_items(value)
            case "update", str() if "=" in value:
                return grammar.read_assignments([value], "the update")
            case "start", str() if not self.is_of_model:
                labelled = self.chain._engine.annotations.labels.get(value, ())
                if len(labelled) == 1 and value not in self.states:
                    return self.states.label(labelled[0])
            case "other", _ if not isinstance(value, MarkovChain):
                return self._other_chain(value)
            case "steps", str():
                return _count_or_symbol(value)
            case "path", _:
                return list(self.states.labels_of(grammar.read_path(self.states, value)))
            case "orders", _:
                return list(map(self.read_order, value))
            case "blocks", _:
                return self._block_names(value)
        return value

    def _other_chain(self, written: str | list[str]) -> MarkovChain:
        """This scan under another rule, or another scan under this rule."""
        if not self.is_of_model:
            raise InputError(f"the other chain should be a file, and {listing([written])} is none")
        if isinstance(written, str) and written in RULES:
            return replace(self._required_scan(), update=written).chain(self.model._system)
        return self.read_scan(written).chain(self.model._system)

    def _block_names(self, blocks: Iterable[Event]) -> dict[Hashable, str]:
        """For each state of a block, a name such as `{a, b}`."""
        names: dict[Hashable, str] = {}
        for block in blocks:
            event = block
            if isinstance(block, str) and not grammar.has_comparison(block):
                event = grammar.split_items(block)
            members = self.states.labels_of(self.chain._engine.select(event))
            if not names.keys().isdisjoint(members):
                raise InputError("a state may be in only one block")
            names |= dict.fromkeys(members, set_text(members))
        return names

    @property
    def _varied(self) -> Subject:
        """The subject or, if its weights hold further parameters, the scan."""
        if self.scan is None or (self.scan.weights is None and self.scan.update is None):
            return self.subject
        return self.chain if self.chain.parameters != self.subject.parameters else self.subject

    @property
    def region(self) -> Region:
        """The parameters on which an answer may depend."""
        return self._varied._region

    @property
    def valid_where(self) -> Boolean:
        """The values that are generic for the one chain, or else for every scan."""
        if self.has_chain:
            return self.chain.valid_where if self.region.field.parameters else sympy.true
        return sympy.And(*(own.region.valid_where for _, own in self.scans))

    def where_on_boundary(self, is_so: Callable[[Inquiry], bool]) -> Boolean | None:
        """The values at which an entry vanishes and a statement is true, if they can be found."""
        if self.region.lacks_boundary:
            return sympy.false
        weights = self._varied._weights()
        return where_on_boundary(self.region, weights, lambda *part: is_so(self.on(*part)))

    def on(self, region: Region, field_map: FieldMap) -> Inquiry:
        """The same inquiry on a part of that region."""
        whole = self.subject
        if self._varied is not whole:
            whole = restricted(whole, self.region, self.region.map_from(whole._region.field))
        return replace(self, subject=restricted(whole, region, field_map))

    def parameters_in(self, name: str) -> set[sympy.Symbol]:
        """Those of the subject, and of the law or the other chain that a question takes."""
        region, arguments = self.region, QUESTIONS[name].arguments
        if "law" in arguments and self.has("law"):
            _, region, _ = read_law(self.states, region, self.argument("law"))
        others = self.argument("other").parameters if "other" in arguments else ()
        return {*region.field.parameters, *others}

    def ask(self, question: Question | str) -> Any:
        """The library's own answer. With `digits`, it may be in enclosures."""
        asked = QUESTIONS[question] if isinstance(question, str) else question
        known = OF_A_REGULAR_CHAIN.get(asked.name)
        if known and self.scan and is_known_to_converge(self.model._definition, self.scan):
            return known

        def exact() -> Any:
            return self._put(asked, self if asked.of is Of.SCAN else getattr(self, asked.of))

        def enclosed() -> Any:
            self.enclosed_questions.add(asked.name)
            return self._put(asked, self._enclosed(asked))

        if not self._can_enclose(asked):
            return exact()
        if self.digits is not None:
            steps = self.argument("steps") if "steps" in asked.arguments else 0
            is_costly = steps > _MANY_STEPS or asked.name == "kemeny_constant"
            is_far = is_costly and self.states.count > _MANY_STATES
            return exact_or_enclosed.either(
                exact, enclosed, irrational=self.region.field.is_symbolic, is_far=is_far
            )
        try:
            return exact()
        except TooLargeError as error:
            raise TooLargeError(f"{error}{advice(_ASK_FOR_DIGITS)}") from None

    def _can_enclose(self, question: Question) -> bool:
        """Not with parameters, nor for a formula in n."""
        is_formula = "steps" in question.arguments and not isinstance(self.argument("steps"), int)
        return question.encloses and not self.region.field.parameters and not is_formula

    def _put(self, question: Question, owner: object) -> Any:
        needed = list(map(self.argument, question.needs.split()))
        optional = question.arguments[len(needed) :]
        given = {name: self.argument(name) for name in optional if self.request._has(name)}
        if question.method is not None:
            return question.method(owner, *needed, **given)
        member = getattr(owner, question.name)
        return member(*needed, **given) if inspect.ismethod(member) else member

    def _enclosed(self, question: Question) -> object:
        """What answers a question with proven digits."""
        if question.of is Of.MODEL:
            return self.model.enclosed(self.digits or 0)
        if question.of is Of.LAW and self.has_chain:
            return self._enclosed_chain.stationary_distribution(self.argument("mixture"))
        if question.of is Of.LAW:
            return self.law
        return self._enclosed_chain

    @cached_property
    def enclosed_questions(self) -> set[str]:
        """The names of the questions that have needed proven digits so far."""
        return set()

    @cached_property
    def _enclosed_chain(self) -> EnclosedChain:
        return self.chain.enclosed(self.digits or 0)

    def answer(self, question: Question) -> Answer | Parts:
        """The answer with its kind, or its parts if it is a record or a `dict` by name.

        In a `dict`, a `partial` stands for a part that is costly.
        """
        value, kinds = self.ask(question), question.kind
        if isinstance(kinds, Kind) and (type(value) is not dict or kinds is Kind.EIGENVALUES):
            return self._labelled(kinds, value)

        def part(name: str) -> Answer:
            found = value[name] if type(value) is dict else getattr(value, name)
            kind = kinds if isinstance(kinds, Kind) else kinds.get(name, Kind.NUMBER)
            return self._labelled(kind, found() if isinstance(found, partial) else found)

        names: Any = value if type(value) is dict else kinds
        return {name: partial(part, name) for name in names}

    def _labelled(self, kind: Kind, value: Any) -> Answer:
        """A bare matrix has a row and a column for each state."""
        if kind is Kind.MATRICES:
            value = [self._labelled(Kind.MATRIX, matrix).value for matrix in value]
        elif kind is Kind.MATRIX and not isinstance(value, adapters.LabelledMatrix):
            value = adapters.LabelledMatrix(value, self.chain.states, self.chain.states)
        return Answer(kind, value)


def _named_in(request: Request, variables: Sequence[str]) -> list[str]:
    """The variables that the function and the targets name, if all of those are text."""
    targets = request.targets if isinstance(request.targets, list) else [request.targets]
    given = [x for x in (request.function, *targets) if x is not None]
    if request._has("law") or not all(isinstance(x, str) for x in given):
        return []
    patterns = {v: re.compile(rf"(?<![^\W\d]){re.escape(v)}") for v in variables}
    named = [{v for v in variables if patterns[v].search(str(text))} for text in given]
    return [v for v in variables if any(v in names for names in named)] if all(named) else []


def _count_or_symbol(text: str) -> int | sympy.Symbol:
    steps = parse_expression(text)
    if isinstance(steps, sympy.Symbol):
        return steps
    if isinstance(steps, sympy.Expr) or steps < 0 or steps.denominator != 1:
        raise InputError(f"the steps are a whole number or a name such as n, not {listing([text])}")
    return int(steps)


def inquiry_into(subject: Subject, request: Request) -> Inquiry:
    """An inquiry into the subject as the request changes it, with a note of each change."""
    if not isinstance(subject, Subject):
        raise InputError(f"a report is on a Model or a MarkovChain, not {listing([subject])}")
    inquiry = Inquiry(subject, request)
    for name, flag in FLAGS.items():
        if flag.of_models and request._has(name) and not inquiry.is_of_model:
            raise InputError(f"{name} is for a model, and this is a chain")
    if not any(map(request._has, CHANGES)):
        return inquiry
    unchanged = {name: getattr(Request, name) for name in CHANGES}
    return Inquiry(_changed(inquiry.model, request), replace(request, **unchanged))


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
        start = label_text(request.reachable_from)
        generic = " at generic values of the parameters" if model.parameters else ""
        notes.append(f"only what can be reached from {start}{generic} is kept")
    model._notes = (*model.notes, *notes)
    return model


def _texts(written: object) -> list[str]:
    """Text, or a list of texts."""
    if isinstance(written, str) or not isinstance(written, Iterable):
        return [str(written)]
    return list(map(str, written))
