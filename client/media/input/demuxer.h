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

struct Read {
  Packet packet;      // null at the end, after Ctrl-C, and after cancel()
  std::string fault;  // what was wrong with the input there; empty if nothing was
};

// For messages.
std::string input_name(const std::string& input);
// Whether it begins as "https://" does.
bool is_url(std::string_view input);

// The packets of one input, on one unbroken timeline.
class Demuxer {
 public:
  // "-" is stdin. Throws unless there is video in it, of a size that the daemon takes once it is
  // divided by `size_divisor`. Only input `for_player` may be a URL; of that, nothing is read
  // but the chosen video and the other tracks of its programme. Once `unwanted` says so, it is as
  // if cancel() had been called, even in the constructor.
  Demuxer(std::string path, int size_divisor, bool for_player, std::function<bool()> unwanted);

  // For messages.
  const std::string& name() const { return name_; }
  const SizeLimit& size_limit() const { return size_limit_; }
  AVFormatContext& container() const { return *container_; }
  AVStream& video() const { return *video_; }
  // A picture format, which may be animated.
  bool picture() const;
  // MPEG streams are cut and joined anywhere, so gaps and a ragged start are normal in them.
  bool broadcast() const { return (container_->iformat->flags & AVFMT_TS_DISCONT) != 0; }

  // Whether seek_before() reaches every part, and the length is known.
  bool seekable() const;
  std::int64_t start_us() const;
  // Of all the tracks. Less than zero if it is not known.
  std::int64_t length_us() const;

  // Goes to about that time, or to the beginning. False if it cannot go back any further than
  // where it now is. References to the container and its streams do not outlast it.
  bool seek_before(std::int64_t time_us);
  Read read();
  // May be called from any thread.
  void cancel() { cancelled_ = true; }
  // Whether there has been a Ctrl-C or a cancel().
  bool stopping() const;

 private:
  void open();
  void open_container();
  int probe_tracks();
  void choose_video();
  void discard_other_videos();
  std::string logged_damage() const;

  std::string path_;
  std::function<bool()> unwanted_;
  bool for_player_;
  bool remote_;
  std::string name_;
  SizeLimit size_limit_;
  std::atomic<bool> cancelled_ = false;
  proto::Descriptor file_;
  std::optional<StreamReader> reader_;
  std::unique_ptr<AVFormatContext, Release<avformat_close_input>> container_;
  AVStream* video_ = nullptr;
  bool first_frame_only_ = false;
  bool at_beginning_ = true;
  std::optional<LastPacket> last_;  // absent before the first read
  std::string early_fault_;         // met while libav read ahead to learn about the tracks
  Timeline timeline_;
};

}  // namespace ebbscale::client
