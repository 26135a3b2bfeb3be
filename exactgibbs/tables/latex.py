r"""A LaTeX matrix, `tabular` or vector cut into lines of cells."""

import re
from collections.abc import Callable
from functools import cache, reduce
from typing import NamedTuple

from exactgibbs.algebra.parsing.typeset import from_latex
from exactgibbs.budget import require
from exactgibbs.errors import InputError, excerpt
from exactgibbs.tables.delimited import cuts
from exactgibbs.tables.source import Line, naming

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_OPTION = r"(?:\s*+\[[^][]*+\])?"
_BEGIN = re.compile(
    r"\\begin\s*\{([pbBvV]?(?:small|Nice)?[mM]atrix\*?|(?:block)?array|tabular[x*]?|longtable)\}"
    r"|\\(?:k?border|p)?matrix\s*(?=\{)"
)
_RULES = re.compile(
    r"\\(?:hline|hdashline|addlinespace|(?:top|mid|bottom)rule|end(?:first)?head)\b"
    rf"(?:\[[^][]*+\])?|\\(?:cline|cmidrule|noalign|rowcolor|vspace){_OPTION}(?:\(\w*\))?{_GROUP}"
    rf"|\\begin\{{block\}}{_GROUP}|\\end\{{block\}}|\\rule{_OPTION}{_GROUP}{_GROUP}"
    rf"|\\multirow{_OPTION}{_GROUP}(?:\*|{_GROUP}){_GROUP}|\\caption{_GROUP}"
)
_ROW_END = re.compile(r"\\\\\*?(?:\s*+\[[-\d. ]*+\\?[a-z]+\])?|\\cr\b|\\tabularnewline\b")
_SPAN = re.compile(rf"\\multicolumn\s*\{{(\d{{1,3}})\}}\s*{_GROUP}\s*({_GROUP})")
_FRAME = re.compile(
    rf"\\(?:caption|label|tag|setlength{_GROUP}|renewcommand\*?(?:{_GROUP}|\\\w+)|usepackage"
    rf"|documentclass|end){_OPTION}{_GROUP}|\\begin{_GROUP}{_OPTION}|\\(?:left|right)\s*(?:\\?[^\w\s])"
    r"|\\nonumber|&|\\\\"
)
_VECTOR = re.compile(
    r"([^(]{0,200}?)(?:\\left|\\[bB]igl?|\bc)?\(((?:[^()]|\([^()]*+\))*+)\)([^(]{0,200})"
)
_SCALED = re.compile(r"/ ?(\d+)|[*·×] ?(10\^\(-?\d+\))")
_TRANSPOSED = re.compile(r"'|\^\((T|t|\\top|\\intercal|\\prime)\)")


class Matrix(NamedTuple):
    """The cells of an environment, and what stands round it."""

    lines: list[Line]
    entries: dict[str, str]
    """How each cell reads if it is an entry, where `pq` is a product, and not a label."""
    transposed: bool


def is_latex(text: str) -> bool:
    if text.lstrip().startswith("|"):
        return False  # Markdown, which doubles its backslashes.
    if "\\" not in text:
        return "&" in text and re.fullmatch(r"[\d\s./&]*", text) is not None
    return bool(_BEGIN.search(text) or _ROW_END.search(text) or " & " in text)


def split_vector(text: str) -> Matrix | None:
    r"""One line such as `\pi = \frac14 (1, 3)^T`, in LaTeX or not. None for any other text."""
    if "\n" in text.strip() or "[[" in text or not (vector := _VECTOR.fullmatch(text.strip())):
        return None
    before, listed, after = vector.groups()
    if re.search(r"[,;\t]|\d +\d", before) or re.search(r"^\s*[\d.]*\d|[,;\t].*\w", after):
        return None  # A row of cells, which has brackets in it.
    lines, _ = next(cuts(from_latex(listed) if "\\" in listed else listed))
    if len(lines) != 1 or len(lines[0].cells) < 2:
        return None
    transposed, scaled = _surroundings(before, after)
    return Matrix(lines, {cell: scaled(cell) for cell in lines[0].cells}, transposed)


