"""The element `ebbscale`, in real pipelines."""

import itertools
import re
import signal
import time

import api
import library
import pytest
from gstreamer import PATIENCE, Gst, ending, pixels_of, running, samples
from heat_rig import Api, config, until
from media import clip
from programs import ROOT, Daemon

pytestmark = library.loadable
SINK = "appsink name=out sync=false"


def source(frames=12, more="", **caps):
    caps = {"format": "I420", "width": 64, "height": 48, "framerate": "25/1", **caps}
    fields = ",".join(f"{name.replace('_', '-')}={value}" for name, value in caps.items())
    return f"videotestsrc num-buffers={frames} horizontal-speed=1 {more} ! video/x-raw,{fields}"


def element(daemon, options=""):
    return f"ebbscale name=it address={daemon.address} {options}"


def drawn(description):
    with running(f"{description} ! {SINK}") as pipeline:
        got = samples(pipeline.get_by_name("out"))
        assert ending(pipeline) is None
    return got


def by_the_api(daemon, frames, layout="LAYOUT_YUV420", **fields):
    shape = frames[0].get_caps().get_structure(0)
    fields = {"chroma_siting": "CHROMA_SITING_CENTER", **fields}
    size = shape.get_value("width"), shape.get_value("height")
    requests = (api.frame(pixels_of(frame)) for frame in frames)
    replies = api.stream(daemon, api.settings(*size, layout=layout, **fields), *requests)
    return [reply.frame.pixels for reply in replies]


@pytest.mark.parametrize(
    ("caps", "fields"),
    [
        ({}, {}),
        ({"width": 33, "height": 19}, {}),
        ({"chroma_site": "mpeg2"}, {"chroma_siting": "CHROMA_SITING_LEFT"}),
        ({"format": "NV12", "width": 35}, {"layout": "LAYOUT_NV12"}),
        ({"format": "P010_10LE"}, {"layout": "LAYOUT_NV12", "bit_depth": 10}),
        ({"format": "I422_10LE", "width": 37}, {"layout": "LAYOUT_YUV422", "bit_depth": 10}),
        ({"format": "Y444"}, {"layout": "LAYOUT_YUV444"}),
        ({"format": "GRAY8", "width": 1}, {"layout": "LAYOUT_GREY"}),
    ],
)
def test_it_gives_the_daemons_pixels_and_times_to_a_sink_that_keeps_them_all(daemon, caps, fields):
    frames, pictures = drawn(source(**caps)), drawn(f"{source(**caps)} ! {element(daemon)}")
    assert [pixels_of(picture) for picture in pictures] == by_the_api(daemon, frames, **fields)
    times = [(picture.get_buffer().pts, picture.get_buffer().duration) for picture in pictures]
    assert times == [(n * 40 * Gst.MSECOND, 40 * Gst.MSECOND) for n in range(12)]


def test_the_model_and_the_exit_can_be_chosen(daemon):
    pictures = drawn(f"{source()} ! {element(daemon, 'model=clean exit=2')}")
    assert [pixels_of(p) for p in pictures] == by_the_api(
        daemon, drawn(source()), model="clean", exit=2
    )


def test_untagged_video_keeps_its_colours_when_it_grows_to_hd(daemon):
    raw = f"fakesrc num-buffers=1 sizetype=fixed sizemax={64 * 480 * 3 // 2} format=time"
    caps = "video/x-raw,format=I420,width=64,height=480,framerate=25/1"
    [picture] = drawn(f"{raw} ! {caps} ! {element(daemon)}")
    assert picture.get_caps().get_structure(0).get_value("colorimetry") == "bt601"


def test_it_asks_for_no_conversion_of_colours_upstream(daemon):
    tagged, partial = source(1, colorimetry="bt709"), "video/x-raw,format=I420,width=64,height=48"
    [picture] = drawn(f"{tagged} ! videoconvert ! {partial} ! {element(daemon)}")
    assert picture.get_caps().get_structure(0).get_value("colorimetry") == "bt709"


def test_a_pointers_place_is_halved_on_its_way_upstream(daemon):
    seen = []

    def note(_, info):
        if info.get_event().type == Gst.EventType.NAVIGATION:
            seen.append([info.get_event().get_structure().get_value(f"pointer_{a}") for a in "xy"])
        return Gst.PadProbeReturn.OK

    with running(f"{source()} ! {element(daemon)} ! {SINK}", "PAUSED") as pipeline:
        pipeline.get_state(PATIENCE)
        it = pipeline.get_by_name("it")
        it.get_static_pad("sink").add_probe(Gst.PadProbeType.EVENT_UPSTREAM, note)
        move = "application/x-gst-navigation,event=mouse-move,pointer_x=100.0,pointer_y=80.0"
        it.get_static_pad("src").send_event(
            Gst.Event.new_navigation(Gst.Structure.new_from_string(move))
        )
    assert seen == [[50, 40]]


