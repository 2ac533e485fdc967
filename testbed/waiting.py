"""Waiting for a condition, so that nothing depends on how fast the machine is."""

import time
from collections.abc import Callable


def wait_for[T](condition: Callable[[], T | None], what: str, seconds: float = 90) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.1)
    return result
