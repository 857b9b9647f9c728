"""`ebbscale eval` on video, against scores worked out here with ffmpeg and numpy."""

import json

import numpy as np
import pytest
from media import LOSSLESS, clip, ffmpeg, luma, psnr
from programs import SAMPLES
from similarity import ssim

COCKATOO = SAMPLES / "cockatoo.mp4"


def footage(path, filters, frames):
    ffmpeg("-i", COCKATOO, "-an", "-vf", filters, "-frames:v", frames, path)
    return path


def prepare(source, folder, crf, frames=48):
    """Returns the truth's luma, and the file that the upscalers are given."""
    truth, small = folder / "truth.y4m", folder / "small.mkv"
    fit = "scale=-2:'min(ih,720)':flags=lanczos:out_range=tv,format=yuv420p"
    crop = "crop=trunc(iw/4)*4:trunc(ih/4)*4,setpts=N/25/TB"
    ffmpeg("-y", "-i", source, "-frames:v", frames, "-vf", f"{fit},{crop}", "-r", 25, truth)
    x264 = ("-c:v", "libx264", "-threads", 1, "-crf", crf)
    ffmpeg("-y", "-i", truth, "-vf", "scale=iw/2:ih/2:flags=bicubic", *x264, small)
    return luma(truth), small


def scores(frames, truth):
    pairs = list(zip(frames[:, 8:-8, 8:-8], truth[:, 8:-8, 8:-8], strict=True))
    means = [np.mean([measure(*pair) for pair in pairs]) for measure in (psnr, ssim)]
    return pytest.approx(means, abs=1e-4)


def lanczos(small):
    return luma(small, "scale=iw*2:ih*2:flags=lanczos")


def evaluate(daemon, *arguments):
    return json.loads(daemon.client("eval", *arguments, "--json").stdout)


@pytest.mark.parametrize("crf", [0, 28])
def test_each_exit_scores_what_upscale_writes(daemon, tmp_path, crf):
    source = footage(tmp_path / "bird.mp4", "scale=162:90,format=yuv420p", frames=14)
    truth, small = prepare(source, tmp_path, crf, frames=12)

    result = evaluate(daemon, source, "--frames", 12, *(("--crf", crf) if crf else ()))

    [only] = result["clips"]
    assert [only[key] for key in ("name", "width", "height", "frames")] == ["bird.mp4", 160, 88, 12]
    assert result["crf"] == crf
    assert [result["lanczos_psnr_db"], result["lanczos_ssim"]] == scores(lanczos(small), truth)
    offered = daemon.status()["models"][0]["exits"]
    for number, (entry, _) in enumerate(zip(result["exits"], offered, strict=True), 1):
        daemon.client("upscale", small, tmp_path / "out.y4m", "-y", "--exit", number)
        assert entry["exit"] == number
        assert [entry["psnr_db"], entry["ssim"]] == scores(luma(tmp_path / "out.y4m"), truth)
        assert entry["gain_db"] == pytest.approx(entry["psnr_db"] - result["lanczos_psnr_db"])


@pytest.mark.parametrize(
    ("filters", "turn", "size"),
    [
        ("scale=90:1080,format=yuv420p", 0, (60, 720)),
        ("scale=1080:90,format=yuv420p", 90, (60, 720)),
        ("scale=96:64,format=yuvj420p", 0, (96, 64)),
        ("scale=99:67,format=yuv444p10le", 0, (100, 64)),
    ],
    ids=["tall", "turned", "full range", "odd and deep"],
)
def test_the_truth_is_upright_and_plain(daemon, tmp_path, filters, turn, size):
    stored = footage(tmp_path / "stored.mp4", filters, frames=2)
    ffmpeg("-i", stored, "-c", "copy", "-metadata:s:v", f"rotate={turn}", tmp_path / "clip.mp4")
    truth, small = prepare(tmp_path / "clip.mp4", tmp_path, 0)

    [result] = evaluate(daemon, tmp_path / "clip.mp4")["clips"]

    assert (result["width"], result["height"], result["frames"]) == (*size, 2)
    assert [result["lanczos_psnr_db"], result["lanczos_ssim"]] == scores(lanczos(small), truth)


