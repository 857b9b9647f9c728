#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "governor/governor.h"
#include "governor/milestones.h"
#include "thermal/simulated/simulated_phone.h"

namespace ebbscale::governor {

// The daemon's frame loop in virtual time: it feeds a simulated phone with a job's frames, as the
// governor plans them. The governor gets readings and frame times, and nothing else of the phone.
class Simulation {
 public:
  using FrameListener =
      std::function<void(const FrameOutcome&, const thermal::SimulatedPhone::FrameCost&)>;

  // The governor must outlive this.
  Simulation(thermal::SimulatedPhone phone, Governor& governor, FrameListener on_frame = {});
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  // A new job's first frame arrives now; the same job again changes nothing. With no job the phone
  // idles, once its frame is done.
  void set_job(const std::optional<Job>& job);
  void run_until(Seconds time);
  // Reads the phone's sensors and gives the reading to the governor.
  void sample() { governor_.observe(phone_.now(), phone_.read()); }

  const thermal::SimulatedPhone& phone() const { return phone_; }
  thermal::SimulatedPhone& phone() { return phone_; }

 private:
  struct Running {
    Plan plan;
    Seconds arrival{};
    Seconds start{};
    std::size_t layers_begun = 0;
  };

  void change_job();
  Seconds arrival_of(std::int64_t frame) const;
  Seconds next_start() const;
  void start_waiting_frame();
  void run_span();
  void pass_milestone();
  void finish_frame(const thermal::SimulatedPhone::FrameCost& cost);

  thermal::SimulatedPhone phone_;
  Governor& governor_;
  FrameListener on_frame_;
  std::optional<Job> job_;
  std::optional<Job> wanted_job_;
  bool job_changes_ = false;  // once the phone is free
  Seconds job_start_{};
  std::int64_t next_frame_ = 0;
  Seconds rest_until_{};
  Running running_;
  std::optional<Milestones> milestones_;  // of that frame's plan
};

}  // namespace ebbscale::governor
