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


def frame(pixels, timestamp=0):
    return messages.UpscaleRequest(frame={"pixels": pixels, "timestamp": timestamp})


def stream(daemon, *requests):
    """Sends the requests, and returns all the replies."""
    with connect(daemon) as channel:
        return list(services.UpscalerStub(channel).Upscale(iter(requests), timeout=120))


def upscale(daemon, luma, **fields):
    """Doubles one grey picture, of uint8 or uint16."""
    height, width = luma.shape
    [reply] = stream(daemon, settings(width, height, **fields), frame(luma.tobytes()))
    return np.frombuffer(reply.frame.pixels, luma.dtype).reshape(2 * height, 2 * width).astype(int)


def status(daemon):
    with connect(daemon) as channel:
        return services.UpscalerStub(channel).GetStatus(messages.StatusRequest(), timeout=60)
