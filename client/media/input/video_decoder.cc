#include "client/media/input/video_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <stdexcept>

#include "client/media/input/picture_header.h"
#include "client/media/media_codec.h"
#include "client/media/transparency.h"

namespace ebbscale::client {
namespace {

// r_frame_rate is exact for a steady video, but for a variable one only the mean keeps its length.
AVRational frame_rate(const Demuxer& input) {
  const AVRational nominal = av_guess_frame_rate(&input.container(), &input.video(), nullptr);
  const AVRational mean = input.video().avg_frame_rate;
  if (mean.num <= 0 || mean.den <= 0) return nominal.num > 0 ? nominal : AVRational{25, 1};
  return std::abs(av_q2d(nominal) / av_q2d(mean) - 1) < 0.01 ? nominal : mean;
}

// Decoders log errors about healthy files too. These are the ones that mean lost pixels, from the
// JPEG and HEVC decoders, which mark neither the frame nor their result.
bool means_lost_pixels(std::string_view logged) {
  return logged.starts_with("overread") || logged.starts_with("error count") ||
         logged.starts_with("Could not find ref") || logged.starts_with("The cu_qp_delta");
}

// Lossless codecs such as HuffYUV know nothing of fields, and leave them to the container.
void mark_fields(AVFrame& frame, const AVCodecParameters& track) {
  const bool whole_frames =
      avcodec_descriptor_get(track.codec_id)->props & AV_CODEC_PROP_INTRA_ONLY;
  if (whole_frames && !is_interlaced(frame)) set_field_order(frame, track.field_order);
}

void copy_tags(const AVFrame& from, AVFrame& to) {
  to.sample_aspect_ratio = from.sample_aspect_ratio;
  to.color_range = from.color_range;
  to.colorspace = from.colorspace;
  to.color_primaries = from.color_primaries;
  to.color_trc = from.color_trc;
  to.chroma_location = from.chroma_location;
}

// Only a still picture can be trusted to stay grey: a video may begin with a fade from black.
PixelFormat without_palette(const AVFrame& frame, bool still) {
  const std::span palette(reinterpret_cast<const std::uint32_t*>(frame.data[1]), AVPALETTE_COUNT);
  bool opaque = true;
  bool grey = still;
  for (int y = 0; y < frame.height; ++y) {
    for (const std::uint8_t index : std::span(frame.data[0] + y * frame.linesize[0], frame.width)) {
      const std::uint32_t argb = palette[index];
      opaque &= argb >> 24 == 0xff;
      grey &= (argb & 0xffffff) == (argb & 0xff) * 0x010101;
    }
  }
  if (opaque && grey)
    return {AV_PIX_FMT_GRAY8, AVCOL_RANGE_JPEG, AVCOL_SPC_UNSPECIFIED, AVCHROMA_LOC_CENTER};
  return {opaque ? AV_PIX_FMT_RGB24 : AV_PIX_FMT_RGBA, AVCOL_RANGE_JPEG, AVCOL_SPC_RGB};
}

PixelFormat working_format(const PixelFormat& stored, AVColorSpace matrix_for_rgb) {
  const int planes = stored.alpha() ? 4 : stored.grey() ? 1 : 3;
  // At 16 bits, the trip to YUV and back changes no 8-bit colour. At full range it would from
  // FFmpeg 8 on, which takes white for 65535 on the way there and for 65280 on the way back.
  if (stored.rgb()) {
    return {planar_layout(planes, 16), AVCOL_RANGE_MPEG, matrix_for_rgb, AVCHROMA_LOC_LEFT};
  }
  // 4:1:1, 4:1:0 and 4:4:0, which the daemon does not take, become 4:4:4.
  const bool halved = stored.details().log2_chroma_w == 1;
  PixelFormat working = stored;
  working.layout =
      planar_layout(planes, stored.depth(), halved, halved ? stored.details().log2_chroma_h : 0);
  return working;
}

}  // namespace

VideoDecoder::VideoDecoder(const Demuxer& input, int threads, Callbacks callbacks)
    : input_(input),
      callbacks_(std::move(callbacks)),
      filter_(input.video().time_base, [this](Frame frame) { deliver(std::move(frame)); }) {
  decoder_ = open_decoder(input.video(), "cannot decode " + input.name(),
                          input.size_limit().decoder_pixels(), threads);
  info_.time_base = input.video().time_base;
  info_.frame_rate = frame_rate(input);
}

void VideoDecoder::decode(const AVPacket& packet) {
  if (!first_packet_) {
    const std::string obstacle = why_undecodable(decoder_->codec_id, packet);
    if (!obstacle.empty()) throw std::runtime_error(input_.name() + " " + obstacle);
    if (has_later_pages(decoder_->codec_id, packet)) {
      callbacks_.note("the TIFF has several pages; leaving out all but the first");
    }
    first_packet_ = clone(packet);
    try_hardware();
  }
  // Where two Ogg files were joined, libav hands over the second one's headers as frames.
  const bool header =
      decoder_->codec_id == AV_CODEC_ID_THEORA && packet.size > 0 && packet.data[0] >= 0x80;
  const bool unseen = packet.pts != AV_NOPTS_VALUE && packet.pts < first_wanted_;
  decoder_->skip_frame = unseen ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
  if (packet.size > 0 && !header) send(&packet);
}

void VideoDecoder::try_hardware() {
  // A broadcast may turn to fields part way, which MediaCodec would not say.
  if (input_.broadcast()) return;
  if (auto hardware = media_codec_decoder(input_.video(), *first_packet_, decoder_->max_pixels)) {
    decoder_ = std::move(hardware->codec);
    tags_ = std::move(hardware->first);
  }
}

void VideoDecoder::flush() {
  send(nullptr);
  filter_.flush();
}

void VideoDecoder::restart(std::int64_t first_wanted) {
  filter_.flush();
  avcodec_flush_buffers(decoder_.get());
  first_wanted_ = first_wanted;
  last_pts_ = INT64_MIN;
  next_pts_.reset();
}

void VideoDecoder::work_in(const PixelFormat& format) {
  filter_.flush();
  info_.first = converted(std::move(info_.first), info_.working, format);
  info_.working = format;
}

void VideoDecoder::send(const AVPacket* packet) {
  take_logged_error();
  const int sent = avcodec_send_packet(decoder_.get(), packet);
  if (!info_.first) input_.size_limit().check_libav();
  if (sent < 0) callbacks_.damaged(explain(sent));
  // A decoder that meets damage may have good frames after it, but must not hold us for ever.
  for (int failures = 0; failures < 32;) {
    Frame frame = make_frame();
    const int code = avcodec_receive_frame(decoder_.get(), frame.get());
    const std::string logged = take_logged_error();
    if (means_lost_pixels(logged)) callbacks_.damaged(logged);
    if (code == AVERROR(EAGAIN) || code == AVERROR_EOF) return;
    if (code < 0) {
      callbacks_.damaged(logged.empty() ? explain(code) : logged);
      ++failures;
      continue;
    }
    if (frame->decode_error_flags || (frame->flags & AV_FRAME_FLAG_CORRUPT)) {
      callbacks_.damaged("part of a frame is missing");
    }
    if (tags_) copy_tags(*tags_, *frame);
    stamp(*frame);
    if (callbacks_.wanted(frame->pts)) normalise(std::move(frame));
  }
}

void VideoDecoder::stamp(AVFrame& frame) {
  frame.pts = frame.best_effort_timestamp;
  if (frame.pts == AV_NOPTS_VALUE || frame.pts <= last_pts_) frame.pts = next_pts_.value_or(0);
  if (duration_of(frame) <= 0) {
    duration_of(frame) =
        std::max<std::int64_t>(av_rescale_q(1, av_inv_q(info_.frame_rate), info_.time_base), 1);
  }
  last_pts_ = frame.pts;
  next_pts_ = frame.pts + duration_of(frame);
}

// Reads the frame's tags, and fills in what a player would assume for those that are missing.
PixelFormat VideoDecoder::identify(AVFrame& frame) const {
  PixelFormat format{static_cast<AVPixelFormat>(frame.format), frame.color_range, frame.colorspace,
                     frame.chroma_location};
  if (format.rgb()) return {format.layout, AVCOL_RANGE_JPEG, AVCOL_SPC_RGB};
  // The yuvj layouts are the ordinary ones at full range.
  if (std::string name = format.details().name; name.starts_with("yuvj")) {
    frame.format = format.layout = av_get_pix_fmt(name.erase(3, 1).c_str());
    format.range = AVCOL_RANGE_JPEG;
  }
  if (format.matrix == AVCOL_SPC_RGB || format.matrix == AVCOL_SPC_RESERVED) {
    format.matrix = AVCOL_SPC_UNSPECIFIED;
  }
  if (format.grey()) {
    if (format.range == AVCOL_RANGE_UNSPECIFIED) format.range = AVCOL_RANGE_JPEG;
  } else if (format.matrix == AVCOL_SPC_UNSPECIFIED) {
    // An untagged HD video may stay untagged: it is still taken for BT.709 at twice the size.
    const AVColorSpace assumed =
        input_.picture() ? AVCOL_SPC_BT470BG : assumed_matrix(frame.width, frame.height);
    if (assumed != AVCOL_SPC_BT709) format.matrix = assumed;
  }
  if (format.siting == AVCHROMA_LOC_UNSPECIFIED) {
    const bool plain_y4m = among(input_.container().iformat->name, "yuv4mpegpipe") &&
                           frame.format == AV_PIX_FMT_YUV420P;
    format.siting = input_.picture() || plain_y4m ? AVCHROMA_LOC_CENTER : AVCHROMA_LOC_LEFT;
  }
  return format;
}

void VideoDecoder::describe(AVFrame& frame, const PixelFormat& format) {
  input_.size_limit().check(frame.width, frame.height);
  info_.width = frame.width;
  info_.height = frame.height;
  first_pixel_aspect_ = frame.sample_aspect_ratio;
  info_.stored = format;
  if (format.layout == AV_PIX_FMT_PAL8) {
    info_.stored =
        without_palette(frame, input_.picture() && decoder_->codec_id != AV_CODEC_ID_APNG);
  }
  info_.working = working_format(info_.stored, assumed_matrix(2 * frame.width, 2 * frame.height));
  info_.pixel_aspect = av_guess_sample_aspect_ratio(&input_.container(), &input_.video(), &frame);
  info_.orientation = find_orientation(input_.video(), *first_packet_, frame);
  // WebP can be either, and decodes to RGB only when it is lossless.
  const int kinds = avcodec_descriptor_get(decoder_->codec_id)->props;
  const bool lossy = (kinds & AV_CODEC_PROP_LOSSY) && !format.rgb();
  info_.lossless_picture = input_.picture() && (kinds & AV_CODEC_PROP_LOSSLESS) && !lossy;
}

// The chain for a frame whose size is not the first frame's. One of another shape gets black bars.
std::string VideoDecoder::resizing(AVFrame& frame, const PixelFormat& format) {
  if (!std::exchange(resized_, true)) {
    callbacks_.note(
        fmt::format("the size changes to {}×{} part way; fitting it to the first, {}×{}",
                    frame.width, frame.height, info_.width, info_.height));
  }
  const auto shape = [](int width, int height, AVRational pixel) {
    return (pixel.num > 0 ? av_q2d(pixel) : 1) * width / height;
  };
  const double wider = shape(frame.width, frame.height, frame.sample_aspect_ratio) /
                       shape(info_.width, info_.height, first_pixel_aspect_);
  if (std::abs(wider - 1) < 0.03) {
    return conversion(format, info_.working, info_.width, info_.height);
  }
  const auto fit = [](double side) { return std::max(static_cast<int>(std::lround(side)), 1); };
  const PixelFormat full = info_.working.without_subsampling();
  std::string chain = conversion(format, full, fit(info_.width * std::min(wider, 1.0)),
                                 fit(info_.height / std::max(wider, 1.0)));
  append(chain, fmt::format("pad={}:{}:(ow-iw)/2:(oh-ih)/2", info_.width, info_.height));
  append(chain, conversion(full, info_.working));
  return chain;
}

void VideoDecoder::normalise(Frame frame) {
  const PixelFormat format = identify(*frame);
  if (info_.width == 0) describe(*frame, format);

  mark_fields(*frame, *input_.video().codecpar);
  // An "interlaced" picture only stores its rows out of order; and bwdif needs a few rows.
  const bool has_fields = !input_.picture() && std::min(frame->width, frame->height) >= 8;
  if (has_fields && is_interlaced(*frame) && !std::exchange(interlaced_, true)) {
    callbacks_.note("the video is interlaced; deinterlacing it first");
  }
  std::string chain = has_fields && interlaced_ ? "bwdif=mode=send_frame:deint=interlaced" : "";
  const bool same_size = frame->width == info_.width && frame->height == info_.height;
  append(chain, same_size ? conversion(format, info_.working) : resizing(*frame, format));
  filter_.push(std::move(frame), chain);
}

void VideoDecoder::deliver(Frame frame) {
  info_.working.label(*frame);
  if (!info_.first) {
    info_.first = clone(*frame);
    info_.transparent = info_.working.alpha() && has_transparency(*frame);
  }
  callbacks_.deliver(std::move(frame));
}

}  // namespace ebbscale::client
