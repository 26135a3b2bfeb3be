"""The times of a panel: their order, and which of them are one step apart."""

import calendar
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any

from exactgibbs.algebra.parsing.floats import simple_value
from exactgibbs.errors import InputError, advice, counted, listing, passing
from exactgibbs.tables.containers import as_values, in_order
from exactgibbs.tables.record_files import NUMBER
from exactgibbs.tables.table import PathOptions

TimeSpan = tuple[Any, Any]
"""Two moments, the earlier first."""

_MONTHS = "|".join(calendar.month_name[1:] + calendar.month_abbr[1:])
_MONTH = re.compile(rf"(?i)(?<![a-z])({_MONTHS})(?![a-z])")
_YEAR = re.compile(r"\D*(19|20)\d\d(\D.*)?")
_WAVE = re.compile(r"(?i)([wt]|wave|time|year|month|week|day|step|visit|period)[\W_]*\d[\W_\d]*")
_WEEKDAY = re.compile("(?i)" + "|".join([*calendar.day_name, *calendar.day_abbr]))
_CLOCK = re.compile(r"(?i)(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?")
_SEASON = re.compile(r"(\d{4})[-/](?:\d\d)?(\d\d)")
_DAYS = ("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%Y/%m/%d", "%d/%b/%Y", "%d/%b/%y")
_MINUTES = ("%d/%m/%Y/%H/%M", "%m/%d/%Y/%H/%M")
_MONTHLY = ("%Y/%m", "%m/%Y", "%b/%Y", "%Y/%b", "%Y/M/%m")
_FORMATS = (*_DAYS, "%b/%d/%Y", "%Y/%b/%d", *_MINUTES, *_MONTHLY)
_COMPACT_DATE = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?")
_QUARTERS = (
    re.compile(r"(?i)(?P<year>\d{4})[-_ ]?Q(?P<quarter>[1-4])"),
    re.compile(r"(?i)(?=Q|.Q)Q?(?P<quarter>[1-4])Q?[-_/ ']?(?P<year>(\d\d){1,2})"),
    re.compile(r"(?P<year>(19|20)\d\d)\.?(?P<quarter>[1-4])"),
)
_YEAR_AND_PART = re.compile(r"(19|20)\d\d\.?([1-9]|[1-4]\d|5[0-3])")
"""Without leading zeros, these are in another order as numbers: 2019.10 is less than 2019.9."""
_NUMBERED = re.compile(r"(\D*?)((?:(?<=(?<![a-zA-Z])[tT]) ?[-+] ?|(?<![^\W_])-)?\d{1,18})(\D*)")
"""`wave-2` has the number 2, while `t-2`, `day -2` and `-2 days` have -2."""
BACKWARDS = re.compile(r"(?i)(?<![a-z])(lag|ago|before|minus|remaining|countdown|BCE?)(?![a-z])")
"""A word that says that the larger number is the earlier time."""
CYCLES = (4, 6, 7, 12, 23, 24, 52, 53, 365, 366)
"""Where quarters, days, months, hours and weeks start again."""
AS_THEY_STAND = passing("time", "", " if the rows are in order of time")
_WORKING_DAY = " working day"
_MICROSECOND = timedelta(microseconds=1)
_NANOSECONDS = re.compile(r":\d\d\.\d{6}(\d*[1-9])")


def are_dates(cells: Sequence[object]) -> bool:
    dated = re.compile(r"\d{4}(-\d\d|[- ]?Q\d)\b|\d\d?[./-]\d\d?[./-]\d{4}")
    return any(
        dated.match(cell) if isinstance(cell, str) else isinstance(cell, date) or _is_period(cell)
        for cell in cells
    )


def is_named(text: str) -> bool:
    """Whether text is a date, or names a year, a quarter, a month, a day or a wave."""
    forms = (_YEAR, *_QUARTERS, _WEEKDAY, _WAVE)
    return (
        any(form.fullmatch(text) for form in forms)
        or are_dates([text])
        or bool(_MONTH.search(text))
    )


def series_among(names: Sequence[str]) -> list[list[int]]:
    """Where names stand that differ only in their numbers, months or days, as w1, w2 and w3 do."""
    groups: dict[str, list[int]] = {}
    for k, name in enumerate(names):
        form = "0" if _WEEKDAY.fullmatch(name) else re.sub(r"\d+", "0", _MONTH.sub("0", name))
        groups.setdefault(form, []).append(k)
    return [places for places in groups.values() if len(places) > 1]


def moments_of_names(names: Sequence[str]) -> list[Any]:
    """The moment that each name of a series stands for; none unless all do, and they differ."""
    if series_among(names) == [list(range(len(names)))]:
        with suppress(InputError):
            moments = moments_of(names)[0]
            return moments if len(set(moments)) == len(names) else []
    return []


