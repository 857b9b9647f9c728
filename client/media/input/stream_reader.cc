#include "client/media/input/stream_reader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

namespace ebbscale::client {

StreamReader::StreamReader(proto::Descriptor file, std::function<bool()> stop)
    : file_(std::move(file)), stop_(std::move(stop)) {
  struct stat facts {};
  const bool seekable = fstat(file_.get(), &facts) == 0 && S_ISREG(facts.st_mode);
  file_size_ = facts.st_size;
  const bool y4m = read_y4m_header();
  if (seekable && !y4m) return;

  // A pipe that holds a whole frame lets the writer run on. Other files refuse this harmlessly.
  fcntl(file_.get(), F_SETPIPE_SZ, 1 << 20);
  const auto on_read = [](void* self, std::uint8_t* data, int size) {
    return static_cast<StreamReader*>(self)->read(data, size);
  };
  const auto on_seek = [](void* self, std::int64_t position, int whence) {
    return static_cast<StreamReader*>(self)->seek(position, whence);
  };
  // libav reads anything larger than its buffer straight into the packet.
  constexpr int buffer_size = 4096;
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(buffer_size)));
  context_ = allocated(avio_alloc_context(buffer, buffer_size, 0, this, on_read, nullptr,
                                          seekable ? +on_seek : nullptr));
}

StreamReader::~StreamReader() {
  if (context_) av_freep(&context_->buffer);
  avio_context_free(&context_);
}

// Reads for as long as the input looks like a Y4M header, and drops the X tags that say nothing
// about the pixels.
bool StreamReader::read_y4m_header() {
  constexpr std::string_view magic = "YUV4MPEG2 ";
  constexpr std::size_t longest_header = 65536;
  char next = 0;
  while (next != '\n') {
    if (head_.size() == longest_header || read_file(&next, 1) != 1) return false;
    head_ += next;
    if (head_.size() <= magic.size() && !magic.starts_with(head_)) return false;
  }
  dropped_ = std::ssize(head_);
  for (std::size_t at = 0; (at = head_.find(" X", at)) != std::string::npos;) {
    const std::string_view rest = std::string_view(head_).substr(at + 1);
    const bool has_layout = head_.find(" C") != std::string::npos;
    if (rest.starts_with("XCOLORRANGE=") || (rest.starts_with("XYSCSS=") && !has_layout)) {
      ++at;
    } else {
      head_.erase(at, rest.find_first_of(" \n") + 1);
    }
  }
  dropped_ -= std::ssize(head_);
  return true;
}

const AVInputFormat* StreamReader::animated_png() const {
  constexpr int enough = 1 << 20;
  if (head_ != "\x89") return nullptr;
  std::vector<unsigned char> start(enough + AVPROBE_PADDING_SIZE);
  const ssize_t size = pread(file_.get(), start.data(), enough, 0);
  const AVProbeData probe{"", start.data(), static_cast<int>(size)};
  const AVInputFormat* format = size > 0 ? av_probe_input_format(&probe, 1) : nullptr;
  return format && among(format->name, "apng") ? format : nullptr;
}

int StreamReader::read_file(void* data, int size) {
  constexpr int patience_ms = 100;
  pollfd readable{.fd = file_.get(), .events = POLLIN};
  while (poll(&readable, 1, patience_ms) <= 0) {
    if (stop_()) return AVERROR_EOF;
  }
  const ssize_t count = ::read(file_.get(), data, size);
  return count > 0 ? static_cast<int>(count) : count == 0 ? AVERROR_EOF : AVERROR(errno);
}

int StreamReader::read(std::uint8_t* data, int size) {
  const int count =
      position_ < std::ssize(head_)
          ? static_cast<int>(head_.copy(reinterpret_cast<char*>(data), size, position_))
          : read_file(data, size);
  position_ += std::max(count, 0);
  return count;
}

std::int64_t StreamReader::seek(std::int64_t position, int whence) {
  if (whence == AVSEEK_SIZE) return file_size_ - dropped_;
  const std::int64_t offset = std::max<std::int64_t>(position, std::ssize(head_)) + dropped_;
  if (whence != SEEK_SET || lseek(file_.get(), offset, SEEK_SET) < 0) return AVERROR(EINVAL);
  return position_ = position;
}

}  // namespace ebbscale::client