def split_latex(text: str) -> Matrix:
    # After a digit, a % that is followed by more of the row is a percentage that lacks its \.
    text = re.sub(r"(?<=\d)%(?= *(&|\\\\))", r"\\%", text)
    text = re.sub(r"(?<![^\\]\\)%.*", "", " " + text)
    spanned = sum(int(span[1]) for span in _SPAN.finditer(text))
    require("entries", text.count("&") + spanned, "this table")
    before, body, after = _environment(text)
    transposed, scaled = _surroundings(before, after)
    body = _RULES.sub(lambda rule: "\n" * rule[0].count("\n"), body)
    body = _SPAN.sub(lambda span: span[2] + "&" * (int(span[1]) - 1), body)
    entries: dict[str, str] = {}

    @cache
    def spell(cell: str) -> str:
        label = from_latex(cell, products=False)
        entries[label] = scaled(from_latex(cell))
        return label

    lines, number = [], before.count("\n") + 1
    for row in _ROW_END.split(body):
        start = number + row[: len(row) - len(row.lstrip())].count("\n")
        with naming(f"line {start}"):
            lines.append(Line(start, [spell(cell.strip()) for cell in re.split(r"(?<!\\)&", row)]))
        number += row.count("\n")
    return Matrix(lines, entries, transposed)


def _environment(text: str) -> tuple[str, str, str]:
    """What stands before the rows, the rows, and what stands after them."""
    begin = _BEGIN.search(text)
    if not begin:
        return "", text, ""
    if _BEGIN.search(text, begin.end()):
        raise InputError("it holds more than one matrix or table; give each on its own")
    rest, name = text[begin.end() :], begin[1]
    if not name:
        if not (group := re.match(_GROUP, rest)):
            raise InputError("a '}' is missing")
        return text[: begin.start()], group[0][1:-1], rest[group.end() :]
    body, *after = re.split(rf"\\end\s*\{{{re.escape(name)}\}}", rest, maxsplit=1)
    if not after:
        raise InputError(f"\\begin{{{name}}} has no \\end{{{name}}}")
    groups = 0 if "atrix" in name else 1 + (name in ("tabular*", "tabularx"))
    preamble = re.match(rf"{_OPTION}(?:[ ]*{_GROUP}){{{groups}}}", body)
    if not preamble:
        raise InputError(f"\\begin{{{name}}} lacks its column formats, such as {{ccc}}")
    if "table" in name or "tabular" in name:  # It stands in text, where nothing acts on it.
        return "\n" * text.count("\n", 0, begin.start()), body[preamble.end() :], ""
    return text[: begin.start()], body[preamble.end() :], after[0]


def _surroundings(before: str, after: str) -> tuple[bool, Callable[[str], str]]:
    """Whether a matrix is transposed, and what the factors round it make of an entry."""
    transposed, last = _trailer(after)
    factors = list(filter(None, [_factor(before), last]))
    return transposed, lambda entry: entry and reduce(_times, factors, entry)


def _factor(before: str) -> str:
    r"""The `\frac{1}{12}` that multiplies a matrix, if there is one."""
    formula = re.split(r"=|\\approx|(?<!\\)\\\[|\$|\n\s*\n", _FRAME.sub(" ", before))[-1]
    if "=" not in before and re.search(r"(?<![\\\w])[a-zA-Z]{3}", formula):
        return ""  # A title.
    factor = from_latex(formula.rstrip("{([ \n")).strip(" *·")
    return "" if "=" not in before and factor.isidentifier() else factor  # Or the matrix's name.


def _trailer(after: str) -> tuple[bool, str]:
    """Whether what follows a matrix transposes it, and the factor that it applies, if any."""
    formula = re.split(r"\\\]|\$|\n\s*\n|[,.;](?!\d)", _FRAME.sub(" ", after))[0]
    rest = from_latex(formula.lstrip("})] \n"), products=False)
    if _TRANSPOSED.fullmatch(rest):
        return True, ""
    if scaled := _SCALED.fullmatch(rest):
        return False, scaled[2] or f"1/{scaled[1]}"
    if rest and not rest[:3].isalpha():
        raise InputError(f"the matrix is followed by {excerpt(rest)!r}; give the matrix alone")
    return False, ""


def _times(entry: str, factor: str) -> str:
    """A decimal times a power of ten stays a decimal, which a claim holds only to its digits."""
    if entry.isdigit() and re.fullmatch(r"1/\d+", factor):
        return entry + factor[1:]
    power = re.fullmatch(r"10\^\((-?\d+)\)|1/1(0+)", factor)
    if power and re.fullmatch(r"[\d.]+", entry) and entry != "0":
        return f"{entry}e{power[1] or -len(power[2])}"
    return f"({factor})*({entry})"
