"""The table of methods."""

from gcensor_core.methods.base import Method
from gcensor_core.methods.gcensor import Gcensor
from gcensor_core.methods.gcensor_paper import GcensorPaper
from gcensor_core.methods.mlp import Mlp
from gcensor_core.methods.supervised import Supervised

METHODS: dict[str, type[Method]] = {
    "gcensor": Gcensor,
    "gcensor_paper": GcensorPaper,
    "supervised": Supervised,
    "mlp": Mlp,
}
