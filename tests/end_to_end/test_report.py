"""`ebbscale report`, read back by a real browser."""

import json
import os
import random
import re
import shutil
from xml.etree import ElementTree

import pytest
from api import messages
from browser import Browser
from heat_rig import Api, cut_model, until
from programs import CLIENT, DAEMON, ROOT, Daemon, run

SVG = "{http://www.w3.org/2000/svg}"
TABLE = """Object.fromEntries([...document.querySelectorAll('tr')].map(
    row => [row.cells[0].textContent, [...row.cells].slice(1).map(c => c.textContent.trim())]))"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as running:
        yield running


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Two runs' files, and what `simulate` made of each."""
    folder = tmp_path_factory.mktemp("runs")
    flags = ("simulate", "--minutes", 10, "--json", "--policy")
    return {
        path: json.loads(run(DAEMON, *flags, path.stem, "--save", path).stdout)
        for path in (folder / "none.run", folder / "planner.run")
    }


def report(page, *arguments):
    return json.loads(run(CLIENT, "report", page, *arguments, "--json").stdout)


def save(path, samples, **fields):
    path.write_bytes(messages.History(version=1, samples=samples, **fields).SerializeToString())
    return path


def test_the_page_shows_what_simulate_found_and_asks_for_nothing(browser, saved, tmp_path):
    report(page := tmp_path / "report.html", *saved)
    browser.open(page)
    table = browser.value(TABLE)
    assert (browser.requests(), browser.complaints()) == ([page.as_uri()], [])
    none, planner = saved.values()
    assert table["run"] == table["policy"] == ["none", "planner"]
    assert table["readings"] == ["simulated"] * 2
    assert table["first throttled at, s"] == [f"{none['first_throttle_s'] + 0.5:.0f}", "never"]
    assert table["frames done"] == [str(none["frames"]), str(planner["frames"])]
    assert table["mean PSNR, dB"][1] == f"{planner['mean_psnr_db']:.2f}"
    titles = browser.value("[...document.querySelectorAll('figure>svg')].map(s => s.ariaLabel)")
    assert {"Skin temperature", "GPU temperature", "GPU clock", "Exit", "Frame time"} < set(titles)


@pytest.mark.parametrize("width", [360, 1200])
def test_shading_and_curves_lie_where_the_axes_say(browser, saved, tmp_path, width):
    report(page := tmp_path / "report.html", *saved)
    browser.open(page, width)
    assert browser.value("document.documentElement.scrollWidth") <= width
    plot = "document.querySelector('[aria-label=\"GPU clock\"]')"

    def box(selector):
        return browser.value(f"{plot}.querySelector('{selector}').getBoundingClientRect().toJSON()")

    labels = browser.value(f"""Object.fromEntries([...{plot}.querySelectorAll('text')].map(t => {{
        const box = t.getBoundingClientRect();
        return [t.textContent, [box.x + box.width / 2, box.y + box.height / 2]]}}))""")
    start, end = labels["0 min"][0], labels["10"][0]
    first_s = next(iter(saved.values()))["first_throttle_s"]
    shade = box(".throttled")
    assert shade["left"] == pytest.approx(start + (end - start) * first_s / 600, abs=2)
    assert shade["right"] == pytest.approx(end, abs=2)
    zero, per_mhz = labels["0"][1], (labels["400"][1] - labels["0"][1]) / 400
    curve = box(".run0 .mean")
    expected = [zero + 670 * per_mhz, zero + 441.6 * per_mhz]
    assert [curve["top"], curve["bottom"]] == pytest.approx(expected, abs=3)
    browser.value("document.querySelector('input').click()")
    assert box(".run0 .mean")["width"] == 0 < box(".run1 .mean")["width"]


def test_text_stays_text(browser, tmp_path):
    text = "</style></svg><img src=x> \"'&amp; {0} 한글"
    samples = [{"time_s": 0, "gpu_temp_c": 40, "loop_policy": f"{text}!"}]
    workload = {"width": 1, "height": 1, "model": {"name": text}}
    fields = {"policy": text, "profile": text, "notes": [text], "workload": workload}
    path = save(tmp_path / os.fsdecode(b"<b>\xff\x1b\xef\xbf\xbf.run"), samples, **fields)
    report(page := tmp_path / "report.html", path)
    browser.open(page)
    table = browser.value(TABLE)
    assert (table["run"], table["policy"]) == (["<b>\ufffd\\x1b\ufffd"], [text])
    assert browser.value("document.body.innerText").count(text) == 5
    assert browser.value("document.querySelectorAll('img, b').length") == 0
    assert (browser.requests(), browser.complaints()) == ([page.as_uri()], [])
    report(picture := tmp_path / "plots.svg", path)
    lines = [element.text for element in ElementTree.parse(picture).iter(f"{SVG}text")]
    assert "".join(lines).count(text) == 3


