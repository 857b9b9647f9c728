"""Compression. Limits are on memory, or beyond any machine, so no result hangs on speed."""

import json

import api
import numpy as np
import onnx
import pytest
from clips import panned, played
from media import psnr
from onnx_models import Model, photograph, runtime_exits
from PIL import Image
from programs import DAEMON, ROOT, Daemon, run

CLEAN = ROOT / "models/clean.onnx"
VIDEO = ROOT / "models/video.onnx"
LARGE = photograph(256, 160)
SMALL = np.asarray(Image.fromarray(LARGE).resize((128, 80), Image.Resampling.BICUBIC))


def compress(source, target, *options, **keywords):
    return run(DAEMON, "compress", source, target, "--size", "320x180", *options, **keywords)


def figures(source, target, *options):
    return json.loads(compress(source, target, *options, "--json").stdout)


def metadata(path):
    return {entry.key: entry.value for entry in onnx.load(path).metadata_props}


@pytest.mark.parametrize("name", ["residual_blocks_torchscript", "long_skip_torchscript"])
def test_a_model_that_fits_is_written_unchanged(tmp_path, name):
    source, target = ROOT / f"tests/models/{name}.onnx", tmp_path / "same.onnx"
    assert figures(source, target, "--deadline-ms", 1e6)["loss_db"] == 0
    onnx.checker.check_model(target, full_check=True)
    assert (
        np.abs(np.subtract(runtime_exits(target, SMALL), runtime_exits(source, SMALL))).max() <= 1
    )


def test_a_model_too_wide_to_write_out_is_copied_if_it_fits(tmp_path):
    m = Model()
    large = m.node("Resize", "luma", "", m.constant([1, 1, 2, 2]))
    source = m.save(tmp_path / "m.onnx", m.conv(m.conv(large, 1, 17, 1), 17, 1, 1))
    result = figures(source, tmp_path / "same.onnx", "--kernels", "plain", "--deadline-ms", 1e6)
    assert result["after"] == result["before"]
    assert (tmp_path / "same.onnx").read_bytes() == source.read_bytes()


def test_half_storage_halves_the_memory_and_keeps_the_picture(short_folder):
    target = short_folder / "half.onnx"
    result = figures(CLEAN, target, "--memory-mb", 5)
    assert result["before"]["memory_mb"] > 7 and result["after"]["memory_mb"] <= 5
    assert result["exits"] == 5
    assert metadata(target)["credits"] == metadata(CLEAN)["credits"]
    with Daemon(short_folder, "--model", target) as daemon:
        assert api.status(daemon).kernels == "cpu"
        assert np.abs(api.upscale(daemon, SMALL) - runtime_exits(CLEAN, SMALL)[-1]).max() <= 1


def test_a_single_exit_model_is_pruned_and_refitted(tmp_path):
    source, target = tmp_path / "single.onnx", tmp_path / "small.onnx"
    onnx.utils.extract_model(CLEAN, source, ["luma"], ["exit3"])
    # The plain kernels store exactly the channels that there are, and never in half.
    result = figures(source, target, "--kernels", "plain", "--memory-mb", 6)
    assert result["after"]["memory_mb"] <= 6 < result["before"]["memory_mb"]
    assert result["after"]["macs_per_pixel"] < 0.7 * result["before"]["macs_per_pixel"]

    bicubic = np.asarray(Image.fromarray(SMALL).resize((256, 160), Image.Resampling.BICUBIC))
    before, after = (psnr(runtime_exits(path, SMALL)[0], LARGE) for path in (source, target))
    assert after - psnr(bicubic, LARGE) > 0.6 * (before - psnr(bicubic, LARGE))
    assert np.abs(runtime_exits(target, np.full((20, 20), 90))[0] - 90).max() <= 1


def test_channels_that_add_nothing_go_without_loss(tmp_path):
    m = Model()
    edges = m.random.normal(0, 0.3, (8, 1, 3, 3))
    edges -= edges.mean(axis=(2, 3), keepdims=True)  # so that the Relu silences none for good
    stem = np.tile(edges, (4, 1, 1, 1))
    x = m.node("Relu", m.node("Conv", "luma", m.constant(stem), pads=[1] * 4))
    detail = m.node("Mul", m.conv(x, 32, 4), m.constant(0.2))
    source = m.save(tmp_path / "wide.onnx", m.shuffle(m.node("Add", detail, "luma")))
    target = tmp_path / "narrow.onnx"
    result = figures(source, target, "--kernels", "plain", "--memory-mb", 2.2)
    assert result["after"]["macs_per_pixel"] == 9 * 8 + 9 * 8 * 4
    assert psnr(runtime_exits(target, SMALL)[0], runtime_exits(source, SMALL)[0]) > 55


def test_an_impossible_qos_names_the_nearest_and_writes_nothing(tmp_path):
    result = compress(CLEAN, tmp_path / "none.onnx", "--deadline-ms", 0.001, status=1)
    assert "the nearest has 1 exit" in result.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_no_file_is_lost(tmp_path):
    target = tmp_path / "mine.onnx"
    target.write_bytes(CLEAN.read_bytes())
    assert "-y" in compress(CLEAN, target, "--memory-mb", 5, status=1).stderr
    assert "is the input" in compress(target, target, "--memory-mb", 5, "-y", status=1).stderr
    assert "--deadline-ms" in compress(CLEAN, target, status=2).stderr
    assert target.read_bytes() == CLEAN.read_bytes()


def test_qos_in_the_config_compresses_once_and_again_when_it_changes(short_folder):
    config = short_folder / "config.toml"
    options = ("--config", config, "--state-dir", short_folder / "state", "--model", CLEAN)

    def compresses(memory_mb):
        config.write_text(f"[qos]\nwidth = 320\nheight = 180\nmemory_mb = {memory_mb}\n")
        with Daemon(short_folder, *options) as daemon:
            assert api.upscale(daemon, SMALL).shape == LARGE.shape
        return "16 channels in half" in daemon.log.read_text()

    assert compresses(5)
    assert not compresses(5)
    assert compresses(6)


@pytest.mark.parametrize("memory_mb", [6, 3.2])
def test_a_model_with_history_keeps_it(short_folder, memory_mb):
    target = short_folder / "small.onnx"
    result = figures(VIDEO, target, "--memory-mb", memory_mb)
    assert result["before"]["memory_mb"] > 8 and result["after"]["memory_mb"] <= memory_mb
    assert metadata(target)["format_version"] == "2"
    small, large = panned(8, 96, 64, (1.3, 0.7))
    with Daemon(short_folder, "--model", target) as daemon:
        [model] = api.status(daemon).models
        assert model.exits[-1].macs_per_pixel == result["after"]["macs_per_pixel"]
        score = psnr(api.upscale_clip(daemon, small), large)
        assert score > psnr(api.upscale_clip(daemon, small, seeks=range(8)), large) + 0.3
    assert score > psnr(played(VIDEO, small, [1]), large)
