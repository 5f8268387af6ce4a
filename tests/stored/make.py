"""Store a small database, dataset and bundle as this version does, with what they answer.

    python tests/stored/make.py FOLDER

Add a folder whenever a format's version rises. Never change or remove an earlier one.
"""

import io
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import own_data
from gcensor_core import Predictor, Spec, fit
from gcensor_core.sources.options import ReadOptions
from gcensor_service.api.services import Services
from gcensor_service.base.schemas import Details
from gcensor_service.base.settings import Settings
from gcensor_service.storage.database import now
from gcensor_service.storage.storage import details_key

home = Path(sys.argv[1]).resolve()
api = Services(Settings(home=home, autoscaling=True))
tables = {"nodes": own_data.NODES, "edges": own_data.EDGES}
files = {role: (f"{role}.csv", io.BytesIO(text.encode())) for role, text in tables.items()}
api.datasets.add("accounts", files, ReadOptions())
spec = Spec(dataset="accounts", encoder={"hidden": 4}, train={"epochs": 30})
cancelled, finished = (api.jobs.submit(spec, key).id for key in ("one", None))
api.jobs.cancel(cancelled)
api.database.change(finished, state="succeeded", seeds_done=1, finished_at=now())

graph = api.datasets.open("accounts")[1]
bundle = fit(spec, graph, lambda epoch: epoch.checkpoint().save(home / "checkpoint.safetensors"))
bundle.save(home / "storage/bundles" / finished / "cell0-seed0")
predictor = Predictor(bundle, graph)
details = Details(importance=predictor.importance())
api.storage.put(details_key(finished, "cell0-seed0"), "details", details)
expected = {
    "jobs": [api.jobs.get(job).model_dump(mode="json") for job in (cancelled, finished)],
    "dataset": api.datasets.get("accounts").model_dump(mode="json"),
    "predictions": {
        p.node: p.probabilities for p in predictor.predict(own_data.AWKWARD).predictions
    },
    "edges": {f"{e.source} {e.target}": e.probability for e in predictor.explain("Zoë").edges},
}
(home / "expected.json").write_text(json.dumps(expected, indent=1))
for lock in home.glob("*.lock"):
    lock.unlink()
