"""All that a ledger can hold, as the programs and the manual list it, and what one ledger does."""

import re

from support.description import ROOT, find_route
from support.pool import route_table

LEDGER_PAGE = ROOT / "docs/reference/ledger.md"
NOTICES_PAGE = ROOT / "docs/reference/notices.md"

WRITES_WITHOUT_ENTRY = {
    # These carry what must stay erasable, and change only the daemon's own tables.
    "POST /v1/evidence", "POST /v1/registrations/{tenant}/evidence/erase",
    "POST /v1/attempts/{attempt}/output", "POST /v1/attempts/{attempt}/telemetry",
    "PUT /v1/secrets/{secret}", "POST /v1/secrets/{secret}/remove",
    # These change nothing.
    "POST /v1/jobs/dry-run", "POST /v1/groups/dry-run", "POST /v1/sheets"}


def rows_under(page, header):
    """The two cells of each row, of every table on the page that has this header."""
    tables = re.findall(re.escape(header) + r"\n.*\n((?:\|.*\n)+)", page.read_text())
    assert tables, f"{page} has no table under {header}"
    return re.findall(r"\| (.*?) \| (.*) \|", "".join(tables))


def names_under(page, header):
    return {name for names, _ in rows_under(page, header)
            for name in re.findall(r"`(\w+)`", names)}


def listed_members():
    """For each type of entry, the words in backquotes of its row, less any in brackets, which are
    values."""
    listed = {}
    for types, members in rows_under(LEDGER_PAGE, "| type | members |"):
        members = set(re.findall(r"`(\w+)\??`", re.sub(r"\(.*?\)", "", members)))
        listed.update(dict.fromkeys(re.findall(r"`(\w+)`", types), members))
    return listed


def listed(home):
    """The vocabulary of the programs under test."""
    charge = dict(rows_under(LEDGER_PAGE, "| type | members |"))["`charge`"]
    return {
        "writes": {f"{method} {path}" for method, path in route_table(home)
                   if method != "GET"} - WRITES_WITHOUT_ENTRY,
        # No new rehearsal has those three.
        "entries": set(listed_members()) - {"upgrade", "step", "steps_dropped"},
        "timers": names_under(LEDGER_PAGE, "| kind of timer | falls due when |"),
        "charges": set(re.findall(r"`(\w+)`", re.search(r"`kind` \((.*?)\)", charge)[1])),
        "notices": names_under(NOTICES_PAGE, "| `kind` | when |")}


def write_of(request):
    covered = dict(re.findall(r'^"@(method|path)": (.*)', request["base"], re.MULTILINE))
    return " ".join(find_route(covered["method"], covered["path"]))


def used(entries, notices):
    """The vocabulary of one pool."""
    def kinds(type):
        return {entry["kind"] for entry in entries if entry["type"] == type}

    return {"writes": {write_of(entry) for entry in entries if entry["type"] == "request"},
            "entries": {entry["type"] for entry in entries},
            "timers": kinds("timer"), "charges": kinds("charge"),
            "notices": {notice["kind"] for notice in notices}}
