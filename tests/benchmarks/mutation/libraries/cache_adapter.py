from cachetools import LRUCache


class Cache:
    def __init__(self, capacity):
        self._cache = LRUCache(capacity)

    def put(self, key, value):
        self._cache[key] = value

    def get(self, key):
        return self._cache.get(key)
