"""The console's frame: how it is served, signing in, devices, and what every form does."""

import http.client

from selenium.webdriver import ActionChains, Keys


def fetch(pool, target, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", pool.port)
    connection.request("GET", target, headers=headers)
    response = connection.getresponse()
    body = response.read()
    connection.close()
    return response, body


def test_it_is_served_under_a_strict_policy_and_only_once(pool):
    page, body = fetch(pool, "/")
    policy = page.headers["Content-Security-Policy"]
    assert b"/console/app.js" in body and "default-src 'none'" in policy
    assert "unsafe-" not in policy and "Set-Cookie" not in page.headers
    chart, _ = fetch(pool, "/console/chart.min.js")
    assert chart.headers.get_all("Cache-Control") == ["no-cache"]
    again, _ = fetch(pool, "/console/chart.min.js", **{"If-None-Match": chart.headers["ETag"]})
    assert again.status == 304
    assert fetch(pool, "/console/../pool.db")[0].status == 404


def test_a_link_enrols_a_key_that_cannot_be_taken_out(pool, member, browser):
    link = pool.cli_json("console", user=member)["link"]
    browser.driver.get(link)
    browser.inspect("join")
    assert browser.driver.current_url == f"{pool.url}/#/join"
    browser.fill({"A name for this device": "Laptop"})
    ActionChains(browser.driver).send_keys(Keys.ENTER).perform()
    browser.see("This device is signed in", "Lab-Member")
    assert browser.driver.execute_async_script("""
        import('/console/lib/api.js').then(({identity}) => crypto.subtle
          .exportKey('pkcs8', identity.signer.privateKey).then(() => 'taken', (e) => e.name))
          .then(arguments[0])""") == "InvalidAccessError"
    assert browser.driver.get_cookies() == []
    assert "Laptop" in [key["label"] for key in member.list("/v1/keys")]

    browser.driver.get(link)
    browser.see("This invitation has been used")


def test_a_wrong_code_is_said_beside_its_field(browser):
    browser.open("/devices")
    browser.see("Sign in first")
    browser.open("/join")
    browser.click("Go on")
    assert browser.error_beside("Invitation link or code") == "This is required."
    browser.fill({"Invitation link or code": "A" * 43})
    browser.click("Go on")
    assert "does not know the key" in browser.error_beside("Invitation link or code")


def test_a_device_is_revoked_only_after_asking(pool, admin, member, browser):
    browser.sign_in(member)
    browser.open("/devices")
    browser.inspect("devices")
    with pool.unchanged():
        browser.click("Revoke")
        browser.inspect("devices-revoke")
        browser.click("Go back")
    browser.click("Revoke")
    browser.click("Revoke")
    assert member.send("GET", "/v1/me").status == 401

    [device] = [key for key in admin.list("/v1/keys", user=member.id) if key["state"] == "active"]
    admin.post(f"/v1/keys/{device['public_key']}/revoke")
    browser.driver.refresh()
    browser.see("Sign in first", "This key has been revoked")
