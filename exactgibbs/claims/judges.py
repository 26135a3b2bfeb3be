"""What is printed against an answer: one judge for each kind."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import sympy
from flint import fmpq

from exactgibbs.algebra.formulas import names_in, plain, substituted
from exactgibbs.algebra.parsing.numbers import read_number
from exactgibbs.algebra.reals.enclosure import Enclosure
from exactgibbs.algebra.reals.modulus import LargestModulus
from exactgibbs.algebra.regions.constraints import OPERATOR_FOR
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.core.values import StateValues
from exactgibbs.chains.distribution import check_law
from exactgibbs.chains.reading.grammar import split_items
from exactgibbs.claims.claim_table import ClaimTable
from exactgibbs.display import as_text, set_text
from exactgibbs.errors import InputError, UndecidedError, listing
from exactgibbs.files.documents import value_of
from exactgibbs.gibbs.compatibility.evidence import Compatibility
from exactgibbs.gibbs.compatibility.verdict import EVERY_CLASS_CONSISTENT, Verdict
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.subjects import Subject
from exactgibbs.printed.cells import Printed, Truth
from exactgibbs.printed.checks import Check, Mismatch, check_matrix
from exactgibbs.questions.adapters import LabelledMatrix
from exactgibbs.questions.catalogue import Kind
from exactgibbs.questions.inquiry import Answer
from exactgibbs.tables.table import Labels

_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_COMPLEX_DECIMAL = re.compile(
    rf"(?:(?P<real>[-+]?(?:\d+/\d+|{_DECIMAL}))(?=[-+]))?(?P<sign>[-+]?)"
    rf"(?:(?P<before>{_DECIMAL})\*?(?:im|[iIj])|[iIj]\*?(?P<after>{_DECIMAL}))"
)


def check_eigenvalues(
    table: ClaimTable, exact: Mapping[sympy.Expr, int], printed: object, title: str
) -> Check:
    """The claim lists them with their repeats or each once, or maps each to its multiplicity."""
    if type(printed) is dict and all(type(n) is int and 0 < n < 10**4 for n in printed.values()):
        cells = [cell for cell, count in printed.items() for _ in range(count)]
    elif isinstance(printed, list | str):
        cells = split_items(printed) if isinstance(printed, str) else printed
    else:
        raise InputError(f"this needs a list of eigenvalues, not {listing([printed])}")
    repeated = type(printed) is dict or len(cells) != len(exact)
    left = [root for root, count in exact.items() for _ in range(count if repeated else 1)]
    if len(cells) != len(left):
        return Check(title, (Mismatch("number of eigenvalues", str(len(cells)), str(len(left))),))
    fitting = [{root for root in exact if _fits(table, root, cell)} for cell in cells]
    partner = _matching(len(cells), lambda k, j: left[j] in fitting[k])
    spare = dict.fromkeys(root for j, root in enumerate(left) if j not in partner.values())
    unmatched = " or ".join(map(as_text, spare))
    wrong = (k for k in range(len(cells)) if k not in partner)
    mismatches = (Mismatch(f"eigenvalue {k + 1}", str(cells[k]), unmatched) for k in wrong)
    region = table.inquiry.region
    formulas = (Printed.of(part, None).at(table.values) for cell in cells for part in _parts(cell))
    undefined = (x.undefined_where(region) for x in formulas) if region.field.parameters else ()
    return Check(title, tuple(mismatches), count=len(cells))._excepting(*undefined)


def _matching(count: int, fits: Callable[[int, int], bool]) -> dict[int, int]:
    """As many printed things as possible, each with an exact one of its own that it fits.

    One that finds no partner free takes another's, if that one can move on in its turn.

    >>> _matching(2, lambda printed, exact: printed == 0 or exact == 0)
    {0: 1, 1: 0}
    """
    owner: dict[int, int] = {}
    for new in range(count):
        queue: list[tuple[int, dict[int, int]]] = [(new, {})]
        untried = set(owner)
        for k, changes in queue:
            free = next((j for j in range(count) if j not in owner and fits(k, j)), None)
            if free is not None:
                owner |= changes | {free: k}
                break
            taken = [j for j in untried if fits(k, j)]
            untried.difference_update(taken)
            queue += [(owner[j], changes | {j: k}) for j in taken]
    return dict(sorted((k, j) for j, k in owner.items()))


def _fits(table: ClaimTable, root: sympy.Expr, cell: object) -> bool:
    """An inequality fits only a real eigenvalue."""
    real, imaginary = _parts(cell)
    if not root.has(sympy.I) and root.is_real is not False:
        is_on_axis = imaginary == 0 or table.check_number(sympy.S.Zero, imaginary).passed
        return is_on_axis and _number(table, root, real, "").passed
    if isinstance(root, sympy.CRootOf):
        root = root.eval_rational(n=40)  # It has no formula, so only a decimal can match it.
    return all(map(table.check_number, _split(root), (real, imaginary)))


def _parts(cell: object) -> tuple[object, object]:
    """The real and imaginary parts of a printed number. Decimals keep their places."""
    if not isinstance(cell, str):
        return cell, 0
    if match := _COMPLEX_DECIMAL.fullmatch(cell.replace(" ", "").replace("−", "-").strip("()")):
        return match["real"] or 0, match["sign"] + (match["before"] or match["after"])
    read = Printed.of(cell, None)
    formula = read.value
    if read.bounds or not isinstance(formula, sympy.Expr) or not names_in(formula) & {"i", "I"}:
        return cell, 0
    return _split(substituted(formula, {"i": sympy.I, "I": sympy.I}).doit())


def _split(number: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    real, imaginary = number.expand().as_independent(sympy.I, as_Add=True)
    return real, sympy.expand(imaginary / sympy.I)


Judge = Callable[[ClaimTable, Any, object, str], Check | Iterable[Check]]
"""From the table, the exact answer, what is printed and a title, to the outcome."""


def judged(table: ClaimTable, answer: Answer, printed: object, title: str) -> list[Check]:
    """The outcome of one claim, or of each of its tables."""
    found = _JUDGES[answer.kind](table, answer.value, printed, title)
    return [found] if isinstance(found, Check) else list(found)


def _fact(title: str, printed: str, exact: str) -> Check:
    return Check(title, () if printed == exact else (Mismatch("value", printed, exact),))


def _list(printed: object, of: str) -> list[Any]:
    if type(printed) is not list:
        raise InputError(f"this needs a list of {of}, not {listing([printed])}")
    return printed


def _truth(_: ClaimTable, exact: bool, printed: object, title: str) -> Check:
    if type(printed) is not bool:
        raise InputError(f"this is true or false, not {listing([printed])}")
    return _fact(title, str(printed).lower(), str(exact).lower())


def _verdict(table: ClaimTable, exact: Verdict, printed: object, title: str) -> Check:
    """A claim of g-compatibility holds of compatible conditionals too, as in the literature."""
    words = [str(verdict) for verdict in Verdict if verdict is not Verdict.UNDECIDED]
    claimed, result = str(printed).lower().replace(" ", "-"), table.inquiry.compatibility
    if claimed not in words:
        raise InputError(f"{listing([printed])} is none of {', '.join(words)}")
    allowed = set(EVERY_CLASS_CONSISTENT) if claimed == Verdict.G_COMPATIBLE else {Verdict(claimed)}
    found = {exact}
    if (claimed, exact) == (Verdict.G_COMPATIBLE, Verdict.DEPENDS_ON_PARAMETERS):
        found = {case.verdict for case in result.cases}
    if found - allowed == {Verdict.UNDECIDED}:
        raise UndecidedError(result.cases[-1].reason)
    if found <= allowed:
        return Check(title)
    return _fact(title, claimed, str(exact))._hinting(_evidence(result, allowed))


def _evidence(result: Compatibility[Model], allowed: set[Verdict]) -> Iterator[str]:
    if result.model.parameters:
        yield from (repr(case) for case in result.cases[:6] if case.verdict not in allowed)
        return
    if Verdict.INCOMPATIBLE in allowed and result.verdict is not Verdict.COMPATIBLE:
        yield "they are not compatible in the classical sense, but some joint satisfies them all"
    yield from obstruction_in_words(result)
    if result.rounding_note:
        yield result.rounding_note


def obstruction_in_words(result: Compatibility[Model]) -> Iterator[str]:
    """The first obstruction, if there is one, in a sentence."""
    for obstruction in result.obstructions[:1]:
        first, *moves = map(str.strip, str(obstruction).splitlines())
        yield f"{first} {'; '.join(moves)}".rstrip()


def _number(table: ClaimTable, exact: Truth | int, printed: object, title: str) -> Check:
    is_formula = isinstance(exact, sympy.Expr) and plain(exact).free_symbols
    cell = Printed.of(printed, None) if is_formula and isinstance(printed, str) else None
    if cell and cell.bounds and all(bound is not sympy.oo for _, bound in cell.bounds):
        return _bounds(table, exact, cell.at(table.values), title)
    exact = sympy.Integer(exact) if isinstance(exact, int) else exact
    return table.check_number(exact, printed, title)


def check_statement(table: ClaimTable) -> Check:
    """Raises `UndecidedError` if it is neither proved nor refuted within the budget."""
    if table.rounded:
        raise InputError("it cannot be proved of rounded rows; normalize = true rescales them")
    title = claim = value_of(table.keys, "statement", str)
    if (where := value_of(table.keys, "where", str)) is not None:
        title = f"{claim} just where {where}"
        claim = f"(({claim}) implies ({where})) and (({where}) implies ({claim}))"
    failure = Check(table.titled(title), (Mismatch("value", "true", "false"),))
    return _proved(claim, table.inquiry.subject, failure)


def _bounds(table: ClaimTable, exact: sympy.Expr, cell: Printed, title: str) -> Check:
    """An inequality about a formula, which may hold roots and absolute values."""
    inquiry, formula = table.inquiry, plain(exact)
    bounds = ((inquiry.region.rewritten(sympy.S.One * x), OPERATOR_FOR[s]) for s, x in cell.bounds)
    claim = sympy.And(*(sympy.Rel(formula, *bound, evaluate=False) for bound in bounds))
    subject = inquiry.subject if inquiry.scan is None else inquiry.chain
    return _proved(claim, subject, Check(title, (Mismatch("value", cell.text, formula),)))


def _proved(claim: str | sympy.Basic, subject: Subject, failure: Check) -> Check:
    """A pass if the claim is proved; else the failure, at the values that refute it."""
    from exactgibbs.proofs.proving import prove  # Only these claims need the prover.

    proof = prove(claim, subject)
    if proof.status == "undecided":
        raise UndecidedError(f"it was neither proved nor refuted: {proof.reason}")
    if proof:
        return Check(failure.title)
    values = ", ".join(f"{name} = {as_text(x)}" for name, x in (proof.values or {}).items())
    return failure._at(values) if values else failure


def _modulus(table: ClaimTable, exact: LargestModulus, printed: object, title: str) -> Check:
    """Its decimals are far cheaper than its minimal polynomial."""
    has_parameters = bool(table.inquiry.region.field.parameters)
    is_fraction = re.fullmatch(r"\d+(/[1-9]\d*)?", str(printed))
    if is_fraction and not has_parameters and exact == read_number(printed):
        return Check(title)
    if (digits := table.inquiry.digits) is None or has_parameters:
        return _number(table, exact.exact, printed, title)
    near, unit = exact.decimal(digits), fmpq(1, 10**digits)
    middle = fmpq(near.p, near.q)
    return _number(table, Enclosure(middle - unit, middle + unit, digits - 2), printed, title)


def _periods(table: ClaimTable, exact: Sequence[int], printed: object, title: str) -> Check:
    """In the order of the classes that are claimed beside them, else of the chain's own."""
    if not all(type(period) is int for period in _list(printed, "periods")):
        raise InputError(f"periods are whole numbers, not {listing([printed])}")
    if order := table.class_order(table.inquiry):
        exact = [exact[k] for k in order]
    return _fact(title, str(printed), str(list(exact)))


