"""A dataset full of awkward names, and ways to find things on the web page."""

import csv
import io
from itertools import combinations

from playwright.sync_api import expect

MARKUP, RISKY = '<img src=x onerror="alert(1)">', "<b>bold</b> & co"
CLASSES = ["-1", "2", RISKY, *"abcdefg"]  # ten, and JavaScript would put "2" first
IDS = [MARKUP, "..", "a/b?c#d&e", *(f"n{number}" for number in range(3, 100))]
CROWD = [f"crowd{number}" for number in range(70)]  # unlabelled, and all joined to each other


def table(name, rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return {"name": name, "mimeType": "text/csv", "buffer": text.getvalue().encode()}


NODES = table(
    "nodes.csv",
    [["id", "<i>size</i>", "weight", "label"]]
    + [
        [id, row % 10 + row % 3 / 4, row * 7 % 13, CLASSES[(row + 2) % 10] if row < 100 else ""]
        for row, id in enumerate([*IDS, *CROWD, "alone"])
    ],
)
EDGES = table(
    "edges.csv",
    [["source", "target", "type", "<i>sum</i>"], [MARKUP, CROWD[0], "knows", ""]]
    + [[*pair, "knows", ""] for pair in combinations(CROWD, 2)]
    + [
        [IDS[row], IDS[(row + step) % 100], "<u>pays", row % 7 + 0.5]
        for row in range(100)
        for step in (1, 10)
    ]
    + [["n21", "n20", "knows", 12]],
)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def assert_fit_a_phone(page, screens):
    """`screens` maps each address to a selector of the last part that it draws."""
    page.set_viewport_size({"width": 360, "height": 700})
    for screen, last in screens.items():
        page.goto(f"/#/{screen}")
        expect(page.locator(last).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, screen
