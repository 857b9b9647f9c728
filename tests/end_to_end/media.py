"""Makes small media files with ffmpeg, and reads back what is in them."""

import json

import numpy as np
from programs import run

PATTERN = "testsrc2=size=64x48:rate=10"
LOSSLESS = ("-c:v", "ffv1")


def ffmpeg(*arguments, **options):
    """Returns what ffmpeg writes to stdout."""
    return run("ffmpeg", "-v", "error", "-nostdin", *arguments, text=False, **options).stdout


def clip(path, *options, pattern=PATTERN, seconds=0.5, sound=False):
    """Writes a moving test pattern, and a tone if asked, with ffmpeg's output options."""
    tone = ("-f", "lavfi", "-i", f"sine=sample_rate=48000:duration={seconds}") if sound else ()
    video = ("-f", "lavfi", "-t", seconds, "-i", pattern)
    ffmpeg(*video, *tone, *options, f"file:{path}")
    return path


def probe(path, *sections):
    command = ("ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_format")
    return json.loads(run(*command, *sections, f"file:{path}").stdout)


def video_stream(path):
    return probe(path, "-select_streams", "v:0")["streams"][0]


def frame_times(path, stream="v:0"):
    """When each decoded frame is shown, in seconds."""
    entries = ("-show_entries", "frame=best_effort_timestamp_time")
    found = probe(path, "-select_streams", stream, *entries)["frames"]
    return [float(frame["best_effort_timestamp_time"]) for frame in found]


def packets(path, stream):
    """The time and the checksum of each packet in a stream."""
    found = probe(path, "-select_streams", stream, "-show_packets", "-show_data_hash", "md5")
    return [(float(packet.get("pts_time", 0)), packet["data_hash"]) for packet in found["packets"]]


def shown(path, width, height):
    """Every frame in RGB, upright and at the given size, indexed by frame, y, x and channel."""
    # ffmpeg would take left-sited chroma, which all video here has, for centred.
    scale = f"scale={width}:{height}:flags=area+accurate_rnd+full_chroma_int:in_h_chr_pos=0"
    output = ("-vsync", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    data = ffmpeg("-i", f"file:{path}", "-map", "0:v:0", "-vf", scale, *output)
    return np.frombuffer(data, np.uint8).reshape(-1, height, width, 3).astype(float)


def difference(a, b):
    """The mean distance between two sets of pixels, in codes."""
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def psnr(a, b):
    return 10 * np.log10(255**2 / np.mean((np.asarray(a, float) - np.asarray(b, float)) ** 2))


def y4m(frames, tags="C420mpeg2"):
    """The bytes of a Y4M video. Each frame is a list of planes, luma first."""
    height, width = frames[0][0].shape
    header = f"YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 {tags}".strip() + "\n"
    bodies = (b"FRAME\n" + b"".join(plane.tobytes() for plane in frame) for frame in frames)
    return header.encode() + b"".join(bodies)


def y4m_frames(data, dtype=np.uint8):
    """The header's words, and each frame as a list of planes."""
    header, body = data.split(b"\n", 1)
    words = header.decode().split()
    width, height = int(words[1][1:]), int(words[2][1:])
    layout = next(word[1:4] for word in words if word.startswith("C"))
    chroma = {"420": (height // 2, width // 2), "422": (height, width // 2), "444": (height, width)}
    shapes = [(height, width)] + ([] if layout == "mon" else [chroma[layout]] * 2)
    frames, at = [], 0
    while at < len(body):
        assert body[at : at + 6] == b"FRAME\n"
        at += 6
        frames.append([])
        for rows, columns in shapes:
            frames[-1].append(np.frombuffer(body, dtype, rows * columns, at).reshape(rows, columns))
            at += frames[-1][-1].nbytes
    return words, frames


def decoded(path, filters="null"):
    """Every frame as a list of planes, with the codes that the file has."""
    output = ("-vsync", "passthrough", "-f", "yuv4mpegpipe", "-")
    return y4m_frames(ffmpeg("-i", path, "-vf", filters, *output))[1]


def luma(path, filters="null"):
    return np.array([frame[0] for frame in decoded(path, filters)], float)


def with_grey_chroma(plane):
    """A 4:2:0 frame of 8 bits."""
    chroma = np.full([(side + 1) // 2 for side in plane.shape], 128, np.uint8)
    return [plane.astype(np.uint8), chroma, chroma]


def pipe_through(daemon, data, *options):
    """Upscales the bytes of a Y4M video from stdin to stdout."""
    return daemon.client("upscale", "-", "-", *options, input=data, text=False).stdout
