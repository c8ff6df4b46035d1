"""Spreadsheets that the pool reads for a browser, and the console's import."""

import base64

from support.client import refused

MARKUP = "<img src=x onerror=alert(1)>"
HEADER = "Prices\r\n\r\nInstance type;Model;GPUs;On demand;Remark\r\n"
RATES = HEADER + "Gold.1x;GOLD;1;123.456,50;नया\r\n\r\nGold.2x;gold;2;₹99,5;\r\n"


def sheet(text, kind="rates", encoding="utf-16"):
    return {"kind": kind, "name": "sheet.csv",
            "data": base64.b64encode(text.encode(encoding)).decode()}


def test_the_pool_reads_a_file_for_admins_and_leaves_no_entry(pool, admin, member, tmp_path):
    (tmp_path / "sheet.csv").write_text(RATES, encoding="utf-16", newline="")
    with pool.unchanged():
        read = admin.post("/v1/sheets", **sheet(RATES))
        assert pool.cli_json("sheet", "read", tmp_path / "sheet.csv", "--kind", "rates") == read
        with refused(403, "forbidden"):
            member.post("/v1/sheets", **sheet(RATES))
    assert read == {"lines": [4, 6], "passed_over": "Remark", "rows": [
        {"instance_type": "Gold.1x", "model": "gold", "gpus": 1, "on_demand": "123456.50"},
        {"instance_type": "Gold.2x", "model": "gold", "gpus": 2, "on_demand": "99.50"}]}


def test_the_pool_refuses_a_file_in_the_command_lines_words(pool, admin, tmp_path):
    file = tmp_path / "sheet.csv"
    for text, encoding in [(RATES + "Gold.4x;gold;four;1;", "utf-16"), (HEADER + "é", "latin-1"),
                           ("model;gpus\ngold;1", "utf-8"), ("", "utf-8")]:
        file.write_bytes(text.encode(encoding))
        reply = admin.send("POST", "/v1/sheets", sheet(text, encoding=encoding))
        assert reply.status == 400
        assert reply.json["detail"] in pool.cli("rates", "import", file, status=1).stderr


def test_a_file_is_mended_previewed_and_imported(pool, admin, member, browser, tmp_path):
    def preview(name, rows):
        (tmp_path / name).write_text("Id;Name;Category;Shares\r\n\r\n" + rows,
                                     encoding="utf-16", newline="")
        browser.fill({"What it holds": "tenants", "CSV file": tmp_path / name})
        browser.click("Preview")

    rows = f"lab;;;1.200,0\r\nvision;{MARKUP};msme;\r\n"
    browser.sign_in(admin)
    browser.open("/import")
    with pool.unchanged():
        preview("unread.csv", rows + "speech;Speech;msme;many")
        assert browser.error_beside("CSV file").startswith("unread.csv, line 5: shares: ")
        preview("twice.csv", rows + "Vision;Again;msme;")
        assert browser.error_beside("CSV file") == (
            "twice.csv, line 5: id: vision is also in line 4. Keep one of the two.")
        preview("tenants.csv", rows)
        browser.see(MARKUP, "→ 1,200")
        browser.inspect("import")
    browser.click("Import these rows")
    browser.see("It cannot be undone")
    browser.click("Import these rows")
    browser.see("1 added, 1 changed")
    assert admin.get("/v1/tenants/vision")["name"] == MARKUP
    assert admin.get("/v1/tenants/lab")["shares"] == 1200
    preview("tenants.csv", rows)
    browser.see("nothing to import")


def test_an_import_asks_again_for_what_has_changed_since_its_preview(pool, admin, member, browser,
                                                                     tmp_path):
    def preview(kind, text, **more):
        (tmp_path / f"{kind}.csv").write_bytes(text.encode("windows-1252"))
        browser.fill({"What it holds": kind, "CSV file": tmp_path / f"{kind}.csv", **more})
        browser.click("Preview")

    browser.sign_in(admin)
    browser.open("/import")
    preview("quotas", "id,tenant,gpu_hours,ends_at\nlab-grant,,3000,\nnew,lab,5,2027-01-01\n")
    admin.patch("/v1/quotas/lab-grant", gpu_hours=9000)
    browser.click("Import these rows")
    with pool.unchanged():
        browser.click("Import these rows")
        browser.see("has changed since you looked", "lab-grant (line 2)", "9,000 → 3,000")
        assert "new (line 3)" not in browser.text
    browser.inspect("import-changed")
    browser.click("Go ahead")
    browser.see("1 added, 1 changed")
    assert pool.quota()["limit_gpu_seconds"] == 3000 * 3600

    preview("tenants", "id,name,category,region\nhill,Hill,Early startup,Nowhere\n")
    browser.see('No cluster is in the region "Nowhere"')
    browser.inspect("import-warned")
    browser.click("Import these rows")
    browser.see("Are these what you mean?", "hill (line 2)")
    browser.inspect("import-warnings")
    browser.click("Go back")

    rates = "instance_type,model,gpus,on_demand,effective_from\nL’4,l4,1,70154.60,2026-06-01\n"
    rates += "".join(f"T4.{n}x,t4,{n},{n}0,\n" for n in range(1, 30))
    preview("rates", rates)
    assert "line 2: this is not UTF-8" in browser.error_beside("CSV file")
    assert "“Encoding”" in browser.error_beside("CSV file")
    preview("rates", rates, **{"Encoding": "windows-1252", "Rates take effect": "2026-05-01"})
    browser.see("L’4", "1 Jun 2026", "1 May 2026")
    browser.inspect("import-rates")
    browser.fill({"Search rows": "₹70,154.60"})
    assert "L’4" in browser.text and "T4.1x" not in browser.text


def test_an_export_offers_ids_and_is_named_for_them(pool, admin, cloud, member, browser):
    pool.add_tenant("idle")
    cloud.run(member.submit(), 60)
    browser.sign_in(admin)
    browser.open("/exports")
    browser.fill({"Tenant": "idle", "Model": "h100-sxm"})
    browser.click("Download")
    browser.see("No charge matches Mar 2026, tenant idle, model h100-sxm")
    browser.inspect("exports-empty")
    browser.fill({"Tenant": "lab"})
    browser.click("Download")
    assert b",lab," in browser.downloaded("2026-03-tenant-lab-model-h100-sxm-by-tenant.csv")
    assert not list(browser.downloads.glob("*idle*"))
