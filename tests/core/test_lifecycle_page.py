import re

from gcensor_core.evaluation import paired
from support import ROOT
from weeks import grown, tables


def test_the_examples_follow_a_model_from_files_to_an_export(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(paired, "DRAWS", 20)
    for week, (accounts, payments) in enumerate([tables(), grown()], 1):
        accounts.to_csv(f"accounts-{week}.csv", index=False)
        payments.to_csv(f"payments-{week}.csv", index=False)
    names, page = {}, (ROOT / "docs/lifecycle.md").read_text()
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert "A node is labelled 'fraud' from" in capsys.readouterr().out
    assert names["report"].drift.level == "none" and names["report"].decision.goal == "recall"
    assert names["comparison"].nodes > 30 and (tmp_path / "bank.gcensor").exists()
