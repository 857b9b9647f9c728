#include "client/gstreamer/caps.h"

#include <utility>

#include "proto/limits.h"

namespace ebbscale::gstreamer {
namespace {

constexpr const char* formats =
    "video/x-raw, interlace-mode=progressive, format={ I420, NV12, Y42B, Y444, P010_10LE, "
    "I420_10LE, I422_10LE, Y444_10LE, P012_LE, I420_12LE, I422_12LE, Y444_12LE, P016_LE, "
    "Y444_16LE, GRAY8, GRAY16_LE }";

// Appends the sides that answer to `side`, which is a number, a range or a list.
void append_scaled(GValue& list, const GValue& side, bool doubles) {
  if (G_VALUE_TYPE(&side) == GST_TYPE_LIST) {
    for (guint i = 0; i < gst_value_list_get_size(&side); ++i) {
      append_scaled(list, *gst_value_list_get_value(&side, i), doubles);
    }
    return;
  }
  const bool range = G_VALUE_TYPE(&side) == GST_TYPE_INT_RANGE;
  const int from = range ? gst_value_get_int_range_min(&side) : g_value_get_int(&side);
  const int to = range ? gst_value_get_int_range_max(&side) : from;
  const int least = doubles ? 2 * from : (from + 1) / 2, most = doubles ? 2 * to : to / 2;
  if (least > most) return;
  GValue scaled = G_VALUE_INIT;
  g_value_init(&scaled, least == most ? G_TYPE_INT : GST_TYPE_INT_RANGE);
  least == most ? g_value_set_int(&scaled, least) : gst_value_set_int_range(&scaled, least, most);
  gst_value_list_append_and_take_value(&list, &scaled);
}

gboolean scale_sides(GstCapsFeatures*, GstStructure* structure, gpointer pad) {
  for (const char* name : {"width", "height"}) {
    GValue list = G_VALUE_INIT;
    append_scaled(*g_value_init(&list, GST_TYPE_LIST), *gst_structure_get_value(structure, name),
                  *static_cast<GstPadDirection*>(pad) == GST_PAD_SINK);
    const guint count = gst_value_list_get_size(&list);
    if (count > 0) {
      gst_structure_set_value(structure, name,
                              count == 1 ? gst_value_list_get_value(&list, 0) : &list);
    }
    g_value_unset(&list);
    if (count == 0) return FALSE;
  }
  return TRUE;
}

}  // namespace

GstCaps* template_caps(GstPadDirection pad) {
  const int scale = pad == GST_PAD_SINK ? 1 : 2;
  GstCaps* caps = gst_caps_new_empty();
  for (const auto& [longer, shorter] : {std::pair{"width", "height"}, {"height", "width"}}) {
    GstStructure* shape = gst_structure_from_string(formats, nullptr);
    gst_structure_set(shape, longer, GST_TYPE_INT_RANGE, scale, scale * proto::max_long_side,
                      shorter, GST_TYPE_INT_RANGE, scale, scale * proto::max_short_side, nullptr);
    gst_caps_append_structure(caps, shape);
  }
  return caps;
}

GstCaps* caps_across(GstPadDirection pad, const GstCaps* caps) {
  GstCaps* allowed = template_caps(pad);
  GstCaps* across = gst_caps_make_writable(
      gst_caps_intersect_full(const_cast<GstCaps*>(caps), allowed, GST_CAPS_INTERSECT_FIRST));
  gst_caps_unref(allowed);
  gst_caps_filter_and_map_in_place(across, scale_sides, &pad);
  return across;
}

GstCaps* with_colours_of(const GstCaps* input, GstCaps* output) {
  GstVideoInfo video;
  if (gst_caps_is_empty(output) || !gst_video_info_from_caps(&video, input) ||
      !GST_VIDEO_INFO_IS_YUV(&video)) {
    return output;
  }
  output = gst_caps_make_writable(output);
  const auto fill = [structure = gst_caps_get_structure(output, 0)](const char* name,
                                                                    gchar* value) {
    if (value && gst_structure_has_field(structure, name)) {
      gst_structure_fixate_field_string(structure, name, value);
    } else if (value) {
      gst_structure_set(structure, name, G_TYPE_STRING, value, nullptr);
    }
    g_free(value);
  };
  fill("colorimetry", gst_video_colorimetry_to_string(&video.colorimetry));
  if (video.finfo->w_sub[1] > 0) {
    fill("chroma-site", gst_video_chroma_site_to_string(video.chroma_site));
  }
  return output;
}

ebbscale_settings settings_for(const GstVideoInfo& video) {
  const GstVideoFormatInfo& format = *video.finfo;
  const bool left = (video.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0;
  const bool top = (video.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0;
  return {.width = video.width,
          .height = video.height,
          .layout = format.n_planes == 1   ? EBBSCALE_GREY
                    : format.n_planes == 2 ? EBBSCALE_NV12
                    : format.h_sub[1] > 0  ? EBBSCALE_YUV420
                    : format.w_sub[1] > 0  ? EBBSCALE_YUV422
                                           : EBBSCALE_YUV444,
          .bit_depth = static_cast<int>(format.depth[0]),
          .siting = top ? (left ? EBBSCALE_SITING_TOP_LEFT : EBBSCALE_SITING_TOP)
                        : (left ? EBBSCALE_SITING_LEFT : EBBSCALE_SITING_CENTER)};
}

}  // namespace ebbscale::gstreamer
