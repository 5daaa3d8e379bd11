"""What a test has seen, on which its invariants are judged."""

from __future__ import annotations

from collections import Counter

from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow
from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.model.values import Value, value_text
from purecore.runtime.calls import Call, Reply
from purecore.runtime.checks.replies import first_failure
from purecore.runtime.checks.security import watched_secrets
from purecore.runtime.results import Finding, failed

IDEMPOTENT, REPLAY_STABLE = "idempotent", "replay-stable"
RESTART_SAFE, RESUME_SAFE = "restart-safe", "resume-safe"
BOUNDED_MEMORY, FAIR_SCHEDULING, NO_LOST_UPDATES = "bounded-memory", "fair-scheduling", "no-lost-updates"
LINEARIZABLE, DURABLE = "linearizable", "durable"
BOUNDED_INPUT, EPHEMERAL = "bounded-local-input", "ephemeral"
TERMINAL = "direct_terminal_event"

# Each of these invariants holds if no call runs into its denial.
DENIAL_INVARIANTS = {
    "no-network": "network",
    "no-arbitrary-code": "arbitrary_code",
    "no-source-mutation": "source_mutation",
    "no-direct-terminal": TERMINAL,
    "runtime-owned-terminal": TERMINAL,
    BOUNDED_INPUT: "network",
}
LARGEST_INPUT = 64 * 1024
NO_EFFECTS = "Work that is done twice or lost cannot be seen. Give the target a `probe` that each call changes."
_TERMINAL_WORDS = ("ok", "error", "terminal")


def words(test: Test, setting: str) -> list[str]:
    listed = test.settings.get(setting)
    return list(dict.fromkeys(map(str, listed))) if isinstance(listed, list) else []


def whole(test: Test, setting: str) -> int:
    number = test.settings[setting]
    assert isinstance(number, int)
    return number


class Evidence:
    def __init__(self, test: Test, artifact: Artifact | None) -> None:
        self.invariants = words(test, "invariants")
        self.holds_data = isinstance(artifact, Flow) and artifact.holds_data
        implied = (DENIAL_INVARIANTS[name] for name in self.invariants if name in DENIAL_INVARIANTS)
        self.denials = list(dict.fromkeys((*words(test, "denials"), *implied)))
        self.answers: Counter[str] = Counter()
        self.saves: Counter[str] = Counter()
        # Whether a call has been seen to move the probe. One that never moves shows nothing.
        self.is_probed = False
        only_reads = artifact is not None and artifact.http is not None and artifact.http.method in ("GET", "HEAD")
        self.has_effects = artifact is None or (artifact.type != "block" and not only_reads)
        self.secrets_sent: set[str] = set()
        self._notes_secrets = test.kind is Kind.SECURITY and test.cases is not None
        # The first time that each denial was run into.
        self.denied: dict[str, str] = {}
        # Each built-in invariant that has been put to the test, with the first thing found against it.
        self.tried: dict[str, Finding | None] = {}

    @property
    def wants_replay(self) -> bool:
        return IDEMPOTENT in self.invariants or REPLAY_STABLE in self.invariants

    @property
    def shows_effects(self) -> bool:
        """Whether a call that did its work twice would be noticed. A block has no work but its result."""
        return self.is_probed or bool(self.saves) or not self.has_effects

    def note(self, invariant: str, finding: Finding | None) -> None:
        self.tried[invariant] = first_failure(iter((self.tried.get(invariant), finding)))

    def observe(self, call: Call, reply: Reply, *, again: bool = False) -> None:
        self.answers["replayed" if again else reply.answer.value] += 1
        for save in reply.saves or ():
            self.saves[save.entity] += 1
        if self._notes_secrets:
            self.secrets_sent.update(watched_secrets(call, reply))
        if TERMINAL in self.denials:
            ended = (name for name in reply.events if name.rpartition(".")[2].lower() in _TERMINAL_WORDS)
            reply.denied = [*reply.denied, *((TERMINAL, f"it published the terminal event `{name}`") for name in ended)]
            if reply.code == "exited" and not (call.options.crash_at or call.options.doomed):
                self.denied.setdefault(TERMINAL, "it ended its own process")
        for denial, what in reply.denied:
            self.denied.setdefault(denial, what)
        if BOUNDED_INPUT in self.invariants:
            sent = [*call.inputs.values(), *(() if call.artifact else call.arguments or ())]
            size = len(value_text(sent).encode("utf-8", "replace"))
            too_large = failed("invariant", f"An input of {size:,} bytes is above {LARGEST_INPUT // 1024} KiB.")
            self.note(BOUNDED_INPUT, too_large if size > LARGEST_INPUT else None)

    def account(self) -> dict[str, Value]:
        """What a target's own invariant is told."""
        counts: dict[str, Value] = {name: self.answers[name] for name in ("accepted", "rejected", "replayed")}
        return {"calls": self.answers.total(), **counts, "saves": dict(self.saves)}
