from own_data import EDGES, NODES, upload


def test_try_it_out_uploads_once_files_are_picked_and_clears_no_option(page, stack):
    upload(stack, "tried", ignore_columns="colour")
    page.goto("/docs")
    page.get_by_text("Upload Dataset", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.locator("tr[data-property-name=name] input").fill("tried")
    for role, content in {"nodes": NODES + "late,1,red,low\n", "edges": EDGES}.items():
        file = {"name": f"{role}.csv", "mimeType": "text/csv", "buffer": content.encode()}
        page.locator(f"tr[data-property-name={role}] input[type=file]").set_input_files(file)
    with page.expect_response("**/datasets") as answered:
        page.get_by_role("button", name="Execute").click()
    found = answered.value.json()
    assert answered.value.status == 201, found
    assert (found["dataset"], found["options"]) == ("tried/2", {"ignore_columns": "colour"})
