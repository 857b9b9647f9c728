"""The Python client in docs/api.md, taken from that page and run as it says."""

import re
import shlex
import sys

import api
from media import PATTERN, ffmpeg
from programs import ROOT, run

PAGE = (ROOT / "docs/api.md").read_text()


def test_the_manuals_client_doubles_a_video(tmp_path, daemon):
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    [stubs] = re.findall(r"^python (-m grpc_tools.*)", PAGE, re.MULTILINE)
    run(sys.executable, *shlex.split(stubs), cwd=tmp_path)
    [client] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "double.py").write_text(client)

    video = ffmpeg("-f", "lavfi", "-t", 0.5, "-i", PATTERN, "-f", "rawvideo", "-")
    command = (sys.executable, "double.py", daemon.address, 64, 48)
    result = run(*command, input=video, text=False, cwd=tmp_path)

    size = 64 * 48 * 3 // 2
    frames = [api.frame(video[at : at + size]) for at in range(0, len(video), size)]
    expected = api.stream(daemon, api.settings(64, 48, layout=api.messages.LAYOUT_YUV420), *frames)
    assert len(result.stdout) == 5 * 4 * size
    assert result.stdout == b"".join(reply.frame.pixels for reply in expected)
    assert result.stderr.count(b"exit 5 in") == 5


def test_the_manual_lists_every_call():
    for call in api.messages.DESCRIPTOR.services_by_name["Upscaler"].methods:
        assert f"\n| `{call.name}` |" in PAGE
