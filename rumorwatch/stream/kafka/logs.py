"""Keeps aiokafka's retries from drowning the log."""

import logging
from functools import cache
from math import inf

from aiokafka.errors import KafkaError

_QUIET_SECONDS = 10


class _Retries(logging.Filter):
    """While a broker is away, each client says so many times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._last_said: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        # A new broker makes its offsets topic when it is first asked, and is then asked again.
        if "GroupCoordinatorNotAvailable" in record.getMessage():
            return False
        line = record.pathname, record.lineno
        if record.created - self._last_said.get(line, -inf) < _QUIET_SECONDS:
            return False
        self._last_said[line] = record.created
        return True


def _is_no_echo(record: logging.LogRecord) -> bool:
    """A failed transaction is reported once. asyncio would repeat it for each batch in it."""
    is_kafka = isinstance(record.exc_info and record.exc_info[1], KafkaError)
    return not (is_kafka and record.getMessage().startswith("Future exception was never retrieved"))


@cache
def quieten_retries() -> None:
    logging.getLogger("asyncio").addFilter(_is_no_echo)
    retries = _Retries()
    for part in ("", ".consumer.fetcher", ".consumer.group_coordinator", ".producer.sender"):
        logging.getLogger(f"aiokafka{part}").addFilter(retries)
