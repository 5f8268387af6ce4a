"""A job's results, which can also be a DataFrame."""

import json
from typing import TYPE_CHECKING

from gcensor_service.base import schemas

if TYPE_CHECKING:
    import pandas as pd


class JobResults(schemas.ComparedResults):
    def to_frame(self) -> "pd.DataFrame":
        """A row for each cell: its grid values, and each test metric's mean and `_std`.

        The job's metric comes first, followed by each baseline's mean of it, as `trees_<metric>`.
        """
        import pandas as pd

        rows = []
        for cell in self.cells:
            row: dict[str, object] = {
                key: json.dumps(value) if isinstance(value, dict | list) else value
                for key, value in cell.params.items()  # as text, so that it can be grouped by
            }
            row |= {"model": cell.model, "state": cell.state, "seeds": len(cell.seeds)}
            if lead := cell.test.get(self.metric):
                row |= {self.metric: lead.mean, f"{self.metric}_std": lead.std}
            for baseline, found in cell.baselines.items():
                if self.metric in found:
                    row[f"{baseline}_{self.metric}"] = found[self.metric].mean
            for name, summary in cell.test.items():
                row |= {name: summary.mean, f"{name}_std": summary.std}
            rows.append(row | {name: summary.mean for name, summary in cell.cost.items()})
        return pd.DataFrame(rows)