def _values(table: ClaimTable, exact: StateValues, printed: object, title: str) -> Check:
    if table.is_of_initial_state(printed):
        value = exact[table.inquiry.initial_state]
        return _number(table, value, printed, f"{title} from the initial state")
    is_by_state = "states" in table.keys and exact.variables == dict(table.inquiry.states.variables)
    order = table.printed_order(tuple(exact)) if is_by_state else None  # A marginal has its own.
    return check_law(exact, table.file.resolved(printed), title, order, at=table.values)


def _laws(
    table: ClaimTable, exact: Sequence[StateValues], printed: object, title: str
) -> Iterator[Check]:
    """Match the printed laws with the classes' in any order; a false one with the closest."""
    if len(printed := _list(printed, title)) != len(exact) or not exact:
        yield _fact(f"number of {title}", str(len(printed)), str(len(exact)))
        return

    @cache
    def check(k: int, j: int) -> Check:
        return _values(table, exact[j], printed[k], f"{title.removesuffix('s')} {k + 1}")

    partner = _matching(len(exact), lambda k, j: check(k, j).passed)
    if table.inquiry.has("mixture") and len(partner) == len(exact):
        order = table.class_order(table.inquiry) or range(len(exact))
        if not all(map(check, range(len(exact)), order)):
            raise InputError(
                "these are in another order than the weights of mixture, which follow "
                "recurrent_classes, or else the classes' first states; list them in that order"
            )
    spare = [j for j in range(len(exact)) if j not in partner.values()]
    for k in range(len(exact)):
        if k not in partner:
            partner[k] = min(spare, key=lambda j: len(check(k, j).mismatches))
            spare.remove(partner[k])
        yield check(k, partner[k])


