"""Watches `ebbscale play` in a real mpv, over its IPC socket, on films of numbered frames."""

import contextlib
import functools
import http.server
import json
import re
import socket
import subprocess
import threading
import time

import numpy as np
from media import ffmpeg
from PIL import Image
from programs import CLIENT

FPS = 25
BITS = 20
HEADLESS = ("--no-config", "--vo=null", "--ao=null")
# A tenth of a second of tone at the beginning of each second.
BEEPS = "aevalsrc='0.5*sin(2000*t)*lt(mod(t,1),0.1)':sample_rate=48000"


def numbered(size="160x96"):
    """A pattern whose stripes are the bits of the frame's number."""
    stripes = f"color=size={BITS}x2:rate={FPS},geq=lum='30+190*mod(floor(N/pow(2,X)),2)'"
    return f"{stripes}:cb=128:cr=128,scale={size}:flags=neighbor,setsar=1"


def film(path, *options, seconds=30, size="160x96"):
    """Numbered frames and beeps, with ffmpeg's further inputs and output options."""
    inputs = [("-f", "lavfi", "-t", seconds, "-i", each) for each in (numbered(size), BEEPS)]
    ffmpeg(*inputs[0], *inputs[1], *options, f"file:{path}")
    return path


def number_in(picture):
    stripes = np.asarray(picture.convert("L").resize((BITS, 1), Image.Resampling.BOX))[0]
    return sum(1 << bit for bit in np.flatnonzero(stripes > 128).tolist())


def listening(path):
    """mpv's option to write down how loud each piece of sound is that it is about to play."""
    meter = "astats=metadata=1:reset=1,ametadata=print:key=lavfi.astats.Overall.Peak_level"
    return f"--af=lavfi=[asetnsamples=240,{meter}:direct=1:file={path}]"


def beep_times(path):
    """When each beep began, on mpv's clock."""
    pieces = re.findall(r"pts_time:(\S+)\n\S+=(\S+)", path.read_text())
    times, loud = np.array([(float(at), float(level) > -20) for at, level in pieces]).T
    return times[1:][(np.diff(loud) > 0) & (np.abs(np.diff(times)) < 0.01)]


class Mpv:
    """The mpv that `process` is or starts, which has been given `Mpv.options(folder)`."""

    @staticmethod
    def options(folder):
        return (*HEADLESS, f"--input-ipc-server={folder / 'mpv'}")

    def __init__(self, folder, process):
        self.folder, self.process, self.events = folder, process, []
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(120)
        while self.socket.connect_ex(str(folder / "mpv")) != 0:
            assert process.poll() is None, process.communicate()
            time.sleep(0.005)
        self.lines = self.socket.makefile(errors="replace")
        self.until(lambda: self["seeking"] is False and self["time-pos"] is not None)

    def _next(self):
        line = self.lines.readline()
        assert line, f"mpv has gone: {self.process.communicate()}"
        return json.loads(line)

    def __call__(self, *command):
        self.socket.sendall(json.dumps({"command": command}).encode() + b"\n")
        while "event" in (reply := self._next()):
            self.events.append(reply["event"])
        return reply.get("data")

    def __getitem__(self, name):
        return self("get_property", name)

    def __setitem__(self, name, value):
        self("set_property", name, value)

    def until(self, holds, *arguments):
        deadline = time.monotonic() + 120
        while not holds(*arguments):
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def restarting(self, *command):
        """Runs a command, and waits for the picture that follows it."""
        self["time-pos"]
        self.events.clear()
        self(*command)
        while "playback-restart" not in self.events:
            self.events.append(self._next().get("event"))

    def seek(self, seconds, how="absolute"):
        self.restarting("seek", seconds, how)

    def picture(self):
        path = self.folder / "shot.png"
        self["screenshot-png-compression"] = 0
        self("screenshot-to-file", str(path), "video")
        return Image.open(path).copy()

    def shows(self, strip=1):
        """The frame's number, from that much of its top, and its width."""
        picture = self.picture()
        top = picture.crop((0, 0, picture.width, int(strip * picture.height)))
        return number_in(top), picture.width

    def quit(self):
        """Returns what the process wrote to stdout and stderr."""
        self.socket.sendall(b"quit\n")
        return self.process.communicate(timeout=120)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process, self.socket, self.lines:
            self.process.terminate()


def play_command(daemon, *arguments, options=()):
    words = (f"--player-option={word}" for word in options)
    return [CLIENT, "play", "--address", daemon.address, "--json", *words, *map(str, arguments)]


def start(command, **settings):
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, errors="replace", **pipes, **settings)


def watch(daemon, folder, *arguments, options=("--pause",), **settings):
    """`folder` must have a short path."""
    command = play_command(daemon, *arguments, options=(*Mpv.options(folder), *options))
    return Mpv(folder, start(command, **settings))


class Files(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        with contextlib.suppress(ConnectionError):
            ranged = re.match(r"bytes=(\d+)-", self.headers.get("Range", ""))
            path = self.server.folder / self.path.lstrip("/")
            if not ranged or not path.is_file():
                return super().do_GET()
            data, first = path.read_bytes(), int(ranged[1])
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first}-{len(data) - 1}/{len(data)}")
            self.send_header("Content-Length", len(data) - first)
            self.end_headers()
            self.wfile.write(data[first:])

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def web_server(folder):
    """Serves `folder` on loopback. Yields its URL, and the list of the paths asked for."""
    handler = functools.partial(Files, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.folder, server.asked = folder, []
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", server.asked
        finally:
            server.shutdown()
