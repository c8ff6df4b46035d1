"""Every route against another party's ids, in its path, its query and its body.

An outsider sends a request that is its own in all but one id. That id must be answered as an absent
one is, no reply may show anything of its owner, and nothing of its owner may change. Last, the
owner sends each request, which must pass, and not as it does with an absent id."""

import re

import pytest

from support.naming import all_forms, unused_id
from support.parties import Party
from support.pool import route_table

# These state the ledger's size, or a standing among others, which anyone's work moves.
POOL_WIDE = re.compile(r"/statements/|/claims/|/receipt|/shares")


@pytest.fixture
def pool(make_pool):
    pool = make_pool()
    pool.admin.patch("/v1/policy", applications={
        "routes": [{"id": "all", "decided_by": "verifier"}]})
    pool.add_rates()
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="134.10")
    pool.add_fund()
    return pool


def answer(caller, request, id="\0"):
    """The reply, in a form that does not depend on how the id is spelt."""
    reply = caller.send(*request)
    return reply.status, reply.body.decode().replace(str(id), "ID")


def faults_at(place, form, caller, party, owner):
    position, kind, manner = place
    theirs, absent = owner.ids[kind], unused_id(kind)
    hidden = answer(caller, form.fill(party, position, theirs), theirs)
    if owner.traces_in(hidden[1], party):
        yield f"{theirs} shows {hidden}"
    if manner == "new":
        if hidden[0] < 400:
            yield f"{theirs} is taken over"
    elif not (theirs == party.parent_id and "?parent=" in form.text):
        missing = answer(caller, form.fill(party, position, absent), absent)
        if hidden != missing and not (manner == "own" and hidden[0] < 400 and missing[0] < 400):
            yield f"{theirs} gets {hidden}, and an absent id {missing}"


def faults_of(outsiders, forms, owner, manners):
    for form in forms:
        for party, role in outsiders:
            if role not in form.roles:
                continue
            caller = party.callers[role]
            faults = [fault for place in form.places if place[2] in manners
                      for fault in faults_at(place, form, caller, party, owner)]
            if form.method == "GET":
                faults += owner.traces_in(answer(caller, form.fill(party))[1], party)
            yield from (f"{form}, by {party.name}'s {role}: {fault}" for fault in faults)


def view_of(owner, forms):
    return {(role, str(form)): answer(caller, form.fill(owner))
            for form in forms if form.method == "GET" and not POOL_WIDE.search(form.text)
            for role, caller in owner.callers.items() if role in form.roles - {"member"}}


def failed_control(owner, form):
    """None if one of the owner's callers gets through, and not as it does with an absent id."""
    callers = [owner.pool.admin] if ":admin>" in form.text else [
        caller for role, caller in owner.callers.items() if role in form.roles]
    for caller in callers:
        absent = {position: unused_id(kind) for position, kind, manner in form.places
                  if manner in ("", "admin")}
        missing = [answer(caller, form.fill(owner, *place), place[1]) for place in absent.items()]
        own = answer(caller, form.fill(owner))
        if own[0] < 400 and own not in missing:
            return None
    return f"{form}: the owner gets {own}"


def test_no_route_lets_an_outsider_see_or_change_anything(pool):
    forms = all_forms(route_table(pool.home))
    reviewer = pool.add_user("reviewer", "reviewer")
    parent, rival = Party(pool, "parent"), Party(pool, "rival")
    owner, sibling = Party(pool, "hidden", parent), Party(pool, "sibling", parent)
    child = Party(pool, "child", owner)
    for party in owner, rival, sibling, child:
        party.ask_for_changes(reviewer)
    unrelated = [(rival, role) for role in rival.callers]
    relatives = [(sibling, "manager"), (child, "manager"), (parent, "member")]

    view, size = view_of(owner, forms), len(pool.leaves())
    faults = list(faults_of(unrelated + relatives, forms, owner, {"", "new", "admin"}))
    # A batch of reports is accepted even when each report in it is rejected.
    faults += [entry for entry in pool.entries()[size:] if "/v1/usage" not in str(entry)]
    writes = [form for form in forms if form.method != "GET"]
    faults += faults_of(unrelated + relatives[:1], writes, owner, {"own"})
    faults += [f"{read} has changed" for read, now in view_of(owner, forms).items()
               if now != view[read]]
    for form in forms:
        if form.method == "PATCH":
            owner.ask_for_changes(reviewer)
        faults += filter(None, [failed_control(owner, form)])
    assert not faults, "\n".join(map(str, faults))
