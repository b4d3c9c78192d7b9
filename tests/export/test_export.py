import numpy as np
import onnx
import pytest
import torch
from synthetic import articles

from newszoo.export import to_onnx
from newszoo.export.shrink import shrink_tables
from newszoo.export.verify import ExportError
from newszoo.export.write import load_network, verified_graphs
from newszoo.graph import argument, constant, op, to_model
from newszoo.runtime import open_session
from newszoo.text.codepoints import encode


def test_a_full_precision_export_follows_torch_at_any_batch_and_padding(model, tmp_path):
    session = open_session(to_onnx(model.checkpoint.folder, tmp_path / "full.onnx", shrink=False))
    network, rng = load_network(model.checkpoint.folder, model.manifest), np.random.default_rng(0)
    # Mixed topics leave the first stage unsure, so that the second is asked too.
    rows = articles(30, 2) + [{"title": "足球银行", "body": "rocket"}] * 5
    for size in (1, 2, 7, 35):
        chosen = rng.permutation(rows)[:size]
        feed = {key: encode([row[key] for row in chosen]) for key in ("title", "body")}
        padded = {key: np.pad(array, ((0, 0), (0, rng.integers(3000)))) for key, array in feed.items()}
        assert np.abs(session.run(None, padded)[0] - network.answer(feed)).max() < 1e-4


def test_the_second_stage_changes_only_unsure_rows(trained):
    model = trained("esim")
    network = load_network(model.checkpoint.folder, model.manifest)
    feed = {"title": encode(["足球联赛冠军球队决赛", "足球银行"]), "body": encode(["", ""])}
    both, network.esim = network.answer(feed), None
    assert [np.array_equal(*pair) for pair in zip(both, network.answer(feed), strict=True)] == [True, False]


def test_a_graph_that_differs_from_its_network_is_refused(fast):
    network = load_network(fast.checkpoint.folder, fast.manifest)
    graphs = network.graphs()
    network.graphs = lambda: graphs
    with torch.no_grad():
        network.ngram.bias[:, 0] += 0.01
    with pytest.raises(ExportError, match="differs from the network"):
        verified_graphs(network, articles(20))


@pytest.mark.parametrize("weighted", [False, True])
def test_shrinking_keeps_small_rows_as_exact_as_large_ones(weighted):
    rng = np.random.default_rng(0)
    table = (rng.normal(size=(3000, 16)) * 10 ** rng.uniform(-3, 1, (3000, 1))).astype(np.float32)
    rows = argument("rows", np.int32, ["batch", 1])
    result = op.Gather(constant(table), rows)
    result = op.MatMul(op.Unsqueeze(rows.to(np.float32) * 0 + 1, [1]), result) if weighted else result
    full = to_model([rows], {"out": (result, ["batch", 1, 16])})
    small = shrink_tables(full)
    onnx.checker.check_model(small, full_check=True)
    found = open_session(small.SerializeToString()).run(None, {"rows": np.arange(3000, dtype=np.int32)[:, None]})[0]
    assert (np.abs(found[:, 0] - table).max(axis=1) <= np.abs(table).max(axis=1) / 200).all()
    assert small.ByteSize() < 0.3 * full.ByteSize()
