"""What the client leaves behind when things fail under it."""

import os
import re
import resource
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from heat_rig import until
from media import PATTERN, clip, frame_times, with_grey_chroma, y4m
from programs import CLIENT, Daemon, run

FRAME = with_grey_chroma(np.full((48, 64), 100))
OLDER = b"an older file"


def start_streaming(output, *options):
    """A client in its own process group that has written frames and is waiting for more."""
    command = [CLIENT, "upscale", "-", output, "-y", *options]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    client = subprocess.Popen(command, start_new_session=True, **pipes)
    # More than the pipe and the queues can hold, so most have been through the daemon.
    client.stdin.write(y4m([FRAME] * 400))
    return client


def kept_frames(message, older):
    """Checks that the file which a failure names plays, and that the older output is untouched."""
    count, name = re.search(r"kept the first (\d+) frames in '(.*)'", message).groups()
    assert older.read_bytes() == OLDER
    assert len(frame_times(older.parent / name)) == int(count)
    return int(count)


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_closed_pipe_ends_it_quietly(daemon):
    command = [CLIENT, "upscale", "-", "-", "--address", daemon.address]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as client:
        client.stdin.write(y4m([FRAME]))
        assert client.stdout.read(9) == b"YUV4MPEG2"
        client.stdout.close()
        with suppress(BrokenPipeError):  # the first frame may have met the closed pipe already
            client.stdin.write(y4m([FRAME]).split(b"\n", 1)[1])
        assert client.wait(timeout=120) == 0  # with stdin still open
        assert len(client.stderr.readlines()) == 1


def test_a_file_size_limit_leaves_a_playable_part(daemon, tmp_path):
    output = tmp_path / "out.mp4"
    output.write_bytes(OLDER)
    noise = np.random.default_rng(1).integers(0, 256, (60, 48, 64))
    result = daemon.client(
        *("upscale", "-", output, "-y"),
        input=y4m([with_grey_chroma(frame) for frame in noise]),
        text=False,
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert b"File too large" in result.stderr
    assert 0 < kept_frames(result.stderr.decode(), output) < 60


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.y4m"])
def test_a_full_disk_leaves_a_playable_part(daemon, tmp_path, name):
    (tmp_path / "disk").mkdir()
    private = ("unshare", "--mount", *(() if os.geteuid() == 0 else ("--map-root-user",)))
    mount = "mount -t tmpfs -o size=200k small disk"
    if subprocess.call([*private, *mount.split()], cwd=tmp_path) != 0:
        pytest.skip("needs a mount namespace of its own")
    (tmp_path / name).write_bytes(OLDER)
    noise = f"{PATTERN},noise=alls=99:allf=t"
    source = clip(tmp_path / "in.mp4", pattern=noise, seconds=9, sound=True)
    script = f'{mount} && cp {name} disk && cd disk || exit; "$@"; status=$?; cp * ..; exit $status'
    command = (CLIENT, "upscale", source, name, "-y", "--exit", 1, "--address", daemon.address)

    said = run(*private, "sh", "-c", script, "sh", *command, status=1, cwd=tmp_path).stderr

    assert f"cannot write '{name}': No space left on device" in said
    assert 0 < kept_frames(said, tmp_path / name) < 90


def test_ctrl_c_leaves_a_playable_part_and_no_daemon(tmp_path):
    output = tmp_path / "out.mp4"
    output.write_bytes(OLDER)
    with start_streaming(output) as client:
        [private_daemon] = children(client)
        os.killpg(client.pid, signal.SIGINT)
        assert client.wait(timeout=120) == 1
        message = client.stderr.read().decode()
    assert "interrupted" in message
    assert kept_frames(message, output) > 100
    assert not is_running(private_daemon)


def test_a_private_daemon_dies_with_a_killed_client(tmp_path):
    with start_streaming(tmp_path / "out.mp4") as client:
        [private_daemon] = children(client)
        client.kill()
    until(lambda: not is_running(private_daemon), bool)
    assert not (tmp_path / "out.mp4").exists()


def test_a_lost_daemon_leaves_a_playable_part(tmp_path, short_folder):
    output = tmp_path / "out.mkv"
    output.write_bytes(OLDER)
    with (
        Daemon(short_folder) as doomed,
        start_streaming(output, "--address", doomed.address) as client,
    ):
        doomed.process.kill()
        doomed.process.wait()
        message = client.communicate(y4m([FRAME]).split(b"\n", 1)[1], timeout=120)[1].decode()
    assert client.returncode == 1
    assert "lost the connection" in message
    assert kept_frames(message, output) > 100