def test_two_hours_of_the_noisiest_history_make_a_small_page(tmp_path):
    noise = random.Random(1)
    readings = ("gpu_temp_c", "skin_temp_c", "gpu_mhz", "mean_exit", "gpu_ms")
    samples = [
        {"time_s": second, "throttled": second % 20 == 0, "frames": noise.randrange(60)}
        | {name: noise.uniform(1, 99) for name in readings}
        for second in range(7200)
    ]
    report(page := tmp_path / "report.html", *[save(tmp_path / "long.run", samples)] * 9)
    assert page.stat().st_size < 2_000_000


def test_with_no_runs_it_draws_the_daemons_history(browser, tmp_path):
    model = cut_model(tmp_path / "model.onnx", exits=1)
    with Daemon(tmp_path, "--phone", "reference", "--time-scale", 1000, "--model", model) as daemon:
        until(Api(daemon).history, lambda history: len(history.samples) == 7200)
        daemon.client("report", page := tmp_path / "history.html")
    assert page.stat().st_size < 2_000_000
    browser.open(page)
    table = browser.value(TABLE)
    assert (table["length, s"], table["readings"]) == (["7199"], ["simulated"])
    assert browser.complaints() == []


def test_what_a_device_does_not_say_is_not_made_up(tmp_path):
    path = save(tmp_path / "pc.run", [{"time_s": 0.001}])
    [figures] = report(tmp_path / "report.html", path)["runs"]
    known = {key for key, value in figures.items() if value not in (None, "")}
    assert known == {"name", "simulated", "frames", "late_frames", "duration_s"}
    assert not re.search(r"\b(nan|inf|never)\b", (tmp_path / "report.html").read_text())


def test_runs_that_are_not_a_fair_match_say_so(tmp_path):
    cool = save(tmp_path / "cool.run", [{"skin_temp_c": 30, "charging": False}])
    warm = save(tmp_path / "warm.run", [{"skin_temp_c": 34}, {"time_s": 1, "charging": True}])
    result = report(page := tmp_path / "report.html", cool, warm)
    assert [figures["charging"] for figures in result["runs"]] == [False, True]
    charging, start = result["notes"]
    assert charging.startswith("warm: the battery was charging") and "30.0 to 34.0 °C" in start
    assert charging in page.read_text() and start in page.read_text()


def test_a_file_that_is_no_sound_run_is_named(saved, tmp_path):
    whole = next(iter(saved)).read_bytes()
    cases = {
        b"": "is empty",
        b'{"samples": []}': "is not a saved run",
        (ROOT / "models/video.onnx").read_bytes(): "is not a run of version 1",
        b"\x08\x02" + whole[2:]: "if a newer ebbscale saved it",
        whole[:-1]: "damaged",
        whole[:2]: "damaged",
        whole + whole: "damaged",
        save(tmp_path / "bad.run", [{"gpu_ms": float("nan")}]).read_bytes(): "damaged",
    }
    for content, cause in cases.items():
        (tmp_path / "bad.run").write_bytes(content)
        [line] = run(
            CLIENT, "report", "x.html", "bad.run", cwd=tmp_path, status=1
        ).stderr.splitlines()
        assert "'bad.run'" in line and cause in line
    for path, cause in ("missing", "No such file"), (".", "Is a directory"), ("/dev/zero", "not a"):
        assert cause in run(CLIENT, "report", "x.html", path, cwd=tmp_path, status=1).stderr
    assert os.listdir(tmp_path) == ["bad.run"]


def test_only_a_report_is_replaced_without_asking(saved, tmp_path):
    none, planner = saved
    page = tmp_path / "page.html"
    page.write_text("mine")
    assert "add -y" in run(CLIENT, "report", page, none, status=1).stderr
    assert page.read_text() == "mine"
    report(page, none, "-y")
    report(page, planner)
    assert "planner" in page.read_text()
    assert "report first" in run(CLIENT, "report", none, planner, "-y", status=2).stderr
    copy = shutil.copy(none, tmp_path / "copy")
    assert "one of the runs" in run(CLIENT, "report", copy, copy, "-y", status=1).stderr
    assert "No space left" in run(CLIENT, "report", "/dev/full", none, status=1).stderr
