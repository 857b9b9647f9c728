"""Other people's models: those that must run, and those that must be refused."""

import json
import shutil

import api
import numpy as np
import onnx
import pytest
from onnx_models import Model, photograph, runtime_exits
from programs import DAEMON, ROOT, Daemon, run

EXPORTED = ROOT / "tests/models"


def every_operator(path):
    m = Model()
    centred = m.node("Sub", "luma", m.constant(0.5))
    wide = m.node("LeakyRelu", m.conv(centred, 1, 64, 1), alpha=0.3)
    x = m.node("Mul", m.per_channel(12, -1.5, 1.5), m.conv(wide, 64, 12, auto_pad="SAME_UPPER"))
    x = m.node("PRelu", m.node("Sub", "luma", x), m.per_channel(12, -0.5, 1))
    x = m.node("Identity", m.node("Sub", m.per_channel(12, 0, 0.5), x))
    large = m.shuffle(x, "DCR")
    nearest = m.node("Resize", "luma", "", m.constant([1, 1, 2, 2]))
    large = m.node("Clip", m.node("Add", nearest, large), "", m.constant(0.8))
    first = m.node("Add", m.conv(large, 3, 1, 5), m.node("Mul", nearest, m.constant(0.5)))
    return m.save(path, nearest, first)


@pytest.mark.parametrize("family", ["cpu", "gpu", "plain"])
def test_every_family_runs_them_as_onnx_runtime_does(short_folder, family):
    files = [*sorted(EXPORTED.glob("*.onnx")), every_operator(short_folder / "operators.onnx")]
    assert len(files) == 5
    options = [f"--model={file.stem}={file}" for file in files]
    with Daemon(short_folder, "--kernels", family, *options) as daemon:
        status = api.status(daemon)
        assert (status.kernels, status.kernels_note) == (family, "")
        assert not status.models[0].exits[0].HasField("psnr_db")
        for file in files:
            luma = photograph(24, 20) if "dynamo" in file.stem else photograph(45, 23)
            for exit, expected in enumerate(runtime_exits(file, luma), 1):
                assert expected.std() > 2  # or the comparison would show nothing
                picture = api.upscale(daemon, luma, model=file.stem, exit=exit)
                assert np.abs(picture - expected).max() <= 1, file.stem
        other_size = api.upscale(daemon, photograph(31, 7), model="long_skip_dynamo")
        assert other_size.shape == (14, 62)


def test_pad_and_resize_may_name_their_axes(short_folder):
    m = Model()
    margins, axes = m.constant([1] * 4, np.int64), m.constant([-2, -1], np.int64)
    x = m.conv(m.node("Pad", "luma", margins, "", axes, mode="edge"), 1, 4, pads=[0] * 4)
    nearest = m.node("Resize", "luma", "", m.constant([2, 2]), axes=[2, 3])
    file = m.save(short_folder / "m.onnx", m.node("Sub", nearest, m.shuffle(x)), opset=18)
    luma = photograph(21, 9)
    with Daemon(short_folder, "--model", file) as daemon:
        assert np.abs(api.upscale(daemon, luma) - runtime_exits(file, luma)[0]).max() <= 1


def refusal(path):
    lines = run(DAEMON, "bench", "--size", "8x8", "--model", path, status=1).stderr.splitlines()
    assert len(lines) == 1 and str(path) in lines[0]
    return lines[0]


def test_all_that_is_unsupported_is_listed(tmp_path):
    m = Model()
    strided = m.conv("luma", 1, 4, strides=[2, 2])
    branches = [m.conv("luma", 1, 4, 7), m.conv("luma", 1, 65), m.conv("luma", 1, 4, pads=[0] * 4)]
    end = m.node("Max", m.node("Softplus", m.node("Relu", strided)), *branches)
    message = refusal(m.save(tmp_path / "m.onnx", end))
    for obstacle in ("stride", "Softplus", "Max", "1x1, 3x3 or 5x5", "64 channels", "padding"):
        assert obstacle in message
    assert "Relu" not in message


def test_further_inputs_must_be_the_moved_pictures(tmp_path):
    m = Model()
    m.further_inputs = ["depth"]
    message = refusal(m.save(tmp_path / "m.onnx", m.shuffle(m.conv("depth", 1, 4))))
    assert "an input besides the picture, moved_input and moved_output" in message


