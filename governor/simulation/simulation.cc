#include "governor/simulation/simulation.h"

#include <algorithm>
#include <limits>

namespace ebbscale::governor {

Simulation::Simulation(thermal::SimulatedPhone phone, Governor& governor, FrameListener on_frame)
    : phone_(std::move(phone)), governor_(governor), on_frame_(std::move(on_frame)) {}

void Simulation::set_job(const std::optional<Job>& job) {
  wanted_job_ = job;
  job_changes_ = job != job_;
}

void Simulation::change_job() {
  if (job_) governor_.end_stream(job_->stream);
  job_ = wanted_job_;
  job_changes_ = false;
  job_start_ = rest_until_ = phone_.now();
  next_frame_ = 0;
}

void Simulation::run_until(Seconds time) {
  while (phone_.now() < time) {
    if (job_changes_ && !phone_.busy()) change_job();
    if (job_ && !phone_.busy()) start_waiting_frame();
    const bool awaiting_frame = job_ && !phone_.busy();
    const auto cost = phone_.run_until(awaiting_frame ? std::min(time, next_start()) : time);
    if (cost) finish_frame(*cost);
    if (phone_.at_milestone()) pass_milestone();
  }
}

Seconds Simulation::arrival_of(std::int64_t frame) const {
  return job_start_ + Seconds(static_cast<double>(frame) / job_->fps);
}

Seconds Simulation::next_start() const {
  return job_->live() ? std::max(rest_until_, arrival_of(next_frame_)) : rest_until_;
}

void Simulation::start_waiting_frame() {
  const Seconds now = phone_.now();
  if (now < next_start()) return;
  running_ = {.arrival = now, .start = now};
  if (job_->live()) {
    for (; job_->drops(now - arrival_of(next_frame_)); ++next_frame_) governor_.drop_frames(1);
    if (now < next_start()) return;
    running_.arrival = arrival_of(next_frame_++);
  }

  running_.plan = governor_.begin_frame(*job_, now, now - running_.arrival);
  if (running_.plan.skip) return;
  rest_until_ = now + running_.plan.period;
  milestones_.emplace(running_.plan, route_of(*job_, running_.plan.exit));
  phone_.start_frame(job_->pixels);
  run_span();
}

// Gives the phone the layers up to the next milestone, or to the exit.
void Simulation::run_span() {
  // A clock that the policy leaves alone is at the top, wherever an earlier policy had it.
  phone_.request_gpu_mhz(milestones_->gpu_mhz().value_or(std::numeric_limits<double>::max()));
  const ExitProfile& exit = job_->exits[milestones_->exit() - 1];
  const bool more = milestones_->more();
  const std::size_t end = more ? milestones_->next() : exit.layers.size();
  double macs_per_pixel = exit.layers.empty() ? exit.macs_per_pixel : 0;
  for (std::size_t& layer = running_.layers_begun; layer < end; ++layer) {
    macs_per_pixel += exit.layers[layer].macs_per_pixel;
  }
  phone_.add_work(macs_per_pixel * static_cast<double>(job_->pixels), more);
}

void Simulation::pass_milestone() {
  milestones_->pass(phone_.now() - running_.start, phone_.frame_so_far().gpu_time);
  run_span();
}

void Simulation::finish_frame(const thermal::SimulatedPhone::FrameCost& cost) {
  const Seconds now = phone_.now();
  FrameOutcome outcome{
      .gpu_time = cost.gpu_time,
      .total_time = now - running_.arrival,
      .late = job_->is_late(running_.start - running_.arrival, now - running_.start),
      .waited = running_.start - running_.arrival,
      .kernel_time = cost.gpu_time,
      .host_time = cost.lead,
      .shown_mhz = phone_.gpu_mhz()};
  milestones_->report(outcome);
  governor_.end_frame(*job_, outcome, now);
  if (on_frame_) on_frame_(outcome, cost);
}

}  // namespace ebbscale::governor
