"""The example bank with transfers and closing added, and twins of it that each have one fault."""

import shlex
import sys
from pathlib import Path

from tests.support.running import free_port, mutant

EXAMPLES = Path(__file__).parents[2] / "specs" / "examples" / "stateful"

SUITE = mutant(
    mutant(
        (EXAMPLES / "bank.pcore").read_text(),
        "flow Bank() {",
        """action Transfer(id: String, to: String, cents: Int(min=1, max=100000)) {
  http POST "/accounts/{id}/transfers"
}

action Close(id: String) {
  http DELETE "/accounts/{id}"
}

flow Bank() {""",
    ),
    "  known:",
    """  moved: on call Transfer(id, to, cents) when id in balances and to in balances and cents <= balances[id] {
    set balances[id] = balances[id] - cents
    set balances[to] = balances[to] + cents
  }
  on call Close(id) when id in balances and balances[id] == 0 {
    set balances = without(balances, id)
  }
  known:""",
)

_MORE = """
def transfer(db, account, to, cents):
    db.execute("begin immediate")
    before = balance(db, account)
    if before is None or balance(db, to) is None or before < cents:
        db.execute("rollback")
        return 409, {}
    db.execute("update accounts set cents = cents - ? where id = ?", [cents, account])
    # Halfway.
    db.execute("update accounts set cents = cents + ? where id = ?", [cents, to])
    db.execute("commit")
    return 200, {}


class Handler(BaseHTTPRequestHandler):
    def do_DELETE(self):
        with connect() as db:
            gone = db.execute("delete from accounts where id = ? and cents = 0", [self.path.split("/")[2]]).rowcount
        self.reply(200 if gone else 409, {})
"""
SOUND = mutant(
    mutant((EXAMPLES / "bank.py").read_text(), "\nclass Handler(BaseHTTPRequestHandler):\n", _MORE + "\n"),
    "                case []:",
    """                case [account, "transfers"]:
                    self.reply(*transfer(db, account, body["to"], body["cents"]))
                case []:""",
).replace("import sys\n", "import sys\nimport threading\nimport time\n")

_MOVE_BEGINS = 'def move(db, account, cents):\n    db.execute("begin immediate")\n    before = balance(db, account)\n'
_READ = 'cents = balance(db, self.path.split("/")[2])'
_WRITE = '    db.execute("update accounts set cents = ? where id = ?", [before + cents, account])\n'
_COMMIT = _WRITE + '    db.execute("commit")\n'
_REFUSE = '        db.execute("rollback")\n        return 404'
_DEBIT = "update accounts set cents = cents + ? where id = ?"


def _twin(*edits):
    code = SOUND.replace("def connect", "seen = {}\n\n\ndef connect")
    for right, wrong in zip(edits[::2], edits[1::2], strict=True):
        code = mutant(code, right, wrong)
    return code


# Each with the kind of test that must find it.
TWINS = {
    "refusal debits": (
        "unit",
        _twin(_REFUSE, f'        db.execute("{_DEBIT}", [cents, account])\n        db.commit()\n        return 404'),
    ),
    "shared balance": (
        "unit",
        _twin('set cents = ? where id = ?", [before + cents, account]', 'set cents = ?", [before + cents]'),
    ),
    "last cent is kept": ("unit", _twin("before + cents < 0", "before + cents <= 0")),
    "closed account is read": ("unit", _twin("delete from accounts where", "update accounts set cents = 0 where")),
    "transfer to itself mints": (
        "unit",
        _twin("    # Halfway.\n", "    cents *= 1 + (to == account)\n"),
    ),
    "cached balance": ("unit", _twin(_READ, "cents = seen.setdefault(self.path, balance(db, self.path[10:]))")),
    "check then act": (
        "stress",
        _twin(
            _MOVE_BEGINS,
            'def move(db, account, cents):\n    before = balance(db, account)\n    db.execute("begin immediate")\n',
            _WRITE,
            f'    db.execute("{_DEBIT}", [cents, account])\n',
        ),
    ),
    "lost update": (
        "stress",
        _twin(
            _MOVE_BEGINS,
            'def move(db, account, cents):\n    before = balance(db, account)\n    db.execute("begin immediate")\n',
        ),
    ),
    # A reader that was overtaken by a writer leaves the old balance in the cache.
    "stale read": (
        "stress",
        _twin(
            _READ,
            "if self.path not in seen:\n                cents = balance(db, self.path[10:])\n"
            "                time.sleep(0.01)\n                seen[self.path] = cents\n"
            "            cents = seen.get(self.path, balance(db, self.path[10:]))",
            "        data = json.dumps(body).encode()\n",
            '        if self.command != "GET":\n            seen.clear()\n        data = json.dumps(body).encode()\n',
        ),
    ),
    "reply before commit": (
        "chaos",
        _twin(
            "return closing(sqlite3.connect(sys.argv[2], timeout=10, isolation_level=None))",
            "return sqlite3.connect(sys.argv[2], timeout=10, isolation_level=None, check_same_thread=False)",
            "        with connect() as db:\n            match",
            "        if db := connect():\n            match",
            _COMMIT,
            _WRITE + "    threading.Timer(0.02, db.commit).start()\n",
            _READ,
            f'db.execute("begin immediate")\n            {_READ}',
        ),
    ),
    "transfer in two transactions": (
        "chaos",
        _twin("    # Halfway.\n", '    db.execute("commit")\n    db.execute("begin immediate")\n'),
    ),
    "emptied at start": (
        "chaos",
        _twin("    ThreadingHTTPServer((", '        db.execute("delete from accounts")\n    ThreadingHTTPServer(('),
    ),
}


def served(folder, code):
    port = free_port()
    (folder / "bank.py").write_text(code)
    command = shlex.join([sys.executable, str(folder / "bank.py"), str(port), str(folder / "bank.db")])
    return {"target": f"http://127.0.0.1:{port}", "serve": command}
