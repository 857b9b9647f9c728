"""The daemon as a server: its API, its socket, its config, and its start and end."""

import json
import os
import queue
import socket
import subprocess

import api
import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from heat_rig import config
from onnx_models import photograph
from programs import DAEMON, ROOT, Daemon, run

PIXELS = photograph(16, 8).tobytes()


def open_stream(channel):
    """A stream that has had one reply. Putting None in the queue ends it."""
    requests = queue.SimpleQueue()
    requests.put(api.settings(16, 8))
    requests.put(api.frame(PIXELS))
    replies = api.services.UpscalerStub(channel).Upscale(iter(requests.get, None))
    next(replies)
    return requests, replies


def test_each_frame_gets_one_reply_in_order(daemon):
    before = api.status(daemon).frames_by_exit[1]
    stamps = [-(2**62), 7, 7, *range(20)]
    frames = [api.frame(bytes([level] * 128), stamp) for level, stamp in enumerate(stamps)]
    replies = api.stream(daemon, api.settings(16, 8, exit=2), *frames)
    assert [reply.frame.timestamp for reply in replies] == stamps
    for level, reply in enumerate(replies):
        assert reply.frame.pixels == bytes([level] * 512)
        assert reply.exit == 2 and "pinned" in reply.exit_reason
        assert 0 < reply.queue_ms + reply.gpu_ms <= reply.total_ms
    assert api.status(daemon).frames_by_exit[1] == before + len(stamps)


def test_nv12_gives_the_samples_of_planar_420(daemon):
    luma, chroma = photograph(15, 9).tobytes(), photograph(8, 10).reshape(2, 5, 8)

    def chroma_out(layout, samples):
        requests = api.settings(15, 9, layout=layout), api.frame(luma + samples.tobytes())
        return np.frombuffer(api.stream(daemon, *requests)[0].frame.pixels, np.uint8)[30 * 18 :]

    planar = chroma_out("LAYOUT_YUV420", chroma).reshape(2, 9, 15)
    woven = chroma_out("LAYOUT_NV12", chroma.transpose(1, 2, 0)).reshape(9, 15, 2)
    assert np.array_equal(woven.transpose(2, 0, 1), planar)


def test_the_largest_frame_goes_through(daemon):
    luma = np.full((2304, 4096), 700, np.uint16)
    picture = api.upscale(daemon, luma, bit_depth=10, exit=1)
    assert picture.min() == picture.max() == 700


@pytest.mark.parametrize(
    ("requests", "words"),
    [
        ([api.frame(PIXELS)], "settings"),
        ([api.settings(16, 8), api.messages.UpscaleRequest()], "settings"),
        ([api.settings(16, 8), api.frame(PIXELS + b"!")], "129 bytes"),
        ([api.settings(0, 8)], "4096x2304"),
        ([api.settings(2305, 2305)], "4096x2304"),
        ([api.settings(2**32 - 1, 1)], "4096x2304"),
        ([api.settings(16, 8, exit=6)], "1 to 5"),
        ([api.settings(16, 8, model="other")], "video, clean"),
        ([api.settings(16, 8, bit_depth=17)], "8 to 16"),
        ([api.settings(16, 8, layout=0)], "layout"),
    ],
)
def test_a_wrong_request_is_refused_with_the_reason(daemon, requests, words):
    with pytest.raises(grpc.RpcError) as caught:
        api.stream(daemon, *requests)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert words in caught.value.details()


def test_a_frame_too_large_for_the_arena_runs_in_strips_with_the_same_pixels(daemon, short_folder):
    luma = np.tile(photograph(400, 180), (3, 2))  # 55 MB of activations
    with Daemon(short_folder, *config(short_folder, "[kernels]\narena_mb = 16\n")) as cramped:
        assert np.array_equal(api.upscale(cramped, luma), api.upscale(daemon, luma))
        assert sum(api.status(cramped).launch.issue_counts) >= 4 * 13


def test_a_clients_text_forges_no_line_of_the_log(short_folder):
    talkative = config(short_folder, '[server]\nlog_level = "debug"\n')
    with Daemon(short_folder, *talkative) as daemon, pytest.raises(grpc.RpcError, match="video"):
        api.stream(daemon, api.settings(8, 8, model="{}%n\nforged\x1b[2J"))
    assert "forged" not in daemon.log.read_text()


