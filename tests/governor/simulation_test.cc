#include "governor/policies/by_name.h"
#include "governor/policies/fixed_policy.h"
#include "governor/simulation/run.h"
#include "tests/support/catch.h"

namespace ebbscale::governor {
namespace {

using thermal::PhoneSpec;
using thermal::SimulatedPhone;

PhoneSpec shipped(const std::string& name) {
  return thermal::load_phone_spec(EBBSCALE_SOURCE_DIR "/configs/phones/" + name + ".toml");
}

// It has no jitter and never throttles, so that results can be worked out by hand.
PhoneSpec steady_phone() {
  PhoneSpec phone = shipped("reference");
  phone.gpu.jitter = 0;
  phone.cpu.copies_per_pixel = {};
  phone.os.throttle_skin_c = 1000;
  return phone;
}

// Exit 2 takes `gpu_ms` at the top clock.
Job job_of(double gpu_ms, double fps) {
  return {.exits = {{gpu_ms * 93 / 2, 30}, {gpu_ms * 93, 32}}, .pixels = 1'000'000, .fps = fps};
}

Run run(const std::string& policy, const PhoneSpec& phone, const Job& job, double seconds,
        std::uint64_t seed = 1) {
  return simulate(SimulatedPhone(phone, seed), Governor(make_policy(policy), {}), job,
                  Seconds(seconds));
}

TEST_CASE("frames that fit their period are all on time") {
  const auto [summary, trace] = run("none", steady_phone(), job_of(20, 30), 60);
  CHECK(summary.frames == 1800);
  CHECK(summary.late_fraction == 0);
  CHECK(summary.mean_exit == 2);
  CHECK(summary.mean_psnr_db == 32);
  CHECK(summary.exit_switches_per_min == 0);
  CHECK(*summary.mj_per_frame == Approx(20 * 5.46 + 4 * 1.2));
  CHECK(!summary.phone.first_throttle);
  REQUIRE(trace.size() == 61);
  CHECK(trace.back().frames.computed == 30);
  CHECK(trace.back().frames.gpu_time.count() == Approx(0.6));
}

TEST_CASE("frames that are too slow are late or dropped, and score exit 1 less 3 dB") {
  const auto [summary, trace] = run("none", steady_phone(), job_of(70, 30), 60);
  CHECK(summary.frames == 857);
  CHECK(summary.late_fraction == 1);
  CHECK(summary.mean_exit == 2);
  CHECK(summary.mean_psnr_db == 27);
  CHECK(trace[30].frames.late == Approx(30).margin(2));
}

TEST_CASE("a live frame is dropped only once it is due, and never if its exit is pinned") {
  // Frames of 150 ms arrive every 100 ms.
  Job job = job_of(150, 10);
  const auto tally = [&] {
    int computed = 0;
    int dropped = 0;
    for (const Record& record : run("none", steady_phone(), job, 10).trace) {
      computed += record.frames.computed;
      dropped += record.frames.late - record.frames.computed;
      for (const auto on_time : record.frames.on_time_by_exit) dropped += on_time;
    }
    return std::pair(computed, dropped);
  };
  SECTION("pinned") {
    job.pinned_exit = 2;
    CHECK(tally() == std::pair(66, 0));
  }
  SECTION("a long deadline") {
    job.asked_deadline = Seconds(5);
    CHECK(tally() == std::pair(66, 0));
  }
  SECTION("a short deadline") {
    job.asked_deadline = Seconds(0.02);
    CHECK(tally() == std::pair(50, 50));
  }
}

TEST_CASE("unpaced frames follow one another and are never late") {
  Job job = job_of(70, 0);
  job.exits[0].psnr_db.reset();
  const Summary summary = run("none", steady_phone(), job, 10.4).summary;
  CHECK(summary.frames == 148);
  CHECK(summary.late_fraction == 0);
  CHECK(!summary.mean_psnr_db);
}

TEST_CASE(
    "jitter has two factors, so a frame one deviation under its period is late 16% of the time") {
  PhoneSpec phone = steady_phone();
  phone.gpu.jitter = 0.03;
  const Summary summary =
      run("none", phone, job_of(100 / (1 + 0.03 * std::sqrt(2)), 10), 600).summary;
  // A late frame also delays the next, which adds a little.
  CHECK(summary.late_fraction > 0.15);
  CHECK(summary.late_fraction < 0.27);
  CHECK(*summary.mean_psnr_db == Approx(32 - 5 * summary.late_fraction));
}

TEST_CASE("a fixed clock sets speed and power, and the OS's cap binds it") {
  PhoneSpec phone = steady_phone();
  const auto at = [&](double mhz) {
    Governor governor(std::make_unique<FixedPolicy>(mhz), {});
    return simulate(SimulatedPhone(phone, 1), std::move(governor), job_of(10, 30), Seconds(60))
        .summary;
  };
  const auto gpu_ms = [](double mhz) { return 10 * std::pow(670 / mhz, 1.078); };
  CHECK(*at(587).mj_per_frame == Approx(gpu_ms(587) * 4.13 + 4 * 1.2).epsilon(1e-4));

  phone.os.throttle_skin_c = 20;
  phone.os.release_skin_c = 19;
  CHECK(*at(587).mj_per_frame == Approx(gpu_ms(441.6) * 2.3 + 4 * 2.6 * 0.24));
  CHECK(*at(305).gpu_ms_throttled == Approx(gpu_ms(305)).epsilon(1e-4));
  CHECK(at(305).phone.first_throttle == Seconds(0));
  CHECK(at(305).phone.throttled.count() == Approx(60));
}

TEST_CASE("switches are counted between computed frames") {
  Score score(job_of(10, 0));
  for (const int exit : {2, 2, 1, 2, 2, 1}) score.add(exit, false, {});
  const Summary summary = score.summary(Seconds(30), {});
  CHECK(summary.exit_switches_per_min == 6);
  CHECK(*summary.mean_exit == Approx(10.0 / 6));
}

TEST_CASE("a run depends on its seed and nothing else") {
  const auto energy = [](std::uint64_t seed) {
    return run("atm", shipped("reference"), job_of(20, 30), 60, seed).summary.mj_per_frame;
  };
  CHECK(energy(1) == energy(1));
  CHECK(energy(1) != energy(2));
}

}  // namespace
}  // namespace ebbscale::governor
