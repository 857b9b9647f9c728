"""`ebbscale trace`, held to the Trace Event Format's rules."""

import json
from itertools import pairwise

import pytest
from api import frame, settings, stream
from heat_rig import Api, Snapdragon, config, cut_model, until
from programs import ROOT, Daemon

FIELDS = {"X": {"dur"}, "i": {"s"}, "C": set(), "M": set()}


def end(event):
    return event["ts"] + event["dur"]


def trace(daemon, path):
    """The events, once each is seen to be well formed and each track's slices to nest."""
    daemon.client("trace", path)
    events = json.loads(path.read_text())["traceEvents"]
    open_slices = {}
    for event in sorted(events, key=lambda event: (event["ts"], -event.get("dur", 0))):
        assert set(event) == {"ph", "name", "pid", "tid", "ts", "args"} | FIELDS[event["ph"]]
        assert event["ts"] >= 0 and event.get("dur", 0) >= 0
        if event["ph"] == "C":
            assert all(isinstance(value, float) for value in event["args"].values())
        if event["ph"] == "X":
            stack = open_slices.setdefault(event["tid"], [])
            stack[:] = [outer for outer in stack if end(outer) > event["ts"]]
            assert all(end(event) <= end(outer) for outer in stack)
            stack.append(event)
    return events


def named(events, name, pid=1):
    return [event for event in events if event["name"].startswith(name) and event["pid"] == pid]


def test_frames_batches_milestones_and_readings_share_one_clock(tmp_path):
    phone = Snapdragon(tmp_path, gpu_c=45)
    text = "[governor]\nmilestone_ms = 0.1\n[launch]\nmode = 'fixed'\nfixed_count = 2"
    with Daemon(tmp_path, *config(tmp_path, text), "--model", ROOT / "models/video.onnx") as daemon:
        api = Api(daemon)
        assert not named(trace(daemon, tmp_path / "trace.json"), "frame")
        replies = stream(daemon, settings(64, 48, deadline_ms=60000), *[frame(bytes(3072))] * 4)
        phone.set_gpu(50)
        until(api.status, lambda status: status.gpu_temp_c == 50)
        replies.append(api.upscale(exit=2))
        issue_counts = api.status().launch.issue_counts
        events = trace(daemon, tmp_path / "trace.json")

    frames = named(events, "frame")
    assert [event["args"]["stream"] for event in frames] == [0, 0, 0, 0, 1]
    assert all(end(one) <= other["ts"] for one, other in pairwise(frames))
    assert any(reply.milestones for reply in replies)
    for event, reply in zip(frames, replies, strict=True):
        assert event["name"] == f"frame, exit {reply.exit}"
        assert event["dur"] == pytest.approx(reply.gpu_ms * 1000, abs=1)
        within = [other for other in events if event["ts"] <= other["ts"] <= end(event)]
        delays = [milestone["args"]["delay"] for milestone in named(within, "milestone")]
        assert delays == [milestone.delay for milestone in reply.milestones]
        host, gpu = named(within, "enqueue"), named(within, "flush batch")
        assert len(host) > 1
        for enqueue, batch in zip(host, gpu, strict=True):
            assert enqueue["args"] == batch["args"] and end(batch) <= end(event)
    assert [batch["args"]["kernels"] for batch in gpu] == issue_counts
    warmed = next(e for e in named(events, "GPU temperature") if e["args"] == {"°C": 50})
    assert end(frames[3]) < warmed["ts"] + 500_000 and warmed["ts"] < frames[4]["ts"]
    assert named(events, "GPU clock")[0]["args"].keys() == {"MHz"}


def test_a_simulated_phone_has_tracks_of_its_own_and_its_name_stays_text(tmp_path):
    name = 'my "phone" \\ 한글'
    phone = tmp_path / f"{name}.toml"
    phone.write_text((ROOT / "configs/phones/reference.toml").read_text().replace("93.0", "0.01"))
    model = cut_model(tmp_path / "model.onnx", exits=2)
    with Daemon(tmp_path, "--phone", phone, "--time-scale", 2, "--model", model) as daemon:
        stream(daemon, settings(8, 8, live_fps=10), frame(bytes(64)))
        until(Api(daemon).history, lambda history: any(s.traces for s in history.samples))
        events = trace(daemon, tmp_path / "trace.json")
    assert f"simulated phone {name}," in named(events, "process_name", pid=2)[0]["args"]["name"]
    assert len(named(events, "frame")) == 1 and not named(events, "Skin temperature")
    assert named(events, "Skin temperature", pid=2) and named(events, "milestone", pid=2)
    first, second, *_ = named(events, "frame", pid=2)
    assert second["ts"] - first["ts"] == pytest.approx(100_000 / 2, abs=1)


def test_only_a_trace_is_replaced_without_asking(daemon, tmp_path):
    path = tmp_path / "mine.json"
    path.write_text("{}")
    assert "add -y" in daemon.client("trace", path, status=1).stderr
    assert path.read_text() == "{}"
    assert json.loads(daemon.client("trace", path, "-y", "--json").stdout)["output"] == str(path)
