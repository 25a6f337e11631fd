"""The library's warnings, printed as the command line's own."""

import logging

from skillmerge.cli.console import warn


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(f"Warning: {record.getMessage()}")


def warn_on_stderr() -> None:
    logger = logging.getLogger("skillmerge")
    if not logger.handlers:
        logger.addHandler(_Stderr(logging.WARNING))
        logger.propagate = False
