"""Real GStreamer pipelines, in this process, with the element from the build."""

import importlib.machinery
import importlib.util
import os
import sys
from contextlib import contextmanager

from programs import BUILD

PLUGINS = BUILD / "lib/gstreamer-1.0"
os.environ["GST_REGISTRY"] = str(BUILD / "test-state/gstreamer-registry")
os.environ["GST_PLUGIN_PATH"] = str(PLUGINS)

# Debian's binding, and none of the system's other modules.
_found = importlib.machinery.PathFinder.find_spec("gi", ["/usr/lib/python3/dist-packages"])
gi = sys.modules["gi"] = importlib.util.module_from_spec(_found)
_found.loader.exec_module(gi)
for _name in "Gst", "GstVideo":
    gi.require_version(_name, "1.0")
Gst, GstVideo = (importlib.import_module(f"gi.repository.{name}") for name in ("Gst", "GstVideo"))
PATIENCE = 60 * Gst.SECOND


@contextmanager
def running(description, state="PLAYING"):
    Gst.init(None)
    pipeline = Gst.parse_launch(description)
    pipeline.set_state(getattr(Gst.State, state))
    try:
        yield pipeline
    finally:
        pipeline.set_state(Gst.State.NULL)


def ending(pipeline):
    """The error's text, or None at the end of the stream."""
    kinds = Gst.MessageType.EOS | Gst.MessageType.ERROR
    message = pipeline.get_bus().timed_pop_filtered(PATIENCE, kinds)
    return message.parse_error()[0].message if message.type == Gst.MessageType.ERROR else None


def samples(sink):
    """All that an appsink gets until the end. Each keeps its buffer."""
    return list(iter(lambda: sink.emit("try-pull-sample", PATIENCE), None))


def pixels_of(sample):
    """Its planes one after another, unpadded."""
    video, buffer = GstVideo.VideoInfo.new_from_caps(sample.get_caps()), sample.get_buffer()
    data, form, rows = buffer.extract_dup(0, buffer.get_size()), video.finfo, []
    for plane in range(form.n_planes):
        length = -(-video.width >> form.w_sub[plane]) * form.pixel_stride[plane]
        for y in range(-(-video.height >> form.h_sub[plane])):
            rows.append(data[video.offset[plane] + y * video.stride[plane] :][:length])
    return b"".join(rows)
