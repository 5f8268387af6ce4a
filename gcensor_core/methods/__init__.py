"""The table of methods."""

from gcensor_core.base.plugins import PluginTable
from gcensor_core.methods.autogcl import Autogcl
from gcensor_core.methods.base import Method
from gcensor_core.methods.bgrl import Bgrl
from gcensor_core.methods.deepwalk import Deepwalk
from gcensor_core.methods.dgi import Dgi
from gcensor_core.methods.gae import Gae
from gcensor_core.methods.gca import Gca
from gcensor_core.methods.gcensor import Gcensor
from gcensor_core.methods.gcensor_paper import GcensorPaper
from gcensor_core.methods.gmi import Gmi
from gcensor_core.methods.grace import Grace
from gcensor_core.methods.graphsage_unsupervised import GraphsageUnsupervised
from gcensor_core.methods.mlp import Mlp
from gcensor_core.methods.mvgrl import Mvgrl
from gcensor_core.methods.node2vec import Node2vec
from gcensor_core.methods.raw_features import RawFeatures
from gcensor_core.methods.rgcl import Rgcl
from gcensor_core.methods.supervised import Supervised
from gcensor_core.methods.vgae import Vgae

METHODS = PluginTable[type[Method]](
    "method",
    {
        "gcensor": Gcensor,
        "gcensor_paper": GcensorPaper,
        "supervised": Supervised,
        "mlp": Mlp,
        "grace": Grace,
        "gca": Gca,
        "bgrl": Bgrl,
        "mvgrl": Mvgrl,
        "autogcl": Autogcl,
        "rgcl": Rgcl,
        "dgi": Dgi,
        "gmi": Gmi,
        "gae": Gae,
        "vgae": Vgae,
        "graphsage_unsupervised": GraphsageUnsupervised,
        "deepwalk": Deepwalk,
        "node2vec": Node2vec,
        "raw_features": RawFeatures,
    },
    lambda: Method,
)
