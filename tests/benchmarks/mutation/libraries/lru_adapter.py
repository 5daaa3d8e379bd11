import cachetools

import purecore


class Lru:
    def __init__(self):
        self.c, self.state = cachetools.LRUCache(2), "Live"

    def put(self, key, value):
        self.c[key] = value

    def get(self, key):
        purecore.record_save("got", value=self.c.get(key, 0))

    def drop(self, key):
        self.c.pop(key, None)

    def stop(self):
        self.state, self.size = "Stopped", self.c.currsize
