"""Measures the client's memory, and makes small files that claim frames far over the limit."""

import io
import resource
import struct
import sys
import zlib

from media import LOSSLESS, clip
from PIL import Image
from programs import CLIENT, run

SIDE = 16000  # large enough to take gigabytes, and small enough for libav to try
# A child's peak starts at its parent's size, so this small program stands between.
GO_BETWEEN = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(daemon, *arguments, **options):
    """Runs an upscale, and returns its messages and its peak memory in MB."""
    command = (CLIENT, "upscale", *arguments, "--address", daemon.address)
    result = run(sys.executable, "-S", "-c", GO_BETWEEN, *command, **options)
    return result.stderr, int(result.stdout) / 1024


def capped():
    """For preexec_fn: allows the process 2 GB of memory."""
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def png(side):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(bytes(9999))) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + header + body


def restated(data, layout, side):
    """A file of 64x48 pixels, with another size wherever it gives that one."""
    assert struct.pack(layout, 64, 48) in data
    return data.replace(struct.pack(layout, 64, 48), struct.pack(layout, side, side))


def picture(kind):
    file = io.BytesIO()
    Image.new("RGB", (64, 48)).save(file, kind)
    return file.getvalue()


def write_oversized(folder):
    """Returns the files. Each one's stem is the length of its sides."""
    files = {
        f"{SIDE}.gif": restated(picture("GIF"), "<HH", SIDE),
        f"{SIDE}.bmp": restated(picture("BMP"), "<II", SIDE),
        f"{SIDE}.webp": restated(picture("WEBP"), "<HH", SIDE),
        "60000.jpg": picture("JPEG").replace(b"\0\x30\0\x40", struct.pack(">HH", 60000, 60000), 1),
        f"{SIDE}.avi": restated(clip(folder / "a.avi", *LOSSLESS).read_bytes(), "<II", SIDE),
        f"{SIDE}.mov": restated(clip(folder / "a.mov", "-c:v", "qtrle").read_bytes(), ">HH", SIDE),
    }
    for side in (SIDE, 2**31 - 1):
        files[f"{side}.png"] = png(side)
        files[f"{side}.y4m"] = b"YUV4MPEG2 W%d H%d F25:1 C444p16\nFRAME\n1234" % (side, side)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return [folder / name for name in files]
