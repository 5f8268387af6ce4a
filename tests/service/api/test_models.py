import pytest

from live import refusal, until

pytestmark = pytest.mark.usefixtures("study")


def test_each_cell_is_a_version_with_its_best_seed_by_validation(stack, study):
    model = stack.get("/models/study")
    assert model in stack.get("/models")["models"]
    for version, cell in zip(model["versions"], study["cells"], strict=True):
        best = cell["seeds"].index(version["seed"])
        assert (version["model"], version["job"]) == (cell["model"], study["id"])
        assert version["val"]["accuracy"] == max(cell["val"]["accuracy"]["values"])
        assert version["test"]["accuracy"] == cell["test"]["accuracy"]["values"][best]


def test_a_version_shows_the_quality_of_its_explanations(stack):
    ours, supervised, mlp = stack.get("/models/study")["versions"]
    quality = ours["quality"]
    assert list(quality["faithfulness"]["rankings"]) == ["probability", "gradient", "random"]
    assert quality["scorer"]["kept"] == [ours["test"]["kept"]]
    assert quality["edge_auc"]["probability"] == ours["test"]["edge_auc"]
    assert supervised["quality"]["scorer"] is mlp["quality"]["faithfulness"] is None


def test_a_bare_name_serves_the_champion_and_else_the_best_cell(stack, study):
    def served(model):
        return stack.get("/predict/0", model=model)["model"]

    best = max(study["cells"], key=lambda cell: cell["val"]["accuracy"]["mean"])["model"]
    assert served("study") == best != "study/3"
    promoted = stack.http.put("/models/study/aliases/champion", json={"version": 3}).json()
    assert promoted["versions"][2]["aliases"] == ["champion"]
    assert promoted["serving"] == served("study") == served("study@champion") == "study/3"
    stack.mlflow.delete_registered_model_alias("study", "champion")  # as the MLflow UI does
    until(lambda: served("study") == best, 10)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("stduy", "Did you mean 'study'?"),
        ("study/9", "It has: 1, 2, 3."),
        ("study/", "has no version"),
        ("study@best", "PUT /models/study/aliases"),
        ("x' OR name LIKE '%", "There is no model"),
        ("", "There is no model"),
    ],
)
def test_an_unknown_model_names_the_choices(stack, model, message):
    detail = refusal(stack.http.get("/predict/0", params={"model": model}), 404)
    assert detail.startswith("model: ")
    assert message in detail


@pytest.mark.parametrize(
    ("path", "version", "status", "field"),
    [
        ("nope/aliases/champion", 1, 404, "model"),
        ("study/aliases/champion", 9, 404, "version"),
        ("study/aliases/champion", "new", 422, "version"),
        ("study/aliases/Latest", 1, 422, "alias"),
        ("study/aliases/v2", 1, 422, "alias"),
        ("study/aliases/a b", 1, 422, "alias"),
    ],
)
def test_a_bad_promotion_is_refused(stack, path, version, status, field):
    response = stack.http.put(f"/models/{path}", json={"version": version})
    assert refusal(response, status).startswith(f"{field}: ")


def test_other_peoples_models_in_the_registry_are_not_ours(stack):
    stack.mlflow.create_registered_model("foreign")
    ours = stack.mlflow.get_model_version("study", "1")
    stack.mlflow.create_model_version("foreign", ours.source, model_id=ours.source.split("/")[1])
    assert "foreign" not in [model["name"] for model in stack.get("/models")["models"]]
    assert "no model 'foreign'" in refusal(stack.http.get("/models/foreign"), 404)
