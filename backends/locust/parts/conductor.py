"""The master's part: it makes the run's fixtures, runs the tests in turn, and holds them to their thresholds."""

from __future__ import annotations

import logging
import os
import re
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from math import ceil
from time import sleep
from typing import Any

import gevent
from gevent.lock import RLock
from locust import LoadTestShape, events
from locust.runners import STATE_MISSING, MasterRunner, WorkerRunner

from purecore.backends.locust.parts.callers import STOPPING, Share
from purecore.backends.locust.parts.calls import TIMEOUT_SECONDS, Scope, new_session
from purecore.backends.locust.parts.encryption import decrypted, encrypted
from purecore.backends.locust.parts.plan import PLAN
from purecore.backends.locust.parts.requests import json_text
from purecore.backends.locust.parts.values import Failure

MOST_IN_FLIGHT = 1000
LOG = logging.getLogger("purecore")


def violations(test: dict[str, Any], counts: Counter[str], reply_times: list[float]) -> Iterator[str]:
    if not counts["answers"]:
        yield "no call was answered, so there is nothing to hold against a threshold"
    if counts["calls"] < test.get("repetitions", 1):
        yield f"only {counts['calls']} calls were made"
    if counts["failures"] > test.get("max_failures", 0):
        yield f"{counts['failures']} of {counts['calls']} calls failed"
    if counts["failed_cleanups"]:
        yield f"{counts['failed_cleanups']} clean-ups failed"
    if counts["slow"] * 20 > counts["timed"]:
        yield f"{counts['slow']} of {counts['timed']} calls took longer than p95_ms={test['p95_ms']}"
    if test.get("rate") and reply_times:
        span = max(reply_times) - min(reply_times)
        if span > (counts["calls"] - 1) / float(test["rate"]) / 0.9 + 0.1:
            yield f"the replies came at {(counts['calls'] - 1) / span:.1f} a second, behind rate={test['rate']}"


class Conductor:
    def __init__(self, environment: Any) -> None:
        self.environment, self.runner = environment, environment.runner
        self.reports: dict[str, dict[str, Any]] = {}
        self.work: Any = None

    def start(self, **_: Any) -> None:
        if self.work is None:
            self.environment.process_exit_code = 1
            self.work = gevent.spawn(self.conduct)

    def stopping(self, **_: Any) -> None:
        if self.work is not None and not self.work.dead:
            LOG.error("The run was stopped before its tests were done.")

    def stop(self, **_: Any) -> None:
        """A run that is cut short is still cleaned up, and fails."""
        if self.work is not None:
            self.work.kill()
        self.work = None

    def receive(self, msg: Any, **_: Any) -> None:
        self.reports[msg.node_id] = msg.data

    def conduct(self) -> None:
        seed = os.environ.get("PURECORE_SEED") or os.urandom(8).hex()
        LOG.info("Fresh values come from PURECORE_SEED=%s", seed)
        target = self.environment.host.rstrip("/")
        scope, passed = Scope(new_session(self.environment, target), seed), False
        try:
            lasting = {name: scope.fixture(name) for name, each in PLAN["fixtures"].items() if each["per"] == "run"}
            order: dict[str, Any] = {"target": target, "seed": seed, "lasting": json_text(lasting)}
            if lasting and isinstance(self.runner, MasterRunner):
                order["encrypted"] = encrypted(order.pop("lasting"))
            verdicts = [self.passes(test, order | {"test": number}) for number, test in enumerate(PLAN["tests"])]
            passed = all(verdicts)
            for caveat in () if os.environ.get("PURECORE_ALLOW_UNCHECKED") == "1" else PLAN["unchecked"]:
                LOG.error("Unchecked: %s Set PURECORE_ALLOW_UNCHECKED=1 to pass without it.", caveat)
                passed = False
        except Failure as failure:
            LOG.error("The tests cannot go on: %s", failure)
        finally:
            for reason in (failed_cleanups := scope.close()):
                LOG.error("%s", reason)
        self.environment.process_exit_code = 0 if passed and not failed_cleanups else 1

    def passes(self, test: dict[str, Any], order: dict[str, Any]) -> bool:
        counts: Counter[str] = Counter()
        reasons: Counter[str] = Counter()
        reply_times = []
        for report in self.shared_out(order):
            if "refusal" in report:
                raise Failure(report["refusal"])
            counts.update(report["counts"])
            reasons.update(report["reasons"])
            reply_times += report["reply_times"]
        found = list(violations(test, counts, reply_times))
        for line in [*found, *(f"{number} x {reason}" for reason, number in reasons.most_common(10))]:
            LOG.error("%s: %s", test["name"], line)
        LOG.info("%s %s after %d calls", test["name"], "FAILED" if found else "passed", counts["calls"])
        return not found

    def shared_out(self, order: dict[str, Any]) -> list[dict[str, Any]]:
        if not isinstance(self.runner, MasterRunner):
            return [Share(order | {"index": 0, "workers": 1}).run()]
        workers, self.reports = [each for each in self.runner.clients.values() if each.user_count], {}
        for index, worker in enumerate(workers):
            self.runner.send_message("purecore_order", order | {"index": index, "workers": len(workers)}, worker.id)
        while len(self.reports) < len(workers):
            sleep(0.02)
            if any(each.state == STATE_MISSING or each.id not in self.runner.clients for each in workers):
                raise Failure("a worker has gone")
        return list(self.reports.values())