def test_a_ninth_stream_is_refused_until_one_ends(short_folder):
    with Daemon(short_folder) as daemon, api.connect(daemon) as channel:
        streams = [open_stream(channel) for _ in range(8)]
        with pytest.raises(grpc.RpcError, match="limit of 8 streams"):
            api.upscale(daemon, photograph(16, 8))
        for requests, replies in streams:
            requests.put(None)
            assert list(replies) == []
        assert api.upscale(daemon, photograph(16, 8)).shape == (16, 32)


@pytest.mark.parametrize("service", ["", "ebbscale.v1.Upscaler"])
def test_health(daemon, service):
    with api.connect(daemon) as channel:
        request = health_pb2.HealthCheckRequest(service=service)
        reply = health_pb2_grpc.HealthStub(channel).Check(request)
    assert reply.status == reply.SERVING


def test_it_stops_cleanly_with_a_stream_open(short_folder):
    with Daemon(short_folder) as daemon, api.connect(daemon) as channel:
        requests, replies = open_stream(channel)
        assert daemon.stop() == 0
        with pytest.raises(grpc.RpcError):
            next(replies)
        requests.put(None)
    assert not daemon.socket.exists()


def test_it_can_be_stopped_while_it_compiles(short_folder):
    socket_file, state = short_folder / "socket", short_folder / "state"
    options = [
        "--listen",
        f"unix:{socket_file}",
        "--state-dir",
        state,
        "--sysfs-root",
        short_folder,
    ]
    cold = {**os.environ, "POCL_CACHE_DIR": str(short_folder / "pocl")}
    command = [DAEMON, "serve", "--kernels", "gpu", *options]
    with subprocess.Popen(command, env=cold, stderr=subprocess.PIPE, text=True) as process:
        assert any("timing variants" in line for line in process.stderr)
        process.terminate()
        assert "listening" not in process.stderr.read()


def test_a_live_daemons_socket_is_refused_and_a_dead_ones_replaced(short_folder):
    with Daemon(short_folder) as first:
        assert "in use" in run(DAEMON, "serve", "--listen", first.address, status=1).stderr
        assert api.status(first).kernels == "cpu"
        first.process.kill()
        first.process.wait()
    with Daemon(short_folder) as second:
        assert api.status(second).kernels == "cpu"


def test_a_file_in_the_sockets_place_is_left_alone(short_folder):
    file = short_folder / "notes"
    file.write_text("mine")
    run(DAEMON, "serve", "--listen", f"unix:{file}", status=1)
    assert file.read_text() == "mine"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can connect as another user")
def test_only_allowed_users_get_in(short_folder):
    short_folder.chmod(0o755)

    def is_greeted(daemon, uid):
        with socket.socket(socket.AF_UNIX) as connection:
            os.seteuid(uid)
            try:
                connection.connect(str(daemon.socket))
            finally:
                os.seteuid(0)
            return connection.recv(1) != b""

    with Daemon(short_folder, *config(short_folder, "server.allowed_uids = [60001]")) as daemon:
        assert is_greeted(daemon, 60001)
        assert not is_greeted(daemon, 60002)
    assert "refused a connection from uid 60002" in daemon.log.read_text()


def bench(*options, **keywords):
    return run(DAEMON, "bench", "--size", "33x17", "--seconds", 0, "--json", *options, **keywords)


def test_bench_times_the_exit_asked_for():
    result = json.loads(bench("--exit", 2, "--config", ROOT / "configs/ebbscaled.toml").stdout)
    assert result["macs_per_pixel"] == 1303
    assert len(result["profile"]) == 8  # chroma, five for history, the stem and one chain
    assert result["median_ms"] > 0
    assert "1 to 5" in bench("--exit", 6, status=2).stderr


def test_a_config_saved_on_windows_works(tmp_path):
    model = os.path.relpath(ROOT / "tests/models/long_skip_dynamo.onnx", tmp_path)
    file = tmp_path / "config.toml"
    text = f'[kernels]\nfamily = "plain"\n[models]\nvideo = "{model}"\n'
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    result = json.loads(bench("--config", file).stdout)
    assert (result["kernels"], result["macs_per_pixel"]) == ("plain", 9 * 7 * (1 + 3 * 7 + 4))


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("kernels.famly = 'cpu'", "kernels.famly"),
        ("kernels.family = 'fast'", "kernels.family"),
        ("kernels.arena_mb = 0", "kernels.arena_mb"),
        ("server.listen = 'localhost:50051'", "server.listen"),
    ],
)
def test_a_wrong_config_names_the_file_line_and_key(tmp_path, line, key):
    file = tmp_path / "config.toml"
    file.write_text(f"# mine\n{line}\n")
    message = bench("--config", file, status=2).stderr
    assert f"{file}:2" in message and key in message