def moments_of(cells: Sequence[Any], dtype: Any = None) -> tuple[list[Any], bool]:
    """The number or date that each cell stands for, and whether the cells say that a step is 1."""
    moments: Sequence[Any]
    if dtype is not None and getattr(dtype, "ordered", True):  # An Enum of polars always is.
        distinct = as_values(dtype.categories)
        moments, step_is_one = range(len(distinct)), True
        if tuple(distinct) == in_order(distinct):  # Then pandas may have chosen the order.
            with suppress(InputError):
                moments, step_is_one = _read_times(distinct)
    else:
        distinct = list(dict.fromkeys(cells))
        moments, step_is_one = _read_times(distinct)
    moment = dict(zip(distinct, moments, strict=True))
    return list(map(moment.__getitem__, cells)), step_is_one


def _is_period(cell: object) -> bool:
    return type(cell).__name__ == "Period"


def _read_times(cells: Sequence[Any]) -> tuple[Sequence[Any], bool]:
    if all(map(_is_period, cells)) and len({cell.freq for cell in cells}) == 1:
        return [Fraction(cell.ordinal - cells[0].ordinal, cell.freq.n) for cell in cells], True
    if all(isinstance(cell, timedelta) for cell in cells):
        return [_seconds(cell, str(cell)) for cell in cells], False
    texts = [re.sub("[−–]", "-", str(cell)) for cell in cells]
    for form in _QUARTERS:
        quarters = _matches(form, texts)
        # A bare code such as 20192 may count halves or terms, unless some year has a fourth.
        if quarters and ("q" in texts[0].lower() or any(x["quarter"] == "4" for x in quarters)):
            return [4 * _year(x["year"]) + int(x["quarter"]) for x in quarters], True
    seasons = _matches(_SEASON, texts)
    if seasons and all((int(season[1]) + 1) % 100 == int(season[2]) for season in seasons):
        return [int(season[1]) for season in seasons], False
    if _matches(_MONTH, texts):
        return [datetime.strptime(text[:3], "%b").month for text in texts], False
    if _matches(_WEEKDAY, texts):
        return [list(calendar.day_abbr).index(text[:3].title()) for text in texts], False
    if clocks := _matches(_CLOCK, texts):
        return list(map(_hours, clocks)), False
    if compact := _matches(_COMPACT_DATE, texts):
        return _dates(["-".join(day.groups("01")) for day in compact]), False
    if _matches(_YEAR_AND_PART, texts) and len(set(map(len, texts))) > 1:
        raise no_order(texts, "may be years with their months or weeks")
    if _matches(NUMBER, texts):
        return list(map(_number, texts)), False
    if (waves := _matches(_NUMBERED, texts)) and len({wave.group(1, 3) for wave in waves}) == 1:
        numbers = [int(wave[2].replace(" ", "")) for wave in waves]
        may_be_negative = "-" in waves[0][1] and all(a > b >= 0 for a, b in pairwise(numbers))
        if may_be_negative or BACKWARDS.search(texts[0]):
            raise no_order(texts, "may count backwards")
        return numbers, False
    dates = _dates(texts)
    if len({"".join(_NANOSECONDS.findall(text)) for text in texts}) > 1:
        return list(map(_seconds, [day - dates[0] for day in dates], texts)), False
    return dates, False


