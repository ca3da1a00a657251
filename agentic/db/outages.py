import time
from collections.abc import Callable
from typing import TypeVar

from django.db import OperationalError, connection

T = TypeVar("T")

PATIENCE_SECONDS = 600


def through_an_outage(write: Callable[[], T]) -> T:
    """Wait for the database to come back, for a fact that only this process knows. The write may be repeated."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return write()
        except OperationalError:
            if connection.in_atomic_block or time.monotonic() > deadline:
                raise
        connection.close()
        time.sleep(1)
