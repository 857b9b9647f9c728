#include "client/media/input/demuxer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <span>
#include <stdexcept>

#include "client/system/interrupt.h"

namespace ebbscale::client {
namespace {

constexpr std::int64_t second_us = AV_TIME_BASE;
constexpr const char* network_protocols =
    "http,https,httpproxy,ftp,rtmp,rtmps,rtp,srt,tcp,tls,udp,crypto,data";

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

// A cover is only ever copied, and no container stores its size. libav does not decode a picture
// that it believes it knows.
void keep_from_probing(AVCodecParameters& cover) {
  cover.width = cover.height = 1;
  cover.format = AV_PIX_FMT_RGB24;
}

}  // namespace

std::string input_name(const std::string& input) {
  return input == "-" ? "stdin" : "'" + input + "'";
}

bool is_url(std::string_view input) {
  const std::size_t end = input.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+");
  return end != 0 && end != input.npos && input.substr(end).starts_with("://");
}

Demuxer::Demuxer(std::string path, int size_divisor, bool for_player,
                 std::function<bool()> unwanted)
    : path_(std::move(path)),
      unwanted_(std::move(unwanted)),
      for_player_(for_player),
      remote_(for_player && is_url(path_)),
      name_(input_name(path_)),
      size_limit_(name_, size_divisor) {
  capture_libav_log();
  open();
}

void Demuxer::open() {
  open_container();
  choose_video();
  size_limit_.check(video_->codecpar->width, video_->codecpar->height);
  // The size that libav logs may include padding, or be another track's.
  if (video_->codecpar->width == 0) size_limit_.check_libav();
  take_logged_size();
  // Phones append a depth map or a gain map to a JPEG, which libav takes for a second frame.
  first_frame_only_ = video_->codecpar->codec_id == AV_CODEC_ID_MJPEG &&
                      av_match_ext(path_.c_str(), "jpg,jpeg,jfif,mpo");
  if (for_player_) discard_other_videos();
}

void Demuxer::open_container() {
  // A file may be moved or deleted while it plays.
  const std::string held = fmt::format("/proc/self/fd/{}", file_.get());
  std::error_code gone;
  const std::string local = file_ && !std::filesystem::equivalent(path_, held, gone) ? held : path_;
  Options options;
  options.set("pattern_type", "none");  // a % in a picture's name is only a %
  // A playlist on the disk cannot reach the network, nor one on the network the disk.
  options.set("protocol_whitelist", remote_ ? network_protocols : "file,crypto");
  if (remote_) {
    options.set("rw_timeout", std::to_string(30 * second_us));
    options.set("reconnect", "1");  // a server may hang up while the viewer pauses
  } else {
    proto::Descriptor file = open_input(local, name_);
    if (!file_) file_ = proto::Descriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, 0));
    reader_.emplace(std::move(file), [this] { return stopping(); });
    check_interrupt();
    if (reader_->empty()) throw std::runtime_error(name_ + " is empty");
  }

  AVFormatContext* container = allocated(avformat_alloc_context());
  container->pb = reader_ ? reader_->context() : nullptr;
  container->interrupt_callback = {
      [](void* self) -> int { return static_cast<Demuxer*>(self)->stopping(); }, this};
  const std::string url = remote_ ? path_ : "file:" + (path_ == "-" ? "/dev/stdin" : local);
  const std::string unreadable =
      remote_ ? "cannot read " + name_ : name_ + " is not a video or a picture that can be read";
  take_logged_error();
  const int opened = avformat_open_input(
      &container, url.c_str(), reader_ ? reader_->animated_png() : nullptr, options.get());
  container_.reset(container);
  check_interrupt();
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
    check_interrupt();
    if (probed < 0) size_limit_.check_libav();
    check(probed, unreadable);
    early_fault_ = logged_damage();
  }
}

// libav decodes frames to learn about the tracks, and would take memory for one of any size.
int Demuxer::probe_tracks() {
  std::vector<AVDictionary*> options(container_->nb_streams);
  for (std::size_t i = 0; i < options.size(); ++i) {
    av_dict_set_int(&options[i], "max_pixels", size_limit_.decoder_pixels(), 0);
    if (is_cover(*container_->streams[i])) keep_from_probing(*container_->streams[i]->codecpar);
  }
  // The tracks of FLV and MPEG-PS only appear on the way, and cannot be given options. They get
  // no block of memory larger than a 16-bit plane at the limit.
  const bool tracks_appear = (container_->ctx_flags & AVFMTCTX_NOHEADER) && !picture();
  if (tracks_appear) av_max_alloc(2 * size_limit_.decoder_pixels());
  const int code = avformat_find_stream_info(container_.get(), options.data());
  av_max_alloc(INT_MAX);
  for (AVDictionary*& each : options) av_dict_free(&each);
  return code;
}

