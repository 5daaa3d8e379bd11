"""Reads an OData entity set, page by page, as the specification and Dataverse's Web API have it."""

from __future__ import annotations

import asyncio
import json
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from time import monotonic
from typing import Any
from urllib.parse import quote, quote_plus, unquote

import aiohttp
from yarl import URL

from purecore.model.plan.stores import ODATA_NAME, Store
from purecore.model.values import value_text
from purecore.runtime.stores.tables import MOST_ROWS, TIMEOUT_SECONDS, Row, Table, Unreadable, too_many_rows

_NEXT_LINKS = ("@odata.nextLink", "@nextLink", "odata.nextLink", "__next")
# A GUID, a date or an instant.
_UNQUOTED = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?", re.I | re.A
)
_HEADERS = {"Accept": "application/json", "OData-MaxVersion": "4.0", "Prefer": "odata.maxpagesize=5000"}
# Dataverse asks for these on every request.
_DATAVERSE_HEADERS = {"OData-Version": "4.0", "If-None-Match": "null"}
_DATAVERSE_PATH = re.compile(r"/api/data/v[0-9.]+/?$")
_MOST_TRIES, _MOST_PAGES = 6, 10_000
_LONGEST_WAIT_SECONDS = 60
_MOST_BYTES = 256 * 2**20


def _address(text: str, setting: str, *, carries_secret: bool) -> URL:
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise Unreadable(f"its `{setting}` is not an http or https address")
    if (carries_secret or url.password) and url.scheme == "http" and not _is_loopback(url.host):
        raise Unreadable(f"its `{setting}` is not https, so the credentials would travel in the clear")
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _name(text: str) -> str:
    if not ODATA_NAME.fullmatch(text):
        raise Unreadable(f"{value_text(text)} is not an OData name")
    return text


def _quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def _literal(value: Any) -> str:
    if not isinstance(value, str):
        return value_text(value)
    return value if _UNQUOTED.fullmatch(value) else _quoted(value)


def _data(value: Any, *, is_row: bool = False) -> Any:
    """Without its annotations, which may stand at any depth. Below a row, `@` may also be part of a map's key."""
    if not isinstance(value, dict):
        return list(map(_data, value)) if isinstance(value, list) else value
    data = {}
    for name, each in value.items():
        subject, mark, term = name.partition("@")
        if each and term in ("odata.nextLink", "nextLink"):
            raise Unreadable(f"the service gives only a part of `{subject[:60]}` in a row")
        is_annotation = mark and (is_row or not subject or subject in value or term.startswith("odata."))
        if not is_annotation and name != "__metadata":
            data[name] = _data(each)
    return data


def _next_page(url: URL, page: Row) -> URL | None:
    """A link is relative to the page's context. One that is only a query cannot mean that of the metadata."""
    if not (link := next(filter(None, map(page.get, _NEXT_LINKS)), None)):
        return None
    context = None if str(link).startswith("?") else page.get("@odata.context") or page.get("@context")
    for reference in filter(None, (context, link)):
        # The address is the service's own, and must be sent as it came.
        url = url.join(URL(quote(str(reference), safe="%/:?#&=$@'(),;+*![]"), encoded=True))
    return url


def _wait_for(retry_after: str) -> float:
    try:
        if retry_after.isdigit():
            return float(retry_after)
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        return 1


