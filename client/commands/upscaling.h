// What `upscale` and `play` share: one input's way through a daemon, and the account of it.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/commands/json.h"
#include "client/commands/shared_options.h"
#include "client/commands/stream_options.h"
#include "client/pipeline/pipeline.h"
#include "client/rpc/destination.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {

class Upscaling {
 public:
  // Opens the input. `in_step` is as SourceOptions has it.
  Upscaling(const StreamOptions& options, bool in_step);

  Source& source() { return source_; }

  // Meets the last refusals, begins `sink`, and says what is about to happen.
  void begin(const Destination& daemon, Sink& sink);
  // Streams every frame and finishes `sink`. If it throws, the account covers the frames done.
  void stream_to(Sink& sink);

  // Says what was done, after `headline`: "wrote 'a.mp4'".
  void say_summary(const std::string& headline, const Sink& sink) const;
  Json summary(const Sink& sink) const;

 private:
  SourceOptions source_options(bool in_step);
  void note(const std::string& text);
  void count(const v1::UpscaleReply& reply, const Trip& trip);
  double mean_ms(Seconds sum) const { return 1000 * sum.count() / (frames_ - skipped_); }

  StreamOptions options_;
  std::mutex notes_mutex_;
  std::vector<std::string> notes_;
  bool begun_ = false;
  Source source_;
  std::optional<Connection> connection_;
  v1::StreamSettings settings_;
  std::string model_label_;

  std::int64_t frames_ = 0;
  std::vector<std::int64_t> frames_by_exit_;
  std::map<std::string, std::int64_t> frames_by_reason_;
  std::int64_t late_ = 0;
  std::int64_t skipped_ = 0;
  Seconds on_device_{};
  LinkMeter link_;
  std::optional<Shortfall> slow_link_;
  double elapsed_s_ = 0;
};

}  // namespace ebbscale::client
