"""A claim about a model or a chain, read as conditions on polynomials in its parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import sympy
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.functions import FunctionField
from exactgibbs.algebra.names import name_of, names_in
from exactgibbs.algebra.positivity.leaves import leaves
from exactgibbs.algebra.positivity.sign_formulas import (
    Formula,
    all_of,
    any_of,
    has_sign,
    holds,
    negation,
)
from exactgibbs.algebra.positivity.translation import Comparison, Translator
from exactgibbs.algebra.regions.assumptions import Assumptions, read_relations
from exactgibbs.algebra.regions.constraints import Constraint
from exactgibbs.algebra.regions.decisions import Proviso
from exactgibbs.algebra.regions.field_map import FieldMap
from exactgibbs.algebra.regions.region import EVERYWHERE, Region
from exactgibbs.errors import InputError, Remedy, UndecidedError, advice, excerpt, listing
from exactgibbs.gibbs.subjects import Subject, region_of, restricted
from exactgibbs.proofs.claim_text import read_claim
from exactgibbs.proofs.watching import Watch

Claim: TypeAlias = str | Boolean | Callable[[Any], object]
"""Text, a SymPy Boolean, or a function that gives one for a model or a chain."""


@dataclass(frozen=True)
class Statement:
    """Throughout `region`: where `defined` is true, `premise` and `claim` say what was meant."""

    region: Region
    """The subject's generic part, with any parameters that the claim brings."""
    field: FunctionField
    """Of the formulas. It is the region's, unless that has rational numbers alone."""
    premise: Formula = True
    claim: Formula = False
    defined: Formula = True
    """No divisor is zero, and each branch that Python took is the right one."""
    doubts: tuple[str, ...] = ()
    """Why the formulas may be wrong at some values, even where they are defined."""
    needs_symbols: bool = False
    """Whether the claim is about formulas, as a derivative is, and so cannot run on numbers."""
    written: Boolean = sympy.true
    """The claim as SymPy has it."""
    comparisons: tuple[Comparison, ...] = ()
    """Its relations, each over one denominator."""
    provisos: tuple[Proviso, ...] = ()
    """The part of `defined` that came from a "no" of the library, such as "not reversible"."""

    def is_true_at(self, values: Mapping[str, sympy.Expr]) -> bool:
        """Whether the claim holds or the premise fails. Raises `UndecidedError` if that is open."""
        if self.doubts:
            raise UndecidedError(self.doubts[0])
        own = {name: values.get(name) for name in sorted(self.field.names)}
        if None in own.values():
            raise UndecidedError("it has parameters with no value")
        into = self.region.subs(own)[1] if own else FieldMap.identity(self.field)
        truth = partial(holds, sign_of=lambda polynomial: into.target.sign(into(polynomial)))
        if not truth(self.defined):
            raise UndecidedError("it is undefined there")
        return truth(self.claim) or not truth(self.premise)


def read_statement(
    claim: Claim,
    subject: Subject | None,
    premise: Claim | None = None,
    assume: Assumptions = None,
    *,
    allow_bool: bool = False,
) -> Statement:
    """Run a claim and its premise on the subject's generic part, and translate what they give.

    >>> chain = eg.MarkovChain([["1 - p", "p"], ["p", "1 - p"]])
    >>> statement = read_statement(lambda chain: chain.kemeny_constant() < 4, chain)
    >>> statement.is_true_at({"p": sympy.Rational(1, 9)}), statement.doubts
    (False, ())
    """
    subject = None if subject is None else _on_generic_part(subject)
    watches = first, second = Watch(), Watch()
    supposed = claimed = sympy.true
    if premise is not None:
        supposed = _as_boolean(_run(premise, subject, first, "premise"), "premise", True)
    if supposed is not sympy.false:
        claimed = _as_boolean(_run(claim, subject, second, "claim"), "claim", allow_bool)
    own = EVERYWHERE if subject is None else region_of(subject)
    needed = leaves([supposed, claimed, *(value for watch in watches for value, _ in watch.needs)])
    readable = list(filter(_is_readable, needed))
    unreadable = [leaf for leaf in needed if leaf not in readable]
    inside = sorted(set().union(*(leaf.free_symbols for leaf in unreadable)), key=str)
    if subject is not None or supposed is sympy.false:  # What is assumed of may have dropped out.
        inside += _symbols_in(assume, but=[*own.field.expressions, *needed])
    region = _region(own, readable + inside, watches, assume)
    needs_symbols = first.needs_symbols or second.needs_symbols
    statement = replace(unread(region), needs_symbols=needs_symbols, written=claimed)
    try:
        if unreadable:
            raise UndecidedError(f"{excerpt(str(unreadable[0]))} is not algebraic")
        supposing, premise_needs, _ = _translated(statement, own, first, supposed, truth=True)
        failing, claim_needs, relations = _translated(statement, own, second, claimed, truth=False)
    except UndecidedError as error:
        return replace(statement, doubts=(f"the claim cannot be put in polynomials: {error}",))
    doubted = first.doubts + second.doubts
    if region.field.parameters:
        doubted += first.doubted_answers + second.doubted_answers
    return replace(
        statement,
        premise=supposing,
        claim=negation(failing),
        comparisons=relations,
        provisos=(*first.provisos, *second.provisos),
        defined=all_of([premise_needs, any_of([negation(supposing), claim_needs])]),
        doubts=tuple(map(_doubt, dict.fromkeys(doubted))),
    )


