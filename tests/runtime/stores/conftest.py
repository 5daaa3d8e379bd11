import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import pytest

from purecore.runtime.stores import reading
from tests.support import skip_unless
from tests.support.running import free_port

DATABASES = count()


@pytest.fixture(autouse=True)
def short_watches(monkeypatch):
    monkeypatch.setattr(reading, "_LONG_WATCH_SECONDS", 0.6)
    monkeypatch.setattr(reading, "_SHORT_WATCH_SECONDS", 0.05)
    monkeypatch.setattr(reading, "_POLL_SECONDS", 0.05)


@pytest.fixture(scope="session")
def postgres():
    """The address of a server of its own, with no database named."""
    initdb = shutil.which("initdb") or next(iter(sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))), None)
    skip_unless(initdb, "PostgreSQL is not installed")
    # It refuses to run as root.
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}", "start")
        yield f"postgresql://tester@127.0.0.1:{port}"
        run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path, monkeypatch):
    """An empty database, which `DATABASE_URL` names, and an engine that may write to it."""
    import sqlalchemy

    def connect(url):
        return sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), isolation_level="AUTOCOMMIT")

    url = f"sqlite:///{tmp_path / 'a b.db'}"
    if request.param == "postgresql":
        server, name = request.getfixturevalue("postgres"), f"test{next(DATABASES)}"
        with (admin := connect(f"{server}/postgres")).connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        admin.dispose()
        url = f"{server}/{name}"
    monkeypatch.setenv("DATABASE_URL", url)
    yield (engine := connect(url))
    engine.dispose()
