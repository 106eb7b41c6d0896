from playwright.sync_api import expect

from tests.support.browser import serious_faults

NOTES = {
    "docs/Payments.md": "---\ntags: [money]\n---\nSee [[Retries#Why|the retries]] <img src=x>.",
    "docs/Retries.md": "# Retries\n\n## Why\n\nBanks time out. ![](http://localhost:1/a.png)",
}


def test_editing_the_context_and_reading_notes(project, browser):
    project.commit(NOTES)
    project.config["context"] = {"vault": "docs"}
    page = browser.open(project.up(), "/context")
    main, contract = page.get_by_role("main"), project.root / ".acc/contract.md"

    page.get_by_role("button", name="Write the contract").click()
    page.get_by_label("Text", exact=True).fill("Money is in **cents**.")
    page.get_by_role("button", name="Save").click()
    expect(main.locator("strong")).to_have_text("cents")
    page.get_by_role("button", name="Edit").click()
    contract.write_text("By hand.")
    page.get_by_role("button", name="Save").click()
    expect(main).to_contain_text("has been edited since you read it")
    assert contract.read_text() == "By hand."

    page.get_by_role("link", name="Skills").click()
    page.get_by_role("button", name="New skill…").click()
    page.get_by_label("Name").fill("sql")
    page.get_by_label("Description").fill("For schema changes.")
    page.get_by_role("button", name="Create").click()
    expect(main).to_contain_text("skills/sql/SKILL.md")

    page.get_by_role("link", name="Notes").click()
    page.get_by_label("Search the notes").fill("money")
    note = page.get_by_role("article")
    note.get_by_role("link", name="the retries").click()
    expect(note).to_contain_text("Banks time out.")
    note.get_by_role("link", name="Payments").click()
    expect(note).to_contain_text("<img src=x>")
    assert serious_faults(page) == []
