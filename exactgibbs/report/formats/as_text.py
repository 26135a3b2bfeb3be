"""Plain text. It is ASCII apart from users' labels, and its numbers can be pasted back as input."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from functools import partial

from exactgibbs.display import PLAIN, text_width
from exactgibbs.report.document import Captioned, Heading, Paragraph, Section
from exactgibbs.report.formats.fitting import fitted

WIDTH = 100


def render(document: Section, width: int = WIDTH) -> str:
    return "\n\n".join(_pieces(document, width)) + "\n"


def _pieces(document: Section, width: int) -> Iterator[str]:
    for block in document.flattened():
        match block:
            case Heading(title, depth):
                yield f"{PLAIN(title)}\n{'=-.'[depth - 1] * min(text_width(PLAIN(title)), width)}"
            case Paragraph(parts):
                yield _wrapped("".join(map(PLAIN, parts)), width)
            case Captioned(caption, grid):
                blocks, lifted = fitted(grid, width - 2, lambda cell: text_width(PLAIN(cell)))
                tables = [textwrap.indent(part.text(), "  ") for part in blocks]
                if lifted:
                    lines = (_wrapped(f"  {tag} {PLAIN(x)}", width, 6) for tag, x in lifted.items())
                    tables.append("\n".join(lines))
                body = "\n\n".join(tables)
                yield f"{_wrapped(PLAIN(caption), width)}\n{body}" if caption else body


def _wrapped(text: str, width: int, hanging: int = 0) -> str:
    unbroken = partial(textwrap.fill, break_long_words=False, break_on_hyphens=False)
    return unbroken(text, min(width, WIDTH), subsequent_indent=" " * hanging)