class EntitySet(Table):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._session: aiohttp.ClientSession | None = None
        self._token, self._token_ends = "", 0.0

    def column(self, field: str, row: Row) -> str | None:
        """Dataverse shows a lookup as `_name_value`, and names one that has several targets `name_target`."""
        name = dict(self.store.columns).get(field, field).removesuffix("@odata.bind")
        lookups = (f"_{name.lower()}_value", f"_{name.lower().rpartition('_')[0]}_value")
        return super().column(field, row) or next((each for each in lookups if each in row), None)

    def is_named(self, row: Row, headers: Mapping[str, str]) -> bool:
        address = unquote(headers.get("odata-entityid") or headers.get("location", ""))
        found = re.search(rf"(?:^|/){re.escape(self.store.name)}\((?:\w+=)?('.*'|[^()]*)\)$", address)
        if found is None or len(self.key) != 1:
            return False
        key = str(row.get(self.key[0]))
        return found[1] == _quoted(key) or found[1].lower() == key.lower()

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()

    async def _latest(self) -> Any:
        changed = _name(self.store.changed)
        query = {**self._filter([(changed, "ne", None)]), "$orderby": f"{changed} desc", "$top": "1"}
        rows, _ = await self._page(self._url(query))
        return rows[0].get(changed) if rows else None

    async def _rows(self, since: Any) -> Sequence[Row]:
        url = self._url(self._filter([] if since is None else [(self.store.changed, "ge", since)]))
        rows: list[Row] = []
        for _ in range(_MOST_PAGES):
            page, link = await self._page(url)
            if len(rows := rows + page) > MOST_ROWS:
                raise too_many_rows()
            if link is None:
                usual = (f"{self.store.entity}id", "id", "ID", "Id")
                self.key = self.key or tuple(name for name in usual if rows and name in rows[0])[:1]
                return rows
            if link == url:
                break
            url = link
        raise Unreadable("its pages do not end")

    def _filter(self, further: Sequence[tuple[str, str, Any]]) -> dict[str, str]:
        """Each value goes in a parameter alias, and so is never read as part of the expression."""
        tests = [*((name, "eq", value) for name, value in self.conditions().items()), *further]
        text = " and ".join(f"{_name(name)} {sign} @p{place}" for place, (name, sign, _) in enumerate(tests))
        aliases = {f"@p{place}": _literal(value) for place, (_, _, value) in enumerate(tests)}
        return {"$filter": text, **aliases} if tests else {}

    def _root(self) -> URL:
        has_token = "token" in self.store.variables or "token_url" in self.store.variables
        root = _address(self.setting("url"), "url", carries_secret=has_token)
        self.drops_empty_text = bool(_DATAVERSE_PATH.search(root.path))
        return root

    def _url(self, query: Mapping[str, str]) -> URL:
        root = self._root()
        options = [*filter(None, [root.raw_query_string]), *(f"{k}={quote(v, safe='')}" for k, v in query.items())]
        return URL(f"{root / _name(self.store.name)}{'?' if options else ''}{'&'.join(options)}", encoded=True)

    async def _page(self, url: URL) -> tuple[list[Row], URL | None]:
        status, body = await self._get(url)
        if status != 200:
            detail = body.get("error") if isinstance(body, dict) else None
            cause = detail.get("message") if isinstance(detail, dict) else None
            raise Unreadable(f"the service answered {status}" + (f" ({cause[:200]})" if isinstance(cause, str) else ""))
        # Before version 4, the page is inside `d`.
        page = body.get("d", body) if isinstance(body, dict) else None
        rows = page.get("value", page.get("results")) if isinstance(page, dict) else None
        if not isinstance(page, dict) or not isinstance(rows, list) or not all(isinstance(x, dict) for x in rows):
            raise Unreadable("the service's answer is not an OData collection in JSON")
        try:
            link = _next_page(url, page)
            if link is not None and (link.scheme, link.host, link.port) != (url.scheme, url.host, url.port):
                raise Unreadable("its next page is on another host, which is not given the credentials")
            link = link and link.with_user(url.user).with_password(url.password)
            return [_data(row, is_row=True) for row in rows], link
        except ValueError:
            raise Unreadable("the link to its next page is no address") from None
        except RecursionError:
            raise Unreadable("its rows nest too deeply") from None

    async def _get(self, url: URL) -> tuple[int, Any]:
        was_renewed = False
        for _ in range(_MOST_TRIES):
            token = self.setting("token") or await self._granted_token()
            headers = _HEADERS | (_DATAVERSE_HEADERS if self.drops_empty_text else {})
            headers |= {"Authorization": f"Bearer {token}"} if token else {}
            status, retry_after, body = await self._request("GET", url, headers=headers)
            if status == 401 and self._token and not was_renewed:
                self._token, was_renewed = "", True
            elif status == 429 or (status == 503 and retry_after):
                if (seconds := _wait_for(retry_after)) > _LONGEST_WAIT_SECONDS:
                    raise Unreadable(f"the service asks for a wait of {seconds:,.0f} seconds")
                await asyncio.sleep(seconds)
            else:
                break
        return status, body

    async def _granted_token(self) -> str:
        """By OAuth's client credentials grant."""
        if "token_url" not in self.store.variables or (self._token and monotonic() < self._token_ends):
            return self._token
        root = self._root()
        scope = self.setting("scope") or (f"{root.origin()}/.default" if self.drops_empty_text else "")
        client = {name: self.setting(name) for name in ("client_id", "client_secret")}
        form = {"grant_type": "client_credentials", **({"scope": scope} if scope else {})}
        url = _address(self.setting("token_url"), "token_url", carries_secret=True)
        status, _, body = await self._request("POST", url, data=client | form)
        if status in (400, 401) and isinstance(body, dict) and body.get("error") == "invalid_client":
            # A server need not read the client's password in the body, but must read it in this header.
            basic = b64encode(":".join(map(quote_plus, client.values())).encode()).decode()
            status, _, body = await self._request("POST", url, data=form, headers={"Authorization": f"Basic {basic}"})
        grant = body if isinstance(body, dict) else {}
        if status != 200 or not isinstance(grant.get("access_token"), str):
            code = f" ({grant['error'][:60]})" if isinstance(grant.get("error"), str) else ""
            raise Unreadable(f"its `token_url` answered {status}{code}, and gave no token")
        lifetime = str(grant.get("expires_in", ""))
        self._token, self._token_ends = (
            str(grant["access_token"]),
            monotonic() + (int(lifetime) * 0.9 if re.fullmatch("[0-9]{1,9}", lifetime) else 300),
        )
        return self._token

    async def _request(self, method: str, url: URL, **options: Any) -> tuple[int, str, Any]:
        self._session = self._session or aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS))
        content = bytearray()
        try:
            async with self._session.request(method, url, allow_redirects=False, **options) as response:
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > _MOST_BYTES:
                        raise Unreadable("the service's answer is too large")
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Unreadable(f"there is no answer from `{url.host}` ({type(error).__name__})") from None
        try:
            body = json.loads(content, parse_float=Decimal)
        except (ValueError, RecursionError):
            body = None
        return response.status, response.headers.get("Retry-After", ""), body
