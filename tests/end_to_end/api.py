"""Talks to the daemon over gRPC, as a third party's client would."""

import sys
import tempfile

import grpc
import numpy as np
from programs import ROOT, run

with tempfile.TemporaryDirectory() as _stubs:
    _outputs = (f"--python_out={_stubs}", f"--grpc_python_out={_stubs}")
    run(sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT}/proto", *_outputs, "ebbscale.proto")
    sys.path.insert(0, _stubs)
    import ebbscale_pb2 as messages
    import ebbscale_pb2_grpc as services

    sys.path.remove(_stubs)


def connect(daemon):
    options = [("grpc.max_receive_message_length", -1), ("grpc.default_authority", "localhost")]
    return grpc.insecure_channel(daemon.address, options)


def settings(width, height, **fields):
    fields = {"layout": messages.LAYOUT_GREY, "bit_depth": 8, **fields}
    return messages.UpscaleRequest(settings={"width": width, "height": height, **fields})


def frame(pixels, timestamp=0, **fields):
    return messages.UpscaleRequest(frame={"pixels": pixels, "timestamp": timestamp, **fields})


def stream(daemon, *requests):
    """Sends the requests, and returns all the replies."""
    with connect(daemon) as channel:
        return list(services.UpscalerStub(channel).Upscale(iter(requests), timeout=120))


def upscale_clip(daemon, frames, seeks=(), **fields):
    """Doubles grey frames, of uint8 or uint16, in one stream. Those numbered in `seeks` say so."""
    height, width = frames[0].shape
    requests = (frame(luma.tobytes(), after_seek=i in seeks) for i, luma in enumerate(frames))
    replies = stream(daemon, settings(width, height, **fields), *requests)
    pixels = np.frombuffer(b"".join(reply.frame.pixels for reply in replies), frames[0].dtype)
    return pixels.reshape(len(frames), 2 * height, 2 * width).astype(int)


def upscale(daemon, luma, **fields):
    return upscale_clip(daemon, [luma], **fields)[0]


def status(daemon):
    with connect(daemon) as channel:
        return services.UpscalerStub(channel).GetStatus(messages.StatusRequest(), timeout=60)