def test_the_size_and_the_format_can_change_in_mid_stream(daemon):
    first, second = source(4), source(4, format="NV12", width=30, height=100)
    pictures = drawn(f"{first} ! c. {second} ! c. concat name=c ! {element(daemon)}")
    apart = drawn(f"{first} ! {element(daemon)}") + drawn(f"{second} ! {element(daemon)}")
    assert [pixels_of(p) for p in pictures] == [pixels_of(p) for p in apart]


def test_a_size_asked_for_downstream_is_halved_upstream(daemon):
    wanted = "video/x-raw,width={101,120},height=[89,90]"
    [picture] = drawn(f"videotestsrc num-buffers=1 ! {element(daemon)} ! {wanted}")
    shape = picture.get_caps().get_structure(0)
    assert (shape.get_value("width"), shape.get_value("height")) == (120, 90)


def test_in_playbin_a_seek_either_way_shows_that_frame_with_no_history(daemon, tmp_path):
    video = clip(tmp_path / "in.ogv", "-c:v", "libtheora", "-g", 1, seconds=3)
    frames = drawn(f"filesrc location={video} ! decodebin")
    player = f'playbin uri=file://{video} video-filter="{element(daemon)}" video-sink="{SINK}"'
    with running(player, "PAUSED") as pipeline:
        for number in 0, 20, 21, 5:
            assert pipeline.get_state(PATIENCE)[0] == Gst.StateChangeReturn.SUCCESS
            flags = Gst.SeekFlags.FLUSH | Gst.SeekFlags.ACCURATE
            assert pipeline.seek_simple(Gst.Format.TIME, flags, frames[number].get_buffer().pts)
            shown = pipeline.get_property("video-sink").emit("try-pull-preroll", PATIENCE)
            assert [pixels_of(shown)] == by_the_api(daemon, frames[number : number + 1])
        pipeline.set_state(Gst.State.PLAYING)
        assert len(samples(pipeline.get_property("video-sink"))) == 25
        assert ending(pipeline) is None


def test_it_adds_one_period_to_a_live_pipelines_latency(daemon):
    def latency(middle):
        with running(f"{source(-1, 'is-live=true')} ! {middle} ! {SINK}") as pipeline:
            sink, query = pipeline.get_by_name("out"), Gst.Query.new_latency()
            assert sink.emit("try-pull-sample", PATIENCE)
            assert sink.get_static_pad("sink").peer_query(query)
            return query.parse_latency()[1]

    assert latency(element(daemon)) - latency("identity") == 40 * Gst.MSECOND


def test_a_hot_phone_skips_only_for_a_sink_that_sends_qos_and_pictures_are_repeated(short_folder):
    hot = re.sub(
        r"start_c = .*",
        "start_c = [60.0, 50.0, 48.0]",
        (ROOT / "configs/phones/reference.toml").read_text(),
    )
    (short_folder / "hot.toml").write_text(hot)
    with Daemon(short_folder, "--phone", short_folder / "hot.toml") as daemon:

        def skipped(options, sink):
            before, video = api.status(daemon).skipped_frames, source(10, framerate="5/1")
            with running(
                f"{video} ! {element(daemon, options)} ! appsink name=out {sink}"
            ) as pipeline:
                pictures = [pixels_of(p) for p in samples(pipeline.get_by_name("out"))]
            count = api.status(daemon).skipped_frames - before
            assert sum(a == b for a, b in itertools.pairwise(pictures)) == count
            return count

        assert skipped("", "qos=true") > 0
        assert skipped("", "qos=false") == skipped("qos=false", "qos=true") == 0


def test_frames_that_the_sink_would_get_late_never_reach_the_daemon(daemon):
    before = api.status(daemon).frames
    slow = "identity sleep-time=200000 ! fakesink sync=true qos=true"
    with running(f"{source(25)} ! {element(daemon, 'exit=1')} ! {slow}") as pipeline:
        assert ending(pipeline) is None
    assert 0 < api.status(daemon).frames - before < 15


@pytest.mark.parametrize(
    ("options", "words"),
    [("model=other", "video, clean"), ("exit=9", "1 to 5"), ("address=unix:/nonexistent", "serve")],
)
def test_a_failure_is_an_error_on_the_bus(daemon, options, words):
    with running(f"{source()} ! {element(daemon, options)} ! fakesink") as pipeline:
        assert words in ending(pipeline)


def test_it_outlasts_a_long_pause_and_stops_beside_a_daemon_that_hangs(short_folder):
    with Daemon(short_folder, *config(short_folder, "[server]\nstall_timeout_s = 1\n")) as daemon:
        with running(f"{source(-1)} ! {element(daemon)} ! fakesink", "PAUSED") as pipeline:
            pipeline.get_state(PATIENCE)
            until(Api(daemon).status, lambda status: status.streams == 0)
            pipeline.set_state(Gst.State.PLAYING)
            until(Api(daemon).status, lambda status: status.frames > 5)
            daemon.process.send_signal(signal.SIGSTOP)
            time.sleep(0.2)
        daemon.process.send_signal(signal.SIGCONT)
        assert pipeline.get_state(0)[1] == Gst.State.NULL
