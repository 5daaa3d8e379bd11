"""Locust's users, and each worker's share of a test."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from time import perf_counter, sleep
from typing import Any

from gevent.event import Event
from gevent.queue import Empty, JoinableQueue
from locust import User, task

from purecore.backends.locust.parts.calls import Scope, judge, new_session
from purecore.backends.locust.parts.plan import PLAN
from purecore.backends.locust.parts.values import Failure, parse_json

# Each is a share, and the calls of it that one user is to make.
JOBS: JoinableQueue[tuple[Share, Iterable[tuple[int, int]]]] = JoinableQueue()
STOPPING = Event()


class Caller(User):
    session = None

    @task
    def take_job(self) -> None:
        try:
            share, calls = JOBS.get(timeout=0.5)
        except Empty:
            return
        try:
            self.session = self.session or new_session(self.environment, share.order["target"])
            for turn, case in calls:
                if STOPPING.is_set():
                    break
                share.perform(self.session, turn, case)
                sleep(0)
        finally:
            JOBS.task_done()


class Share:
    """Worker `index` of `workers` takes its turn at the calls of a load test, or the callers of a stress test."""

    def __init__(self, order: dict[str, Any]) -> None:
        self.order, self.test = order, PLAN["tests"][order["test"]]
        self.lasting = parse_json(order["lasting"])
        self.counts: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.reply_times: list[float] = []
        self.began = perf_counter()

    def run(self) -> dict[str, Any]:
        test, index, workers = self.test, self.order["index"], self.order["workers"]
        if test["kind"] == "stress":
            for caller in range(index, test["workers"], workers):
                JOBS.put((self, self.until_time_is_up(caller)))
        elif test["rate"]:
            for turn in range(index, test["repetitions"], workers):
                if STOPPING.wait(max(self.planned(turn) - perf_counter(), 0)):
                    break
                JOBS.put((self, [(turn, turn)]))
        elif index == 0:
            JOBS.put((self, ((turn, turn) for turn in range(test["repetitions"]))))
        JOBS.join()
        return {"counts": dict(self.counts), "reasons": dict(self.reasons), "reply_times": self.reply_times}

    def planned(self, turn: int) -> float:
        return self.began + turn / float(self.test["rate"])

    def until_time_is_up(self, caller: int) -> Iterator[tuple[int, int]]:
        for made in count():
            yield caller + made * self.test["workers"], caller + made
            if perf_counter() >= self.began + self.test["duration_ms"] / 1000:
                return

    def perform(self, session: Any, turn: int, case: int) -> None:
        test, counts = self.test, self.counts
        # Latency counts from the planned start, so a generator that falls behind hides nothing.
        late = max(perf_counter() - self.planned(turn), 0) * 1000 if test.get("rate") else 0
        call = test["cases"][case % len(test["cases"])]
        scope = Scope(session, f"{self.order['seed']} {test['name']}", turn, dict(self.lasting))
        try:
            inputs = scope.inputs_of(call, "", {})
            with scope.sent(call, inputs, test["name"], late) as reply:
                scope.owe(call, inputs, reply)
                scope.undone = None if reply.fault else [call["route"], inputs]
                counts["answers"] += reply.status is not None
                counts["timed"] += 1
                counts["slow"] += reply.milliseconds > (test.get("p95_ms") or reply.milliseconds)
                self.reply_times[1:] = [perf_counter() - self.began]
                judge(call, inputs, reply, test["tolerance"])
        except Exception as error:
            counts["failures"] += 1
            self.reasons[str(error) if isinstance(error, Failure) else f"the script raised {type(error).__name__}"] += 1
        finally:
            failed_cleanups = scope.close()
        self.reasons.update(failed_cleanups)
        counts["failed_cleanups"] += len(failed_cleanups)
        counts["calls"] += 1
