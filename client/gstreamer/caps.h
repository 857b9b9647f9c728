// GStreamer's descriptions of video, as the library's settings and at twice the size.
#pragma once

#include <gst/video/video.h>

#include "client/lib/ebbscale.h"

namespace ebbscale::gstreamer {

// What a pad can take or give. The caller owns the caps that these two return.
GstCaps* template_caps(GstPadDirection pad);
// The other pad's, given those of `pad`.
GstCaps* caps_across(GstPadDirection pad, const GstCaps* caps);
// Takes and returns the output's caps. Where caps are silent, GStreamer guesses the colours from
// the height, which is about to double; so its guess for the input is spelt out.
GstCaps* with_colours_of(const GstCaps* input, GstCaps* output);

// Only the fields that describe a frame.
ebbscale_settings settings_for(const GstVideoInfo& video);

}  // namespace ebbscale::gstreamer
