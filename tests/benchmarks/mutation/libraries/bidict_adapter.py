from bidict import DuplicationError, bidict


class Pairs:
    def __init__(self):
        self._pairs = bidict()

    def assign(self, key, value):
        try:
            self._pairs[key] = value
        except DuplicationError as error:
            raise ValueError(error) from error

    def force(self, key, value):
        self._pairs.forceput(key, value)

    def pop(self, key):
        try:
            return self._pairs.pop(key)
        except KeyError as error:
            raise ValueError(error) from error

    def get(self, key):
        return self._pairs.get(key)

    def key_of(self, value):
        return self._pairs.inverse.get(value)
