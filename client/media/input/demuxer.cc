#include "client/media/input/demuxer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <span>
#include <stdexcept>

#include "client/system/interrupt.h"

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

// A cover is only ever copied, and no container stores its size. libav does not decode a picture
// that it believes it knows.
void keep_from_probing(AVCodecParameters& cover) {
  cover.width = cover.height = 1;
  cover.format = AV_PIX_FMT_RGB24;
}

}  // namespace

Demuxer::Demuxer(const std::string& path, int size_divisor)
    : name_(path == "-" ? "stdin" : "'" + path + "'"), size_limit_(name_, size_divisor) {
  capture_libav_log();
  open(path);
  choose_video();
  size_limit_.check(video_->codecpar->width, video_->codecpar->height);
  // The size that libav logs may include padding, or be another track's.
  if (video_->codecpar->width == 0) size_limit_.check_libav();
  take_logged_size();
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
  // Older x264 coded 4:4:4 wrongly, and only the first frame tells the decoder to allow for that.
  const AVCodecParameters& track = *video_->codecpar;
  if (track.codec_id == AV_CODEC_ID_H264 && track.profile == FF_PROFILE_H264_HIGH_444_PREDICTIVE)
    return false;
  return avformat_seek_file(container_.get(), -1, INT64_MIN, target_us, target_us, 0) >= 0;
}

Packet Demuxer::read() {
  fault_.clear();
  if (first_frame_only_ && last_) return nullptr;
  if (!last_) last_ = {.end = container_->pb ? avio_tell(container_->pb) : 0};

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
    if (cut_short(*container_, *video_, *last_)) fault_ = "the file is cut short";
    return nullptr;
  }
  if (packet->pos >= 0) last_ = {packet->pos, packet->pos + packet->size};
  if (broadcast()) {
    const AVStream* stream = container_->streams[packet->stream_index];
    const bool sound = stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
    timeline_.close_jumps(*packet, *stream, /*continuous=*/sound || stream == video_);
  } else if (packet->flags & AV_PKT_FLAG_CORRUPT) {
    fault_ = "a packet is cut short";
  }
  return packet;
}

// Matroska steps over damage and only logs it. Other formats log harmless errors too.
std::string Demuxer::logged_damage() const {
  return among(container_->iformat->name, "matroska") ? take_container_error() : "";
}

}  // namespace ebbscale::client
