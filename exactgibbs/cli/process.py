"""The signals and exit codes of the process."""

import gc
import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

FAILED_CLAIM = 1
BAD_INPUT = 2
FAULT = 3
UNDECIDED = 4


def prepare() -> None:
    """Let Ctrl-C and a closed pipe end the process, and let any terminal show any text.

    Python would act on Ctrl-C only between its own instructions, and one FLINT call can take
    minutes. Left to the system, the signal ends the process at once.
    """
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.disable()  # Until `imports_are_done`: imports make many objects, and no garbage.


def imports_are_done() -> None:
    """Collect garbage again. Collections, and the exit, skip the objects made so far."""
    gc.freeze()
    gc.enable()


@contextmanager
def cleaning_up_on_interrupt() -> Iterator[None]:
    """While a file is written, Ctrl-C goes through Python, so that no draft is left behind."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
