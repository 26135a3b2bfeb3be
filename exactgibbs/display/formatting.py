"""One exact number, formula, condition or label, as text, LaTeX or HTML. Users' text stays text."""

from __future__ import annotations

import html
import re
import string
import sys
import unicodedata
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import islice
from typing import ClassVar, TypeAlias

import sympy
from flint import fmpq, fmpz
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from exactgibbs.algebra.fields.sympy_bridge import ordered_product
from exactgibbs.algebra.formulas import has_part, unguarded
from exactgibbs.algebra.parsing.numbers import read_count
from exactgibbs.algebra.reals import algebraic
from exactgibbs.algebra.reals.enclosure import decimal_text, nearest_units
from exactgibbs.errors import excerpt

GREEK = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {name.title(): c.upper() for name, c in GREEK.items() if c in "γδθλξπσυφψω"}
"""The Greek letters that LaTeX has a command for, by the name of that command."""


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def text_width(text: str) -> int:
    """The columns that text takes on a terminal: two for a wide character, none for an accent."""
    if text.isascii():
        return len(text)
    letters = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


_LATEX_WORDS = {
    "\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "<": "textless",
    ">": "textgreater", "|": "textbar", "–": "textendash", "—": "textemdash", "ß": "ss",
    "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L",
}  # fmt: skip
_LATEX_SIGNS = {"≤": "le", "≥": "ge", "≠": "ne", "×": "times", "±": "pm", "→": "to", "∞": "infty"}
_LATEX_SIGNS |= {letter: name for name, letter in GREEK.items()}
_LATEX_ESCAPES = (
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*`"}
    | {c: f"\\{name}{{}}" for c, name in _LATEX_WORDS.items()}
    | {c: f"$\\{name}$" for c, name in _LATEX_SIGNS.items()}
    | {"−": "$-$", "’": "'", "⁄": "/"}
)
_LATEX_SHAPES = {
    "<super>": r"\textsuperscript{{{}}}",
    "<sub>": r"\textsubscript{{{}}}",
    "<fraction>": "({})",
}
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_LATEX_ACCENTS = dict(zip(_ACCENTS, "`'^~=u.\"rHvc", strict=True))


def latex_text(text: str) -> str:
    """Text for LaTeX's text mode, in ASCII. A character that pdfLaTeX lacks becomes its code.

    >>> print(latex_text("50% café β 雨"))
    50\\% caf\\'{e} $\\beta$ {[}U+96E8{]}
    """
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"-(?=-)", "-{}", escaped)