def test_a_small_file_cannot_ask_for_endless_channels(tmp_path):
    m, x = Model(), "luma"
    for _ in range(12):
        x = m.node("SpaceToDepth", m.node("Resize", x, "", m.constant([1, 1, 2, 2])), blocksize=2)
    m.node("Concat", *["luma"] * 17, axis=1)
    for _ in range(100):
        m.node("Concat", *["luma"] * 16, axis=1)
    message = refusal(m.save(tmp_path / "m.onnx", x))
    for obstacle in ("too many channels", "more than 16 tensors", "1,024 layers"):
        assert obstacle in message


def test_a_concatenation_that_must_be_copied_is_paid_for(tmp_path):
    def macs(parts):
        m = Model()
        joined = m.node("Concat", *[m.conv("luma", 1, 4, 1)] * parts, axis=1)
        path = m.save(tmp_path / "m.onnx", m.shuffle(m.conv(joined, 4 * parts, 4, 1)))
        flags = ("--size=8x8", "--seconds=0", "--kernels=plain", "--json", "--model", path)
        return json.loads(run(DAEMON, "bench", *flags).stdout)["macs_per_pixel"]

    assert (macs(3), macs(4)) == (4 + 12 * 4, 4 + 12 * 12 + 16 * 4)


def test_an_rgb_model_is_refused(tmp_path):
    m = Model(input_channels=3)
    assert "RGB" in refusal(m.save(tmp_path / "m.onnx", m.shuffle(m.conv("luma", 3, 12))))


def test_a_model_that_does_not_double_is_refused(tmp_path):
    m = Model()
    assert "twice" in refusal(m.save(tmp_path / "m.onnx", m.conv("luma", 1, 1)))


def test_outputs_in_the_wrong_order_are_refused(tmp_path):
    m = Model()
    x = m.conv("luma", 1, 4)
    path = m.save(tmp_path / "m.onnx", m.shuffle(m.conv(x, 4, 4)), m.shuffle(m.conv("luma", 1, 4)))
    assert "cheapest first" in refusal(path)


def test_a_later_format_of_our_own_is_refused_but_not_another_producers_version(tmp_path):
    m = Model()
    path = m.save(tmp_path / "m.onnx", m.shuffle(m.conv("luma", 1, 4)))
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"format_version": "3"})
    onnx.save(model, path)
    assert (
        "frame, exit 1" in run(DAEMON, "bench", "--size=8x8", "--seconds=0", "--model", path).stdout
    )
    model.producer_name = "ebbscale"
    onnx.save(model, path)
    assert "a later ebbscale" in refusal(path)


def test_broken_files_are_refused(tmp_path):
    path = tmp_path / "m.onnx"
    assert "No such file" in refusal(path)
    for content in (b"", b"not a model", (ROOT / "models/video.onnx").read_bytes()[:5000]):
        path.write_bytes(content)
        assert "damaged" in refusal(path)
    m = Model()
    weights = m.constant(np.full((4, 1, 1, 1), np.nan))
    assert "not a number" in refusal(m.save(path, m.shuffle(m.node("Conv", "luma", weights))))


def test_the_limits_are_named(tmp_path):
    path = tmp_path / "m.onnx"
    m, x = Model(), "luma"
    for _ in range(257):
        x = m.node("Relu", x)
    assert "256 nodes" in refusal(m.save(path, x))
    with path.open("wb") as file:
        file.truncate(65 << 20)
    assert "64 MB" in refusal(path)


def test_external_weights_come_only_from_the_models_own_folder(tmp_path):
    name = "long_skip_dynamo.onnx"
    shutil.copy(EXPORTED / f"{name}.data", tmp_path)
    path = tmp_path / "model" / name
    path.parent.mkdir()
    shutil.copy(EXPORTED / name, path)
    assert "is missing" in refusal(path)

    model = onnx.load(path, load_external_data=False)
    for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
        if entry.key == "location":
            entry.value = f"../{name}.data"
    path.write_bytes(model.SerializeToString())
    assert "outside the model's folder" in refusal(path)
