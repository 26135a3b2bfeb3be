"""Long panels, which have a row for each path and time: the rows of each path, in order."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, groupby, pairwise, permutations

from exactgibbs.errors import InputError, advice, listing, passing, with_option
from exactgibbs.tables import times
from exactgibbs.tables.containers import is_missing
from exactgibbs.tables.path_sources import BLOCK, ROLES, PathGrid, ambiguity, as_text
from exactgibbs.tables.record_files import read_marks
from exactgibbs.tables.table import PathOptions

Groups = Sequence[Sequence[int]]
"""The rows of each path."""

_DATES = (["year", "quarter"], ["year", "month"], ["year", "month", "day"])
_DURATION = re.compile(r"(?i)(.*[_ .])?(dur(ation)?s?|lengths?|end|t?stop)([_ .].*)?")
NAME_STATES = with_option("state", "name the column or columns of states with {}")


def _successive(groups: Groups) -> Iterator[tuple[int, int]]:
    return chain.from_iterable(map(pairwise, groups))


def grouped(grid: PathGrid, ids: Sequence[int]) -> Groups:
    """The rows that have each id."""
    for column in ids:
        _require_filled(grid, column, read_marks(None, grid.is_numeric(column)) | {"-", '"'})
        _require_one_spelling(grid.column(column))
    groups: dict[Hashable, list[int]] = {}
    for row, key in enumerate(grid.keys(ids)):
        groups.setdefault(key, []).append(row)
    return list(groups.values())


def _require_one_spelling(ids: Sequence[Hashable]) -> None:
    """Refuse two ids that differ only in blanks, case, type, leading zeros or width of digits."""
    first: dict[str, Hashable] = {}
    for written in dict.fromkeys(ids):
        plain = unicodedata.normalize("NFKC", str(written)).strip().casefold()
        if (other := first.setdefault(plain.removesuffix(".0").lstrip("0"), written)) != written:
            remedies = advice("write them alike", "number the ids if they differ")
            raise InputError(f"the ids {listing([other, written])} may be the same{remedies}")


def _require_filled(grid: PathGrid, column: int, marks: set[Hashable]) -> None:
    cells = grid.column(column)
    if lacking := {cell for cell in set(cells) if is_missing(cell) or cell in marks}:
        place = grid.place(next(k for k, cell in enumerate(cells) if cell in lacking))
        raise InputError(f"{place} has no {grid.names[column]}; fill it in, or remove the row")


def is_counter(grid: PathGrid, column: int, ids: Sequence[int] = ()) -> bool:
    """Whether a column only ever rises within a path, and by one amount."""
    try:
        moment, _ = times.moments_of(grid.column(column))
    except InputError:
        return False
    intervals = {(moment[j], moment[k]) for j, k in _successive(grouped(grid, ids))}
    return all(a <= b for a, b in intervals) and len({b - a for a, b in intervals if a < b}) == 1


def varies(grid: PathGrid, column: int, ids: Sequence[int]) -> bool:
    """Whether a column changes within some path."""
    return grid.distinct(column, *ids) > grid.distinct(*ids)


def holds_times(grid: PathGrid, column: int) -> bool:
    """Whether each value in a column names a time."""
    top = set(map(as_text, grid.column(column)[:20]))
    return all(map(times.is_named, top)) and all(map(times.is_named, grid.values(column)))


def _may_be_ids(
    grid: PathGrid, columns: Sequence[int], ids: Sequence[int], time: Sequence[int]
) -> list[int]:
    """Those columns that cut paths into shorter ones, in which a time seldom repeats."""
    found = [k for k in columns if varies(grid, k, ids) and not grid.is_key(k, *ids)]
    if not time:
        return [k for k in found if not ROLES["time"].fullmatch(grid.names[k])]
    return [k for k in found if grid.distinct(k, *ids, *time) >= 0.9 * len(grid.rows)]


def only_id(grid: PathGrid, columns: Sequence[int], time: Sequence[int]) -> list[int]:
    """The column that tells apart the rows of each time, if times repeat and just one does."""
    found = _may_be_ids(grid, columns, (), time) if time and not grid.is_key(*time) else []
    if len(found) != 1 or 2 * grid.distinct(*found) > len(grid.rows):
        return []
    # Years over months, the blocks that stand for them, and months within years are times too.
    name = grid.named(found)
    is_cycle = (
        found > list(time) and grid.is_numeric(*found) and grid.distinct(*found) in times.CYCLES
    )
    is_time = name == BLOCK or ROLES["time"].fullmatch(name) or holds_times(grid, *found)
    return [] if is_time or is_cycle else found


def require_whole_id(
    grid: PathGrid, others: Sequence[int], ids: Sequence[int], time: Sequence[int]
) -> None:
    """Refuse a column that may say which path a row is of, or within what an id is unique."""
    if any(varies(grid, one, [other]) for one, other in permutations(ids, 2)):
        choices = grid.choices("id", [ids, *zip(ids)])
        raise ambiguity("the id", f"it may be any or all of {grid.listing(ids)}", *choices)
    if ids and time and grid.is_key(*ids, *time):  # Keys nest from left to right.
        others = [k for k in others if k < ids[0] and k not in grid.index]
    if ids:
        others = [k for k in others if grid.names[k] != BLOCK]
    if suspects := _may_be_ids(grid, others, ids, time):
        # Only a few are shown, so those whose values come in the longest runs go first.
        suspects.sort(key=lambda k: len(list(groupby(grid.column(k), as_text))))
        cause = f"a new path may start with each value of {grid.listing(suspects)}"
        if any(grid.names[k] == BLOCK for k in suspects):
            cause += " (a block starts after an empty line, or where the index starts again)"
        choices = grid.choices("id", ([k, *ids] for k in suspects))
        if len(time) == len(suspects) == 1 and not ids and holds_times(grid, *time):
            choices.append(passing("time", grid.named([*time, *suspects]), " for parts of a year"))
        raise ambiguity(
            "the id", cause, *choices, passing("id", grid.named(ids), " if not"), NAME_STATES
        )


def require_no_time(grid: PathGrid, others: Sequence[int], ids: Sequence[int]) -> None:
    """The rows' own order serves if every other column is constant on each path, or counts."""
    if suspects := [k for k in others if varies(grid, k, ids) and not is_counter(grid, k, ids)]:
        cause = f"{grid.listing(suspects)} may give the order of the rows, or show gaps"
        choices = grid.choices("time", zip(suspects))
        raise ambiguity("the time", cause, *choices, times.AS_THEY_STAND, NAME_STATES)


