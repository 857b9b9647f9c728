#include "thermal/simulated/simulated_phone.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ebbscale::thermal {
namespace {

// The least that any frame costs, so that time passes however small it is.
constexpr Seconds kernel_launch{20e-6};

}  // namespace

SimulatedPhone::SimulatedPhone(PhoneSpec spec, std::uint64_t seed)
    : spec_(std::move(spec)),
      ladder_(spec_.thermal.r_k_per_w, spec_.thermal.c_j_per_k, spec_.thermal.start_c),
      sensor_noise_(seed),
      work_noise_(~seed),
      chosen_step_(spec_.gpu.steps.size() - 1),
      requested_step_(chosen_step_),
      truth_{.peak_skin_c = skin_c()} {
  for (const double mhz : clocks_mhz()) {
    slowdowns_.push_back(std::pow(spec_.gpu.steps.back().mhz / mhz, spec_.gpu.clock_exponent));
  }
  watch_skin();
}

Reading SimulatedPhone::read() {
  const auto& [die_noise_c, die_step_c, skin_noise_c] = spec_.sensors;
  double die_c = ladder_.celsius()[0] + die_noise_c * sensor_noise_();
  if (die_step_c > 0) die_c = std::round(die_c / die_step_c) * die_step_c;
  const double noisy_skin_c = skin_c() + skin_noise_c * sensor_noise_();
  const auto headroom_at = [&](double celsius) {
    return std::max(0.0, 1 + (celsius - spec_.os.severe_skin_c) / headroom_span_c);
  };

  Reading reading{.gpu_c = die_c,
                  .skin_c = noisy_skin_c,
                  .headroom = headroom_at(noisy_skin_c),
                  .os_status = os_status(),
                  .gpu_mhz = gpu_mhz(),
                  .gpu_cap_mhz = spec_.gpu.steps[cap()].mhz,
                  .throttled = throttled_};
  if (spec_.os.reports_thresholds) {
    Thresholds thresholds{.higher = headroom_at(spec_.os.throttle_skin_c)};
    if (spec_.os.light_skin_c) thresholds.light = headroom_at(*spec_.os.light_skin_c);
    reading.throttle_headroom = thresholds.throttling(spec_.os.severe_skin_c);
  }
  return reading;
}

int SimulatedPhone::os_status() const {
  const auto& light_c = spec_.os.light_skin_c;
  if (skin_c() >= spec_.os.severe_skin_c) return status_severe;
  if (throttled_) return light_c ? status_moderate : status_light;
  return light_c && skin_c() >= *light_c ? status_light : status_none;
}

std::vector<double> SimulatedPhone::clocks_mhz() const {
  std::vector<double> clocks(spec_.gpu.steps.size());
  std::ranges::transform(spec_.gpu.steps, clocks.begin(), &ClockStep::mhz);
  return clocks;
}

void SimulatedPhone::request_gpu_mhz(double mhz) {
  const std::size_t step = step_at_most(mhz);
  if (step == requested_step_) return;
  requested_step_ = step;
  switch_at_ = now_ + spec_.gpu.switch_time;
}

void SimulatedPhone::start_frame(std::int64_t pixels) {
  frame_factor_ = jitter_factor();
  const Seconds copies = spec_.cpu.copies_per_pixel * static_cast<double>(pixels);
  cpu_left_ = std::max(spec_.cpu.per_frame, copies);
  overlap_ = spec_.cpu.serial ? Seconds(0) : cpu_left_ - copies;
  cost_ = {};
}

void SimulatedPhone::add_work(double macs, bool more) {
  // One factor for the frame, and one for each stretch between milestones.
  gpu_left_ = Seconds(macs / (spec_.gpu.gmac_per_s * 1e9)) * frame_factor_ * jitter_factor();
  gpu_left_ = std::max(gpu_left_, kernel_launch);
  more_ = more;
}

