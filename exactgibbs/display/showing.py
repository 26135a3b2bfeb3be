"""How results show themselves, at a prompt and in a notebook alike."""

import html
from collections.abc import Sequence

from exactgibbs.display.grid import Grid, abridged


class InATable:
    """A result that prints as a labelled table."""

    def _table(self) -> Grid:
        raise NotImplementedError

    def __repr__(self) -> str:
        return abridged(self._table()).text()

    def _repr_html_(self) -> str:
        return abridged(self._table()).html()


class InWords:
    """A result that prints as lines of text, with any tables under them."""

    def _summary(self) -> str:
        raise NotImplementedError

    def _tables(self) -> Sequence[InATable]:
        return ()

    def __repr__(self) -> str:
        return "\n".join([self._summary(), *map(repr, self._tables())])

    def _repr_html_(self) -> str:
        tables = "".join(table._repr_html_() for table in self._tables())
        return f"<pre>{html.escape(self._summary())}</pre>{tables}"
