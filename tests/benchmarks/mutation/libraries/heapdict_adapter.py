from heapdict import heapdict

from purecore import record_save


class Queue:
    def __init__(self):
        self._heap, self.state = heapdict(), "Live"

    def put(self, key, priority):
        self._heap[key] = priority, key

    def drop(self, key):
        self._heap.pop(key, None)

    def take(self):
        self._report(self._heap.popitem)

    def peek(self):
        self._report(self._heap.peekitem)

    def stop(self):
        self.state, self.size = "Stopped", len(self._heap)

    def _report(self, lowest):
        if self._heap:
            key, (priority, _) = lowest()
            record_save("lowest", key=key, priority=priority)
