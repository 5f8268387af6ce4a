"""The Models screens, tokens, and the width of the screens that show a model."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from browsing import MARKUP, assert_fit_a_phone, button, link
from explaining import (
    MODEL,
    WITHOUT_SCORER,
    saved,
)

pytestmark = pytest.mark.usefixtures("drawn_models")


def test_no_screen_is_wider_than_a_phone(page):
    screens = {
        "explain?" + urlencode({"model": MODEL, "node": MARKUP}): ".edges td",
        f"explain?model={MODEL}": ".suggestions",
        "models/drawn": ".chart",
    }
    assert_fit_a_phone(page, screens)


def test_tokens_empty_lists_and_promotion(stack, page, guarded):
    def give(token):
        page.get_by_role("dialog").get_by_label("Token").fill(token)
        page.keyboard.press("Enter")

    page.goto(f"{guarded}/#/jobs")
    give("may-not")
    expect(page.get_by_role("dialog")).to_contain_text("That token is wrong")
    give("may-read")
    expect(page.locator(".empty")).to_contain_text("No jobs yet")
    link(page, "Datasets").click()
    expect(page.locator(".empty")).to_contain_text("Upload a dataset")
    page.goto(f"{guarded}/#/explain?model={MODEL}&node=n7")
    page.reload()
    assert "<svg" in saved(page, "SVG") and "may-" not in page.url

    link(page, "Models").click()
    link(page, "drawn").click()
    expect(page.get_by_text("from a job that has been deleted")).to_be_visible()
    button(page, f"Promote {WITHOUT_SCORER}").click()
    expect(page.get_by_role("alert")).to_contain_text("Your token may only read")
    button(page, "Token").click()
    give("may-write")
    button(page, f"Promote {WITHOUT_SCORER}").click()
    expect(page.get_by_role("row").filter(has_text="servingchampion")).to_contain_text(
        WITHOUT_SCORER
    )
    assert stack.get("/models/drawn")["serving"] == WITHOUT_SCORER


def test_a_phone_shows_scores_and_promote_and_the_heading_follows_a_rollback(stack, page):
    def hidden_width(name):
        scroller = page.get_by_role("group", name=name)
        return scroller.evaluate("(e) => e.scrollWidth - e.clientWidth")

    assert stack.http.put("/models/drawn/aliases/champion", json={"version": 2}).is_success
    page.set_viewport_size({"width": 390, "height": 800})
    link(page, "Models").click()
    assert hidden_width("Models") == 0
    link(page, "drawn").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(WITHOUT_SCORER)
    assert hidden_width("Versions") == hidden_width("Predictions") == 0
    button(page, f"Promote {MODEL}").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MODEL)
    expect(link(page, "Explain a node")).to_have_attribute("href", f"#/explain?model={MODEL}")
