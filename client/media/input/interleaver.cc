#include "client/media/input/interleaver.h"

namespace ebbscale::client {

Read Interleaver::read() {
  if (run_up_.empty()) return input_.read();
  Read first = std::move(run_up_.front());
  run_up_.pop_front();
  return first;
}

void Interleaver::restart(std::deque<Read> run_up) {
  run_up_ = std::move(run_up);
  tracks_.clear();
  latest_us_ = bytes_ = 0;
  end_.reset();
}

Read Interleaver::next() {
  constexpr std::int64_t most_bytes = 64 << 20;
  if (window_us_ == 0 || input_.container().nb_streams == 1) return read();
  if (input_.stopping()) return {};
  std::deque<Held>* track = earliest();
  while (!end_ &&
         (!track || (latest_us_ - track->front().time_us < window_us_ && bytes_ < most_bytes))) {
    hold(read());
    track = earliest();
  }
  if (!track) return {nullptr, end_->fault};
  Read first = std::move(track->front().read);
  track->pop_front();
  bytes_ -= first.packet->size;
  return first;
}

void Interleaver::hold(Read read) {
  if (!read.packet) {
    end_ = std::move(read);
    return;
  }
  const AVPacket& packet = *read.packet;
  const AVStream& stream = *input_.container().streams[packet.stream_index];
  const std::int64_t stamp = packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts;
  if (stamp != AV_NOPTS_VALUE) latest_us_ = av_rescale_q(stamp, stream.time_base, microseconds);
  bytes_ += packet.size;
  // A player fills its sound card before it starts, and should not wait for frames to get that far.
  const std::int64_t lead_us = stream.codecpar->codec_type == AVMEDIA_TYPE_AUDIO ? 200'000 : 0;
  tracks_[stream.index].push_back({std::move(read), latest_us_ - lead_us});
}

std::deque<Interleaver::Held>* Interleaver::earliest() {
  std::deque<Held>* found = nullptr;
  for (auto& [index, track] : tracks_) {
    if (!track.empty() && (!found || track.front().time_us < found->front().time_us)) {
      found = &track;
    }
  }
  return found;
}

}  // namespace ebbscale::client
