"""Users' text, kept as text on a terminal, in LaTeX and in Markdown."""

import re
import string
import unicodedata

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