def test_a_folder_gives_each_clip_as_if_alone_and_their_mean(daemon, tmp_path):
    footage(tmp_path / "a.mp4", "scale=64:48,format=yuv420p", frames=3)
    clip(tmp_path / "b.mkv", *LOSSLESS, seconds=5, sound=True)
    (tmp_path / "notes.txt").write_text("not a clip")

    result = evaluate(daemon, tmp_path, "--crf", 23)

    a, b = result["clips"]
    assert [(c["name"], c["frames"]) for c in (a, b)] == [("a.mp4", 3), ("b.mkv", 48)]
    alone = evaluate(daemon, tmp_path / "b.mkv", "--crf", 23)
    assert [e["psnr_db"] for e in b["exits"]] == [e["psnr_db"] for e in alone["exits"]]
    for key in ("psnr_db", "ssim"):
        mean = (a[f"lanczos_{key}"] + b[f"lanczos_{key}"]) / 2
        assert result[f"lanczos_{key}"] == pytest.approx(mean)
        mean = (a["exits"][-1][key] + b["exits"][-1][key]) / 2
        assert result["exits"][-1][key] == pytest.approx(mean)

    tables = daemon.client("eval", tmp_path, "--crf", 23).stdout.split("\n\n")
    titles = ("a.mp4: 3 frames of 64×48", "b.mkv: 48 frames of 64×48", "mean of 2 clips")
    for table, title, figures in zip(tables, titles, (a, b, result), strict=True):
        lines, last = table.splitlines(), figures["exits"][-1]
        assert lines[0] == title
        shown = f"{last['psnr_db']:.2f} {last['gain_db']:+.2f} {last['ssim']:.4f}"
        assert lines[-1].split()[3:6] == shown.split()


def test_a_flat_clip_has_a_finite_score(daemon, tmp_path):
    black = clip(tmp_path / "black.y4m", pattern="color=black:size=28x28", seconds=0.1)
    result = evaluate(daemon, black)
    expected = [10 * np.log10(255**2 / 0.01), 1]
    assert [result["lanczos_psnr_db"], result["lanczos_ssim"]] == pytest.approx(expected)


def test_pictures_and_clips_never_share_a_mean(daemon, tmp_path):
    clip(tmp_path / "poster.png", "-frames:v", 1)
    assert "has no clips" in daemon.client("eval", tmp_path, "--crf", 23, status=2).stderr
    clip(tmp_path / "film.mkv", *LOSSLESS)
    for options, kind, name, note in (
        ((), "pictures", "poster.png", "leaving out 1 clip; give --crf"),
        (("--crf", 0), "clips", "film.mkv", "leaving out 1 picture"),
        (("--frames", 2), "clips", "film.mkv", "leaving out 1 picture"),
    ):
        done = daemon.client("eval", tmp_path, *options, "--json")
        assert [entry["name"] for entry in json.loads(done.stdout)[kind]] == [name]
        assert note in done.stderr


def test_what_cannot_be_scored_is_refused_in_one_line(daemon, tmp_path):
    good = clip(tmp_path / "good.y4m")
    clip(tmp_path / "small.mkv", *LOSSLESS, pattern="testsrc2=size=64x26")
    ffmpeg("-f", "lavfi", "-i", "sine=duration=0.1", tmp_path / "sound.mkv")
    (tmp_path / "cut.y4m").write_bytes(good.read_bytes()[:-100])
    for arguments, status, cause in (
        (("missing.mp4",), 1, "No such file"),
        (("sound.mkv",), 1, "has only sound, and no video"),
        (("small.mkv",), 1, "it comes to 64×24, and needs 28 pixels each way"),
        (("cut.y4m",), 1, "is damaged or truncated"),
        ((COCKATOO, "--frames", 790), 2, "give --frames 789 or fewer"),
        (("good.y4m", "--frames", 0), 2, "--frames must be at least 1"),
        *((("good.y4m", f"--crf={crf}"), 2, "--crf must be from 0") for crf in (-1, 52, "nan")),
    ):
        done = daemon.client("eval", *arguments, cwd=tmp_path, status=status)
        [line] = done.stderr.splitlines()
        assert cause in line and done.stdout == ""
