"""Reads a SQL table through SQLAlchemy, which quotes each name and sends each value as a parameter."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import quote

import sqlalchemy as sql
from sqlalchemy.exc import NoSuchTableError, SQLAlchemyError

from purecore.model.plan.stores import Store
from purecore.runtime.stores.tables import MOST_ROWS, TIMEOUT_SECONDS, Row, Table, Unreadable, too_many_rows

_T = TypeVar("_T")
_READ_ONLY = {
    "postgresql": f"SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = {TIMEOUT_SECONDS * 1000}",
    "mysql": "START TRANSACTION READ ONLY",
    "mariadb": "START TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
}


def _engine(address: str) -> sql.Engine:
    # The rest of such a password would be taken for the host: looked up, and shown in the driver's error.
    if re.match(r"[^:]*://[^:/]*:[^@]*@[^=]*@", address):
        raise Unreadable("the password in its `url` has an `@`. Write that as `%40`")
    try:
        url = sql.make_url(address)
    except (SQLAlchemyError, ValueError):
        raise Unreadable("its `url` is not of the form `postgresql://user:password@host/database`") from None
    arguments: dict[str, Any] = {}
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        url, arguments = url.set(drivername="postgresql+psycopg"), {"connect_timeout": 10, "prepare_threshold": None}
    elif url.get_backend_name() == "sqlite":
        if url.host or url.username:
            raise Unreadable("its `url` needs three slashes before the file, as in `sqlite:///file.db`")
        # Otherwise a file that is missing would be made.
        path = url.database or ""
        url = url.set(drivername="sqlite", database=path if "uri" in url.query else f"file:{quote(path)}")
        url = url.update_query_dict({"mode": "ro", "uri": "true"})
        # A target may put another file in its place.
        return sql.create_engine(url, poolclass=sql.NullPool, hide_parameters=True)
    return sql.create_engine(url, connect_args=arguments, pool_pre_ping=True, hide_parameters=True)


class SqlTable(Table):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._engine: sql.Engine | None = None
        self._table: sql.TableClause | None = None

    async def _latest(self) -> Any:
        def latest(connection: sql.Connection, table: sql.TableClause) -> Any:
            return connection.scalar(self._select(table, sql.func.max(table.c[self.store.changed])))

        return await asyncio.to_thread(self._read, latest)

    async def _rows(self, since: Any) -> Sequence[Row]:
        def rows(connection: sql.Connection, table: sql.TableClause) -> list[Row]:
            query = self._select(table, *table.c).limit(MOST_ROWS + 1)
            if since is not None:
                changed = table.c[self.store.changed]
                query = query.where(sql.or_(changed >= _parameter(since), changed.is_(None)))
            return list(map(dict, connection.execute(query).mappings()))

        if len(found := await asyncio.to_thread(self._read, rows)) > MOST_ROWS:
            raise too_many_rows()
        return found

    async def close(self) -> None:
        if self._engine is not None:
            self._engine.dispose()

    def _select(self, table: sql.TableClause, *columns: Any) -> sql.Select[Any]:
        wanted = self.conditions().items()
        tests = (
            table.c[name].is_(None) if value is None else table.c[name] == _parameter(value) for name, value in wanted
        )
        return sql.select(*columns).where(*tests)

    def _read(self, query: Callable[[sql.Connection, sql.TableClause], _T]) -> _T:
        try:
            self._engine = self._engine or _engine(self.setting("url"))
            with self._engine.connect() as connection:
                if (statement := _READ_ONLY.get(connection.dialect.name)) is not None:
                    connection.exec_driver_sql(statement)
                self._table = self._describe(connection) if self._table is None else self._table
                return query(connection, self._table)
        except NoSuchTableError:
            raise Unreadable(f"the database has no table `{self.store.name}`") from None
        except ImportError as error:
            raise Unreadable(f"its driver, `{error.name}`, is not installed") from None
        except (SQLAlchemyError, ValueError, TypeError, OSError) as error:
            cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0].rstrip(".")
            password = self._engine and self._engine.url.password
            raise Unreadable(cause.replace(password, "***") if password else cause) from None

    def _describe(self, connection: sql.Connection) -> sql.TableClause:
        """Its columns have no types, so that values come as the driver gives them, whatever was declared."""
        store, inspector = self.store, sql.inspect(connection)
        names = [each["name"] for each in inspector.get_columns(store.name, store.schema or None)]
        for name in (*store.key, *store.where, *filter(None, [store.changed]), *dict(store.columns).values()):
            if name not in names:
                raise Unreadable(f"the table `{store.name}` has no column `{name}`")
        primary = inspector.get_pk_constraint(store.name, store.schema or None)["constrained_columns"]
        self.key = store.key or tuple(primary)
        return sql.table(store.name, *map(sql.column, names), schema=store.schema or None)


class _Uncast(sql.types.UserDefinedType[Any]):
    """Without a cast, the database reads a string as whatever the column holds, such as a UUID."""

    cache_ok = True


def _parameter(value: Any) -> sql.BindParameter[Any]:
    return sql.literal(value, _Uncast() if isinstance(value, str) else None)
