// The GStreamer element `ebbscale`. Each buffer is doubled before the next is taken, so it holds
// none back, and a seek, a change of caps or the end needs no draining.
#include <gst/video/gstvideofilter.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <utility>

#include "client/gstreamer/caps.h"
#include "client/gstreamer/doubler.h"
#include "proto/limits.h"

namespace ebbscale::gstreamer {
namespace {

enum Property { address_property = 1, model_property, exit_property };

// The library can always spare these. Further pictures are copied, so a queue downstream is safe.
constexpr long most_lent = 2;
constexpr double assumed_fps = 30;

struct State {
  Wishes properties;  // under the object's lock
  Doubler doubler;
  std::atomic<bool> paced = false;  // by a live source, or by a sink that sends QoS events
  std::atomic<GstClockTime> latency = 0;
  int segment = 0;
  std::shared_ptr<int> loans = std::make_shared<int>();  // each lent picture holds a copy
};

struct GstEbbscale {
  GstVideoFilter parent;
  State* state;
};

struct GstEbbscaleClass {
  GstVideoFilterClass parent;
};

G_DEFINE_TYPE(GstEbbscale, gst_ebbscale, GST_TYPE_VIDEO_FILTER)  // NOLINT

State& state_of(void* element) { return *static_cast<GstEbbscale*>(element)->state; }
GstBaseTransformClass& base() { return *GST_BASE_TRANSFORM_CLASS(gst_ebbscale_parent_class); }

double fps_of(const GstVideoInfo& video) {
  return video.fps_n > 0 ? 1.0 * video.fps_n / video.fps_d : assumed_fps;
}

void set_property(GObject* object, guint id, const GValue* value, GParamSpec*) {
  Wishes& properties = state_of(object).properties;
  GST_OBJECT_LOCK(object);
  if (id == exit_property) {
    properties.settings.exit = g_value_get_int(value);
  } else {
    const char* text = g_value_get_string(value);
    (id == address_property ? properties.address : properties.model) = text ? text : "";
  }
  GST_OBJECT_UNLOCK(object);
}

Wishes properties_of(void* element) {
  GST_OBJECT_LOCK(element);
  Wishes properties = state_of(element).properties;
  GST_OBJECT_UNLOCK(element);
  return properties;
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec*) {
  const Wishes properties = properties_of(object);
  if (id == exit_property) return g_value_set_int(value, properties.settings.exit);
  const std::string& text = id == address_property ? properties.address : properties.model;
  g_value_set_string(value, text.empty() ? nullptr : text.c_str());
}

Wishes wishes_of(GstBaseTransform* element) {
  const GstVideoInfo& video = GST_VIDEO_FILTER(element)->in_info;
  Wishes wishes = properties_of(element);
  const int exit = wishes.settings.exit;
  wishes.settings = settings_for(video);
  wishes.settings.exit = exit;
  wishes.segment = state_of(element).segment;
  if (state_of(element).paced && gst_base_transform_is_qos_enabled(element)) {
    wishes.settings.live_fps = std::clamp(fps_of(video) * std::abs(element->segment.rate),
                                          proto::least_live_fps, proto::most_live_fps);
  }
  return wishes;
}

GstCaps* transform_caps(GstBaseTransform*, GstPadDirection pad, GstCaps* caps, GstCaps* filter) {
  GstCaps* across = caps_across(pad, caps);
  if (filter) {
    gst_caps_take(&across, gst_caps_intersect_full(filter, across, GST_CAPS_INTERSECT_FIRST));
  }
  return across;
}

GstCaps* fixate_caps(GstBaseTransform* element, GstPadDirection pad, GstCaps* caps,
                     GstCaps* across) {
  if (pad == GST_PAD_SINK) across = with_colours_of(caps, across);
  return base().fixate_caps(element, pad, caps, across);
}

gboolean set_info(GstVideoFilter* element, GstCaps* caps, GstVideoInfo* video, GstCaps*,
                  GstVideoInfo*) {
  // GStreamer 1.22 overrules the siting of caps that have no colorimetry.
  if (const char* site = gst_structure_get_string(gst_caps_get_structure(caps, 0), "chroma-site")) {
    video->chroma_site = gst_video_chroma_site_from_string(site);
  }
  // A live frame's deadline is one period.
  const auto latency = static_cast<GstClockTime>(GST_SECOND / fps_of(*video));
  if (state_of(element).latency.exchange(latency) != latency) {
    gst_element_post_message(GST_ELEMENT(element), gst_message_new_latency(GST_OBJECT(element)));
  }
  return TRUE;
}

gboolean answer_query(GstBaseTransform* element, GstPadDirection pad, GstQuery* query) {
  if (!base().query(element, pad, query)) return FALSE;
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return TRUE;
  State& state = state_of(element);
  gboolean live = FALSE;
  GstClockTime least = 0, most = 0;
  gst_query_parse_latency(query, &live, &least, &most);
  if (live) state.paced = true;
  const GstClockTime own = state.latency;
  gst_query_set_latency(query, live, least + own,
                        GST_CLOCK_TIME_IS_VALID(most) ? most + own : most);
  return TRUE;
}

gboolean take_sink_event(GstBaseTransform* element, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) ++state_of(element).segment;
  return base().sink_event(element, event);
}

gboolean take_source_event(GstBaseTransform* element, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) state_of(element).paced = true;
  if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION) {
    event = gst_event_make_writable(event);
    GstStructure* details = gst_event_writable_structure(event);
    for (const char* name : {"pointer_x", "pointer_y"}) {
      if (double at = 0; gst_structure_get_double(details, name, &at)) {
        gst_structure_set(details, name, G_TYPE_DOUBLE, at / 2, nullptr);
      }
    }
  }
  return base().src_event(element, event);
}