def _matrix(table: ClaimTable, exact: LabelledMatrix, printed: object, title: str) -> Check:
    (matrix, rows, columns, _), given = exact, table.table_of(printed)
    given = given.transposed() if table.by_columns else given
    order, own = table.printed_order(rows), None if columns == rows else columns
    if order and own:  # The columns are other states, which may have their order too.
        order = table.find(table.keys["states"])
    region = table.inquiry.region
    return check_matrix(matrix, rows, given, title, order, own, at=table.values, region=region)


def _matrices(
    table: ClaimTable, exact: Sequence[LabelledMatrix], printed: object, title: str
) -> Iterator[Check]:
    if len(printed := _list(printed, "matrices")) != len(exact):
        yield _fact(f"number of {title}", str(len(printed)), str(len(exact)))
        return
    for k, (matrix, one) in enumerate(zip(exact, printed, strict=True)):
        yield _matrix(table, matrix, one, f"{title.removesuffix('s')} {k}")


def _chain(table: ClaimTable, exact: MarkovChain, printed: object, title: str) -> Check:
    return _matrix(table, LabelledMatrix(exact.matrix, exact.states, exact.states), printed, title)


def _classes(table: ClaimTable, exact: Iterable[Labels], printed: object, title: str) -> Check:
    states = table.inquiry.states

    def text(classes: Iterable[Labels]) -> str:
        members = sorted(sorted(set(map(states.index, part))) for part in classes)
        return ", ".join(set_text(states.labels_of(part)) for part in members)

    return _fact(title, text(map(table.find, _list(printed, "classes"))), text(exact))


