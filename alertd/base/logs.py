"""Writes logs to standard error: a line a record, with the priority prefix that journald reads."""

import logging
import os
import re
import sys

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_PRIORITIES = {"DEBUG": 7, "INFO": 6, "WARNING": 4, "ERROR": 3, "CRITICAL": 2}


def clean(text: str, lines: bool = False) -> str:
    """Returns text that cannot steer a terminal or, unless `lines` are allowed, forge a line."""
    return text if text.isprintable() else _CONTROLS.sub(" ", text if lines else text.replace("\n", " "))


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        lines = [clean(record.getMessage())]
        formatter = logging.Formatter()
        if record.exc_info:
            lines += clean(formatter.formatException(record.exc_info), lines=True).splitlines()
        if "JOURNAL_STREAM" in os.environ:
            prefix = f"<{_PRIORITIES.get(record.levelname, 6)}>"
        else:
            prefix = f"{formatter.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname.lower()}: "
        try:
            print(*(prefix + line for line in lines), sep="\n", file=sys.stderr, flush=True)
        except OSError:
            return  # a full disk or a closed pipe must not stop the work


def set_up_logging(level: str) -> None:
    # Libraries log addresses, tokens and all, so they are heard only when something breaks.
    logging.basicConfig(handlers=[_Lines()], level=logging.ERROR, force=True)
    logging.getLogger("alertd").setLevel(level)
