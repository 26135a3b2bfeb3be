"""Getting at the text of a model checker's file, and saying where it is wrong."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from exactgibbs.errors import InputError, excerpt
from exactgibbs.tables import source

MAX_BYTES = 500_000_000
INDEX = "([0-9]{1,9})"

_PIECE = 2**16
"""The text is taken apart in pieces of about this length, so that the parts take little room."""


def read_text(path: Path) -> str:
    """The text, with every line ending in a plain newline."""
    text = source.read_text(path, MAX_BYTES)
    if "\0" in text:
        raise InputError("it is not UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_of(text: str, comment: str) -> Iterator[tuple[int, str]]:
    """The lines that say something, each with the place where it starts."""
    for found in re.finditer(r"\S.*", text):
        if not found[0].startswith(comment):
            yield found.start(), found[0].rstrip()


def pieces(text: str, start: int, boundary: re.Pattern[str]) -> Iterator[str]:
    """The text from some place on, cut just before matches of a pattern."""
    while start < len(text):
        found = boundary.search(text, start + _PIECE)
        end = found.start() if found else len(text)
        yield text[start:end]
        start = end


def place_of(pattern: re.Pattern[str], text: str, start: int, ordinal: int) -> int:
    """Where one of a pattern's matches ends, counting them from 0."""
    return next(islice(pattern.finditer(text, start), ordinal, None)).end()


def unexpected(text: str, place: int, wanted: str, further: int = 0) -> InputError:
    """The error for the line at a place in the text, or so many lines further on."""
    start = text.rfind("\n", 0, place) + 1
    for _ in range(further):
        start = text.index("\n", start) + 1
    number, line = text.count("\n", 0, start) + 1, text[start : start + 1000].partition("\n")[0]
    return InputError(f"line {number} is {excerpt(line.strip())!r}, and should be {wanted}")


def require_discrete_time(kind: str) -> None:
    if kind.lower() != "dtmc":
        raise InputError(f"it holds a model of type {excerpt(kind)!r}; only a DTMC can be read")


def require_state(u: int, count: int) -> int:
    if u >= count:
        raise InputError(f"it declares {count:,} states, counted from 0, and uses the state {u}")
    return u


def require_moves(sources: Collection[int], size: int) -> None:
    """Refuse a file unless these distinct states, which have moves, are all of its states."""
    if len(sources) < size:
        raise idle_state(next(u for u in range(size) if u not in sources))


def idle_state(u: int) -> InputError:
    return InputError(f"the state {u} has no transition; if it is absorbing, add one to itself")
