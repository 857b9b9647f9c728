"""A client of shared memory, written from ebbscale.proto's words alone."""

import mmap
import os
import queue
import socket

import api


def fetch(memory, token=None):
    """The descriptors that the daemon hands over for a token."""
    with socket.socket(socket.AF_UNIX) as side:
        side.bind(f"\0ebbscale-memory-{token or memory.token}")
        side.connect(f"\0ebbscale-memory-{memory.socket_id}")
        return socket.recv_fds(side, 1, 1)[1]


class SharedStream:
    """Grey frames of 8 bits. It maps its memory at the first use."""

    def __init__(self, daemon, width, height, **fields):
        self.picture_bytes = 4 * width * height
        self.channel, self.requests = api.connect(daemon), queue.SimpleQueue()
        self.requests.put(
            api.settings(width, height, transport="TRANSPORT_SHARED_MEMORY", **fields)
        )
        self.call = api.services.UpscalerStub(self.channel).Upscale(iter(self.requests.get, None))
        self.opened = next(self.call).opened
        self.file = self.memory = None

    def map(self):
        [self.file] = fetch(self.opened.memory)
        self.memory = mmap.mmap(self.file, 0)
        return self

    def send(self, slot, pixels=b""):
        start = slot * self.opened.memory.slot_bytes
        self.memory[start : start + len(pixels)] = pixels
        self.requests.put(api.frame(b"", slot=slot))

    def picture(self, slot):
        start = slot * self.opened.memory.slot_bytes + self.opened.memory.picture_offset
        return self.memory[start : start + self.picture_bytes]

    def double(self, slot, pixels):
        self.send(slot, pixels)
        assert next(self.call).frame.pixels == b""
        return self.picture(slot)

    def hang_up(self):
        self.call.cancel()
        self.requests.put(None)
        self.channel.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()
        if self.memory:
            self.memory.close()
            os.close(self.file)
