"""Registering, applying and reviewing, in the console."""

from support.client import pick
from support.registering import register

MARKUP = "<img src=x onerror=alert(1)>"
EXPERIENCE = 'भाषा "models" in C:\\udp'


def test_a_stranger_registers_amends_and_erases(pool, admin, browser):
    browser.open("/register")
    browser.fill({"Name": MARKUP, "Short id": "speech", "Category": "startup",
                  "DPIIT recognition number": "12-X", "Qualifying by": "funding"})
    browser.click("Register and sign in")
    assert browser.error_beside("Funding raised") == "This is required."
    browser.fill({"Funding raised": "5,00,000", "The team's work in AI": EXPERIENCE})
    with pool.unchanged():
        browser.click("Register and sign in")
    assert "wrong shape" in browser.error_beside("DPIIT recognition number")
    assert browser.error_beside("Funding raised") == "This does not meet the test."
    browser.inspect("register")
    browser.fill({"Funding raised": "1,20,00,000", "DPIIT recognition number": "DIPP12345"})
    browser.click("Register and sign in")
    browser.see(MARKUP, "waits for a reviewer", EXPERIENCE)

    admin.post("/v1/registrations/speech/refuse", reason="The round is not in the filings.")
    browser.driver.refresh()
    browser.see("The round is not in the filings.")
    browser.inspect("applicant")
    browser.click("Send new evidence")
    browser.fill({"Category": "academic", "h-index": "12"})
    browser.inspect("registration-amend")
    browser.click("Send the evidence")
    browser.see("waits for a reviewer")
    assert pick(admin.get("/v1/registrations/speech"), "category", "grounds") == (
        "academic", "h-index")
    browser.click("Erase the evidence")
    browser.click("Erase the evidence")
    browser.see("No evidence is kept")


def test_a_manager_applies_revises_and_withdraws(pool, admin, manager, browser):
    reviewer, *_ = [pool.add_user(f"reviewer-{n}", "reviewer") for n in range(3)]
    browser.sign_in(manager)
    browser.open("/applications/new?instance_type=H100SXM.2x&instances=3&hours=100")
    browser.click("Add another cost")
    browser.fill({"Description": MARKUP, "Amount": "1,100.5"})
    browser.click("Add")
    browser.see(MARKUP, "In all ₹92,900.50")
    browser.fill({"Purpose": "A speech model", "Subsidy, in percent": 0,
                  "Applying for": "Topping up lab-grant"})
    browser.inspect("application-new")
    browser.click("Send the application")
    browser.see("One reviewer will decide")
    [sent] = admin.list("/v1/applications")
    assert pick(sent, "bill", "tops_up", "gpus") == ("92900.50", "lab-grant", 6)

    target = f"/v1/applications/{sent['id']}"
    reviewer.post(f"{target}/votes", verdict="changes", reason="One GPU will do.")
    browser.driver.refresh()
    browser.click("Revise")
    browser.see("One GPU will do.")
    browser.inspect("application-revise")
    browser.click("Remove", row="H100SXM.2x")
    browser.click("Add GPU time")
    browser.fill({"Instance type": "H100SXM.1x", "Term": "reserved_1m", "Hours of each": 50})
    browser.click("Add")
    assert "no price" in browser.error_beside("Term")
    browser.fill({"Term": "on_demand"})
    browser.click("Add")
    browser.click("Send the revision")
    assert pick(admin.get(target), "revision", "bill", "gpus") == (2, "8750.50", 1)
    browser.click("Withdraw")
    browser.click("Withdraw")

    for more in "", "&renews=lab-grant":
        browser.open(f"/applications/new?instance_type=H100SXM.1x&hours=10{more}")
        browser.fill({"Purpose": "Next year", "Ends on": "2028-01-01"})
        browser.click("Send the application")
        browser.see("will decide")
    browser.see("The committee will decide. The decision is due by 10 Apr 2026")
    assert [pick(each, "renews", "subsidy_percent", "ends_at")
            for each in admin.list("/v1/applications", state="under_review")] == [
        (None, 0, "2027-12-31T18:30:00Z"), ("lab-grant", 40, "2027-12-31T18:30:00Z")]
    browser.open("/applications")
    browser.see("A speech model", "Withdrawn")
    browser.inspect("applications")


def test_a_reviewer_decides_and_an_administrator_completes(pool, admin, cloud, browser):
    pool.add_fund()
    pool.add_fund("states")
    admin.patch("/v1/policy", applications={"routes": [{"id": "all", "decided_by": "verifier"}]})
    founder = register(pool, "speech")
    register(pool, "vision")
    browser.sign_in(pool.add_user("reviewer", "reviewer"))
    browser.click("Speech")
    browser.inspect("registration")
    browser.click("Verify")
    browser.click("Verify")
    sent = founder.post(
        "/v1/applications", purpose=MARKUP, ends_at="2027-01-01T00:00:00Z", subsidy_percent=60,
        lines=[{"instance_type": "H100SXM.8x", "instances": 1, "hours": 1000}])
    browser.open("/")
    browser.inspect("review")
    browser.click(f"{sent['id']} · {MARKUP}")
    browser.see("h-index", "₹12,24,000.00")
    browser.inspect("application-review")
    browser.click("Approve less")
    browser.fill({"GPU-hours": 9000, "Reason": "Half is enough."})
    browser.click("Approve less")
    assert browser.error_beside("GPU-hours")
    browser.fill({"GPU-hours": 4000})
    browser.click("Approve less")
    browser.open("/registrations")
    browser.inspect("registrations")
    browser.click("Vision")
    browser.click("Declare an interest")
    browser.fill({"Your interest": "I advise them."})
    browser.click("Declare an interest")
    browser.see("so others decide")
    assert "Verify" not in browser.text

    browser.use(pool)
    browser.sign_in(admin)
    browser.open(f"/applications/{sent['id']}")
    browser.inspect("application-admin")
    browser.click("Make an exception")
    browser.fill({"Reason": "A model builder"})
    browser.click("Make an exception")
    browser.click("Complete")
    browser.fill({"Fund": "states"})
    browser.click("Complete")
    browser.see("The hours are in the quota")
    assert pool.fund("states")["committed"] == "367200.00"
