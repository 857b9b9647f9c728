#include "daemon/rpc/upscale_calls.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace ebbscale::daemon {
namespace {

// Besides the streams, these are the calls that have sent no settings, or not yet taken their end.
constexpr std::size_t max_calls = 16;
// A paused player should outlast a coffee break, but not keep others out: 30 s by default.
constexpr double share_of_timeout_in_a_crowd = 1.0 / 120;

}  // namespace

UpscaleCalls::UpscaleCalls(const Served& served, Courier& courier, governor::Seconds stall_timeout)
    : served_(served),
      courier_(courier),
      stall_timeout_(stall_timeout),
      ticker_(governor::Seconds(1), [this] { end_stalled(); }) {}

UpscaleCall* UpscaleCalls::start(grpc::CallbackServerContext& context) {
  const auto call = std::make_shared<UpscaleCall>(context, served_, courier_);
  const std::scoped_lock lock(mutex_);
  std::erase_if(calls_, std::mem_fn(&UpscaleCall::finished));
  if (calls_.size() < max_calls) {
    calls_.push_back(call);
    call->start();
  } else {
    call->start(grpc::Status(
        grpc::StatusCode::RESOURCE_EXHAUSTED,
        fmt::format("the daemon is at its limit of {} streams, or its limit of {} Upscale calls; "
                    "try again when one has ended",
                    Engine::max_streams, max_calls)));
  }
  return call.get();
}

// One a second, the longest stalled first, since ending it may be enough.
void UpscaleCalls::end_stalled() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(calls_, std::mem_fn(&UpscaleCall::finished));
  if (calls_.empty()) return;
  UpscaleCall& call = **std::ranges::min_element(calls_, {}, &UpscaleCall::stalled_since);
  const governor::Seconds stalled =
      steady_clock::now() - std::min(steady_clock::now(), call.stalled_since());
  const bool crowded =
      calls_.size() >= max_calls || served_.engine.counts().streams >= Engine::max_streams;
  if (stalled < stall_timeout_ * (crowded ? share_of_timeout_in_a_crowd : 1)) return;
  const std::string cause = fmt::format(
      "the stream was ended: its client had neither sent nor taken a frame for {:.0f} s, and {}",
      stalled.count(),
      crowded ? "others may need its place" : "server.stall_timeout_s allows no more");
  spdlog::info("{}", cause);
  call.evict({grpc::StatusCode::DEADLINE_EXCEEDED, cause});
}

}  // namespace ebbscale::daemon
