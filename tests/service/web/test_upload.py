from playwright.sync_api import expect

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
