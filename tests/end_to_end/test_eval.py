"""`ebbscale eval` on pictures, against scores worked out here with Pillow."""

import json

import numpy as np
import pytest
from media import psnr
from PIL import Image
from programs import SAMPLES
from similarity import ssim


def bicubic(picture, size):
    """Pillow's kernel is MATLAB's, except at the edge, which the mirrored margin keeps away."""
    mirrored = Image.fromarray(np.pad(np.asarray(picture, np.float32), 8, "symmetric"))
    box = (8, 8, 8 + picture.width, 8 + picture.height)
    values = np.asarray(mirrored.resize(size, Image.BICUBIC, box))
    return Image.fromarray(np.floor(values + 0.5).clip(0, 255).astype(np.uint8))


def score(a, b):
    return psnr(np.asarray(a)[2:-2, 2:-2], np.asarray(b)[2:-2, 2:-2])


@pytest.fixture
def photograph():
    return Image.open(SAMPLES / "astronaut.png").convert("RGB").crop((150, 50, 279, 147))


def test_pictures_are_halved_and_scored_on_luma(daemon, tmp_path, photograph):
    photograph.save(tmp_path / "colour.png")
    photograph.convert("L").save(tmp_path / "grey.bmp")
    (tmp_path / "notes.txt").write_text("not a picture")
    limited = 16 + np.asarray(photograph) @ [65.481, 128.553, 24.966] / 255
    expected = []
    for luma in (Image.fromarray(limited.round().astype(np.uint8)), photograph.convert("L")):
        even = luma.crop((0, 0, 128, 96))
        expected.append(score(bicubic(bicubic(even, (64, 48)), even.size), even))

    result = json.loads(daemon.client("eval", tmp_path, "--model", "clean", "--json").stdout)

    assert [picture["name"] for picture in result["pictures"]] == ["colour.png", "grey.bmp"]
    assert [p["bicubic_psnr_db"] for p in result["pictures"]] == pytest.approx(expected, abs=0.005)
    assert result["bicubic_psnr_db"] == pytest.approx(np.mean(expected), abs=0.005)
    assert [entry["exit"] for entry in result["exits"]] == [1, 2, 3, 4, 5]
    deepest = result["exits"][-1]
    assert deepest["gain_db"] == pytest.approx(deepest["psnr_db"] - result["bicubic_psnr_db"])
    assert deepest["gain_db"] > 0
    table = daemon.client("eval", tmp_path, "--model", "clean").stdout
    assert f"{deepest['psnr_db']:.2f}" in table.splitlines()[-1]


def test_a_picture_scores_the_same_alone_as_after_a_like_one(daemon, tmp_path, photograph):
    photograph.rotate(0.5).save(tmp_path / "a.png")
    photograph.save(tmp_path / "b.png")

    def last_scores(path):
        picture = json.loads(daemon.client("eval", path, "--json").stdout)["pictures"][-1]
        return picture["name"], [entry["psnr_db"] for entry in picture["exits"]]

    assert last_scores(tmp_path) == last_scores(tmp_path / "b.png")


def test_a_picture_smaller_than_the_window_has_no_ssim(daemon, tmp_path, photograph):
    photograph.crop((0, 0, 64, 14)).save(strip := tmp_path / "strip.png")
    result = json.loads(daemon.client("eval", strip, "--json").stdout)
    assert result["bicubic_ssim"] is result["exits"][0]["ssim"] is None
    assert daemon.client("eval", strip).stdout.splitlines()[1].split()[-1] == "-"


def test_pairs_score_what_upscale_writes(daemon, tmp_path, photograph):
    original = photograph.convert("L").crop((0, 0, 128, 96))
    half = original.reduce(2)
    for folder, name, picture in (("HR", "a.png", original), ("LRx2", "ax2.png", half)):
        (tmp_path / folder).mkdir()
        picture.save(tmp_path / folder / name)

    result = json.loads(daemon.client("eval", tmp_path, "--model", "clean", "--json").stdout)

    daemon.client("upscale", tmp_path / "LRx2/ax2.png", tmp_path / "out.png", "--exit", 2)
    written = Image.open(tmp_path / "out.png")
    assert result["exits"][1]["psnr_db"] == pytest.approx(score(written, original))
    inner = (np.asarray(picture)[2:-2, 2:-2] for picture in (written, original))
    assert result["exits"][1]["ssim"] == pytest.approx(ssim(*inner), abs=1e-5)
    plain = score(bicubic(half, original.size), original)
    assert result["bicubic_psnr_db"] == pytest.approx(plain, abs=0.005)


def test_a_folder_that_cannot_be_scored_is_refused(daemon, tmp_path, photograph):
    def refusal():
        return daemon.client("eval", tmp_path, status=1).stderr

    assert "has no pictures" in refusal()
    for folder, name in (("HR", "a.png"), ("LRx2", "b.png")):
        (tmp_path / folder).mkdir()
        photograph.save(tmp_path / folder / name)
    assert "no picture of the same name" in refusal()
    (tmp_path / "LRx2/b.png").rename(tmp_path / "LRx2/a.png")
    assert "is 129×97, but half of its original is 64×48" in refusal()
