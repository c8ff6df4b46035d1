"""An administrator's edits in the console, and an auditor's view of the same pages."""

import json

from selenium.webdriver.common.by import By

from support.client import pick
from support.times import DAY, HOUR

MARKUP = "<img src=x onerror=alert(1)>"


def act(browser, label, values=None, row=""):
    """Opens an action's dialog, fills it in and confirms it."""
    browser.click(label, row)
    browser.fill(values or {})
    browser.click(label)
    browser.until(lambda: not browser.driver.find_elements(By.TAG_NAME, "dialog"), "refused")
    browser.settle()


def test_a_tenant_is_given_limits_a_quota_and_people(pool, admin, member, browser):
    browser.sign_in(admin)
    browser.open("/tenants")
    act(browser, "Add a tenant", {"Tenant id": "speech", "Name": MARKUP, "Category": "academic"})
    browser.see(MARKUP, "The tenant speech")
    act(browser, "Change", {"Shares": 5, "Most GPUs at once": 16})
    act(browser, "Add a quota", {
        "Quota id": "speech-grant", "GPU-hours": "5,000", "Ends": "2027-04-01",
        "Subsidy, in percent": 40, "Subsidy cap": "3,00,000", "Fund": "mission"})
    browser.click("Invite someone")
    browser.fill({"Name": "Speech manager", "User id": "speech-manager"})
    browser.click("Make the link")
    browser.click("Done")
    act(browser, "Suspend")
    browser.inspect("tenant")
    assert pick(admin.get("/v1/tenants/speech"), "shares", "max_gpus", "state") == (
        5, 16, "suspended")

    browser.click("speech-grant")
    admin.patch("/v1/quotas/speech-grant", subsidy_percent=30)
    act(browser, "Change", {"GPU-hours": 6000, "Only the models": "h100-sxm"})
    assert pick(pool.quota("speech-grant"), "limit_gpu_seconds", "models", "subsidy_cap",
                "subsidy_percent") == (6000 * HOUR, ["h100-sxm"], "300000.00", 30)

    pool.add_tenant("group", parent="lab")
    browser.open("/quotas/lab-grant")
    act(browser, "Pass down", {"To the tenant": "group", "Into the quota": "part", "GPU-hours": 9})
    browser.open("/quotas/part")
    act(browser, "Take back", {"GPU-hours": 2})
    assert pool.quota("part")["limit_gpu_seconds"] == 7 * HOUR

    browser.open("/tenants")
    browser.inspect("tenants")
    browser.open("/users")
    browser.inspect("users")
    browser.click("Lab-Member")
    browser.inspect("user")
    browser.click("Revoke")
    browser.click("Revoke")
    browser.see("with no key")
    browser.click("Go ahead")
    assert member.send("GET", "/v1/me").status == 401


def test_prices_providers_and_the_policy_are_changed(pool, admin, cloud, browser):
    browser.sign_in(admin)
    browser.open("/rates")
    act(browser, "Reprice", {"On demand": "150"}, row="H100SXM.1x")
    browser.see("₹150.00")
    browser.inspect("rates")

    browser.open("/providers")
    browser.inspect("providers")
    browser.click("Cloud")
    act(browser, "Add a bid", {"Instance type": "H100SXM.2x", "On demand": "290"})
    browser.click("Add a bid")
    browser.fill({"Instance type": "H100SXM.1x", "On demand": "151"})
    browser.click("Add a bid")
    assert "150.00" in browser.error_beside("On demand")
    browser.fill({"On demand": "140"})
    browser.click("Add a bid")
    assert [bid["on_demand"] for bid in admin.list(f"{cloud.path}/bids")] == ["140.00", "290.00"]
    browser.inspect("provider")

    policy = admin.get("/v1/policy")
    browser.open("/policy")
    browser.inspect("policy")
    browser.click("Change applications")
    routes = policy["applications"]["routes"]
    with pool.unchanged():
        browser.fill({"Routes": "["})
        browser.click("See what will change")
        assert "not JSON" in browser.error_beside("Routes")
        browser.driver.execute_script("arguments[0].value = arguments[1]",
                                      browser.control("Routes"), json.dumps(routes[1:]))
        browser.fill({"Quorum": 5, "Window": "10d", "Holidays": "2026-08-15, 2026-10-02"})
        browser.click("See what will change")
        browser.see("Quorum\n3\n5", f"Routes: {routes[0]['id']}")
    browser.inspect("policy-change")
    browser.click("Change the policy")
    policy["applications"].update(quorum=5, window_seconds=10 * DAY, routes=routes[1:],
                                  holidays=["2026-08-15", "2026-10-02"])
    assert admin.get("/v1/policy") == policy


def test_a_month_is_closed_after_its_loose_ends(pool, admin, cloud, member, browser):
    jobs = [member.submit() for _ in range(2)]
    for job in jobs:
        cloud.report(cloud.start(job), HOUR + 1200, "timed_out")
    dispute = member.post("/v1/disputes", job=jobs[0]["id"], reason=MARKUP)
    pool.advance(31 * DAY)

    browser.sign_in(pool.add_user("auditor", "auditor"))
    for address in ("/flags", "/months", "/policy", "/rates", "/providers/cloud", "/tenants/lab",
                    "/users/lab-member", f"/disputes/{dispute['id']}"):
        browser.open(address)
        assert not browser.driver.find_elements(By.CSS_SELECTOR, "main button"), address

    browser.sign_in(admin)
    browser.open("/months")
    with pool.unchanged():
        browser.click("Close Mar\u00a02026")
        browser.see("Open flags: 2", "Open disputes: 1")
    browser.inspect("months-close")

    browser.open("/flags")
    browser.inspect("flags")
    act(browser, "Accept", {"Only this much": "10m", "Reason": "It was saving."}, jobs[1]["id"])
    act(browser, "Dismiss", {"Reason": "Not the rest."}, jobs[1]["id"])
    act(browser, "Dismiss", {"Reason": "It had been told to stop."})
    browser.open(f"/disputes/{dispute['id']}")
    act(browser, "Uphold", {"GPU time to refund": "30m", "Reason": "The node was slow."})
    browser.open(f"/jobs/{jobs[1]['id']}")
    act(browser, "Refund", {"GPU time to refund": "1m", "Reason": "It waited for its image."})
    assert [pool.job(job)["gpu_seconds"] for job in jobs] == [HOUR - 1800, HOUR + 540]

    browser.open("/months")
    act(browser, "Close Mar\u00a02026")
    browser.inspect("months")
    assert admin.list("/v1/months")[0]["state"] == "closed"
