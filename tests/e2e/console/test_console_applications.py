"""Applying and voting in the console, while things change."""

from support.client import pick
from support.registering import register
from support.times import HOUR

LINE = {"instance_type": "H100SXM.1x", "instances": 1}
BY_ONE = {"routes": [{"id": "all", "decided_by": "verifier"}]}


def test_a_vote_is_on_what_the_page_showed(pool, admin, cloud, browser):
    admin.patch("/v1/policy", applications=BY_ONE)
    founder = register(pool, "speech")
    admin.post("/v1/registrations/speech/verify")
    founder.post("/v1/tenants", id="team", name="The Tamil team", parent="speech")
    sent = founder.post("/v1/applications", tenant="team", purpose="First,\nthen.",
                        ends_at="2027-01-01T00:00:00Z", lines=[{**LINE, "hours": 100}])
    target = f"/v1/applications/{sent['id']}"
    browser.sign_in(pool.add_user("reviewer", "reviewer"))
    browser.open(target[3:])
    browser.see("From The Tamil team", "First,\nthen.", "qualifies as part of Speech", "h-index")

    pool.add_user("other", "reviewer").post(f"{target}/votes", verdict="changes", reason="More.")
    founder.patch(target, lines=[{**LINE, "hours": 4800}])
    browser.click("Approve less")
    browser.fill({"Reason": "Small enough."})
    browser.click("Approve less")
    assert "less than was asked" in browser.error_beside("GPU-hours")
    browser.fill({"GPU-hours": 50})
    browser.click("Approve less")
    browser.see("This has changed since you looked", "4,800")
    browser.inspect("vote-changed")
    assert admin.get(target)["state"] == "under_review"
    browser.click("Go ahead")
    assert admin.get(target)["approved_gpu_seconds"] == 50 * HOUR
    browser.open("/applications")
    browser.see("of 4,800 asked")
    browser.inspect("applications-approved")


def test_an_application_outlasts_back_and_is_sent_at_the_price_shown(pool, admin, manager, browser):
    admin.patch("/v1/policy", applications=BY_ONE)
    pool.add_user("reviewer", "reviewer")
    browser.sign_in(manager)
    browser.open("/applications/new?instance_type=H100SXM.1x&hours=100&subsidy_percent=60")
    browser.click("Add another cost")
    browser.fill({"Description": "Storage", "Amount": "700"})
    browser.click("Add")
    browser.fill({"Purpose": "A speech model", "Ends on": "2027-01-01"})
    browser.control("Most GPUs at once").send_keys("1")
    browser.click("Prices")
    browser.driver.back()
    browser.see("what you had typed", "In all ₹16,000.00")
    browser.inspect("application-draft")

    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "200.00")
    browser.click("Send the application")
    browser.see("above the ceiling")
    browser.click("Go ahead")
    browser.see("₹20,700.00")
    assert admin.list("/v1/applications") == []
    browser.click("Go ahead")
    [sent] = admin.list("/v1/applications")
    assert pick(sent, "purpose", "bill", "subsidy_percent") == ("A speech model", "20700.00", 60)
    browser.open("/applications/new?instance_type=H100SXM.1x&hours=100&subsidy_percent=60")
    assert "what you had typed" not in browser.text
