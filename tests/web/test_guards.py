"""Who may ask, what can be reached, and text staying text. Every request goes to the test's own server."""

import http.client
from urllib.parse import quote, urlsplit

import pytest

from purecore.web.access import LARGEST_BODY
from tests.support import HEADER
from tests.support.workbench import POSTAGE, SHOP, Page, serving


def send(served, path, method="GET", **headers):
    """Send a path exactly as it is spelt, with only the headers given."""
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(served.origin).port, timeout=60)
    try:
        connection.request(method, path, headers={name.replace("_", "-"): text for name, text in headers.items()})
        response = connection.getresponse()
        response.text = response.read().decode()
        return response
    finally:
        connection.close()


def cookie_of(served):
    return send(served, f"/?token={served.token}").getheader("set-cookie")


def test_nothing_is_shown_without_the_token(shop):
    for path in ("/", POSTAGE, "/api/artifacts", "/api/openapi.json", "/runs", "/nowhere", "/?token=", "/?token=%FF"):
        for headers in ({}, {"authorization": "Bearer wrong"}, {"cookie": cookie_of(shop).split("=")[0] + "=wrong"}):
            refused = send(shop, path, **headers)
            assert (refused.status, refused.getheader("set-cookie")) == (401, None)
            assert "shop" not in refused.text


def test_the_link_leaves_a_cookie_that_scripts_and_other_sites_cannot_use(shop):
    cookie, *attributes = cookie_of(shop).split("; ")

    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)
    assert send(shop, POSTAGE, cookie=cookie).status == 200


def test_only_a_loopback_host_is_answered(shop):
    def status(host):
        return send(shop, "/", host=host, authorization=f"Bearer {shop.token}").status

    assert [status(host) for host in ("localhost:9", "127.0.0.1")] == [200, 200]
    assert {status(host) for host in ("shop.example", "localhost.example", "127.0.0.1.example:80", "")} == {403}


def test_a_change_must_come_from_the_workbench_s_own_pages(shop):
    cookie, address = cookie_of(shop).partition(";")[0], f"/api{POSTAGE}/cases/light"
    headers = {"cookie": cookie, "if_match": shop.version()["if-match"]}

    for origin in ({}, {"origin": "http://shop.example"}, {"origin": "null"}, {"origin": "http://127.0.0.1:1"}):
        assert send(shop, address, "DELETE", **headers, **origin).status == 403
    assert shop.source() == SHOP
    assert send(shop, address, "DELETE", **headers, origin=shop.origin).status == 204


def test_no_path_leads_outside_the_folder(serve, tmp_path):
    (outside := tmp_path / "outside.pcore").write_text(HEADER + "action Hidden(x: Int)\nunit Hidden\n")
    served = serve({"user.pcore": HEADER + 'use "../outside.pcore"\n'})
    (served.folder / "link.pcore").symlink_to(outside)
    names = ("../outside.pcore", "..%2Foutside.pcore", "..%252Foutside.pcore", quote(str(outside), safe=""), "%00")
    paths = [f"{start}/{name}" for start in ("/suites", "/api/suites", "/static") for name in names]

    for path in (*paths, "/static/../guard.py", "/static/%2e%2e/guard.py"):
        assert send(served, path, authorization=f"Bearer {served.token}").status == 404, path
    assert served.get("/api/artifacts").json()["items"] == []
    for name in ("link.pcore", "user.pcore"):
        assert "outside the folder" in served.page(f"/suites/{name}").text
    assert "outside the folder" in served.get("/api/suites/link.pcore").json()["problem"]


def test_a_file_that_is_served_alone_hides_its_neighbours(tmp_path):
    for name in ("shop.pcore", "other.pcore"):
        (tmp_path / name).write_text(SHOP)

    with serving(tmp_path / "shop.pcore", tmp_path / "history.db") as served:
        assert [served.get(f"/suites/{name}.pcore").status_code for name in ("shop", "other")] == [200, 404]


def test_a_request_cannot_choose_the_target(shop):
    refused = shop.post("/api/runs", json={"target": "model"})

    assert (refused.status_code, "target" in refused.json()["message"]) == (422, True)
    assert shop.get("/api/runs").json()["items"] == []


def test_a_large_body_is_refused_unread(shop):
    headers = {"authorization": f"Bearer {shop.token}", "content_length": str(LARGEST_BODY + 1)}

    assert send(shop, f"/api{POSTAGE}/cases/light", "PUT", **headers).status == 413


@pytest.mark.parametrize("text", ["'\"></textarea></title><mark data-loose>{{ 7*7 }}%41/?#&"])
def test_text_stays_text_on_every_page_that_links_lead_to(serve, text):
    name, string = f"`{text}`", '"' + text.replace('"', '\\"') + '"'
    source = f"""{HEADER}
flow {name}({name}: Enum({string}, other)) -> (said: String) {{
  start {name}
  terminal End
  {name} -> End: {name} when {name} == {string} {{ set said = {string} }}
  {name} -> End: rest otherwise {{ set said = "" }}
}}
table Rows({name}: String) -> (said: String) {{
  | {name} | said |
  | {string} | {string} |
}}
case {string} on {name} {{
  name {string}
  description {string}
  given {name} = {string}
  expect result.said != {string}
}}
policy `P{text}` on {name} {{ expect result.said != {string} }}
"""
    served = serve({"<mark data-loose>%41?#.pcore": source}, keep_values=True)
    assert served.run()["summary"] == {"failed": 1}

    waiting, seen = ["/", f"/?q={quote(text)}&only={quote(text)}"], set()
    while waiting:
        if (address := waiting.pop().partition("#")[0]) and address not in seen and "openapi" not in address:
            seen.add(address)
            page = served.page(address)
            assert not any(tag == "mark" or "data-loose" in attributes for tag, attributes in page.elements), address
            # Filters multiply the addresses without showing anything new.
            waiting += [link for link in page.attributes("a", "href") if "?" not in address or "?" not in link]

    assert sum(text in served.page(address).text for address in seen) > 10
    assert text in Page(served.get(f"/suites/{quote(text.replace('`', ''), safe='')}").text).text