def _doubt(name: str) -> str:
    if name == "verdict":
        remedy = Remedy("use compatibility().condition", "use the term compatible")
        return "the verdict depends on the parameters" + advice(remedy)
    return f"it uses {name}, whose answer on symbols may be wrong at some values"


def unread(region: Region, *doubts: str) -> Statement:
    """The statement of a claim of which only the region is known."""
    field = region.field if isinstance(region.field, FunctionField) else FunctionField([])
    return Statement(region, field, doubts=doubts)


def is_true_at(claim: Claim, subject: Subject | None, values: Mapping[str, sympy.Expr]) -> bool:
    """Run a claim on a subject of numbers. `values` are for any parameters that it names.

    Raises `UndecidedError` if it is undefined there.
    """
    return read_statement(claim, subject, allow_bool=True).is_true_at(values)


def assumed_of(subject: Subject, assume: Assumptions) -> Subject | None:
    """The subject under some inequalities on its own parameters. None for other assumptions."""
    own = region_of(subject)
    relations = list(read_relations(assume))
    if not relations or any(op == "==" or names_in(a, b) - own.names for a, op, b in relations):
        return None
    named = [*own.field.expressions, *_symbols_in(assume, but=own.field.expressions)]
    region, field_map, _ = own.joined(Region.of(named, assume, within=own))
    return restricted(subject, region, field_map)


def _on_generic_part(subject: Subject) -> Subject:
    """A copy that remembers no decision, and has no boundary to guard its answers against."""
    region = region_of(subject)
    region.require_generic_part()
    return restricted(subject, region.generic_part)


def _run(claim: Claim, subject: Subject | None, watch: Watch, role: str) -> object:
    if isinstance(claim, str):
        return read_claim(claim, subject, watch)
    if not callable(claim):
        return claim
    if subject is None:
        raise InputError(f"the {role} is a function, so `over` must say what it is a function of")
    try:
        return watch.run(claim, subject)
    except TypeError as error:
        if "truth value of Relational" not in str(error):
            raise
        raise InputError(
            f"the {role} needs the truth of an inequality that depends on the parameters; write "
            "&, | and ~ for and, or and not, (a < b) & (b < c) for a < b < c, sympy.Max for max, "
            "and sympy.Piecewise for if"
        ) from None


def _as_boolean(answer: object, role: str, allow_bool: bool) -> Boolean:
    if isinstance(answer, list | tuple):
        parts = [_as_boolean(part, role, allow_bool) for part in answer]
        return sympy.And(*parts)
    if isinstance(answer, Boolean) and not isinstance(answer, sympy.Expr):
        return answer
    if not isinstance(answer, bool):
        raise InputError(f"the {role} must be a SymPy relation, not {listing([answer])}")
    if not allow_bool:
        raise InputError(
            f"the {role} gave Python's {answer}, which says nothing of special values; write "
            "sympy.Eq(a, b) for a == b and sympy.Ne(a, b) for a != b, or search for a "
            "counterexample with search.find_counterexample"
        )
    return sympy.true if answer else sympy.false


def _symbols_in(assume: Assumptions, but: list[sympy.Expr]) -> list[sympy.Symbol]:
    sides = (side for left, _, right in read_relations(assume) for side in (left, right))
    symbols, known = set().union(*(side.free_symbols for side in sides)), names_in(*but)
    return sorted((symbol for symbol in symbols if name_of(symbol) not in known), key=str)


def _is_readable(leaf: sympy.Expr) -> bool:
    try:
        FunctionField([leaf])
    except InputError:
        return False
    return True


def _region(
    own: Region, needed: list[sympy.Expr], watches: tuple[Watch, ...], assume: Assumptions
) -> Region:
    """A parameter that the claim brings, such as a scan's weight, ranges over its generic part."""
    made = [region for watch in watches for region in watch.regions]
    fields = [own.field, *(region.field for region in made)]
    fields += [proviso.field for watch in watches for proviso in watch.provisos]
    expressions = dict.fromkeys([*(e for field in fields for e in field.expressions), *needed])
    region = own.joined(Region.of(list(expressions), assume, within=own))[0]
    brought = (c for other in made for c, is_new in _constraints(region, own, other) if is_new)
    return region.assuming(brought).require_admissible()


def _constraints(region: Region, own: Region, other: Region) -> Iterator[tuple[Constraint, bool]]:
    """The generic part of a chain that a claim made, and whether each has a new parameter."""
    if other is not own and isinstance(other.field, FunctionField):
        field_map = region.map_from(other.field)
        for constraint in other.generic:
            names = other.field.names_of(other.field.variables(constraint.polynomial))
            yield field_map.constraint(constraint), not names <= own.field.names


def _translated(
    statement: Statement, own: Region, watch: Watch, written: Boolean, truth: bool
) -> tuple[Formula, Formula, tuple[Comparison, ...]]:
    """That a Boolean has a truth value, what it took for granted, and its comparisons."""
    region, field = statement.region, statement.field
    if any(other.eliminated.keys() - region.eliminated.keys() for other in watch.regions):
        raise UndecidedError("it makes a chain with equalities of its own")
    translator = Translator(field, region.eliminated)
    formula, comparisons = translator.formula(written, truth), tuple(translator.comparisons)
    needs = [translator.comparison(value, sympy.S.Zero, signs) for value, signs in watch.needs]
    constraints = [c for other in watch.regions for c, _ in _constraints(region, own, other)]
    constraints += [region.map_from(f).constraint(c) for f, c in watch.provisos]
    needs += [has_sign(field.polynomial(weight), signs) for weight, signs in constraints]
    return formula, all_of(needs + translator.needs), comparisons
