"""All that there is to say of a version that was applied to a newer graph, or given a cut."""

from gcensor_core.answers.version import VersionReport
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.splits import rows_in
from gcensor_core.serving.deciding import operating_point
from gcensor_core.serving.drift import measure_drift
from gcensor_core.serving.loaded import LoadedModel


def report_version(model: LoadedModel) -> VersionReport:
    bundle, decision = model.bundle, operating_point(model)
    tested, warnings = len(rows_in(bundle.split, "test")), list(model.graph_warnings)
    if not tested:
        cause = "No node has a label"
        if (model.graph.y != UNLABELLED).any():
            cause = "The model trained or validated on every labelled node"
        warnings.append(f"{cause}, so there are no metrics. Label some new nodes to get them.")
    warnings += [bundle.unmet_goal] if bundle.unmet_goal else []
    return VersionReport(
        test=model.evaluate("test"),
        test_nodes=tested,
        drift=measure_drift(model),
        decision=decision,
        warnings=warnings + (decision.warnings if decision else []),
    )
