from playwright.sync_api import expect

from tests.browser.driver import Tab, dashboard
from tests.visiting import TOKEN, points

NAME = "<b>a&ö数.csv"


def test_a_visitor_sees_shares_and_deletes_their_data(browser, tmp_path):
    (path := tmp_path / NAME).write_bytes(points())
    (large := tmp_path / "large.csv").write_bytes(points(70_000))
    with dashboard(tmp_path / "home", "--token", TOKEN, "--visitor-room", "1MB") as address:
        ann, bob = Tab(browser, address), Tab(browser, address)
        ann.open(f"data?token={TOKEN}")
        data = ann.upload(path)["data"]
        ann.open(f"data?data={data}&scale=none")
        ann.open(f"analysis?data={data}&saving=k%3D2")
        assert ann.address().keys() == {"analysis"}
        bob.open(f"analysis?analysis={ann.address()['analysis']}&token={TOKEN}")
        assert "not stored here for you" in bob.text("holdings")
        assert ann.go("Data")["data"] == data
        bob.open(f"cluster?data={data}")
        downloads = {}
        for most in 10**8, 100:
            bob.page.evaluate("most => handing.mostHeldBytes = most", most)
            with bob.page.expect_download() as download:
                bob.page.locator("#download").click()
            downloads[download.value.url[:4]] = download.value.path().read_text()
            assert download.value.suggested_filename == "b-a-ö数-cluster.csv"
        assert downloads["blob"] == downloads["http"] != ""
        expect(bob.page.locator("#export")).to_contain_text("among the browser's downloads")
        bob.page.keyboard.press("Escape")

        page, dialog = ann.page, ann.page.get_by_role("dialog", name="My data")
        page.get_by_role("button", name="My data").click()
        dialog.get_by_role("button", name="2 recipes").click()
        kinds = dialog.locator("tbody td:first-child")
        expect(kinds).to_have_text(["File", "Recipe", "Recipe", "Analysis"])
        expect(dialog).to_contain_text("of 1 MB used")
        delete = dialog.get_by_role("button", name=f"Delete file “{NAME}”")
        page.once("dialog", lambda question: question.dismiss())
        delete.click()
        assert len(list(tmp_path.glob("home/visitors/*/files/*"))) == 1
        page.on("dialog", lambda question: question.accept())
        delete.click()
        expect(kinds).to_have_text(["Analysis"])
        dialog.get_by_role("button", name="Delete everything").click()
        expect(dialog).to_contain_text("Nothing is stored")
        with page.expect_navigation():
            page.keyboard.press("Escape")
        assert ann.settled()["data"] == "penguins"
        assert NAME not in ann.text("recent")
        for tab in ann, bob:
            tab.check_record()

        bob.page.locator("#download").click()
        expect(bob.page.locator("#alert")).to_contain_text("it was deleted")
        bob.page.reload()
        bob.page.get_by_role("link", name="Choose other data").click()
        assert bob.settled(data="penguins")
        page.locator("#file").set_input_files(large)
        expect(page.locator("#alert")).to_contain_text("There is no room for 1.")
        assert not any("upload" in url for url in ann.requests)
        for tab in ann, bob:
            tab.page.context.close()
