"""Keeps work that can wait from holding every connection of the pool, and from queueing ahead of the rest."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from threading import Lock, Semaphore

from django.conf import settings

_can_wait = ContextVar("can_wait", default=False)
_places = Semaphore(max(1, settings.DATABASES["default"]["OPTIONS"]["pool"]["max_size"] * 3 // 4))
_door = Lock()


@contextmanager
def in_the_background() -> Iterator[None]:
    token = _can_wait.set(True)
    try:
        yield
    finally:
        _can_wait.reset(token)


def take_place(held: ExitStack) -> None:
    """Background work waits here for its turn, and keeps its place until `held` is closed."""
    if _can_wait.get():
        with _door:  # At the semaphore alone, a thread that had just left would get back in first.
            held.enter_context(_places)
