"""Every route against another party's ids, in its path, its query and its body.

An outsider sends a request that is its own in all but one id. That id must be answered as an absent
one is, no reply may show anything of its owner, and nothing of its owner may change. Last, the
owner sends each request, which must pass, and not as it does with an absent id."""

import itertools
import re

import pytest

from support.naming import all_forms, unused_id
from support.parties import Party
from support.pool import route_table

# These state the ledger's size, a standing among others or the pool's clusters, which anyone's
# work moves.
POOL_WIDE = re.compile(r"/statements/|/claims/|/receipt|/shares|/v1/clusters")


@pytest.fixture
def pool(make_pool):
    pool = make_pool()
    pool.admin.patch("/v1/policy", applications={
        "routes": [{"id": "all", "decided_by": "verifier"}]})
    pool.add_rates()
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="134.10")
    pool.add_fund()
    return pool


def answer(caller, form, party, swaps):
    """The reply, in a form that does not depend on how the swapped ids are spelt."""
    reply = caller.send(*form.fill(party, swaps))
    text = reply.body.decode()
    for id in swaps.values():
        text = re.sub(rf"{id}(?=(-\d+)?` is free)", "ID", text)
        text = re.sub(rf"(?<![\w-]){id}(?![\w-])", "ID", text)
    return reply.status, text


def swaps_in(form, owner, manners):
    """Each place alone, and then all at once, since a pair such as a provider and its cluster
    names something only together."""
    places = [place for place in form.places if place.manner in manners]
    yield from ({place: id} for place in places for id in owner.ids_of(place.kind))
    together = {place: owner.ids[place.kind] for place in places if not place.manner}
    if len(together) > 1:
        yield together


def fault_in(swaps, form, caller, party, owner):
    manners = {place.manner for place in swaps}
    hidden = answer(caller, form, party, swaps)
    # A tenant may ask for any provider's cluster, so it is told those two ids, and only there.
    is_told = "/v1/clusters?" in form.text and caller is not party.callers["provider"]
    told = {owner.ids["provider"], owner.ids["cluster"]} if is_told else set()
    if owner.traces_in(hidden[1], party) - told:
        return f"shows {hidden}"
    if "new" in manners:
        return hidden[0] < 400 and "is taken over"
    finds_itself = "?parent=" in form.text and party.parent_id == owner.name
    if not swaps or finds_itself:
        return None
    missing = answer(caller, form, party, {place: unused_id(place.kind) for place in swaps})
    both_make_their_own = "own" in manners and hidden[0] == missing[0] < 400
    return hidden != missing and not both_make_their_own and f"gets {hidden}, not {missing}"


def faults_of(outsiders, forms, owner, manners):
    for form, (party, role) in itertools.product(forms, outsiders):
        if role not in form.roles:
            continue
        unswapped = [{}] if form.method == "GET" else []
        for swaps in [*unswapped, *swaps_in(form, owner, manners)]:
            if fault := fault_in(swaps, form, party.callers[role], party, owner):
                yield f"{form}, by {party.name}'s {role}, with {[*swaps.values()]}: {fault}"


def view_of(owner, forms):
    return {(role, str(form)): answer(caller, form, owner, {})
            for form in forms if form.method == "GET" and not POOL_WIDE.search(form.text)
            for role, caller in owner.callers.items() if role in form.roles - {"member"}}


def failed_control(owner, form):
    """None if one of the owner's callers gets through, and not as it does with an absent id."""
    callers = [owner.pool.admin] if ":admin>" in form.text else [
        caller for role, caller in owner.callers.items() if role in form.roles]
    for caller in callers:
        missing = [answer(caller, form, owner, {place: unused_id(place.kind)})
                   for place in form.places if place.manner in ("", "admin")]
        own = answer(caller, form, owner, {})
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
