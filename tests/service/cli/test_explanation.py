from gcensor_core.answers.pictures.details import ends
from gcensor_service.cli.explanation import show_explanation
from payments import HUB, trained


def test_reasons_lead_and_a_what_if_is_marked(capsys):
    answer = trained().explain(HUB, remove_edges=[(HUB, "a1")], reasons=True)
    show_explanation(answer, "bank/1")
    text = capsys.readouterr().out
    assert text.startswith(answer.reasons.summary) and f"What-if: node {HUB} (" in text
    assert f"The real prediction is {answer.what_if.real.label}" in text
    assert "Edges removed: " in text and f"log-odds of {answer.effect_class} fall" in text
    first = answer.reasons.columns[0]
    row = next(line for line in text.splitlines() if f"{first.contribution:+.3f}" in line)
    assert first.column in row and text.index("Counterfactual: ") < text.index("effect")


def test_a_hub_has_its_real_degree_and_its_largest_effects(capsys):
    predictor = trained(train__fanout=4)
    whole, degree = predictor.explain(HUB), predictor.graph.indptr[1]
    largest = sorted(whole.edges, key=lambda edge: -abs(edge.effect))[:10]
    for answer, most in ((predictor.explain(HUB, top=2), None), (whole, 2)):
        show_explanation(answer, "bank/1", most=most)
        text = capsys.readouterr().out
        assert f"It has {degree} neighbours, of which the table has " in text and degree > 4
        assert all(text.count(f" {ends(edge)} ") == 1 for edge in largest if edge.effect)
        assert "what-if" not in text.lower()
