"""Keeps one example's made-up secrets from masking another's report, where a password of `0` would hide every 0."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

from purecore.runtime.engine.session import Session
from purecore.runtime.secrets import Secrets


@contextmanager
def own_secrets(session: Session) -> Iterator[Secrets]:
    """What the session learns meanwhile is forgotten, unless a run's fixture or a failed clean-up may still show it."""
    before, made = session.secrets, session.lasting().times_made
    session.secrets = deepcopy(before)
    yield session.secrets
    if session.failed_cleanup is None and session.lasting().times_made == made:
        session.secrets = before


@contextmanager
def recalling(session: Session, secrets: Secrets) -> Iterator[None]:
    before, session.secrets = session.secrets, secrets
    try:
        yield
    finally:
        session.secrets = before
