#include "client/media/input/demuxer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <span>
#include <stdexcept>

#include "client/system/interrupt.h"

extern "C" {
#include <libavutil/opt.h>
}

namespace ebbscale::client {
namespace {

constexpr std::int64_t second_us = AV_TIME_BASE;

proto::Descriptor open_input(const std::string& path, const std::string& name) {
  if (path == "-" && isatty(STDIN_FILENO)) {
    throw std::invalid_argument("stdin is a terminal; pipe Y4M into it, or name a file");
  }
  // Without O_NONBLOCK, opening a FIFO would wait for its writer, deaf to Ctrl-C.
  proto::Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat facts {};
  if (!file || fstat(file.get(), &facts) != 0) {
    throw std::runtime_error(fmt::format("cannot read {}: {}", name, std::strerror(errno)));
  }
  if (S_ISDIR(facts.st_mode)) throw std::runtime_error(name + " is a folder; name a file in it");
  return file;
}

}  // namespace

Demuxer::Demuxer(const std::string& path, int size_divisor)
    : name_(path == "-" ? "stdin" : "'" + path + "'"), size_limit_(name_, size_divisor) {
  capture_libav_log();
  open(path);
  choose_video();
  size_limit_.check(video_->codecpar->width, video_->codecpar->height);
  timelines_.resize(container_->nb_streams);
  // Phones append a depth map or a gain map to a JPEG, which libav takes for a second frame.
  first_frame_only_ = video_->codecpar->codec_id == AV_CODEC_ID_MJPEG &&
                      av_match_ext(path.c_str(), "jpg,jpeg,jfif,mpo");
}

void Demuxer::open(const std::string& path) {
  const StreamReader& reader =
      reader_.emplace(open_input(path, name_), [this] { return stopping(); });
  check_interrupt();
  if (reader.empty()) throw std::runtime_error(name_ + " is empty");

  Options options;
  options.set("pattern_type", "none");               // a % in a picture's name is only a %
  options.set("protocol_whitelist", "file,crypto");  // a playlist cannot reach the network
  AVFormatContext* container = allocated(avformat_alloc_context());
  container->pb = reader.context();
  const std::string url = "file:" + (path == "-" ? "/dev/stdin" : path);
  const std::string unreadable = name_ + " is not a video or a picture that can be read";
  take_logged_error();
  const int opened =
      avformat_open_input(&container, url.c_str(), reader.animated_png(), options.get());
  container_.reset(container);
  size_limit_.check_libav();
  check(opened, unreadable);

  // libav would draw a text file as a terminal does, and call that a video.
  if (among(container->iformat->name, "tty,bin,xbin,adf,idf")) {
    throw std::runtime_error(name_ + " is not a video or a picture");
  }
  // A Y4M header says all there is to know; probing would only hold frames back.
  if (!among(container->iformat->name, "yuv4mpegpipe")) {
    take_container_error();
    const int probed = probe_tracks();
    size_limit_.check_libav();
    check(probed, unreadable);
    early_fault_ = logged_damage();
  }
}

// libav decodes frames to learn about the tracks, and would take memory for one of any size.
int Demuxer::probe_tracks() {
  std::vector<AVDictionary*> options(container_->nb_streams);
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (container_->streams[i]->disposition & AV_DISPOSITION_ATTACHED_PIC) continue;
    av_dict_set_int(&options[i], "max_pixels", size_limit_.decoder_pixels(), 0);
  }
  const int code = avformat_find_stream_info(container_.get(), options.data());
  for (AVDictionary*& each : options) av_dict_free(&each);
  return code;
}

