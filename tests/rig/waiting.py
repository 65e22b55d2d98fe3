"""Waiting for a condition, never for a fixed time."""

import time
from collections.abc import Callable


def wait_until[T](
    condition: Callable[[], T | None], what: str, timeout_s: float = 30, interval_s: float = 0.02
) -> T:
    """Polls condition and returns its first true result. `what` completes "waiting for ..."."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up after {timeout_s:g} s of waiting for {what}")
        time.sleep(interval_s)
    return result