def _seconds(span: timedelta, written: str = "") -> Fraction:
    """The length of a span, with the digits past microseconds that only its text has."""
    rest = _NANOSECONDS.search(written)
    return (span // _MICROSECOND + Fraction(f"0.{rest[1]}" if rest else 0)) / 10**6


def _matches(pattern: re.Pattern[str], texts: Sequence[str]) -> list[re.Match[str]]:
    """The match of each text, or none unless all match."""
    found = list(filter(None, map(pattern.fullmatch, texts)))
    return found if len(found) == len(texts) else []


def _year(digits: str) -> int:
    return datetime.strptime(digits, "%y").year if len(digits) == 2 else int(digits)


def _hours(clock: re.Match[str]) -> Fraction:
    hours, minutes, seconds = map(int, clock.groups("0")[:3])
    if clock[4]:
        hours = hours % 12 + (12 if clock[4].lower() == "pm" else 0)
    return hours + Fraction(60 * minutes + seconds, 3600)


def _number(text: str) -> int | Fraction:
    return int(text) if text.isdigit() else simple_value(float(text)) or Fraction(text)


def _dates(texts: Sequence[str]) -> Sequence[datetime]:
    """Dates in ISO's format, or in the only other one that fits them all."""
    with suppress(ValueError):
        dates = list(map(datetime.fromisoformat, texts))
        if len({day.tzinfo is None for day in dates}) == 1:
            return dates
    parts = [re.findall(r"\d+|[^\W\d_]+", _MONTH.sub(lambda m: m[0][:3], text)) for text in texts]
    slashed = list(map("/".join, parts))
    # In `Jan-20` the number is a year, unless it takes more values than the month does.
    is_monthly = len({text[4:] for text in slashed}) <= len({text[:3] for text in slashed})
    readings = set()
    for form in (*_FORMATS, "%b/%y") if is_monthly else _FORMATS:
        with suppress(ValueError):
            dates = [datetime.strptime(text, form) for text in slashed]
            if "%y" not in form or max(dates).year - min(dates).year < 50:  # 68 is read as 2068.
                readings.add(tuple(dates))
    if len(readings) == 1:
        return readings.pop()
    cause = "may have the day or the month first" if readings else "have no known order"
    raise no_order(texts, cause)


def no_order(times: Sequence[object], cause: str) -> InputError:
    remedies = advice("number them in order", "write dates such as 2024-01-31", AS_THEY_STAND)
    return InputError(f"the times {listing(times, 3)} {cause}{remedies}")


def first_restart(successive: Sequence[tuple[int, int]], moment: Sequence[Any]) -> int | None:
    """A row at which the time may start again, so that the rows' own order may be the right one."""
    falls = {k: moment[j] - moment[k] for j, k in successive if moment[j] > moment[k]}
    if len(falls) in (0, len(successive)) or isinstance(moment[0], datetime):
        return None
    values = sorted(set(moment))
    gaps, span = {b - a for a, b in pairwise(values)}, values[-1] - values[0]
    if 3 * len(falls) <= len(successive) and max(gaps) > 2 * min(gaps):
        return min(falls)  # The rows nearly rise, and sorting them would not even out the steps.
    is_cycle = len(gaps) > 1 or values[-1] in CYCLES or span + min(gaps) == 12
    is_whole_range = max(falls.values()) == span < 2 * min(falls.values())
    return min(falls) if is_cycle and is_whole_range and values[-1] <= max(CYCLES) else None


def _require_one_century(moments: Sequence[Any]) -> None:
    """Refuse sorted times such as 00, 99 or 0001, 9912, which lie closer if 00 follows 99."""
    if moments and isinstance(moments[0], int | Fraction) and moments[0] >= 0:
        year = 10 ** max(len(str(int(moments[-1]))) - 2, 0)
        gaps = {b // year - a // year for a, b in pairwise(moments)}
        if max(gaps) > 50 and moments[0] // year + 100 - moments[-1] // year in {1, *gaps}:
            raise no_order([int(moments[-1]), int(moments[0])], "may be in two centuries")


def single_steps(
    intervals: Counter[TimeSpan], step_is_one: bool, options: PathOptions, notes: list[str]
) -> set[TimeSpan]:
    """Those intervals between successive rows that are one step long. The others are noted.

    A step is the shortest interval. Under `consecutive`, every interval is one.
    """
    consecutive, moments = options.get("consecutive"), sorted(set(chain(*intervals)))
    if options.get("time") != "":
        _require_one_century(moments)
    if consecutive or not intervals:
        return set(intervals)
    lengths, unit = _lengths(list(intervals), skip_weekends=consecutive is None)
    step = 1 if step_is_one else min(lengths.values())
    kept = {interval for interval, length in lengths.items() if length == step}
    skips = sum(count for interval, count in intervals.items() if interval not in kept)
    apart = f"{float(step):g}{unit}{'s' if unit and step != 1 else ''} apart"
    count_all = passing("consecutive", True, " to count each row and the next as one move")
    # A long gap in which no path has a row may be no time at all, as from 201952 to 202001.
    empty = set(pairwise(moments))
    has_jump = not step_is_one and any(lengths[gap] > 2 * step for gap in empty & lengths.keys())
    is_uneven = has_jump or any(length % step for length in lengths.values())
    if consecutive is None and (is_uneven or 2 * skips > intervals.total()):
        count_steps = passing("consecutive", False, f" to count only rows that are {apart}")
        raise InputError("the times are not evenly spaced" + advice(count_all, count_steps))
    if step != 1 or unit == _WORKING_DAY:
        notes.append(f"a move joins two times that are {apart}")
    if skips:
        places = counted(skips, "place")
        notes.append(f"a time is skipped in {places}, where no move was counted{advice(count_all)}")
    return kept


def _lengths(intervals: list[TimeSpan], skip_weekends: bool) -> tuple[dict[TimeSpan, Any], str]:
    """The length of each interval, in the largest unit that measures them all; and that unit."""
    if not isinstance(intervals[0][0], datetime):
        return {(a, b): b - a for a, b in intervals}, ""
    if any(a.time() != b.time() or a.date() == b.date() for a, b in intervals):
        return {(a, b): _seconds(b - a) for a, b in intervals}, " second"
    if all(a.day == b.day or (_ends_month(a) and _ends_month(b)) for a, b in intervals):
        return {(a, b): 12 * (b.year - a.year) + b.month - a.month for a, b in intervals}, " month"
    days = {(a, b): (b.date() - a.date()).days for a, b in intervals}
    weekends = {(a, b): (a.weekday() + length) // 7 for (a, b), length in days.items()}
    is_daily = min(days.values()) == 1 and all(day.weekday() < 5 for day in chain(*intervals))
    if skip_weekends and is_daily and any(weekends.values()):
        return {span: days[span] - 2 * weekends[span] for span in days}, _WORKING_DAY
    return days, " day"


def _ends_month(day: date) -> bool:
    return day.day == calendar.monthrange(day.year, day.month)[1]
