"""A chain's characteristic polynomial, eigenvalues and rate of convergence."""

from __future__ import annotations

from contextlib import suppress

import sympy
from flint import fmpz_poly

from exactgibbs.algebra.modulus import LargestModulus
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.display import as_text
from exactgibbs.display.formatting import Entry
from exactgibbs.errors import NeedsValuesError, TooLargeError
from exactgibbs.questions.adapters import characteristic_polynomial
from exactgibbs.questions.inquiry import Inquiry
from exactgibbs.report.document import Section

MOST_ROOTS = 12
"""Past this degree a characteristic polynomial, and its roots, are too long to be worth reading."""
_MOST_ROWS = 60
"""Past this size, the polynomial is not even worked out to learn its degree."""


def spectrum(section: Section, inquiry: Inquiry) -> None:
    chain, shortens = inquiry.chain, section.abridger.shortens
    is_large = shortens and inquiry.states.count > MOST_ROOTS
    is_large = is_large and len(chain.engine.transitions.condensed()) > _MOST_ROWS
    if not is_large:
        polynomial = chain.characteristic_polynomial(sympy.Symbol("a root"))
        is_large = polynomial.degree() - polynomial.monoms()[-1][0] > MOST_ROOTS
    with section.part("") as part, suppress(NeedsValuesError):
        modulus = chain.second_eigenvalue_modulus()
        second_modulus(part, "second_modulus", modulus, chain, is_large=is_large)
    if is_large and shortens:
        section.say("The characteristic polynomial and its roots are shown with --all.")
        return
    answer = characteristic_polynomial(chain)
    section.quantity("characteristic_polynomial", "Characteristic polynomial", answer)
    eigenvalues(section, "eigenvalues", chain.eigenvalues())


def eigenvalues(section: Section, key: str, roots: dict[sympy.Expr, int]) -> None:
    section.facts[key] = [{"value": x, "multiplicity": n} for x, n in roots.items()]
    rows = [row for root, count in roots.items() for row in _rows(root, count)]
    section.show("", section.abridger.listed(rows, ["eigenvalue", "multiplicity"], list))


def _rows(root: sympy.Expr, count: int) -> list[tuple[Entry, int]]:
    """A root as it is, unless it has no formula: then the first stands for all its conjugates."""
    if not isinstance(root, sympy.CRootOf):
        return [(root, count)]
    if root.index:
        return []
    balls = fmpz_poly(list(map(int, root.poly.all_coeffs()[::-1]))).complex_roots()
    decimals = (z if z.imag else z.real for z in (complex(ball) for ball, _ in balls))
    return [(f"about {z:.6f}".replace("j", "i"), count) for z in decimals]


def second_modulus(
    section: Section, key: str, modulus: LargestModulus, chain: MarkovChain, *, is_large: bool
) -> None:
    """Its decimal and the exact number. Of a large chain, that only if it is 0, 1 or a formula."""
    digits = 12 if section.style.digits is None else section.style.digits
    exact = modulus.exact if chain.parameters else None
    if exact is not None and exact.free_symbols:
        section.quantity(key, "Second eigenvalue modulus", exact)
        return
    rounded = modulus.decimal(digits) if exact is None else exact
    with suppress(TooLargeError, NeedsValuesError):
        if not is_large or (rounded.is_Integer and modulus == rounded):
            exact = modulus.exact
    decimal = as_text(rounded, digits)
    section.facts.update({key: exact, f"{key}_decimal": decimal})
    parts: list[Entry] = [f"~{decimal}"]
    if exact is not None and len(as_text(exact)) <= 200:
        parts = [exact] if exact.is_Rational else [exact, f" (about {decimal})"]
    section.say("Second eigenvalue modulus: ", *parts, ".", exact=True)
