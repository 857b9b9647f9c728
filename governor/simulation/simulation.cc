#include "governor/simulation/simulation.h"

#include <algorithm>

namespace ebbscale::governor {

Simulation::Simulation(thermal::SimulatedPhone phone, Governor& governor, FrameListener on_frame)
    : phone_(std::move(phone)), governor_(governor), on_frame_(std::move(on_frame)) {}

void Simulation::set_job(std::optional<Job> job) {
  job_ = std::move(job);
  job_start_ = phone_.now();
  next_frame_ = 0;
}

void Simulation::run_until(Seconds time) {
  while (phone_.now() < time) {
    if (job_ && !phone_.busy()) start_waiting_frame();
    const bool awaiting_frame = job_ && !phone_.busy();
    const Seconds limit = awaiting_frame ? std::min(time, arrival_of(next_frame_)) : time;
    if (const auto cost = phone_.run_until(limit)) finish_frame(*cost);
  }
}

Seconds Simulation::arrival_of(std::int64_t frame) const {
  return job_start_ + Seconds(static_cast<double>(frame) / job_->fps);
}

void Simulation::start_waiting_frame() {
  const Seconds now = phone_.now();
  if (job_->fps > 0) {
    // A frame is due when the next one arrives.
    for (; arrival_of(next_frame_ + 1) <= now; ++next_frame_) governor_.drop_frame();
    if (arrival_of(next_frame_) > now) return;
    running_ = {.arrival = arrival_of(next_frame_), .due = arrival_of(next_frame_ + 1)};
    ++next_frame_;
  } else {
    running_ = {.arrival = now, .due = Seconds::max()};
  }
  const Plan plan = governor_.begin_frame(*job_, now);
  running_.exit = plan.exit;
  if (plan.gpu_mhz) phone_.request_gpu_mhz(*plan.gpu_mhz);
  phone_.start_frame(job_->exits[plan.exit - 1].macs_per_pixel * static_cast<double>(job_->pixels));
}

void Simulation::finish_frame(const thermal::SimulatedPhone::FrameCost& cost) {
  const Seconds now = phone_.now();
  const FrameOutcome outcome{.exit = running_.exit,
                             .gpu_time = cost.gpu_time,
                             .total_time = now - running_.arrival,
                             .late = now > running_.due};
  governor_.end_frame(outcome, now);
  if (on_frame_) on_frame_(outcome, cost);
}

}  // namespace ebbscale::governor
