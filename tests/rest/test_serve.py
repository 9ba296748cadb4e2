"""`feedweir serve`, over real sockets."""

import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import urllib3

from feedweir.cli.serve import listen
from tests.deploy.tools import run
from tests.support.api import serving
from tests.support.command import eventually
from tests.support.feeds import rss

# Groups are handed out before single tests, so these long ones do not hold up the end of a run.
pytestmark = pytest.mark.xdist_group("serve")


def test_it_wants_its_token_and_its_own_host_and_stops_cleanly(served, weir):
    assert served("GET", "/status").status == 200
    assert served("GET", "/status", {"Authorization": "Bearer wrong"}).status == 401
    assert served("GET", "/openapi.json", {"Authorization": ""}).status == 401
    assert served("GET", "/status", {"Host": "rebound.example"}).status == 403
    assert served("GET", "/outlets/x/feed.atom", {"Authorization": ""}).status == 404
    assert served("POST", "/opml", body=b"x" * 4_000_001).status == 413
    assert "cannot listen" in weir("serve", "--port", served.url.rpartition(":")[2], status=1).stderr

    served.process.terminate()
    assert served.process.wait(60) == 0


def test_replies_do_not_wait_for_a_delayed_ack():
    with listen(0) as listener, socket.create_connection(listener.getsockname()), listener.accept()[0] as accepted:
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_requests_at_once_do_not_see_each_others_data(served):
    def add(number):
        return served("POST", "/feeds", json={"url": f"https://{number}.example/", "check": False}).json()["url"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(add, range(60))) == [f"https://{number}.example/" for number in range(60)]


def test_a_client_that_knows_only_the_document_finds_no_fault(weir, site, tmp_path):
    weir.env["FEEDWEIR_ALLOW_DOMAINS"] = "=nowhere.invalid"  # no address that it invents is ever looked up
    weir_with_site = weir.env | {"FEEDWEIR_ALLOW_DOMAINS": "127.0.0.1"}
    command = Path(sys.executable).parent
    run(command / "feedweir", "run", "--once", site.serve("/feed", rss(1, 2)), env=weir_with_site)

    with serving(weir) as served:
        checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        report = run(
            *(command / "schemathesis", "run", f"{served.url}/openapi.json", "--checks", checks),
            *("--header", f"Authorization: Bearer {served.token}", "--seed", 1, "--max-examples", 10),
            # Storing a setting could lift the limit on domains, or name a proxy.
            *("--exclude-method", "PUT", "--generation-database", "none", "--suppress-health-check", "all"),
            *("--phases", "examples,coverage,fuzzing"),
            env=weir.env,
            cwd=tmp_path,
        )
    assert "passed" in report


def test_the_consoles_files_need_no_token_but_its_host(served):
    page = served("GET", "/", {"Authorization": ""})
    assert (page.status, page.headers["Content-Type"]) == (200, "text/html; charset=utf-8")
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert served.token.encode() not in page.data
    assert served("GET", "/", {"Host": "rebound.example"}).status == 403
    assert served("GET", "/console/%2e%2e/app.py").status == 404


def test_the_browser_is_opened_on_an_address_that_works_once(weir, tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o700)
    weir.env |= {"BROWSER": str(browser), "DISPLAY": ":none", "FEEDWEIR_TOKEN": "a token of 16 & more"}
    ours, theirs = os.openpty()
    with os.fdopen(ours), os.fdopen(theirs) as terminal, weir.start("serve", "--port", 0, stdout=terminal) as process:
        try:
            url = eventually(lambda: (opened := tmp_path / "opened").exists() and opened.read_text().strip())
            first, second = (urllib3.request("GET", url, redirect=False, timeout=60) for _ in range(2))
        finally:
            process.terminate()
    assert first.headers["Location"].endswith("/#token=a%20token%20of%2016%20%26%20more")
    assert second.status == 401


def test_all_its_processes_go_by_a_change_at_once(served, weir, site):
    def adding(number):
        return served("POST", "/feeds", json={"url": site.serve(f"/{number}", rss(1))}).json()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: served("GET", "/settings"), range(16)))
        assert served("POST", "/blocked-domains", json={"domain": "127.0.0.1"}).status == 201
        assert all("is blocked" in reply["detail"] for reply in pool.map(adding, range(16)))
    assert site.visits == []

    assert served("GET", "/outlets/x/feed.atom", {"Host": "feeds.example"}).status == 403
    weir("config", "set", "public_url", "https://feeds.example")
    assert served("GET", "/outlets/x/feed.atom", {"Host": "feeds.example"}).status == 404