def _latex_character(character: str) -> str:
    if character in _LATEX_ESCAPES or character.isascii():
        return _LATEX_ESCAPES.get(character, character)
    form, *codes = unicodedata.decomposition(character).split() or [""]
    if form.startswith("<"):  # The same letters in another shape, which may carry meaning.
        inner = "".join(_latex_character(chr(int(code, 16))) for code in codes)
        if form in _LATEX_SHAPES:
            return _LATEX_SHAPES[form].format(inner)
        if form in ("<wide>", "<narrow>", "<noBreak>") or character in "µϑϕϵ…ﬀﬁﬂ":
            return inner
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter in string.ascii_letters and len(accents) == 1 and accents[0] in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[accents[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def markdown_text(text: str) -> str:
    """Text for Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", printable(text))


Entry: TypeAlias = sympy.Basic | Fraction | int | str
"""What a table may hold: a number, a formula, a condition or text."""

LONGEST = 60
"""The most characters of a number that a summary writes exactly."""


_MOST_TERMS = 300
"""A longer formula takes long to print, only to be cut short."""


_MOST_ORDERED_TERMS = 30
"""Up to this length, SymPy's own order of factors costs little."""


def _settings(value: Entry) -> dict[str, str]:
    """To order terms and factors, SymPy sorts each sum again and again, and works out every number
    in it, which for a complex `CRootOf` takes a second."""
    is_costly = isinstance(value, sympy.Expr) and _count_terms(value) > _MOST_ORDERED_TERMS
    is_costly = is_costly or (isinstance(value, sympy.Basic) and has_part(value, sympy.CRootOf))
    return {"order": "none"} if is_costly else {}


def _monomials(total: sympy.Expr) -> list[list[sympy.Expr]] | None:
    """The factors of each term of a polynomial, both in SymPy's printed order; else None."""
    terms = [list(sympy.Mul.make_args(term)) for term in sympy.Add.make_args(total)]
    distinct = {id(factor): factor for factors in terms for factor in factors}
    ranks: dict[int, tuple[str, int]] = {}
    for key, factor in distinct.items():
        base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
        if not factor.is_Rational and not (
            base.is_Symbol and exponent.is_Integer and exponent.p > 0
        ):
            return None
        ranks[key] = ("", 0) if factor.is_Rational else (base.name, -exponent.p)
    keys = []
    for factors in terms:
        factors.sort(key=lambda factor: ranks[id(factor)])
        keys.append(
            [*(ranks[id(f)] for f in factors if not f.is_Rational), (chr(sys.maxunicode), 0)]
        )
    return [terms[k] for k in sorted(range(len(terms)), key=keys.__getitem__)]


def _products(total: sympy.Expr) -> list[list[sympy.Expr]] | None:
    """The factors of each term as they stand, if only a leading fraction is a number or divides."""
    terms = [list(sympy.Mul.make_args(term)) for term in total.args]
    for factors in terms:
        for factor in factors[1:] if factors[0].is_Rational else factors:
            if factor.is_Number or (factor.is_Pow and factor.exp.as_coeff_Mul()[0] < 0):
                return None
    return terms


class _Conditions:
    """For SymPy's printers: conditions in words, with two bounds on one side as `0 < p < 1`."""

    operators: ClassVar[dict[str, str]] = {"==": "="}
    word = " {} "
    _print: Callable[[sympy.Basic], str]
    _print_level: int

    def _comparison(self, relation: sympy.Rel) -> str:
        return f"{self._print(relation.lhs)} {self.operators.get(relation.rel_op, relation.rel_op)}"

    def _print_Relational(self, relation: sympy.Rel) -> str:
        return f"{self._comparison(relation)} {self._print(relation.rhs)}"

    def _print_And(self, condition: sympy.And) -> str:
        parts = sorted(condition.args, key=lambda c: (not c.is_Equality, as_text(c.args[0])))
        lower = {c.lhs: c for c in parts if isinstance(c, sympy.Gt | sympy.Ge)}
        upper = {c.lhs: c for c in parts if isinstance(c, sympy.Lt | sympy.Le)}
        words = []
        for part in parts:
            side = part.args[0]
            if side not in lower or side not in upper or part not in (lower[side], upper[side]):
                words.append(self._bracketed(part))
            elif part is upper[side]:
                words.append(f"{self._comparison(lower[side].reversed)} {self._print(part)}")
        return self.word.format("and").join(words)

    def _print_Or(self, condition: sympy.Or) -> str:
        return self.word.format("or").join(sorted(map(self._bracketed, condition.args)))

    def _print_Not(self, condition: sympy.Not) -> str:
        return f"{self.word.format('not').lstrip()}({self._print(condition.args[0])})"

    def _print_Piecewise(self, value: sympy.Piecewise) -> str:
        """As `1 if p > 0`, with `else` between branches, in brackets if it is part of something."""
        branches = []
        for formula, condition in value.args:
            parts = [formula] if condition is sympy.true else [formula, condition]
            branches.append(self.word.format("if").join(map(self._print, parts)))
        text = self.word.format("else").join(branches)
        return text if self._print_level == 1 else f"({text})"

    def _bracketed(self, part: sympy.Basic) -> str:
        text: str = self._print(part)
        return f"({text})" if " and " in text or " or " in text else text


def _sum_text(terms: Iterable[tuple[sympy.Rational, list[str]]]) -> str:
    """A sum, from the coefficient of each term and the text of its other factors."""
    words = []
    for number, factors in terms:
        size = [str(fmpz(abs(number.p)))] if abs(number.p) != 1 or not factors else []
        divisor = f"/{fmpz(number.q)}" if number.q != 1 else ""
        words += ["-" if number.p < 0 else "+", "*".join([*size, *factors]) + divisor]
    return words[0].strip("+") + " ".join(words[1:])


class _TextPrinter(_Conditions, StrPrinter):  # type: ignore[misc]
    """SymPy's `str`, without Python's limit of 4300 digits."""

    def _print_Rational(self, number: sympy.Rational) -> str:
        return _fraction(number)

    _print_Integer = _print_Rational

    def _print_Add(self, total: sympy.Add, order: str | None = None) -> str:
        if self.order != "none" or not (terms := _monomials(total) or _products(total)):
            return str(super()._print_Add(total, order))
        written = []
        for factors in terms:
            number = factors.pop(0) if factors[0].is_Rational else sympy.S.One
            written.append((number, list(map(self._factor, factors))))
        return _sum_text(written)

    @cached_property
    def _factor(self) -> Callable[[sympy.Expr], str]:
        """A formula repeats each power many times."""
        return cache(partial(self.parenthesize, level=PRECEDENCE["Mul"]))

    @cached_property
    def _print_ComplexRootOf(self) -> Callable[[sympy.CRootOf], str]:
        """A formula repeats each root many times."""
        return cache(self._root)

    def _root(self, root: sympy.CRootOf) -> str:
        """From the coefficients, since SymPy is slow to make an expression of them."""
        x = self._print(root.poly.gen)
        terms = [(c, [f"{x}**{k}"] if k > 1 else [x] * k) for (k,), c in root.poly.terms()]
        return f"CRootOf({_sum_text(terms)}, {root.index})"

    def _print_Exp1(self, _: sympy.Expr) -> str:
        return "exp(1)"  # The parser reads E as a parameter.

    def _print_Dummy(self, symbol: sympy.Dummy) -> str:
        return str(symbol.name)


class _LatexPrinter(_Conditions, LatexPrinter):  # type: ignore[misc]
    """SymPy's `latex`, for numbers of any length and parameters of any name."""

    operators: ClassVar = {"==": "=", "!=": r"\ne", "<=": r"\le", ">=": r"\ge"}
    word = r"\mbox{{ {} }}\allowbreak "

    def _print_Rational(self, number: sympy.Rational) -> str:
        if number.q == 1:
            return _fraction(number)
        sign = "-" if number.p < 0 else ""
        return rf"{sign}\frac{{{fmpz(abs(number.p))}}}{{{fmpz(number.q)}}}"

    def _as_ordered_terms(self, total: sympy.Add, order: str | None = None) -> list[sympy.Expr]:
        if self.order == "none" and (terms := _monomials(total)):
            return list(map(ordered_product, terms))
        return list(super()._as_ordered_terms(total, order))

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        """Only an underscore makes a subscript, so that `p1` and `p_1` stay distinct."""
        if not (name := re.fullmatch(r"([A-Za-z]+)([0-9]*)(?:_([A-Za-z0-9]+))?", symbol.name)):
            return rf"\mbox{{{latex_text(symbol.name)}}}"
        letters, digits, index = name.groups("")
        if letters in GREEK:
            stem = rf"\mathit{{\{letters} {digits}}}" if digits else f"\\{letters}"
        else:
            stem = rf"\mathit{{{letters}{digits}}}" if len(letters + digits) > 1 else letters
        return f"{stem}_{{{index}}}" if index else stem


def _fraction(number: sympy.Rational) -> str:
    return str(fmpz(number.p)) + (f"/{fmpz(number.q)}" if number.q != 1 else "")


def as_text(value: Entry, digits: int | None = None) -> str:
    """A number, expression or condition as text; with `digits`, a constant as a decimal.

    The decimal is correctly rounded, halves away from zero, for irrational numbers too.

    >>> as_text(sympy.Rational(2, 3)), as_text(sympy.sqrt(2), digits=5)
    ('2/3', '1.41421')
    """
    if type(value) is int and digits is None:
        return str(fmpz(value))
    if isinstance(value, sympy.Rational) and digits is None:
        return _fraction(value)
    if isinstance(value, (int, Fraction)):
        return as_text(sympy.Rational(value), digits)
    if digits is not None and is_finite_constant(value):
        return _decimal(value, read_count(digits, "digits"))
    return printable(_TextPrinter(_settings(value)).doprint(_over_one_denominator(value)))


def costly_matrix_text(matrix: sympy.Matrix) -> str:
    """A matrix in the form of its `str`, if SymPy would take long to print it; else empty."""
    rows = (f"[{', '.join(map(as_text, row))}]" for row in matrix.tolist())
    return f"Matrix([{', '.join(rows)}])" if any(map(_settings, matrix)) else ""


def _over_one_denominator(value: Entry) -> Entry:
    """`(2*p + 25)/105`, which SymPy insists on spreading out. `5/6 - p` is left as it is."""
    if not isinstance(value, sympy.Add):
        return value
    if sum(not term.as_coeff_Mul()[0].is_Integer for term in value.args) < 2:
        return value
    return sympy.Mul(*value.primitive(), evaluate=False)


def is_finite_constant(value: Entry) -> bool:
    """Whether a value is one real number, and so has a decimal."""
    if not isinstance(value, sympy.Expr):
        return False
    if isinstance(value, sympy.Rational | sympy.CRootOf):
        return bool(value.is_real)
    if not value.is_number or value.has(sympy.oo, -sympy.oo, sympy.I):
        return False
    return all(root.is_real for root in value.atoms(sympy.CRootOf))


def _decimal(value: sympy.Expr, digits: int) -> str:
    if not value.is_Rational:
        value = sympy.Rational(algebraic.rounded(lambda: algebraic.enclosure(value), digits))
    return decimal_text(nearest_units(fmpq(value.p, value.q), digits), digits)


def approximately(value: sympy.Expr, digits: int = 12) -> str:
    """A constant to so many places or, if it is tiny or huge, in scientific notation.

    >>> approximately(sympy.Rational(2, 3), 4), approximately(sympy.Rational(2, 3 * 10**40), 4)
    ('0.6667', '6.6667e-41')
    """
    near = value if value.is_Rational else sympy.Rational(value.evalf(30))
    exponent = len(str(fmpz(abs(near.p)))) - len(str(fmpz(near.q)))
    if abs(near.p) * 10 ** max(-exponent, 0) < near.q * 10 ** max(exponent, 0):
        exponent -= 1
    if -5 < exponent < 12:
        return _decimal(value, digits)
    return f"{_decimal(value / sympy.Integer(10) ** exponent, min(digits, 8))}e{exponent}"


def shortened(value: Entry) -> Entry:
    """A value for a summary: itself, or text if it is too long to read. `~` marks a decimal."""
    if isinstance(value, str):
        return value
    is_formula = isinstance(value, sympy.Expr) and not value.is_Atom
    if is_formula and (terms := _count_terms(value)) > _MOST_TERMS:
        is_constant = is_finite_constant(value)
        return f"~{approximately(value)}" if is_constant else f"(a formula of {terms:,} terms)"
    if len(text := as_text(value)) <= LONGEST:
        return value
    if is_finite_constant(value):
        return f"~{approximately(value)}"
    return value if len(text) <= 400 else excerpt(text, 400)


def _count_terms(value: sympy.Expr) -> int:
    """The terms of all the sums that a formula is a product of."""
    bases = (f.base if f.is_Pow else f for f in sympy.Mul.make_args(unguarded(value)))
    return sum(len(sympy.Add.make_args(base)) for base in bases)


def brief(value: Entry) -> str:
    """A value as text for a repr."""
    return as_text(shortened(value))


def as_latex(value: Entry, digits: int | None = None) -> str:
    """A number, expression or condition in LaTeX's math mode.

    >>> print(as_latex(sympy.Symbol("beta_1") / 3), as_latex(sympy.Rational(2, 3), digits=2))
    \\frac{\\beta_{1}}{3} 0.67
    """
    if isinstance(value, int | Fraction):
        value = sympy.Rational(value)
    if digits is not None and is_finite_constant(value):
        return as_text(value, digits)
    return str(_LatexPrinter(_settings(value)).doprint(_over_one_denominator(value)))


_SIGNS = {"*": "\u202f", "-": "−", "<=": "≤", ">=": "≥", "!=": "≠", "oo": "∞", "sqrt": "√"}


def as_html(value: Entry, digits: int | None = None) -> str:
    """A number, expression or condition as HTML, with raised powers and Greek letters.

    >>> as_html(sympy.Symbol("beta") ** 2 < 1)
    'β<sup>2</sup> &lt; 1'
    """

    def typeset(token: re.Match[str]) -> str:
        if token[1]:
            return f"<sup>{token[1]}</sup>"
        return _SIGNS.get(token[0]) or GREEK.get(token[0]) or html.escape(token[0])

    return re.sub(r"\*\*(\d+)|\*\*|[<>!]=|\w+|.", typeset, as_text(value, digits))


def label_text(label: object) -> str:
    """A state or a value as people write it: `(0, yes)`."""
    if isinstance(label, tuple):
        return f"({', '.join(map(label_text, label))})"
    return as_text(label) if type(label) is int else printable(str(label))


def set_text(labels: Iterable[object], most: int | None = None) -> str:
    """Some states as `{a, b, ...}`, cut to at most so many."""
    rest = iter(labels)
    shown = list(map(label_text, islice(rest, most))) + ["..." for _ in islice(rest, 1)]
    return f"{{{', '.join(shown)}}}"


def validity(condition: sympy.Basic) -> str:
    """The note that says where a symbolic answer holds; empty if it holds everywhere."""
    return "" if condition is sympy.true else f"valid where {as_text(condition)}"
