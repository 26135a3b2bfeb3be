"""`prove`: a claim on one subject, or on each support of a family."""

from __future__ import annotations

from concurrent.futures import Executor
from contextlib import closing
from functools import partial

from sympy.logic.boolalg import Boolean, BooleanAtom

from exactgibbs.algebra.regions.assumptions import Assumptions
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.errors import InputError, NoLimitError, NotUniqueError, advice, listing
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.subjects import Subject
from exactgibbs.progress import counting
from exactgibbs.proofs.attempts import Finding
from exactgibbs.proofs.conjecture import Conjecture
from exactgibbs.proofs.proof import Proof
from exactgibbs.proofs.sentences import as_sentence, tables_in_words
from exactgibbs.proofs.statements import Claim
from exactgibbs.search.executors import results_in_order
from exactgibbs.search.families import Member
from exactgibbs.search.symbolic_tables import SymbolicFamily, with_parameters


def prove(
    claim: Claim,
    over: SymbolicFamily | Subject | None = None,
    premise: Claim | None = None,
    *,
    assume: Assumptions = None,
    executor: Executor | None = None,
    in_flight: int = 32,
) -> Proof:
    """Decide whether a claim holds at all values of the parameters that meet the premise.

    The claim is text, or a function that gives a SymPy relation or Boolean for a model or a chain.
    `over` is `search.symbolic(shape)`, or a model or chain, which stands for its generic part.
    Without it, the parameters are any real numbers that meet `assume`. The time limit is for each
    support, and an `executor` is handed `in_flight` supports at a time.

    Raises `InputError` if the claim gives a Python bool, and passes on the claim's own errors.

    >>> prove("p**2 + q**2 >= 2*p*q").status
    'proved'
    >>> def is_below_b(model):
    ...     law = model.systematic_scan().stationary_distribution()
    ...     return law[0, 0] <= model.matrices[1][0, 0]
    >>> prove(is_below_b, eg.search.symbolic((3, 3))).status
    'proved'
    """
    _require_claim(claim, over)
    conjecture = Conjecture(claim, premise, assume)
    if over is None or isinstance(over, Model | MarkovChain):
        return Proof(conjecture, "", conjecture.decide(over))
    if not isinstance(over, SymbolicFamily):
        raise InputError(
            f"`over` must be search.symbolic(shape), a model or a chain, not {listing([over])}"
        )
    findings: list[Finding] = []
    results = results_in_order(partial(_decide, conjecture), over.members(), executor, in_flight)
    with closing(results), counting(results, over.size, "supports") as counted:
        for found in counted:
            findings += found
            if any(finding.status == "refuted" for finding in found):
                break
    return Proof(conjecture, repr(over), findings)


def _decide(conjecture: Conjecture, member: Member) -> list[Finding]:
    subject = with_parameters(member)
    try:
        return conjecture.decide(subject)
    except (NoLimitError, NotUniqueError) as error:
        example = "is_ergodic(T12)" if isinstance(subject, Model) else "is_ergodic"
        raise type(error)(
            f"where {as_sentence(list(tables_in_words(subject)))}: {error}"
            + advice(f"rule such supports out with a premise, such as {example!r}")
        ) from None
    except Exception as error:
        error.add_note(f"raised on this {subject!r}")
        raise


def _require_claim(claim: object, over: object) -> None:
    if isinstance(claim, bool) or (isinstance(claim, BooleanAtom) and over is not None):
        raise InputError(
            f"the claim is already {claim}, which says nothing of special values; give a function "
            "of the model, with sympy.Eq(a, b) for a == b"
        )
    if not (callable(claim) or isinstance(claim, str | Boolean)):
        raise InputError(
            f"the claim must be text, a SymPy relation or a function, not {listing([claim])}"
        )
