#include "client/media/output/video_encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "client/media/pack.h"

extern "C" {
#include <libavutil/opt.h>
}

namespace ebbscale::client {
namespace {

constexpr AVRational centiseconds{1, 100};
constexpr std::int64_t shortest_gif_frame_cs = centiseconds.den / fastest_gif_fps;

// The working format, less what the output would lose anyway. RGB needs 16-bit YUV only to come
// back as exactly the same RGB; and a single picture is not worth a second rounding.
PixelFormat cheapest_working_format(const VideoInfo& video, const PixelFormat& output,
                                    const Muxer& muxer) {
  PixelFormat format = output.alpha() ? video.working : video.working.without_alpha();
  if (video.stored.rgb() && video.stored.depth() <= 8 && !output.rgb() && output.depth() == 8 &&
      !muxer.single_picture()) {
    format.layout = planar_layout(format.details().nb_components, 8);
  }
  return format;
}

std::string output_chain(const PixelFormat& from, const Orientation& turn, const PixelFormat& to,
                         const AVCodec& codec, bool to_player) {
  // Turning subsampled chroma moves it a little off its site, unless that is the centre, as in a
  // JPEG. Players do just that to 4:2:0, and there is no time for better while one waits.
  const bool as_it_is = turn.chain().empty() || (from.details().log2_chroma_h &&
                                                 (to_player || from.siting == AVCHROMA_LOC_CENTER));
  const PixelFormat turned = as_it_is ? from : from.without_subsampling();
  std::string chain = conversion(from, turned);
  append(chain, turn.chain());
  append(chain, conversion(turned, to));
  if (codec.id == AV_CODEC_ID_GIF) {
    append(chain, "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1");
  }
  return chain;
}

// Tags that described the source's encoding would be wrong about ours.
void copy_lasting_tags(const AVStream& from, AVStream& to) {
  av_dict_copy(&to.metadata, from.metadata, 0);
  for (const char* stale :
       {"encoder", "alpha_mode", "BPS", "DURATION", "NUMBER_OF_", "_STATISTICS_"}) {
    while (const auto* entry = av_dict_get(to.metadata, stale, nullptr, AV_DICT_IGNORE_SUFFIX)) {
      av_dict_set(&to.metadata, std::string(entry->key).c_str(), nullptr, 0);
    }
  }
  to.disposition = from.disposition;
}

void copy_side_data(const AVStream& from, AVStream& to, AVPacketSideDataType type) {
  if (const AVPacketSideData* data = find_side_data(from, type)) attach(to, *data);
}

// Makes the packet that the rawvideo encoder would, without its copy. False if rows are padded.
bool share_as_raw_video(const AVFrame& frame, AVPacket& packet) {
  const std::span bytes = packed_bytes(frame);
  if (bytes.empty() || frame.buf[1]) return false;
  packet.buf = allocated(av_buffer_ref(frame.buf[0]));
  packet.data = bytes.data();
  packet.size = static_cast<int>(bytes.size());
  packet.pts = packet.dts = frame.pts;
  packet.flags = AV_PKT_FLAG_KEY;
  return true;
}

}  // namespace

VideoEncoder::VideoEncoder(Source& source, const EncoderChoice& choice, Muxer& muxer)
    : muxer_(muxer),
      source_time_base_(source.video().time_base),
      filter_(source_time_base_, [this](Frame frame) { encode(std::move(frame)); }) {
  const VideoInfo& video = source.video();
  const AVStream& from = source.input().video();
  const AVCodec& codec = choose_encoder(choice, video, muxer);
  format_ = choose_format(codec, video, muxer);
  source.work_in(cheapest_working_format(video, format_, muxer));
  encoder_.reset(allocated(avcodec_alloc_context3(&codec)));
  // Zero is one for each core. Threads may keep a frame until the next, which a player cannot wait
  // for.
  encoder_->thread_count = muxer.to_player() ? 1 : 0;

  // These count frames instead of stamping them.
  const bool steady = muxer.is("yuv4mpegpipe,avi,mxf,ogg,ogv") || !frame_rates_of(codec).empty();
  encoder_->framerate = video.frame_rate;
  encoder_->time_base = steady ? av_inv_q(video.frame_rate) : video.time_base;
  constexpr int finest_for_mpeg4 = 60000;
  if (codec.id == AV_CODEC_ID_MPEG4 && encoder_->time_base.den > finest_for_mpeg4) {
    encoder_->time_base = {1, finest_for_mpeg4};
  }
  stream_ = &muxer.add_stream(encoder_->time_base);
  stream_->avg_frame_rate = video.frame_rate;
  copy_lasting_tags(from, *stream_);

  const bool tagged = muxer.keeps_rotation() && find_side_data(from, AV_PKT_DATA_DISPLAYMATRIX);
  const Orientation turn = tagged ? Orientation{} : video.orientation;
  chain_ = output_chain(video.working, turn, format_, codec, muxer.to_player());
  describe_picture(video, turn);

  Options options;
  set_quality(*encoder_, options, choice.crf, video);
  pass_on_hdr(from, *video.first, options);
  muxer.open_encoder(*encoder_, options, *stream_);
  pass_on_hdr(from, *video.first, *stream_);
  copy_side_data(from, *stream_, AV_PKT_DATA_STEREO3D);
  copy_side_data(from, *stream_, AV_PKT_DATA_SPHERICAL);
  if (tagged) copy_side_data(from, *stream_, AV_PKT_DATA_DISPLAYMATRIX);
  stream_->sample_aspect_ratio = encoder_->sample_aspect_ratio;
  // Apple's players take HEVC only under this tag.
  if (muxer.is("mp4,mov,ipod") && codec.id == AV_CODEC_ID_HEVC)
    stream_->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
}

void VideoEncoder::describe_picture(const VideoInfo& video, const Orientation& turn) {
  AVCodecContext& encoder = *encoder_;
  encoder.width = 2 * video.width;
  encoder.height = 2 * video.height;
  encoder.sample_aspect_ratio = video.pixel_aspect;
  if (turn.transpose) {
    std::swap(encoder.width, encoder.height);
    if (video.pixel_aspect.num > 0) encoder.sample_aspect_ratio = av_inv_q(video.pixel_aspect);
  }
  encoder.pix_fmt = encoder.codec_id == AV_CODEC_ID_GIF ? AV_PIX_FMT_PAL8 : format_.layout;
  encoder.color_range = format_.range;
  encoder.colorspace = format_.matrix;
  if (format_.subsampled()) encoder.chroma_sample_location = format_.siting;
  encoder.color_primaries = video.first->color_primaries;
  encoder.color_trc = video.first->color_trc;
  encoder.field_order = AV_FIELD_PROGRESSIVE;
}

void VideoEncoder::write(Frame frame) {
  if (muxer_.is("gif")) {
    const std::int64_t time_cs = av_rescale_q(frame->pts, source_time_base_, centiseconds);
    if (time_cs < next_gif_cs_) return;
    next_gif_cs_ = time_cs + shortest_gif_frame_cs;
  }
  filter_.push(std::move(frame), chain_);
}

void VideoEncoder::flush() {
  filter_.flush();
  send(nullptr);
}

void VideoEncoder::encode(Frame frame) {
  const auto rescaled = [&](std::int64_t time) {
    return av_rescale_q(time, source_time_base_, encoder_->time_base);
  };
  last_pts_ = frame->pts = std::max(rescaled(frame->pts), last_pts_ + 1);
  durations_[frame->pts] = std::max<std::int64_t>(rescaled(duration_of(*frame)), 1);
  // GIF takes a frame's length from the next frame's time, which the last one lacks.
  if (muxer_.is("gif")) {
    const std::int64_t length_cs =
        av_rescale_q(duration_of(*frame), source_time_base_, centiseconds);
    av_opt_set_int(muxer_.container().priv_data, "final_delay",
                   std::max(length_cs, shortest_gif_frame_cs), 0);
  }
  format_.label(*frame);
  frame->sample_aspect_ratio = encoder_->sample_aspect_ratio;
  frame->pict_type = AV_PICTURE_TYPE_NONE;  // or the encoder would copy the source's frame types
  set_field_order(*frame, AV_FIELD_PROGRESSIVE);
  frame->quality = encoder_->global_quality;
  av_frame_remove_side_data(frame.get(), AV_FRAME_DATA_DISPLAYMATRIX);
  send(frame.get());
}

void VideoEncoder::send(const AVFrame* frame) {
  constexpr std::string_view failure = "cannot encode a frame";
  const Packet packet = make_packet();
  const auto write_packet = [&] {
    // Encoders drop durations, and without one an MP4 hides its last frame.
    if (const auto known = durations_.extract(packet->pts)) packet->duration = known.mapped();
    muxer_.write(*packet, encoder_->time_base, *stream_);
    ++frames_written_;
  };
  if (frame && muxer_.to_player() && encoder_->codec_id == AV_CODEC_ID_RAWVIDEO &&
      share_as_raw_video(*frame, *packet)) {
    return write_packet();
  }
  check(avcodec_send_frame(encoder_.get(), frame), failure);
  while (received(avcodec_receive_packet(encoder_.get(), packet.get()), failure)) write_packet();
}

}  // namespace ebbscale::client
