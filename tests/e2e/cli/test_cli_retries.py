"""The client on a bad network: a write happens once, and a download is whole or absent."""

import re
import socket

import pytest

from support.proxy import Proxy

SUBMIT = ["submit", "--model", "h100-sxm", "--gpus", "1", "--time", "1h", "--", "train"]


def busy(status, retry_after_s):
    return status, {"Retry-After": retry_after_s}, b'{"code": "busy", "detail": "Wait."}'


def parameter(request, name):
    return re.search(f';{name}="?([^";]+)', request.headers["Signature-Input"])[1]


@pytest.fixture
def proxy(pool):
    with Proxy(pool) as proxy:
        yield proxy


def test_a_write_whose_reply_is_lost_happens_once(pool, member, proxy):
    proxy.faults["/v1/jobs"] = ["drop", "drop", "cut", (502, {}, b"<h1>Bad Gateway</h1>")]
    job = pool.cli_json("--url", proxy.url, *SUBMIT, user=member)
    assert member.ids("/v1/jobs") == [job["id"]]
    nonces = [parameter(request, "nonce") for request in proxy.requests("/v1/jobs")]
    assert nonces == [nonces[0]] * 5


def test_a_retry_waits_as_told_and_is_signed_afresh(pool, member, proxy):
    proxy.faults["/v1/jobs"] = [busy(429, 1)]
    pool.cli("--url", proxy.url, *SUBMIT, user=member)
    first, second = proxy.requests("/v1/jobs")
    assert int(parameter(second, "created")) > int(parameter(first, "created"))


def test_giving_up_says_whether_the_write_may_have_happened(pool, member, proxy):
    proxy.faults["/v1/jobs"] = [busy(503, 3600), "cut", busy(503, 3600)]
    assert pool.cli_json("--url", proxy.url, *SUBMIT, user=member, status=1)["code"] == "busy"
    failure = pool.cli_json("--url", proxy.url, *SUBMIT, user=member, status=1)
    assert failure["code"] == "outcome_unknown"


def test_a_write_that_was_left_unfinished_is_never_said_to_have_failed(pool, member, proxy):
    proxy.faults["/v1/jobs"] = [(503, {}, b'{"code": "unfinished", "detail": "Accepted."}'),
                                busy(503, 3600)]
    failure = pool.cli_json("--url", proxy.url, *SUBMIT, user=member, status=1)
    assert failure["code"] == "outcome_unknown"


def test_a_refusal_is_not_retried(pool, proxy):
    assert pool.cli_json("--url", proxy.url, *SUBMIT, status=1)["status"] == 403
    assert len(proxy.requests("/v1/jobs")) == 1


def test_a_pool_that_is_not_running_is_reported(pool):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unserved.getsockname()[1]}"
        assert f"Cannot reach the pool at {url}" in pool.cli("info", "--url", url, status=1).stderr


@pytest.mark.parametrize("answer", [
    (200, {}, b"<html>"), (200, {}, b"[]"), (200, {}, b'{"pool": "x"}'), (404, {}, b"")])
def test_a_server_that_is_no_pool_is_reported(pool, proxy, answer):
    proxy.faults["/v1/info"] = [answer]
    assert pool.cli_json("whoami", "--url", proxy.url, status=1)["code"] == "bad_reply"


def test_pages_are_followed_on_one_connection(pool, admin, proxy):
    for batch in range(3):
        admin.post("/v1/rates", rates=[
            {"instance_type": f"T{batch}.{n}", "model": f"m{n}", "gpus": 1, "on_demand": "1.00"}
            for n in range(700)])
    items = pool.cli_json("rates", "list", "--url", proxy.url)["items"]
    assert len({rate["instance_type"] for rate in items}) == len(items) == 2100
    assert len({request.client_port for request in proxy.seen}) == 1


def test_a_cut_download_starts_again(pool, member, proxy):
    proxy.faults["/v1/ledger/entries"] = ["cut"]
    pool.cli("ledger", "entries", "--output", "entries", "--url", proxy.url)
    assert (pool.home / "entries").read_bytes().splitlines() == pool.leaves()


def test_a_failed_download_leaves_the_old_file(pool, member, proxy):
    (pool.home / "entries").write_text("old")
    proxy.faults["/v1/ledger/entries"] = ["cut", busy(503, 3600)]
    pool.cli("ledger", "entries", "--output", "entries", "--url", proxy.url, status=1)
    assert [file.read_text() for file in pool.home.glob("entries*")] == ["old"]


def test_a_cut_download_to_standard_output_is_an_error(pool, member, proxy):
    proxy.faults["/v1/ledger/entries"] = ["cut"]
    assert "cut short" in pool.cli("ledger", "entries", "--url", proxy.url, status=1).stderr