def parts_of_date(grid: PathGrid, columns: Sequence[int]) -> list[int]:
    """Several columns of times, if they make one date: the year first."""
    named = {grid.names[k].casefold(): k for k in columns}
    for parts in _DATES:
        if set(parts) == set(named):
            return [named[part] for part in parts]
    cause = f"it may be any of {grid.listing(columns)}, or a year and its parts"
    choices = grid.choices("time", [*zip(columns), columns])
    raise ambiguity("the time", cause, *choices, times.AS_THEY_STAND)


def in_order_of_time(
    grid: PathGrid, ids: Sequence[int], time: Sequence[int], options: PathOptions, notes: list[str]
) -> Groups:
    """The rows of each path in order of time, cut where a time is skipped."""
    for column in time:
        _require_filled(grid, column, read_marks(None, grid.is_text))
    cells, groups, dtype = grid.keys(time), grouped(grid, ids), grid.categories.get(time[0])
    if len(time) > 1:
        mark = " Q" if grid.names[time[1]].casefold().startswith("q") else " "
        parts = zip(*(map(as_text, grid.column(k)) for k in time), strict=True)
        cells = [mark.join([year.zfill(4), *rest]).replace("QQ", "Q") for year, *rest in parts]
    moment, step_is_one = times.moments_of(cells, dtype if len(time) == 1 else None)
    if times.BACKWARDS.search(grid.named(time)) and not times.are_dates(cells[:1]):
        raise times.no_order(cells, f"in {grid.listing(time)} may count backwards")
    ordered = [sorted(group, key=moment.__getitem__) for group in groups]
    intervals = Counter((moment[j], moment[k]) for j, k in _successive(ordered))
    if any(a == b for a, b in intervals):
        j, k = next((j, k) for j, k in _successive(ordered) if moment[j] == moment[k])
        whose = "".join(f" for {grid.names[i]} {grid.column(i)[k]}" for i in ids)
        raise InputError(
            f"{grid.place(j)} and {grid.place(k)} repeat the time {cells[k]}{whose}"
            + advice(
                "keep one of them if it was entered twice",
                with_option("id", "name the column or columns of ids with {}"),
                times.AS_THEY_STAND,
            )
        )
    if (row := times.first_restart(list(_successive(groups)), moment)) is not None:
        cause = f"it may start again on {grid.place(row)}, with {cells[row]}"
        raise ambiguity("the time", cause, times.AS_THEY_STAND, "sort them if not")
    steps = times.single_steps(intervals, step_is_one, options, notes)
    if len(steps) == len(intervals):
        return ordered
    runs = []
    for group in ordered:
        runs.append(group[:1])
        for j, k in pairwise(group):
            if (moment[j], moment[k]) not in steps:
                runs.append([])
            runs[-1].append(k)
    return runs


