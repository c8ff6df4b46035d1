"""Firefox signs in by a link, and signs a write."""

import os

import pytest
from selenium.webdriver.common.by import By

from support import browser as browsers
from support.signing import Key


@pytest.fixture
def firefox(pool, tmp_path):
    if not browsers.firefox_is_installed() and not os.environ.get("CI"):
        pytest.skip("needs firefox-esr, and PATH=$PATH:$(.ci/conda geckodriver)")
    driver = browsers.start_firefox(tmp_path)
    yield browsers.Browser(driver, pool=pool)
    driver.quit()


def test_a_manager_signs_in_and_invites_a_colleague(pool, manager, firefox):
    firefox.sign_in(manager)
    firefox.open("/team")
    firefox.driver.refresh()
    firefox.click("Invite a colleague")
    firefox.fill({"Name": "Colleague", "User id": "colleague"})
    firefox.click("Make the link")
    code = firefox.driver.find_element(By.CSS_SELECTOR, "dialog pre").text.split("/")[-1]
    assert pool.cli_json("join", pool.url, code, user=None)["user"]["id"] == "colleague"
    [key] = [key for key in manager.list("/v1/keys") if key["label"] == "Firefox on Linux"]
    [request] = [entry for entry in pool.entries("request") if "Colleague" in entry.get("body", "")]
    assert key["public_key"] in request["base"]

    # Some versions cannot export a key that they have imported.
    keys = [Key() for _ in range(24)]
    assert firefox.driver.execute_async_script("""
        const [codes, done] = arguments;
        crypto.subtle.exportKey = () => Promise.reject(new DOMException('', 'OperationError'));
        import('/console/lib/keys.js')
          .then(({signerOfCode}) => Promise.all(codes.map(signerOfCode)))
          .then((signers) => done(signers.map(({id}) => id)), (error) => done(String(error)));
        """, [key.code for key in keys]) == [key.public for key in keys]
