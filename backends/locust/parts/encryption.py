"""Fixtures' results may hold tokens, and Locust sends its messages in the clear, to any worker that connects."""

from __future__ import annotations

import hashlib
import hmac
import os

from purecore.backends.locust.parts.plan import PLAN
from purecore.backends.locust.parts.requests import json_text
from purecore.backends.locust.parts.values import Failure

# The script may need only Locust, and the standard library has no cipher. So SHAKE-256 gives the key stream, and HMAC
# signs the ciphertext. Each message has a salt, and so keys, of its own.
SALT_BYTES, TAG_BYTES = 16, 32


def keys_for(salt: bytes) -> tuple[bytes, bytes]:
    """From the script and its variables. Whoever has those could make the fixtures too."""
    known = json_text([PLAN["fixtures"], [os.environ[name] for name in PLAN["environment"]]])
    key = hashlib.scrypt(known.encode("utf-8", "surrogatepass"), salt=salt, n=2**14, r=8, p=1, dklen=64)
    return key[:32], key[32:]


def with_key_stream(content: bytes, key: bytes) -> bytes:
    stream = hashlib.shake_256(key).digest(len(content))
    return (int.from_bytes(content, "big") ^ int.from_bytes(stream, "big")).to_bytes(len(content), "big")


def encrypted(text: str) -> bytes:
    cipher_key, tag_key = keys_for(salt := os.urandom(SALT_BYTES))
    ciphertext = with_key_stream(text.encode("utf-8", "surrogatepass"), cipher_key)
    return salt + hmac.digest(tag_key, ciphertext, "sha256") + ciphertext


def decrypted(message: bytes) -> str:
    cipher_key, tag_key = keys_for(message[:SALT_BYTES])
    tag, ciphertext = message[SALT_BYTES : SALT_BYTES + TAG_BYTES], message[SALT_BYTES + TAG_BYTES :]
    if not hmac.compare_digest(tag, hmac.digest(tag_key, ciphertext, "sha256")):
        raise Failure("a worker cannot read the fixtures, since its script or its variables differ from the master's")
    return with_key_stream(ciphertext, cipher_key).decode("utf-8", "surrogatepass")
