// What `upscale` and `play` share: their inputs' way through a daemon, and the account of it.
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
#include "client/rpc/connection.h"
#include "client/rpc/destination.h"
#include "client/terminal/progress.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {

class Upscaling {
 public:
  Upscaling(const StreamOptions& options, Destination daemon);

  const StreamOptions& options() const { return options_; }
  // For the part that the user has chosen.
  const SourceOptions& source_options() const { return part_; }

  // Finds the daemon if it has not, and meets the last refusals. Then begins `sink`, and says what
  // is about to happen.
  v1::StreamSettings begin(Source& source, Sink& sink);
  // Streams every frame, or those before the viewer moves on. If it throws, the account covers the
  // frames done. One call at a time.
  void stream(Source& source, v1::StreamSettings settings, Sink& sink,
              const Viewer* viewer = nullptr);
  // Finishes `sink`, unless there has been a Ctrl-C.
  void finish(Sink& sink);
  // Says it, if it has not been said, and keeps it for the summary.
  void note(const std::string& text);
  // The first place where an input broke; empty if none has.
  const std::string& damage() const { return damage_; }

  // Says what was done, after `headline`: "wrote 'a.mp4'".
  void say_summary(const std::string& headline);
  Json summary() const;

 private:
  void count(const v1::UpscaleReply& reply, const Trip& trip, const v1::StreamSettings& settings);
  double mean_ms(Seconds sum) const { return 1000 * sum.count() / (frames_ - skipped_); }

  StreamOptions options_;
  Destination daemon_;
  SourceOptions part_;
  std::mutex notes_mutex_;
  std::vector<std::string> notes_;
  bool announced_ = false;
  std::optional<Connection> connection_;
  std::optional<ProgressBar> bar_;

  // Of the latest input.
  std::string model_label_;
  int width_ = 0;
  int height_ = 0;
  v1::Transport transport_ = v1::TRANSPORT_BYTES;

  std::string damage_;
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