// Null if GStreamer would lay the planes out otherwise, or too many are lent.
GstBuffer* lend(ebbscale_picture& picture, const GstVideoInfo& video, const State& state) {
  if (state.loans.use_count() > most_lent || picture.bytes != video.size) return nullptr;
  struct Loan {
    ebbscale_picture picture;
    std::shared_ptr<int> counted;
  };
  auto* loan = new Loan{std::exchange(picture, {}), state.loans};
  return gst_buffer_new_wrapped_full(
      GST_MEMORY_FLAG_READONLY, const_cast<std::uint8_t*>(loan->picture.planes[0]), video.size, 0,
      video.size, loan, [](void* returned) {
        const std::unique_ptr<Loan> ended(static_cast<Loan*>(returned));
        ebbscale_release(&ended->picture);
      });
}

bool copy(const ebbscale_picture& picture, GstVideoInfo& video, GstBuffer* buffer) {
  GstVideoFrame to;
  if (!gst_video_frame_map(&to, &video, buffer, GST_MAP_WRITE)) return false;
  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(&to); ++plane) {
    const std::ptrdiff_t row_bytes = picture.strides[plane], stride = to.info.stride[plane];
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT(&to, plane); ++y) {
      std::memcpy(static_cast<std::uint8_t*>(to.data[plane]) + y * stride,
                  picture.planes[plane] + y * row_bytes, row_bytes);
    }
  }
  gst_video_frame_unmap(&to);
  return true;
}

GstFlowReturn fail(GstBaseTransform* element, ebbscale_code code, const char* why) {
  if (code == EBBSCALE_CANCELLED) return GST_FLOW_FLUSHING;
  const GstResourceError kind = code == EBBSCALE_INVALID       ? GST_RESOURCE_ERROR_SETTINGS
                                : code == EBBSCALE_UNAVAILABLE ? GST_RESOURCE_ERROR_NOT_FOUND
                                : code == EBBSCALE_BUSY        ? GST_RESOURCE_ERROR_BUSY
                                                               : GST_RESOURCE_ERROR_FAILED;
  gst_element_message_full(GST_ELEMENT(element), GST_MESSAGE_ERROR, GST_RESOURCE_ERROR, kind,
                           g_utf8_make_valid(why, -1), nullptr, __FILE__, __func__, __LINE__);
  return GST_FLOW_ERROR;
}

void report_skip(GstBaseTransform* element, GstBuffer* input) {
  const GstClockTime time = GST_BUFFER_PTS(input);
  gst_element_post_message(
      GST_ELEMENT(element),
      gst_message_new_qos(GST_OBJECT(element), FALSE,
                          gst_segment_to_running_time(&element->segment, GST_FORMAT_TIME, time),
                          gst_segment_to_stream_time(&element->segment, GST_FORMAT_TIME, time),
                          time, GST_BUFFER_DURATION(input)));
}

GstFlowReturn pass_on(GstBaseTransform* element, ebbscale_picture& picture, GstBuffer* input,
                      GstBuffer** output) {
  // The last picture goes again. With nothing to wait for downstream, the film would race ahead.
  if (picture.skipped) report_skip(element, input);
  GstVideoInfo& video = GST_VIDEO_FILTER(element)->out_info;
  if ((*output = lend(picture, video, state_of(element)))) {
    base().copy_metadata(element, input, *output);
    return GST_FLOW_OK;
  }
  const GstFlowReturn flow = base().prepare_output_buffer(element, input, output);
  if (flow != GST_FLOW_OK || copy(picture, video, *output)) return flow;
  gst_clear_buffer(output);
  return fail(element, EBBSCALE_FAILED, "cannot write to a buffer");
}

