"""libebbscale through ctypes, as a binding for another language would call it."""

import ctypes
import enum
import functools
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_ssize_t, c_void_p

import pytest
from programs import BUILD

FILE = BUILD / "lib/libebbscale.so"
loadable = pytest.mark.skipif("sanitizer" in BUILD.name, reason="a sanitizer must be loaded first")
Code = enum.Enum("Code", "OK AGAIN INVALID UNAVAILABLE BUSY STALLED CANCELLED FAILED", start=0)
GREY, YUV420, NV12 = 1, 2, 5
BYTES, PACKED, SHARED = 1, 2, 3


def structure(*groups):
    fields = [(name, kind) for names, kind in groups for name in names.split()]
    return type("", (ctypes.Structure,), {"_fields_": [*fields, ("reserved", c_int64 * 8)]})


PLANES = ("planes", c_void_p * 3), ("strides", c_ssize_t * 3)
Settings = structure(
    ("width height layout bit_depth siting", c_int),
    ("model", c_char_p),
    ("exit", c_int),
    ("live_fps deadline_ms", c_double),
    ("transport", c_int),
)
Frame = structure(*PLANES, ("timestamp", c_int64), ("after_seek", c_int), ("due_s", c_double))
Picture = structure(
    *PLANES,
    ("bytes", c_size_t),
    ("width height", c_int),
    ("timestamp", c_int64),
    ("exit late skipped reason", c_int),
    ("gpu_ms total_ms", c_double),
    ("owner", c_void_p),
)
Report = structure(
    ("transport exits streams throttled simulated", c_int),
    ("gpu_temp_c skin_temp_c gpu_mhz", c_double),
)


@functools.cache
def library():
    loaded = ctypes.CDLL(FILE)
    loaded.ebbscale_error.restype = c_char_p
    return loaded


class CallError(Exception):
    """Its text begins with the code's name."""


def call(name, *arguments):
    code = Code(getattr(library(), f"ebbscale_{name}")(*arguments))
    if code != Code.OK:
        raise CallError(f"{code.name}: {library().ebbscale_error().decode()}")


def pixels_of(picture):
    return ctypes.string_at(picture.planes[0], picture.bytes)


def release(picture):
    library().ebbscale_release(byref(picture))


class Stream:
    def __init__(self, address, width, height, layout=GREY, **fields):
        self.handle = c_void_p()
        settings = Settings(width, height, layout, **fields)
        call("open", address.encode(), byref(settings), byref(self.handle))

    def _fill(self, name, result):
        call(name, self.handle, byref(result))
        return result

    def configure(self, width, height, layout=GREY, **fields):
        self._fill("configure", Settings(width, height, layout, **fields))

    def acquire(self):
        return self._fill("acquire", Frame())

    def submit(self, *planes, frame=None, **fields):
        """Either arrays, with whatever strides they have, or an acquired frame."""
        frame = frame or Frame(**fields)
        for i, plane in enumerate(planes):
            frame.planes[i], frame.strides[i] = plane.ctypes.data, plane.strides[0]
        self._fill("submit", frame)

    def receive(self):
        return self._fill("receive", Picture())

    def take(self):
        """The next picture's bytes."""
        picture = self.receive()
        pixels = pixels_of(picture)
        release(picture)
        return pixels

    def double(self, *planes, **fields):
        self.submit(*planes, **fields)
        return self.take()

    def status(self):
        return self._fill("status", Report())

    def cancel(self):
        library().ebbscale_cancel(self.handle)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        library().ebbscale_close(self.handle)
