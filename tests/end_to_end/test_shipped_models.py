import api
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx_models import photograph, runtime_exits
from programs import ROOT

pytestmark = pytest.mark.parametrize("model", ["video", "clean"])
MACS = {
    "clean": [400 + 576 + depth * 2304 for depth in (0, 1, 2, 5, 10)],
    # Motion and warp, the stem, the trunk, and the head.
    "video": [
        100 + 2 * 144 + 244,
        175 + 560 + 288 + 280,
        175 + 560 + 3 * 576 + 288 + 280,
        175 + 1120 + 4 * 2304 + 820,
        175 + 1120 + 9 * 2304 + 1152 + 676,
    ],
}


def every_exit(daemon, model, luma, **fields):
    return [api.upscale(daemon, luma, model=model, exit=n, **fields) for n in range(1, 6)]


@pytest.mark.parametrize("size", [(131, 67), (1, 1), (3, 41), (40, 8)])
@pytest.mark.parametrize("bit_depth", [8, 10])
def test_every_exit_is_within_a_code_of_onnx_runtime(daemon, model, size, bit_depth):
    luma = photograph(*size) if bit_depth == 8 else photograph(*size).astype(np.uint16) * 4 + 1
    expected = runtime_exits(ROOT / f"models/{model}.onnx", luma, 2**bit_depth - 1)
    pictures = every_exit(daemon, model, luma, bit_depth=bit_depth)
    assert np.abs(np.subtract(pictures, expected)).max() <= 1


@pytest.mark.parametrize("level", [0, 16, 128, 235, 255])
def test_flat_stays_flat_up_to_the_border(daemon, model, level):
    assert np.unique(every_exit(daemon, model, np.full((33, 47), level, np.uint8))) == [level]


def test_a_change_of_exit_does_not_flash(daemon, model):
    assert np.ptp(np.mean(every_exit(daemon, model, photograph(400, 180)), axis=(1, 2))) < 0.2


def test_each_exit_costs_more_and_scores_better_within_its_budget(daemon, model):
    [exits] = [info.exits for info in api.status(daemon).models if info.name == model]
    macs = [info.macs_per_pixel for info in exits]
    budgets = {"video": [700, 1400, 3300, 11500, 24500], "clean": [1100, 3300, 5600, 12600, 24500]}
    assert macs == MACS[model] and np.all(np.less_equal(macs, budgets[model]))
    assert np.all(np.diff([info.psnr_db for info in exits]) > 0)


def test_activations_suit_half_precision(model):
    file = onnx.load(ROOT / f"models/{model}.onnx")
    names = [node.output[0] for node in file.graph.node if node.op_type == "Conv"]
    file.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    session, random = (
        onnxruntime.InferenceSession(file.SerializeToString()),
        np.random.default_rng(1),
    )
    sides = {each.name: 128 if each.name == "moved_output" else 64 for each in session.get_inputs()}
    harshest = {
        name: random.integers(2, size=(1, 1, n, n)).astype("f") for name, n in sides.items()
    }
    values = session.run(names, harshest)
    assert max(np.abs(tensor).max() for tensor in values) < np.finfo(np.float16).max / 100


def test_the_file_carries_its_terms(model):
    file = onnx.load(ROOT / f"models/{model}.onnx", load_external_data=False)
    metadata = {entry.key: entry.value for entry in file.metadata_props}
    assert metadata["format_version"] == {"clean": "1", "video": "2"}[model]
    assert metadata["license"] == "CC-BY-SA-4.0"
    both = (ROOT / "models/CREDITS.txt").read_text()
    assert metadata["credits"] == {"clean": both.split("\n\n")[0] + "\n", "video": both}[model]
