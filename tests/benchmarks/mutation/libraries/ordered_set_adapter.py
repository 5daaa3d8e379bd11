from contextlib import contextmanager

from ordered_set import OrderedSet


@contextmanager
def _refusing():
    try:
        yield
    except LookupError as error:
        raise ValueError(error) from error


class Members:
    def __init__(self):
        self._set = OrderedSet()

    def add(self, item):
        return self._set.add(item)

    def discard(self, item):
        self._set.discard(item)

    def pop(self):
        with _refusing():
            return self._set.pop()

    def index(self, item):
        with _refusing():
            return self._set.index(item)

    def at(self, place):
        with _refusing():
            return self._set[place]