std::optional<SimulatedPhone::FrameCost> SimulatedPhone::run_until(Seconds time) {
  const bool had_frame = busy();
  while (now_ < time && !at_milestone()) {
    run_steadily(time);
    watch_skin();
    if (had_frame && !busy()) return cost_;
  }
  return std::nullopt;
}

void SimulatedPhone::warm_to_start(double most_die_c) {
  PerNode celsius = spec_.thermal.start_c;
  if (!(celsius[0] <= most_die_c)) return;
  std::ranges::transform(celsius, ladder_.celsius(), celsius.begin(), std::ranges::max);
  ladder_ = ThermalLadder(spec_.thermal.r_k_per_w, spec_.thermal.c_j_per_k, celsius);
}

std::size_t SimulatedPhone::step_at_most(double mhz) const {
  std::size_t step = spec_.gpu.steps.size() - 1;
  while (step > 0 && spec_.gpu.steps[step].mhz > mhz) --step;
  return step;
}

std::size_t SimulatedPhone::cap() const {
  return throttled_ ? step_at_most(spec_.os.throttled_gpu_mhz) : spec_.gpu.steps.size() - 1;
}

double SimulatedPhone::skin_c() const {
  const PerNode& weights = spec_.thermal.skin_weights;
  return std::inner_product(weights.begin(), weights.end(), ladder_.celsius().begin(), 0.0);
}

double SimulatedPhone::jitter_factor() {
  return std::max(0.1, 1 + spec_.gpu.jitter * work_noise_());
}

// Runs for one stretch in which no power or speed changes, ending at `limit` or before.
void SimulatedPhone::run_steadily(Seconds limit) {
  if (now_ >= switch_at_) {
    chosen_step_ = requested_step_;
    switch_at_ = Seconds::max();
  }
  const bool cpu_busy = cpu_left_ > Seconds(0);
  const bool leading = cpu_left_ > overlap_;
  const Seconds cpu_after = leading ? overlap_ : Seconds(0);  // what this part leaves to do
  const bool gpu_busy = gpu_left_ > Seconds(0) && !leading;
  const double cpu_slowdown = throttled_ ? spec_.os.throttled_cpu_slowdown : 1;
  const double gpu_slowdown = slowdowns_[step()];
  const Seconds cpu_done =
      cpu_busy ? now_ + (cpu_left_ - cpu_after) * cpu_slowdown : Seconds::max();
  const Seconds gpu_done = gpu_busy ? now_ + gpu_left_ * gpu_slowdown : Seconds::max();

  const auto& thermal = spec_.thermal;
  const Seconds end =
      std::min({limit, cpu_done, gpu_done, switch_at_, now_ + ladder_.longest_step(),
                thermal.ambient_c.next_change(now_), thermal.other_apps_w.next_change(now_)});
  const Seconds span = end - now_;

  double busy_w = 0;
  if (cpu_busy) {
    busy_w += throttled_ ? spec_.cpu.throttled_busy_w : spec_.cpu.busy_w;
    cpu_left_ = cpu_after + (cpu_done - end) / cpu_slowdown;
    if (leading) cost_.lead += span;
  }
  if (gpu_busy) {
    busy_w += clock().busy_w;
    gpu_left_ = (gpu_done - end) / gpu_slowdown;
    cost_.gpu_time += span;
    cost_.throttled = throttled_;
  }
  cost_.joules += busy_w * span.count();
  if (throttled_) truth_.throttled += span;

  PerNode watts = thermal.idle_w;
  watts[0] += busy_w + thermal.other_apps_w.at(now_);
  ladder_.step(span, watts, thermal.ambient_c.at(now_));
  now_ = end;
}

void SimulatedPhone::watch_skin() {
  const double celsius = skin_c();
  truth_.peak_skin_c = std::max(truth_.peak_skin_c, celsius);
  if (throttled_) {
    throttled_ = celsius > spec_.os.release_skin_c;
  } else if (celsius >= spec_.os.throttle_skin_c) {
    throttled_ = true;
    ++truth_.throttle_events;
    if (!truth_.first_throttle) truth_.first_throttle = now_;
  }
}

}  // namespace ebbscale::thermal