void Demuxer::choose_video() {
  const auto rank = [](const AVStream* stream) {
    return std::pair((stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                     std::int64_t{stream->codecpar->width} * stream->codecpar->height);
  };
  bool sound = false;
  video_ = nullptr;
  for (AVStream* stream : std::span(container_->streams, container_->nb_streams)) {
    const AVMediaType type = stream->codecpar->codec_type;
    sound |= type == AVMEDIA_TYPE_AUDIO;
    if (type == AVMEDIA_TYPE_VIDEO && !is_cover(*stream) &&
        (!video_ || rank(stream) > rank(video_))) {
      video_ = stream;
    }
  }
  if (!video_) {
    throw std::runtime_error(name_ + (sound ? " has only sound, and no video" : " has no video"));
  }
  if (is_tile(*container_, *video_)) {
    throw std::runtime_error(name_ +
                             " is stored in tiles, which libav does not join; save it as PNG");
  }
}

// HLS offers one film at several sizes, each as a programme, and would fetch them all.
void Demuxer::discard_other_videos() {
  const AVProgram* programme =
      av_find_program_from_stream(container_.get(), nullptr, video_->index);
  const auto belongs = [&](const AVStream& stream) {
    return !programme || std::count(programme->stream_index,
                                    programme->stream_index + programme->nb_stream_indexes,
                                    static_cast<unsigned>(stream.index)) > 0;
  };
  for (AVStream* stream : std::span(container_->streams, container_->nb_streams)) {
    const bool video = stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO;
    if (stream != video_ && (video || !belongs(*stream))) stream->discard = AVDISCARD_ALL;
  }
}

bool Demuxer::picture() const {
  const char* format = container_->iformat->name;
  return std::string_view(format).ends_with("_pipe") || among(format, "image2,gif,apng");
}

bool Demuxer::stopping() const { return cancelled_ || interrupted() || unwanted_(); }

bool Demuxer::seekable() const {
  // A playlist's reader opens each part anew, and says for itself when it cannot seek.
  const bool reachable = among(container_->iformat->name, "hls,dash")
                             ? !(container_->ctx_flags & AVFMTCTX_UNSEEKABLE)
                             : container_->pb && (container_->pb->seekable & AVIO_SEEKABLE_NORMAL);
  return reachable && path_ != "-" && !picture() && length_us() > 0;
}

std::int64_t Demuxer::start_us() const {
  return container_->start_time == AV_NOPTS_VALUE ? 0 : container_->start_time;
}

std::int64_t Demuxer::length_us() const {
  // Y4M is not probed, so only its track has one.
  if (container_->duration > 0 || video_->duration <= 0) return container_->duration;
  return av_rescale_q(video_->duration, video_->time_base, microseconds);
}

bool Demuxer::seek_before(std::int64_t time_us) {
  if (!seekable()) return false;
  timeline_ = {};
  const std::int64_t time = av_rescale_q(time_us, microseconds, video_->time_base);
  if (time_us > std::max<std::int64_t>(start_us(), 0) &&
      av_seek_frame(container_.get(), video_->index, time, AVSEEK_FLAG_BACKWARD) >= 0) {
    at_beginning_ = false;
    return true;
  }
  // In several formats a seek to the beginning misses the first key frame.
  if (!std::exchange(at_beginning_, true)) {
    container_.reset();
    last_.reset();
    open();
  }
  return false;
}

Read Demuxer::read() {
  if (first_frame_only_ && last_) return {};
  if (!last_) last_ = {.end = container_->pb ? avio_tell(container_->pb) : 0};

  at_beginning_ = false;
  Packet packet = make_packet();
  take_logged_error();
  take_container_error();
  const int code = av_read_frame(container_.get(), packet.get());
  if (stopping()) return {};
  if (code < 0 && code != AVERROR_EOF) return {nullptr, explain(code)};
  std::string fault = logged_damage();
  if (code == AVERROR_EOF) {
    if (!remote_ && cut_short(*container_, *video_, *last_)) fault = "the file is cut short";
    return {nullptr, fault.empty() ? early_fault_ : fault};
  }
  if (packet->pos >= 0) last_ = {packet->pos, packet->pos + packet->size};
  if (broadcast()) {
    const AVStream* stream = container_->streams[packet->stream_index];
    const bool sound = stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
    timeline_.close_jumps(*packet, *stream, /*continuous=*/sound || stream == video_);
  } else if (packet->flags & AV_PKT_FLAG_CORRUPT) {
    fault = "a packet is cut short";
  }
  return {std::move(packet), fault};
}

// Matroska steps over damage and only logs it. Other formats log harmless errors too.
std::string Demuxer::logged_damage() const {
  return among(container_->iformat->name, "matroska") ? take_container_error() : "";
}

}  // namespace ebbscale::client