def require_no_spells(
    grid: PathGrid, ids: Sequence[int], states: Sequence[int], runs: Groups
) -> None:
    """Refuse rows that often skip a time and never repeat a state, as a list of changes does."""
    cells, skips = grid.keys(states), len(runs) - grid.distinct(*ids)
    if skips > 2 and all(cells[j] != cells[k] for j, k in _successive(runs)):
        raise _may_be_spells("the next row")


def require_no_durations(
    grid: PathGrid, ids: Sequence[int], states: Sequence[int], has_time: bool
) -> None:
    """Refuse a column of ends or durations, unless a state stays from one time to the next."""
    ends = [k for k, name in enumerate(grid.names) if _DURATION.fullmatch(name)]
    if ends := [k for k in ends if k not in states and varies(grid, k, ids)]:
        cells = grid.keys(states)
        if not has_time or all(cells[j] != cells[k] for j, k in _successive(grouped(grid, ids))):
            raise _may_be_spells(f"the time given by {grid.listing(ends)}")


def _may_be_spells(end: str) -> InputError:
    return ambiguity(
        "the data",
        f"each row may be a spell, whose state lasts until {end}",
        "repeat each row once for each step that it lasts and keep only the ids and states",
        passing("consecutive", True, " to count one move from each row to the next"),
        passing("consecutive", False, " if each row is one time, and others were not observed"),
    )


def require_one_state(grid: PathGrid, others: Sequence[int], state: int, runs: Groups) -> None:
    """Refuse states that never change while others do, or that a column repeats a row apart."""

    def is_copy(earlier: int, later: int) -> bool:
        one, other = grid.column(earlier), grid.column(later)
        return all(as_text(one[k]) == as_text(other[j]) for j, k in _successive(runs))

    for k in others:
        if k in grid.index or is_copy(k, k):
            continue
        if is_copy(state, state):
            cause = f"{grid.names[state]} never changes within a path"
            raise ambiguity("the data", cause, *grid.choices("state", [[k], [state]]))
        pairs = [pair for pair in permutations((k, state)) if is_copy(*pair)]
        if pairs and all(map(as_text, grid.column(k))):  # Then it holds one more move of each path.
            cause = f"{grid.names[k]} repeats {grid.names[state]}, a row apart"
            raise ambiguity("the data", cause, *grid.choices("state", [*pairs, [state]]))
