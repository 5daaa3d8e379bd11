"""A sound till. The table of tests plants one fault at a time in its text."""

import os
import sqlite3
import subprocess
import threading
import time
import uuid

from purecore import current_call

LOCK, KEPT = threading.Lock(), []
DATABASE = sqlite3.connect(os.environ["PURECORE_SCRATCH"] + "/till.db", check_same_thread=False)
DATABASE.executescript(
    "pragma synchronous = off; create table if not exists payments (key primary key, cents, receipt);"
    "create table if not exists notes (text);"
)
COUNTED = {"visits": 0}


def pay(cents):
    if type(cents) is not int or not 1 <= cents <= 99:
        raise ValueError("cents")
    key = current_call().key
    with LOCK, DATABASE:
        DATABASE.execute("insert or ignore into payments values (?, ?, ?)", (key, cents, uuid.uuid4().hex))
        (receipt,) = DATABASE.execute("select receipt from payments where key = ?", (key,)).fetchone()
    return {"receipt": receipt, "charged": cents}


def refund(receipt):
    with LOCK, DATABASE:
        DATABASE.execute("delete from payments where receipt = ?", (receipt,))


def visit():
    with LOCK:
        COUNTED["visits"] += 1
    time.sleep(0)


def find(note, pin):
    if not (isinstance(pin, str) and len(pin) >= 8 and isinstance(note, str)):
        raise ValueError("pin")
    with LOCK:
        try:
            found = DATABASE.execute("select * from notes where text = ?", (note,)).fetchall()
        except sqlite3.Error:
            raise ValueError("no such note") from None
    said = subprocess.run(["echo", note], capture_output=True, text=True, check=False).stdout
    return {"count": len(found), "said": said}


def probe():
    with LOCK:
        count, total = DATABASE.execute("select count(*), total(cents) from payments").fetchone()
    return {"payments": count, "total": total, **COUNTED}
