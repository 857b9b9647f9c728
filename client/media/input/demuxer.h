#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "client/media/input/size_limit.h"
#include "client/media/input/stream_reader.h"
#include "client/media/input/timeline.h"
#include "client/media/input/truncation.h"
#include "client/media/libav.h"

namespace ebbscale::client {

// The packets of one input, on one unbroken timeline.
class Demuxer {
 public:
  // `path` is a file's name and never a URL; "-" is stdin. Throws unless there is video in it,
  // of a size that the daemon takes once it is divided by `size_divisor`.
  explicit Demuxer(const std::string& path, int size_divisor = 1);

  // For messages.
  const std::string& name() const { return name_; }
  const SizeLimit& size_limit() const { return size_limit_; }
  AVFormatContext& container() const { return *container_; }
  AVStream& video() const { return *video_; }
  // A picture format, which may be animated.
  bool picture() const;
  // MPEG streams are cut and joined anywhere, so gaps and a ragged start are normal in them.
  bool broadcast() const { return (container_->iformat->flags & AVFMT_TS_DISCONT) != 0; }

  // Skips ahead if it can, to where decoding gives every frame from `time_us` on.
  bool seek_before(std::int64_t time_us);
  // Null at the end, after Ctrl-C, and after cancel().
  Packet read();
  // What was wrong with the input in the latest read(); empty if nothing was.
  const std::string& fault() const { return fault_; }
  // May be called from any thread.
  void cancel() { cancelled_ = true; }
  // Whether there has been a Ctrl-C or a cancel().
  bool stopping() const;

 private:
  void open(const std::string& path);
  int probe_tracks();
  void choose_video();
  std::string logged_damage() const;

  std::string name_;
  SizeLimit size_limit_;
  std::atomic<bool> cancelled_ = false;
  std::optional<StreamReader> reader_;
  std::unique_ptr<AVFormatContext, Release<avformat_close_input>> container_;
  AVStream* video_ = nullptr;
  bool first_frame_only_ = false;
  std::optional<LastPacket> last_;  // absent before the first read
  std::string fault_;
  std::string early_fault_;  // met while libav read ahead to learn about the tracks
  Timeline timeline_;
};

}  // namespace ebbscale::client
