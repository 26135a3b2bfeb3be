"""A chain's weights from observed paths: the count of each move."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain, pairwise

from exactgibbs.algebra.parsing.numbers import Cell, Number
from exactgibbs.algebra.parsing.rows import Provenance
from exactgibbs.budget import require
from exactgibbs.chains.inputs import ReadChain, read_chain
from exactgibbs.chains.priors import read_prior
from exactgibbs.errors import InputError, Remedy, advice, listing, passing
from exactgibbs.tables import is_frame
from exactgibbs.tables.containers import from_container, in_order, is_missing
from exactgibbs.tables.options import ReadingOptions, require_known
from exactgibbs.tables.source import FileName, is_file_name
from exactgibbs.tables.table import read_labels

Paths = Iterable[Iterable[Hashable]] | Iterable[Hashable] | FileName
"""Sequences of states, one such sequence, or a file with one on each line."""

_IDENTIFIER = re.compile(r"(?i)(.*[_ .])?id|subject|patient|person|user|index|path|unnamed: 0")
_ABSORB = Remedy("list it in absorbing=", "pass --absorbing STATE", "list it in the key absorbing")
PATH_OPTIONS = ("header", "row_labels", "separator", "assume")


def read_paths(
    paths: object,
    states: Sequence[Hashable] | None,
    prior: Number,
    absorbing: Iterable[Hashable],
    options: ReadingOptions,
) -> ReadChain:
    """The chain whose rows are proportional to the counts of the moves, each plus the prior."""
    require_known(options, PATH_OPTIONS)
    pseudo_count, assume = read_prior(prior, options.get("assume"))
    moves, seen, gaps = _counted(_listed(paths, options))
    labels = in_order(seen) if states is None else read_labels(states, "the states")
    ends = read_labels(absorbing, "the absorbing states") if absorbing else ()
    if strays := {*seen, *ends}.difference(labels):
        raise InputError(f"{listing(strays)} is not among the states, which are {listing(labels)}")
    if not moves:
        raise InputError("the paths hold no move")
    if pseudo_count != 0:
        require("entries", len(labels) ** 2, "a prior on every move")
    start = dict.fromkeys(labels, pseudo_count) if pseudo_count != 0 else {}
    rows: dict[Hashable, dict[Hashable, Cell]] = {u: dict(start) for u in labels}
    rows.update((u, {u: 1}) for u in ends)
    for (u, v), count in moves.items():
        if u in ends and v != u:
            raise InputError(f"{listing([u])} is not absorbing: a path moves on to {listing([v])}")
        rows[u][v] = rows[u].get(v, 0) + count
    if unknown := [u for u, row in rows.items() if not row]:
        remedies = advice(_ABSORB, "give a prior")
        raise InputError(f"no path moves from {listing(unknown)}, so its row is unknown{remedies}")
    space, matrix, _ = read_chain(rows, None, {"normalize": True, "assume": assume})
    notes = (f"moves to or from a missing state were left out: {gaps:,}",) if gaps else ()
    return space, matrix, Provenance(notes)


def _listed(paths: object, options: ReadingOptions) -> Sequence[Iterable[Hashable]]:
    if isinstance(paths, os.PathLike) or (isinstance(paths, str) and is_file_name(paths)):
        from exactgibbs.tables.record_files import read_sequences

        return _of_rows(*read_sequences(paths, options), options.get("row_labels"))
    if is_frame(paths):
        table = from_container(paths, "the paths")
        name = str(table.column_labels[0]) if table.column_labels else None
        return _of_rows(name, table.cells, options.get("row_labels"))
    if isinstance(paths, Mapping | set | frozenset) or not isinstance(paths, Iterable):
        raise InputError(f"the paths must be a list of lists of states, not {listing([paths])}")
    items = paths.tolist() if hasattr(paths, "tolist") else list(paths)
    if not all(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
        return [items]
    return [path.tolist() if hasattr(path, "tolist") else path for path in items]


def _of_rows(
    first_name: str | None, rows: Sequence[Sequence[Hashable]], row_labels: bool | None
) -> Sequence[Sequence[Hashable]]:
    """Each row is a path, or one column is. Rows with the same label continue one path."""
    stub, rest = [row[0] for row in rows], [row[1:] for row in rows]
    if not any(rest):
        return [stub]
    if first_name == "" and row_labels is None:
        row_labels = True
    unique = 1 < len(set(stub)) == len(stub) and set(stub).isdisjoint(chain(*rest))
    if row_labels is None and (unique or _IDENTIFIER.fullmatch(first_name or "")):
        raise InputError(
            f"the first column is ambiguous: {listing(stub, 3)} may be names or states"
            + advice(passing("row_labels", True), passing("row_labels", False))
        )
    if not row_labels:
        return rows
    joined: dict[Hashable, list[Hashable]] = {}
    for name, states in zip(stub, rest, strict=True):
        joined.setdefault(name, []).extend(states)
    if all(len(path) == 1 for path in joined.values()):  # The labels are times.
        return [list(chain(*rest))]
    return list(joined.values())


def _counted(
    paths: Iterable[Iterable[Hashable]],
) -> tuple[dict[tuple[Hashable, Hashable], int], list[Hashable], int]:
    """The count of each move, the states as first met, and how many moves touch a gap."""
    counts: Counter[tuple[Hashable, Hashable]] = Counter()
    met: dict[Hashable, None] = {}
    try:
        for path in map(list, paths):
            met.update(dict.fromkeys(path))
            counts.update(pairwise(path))
    except TypeError:
        raise InputError("the states of a path must be text, numbers or tuples") from None
    # A gap makes pandas and NumPy store whole numbers as floats.
    plain = {u: int(u) if isinstance(u, float) and u.is_integer() else u for u in met}
    known = {u: label for u, label in plain.items() if not is_missing(u)}
    moves = {(known[u], known[v]): n for (u, v), n in counts.items() if u in known and v in known}
    return moves, list(known.values()), counts.total() - sum(moves.values())
