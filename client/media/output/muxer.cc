#include "client/media/output/muxer.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "client/media/pack.h"

extern "C" {
#include <libavutil/imgutils.h>
}

namespace ebbscale::client {
namespace {

AVFormatContext* make_container(const AVOutputFormat* format) {
  AVFormatContext* container = nullptr;
  avformat_alloc_output_context2(&container, format, nullptr, nullptr);
  // Y4M above 8 bits is an extension of that format, though every reader knows it.
  allocated(container)->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;
  return container;
}

std::string open_url(OutputFile& file) {
  if (file.descriptor() < 0) return "file:" + file.create();
  fcntl(file.descriptor(), F_SETPIPE_SZ, 1 << 20);  // fewer waits, if it is a pipe
  return fmt::format("pipe:{}", file.descriptor());
}

AVIOContext* open_writer(const OutputFile::Writer& writer) {
  // The bytes are const from FFmpeg 7 on.
  const auto write = [](void* to, auto* bytes, int size) {
    (*static_cast<const OutputFile::Writer*>(to))(
        std::span(reinterpret_cast<const char*>(bytes), size));
    return size;
  };
  constexpr int buffer_size = 4096;
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(buffer_size)));
  return allocated(avio_alloc_context(
      buffer, buffer_size, 1, const_cast<OutputFile::Writer*>(&writer), nullptr, write, nullptr));
}

int close_output(AVFormatContext& container) {
  if (!(container.flags & AVFMT_FLAG_CUSTOM_IO)) return avio_closep(&container.pb);
  if (container.pb) av_freep(&container.pb->buffer);
  avio_context_free(&container.pb);
  return 0;
}

int size_in_file(const AVPacket& packet, const AVCodecParameters& track) {
  // Y4M's packets only point to their frames.
  if (track.codec_id != AV_CODEC_ID_WRAPPED_AVFRAME) return packet.size;
  return av_image_get_buffer_size(static_cast<AVPixelFormat>(track.format), track.width,
                                  track.height, 1);
}

// libav would copy the frame through its buffer, and write that a little at a time. False if the
// frame has padding, and so needs that.
bool write_y4m_in_place(AVIOContext& output, const AVPacket& packet) {
  std::span<std::uint8_t> bytes = packed_bytes(*reinterpret_cast<const AVFrame*>(packet.data));
  if (bytes.empty()) return false;
  avio_printf(&output, "FRAME\n");
  const std::size_t most = output.max_packet_size > 0 ? output.max_packet_size : bytes.size();
  output.direct = 1;
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), most);
    avio_write(&output, bytes.data(), static_cast<int>(count));
    bytes = bytes.subspan(count);
  }
  output.direct = 0;
  return true;
}

}  // namespace

void Muxer::Close::operator()(AVFormatContext* container) const {
  close_output(*container);
  avformat_free_context(container);
}

Muxer::Muxer(const std::string& path, OutputFile& file) : file_(file) {
  // Only the extension is shown to libav, which reads patterns into the rest of a name.
  const std::string extension = std::filesystem::path(path).extension();
  const std::string name = "output" + (extension.empty() && file.direct() ? ".y4m" : extension);
  const AVOutputFormat* format = av_guess_format(nullptr, name.c_str(), nullptr);
  if (format) {
    usual_video_codec_ = av_guess_codec(format, nullptr, name.c_str(), nullptr, AVMEDIA_TYPE_VIDEO);
    if (among(format->name, "image2")) format = av_guess_format("image2pipe", nullptr, nullptr);
  }
  // Sound formats name a picture codec, for their cover art.
  if (!format || (format->flags & AVFMT_NOFILE) || usual_video_codec_ == AV_CODEC_ID_NONE ||
      (format->audio_codec != AV_CODEC_ID_NONE && usual_video_codec_ == AV_CODEC_ID_PNG)) {
    throw std::invalid_argument(
        fmt::format("cannot tell which video or picture format {} is to have; end its name in "
                    ".mp4, .mkv, .webm, .y4m, .png or the like",
                    file.name()));
  }
  container_.reset(make_container(format));
}

bool Muxer::takes(const AVCodecParameters& track) const {
  const AVOutputFormat* format = container_->oformat;
  // This one takes anything, as private data that no player can read.
  if (is("mpegts")) {
    return among(avcodec_get_name(track.codec_id),
                 "aac,aac_latm,ac3,eac3,dts,truehd,mp2,mp3,opus,dvb_subtitle,dvb_teletext");
  }
  // libav writes these too, under tags from WAV that it cannot read back or fails on part way.
  const std::array<const AVCodecTag*, 2> mov_tags{avformat_get_mov_audio_tags(), nullptr};
  const bool sound = track.codec_type == AVMEDIA_TYPE_AUDIO;
  if (is("mov") && sound && av_codec_get_tag(mov_tags.data(), track.codec_id) == 0) return false;
  if (is("matroska") && track.codec_id == AV_CODEC_ID_ADPCM_SWF) return false;
  // From FFmpeg 6 on it writes this, which few players read.
  if (is("mp4") && std::string_view(avcodec_get_name(track.codec_id)).starts_with("pcm_"))
    return false;
  // What libav says that a container takes and what it will write differ, so try it.
  const std::unique_ptr<AVFormatContext, Close> probe(make_container(format));
  AVStream* stream = allocated(avformat_new_stream(probe.get(), nullptr));
  check(avcodec_parameters_copy(stream->codecpar, &track), "cannot copy a track");
  stream->codecpar->codec_tag = 0;
  stream->time_base = {1, 1000};
  check(avio_open(&probe->pb, "file:/dev/null", AVIO_FLAG_WRITE), "cannot open /dev/null");
  const bool taken = avformat_write_header(probe.get(), nullptr) >= 0;
  take_logged_error();
  return taken;
}