// The base class has by now dropped a buffer that the sink's QoS events say would be late.
GstFlowReturn generate_output(GstBaseTransform* element, GstBuffer** output) {
  const std::unique_ptr<GstBuffer, void (*)(GstBuffer*)> input(
      std::exchange(element->queued_buf, nullptr), gst_buffer_unref);
  if (!input) return GST_FLOW_OK;
  State& state = state_of(element);
  GstVideoFrame from;
  if (!gst_video_frame_map(&from, &GST_VIDEO_FILTER(element)->in_info, input.get(), GST_MAP_READ)) {
    return fail(element, EBBSCALE_FAILED, "a buffer cannot be read as its caps describe it");
  }
  ebbscale_frame frame{};
  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(&from); ++plane) {
    frame.planes[plane] = static_cast<std::uint8_t*>(from.data[plane]);
    frame.strides[plane] = from.info.stride[plane];
  }
  ebbscale_picture picture;
  const ebbscale_code code = state.doubler.run(wishes_of(element), frame, picture);
  gst_video_frame_unmap(&from);
  if (code != EBBSCALE_OK) return fail(element, code, ebbscale_error());
  const GstFlowReturn flow = pass_on(element, picture, input.get(), output);
  ebbscale_release(&picture);
  return flow;
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  // The streaming thread is about to be waited for, and may itself wait for a daemon that hangs.
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY) state_of(element).doubler.cancel();
  return GST_ELEMENT_CLASS(gst_ebbscale_parent_class)->change_state(element, change);
}

gboolean start_or_stop(GstBaseTransform* element) {
  state_of(element).doubler.close();
  state_of(element).paced = false;
  return TRUE;
}

void gst_ebbscale_init(GstEbbscale* element) { element->state = new State; }

void gst_ebbscale_class_init(GstEbbscaleClass* type) {
  GObjectClass* object = G_OBJECT_CLASS(type);
  object->set_property = set_property;
  object->get_property = get_property;
  object->finalize = [](GObject* element) {
    delete &state_of(element);
    G_OBJECT_CLASS(gst_ebbscale_parent_class)->finalize(element);
  };
  const auto flags = static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                                              GST_PARAM_MUTABLE_PLAYING);
  g_object_class_install_property(
      object, address_property,
      g_param_spec_string("address", "Address",
                          "The daemon: unix:PATH or unix-abstract:NAME (default: its own default)",
                          nullptr, flags));
  g_object_class_install_property(
      object, model_property,
      g_param_spec_string("model", "Model", "One of the daemon's models (default: its first)",
                          nullptr, flags));
  g_object_class_install_property(
      object, exit_property,
      g_param_spec_int("exit", "Exit",
                       "Pins an exit; 1 is the cheapest, and 0 leaves it to the daemon", 0, 256, 0,
                       flags));

  GstElementClass* element = GST_ELEMENT_CLASS(type);
  element->change_state = change_state;
  gst_element_class_set_static_metadata(
      element, "ebbscale upscaler", "Filter/Effect/Video",
      "Doubles the size of video with a neural network, through ebbscaled", "The ebbscale authors");
  for (const auto& [name, pad] : {std::pair{"sink", GST_PAD_SINK}, {"src", GST_PAD_SRC}}) {
    GstCaps* caps = template_caps(pad);
    gst_element_class_add_pad_template(element,
                                       gst_pad_template_new(name, pad, GST_PAD_ALWAYS, caps));
    gst_caps_unref(caps);
  }

  GstBaseTransformClass* transform = GST_BASE_TRANSFORM_CLASS(type);
  transform->transform_caps = transform_caps;
  transform->fixate_caps = fixate_caps;
  transform->query = answer_query;
  transform->sink_event = take_sink_event;
  transform->src_event = take_source_event;
  transform->generate_output = generate_output;
  transform->start = transform->stop = start_or_stop;
  GST_VIDEO_FILTER_CLASS(type)->set_info = set_info;
  // Never called. Without one, the base class would pass buffers through.
  GST_VIDEO_FILTER_CLASS(type)->transform_frame =
      [](GstVideoFilter*, GstVideoFrame*, GstVideoFrame*) { return GST_FLOW_NOT_SUPPORTED; };
}

gboolean register_element(GstPlugin* plugin) {
  return gst_element_register(plugin, "ebbscale", GST_RANK_NONE, gst_ebbscale_get_type());
}

}  // namespace
}  // namespace ebbscale::gstreamer

#define PACKAGE "ebbscale"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, ebbscale,
                  "Upscales video through ebbscaled", ebbscale::gstreamer::register_element,
                  EBBSCALE_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
