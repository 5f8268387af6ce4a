import os
import re

from playwright.sync_api import expect

from browsing import button, link, table

NODES = table(
    "n.csv", [["id", "age", "leak", "label"], *([n, n % 7, n % 2, n % 2] for n in range(40))]
)
EDGES = table("e.csv", [["source", "target"], *([n, (n + 3) % 40] for n in range(40))])
TABLES = [
    ("nodes", "user", "id,age,label\n1,30,x\n2,41,y\n"),
    ("nodes", "item", "id,price\n1,5\n2,7\n"),
    ("edges", "rates", "source,target,<b>stars</b>,date\n1,1,5,2024-01-31\n1,2,3,2024-02-01\n"),
]


def test_a_table_for_each_type_is_uploaded_by_clicks(page):
    page.goto("/#/upload")
    page.get_by_label("Name", exact=True).fill("typed")
    page.get_by_text("One table for each type").click()
    for role, kind, text in TABLES:
        page.get_by_role("button", name=f"Add a table of {role}").click()
        page.get_by_label(f"Type of {role}").last.fill(kind)
        file = {"name": f"{kind}.csv", "mimeType": "text/csv", "buffer": text.encode()}
        page.get_by_label(f"Table of {role}").last.set_input_files(file)
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_text("could be a node of the types")).to_be_visible()
    page.get_by_label("Type of edges").fill("user:rates:item")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("table", name="Node types")).to_contain_text("user2item2")
    expect(page.get_by_role("table", name="Edge columns")).to_contain_text("<b>stars</b>")
    expect(page.get_by_text("Edges are directed")).to_contain_text("2024-01-31 to 2024-02-01")

    link(page, "Correct this upload").click()
    expect(page.get_by_label("Type of edges")).to_have_value("user:rates:item")
    page.get_by_label("ignore_columns").fill("price")
    button(page, "Upload").click()
    expect(page.get_by_role("table", name="Other columns")).to_contain_text("price")
    expect(page.get_by_role("table", name="Node types")).to_contain_text("user2item2")


def choose_files(page, nodes=NODES):
    page.get_by_label("Nodes", exact=True).set_input_files(nodes)
    page.get_by_label("Edges", exact=True).set_input_files(EDGES)


def uploads(page, dataset):
    button(page, "Upload").click()
    expect(page).to_have_title(f"{dataset} · gcensor")


def test_a_dataset_is_corrected_keeps_its_options_and_is_deleted(stack, page):
    name, ignored = page.get_by_label("Name", exact=True), page.get_by_label("ignore_columns")
    page.goto("/#/upload")
    name.fill("weekly")
    choose_files(page)
    uploads(page, "weekly/1")

    link(page, "Correct this upload").click()  # with no file to choose again
    ignored.fill("lake")
    button(page, "Upload").click()
    expect(ignored).to_have_accessible_description(re.compile("no column 'lake'"))
    ignored.fill("leak")
    expect(ignored).not_to_have_attribute("aria-invalid", "true")
    uploads(page, "weekly/2")
    expect(page.get_by_role("table", name="Reading options")).to_contain_text("ignore_columnsleak")

    page.goto("/#/upload")
    name.fill("weekly")
    expect(ignored).to_have_value("leak")
    name.fill("another")
    expect(ignored).to_have_value("")
    name.fill("weekly")
    choose_files(page, NODES | {"buffer": NODES["buffer"] + b"40,1,0,0\r\n"})
    uploads(page, "weekly/3")
    expect(page.get_by_role("table", name="Features")).not_to_contain_text("leak")

    page.go_back()
    ignored.fill("")
    uploads(page, "weekly/4")
    expect(page.get_by_role("table", name="Features")).to_contain_text("leak")

    versions = page.get_by_role("table", name="Versions").get_by_role("link")
    page.once("dialog", lambda question: question.dismiss())
    button(page, "Delete weekly/1").click()
    for gone, left in (("weekly/2", [4, 3, 1]), ("weekly/4", [3, 1])):
        page.once("dialog", lambda question: question.accept())
        button(page, f"Delete {gone}").click()
        expect(versions).to_have_text([f"weekly/{number}" for number in left])
    page.once("dialog", lambda question: question.accept())
    button(page, "Delete the dataset").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Datasets")
    assert stack.http.get("/datasets/weekly").status_code == 404
    assert page.refused == [422]


def test_clearing_the_form_clears_its_errors(page):
    faults = page.locator(".fault:not(:empty), .note.error, [aria-invalid]")
    page.goto("/#/upload?name=nothing")
    for disk_is_full in (False, True):  # an error at a field, and one of the upload as a whole
        page.get_by_label("Name", exact=True).fill("nothing")
        if disk_is_full:
            page.route("**/datasets", lambda route: route.fulfill(status=507), times=1)
        button(page, "Upload").click()
        expect(faults.first).to_be_visible()
        button(page, "Clear the form").click()
        expect(faults).to_have_count(0)
        expect(page.get_by_label("Name", exact=True)).to_have_value("")


def test_a_file_that_changed_after_it_was_chosen_is_asked_for_again(page, tmp_path):
    (nodes := tmp_path / "nodes.csv").write_bytes(NODES["buffer"])
    page.goto("/#/upload?name=edited")
    choose_files(page, nodes)
    page.get_by_label("Nodes", exact=True).evaluate("(input) => input.files[0].text()")
    nodes.write_text("id,label\n1,a\n")
    os.utime(nodes, (0, 1000))
    button(page, "Upload").click()
    expect(page.locator(":focus")).to_have_accessible_description(re.compile("Choose it again"))
