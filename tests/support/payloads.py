"""Contracts loaded from text, and their values as an independent judge reads them."""

from datetime import date

import purecore
from tests.support import write_files


def contract_of(folder, source, name="Act"):
    return purecore.load_contract(write_files(folder, {"library.pcore": source}) / "library.pcore", name)


def as_json(value):
    if isinstance(value, dict):
        return {name: as_json(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(as_json, value))
    return value.isoformat() if isinstance(value, date) else value


# The start of a Python target that stops the command that runs it, and lingers until that has been noticed.
SIGNALLING = """
import os, signal, time

def signal_the_runner():
    os.kill(os.getppid(), signal.SIGTERM)
    time.sleep(0.2)

"""
