"""Eight streams of mixed sizes at once: shares, pixels, a ninth, a stalled reader, and status."""

import argparse
import itertools
import statistics
import tempfile
import threading
import time
import zlib
from pathlib import Path

import api
import grpc
import library
import numpy as np
from heat_rig import Api, until
from programs import Daemon

SIZES = [
    (160, 90),
    (320, 180),
    (333, 251),
    (426, 240),
    (480, 270),
    (640, 360),
    (854, 480),
    (960, 540),
]
SECONDS = 3
ROUNDS = 3


class Stream(threading.Thread):
    """Sends one frame of noise over and over, at the deepest exit."""

    def __init__(self, daemon, size):
        super().__init__()
        self.channel, self.replies = api.connect(daemon), []
        self.reading = threading.Event()
        self.reading.set()
        noise = api.frame(np.random.default_rng(1).bytes(size[0] * size[1]))
        requests = itertools.chain([api.settings(*size, exit=5)], itertools.repeat(noise))
        self.call = api.services.UpscalerStub(self.channel).Upscale(requests)
        self.start()

    def run(self):
        try:
            for reply in self.call:
                self.replies.append((reply.gpu_ms, zlib.crc32(reply.frame.pixels)))
                self.reading.wait()
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.CANCELLED, error

    def close(self):
        self.call.cancel()
        self.reading.set()
        self.join()
        self.channel.close()


class SharedStream(threading.Thread):
    """The same, through the library and shared memory."""

    def __init__(self, daemon, size):
        super().__init__()
        self.stream, self.replies = library.Stream(daemon.address, *size, exit=5), []
        assert self.stream.status().transport == library.SHARED
        self.reading = threading.Event()
        self.reading.set()
        noise = np.random.default_rng(1).bytes(size[0] * size[1])
        self.noise = np.frombuffer(noise, np.uint8).reshape(size[::-1])
        self.start()

    def run(self):
        try:
            for number in itertools.count():
                self.stream.submit(self.noise)
                if number < 2:
                    continue
                picture = self.stream.receive()
                self.replies.append((picture.gpu_ms, zlib.crc32(library.pixels_of(picture))))
                library.release(picture)
                self.reading.wait()
        except library.CallError as error:
            assert "CANCELLED" in str(error), error

    def close(self):
        with self.stream:
            self.stream.cancel()
            self.reading.set()
            self.join()


def is_as_alone(daemon, size, replies):
    """Each picture depends on the one before, so the whole stream is played again."""
    stream = Stream(daemon, size)
    until(lambda: len(stream.replies), lambda count: count >= len(replies))
    stream.close()
    return all(a == b for (_, a), (_, b) in zip(replies, stream.replies, strict=False))


def measure(streams, telemetry, status_ms):
    """Each stream's replies over a few seconds, in which status is called again and again."""
    time.sleep(1)
    before, end = [len(stream.replies) for stream in streams], time.monotonic() + SECONDS
    while time.monotonic() < end:
        status_ms.append(milliseconds(telemetry.status))
        time.sleep(0.02)
    return [stream.replies[count:] for stream, count in zip(streams, before, strict=True)]


def milliseconds(action):
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def be_refused(telemetry):
    try:
        telemetry.upscale()
    except grpc.RpcError as error:
        assert "limit of 8 streams" in error.details()
    else:
        raise AssertionError("a ninth stream was let in")


def pixels(replies):
    return sum(
        len(own) * width * height for own, (width, height) in zip(replies, SIZES[:7], strict=True)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", action="store_true", help="in shared memory, not as bytes")
    kind = SharedStream if parser.parse_args().shared else Stream
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name)) as daemon:
        telemetry, status_ms = Api(daemon), []
        streams = [kind(daemon, size) for size in SIZES]
        shares = [sum(ms for ms, _ in own) for own in measure(streams, telemetry, status_ms)]
        refusal_ms = milliseconds(lambda: be_refused(telemetry))
        last, ratios = streams.pop(), []
        for _ in range(ROUNDS):
            last.reading.clear()
            time.sleep(4)  # it is served as usual until gRPC's buffers at its end are full
            beside_stalled = pixels(measure(streams, telemetry, status_ms))
            last.close()
            ratios.append(beside_stalled / pixels(measure(streams, telemetry, status_ms)))
            last = kind(daemon, SIZES[-1])
            until(lambda stream=last: stream.replies, bool)
        streams.append(last)
        for stream in streams:
            stream.close()
        until(telemetry.status, lambda status: status.streams == 0)
        same = all(
            is_as_alone(daemon, size, s.replies) for size, s in zip(SIZES, streams, strict=True)
        )
    print(
        f"Shares of the device: {min(shares) / sum(shares):.1%} to {max(shares) / sum(shares):.1%}"
    )
    print(f"The same pixels as alone: {same}")
    print(f"A ninth stream is refused in {refusal_ms:.0f} ms")
    print(
        f"Beside a stalled reader, the others run at {statistics.median(ratios):.1%} of their speed"
    )
    print(f"Status, 99th percentile of {len(status_ms)}: {np.percentile(status_ms, 99):.1f} ms")


if __name__ == "__main__":
    main()
