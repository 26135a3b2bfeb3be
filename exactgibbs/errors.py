"""The exception family. Every error that input can cause derives from `ExactGibbsError`."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import NamedTuple


class ExactGibbsError(Exception):
    """Base of every error that input can cause."""


class InputError(ExactGibbsError, ValueError):
    """A table, number, name or argument cannot be used. The message names the place."""


class UnknownStateError(InputError, KeyError):
    """A label is not one of the states."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes.


class UndefinedSliceError(InputError):
    """A scan can reach a state where one of its conditionals is undefined."""


class OutsideRegionError(InputError):
    """The parameter values are inadmissible, or lie outside an answer's `valid_where`."""


class NeedsValuesError(InputError):
    """The answer is no rational function of the parameters: substitute numbers first."""


class NotUniqueError(ExactGibbsError):
    """The question assumes one recurrent class, and there are several."""


class NoLimitError(ExactGibbsError):
    """A periodic class keeps the chain from converging."""


class TooLargeError(ExactGibbsError):
    """The job is past one of the limits, which `exactgibbs.limits` adjusts."""


class UndecidedError(ExactGibbsError):
    """A question about parameters could not be settled within the budget."""


class Remedy(NamedTuple):
    """One way out of an error, in the words of each interface that offers it."""

    python: str | None = None
    command: str | None = None
    """It is offered only by a command that has every flag that it names."""
    file: str | None = None
    """What to write in a model file, for a command that lacks those flags."""


GIVE_VALUES = Remedy(
    "give the parameters values with subs",
    "give the parameters values with --set",
    "give the parameters values with the key `at`",
)

GIVE_FRACTIONS = "replace roots and exponentials by fractions"

_flags: ContextVar[Collection[str] | None] = ContextVar("flags", default=None)


@contextmanager
def command_line(flags: Collection[str]) -> Iterator[None]:
    """Word all advice for a command that has these flags, and not for Python."""
    token = _flags.set(flags)
    try:
        yield
    finally:
        _flags.reset(token)


def advice(*remedies: Remedy | str) -> str:
    """The end of a message: those remedies that the reader can follow. Plain text suits any reader.

    >>> rescale = Remedy("pass normalize=True", "pass --normalize")
    >>> "it sums to 2" + advice("correct it", rescale)
    'it sums to 2; correct it, or pass normalize=True'
    >>> with command_line(["--normalize"]):
    ...     "it sums to 2" + advice(rescale, Remedy(command="pass --rounded"))
    'it sums to 2; pass --normalize'
    """
    offered = [words for words in map(_words, remedies) if words]
    return "; " + ", or ".join(offered) if offered else ""


def _words(remedy: Remedy | str) -> str | None:
    if isinstance(remedy, str):
        return remedy
    flags = _flags.get()
    if flags is None:
        return remedy.python
    if remedy.command and all(flag in flags for flag in re.findall(r"--[\w-]+", remedy.command)):
        return remedy.command
    return remedy.file


def excerpt(text: str, width: int = 60) -> str:
    """Shorten text for a message, keeping both ends."""
    return text if len(text) <= width else f"{text[: width - 15]}...{text[-12:]}"


def listing(items: Iterable[object], most: int = 8) -> str:
    """Name the first few items for a message."""
    first = [excerpt(repr(item)) for item in islice(items, most + 1)]
    return ", ".join(first if len(first) <= most else [*first[:most], "..."])
