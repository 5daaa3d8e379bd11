"""What is wrong with a reply whatever was expected of it, and how a reply is put in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from purecore.model.logic.outcomes import Save
from purecore.model.values import value_text
from purecore.runtime.calls import NO_RESULT, Answer, Reply
from purecore.runtime.results import Finding, Verdict, error, failed, unchecked


def first_failure(findings: Iterator[Finding | None]) -> Finding | None:
    """The first failure or error. What could not be observed counts only if there is neither."""
    unobserved = None
    for finding in findings:
        if finding is not None and finding.verdict is not Verdict.UNCHECKED:
            return finding
        unobserved = unobserved or finding
    return unobserved


def transport_failure(reply: Reply) -> Finding | None:
    """What is wrong with a reply, whatever was expected of it."""
    if reply.denied:
        denial, what = reply.denied[0]
        if denial == "marker":
            return failed("marker", f"The marker had an effect: {what}.")
        return failed("denied", f"The test denies `{denial}`, but {what}.")
    if reply.answer is Answer.BROKEN:
        return error(reply.code or "broken", reply.message, **_evidence(reply))
    return unchecked(reply.message) if reply.answer is Answer.UNKNOWN else None


def crash(reply: Reply) -> Finding:
    if reply.status is not None:
        cause = "a server error" if reply.status >= 500 else "which neither accepts nor rejects on this route"
        message = f"The status is {reply.status}, {cause}."
        return failed("bad_status", message, **_evidence(reply))
    lead = "" if reply.code == NO_RESULT else "The target raised "
    return failed("crashed", lead + sentence(reply.message), **_evidence(reply))


def not_accepted(reply: Reply) -> Finding | None:
    if (finding := transport_failure(reply)) is not None or reply.accepted:
        return finding
    if reply.answer is Answer.CRASHED or reply.type_error:
        return crash(reply)
    return failed("rejected", "Valid inputs were rejected.", expected="accepted", **rejection_details(reply))


def rejection_details(reply: Reply) -> dict[str, str]:
    """What a finding shows of a rejection that was not wanted."""
    return {"actual": answer_text(reply)} | ({"traceback": reply.traceback} if reply.traceback else {})


def answer_text(reply: Reply) -> str:
    if reply.status is not None:
        verb = "answered" if reply.answer is Answer.CRASHED and reply.status < 500 else reply.answer
        return f"{verb} with status {reply.status} {reply.text}".strip()
    if reply.accepted:
        return "accepted" if reply.result is None else f"accepted, giving {value_text(reply.result)}"
    return ": ".join(filter(None, (reply.answer, reply.parameter, reply.code, reply.message)))


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def _evidence(reply: Reply) -> dict[str, str]:
    return {name: text for name, text in (("response", reply.text), ("traceback", reply.traceback)) if text}


def saves_text(saves: Sequence[Save]) -> str:
    def fields(save: Save) -> str:
        return ", ".join(f"{name} = {value_text(value)}" for name, value in sorted(save.fields.items()))

    return ", ".join(f"{save.entity}({fields(save)})" for save in saves) or "no saves"
