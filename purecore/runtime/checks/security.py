"""Whether a secret came back, and whether a marker was interpreted."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from purecore.model.http.media import essence
from purecore.model.logic.artifacts import RESULT
from purecore.model.types.masking import masked
from purecore.model.values import value_text
from purecore.runtime.calls import Call, Reply
from purecore.runtime.checks.replies import first_failure
from purecore.runtime.host.injections import SQL_SYNTAX_ERROR
from purecore.runtime.results import Finding, Verdict, failed, unchecked
from purecore.runtime.secrets import leaks, secrets_in
from purecore.runtime.transcript import Transcript

SECRETS_LOG = "secrets.log"
_LONGEST_IGNORED, _SHORTEST_TOLD = 2, 4

# What a marker turns into where it is interpreted.
_SIGNS = {"sql": "purecore-sql", "shell": "purecore-102947", "template": "purecore-134419"}


def printed_secret(lines: Iterable[str], secrets: Collection[str]) -> Finding | None:
    doubt = None
    for line in lines if secrets else ():
        if leaked := [secret for secret in secrets if leaks(line, secret)]:
            finding = _leak("The target printed a secret.", leaked, line).hiding(secrets)
            if finding.verdict is Verdict.FAILED:
                return finding
            doubt = doubt or finding
    return doubt


def _leak(message: str, leaked: Iterable[str], text: str) -> Finding:
    if max(map(len, leaked)) >= _SHORTEST_TOLD:
        return failed("leak", message, actual=text)
    return unchecked(f"{message} Or so it seems: one this short may turn up by chance.").showing(actual=text)


def printed_sign(lines: Iterable[str]) -> Finding | None:
    """A server's log may be the only place where a marker's effect shows."""
    for line in lines:
        if SQL_SYNTAX_ERROR.search(line) or _SIGNS["shell"] in line:
            return failed("marker", "The target's output shows that a marker was interpreted.", actual=line)
    return None


def watched_secrets(call: Call, reply: Reply) -> list[str]:
    """A tiny value that is refused, such as a PIN of 0, was only made to break a bound, and any message may hold it."""
    secrets = secrets_in(call.artifact.parameters, call.inputs) if call.artifact else []
    return [each for each in secrets if reply.accepted or len(each) > _LONGEST_IGNORED]


def no_leak(transcript: Transcript) -> Finding | None:
    """An output that is itself declared secret may hold one."""
    call, reply = transcript.call, transcript.reply
    assert call.artifact is not None
    secrets = watched_secrets(call, reply)
    result = masked(call.artifact.result_type, reply.result) if reply.accepted else reply.result
    is_body = reply.status is not None
    places = {
        f"its {RESULT}" if reply.accepted else "an error": "" if result is None else value_text(result),
        "an error message": " ".join((reply.message, reply.parameter or "", reply.code or "")),
        "a log": "" if is_body else reply.text,
        "an event": " ".join(reply.events),
    }
    headers = "\n".join(f"{name}: {text}" for name, text in (reply.headers or {}).items())
    # A server may well renew the session cookie that it was sent.
    candidates = [
        (place, text, [*secrets, *(each.secret for each in call.credentials)]) for place, text in places.items()
    ]
    findings = []
    for place, text, watched in (*candidates, ("a header", headers, secrets)):
        if leaked := [secret for secret in watched if leaks(text, secret)]:
            # The other headers may hold secrets that the suite does not know, such as a new session's cookie.
            lines = [line for line in text.splitlines() if leaks(line, leaked[0])] if text is headers else []
            findings.append(_leak(f"A secret came back in {place}.", leaked, lines[0] if lines else text.strip()))
    return first_failure(iter(findings))


def inert_marker(transcript: Transcript) -> Finding | None:
    from purecore.analysis.domains.strings import security_markers

    shape, reply = transcript.step.marker or "", transcript.reply
    seen = " ".join((value_text(reply.result), reply.message, *(value_text(dict(s.fields)) for s in reply.saves or ())))
    marker = security_markers()[shape]
    # A slug of the SQL marker looks like its sign, but the marker itself then comes back too.
    if shape in _SIGNS and _SIGNS[shape] in seen and not (shape == "sql" and marker in seen):
        return failed("marker", f"The marker was interpreted as {shape} text.", sent=marker, actual=_SIGNS[shape])
    if shape == "sql" and (broke := SQL_SYNTAX_ERROR.search(f"{seen} {reply.text}")):
        return failed(
            "marker", "The marker broke an SQL statement.", sent=transcript.call.marker or "", actual=broke[0]
        )
    if shape == "markup" and marker in reply.text and "html" in essence((reply.headers or {}).get("Content-Type", "")):
        return failed("marker", "The marker came back unescaped in a page.", actual=reply.text)
    return None