def _states(table: ClaimTable, exact: Labels, printed: object, title: str) -> Check:
    return _classes(table, [exact], [printed], title)


def _names(_: ClaimTable, exact: Sequence[str], printed: object, title: str) -> Check:
    claimed = sorted(map(str, _list(printed, "names")))
    return _fact(title, listing(claimed, 100), listing(sorted(exact), 100))


def _orders(
    table: ClaimTable, exact: Iterable[Sequence[str]], printed: object, title: str
) -> Check:
    claimed = [table.inquiry.read_order(order) for order in _list(printed, "orders")]
    said, true = ("; ".join(sorted(set(map(", ".join, side)))) for side in (claimed, exact))
    return _fact(title, said, true)


_JUDGES: dict[Kind, Judge] = {
    Kind.TRUTH: _truth,
    Kind.VERDICT: _verdict,
    Kind.NUMBER: _number,
    Kind.PERIODS: _periods,
    Kind.MODULUS: _modulus,
    Kind.EIGENVALUES: check_eigenvalues,
    Kind.VALUES: _values,
    Kind.LAWS: _laws,
    Kind.MATRIX: _matrix,
    Kind.MATRICES: _matrices,
    Kind.CHAIN: _chain,
    Kind.STATES: _states,
    Kind.CLASSES: _classes,
    Kind.NAMES: _names,
    Kind.ORDERS: _orders,
}