void Demuxer::choose_video() {
  const auto rank = [](const AVStream* stream) {
    return std::pair((stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                     std::int64_t{stream->codecpar->width} * stream->codecpar->height);
  };
  bool sound = false;
  for (AVStream* stream : std::span(container_->streams, container_->nb_streams)) {
    const AVMediaType type = stream->codecpar->codec_type;
    const bool cover = (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
    sound |= type == AVMEDIA_TYPE_AUDIO;
    if (type == AVMEDIA_TYPE_VIDEO && !cover && (!video_ || rank(stream) > rank(video_))) {
      video_ = stream;
    }
  }
  if (!video_) {
    throw std::runtime_error(name_ + (sound ? " has only sound, and no video" : " has no video"));
  }
}

bool Demuxer::picture() const {
  const char* format = container_->iformat->name;
  return std::string_view(format).ends_with("_pipe") || among(format, "image2,gif,apng");
}

bool Demuxer::stopping() const { return cancelled_ || interrupted(); }

bool Demuxer::seek_before(std::int64_t time_us) {
  // Without an index a seek lands between key frames. Even with one, a subtitle that is showing
  // at the time began before it.
  const std::int64_t target_us = time_us - (broadcast() ? 30 : 5) * second_us;
  const bool seekable = container_->pb && (container_->pb->seekable & AVIO_SEEKABLE_NORMAL);
  if (!seekable || picture() || target_us <= std::max<std::int64_t>(container_->start_time, 0)) {
    return false;
  }
  return avformat_seek_file(container_.get(), -1, INT64_MIN, target_us, target_us, 0) >= 0;
}

Packet Demuxer::read() {
  fault_.clear();
  if (first_frame_only_ && read_up_to_ >= 0) return nullptr;
  if (read_up_to_ < 0) read_up_to_ = container_->pb ? avio_tell(container_->pb) : 0;

  Packet packet = make_packet();
  take_logged_error();
  take_container_error();
  const int code = av_read_frame(container_.get(), packet.get());
  if (stopping()) return nullptr;
  if (code < 0 && code != AVERROR_EOF) {
    fault_ = explain(code);
    return nullptr;
  }
  fault_ = logged_damage();
  if (code == AVERROR_EOF) {
    if (fault_.empty()) fault_ = early_fault_;
    if (cut_short()) fault_ = "the file is cut short";
    return nullptr;
  }
  if (packet->pos >= 0) last_position_ = packet->pos;
  read_up_to_ = std::max<std::int64_t>(packet->pos, 0) + packet->size;
  if (broadcast()) {
    close_jumps(*packet);
  } else if (packet->flags & AV_PKT_FLAG_CORRUPT) {
    fault_ = "a packet is cut short";
  }
  return packet;
}

// Matroska steps over damage and only logs it. Other formats log harmless errors too.
std::string Demuxer::logged_damage() const {
  return among(container_->iformat->name, "matroska") ? take_container_error() : "";
}

// libav reports a clean end for all of these.
bool Demuxer::cut_short() const {
  if (among(container_->iformat->name, "yuv4mpegpipe")) {
    return avio_tell(container_->pb) > read_up_to_;
  }
  const std::int64_t size = container_->pb ? avio_size(container_->pb) : 0;
  if (size <= 0) return false;
  if (among(container_->iformat->name, "gif")) {
    const auto ends_at = [&](std::int64_t position) {
      return avio_seek(container_->pb, position, SEEK_SET) >= 0 && avio_r8(container_->pb) == ';';
    };
    return size > read_up_to_ && !ends_at(read_up_to_) && !ends_at(size - 1);
  }
  if (among(container_->iformat->name, "mpegts")) {
    // A recording may stop at any packet, but not within one. libav's positions are a packet's
    // start, except where packets have a checksum after them.
    constexpr std::int64_t with_checksum = 204;
    std::int64_t packet = 0;
    av_opt_get_int(container_->priv_data, "ts_packetsize", 0, &packet);
    return packet > 0 && packet != with_checksum && (size - last_position_) % packet != 0;
  }
  if (!among(container_->iformat->name, "mov,avi")) return false;
  const AVIndexEntry* last =
      avformat_index_get_entry(video_, avformat_index_get_entries_count(video_) - 1);
  return last && last->pos + last->size > size;
}

// Timestamps start again where two recordings were joined. The first track to meet the jump
// decides the correction and the others adopt it, which keeps them in step.
void Demuxer::close_jumps(AVPacket& packet) {
  if (packet.dts == AV_NOPTS_VALUE || packet.stream_index >= std::ssize(timelines_)) return;
  const AVStream& stream = *container_->streams[packet.stream_index];
  Timeline& line = timelines_[packet.stream_index];
  const std::int64_t stamp_us = av_rescale_q(packet.dts, stream.time_base, microseconds);
  const auto follows = [&](std::int64_t offset_us, std::int64_t slack_us) {
    const std::int64_t time_us = stamp_us + offset_us;
    return time_us >= line.last_us - slack_us && time_us <= line.next_us + 10 * second_us;
  };
  const bool continuous = &stream == video_ || stream.codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
  if (!continuous || line.last_us == AV_NOPTS_VALUE) {
    line.offset_us = latest_offset_us_;
  } else if (!follows(line.offset_us, second_us / 20)) {
    const bool known = line.offset_us != latest_offset_us_ && follows(latest_offset_us_, second_us);
    if (!known) latest_offset_us_ = line.next_us - stamp_us;
    line.offset_us = latest_offset_us_;
  }
  line.last_us = stamp_us + line.offset_us;
  line.next_us = line.last_us + av_rescale_q(packet.duration, stream.time_base, microseconds);

  const std::int64_t offset = av_rescale_q(line.offset_us, microseconds, stream.time_base);
  packet.dts += offset;
  if (packet.pts != AV_NOPTS_VALUE) packet.pts += offset;
}

}  // namespace ebbscale::client
