#pragma once

#include <functional>
#include <string>

#include "client/media/libav.h"
#include "proto/unix_socket.h"

namespace ebbscale::client {

// Feeds libav the two kinds of input that its own reader is not enough for: a pipe, where it
// could not be stopped while it waits, and Y4M, whose header it refuses beyond 96 bytes.
class StreamReader {
 public:
  // Reads end early, as if the input had, once `stop` returns true.
  StreamReader(proto::Descriptor file, std::function<bool()> stop);
  StreamReader(const StreamReader&) = delete;
  StreamReader& operator=(const StreamReader&) = delete;
  ~StreamReader();

  bool empty() const { return head_.empty(); }
  // APNG's reader, for a file that is one; else null. libav takes it for a still picture if a
  // colour profile comes before the sign of its animation.
  const AVInputFormat* animated_png() const;
  // Null for any other input, which libav had better open by name.
  AVIOContext* context() const { return context_; }

 private:
  bool read_y4m_header();
  int read_file(void* data, int size);
  int read(std::uint8_t* data, int size);
  std::int64_t seek(std::int64_t position, int whence);

  proto::Descriptor file_;
  std::function<bool()> stop_;
  std::string head_;          // what libav is given in place of the bytes read so far
  std::int64_t dropped_ = 0;  // how much shorter that is
  std::int64_t position_ = 0;
  std::int64_t file_size_ = 0;
  AVIOContext* context_ = nullptr;
};

}  // namespace ebbscale::client
