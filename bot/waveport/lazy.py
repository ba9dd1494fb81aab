"""`functools.cached_property` without its lock.

In Python 3.11 that lock is shared by all instances, so one review that waits for GitHub inside a
property would hold up every other review in the process.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):  # noqa: N801 - a decorator
    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> T:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value

    if TYPE_CHECKING:

        def __set__(self, instance: object, value: T) -> None: ...
