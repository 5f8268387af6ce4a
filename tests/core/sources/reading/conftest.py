import pytest

from gcensor_core.base.errors import InputError
from gcensor_core.sources.reading import read_graph

NODES = "id,size,label\na,1.5,x\nb,2.5,y\nc,4,x\nd,8,y\n"
EDGES = "source,target\na,b\nb,c\nc,d\n"


@pytest.fixture
def read(tmp_path):
    """Reads texts or bytes as uploads: from scratch files, under other names."""

    def read(nodes=NODES, edges=EDGES, graph=None, **options):
        given = {"nodes": nodes, "edges": edges} if graph is None else {"graph": graph}
        for field, content in given.items():
            data = content.encode() if isinstance(content, str) else content
            (tmp_path / f"scratch-{field}").write_bytes(data)
        paths = {field: tmp_path / f"scratch-{field}" for field in given}
        return read_graph(**paths, names={field: f"my {field}" for field in given}, **options)

    return read


@pytest.fixture
def refusal(read):
    def refusal(*files, **options):
        with pytest.raises(InputError) as caught:
            read(*files, **options)
        assert "scratch" not in str(caught.value)
        return caught.value

    return refusal


@pytest.fixture
def column(read):
    """Reads one feature column from its cells. Gives its kind, its values and the warnings."""

    def column(cells, name="value", delimiter="\t", **options):
        rows = [["id", name, "label"], *([f"n{i}", c, "xy"[i % 2]] for i, c in enumerate(cells))]
        nodes = "\n".join(map(delimiter.join, rows))
        graph, profile = read(nodes, "source,target\nn0,n1\n", **options)
        warnings = " ".join(profile.warnings)
        if profile.left_out:
            return profile.left_out[0].reason, None, warnings
        return profile.feature_columns[0].kind, graph.table[name].to_pylist(), warnings

    return column
