#include "thermal/simulated/simulated_phone.h"

#include <fstream>
#include <numbers>

#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace ebbscale::thermal {
namespace {

constexpr const char* reference_file = EBBSCALE_SOURCE_DIR "/configs/phones/reference.toml";

PhoneSpec noiseless_phone() {
  PhoneSpec phone = load_phone_spec(reference_file);
  phone.sensors = {};
  phone.gpu.jitter = 0;
  return phone;
}

// The ladder's exact solution under steady power. With x the distance from equilibrium,
// dx/dt = A x, and Sylvester's formula gives exp(A t) from the three real eigenvalues of A.
PerNode closed_form(const PhoneSpec& phone, const PerNode& start_c, double busy_w, double ambient_c,
                    double t) {
  const auto& r = phone.thermal.r_k_per_w;
  const auto& c = phone.thermal.c_j_per_k;
  const auto& idle_w = phone.thermal.idle_w;
  PerNode result;
  result[2] = ambient_c + r[2] * (busy_w + idle_w[0] + idle_w[1] + idle_w[2]);
  result[1] = result[2] + r[1] * (busy_w + idle_w[0] + idle_w[1]);
  result[0] = result[1] + r[0] * (busy_w + idle_w[0]);
  const PerNode x = {start_c[0] - result[0], start_c[1] - result[1], start_c[2] - result[2]};

  const double a00 = -1 / (r[0] * c[0]), a01 = -a00;
  const double a10 = 1 / (r[0] * c[1]), a12 = 1 / (r[1] * c[1]), a11 = -a10 - a12;
  const double a21 = 1 / (r[1] * c[2]), a22 = -a21 - 1 / (r[2] * c[2]);
  const double trace = a00 + a11 + a22;
  const double minors = a00 * a11 - a01 * a10 + a00 * a22 + a11 * a22 - a12 * a21;
  const double determinant = a00 * (a11 * a22 - a12 * a21) - a01 * a10 * a22;
  // The characteristic cubic, by Viète's trigonometric method.
  const double p = minors - trace * trace / 3;
  const double q = -2 * std::pow(trace, 3) / 27 + trace * minors / 3 - determinant;
  const double radius = 2 * std::sqrt(-p / 3);
  const double angle = std::acos(3 * q / (p * radius)) / 3;
  PerNode rate;
  for (int k = 0; k < 3; ++k) {
    rate[k] = trace / 3 + radius * std::cos(angle - 2 * std::numbers::pi * k / 3);
  }

  for (int k = 0; k < 3; ++k) {
    PerNode v = x;
    for (const double other : {rate[(k + 1) % 3], rate[(k + 2) % 3]}) {
      v = {(a00 - other) * v[0] + a01 * v[1], a10 * v[0] + (a11 - other) * v[1] + a12 * v[2],
           a21 * v[1] + (a22 - other) * v[2]};
      for (double& part : v) part /= rate[k] - other;
    }
    for (int node = 0; node < 3; ++node) result[node] += std::exp(rate[k] * t) * v[node];
  }
  return result;
}

double skin_of(const PerNode& celsius) { return 0.22 * celsius[1] + 0.78 * celsius[2]; }

void check_reads(SimulatedPhone& phone, const PerNode& expected_c) {
  const Reading reading = phone.read();
  CHECK(*reading.gpu_c == Approx(expected_c[0]).epsilon(0).margin(1e-6));
  CHECK(*reading.skin_c == Approx(skin_of(expected_c)).epsilon(0).margin(1e-6));
}

TEST_CASE("the phone follows the closed-form solution of its ladder to a millionth of a degree") {
  PhoneSpec spec = noiseless_phone();
  spec.thermal.c_j_per_k[0] = GENERATE(0.79, 0.005);  // the second makes the equations stiff
  spec.os.throttle_skin_c = 1000;
  spec.cpu.per_frame = {};
  SimulatedPhone phone(spec, 1);
  phone.start_frame();
  phone.add_work(1e18);
  for (const double t : {1.0, 5.0, 60.0, 600.0, 3600.0}) {
    phone.run_until(Seconds(t));
    check_reads(phone, closed_form(spec, spec.thermal.start_c, 5.46, 25, t));
  }
}

TEST_CASE("the air and other apps change in steps") {
  PhoneSpec spec = noiseless_phone();
  spec.thermal.ambient_c.steps.push_back({Seconds(100.02), 31});
  spec.thermal.other_apps_w.steps.push_back({Seconds(200.03), 1});
  SimulatedPhone phone(spec, 1);
  phone.run_until(Seconds(210));
  PerNode expected_c = closed_form(spec, spec.thermal.start_c, 0, 25, 100.02);
  expected_c = closed_form(spec, expected_c, 0, 31, 100.01);
  check_reads(phone, closed_form(spec, expected_c, 1, 31, 9.97));
}

TEST_CASE("the OS throttles at one skin temperature and lets go at a lower one") {
  PhoneSpec spec = noiseless_phone();
  spec.cpu.per_frame = {};
  SimulatedPhone phone(spec, 1);
  phone.start_frame();
  phone.add_work(93e9 * 200);
  REQUIRE(phone.run_until(Seconds(1000)));
  const double first_s = phone.truth().first_throttle.value().count();
  CHECK(skin_of(closed_form(spec, spec.thermal.start_c, 5.46, 25, first_s)) ==
        Approx(40.5).margin(0.005));
  // The cap slowed the rest of the very frame that was running.
  CHECK(phone.now().count() == Approx(first_s + (200 - first_s) * std::pow(670 / 441.6, 1.078)));
  CHECK(phone.read().gpu_mhz == 441.6);

  while (*phone.read().throttled) phone.run_until(phone.now() + Seconds(0.05));
  CHECK(*phone.read().skin_c == Approx(38.6).margin(0.005));
  CHECK(phone.read().gpu_cap_mhz == 670);
  CHECK(phone.truth().throttle_events == 1);
  CHECK(phone.truth().throttled.count() == Approx(phone.now().count() - first_s).margin(0.05));
}

TEST_CASE("a frame takes the longer of its CPU and GPU times, or their sum") {
  PhoneSpec spec = noiseless_phone();
  const auto [serial, gpu_s, total_s] = GENERATE(
      table<bool, double, double>({{false, 0.1, 0.1}, {false, 0.001, 0.004}, {true, 0.1, 0.104}}));
  spec.cpu.serial = serial;
  SimulatedPhone phone(spec, 1);
  phone.start_frame();
  phone.add_work(93e9 * gpu_s);
  const auto cost = phone.run_until(Seconds(1)).value();
  CHECK(phone.now().count() == Approx(total_s));
  CHECK(cost.joules == Approx(5.46 * gpu_s + 1.2 * 0.004));
}

TEST_CASE("the daemon's copies never overlap the GPU's work") {
  const auto [pixels, copies_s, cpu_s] =
      GENERATE(table<int, double, double>({{500'000, 0.001, 0.004}, {5'000'000, 0.01, 0.01}}));
  SimulatedPhone phone(noiseless_phone(), 1);
  phone.start_frame(pixels);
  phone.add_work(93e9 * 0.1);
  const auto cost = phone.run_until(Seconds(1)).value();
  CHECK(phone.now().count() == Approx(copies_s + 0.1));
  CHECK(cost.lead.count() == Approx(copies_s));
  CHECK(cost.joules == Approx(5.46 * 0.1 + 1.2 * cpu_s));
}

TEST_CASE("a LIGHT below the throttling point is a status, and caps nothing") {
  PhoneSpec spec = load_phone_spec(EBBSCALE_SOURCE_DIR "/configs/phones/qualcomm-new.toml");
  const auto [skin_c, status] = GENERATE(table<double, int>({{36, 0}, {37, 1}, {41, 2}, {47, 3}}));
  spec.thermal.start_c.fill(skin_c);
  const Reading reading = SimulatedPhone(spec, 1).read();
  CHECK(reading.os_status == status);
  CHECK(reading.throttled == (status >= 2));
  CHECK(skin_c_at(reading.throttle_headroom.value(), 46.5) == Approx(40));
}

TEST_CASE("a new clock takes effect after the switching time") {
  SimulatedPhone phone(noiseless_phone(), 1);
  phone.request_gpu_mhz(400);
  phone.start_frame();
  phone.add_work(93e9 * 0.1);
  CHECK(phone.run_until(Seconds(1)).value().gpu_time.count() ==
        Approx(0.0005 + 0.0995 * std::pow(670.0 / 400, 1.078)));
}

TEST_CASE("sensors have the file's noise and steps, and thresholds only if reported") {
  PhoneSpec spec = load_phone_spec(reference_file);
  SimulatedPhone phone(spec, 7);
  constexpr int reading_count = 4000;
  double squares = 0;
  int off_step = 0;
  for (int i = 0; i < reading_count; ++i) {
    const Reading reading = phone.read();
    squares += std::pow(*reading.skin_c - skin_of(spec.thermal.start_c), 2);
    if (std::abs(std::remainder(*reading.gpu_c, 0.4)) > 1e-9) ++off_step;
  }
  CHECK(std::sqrt(squares / reading_count) == Approx(0.05).epsilon(0.05));
  CHECK(off_step == 0);
  const Reading reading = phone.read();
  CHECK(*reading.headroom == Approx(1 + (*reading.skin_c - 45) / 30));
  CHECK(*reading.throttle_headroom == Approx(0.85));
  spec.os.reports_thresholds = false;
  CHECK(!SimulatedPhone(spec, 7).read().throttle_headroom);
}

TEST_CASE("a phone that cannot exist is refused by its key") {
  const auto [good, bad, complaint] = GENERATE(table<std::string, std::string, std::string>({
      {"[6.72, 5.57, 5.12]", "[6.72, 5.57]", "thermal.r_k_per_w must have three values"},
      {"[0.79,", "[0,", "thermal.c_j_per_k must be above 0"},
      {"[0.79,", "[1e-9,", "thermal.c_j_per_k is too small"},
      {"0.22, 0.78", "22, 78", "thermal.skin_weights must add up to 1"},
      {"[[0, 25.0]]", "[[5, 25.0]]", "thermal.ambient_c must start at second 0"},
      {"[[0, 25.0]]", "[[0, 25], [9, 1], [8, 1]]", "thermal.ambient_c must be in order"},
      {"[1.24, ", "[", "gpu.busy_w must have one value for each"},
      {"38.6", "41", "os.release_skin_c must be below"},
      {"[os]", "[os]\nlight_skin_c = 41", "os.light_skin_c must not be above"},
      {"jitter = 0.03", "jitter = 3", "gpu.jitter must be at most"},
      {"switch_ms = 0.5", "", "gpu.switch_ms is missing"},
  }));
  std::string text;
  std::getline(std::ifstream(reference_file), text, '\0');
  text.replace(text.find(good), good.size(), bad);
  const tests::ScratchFolder folder;
  CHECK_THROWS_WITH(load_phone_spec(folder.write("a.toml", text)), ContainsSubstring(complaint));
}

}  // namespace
}  // namespace ebbscale::thermal
