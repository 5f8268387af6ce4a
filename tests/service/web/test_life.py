"""A model's life on the page, from its cut to its deletion. Each test goes on from the last."""

import json
import re
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from browsing import MARKUP, RISKY, assert_fit_a_phone, button, link
from browsing import table as csv_file
from own_data import upload

COLUMN, SUSPECT = "<i>size</i>", "a/b?c#d&e"
CARD = "gcensor.card"
SPEC = {
    "dataset": "lived",
    "method": {"name": "supervised"},
    "split": {"kind": "random", "train": 0.4, "val": 0.3},
    "encoder": {"layers": 1, "hidden": 8},
    "train": {"epochs": 8, "lr": 0.03},
}


def week(count, shift):
    """Every third node is risky, which its size mostly gives away. The first 15 have no label."""
    ids = [SUSPECT, *(f"n{n}" for n in range(1, count))]
    labels = [("fine" if n % 3 else RISKY) * (n >= 15) for n in range(count)]
    nodes = [
        [id, n * 7 % 11 + 7 * (n % 3 == 0) + shift + 0.5, ["red", MARKUP][n % 2], labels[n]]
        for n, id in enumerate(ids)
    ]
    edges = [[ids[n], ids[(n + step) % count]] for n in range(count) for step in (1, 10)]
    tables = [["id", COLUMN, "colour", "label"], *nodes], [["source", "target"], *edges]
    return [csv_file("", rows)["buffer"].decode() for rows in tables]


@pytest.fixture(scope="module", autouse=True)
def job(stack):
    assert upload(stack, "lived", *week(200, 0)).is_success
    made = stack.ended(stack.submit(SPEC))["id"]
    assert upload(stack, "lived", *week(260, 6)).is_success
    return made


def version(stack, number):
    return next(v for v in stack.get("/models/lived")["versions"] if v["version"] == number)


def row(page, model):
    return page.get_by_role("row").filter(has=button(page, f"Delete {model}"))


def confirm(page, name):
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, name).click()


def test_the_verdict_is_told_once_and_alike_on_each_screen(stack, page, job):
    found = version(stack, 1)
    verdict = found["quality"]["verdict"]
    for screen in (f"jobs/{job}", "explain?model=lived/1&node=n20", "models/lived/1"):
        page.goto("/#/nowhere")
        page.goto(f"/#/{screen}")
        expect(page.locator(".verdict")).to_have_attribute("data-finding", verdict["finding"])
        expect(page.get_by_text(verdict["sentence"])).to_have_count(1)
    first = page.get_by_role("list", name="Which columns matter").get_by_role("listitem").first
    expect(first).to_have_text(f"{COLUMN}{found['importance'][0]['importance']:.2f}")


def test_a_cut_is_picked_by_mouse_touch_or_keyboard_and_then_decides_the_label(stack, page):
    def picks(point):
        expect(page.locator(".choosing .figures")).to_contain_text(
            f"Precision{point['precision']:.1%}Recall{point['recall']:.1%}"
        )
        assert float(value.input_value()) == pytest.approx(point["threshold"], rel=1e-7)

    def place(number):
        """Where the curve's point is in the window."""
        return page.locator("polyline.curve").evaluate(
            """(line, i) => {
                const {x, y} = line.points[i].matrixTransform(line.getScreenCTM());
                return {x, y};
            }""",
            number,
        )

    points = stack.get("/models/lived/1/trade-off")["points"]
    page.goto("/#/models/lived/1")
    link(page, "Operating point").click()
    goal, value = page.get_by_label("Goal"), page.get_by_label("Value")
    expect(page.get_by_label("Class to flag")).to_have_value(RISKY)
    page.mouse.click(**place(3))
    picks(points[3])
    touch = page.context.new_cdp_session(page)
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [place(8)]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    picks(points[8])
    page.get_by_label("Point on the curve").press("ArrowRight")
    picks(points[9])

    goal.select_option("share")
    value.fill("0.0001")
    button(page, "Make a version with this cut").click()
    expect(page.locator(".note.error")).to_contain_text("The smallest share is")
    expect(page.get_by_text("will change what “lived” serves")).to_be_visible()
    button(page, "Keep lived/1 as champion").click()
    goal.select_option("recall")
    button(page, "Make a version with this cut").click()
    page.wait_for_url("**/jobs/*")
    stack.ended(page.url.rpartition("/")[2])
    cut = version(stack, 2)["decision"]
    assert (cut["label"], cut["goal"], cut["value"]) == (RISKY, "recall", 0.8)
    assert stack.get("/models/lived")["serving"] == "lived/1"
    recall = "Recall{value:.1%} {low:.1%} to {high:.1%}{count} of {total} "
    expect(page.locator(".rates")).to_contain_text(recall.format(**cut["test"]["recall"]))
    few = page.get_by_role("listitem").filter(has_text="was set on only")
    expect(few.locator("code")).to_have_text("split.val")  # and not in backticks

    link(page, "Open the version").click()
    page.get_by_role("link", name="Operating point").click()
    button(page, "Show the top 15").click()
    ranked = page.get_by_role("table", name="Nodes without a label").get_by_role("link")
    expect(ranked).to_have_text([node["id"] for node in stack.get("/models/lived/2/top")["nodes"]])
    link(page, SUSPECT).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"Node {SUSPECT} is predicted")
    expect(page.locator(".ruling")).to_contain_text(f"A cut decides the label: {RISKY} needs")


