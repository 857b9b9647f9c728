#include "client/media/output/encoder_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/media/media_codec.h"

extern "C" {
#include <libavutil/mastering_display_metadata.h>
#include <libavutil/opt.h>
}

namespace ebbscale::client {
namespace {

constexpr double default_crf = 18;

const AVCodec& named_encoder(const std::string& name) {
  const AVCodec* codec = avcodec_find_encoder_by_name(name.c_str());
  if (const AVCodecDescriptor* kind = avcodec_descriptor_get_by_name(name.c_str());
      kind && !codec) {
    codec = avcodec_find_encoder(kind->id);
  }
  if (!codec || codec->type != AVMEDIA_TYPE_VIDEO) {
    throw std::invalid_argument(fmt::format(
        "there is no video encoder '{}'; give --codec h264, hevc, vp9, av1, ffv1, or a name from "
        "`ffmpeg -encoders`",
        name));
  }
  return *codec;
}

// The format that would be best if the encoder took every one.
AVPixelFormat ideal_layout(const AVCodec& codec, const VideoInfo& video, const Muxer& muxer) {
  const PixelFormat& stored = video.stored;
  const bool deep = stored.depth() > 8;
  const bool picture = muxer.single_picture() || muxer.is("apng,gif,webp");
  // VP9 has no grey, and libav would choose RGB, which few players take.
  if (stored.grey() && codec.id == AV_CODEC_ID_VP9) {
    return planar_layout(stored.alpha() ? 4 : 3, stored.depth(), 1, 1);
  }
  if (stored.grey()) return stored.alpha() ? stored.layout : video.working.layout;
  if (!stored.rgb()) {
    if (!picture || codec.id == AV_CODEC_ID_MJPEG || codec.id == AV_CODEC_ID_WEBP) {
      return video.working.layout;
    }
  } else if (!picture && (avcodec_descriptor_get(codec.id)->props & AV_CODEC_PROP_LOSSY)) {
    // Every player takes 4:2:0, and at twice the size it holds all the colour that the source had.
    // No such codec holds 16 bits, and far more players take 10 than 12.
    return planar_layout(stored.alpha() ? 4 : 3, stored.depth() > 12 ? 10 : stored.depth(), 1, 1);
  }
  if (deep) return stored.alpha() ? AV_PIX_FMT_RGBA64 : AV_PIX_FMT_RGB48;
  return stored.alpha() ? AV_PIX_FMT_RGBA : AV_PIX_FMT_RGB24;
}

// The first frame's, or else the container's; with no data if neither has any.
AVPacketSideData static_side_data(const AVFrame& first, AVFrameSideDataType in_frame,
                                  const AVStream& stream, AVPacketSideDataType in_stream) {
  if (const AVFrameSideData* found = av_frame_get_side_data(&first, in_frame)) {
    return {found->data, found->size, in_stream};
  }
  const AVPacketSideData* found = find_side_data(stream, in_stream);
  return found ? *found : AVPacketSideData{};
}

AVPacketSideData mastering_display(const AVStream& stream, const AVFrame& first) {
  return static_side_data(first, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, stream,
                          AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
}

AVPacketSideData light_levels(const AVStream& stream, const AVFrame& first) {
  return static_side_data(first, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, stream,
                          AV_PKT_DATA_CONTENT_LIGHT_LEVEL);
}

// As x264 and x265 both spell it.
std::string display_text(const AVMasteringDisplayMetadata& display) {
  const auto in_units = [](AVRational value, int per_one) {
    return av_rescale_q(1, value, {1, per_one});
  };
  const auto point = [&](const AVRational* xy) {
    return fmt::format("({},{})", in_units(xy[0], 50000), in_units(xy[1], 50000));
  };
  return fmt::format("G{}B{}R{}WP{}L({},{})", point(display.display_primaries[1]),
                     point(display.display_primaries[2]), point(display.display_primaries[0]),
                     point(display.white_point), in_units(display.max_luminance, 10000),
                     in_units(display.min_luminance, 10000));
}

}  // namespace

const AVCodec& choose_encoder(const EncoderChoice& choice, const VideoInfo& video,
                              const Muxer& muxer) {
  const std::string& name = choice.codec;
  const AVOutputFormat* format = muxer.container().oformat;
  const AVCodecID usual = muxer.usual_video_codec();
  const auto takes = [&](AVCodecID id) {
    if (muxer.single_picture()) return id == usual;
    if (muxer.is("webm")) return among(avcodec_get_name(id), "vp8,vp9,av1");
    if (muxer.is("mpegts") && (id == AV_CODEC_ID_H264 || id == AV_CODEC_ID_HEVC)) return true;
    return id == usual || avformat_query_codec(format, id, FF_COMPLIANCE_NORMAL) == 1;
  };
  const auto works = [&](const AVCodec& codec) {
    const bool turned = video.orientation.transpose && !muxer.keeps_rotation();
    return passes_trial(codec, 2 * (turned ? video.height : video.width),
                        2 * (turned ? video.width : video.height));
  };
  if (!name.empty()) {
    const AVCodec& codec = named_encoder(name);
    if (!takes(codec.id)) {
      throw std::invalid_argument(fmt::format(
          "this kind of output cannot hold {}; write a .mkv, or leave out --codec", name));
    }
    if (!is_media_codec(codec) || works(codec)) return codec;
    throw std::runtime_error(
        fmt::format("{} does not work on this phone at this size; leave out --codec", name));
  }
  // It makes far less heat than x264, but has no --crf, and only 8 bits of 4:2:0 at a limited
  // range.
  const AVCodec* phones = avcodec_find_encoder_by_name("h264_mediacodec");
  if (phones && !choice.crf && takes(phones->id) && video.working.layout == AV_PIX_FMT_YUV420P &&
      video.working.range != AVCOL_RANGE_JPEG && works(*phones)) {
    return *phones;
  }
  constexpr int smallest_for_x265 = 16;
  const bool hevc =
      video.stored.depth() > 8 && 2 * std::min(video.width, video.height) >= smallest_for_x265;
  // By name, because the next encoder for the same codec may need hardware that is not there.
  for (const char* preferred : {hevc ? "libx265" : "libx264", "libx264", "libwebp"}) {
    const AVCodec* codec = avcodec_find_encoder_by_name(preferred);
    if (codec && takes(codec->id)) return *codec;
  }
  if (!avcodec_find_encoder(usual)) {
    throw std::invalid_argument(fmt::format(
        "this libav has no encoder for {}; write another kind of file", avcodec_get_name(usual)));
  }
  return named_encoder(avcodec_get_name(usual));
}

PixelFormat choose_format(const AVCodec& codec, const VideoInfo& video, const Muxer& muxer) {
  PixelFormat format = video.working;
  if (codec.id == AV_CODEC_ID_GIF) {
    format.layout = AV_PIX_FMT_RGB32;  // the palette is made from this
  } else if (is_media_codec(codec)) {
    format.layout = AV_PIX_FMT_NV12;  // it lists planes too, which many phones refuse
  } else if (const std::span layouts = layouts_of(codec); !layouts.empty()) {
    format.layout = avcodec_find_best_pix_fmt_of_list(
        layouts.data(), ideal_layout(codec, video, muxer), video.stored.alpha(), nullptr);
  } else if (video.stored.rgb()) {
    format.layout = planar_layout(3, video.stored.depth());
  } else {
    format = format.without_alpha();
  }

  if (format.rgb()) return {format.layout, AVCOL_RANGE_JPEG, AVCOL_SPC_RGB};
  // JPEG, WebP and VP8 have no tags: each has one meaning. So has a grey picture.
  if (codec.id == AV_CODEC_ID_MJPEG || codec.id == AV_CODEC_ID_WEBP) {
    const AVColorRange range = codec.id == AV_CODEC_ID_MJPEG ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    return {format.layout, range, AVCOL_SPC_BT470BG, AVCHROMA_LOC_CENTER};
  }
  if (codec.id == AV_CODEC_ID_VP8) {
    return {format.layout, AVCOL_RANGE_MPEG, AVCOL_SPC_BT470BG, format.siting};
  }
  // These cannot name their matrix, so it has to be the one that players guess from the size.
  if (among(avcodec_get_name(codec.id), "mpeg1video,theora")) {
    format.matrix = assumed_matrix(2 * video.width, 2 * video.height);
  }
  // But Theora can name the primaries of PAL and NTSC, and they imply BT.601.
  const AVColorPrimaries primaries = video.first->color_primaries;
  if (codec.id == AV_CODEC_ID_THEORA &&
      (primaries == AVCOL_PRI_BT470BG || primaries == AVCOL_PRI_BT470M)) {
    format.matrix = AVCOL_SPC_BT470BG;
  }
  const bool limited_only = among(avcodec_get_name(codec.id), "mpeg1video,mpeg2video,mpeg4,theora");
  if (muxer.single_picture() || muxer.is("apng")) {
    format.range = AVCOL_RANGE_JPEG;
  } else if (limited_only || video.stored.rgb() || (video.stored.grey() && !format.grey())) {
    format.range = AVCOL_RANGE_MPEG;
  }
  return format;
}

void set_quality(AVCodecContext& encoder, Options& options, std::optional<double> crf,
                 const VideoInfo& video) {
  const AVCodec& codec = *encoder.codec;
  encoder.bit_rate = 0;
  if (codec.priv_class && av_opt_find(encoder.priv_data, "crf", nullptr, 0, 0)) {
    options.set("crf", fmt::format("{}", crf.value_or(default_crf)));
  } else if (crf) {
    throw std::invalid_argument(
        fmt::format("--crf means nothing to the {} encoder; leave it out", codec.name));
  } else if (among(codec.name, "mjpeg,mpeg1video,mpeg2video,mpeg4")) {
    encoder.flags |= AV_CODEC_FLAG_QSCALE;
    encoder.global_quality = 2 * FF_QP2LAMBDA;
  } else if (codec.id == AV_CODEC_ID_THEORA) {
    encoder.flags |= AV_CODEC_FLAG_QSCALE;  // held to a bit rate, it drops frames
    encoder.global_quality = 9 * FF_QP2LAMBDA;
  } else if (codec.id == AV_CODEC_ID_WEBP) {
    options.set("lossless", video.lossless_picture ? "1" : "0");
    options.set("quality", video.lossless_picture ? "75" : "92");  // effort, when lossless
  } else {
    constexpr double bits_per_pixel = 0.3;
    encoder.bit_rate = static_cast<std::int64_t>(bits_per_pixel * encoder.width * encoder.height *
                                                 av_q2d(encoder.framerate));
  }
  // Each encoder's own default would take several times as long as the upscaling.
  if (among(codec.name, "libx264,libx264rgb,libx265")) options.set("preset", "faster");
  if (among(codec.name, "libvpx-vp9,libaom-av1")) {
    options.set("cpu-used", codec.id == AV_CODEC_ID_VP9 ? "4" : "6");
    options.set("row-mt", "1");
  }
  // An enlarged picture is smooth, so this is both quicker than the default and much smaller.
  if (codec.id == AV_CODEC_ID_PNG || codec.id == AV_CODEC_ID_APNG) {
    options.set("pred", "up");
    encoder.compression_level = 4;
  }
  // Each frame has a palette of its own, so none can be stored as a change to the one before.
  if (codec.id == AV_CODEC_ID_GIF) options.set("gifflags", "0");
}

void pass_on_hdr(const AVStream& from, const AVFrame& first, Options& options) {
  // libav gives neither of these to x264 or x265 by itself.
  std::string x264;
  std::string x265 = "log-level=none";
  const auto* display =
      reinterpret_cast<const AVMasteringDisplayMetadata*>(mastering_display(from, first).data);
  if (display && display->has_primaries && display->has_luminance) {
    x264 += "mastering-display=" + display_text(*display) + ':';
    x265 += ":master-display=" + display_text(*display);
  }
  if (const auto* light =
          reinterpret_cast<const AVContentLightMetadata*>(light_levels(from, first).data)) {
    x264 += fmt::format("cll={},{}", light->MaxCLL, light->MaxFALL);
    x265 += fmt::format(":max-cll={},{}", light->MaxCLL, light->MaxFALL);
  }
  options.set("x264-params", x264);
  options.set("x265-params", x265);
}

void pass_on_hdr(const AVStream& from, const AVFrame& first, AVStream& to) {
  for (const AVPacketSideData& data : {mastering_display(from, first), light_levels(from, first)}) {
    if (data.data) attach(to, data);
  }
}

}  // namespace ebbscale::client
