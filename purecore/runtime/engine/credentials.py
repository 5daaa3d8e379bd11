"""`auth` lines and `env(...)`: what they need, and what they send."""

from __future__ import annotations

import os
from base64 import b64encode
from collections.abc import Mapping, Sequence

from purecore.model.logic import expressions as e
from purecore.model.logic.functions import ENV
from purecore.model.logic.interpreter import Interpreter
from purecore.model.plan.plan import Plan
from purecore.model.plan.program import Program
from purecore.model.plan.services import AuthScheme, Carrier
from purecore.model.source.suggestions import listed
from purecore.model.values import Value, value_text
from purecore.runtime.calls import Credential
from purecore.runtime.results import Stopped, Unrunnable, error


class EnvironmentReader(Interpreter):
    def read_environment(self, name: str) -> Value:
        return os.environ.get(name)


def environment_of(plan: Plan) -> dict[str, str]:
    """The value of each variable that the suite reads."""
    program = plan.program or Program()
    roots = [value for credential in (*program.auth, *program.users) for value in credential.values]
    roots += (call for each in program.fixtures.values() for call in (each.call, each.cleanup) if call is not None)
    roots += (each for it in {test.scenario for test in plan.tests} if it for each in it.expressions())
    calls = (node for root in roots for node in e.walk(root) if isinstance(node, e.Call) and node.function == ENV)
    names = (str(name.value) for call in calls for name in call.arguments if isinstance(name, e.Literal))
    return {name: os.environ.get(name, "") for name in sorted(names)}


def check_environment(environment: Mapping[str, str]) -> None:
    """All must be set before anything is sent."""
    if unset := [name for name, text in environment.items() if not text]:
        which = "which is" if len(unset) == 1 else "which are"
        raise Unrunnable(f"The suite reads {listed(unset, 'and')} from the environment, {which} empty or not set.")


def credential_for(credential: AuthScheme, values: Sequence[Value]) -> Credential:
    if any(value is None or isinstance(value, list | dict) for value in values):
        raise Stopped(error("fixture", f"The `auth` line for `{credential.name}` has no text to send."))
    texts = [value if isinstance(value, str) else value_text(value) for value in values]
    if credential.carrier is Carrier.BASIC:
        encoded = b64encode(":".join(texts).encode("utf-8", "surrogateescape")).decode()
        return Credential(Carrier.BASIC, credential.name, "Basic ", encoded)
    return Credential(credential.carrier, credential.name, credential.prefix, texts[0])


def forged(genuine: Credential) -> Credential:
    """A credential of the same form that nobody was given."""
    if genuine.carrier is Carrier.BASIC:
        return genuine._replace(secret=b64encode(b"purecore:not-the-password").decode())
    # Each letter and digit moves on by one within its class, so a hexadecimal token stays hexadecimal.
    classes = ("0123456789", "abcdef", "ghijklmnopqrstuvwxyz", "ABCDEF", "GHIJKLMNOPQRSTUVWXYZ")
    shifted = str.maketrans("".join(classes), "".join(each[1:] + each[0] for each in classes))
    # Of a signed token, only the signature is changed, so that a server which does not verify it is found out.
    signed, dot, signature = genuine.secret.rpartition(".")
    secret = signed + dot + signature.translate(shifted)
    return genuine._replace(secret=secret if secret != genuine.secret else secret + "0")