def report_on(order: dict[str, Any]) -> dict[str, Any]:
    """A worker's part."""
    try:
        opened = {"lasting": decrypted(order["encrypted"])} if "encrypted" in order else {}
    except Failure as failure:
        return {"refusal": str(failure)}
    return Share(order | opened).run()


def callers_needed(test: dict[str, Any], workers: int) -> int:
    """On each worker."""
    if test["kind"] == "stress":
        return ceil(int(test["workers"]) / workers)
    in_flight = min(test["repetitions"], (test["rate"] or 0) * TIMEOUT_SECONDS)
    return int(max(min(ceil(in_flight / workers), MOST_IN_FLIGHT), 1))


class UntilDone(LoadTestShape):
    conductor: Conductor

    def tick(self) -> tuple[int, float] | None:
        if self.conductor.work is not None:
            return None if self.conductor.work.dead else self.users
        workers = max(getattr(self.runner, "worker_count", 1), 1)
        users = workers * max(callers_needed(test, workers) for test in PLAN["tests"])
        self.users: tuple[int, float] = (users, min(users, 100 * workers))
        return self.users


@events.init.add_listener  # type: ignore[untyped-decorator]
def prepare(environment: Any, **_: Any) -> None:
    runner, is_worker = environment.runner, isinstance(environment.runner, WorkerRunner)
    # Locust also takes a host from its config files, which may be meant for another script.
    if not any(word.startswith(("-H", "--host")) for word in sys.argv):
        environment.host = os.environ.get("PURECORE_TARGET") or environment.host
    unset = [name for name in PLAN["environment"] if not os.environ.get(name)]
    if unset := unset if is_worker or environment.host else ["PURECORE_TARGET", *unset]:
        LOG.error("Set %s in the environment. There is no default.", ", ".join(unset))
        sys.exit(2)
    # A user that is told to stop may finish its call, and clean up after it.
    environment.stop_timeout = environment.stop_timeout or TIMEOUT_SECONDS
    environment.events.test_start.add_listener(lambda **_: STOPPING.clear())
    environment.events.test_stopping.add_listener(lambda **_: STOPPING.set())
    if is_worker:

        def obey(msg: Any, **_: Any) -> None:
            runner.send_message("purecore_report", report_on(msg.data))

        runner.register_message("purecore_order", obey, concurrent=True)
        return
    if not re.fullmatch(r"https?://[^/?#@]+(/[^?#]*)?", environment.host):
        LOG.error("PURECORE_TARGET is http:// or https://, a host, and perhaps a port and a path.")
        sys.exit(2)
    # Nothing has passed until the tests have run.
    environment.process_exit_code = 1
    UntilDone.conductor = conductor = Conductor(environment)
    runner.register_message("purecore_report", conductor.receive)
    environment.events.spawning_complete.add_listener(conductor.start)
    environment.events.test_stopping.add_listener(conductor.stopping)
    environment.events.test_stop.add_listener(conductor.stop)
    if environment.parsed_options.headless:
        # Quitting ends the shape, at which Locust quits again. The second has to wait for the first.
        in_turn, quit = RLock(), runner.quit

        def quit_in_turn() -> None:
            with in_turn:
                quit()

        runner.quit = quit_in_turn
        # While a shape runs, Locust would let a signal end a call halfway, or the process with no clean-up.
        for number in (signal.SIGINT, signal.SIGTERM):
            gevent.signal_handler(number, runner.quit)
