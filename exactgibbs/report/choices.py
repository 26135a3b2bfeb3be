"""The topics and formats that can be asked for. `--help` lists them, so this imports no algebra."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path

from exactgibbs.errors import InputError
from exactgibbs.questions.request import Request as Request


class Topic(StrEnum):
    """A section of related questions. Those down to `BOUNDARY` serve any chain or scan."""

    MATRIX = "matrix"
    STRUCTURE = "structure"
    LIMIT = "limit"
    BALANCE = "balance"
    PASSAGE = "passage"
    FUNDAMENTAL = "fundamental"
    SPECTRUM = "spectrum"
    MIXING = "mixing"
    BOUNDARY = "boundary"

    MARGINALS = "marginals"
    CONFLICT = "conflict"
    CHECK = "check"
    NEAREST = "nearest"
    MARGINAL_READING = "marginal-reading"
    ORDERS = "orders"
    EFFICIENCY = "efficiency"
    BEST_WEIGHT = "best-weight"


CHAIN_TOPICS = tuple(Topic)[: tuple(Topic).index(Topic.BOUNDARY) + 1]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    LATEX = "latex"
    HTML = "html"
    DOT = "dot"

    @classmethod
    def of(cls, path: str | Path) -> Format:
        """The format that a file's suffix names; text if it names none."""
        if (suffix := Path(path).suffix.lower()) in _NEVER_TEXT:
            raise InputError(
                f"a report cannot be written as {suffix}; use .html, .tex, .md, .json or .txt, or "
                "--plot for a picture"
            )
        name = _ABBREVIATED.get(suffix[1:], suffix[1:])
        return cls(name) if name in list(cls) else cls.TEXT


_ABBREVIATED = {"md": "markdown", "tex": "latex", "htm": "html", "gv": "dot"}
_NEVER_TEXT = (".pdf", ".png", ".svg", ".jpg", ".docx", ".xlsx", ".csv", ".toml")