AVStream& Muxer::add_stream(AVRational time_base) {
  AVStream* stream = allocated(avformat_new_stream(container_.get(), nullptr));
  stream->time_base = time_base;
  last_dts_.push_back(AV_NOPTS_VALUE);
  return *stream;
}

void Muxer::open_encoder(AVCodecContext& encoder, Options& options, AVStream& stream) const {
  if (container_->oformat->flags & AVFMT_GLOBALHEADER) encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  const std::string failure =
      fmt::format("cannot encode {} with {}", file_.name(), encoder.codec->name);
  take_logged_error();
  check(avcodec_open2(&encoder, encoder.codec, options.get()), failure);
  check(avcodec_parameters_from_context(stream.codecpar, &encoder), failure);
}

void Muxer::begin() {
  take_logged_error();
  if (file_.writer()) {
    container_->pb = open_writer(file_.writer());
    container_->flags |= AVFMT_FLAG_CUSTOM_IO;
  } else {
    check_written(avio_open(&container_->pb, open_url(file_).c_str(), AVIO_FLAG_WRITE));
  }
  Options options;
  options.set("movie_timescale", "90000");  // MP4 would round a track's start to the millisecond
  // AVI's sound has no timestamps, and would begin at once even if the video began later.
  if (is("avi")) options.set("avoid_negative_ts", "make_zero");
  if (file_.direct()) options.set("flush_packets", "1");
  if (to_player()) {
    container_->pb->direct = 1;       // a frame is not copied through the buffer
    options.set("write_crc32", "0");  // of raw video, it would take a good part of a core
    options.set("avoid_negative_ts", "disabled");
  }
  check_written(avformat_write_header(container_.get(), options.get()));
  promised_bytes_ = avio_tell(container_->pb) + (32 << 10);
  open_ = true;
}

void Muxer::write(AVPacket& packet, AVRational time_base, AVStream& stream) {
  // An MP4 does not play without the index at its end. So room for each packet and its share of
  // the index is taken first, and a full disk is met while the file can still be finished.
  constexpr int index_bytes = 64;
  if (std::exchange(full_, true)) throw std::runtime_error("cannot write " + file_.name());
  promised_bytes_ += size_in_file(packet, *stream.codecpar) + index_bytes;
  file_.reserve(promised_bytes_);
  full_ = false;

  packet.stream_index = stream.index;
  av_packet_rescale_ts(&packet, time_base, stream.time_base);
  if (matroska_drops_opus_delay() && stream.codecpar->codec_id == AV_CODEC_ID_OPUS &&
      is("matroska,webm")) {
    packet.dts = packet.pts +=
        av_rescale_q(stream.codecpar->initial_padding, {1, 48000}, stream.time_base);
  }
  // Real files have the odd timestamp out of order, which libav would refuse to write.
  std::int64_t& last_dts = last_dts_[stream.index];
  if (packet.dts == AV_NOPTS_VALUE) packet.dts = packet.pts;
  if (last_dts != AV_NOPTS_VALUE) {
    const bool may_repeat = (container_->oformat->flags & AVFMT_TS_NONSTRICT) != 0;
    packet.dts = std::max(packet.dts, last_dts + (may_repeat ? 0 : 1));
    packet.pts = std::max(packet.pts, packet.dts);
  }
  last_dts = packet.dts;
  take_logged_error();
  if (is("yuv4mpegpipe") && stream.codecpar->codec_id == AV_CODEC_ID_WRAPPED_AVFRAME &&
      write_y4m_in_place(*container_->pb, packet)) {
    av_packet_unref(&packet);
    return check_written(container_->pb->error);
  }
  const bool video = stream.index == 0;
  if (to_player()) {
    // Interleaving would hold seconds of raw video back, in wait for the next subtitle.
    check_written(av_write_frame(container_.get(), &packet));
    if (video) check_written(av_write_frame(container_.get(), nullptr));
    return;
  }
  // For VP8 and VP9, libav would hold all the sound that outlasts the video, in wait for a frame.
  constexpr double longest_wait_s = 20;
  const double time_s = packet.dts * av_q2d(stream.time_base);
  if (video || !waiting_since_s_) waiting_since_s_ = time_s;
  check_written(av_interleaved_write_frame(container_.get(), &packet));
  if (time_s > *waiting_since_s_ + longest_wait_s) {
    check_written(av_interleaved_write_frame(container_.get(), nullptr));
  }
}

void Muxer::end() {
  if (!std::exchange(open_, false)) return;
  take_logged_error();
  check_written(av_write_trailer(container_.get()));
  check_written(close_output(*container_));
}

void Muxer::check_written(int code) const {
  if (code == AVERROR(EPIPE)) throw OutputClosed(file_.name() + " was closed");
  check(code, "cannot write " + file_.name());
}

}  // namespace ebbscale::client