def test_a_newer_dataset_shows_its_drift_and_its_score_stands_apart(stack, page):
    page.goto("/#/models/lived/2")
    link(page, "Newer data").click()
    expect(page.get_by_label("Dataset", exact=True)).to_have_value("lived/2")
    button(page, "Apply").click()
    page.wait_for_url("**/jobs/*")
    stack.ended(page.url.rpartition("/")[2])
    drift = version(stack, 3)["drift"]
    expect(page.get_by_text(drift["verdict"])).to_be_visible()
    expect(page.locator(".drift h3 bdi")).to_have_text([c["column"] for c in drift["columns"]])
    expect(page.get_by_role("region", name=COLUMN)).to_contain_text("large")
    expect(page.get_by_role("region", name="colour")).to_contain_text(f"{MARKUP}50% → 50%")

    page.goto("/#/models/lived/1")
    expect(row(page, "lived/3")).to_contain_text(re.compile("Applied to lived/2.*other test"))
    expect(row(page, "lived/2")).to_contain_text(re.compile("Given a cut.*from lived/1"))
    second = version(stack, 2)
    expect(row(page, "lived/2")).to_contain_text(f"{second['test'][second['metric']]:.1%}")


def test_a_comparison_has_its_intervals_and_promotes(stack, page):
    page.goto("/#/models/lived")
    link(page, "Compare lived/3 with lived/1").click()
    found = stack.get("/comparisons", models="lived/1,lived/3")
    expect(page.locator(".finding")).to_have_text(found["verdict"])
    expect(page.locator(".figures")).to_contain_text(f"Nodes judged{found['nodes']}")
    expect(page.locator(".around-zero")).to_have_count(len(found["metrics"]))
    expect(page.get_by_role("row", name=f"Recall of {RISKY}")).to_be_visible()
    expect(page.get_by_role("row", name="decision.threshold")).to_be_visible()
    button(page, "Promote lived/3").click()
    expect(page.get_by_text("lived/3 is the champion")).to_be_visible()
    assert stack.get("/models/lived")["serving"] == "lived/3"


def test_no_screen_of_a_model_is_wider_than_a_phone(page):
    screens = {
        "models/lived/3": ".importance",
        "models/lived/3?view=cut": ".trade-off",
        "models/lived/3?view=data": ".drift",
        "compare?champion=lived/1&challenger=lived/3": ".around-zero",
        "storage": ".usage",
    }
    assert_fit_a_phone(page, screens)


def test_a_version_is_exported_and_offered_for_scoring_with_reasons(page):
    page.goto("/#/models/lived/2")
    with page.expect_download() as saved:
        button(page, "Export").click()
    assert saved.value.suggested_filename == "lived-2.gcensor"
    assert "manifest.json" in ZipFile(saved.value.path()).namelist()
    link(page, "Score all nodes").click()
    page.get_by_label("Reasons").select_option("Include them")
    page.route("**/batch", lambda route: route.fulfill(status=409, json={"detail": "Not now."}))
    with page.expect_request("**/models/lived%2F2/batch") as asked:
        button(page, "Score").click()
    assert asked.value.post_data_json["reasons"] is True


def test_a_card_without_a_verdict_gets_no_judgement(stack, page):
    card = json.loads(stack.mlflow.get_model_version("lived", "1").tags[CARD])
    del card["quality"]["verdict"]
    stack.mlflow.set_model_version_tag("lived", "1", CARD, json.dumps(card))
    page.goto("/#/models/lived/1")
    expect(page.get_by_text("on the Explain screen carry one")).to_be_visible()
    expect(page.locator(".verdict")).to_have_count(0)


def test_storage_lists_the_largest_model_first(stack, page):
    page.goto("/#/storage")
    first = page.get_by_role("table", name="Models").locator("tbody tr").first
    largest = stack.get("/storage")["models"][0]
    expect(first.get_by_role("link").first).to_have_text(largest["name"])
    number, unit = first.locator(".measured").inner_text().split()
    shown = float(number) * {"kB": 1e3, "MB": 1e6}[unit]
    assert shown == pytest.approx(largest["bytes"], rel=0.05)


def test_deleting_asks_first_says_what_protects_and_leaves_no_dead_link(stack, page, job):
    page.goto("/#/models/lived")
    button(page, "Delete lived/1").click()  # a dialog that nobody handles is dismissed
    confirm(page, "Delete lived/3")
    expect(page.get_by_role("alert")).to_contain_text("lived/3 has the alias")
    assert len(stack.get("/models/lived")["versions"]) == 3
    confirm(page, "Delete lived/1")
    expect(row(page, "lived/2")).to_contain_text("from lived/1")
    expect(link(page, "lived/1")).to_have_count(0)
    page.goto(f"/#/jobs/{job}")
    expect(page.get_by_role("table", name="Results")).to_contain_text("lived/1, deleted")

    stack.mlflow.set_model_version_tag("lived", "3", CARD, "{")  # so the whole name is unreadable
    page.goto("/#/models")
    expect(page.get_by_role("list", name="Cannot be read")).to_contain_text("lived/3 cannot be")
    confirm(page, "Delete lived/3")
    confirm(page, "Remove the alias champion")
    link(page, "lived").click()
    confirm(page, "Delete lived/3")
    expect(page.get_by_role("list", name="Cannot be read")).to_have_count(0)

    button(page, "Promote lived/2").click()
    confirm(page, "Remove the alias champion")
    expect(button(page, "Promote lived/2")).to_be_visible()
    confirm(page, "Delete the model")
    expect(page.get_by_role("heading", level=1)).to_have_text("Models")
    assert stack.http.get("/models/lived").status_code == 404
