// Prints the GFLOP/s of fused multiply-adds that all the cores reach together.
// Build it with -O2 -march=native -ffp-contract=fast.

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif
constexpr int chains = 12;  // enough to hide the latency, and few enough to stay in registers
constexpr int steps = 20'000'000;

struct Register {
  float value [[gnu::vector_size(lanes * sizeof(float))]];
};

void multiply_and_add(float factor) {
  std::array<Register, chains> sums{};
  for (int i = 0; i < chains; ++i) sums[i].value += static_cast<float>(i);
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
    for (Register& sum : sums) sum.value = sum.value * factor + factor;
  }
  float total = 0;
  for (const Register& sum : sums) total += sum.value[0];
  if (total < 0) std::abort();  // never, but the compiler cannot know
}

}  // namespace

int main(int, char** argv) {
  const int cores = std::atoi(argv[1]);
  const auto started = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> threads(cores);
    for (auto& thread : threads) thread = std::jthread(multiply_and_add, 0.5F / cores);
  }
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - started;
  std::printf("%.1f\n", 2.0 * lanes * chains * steps * cores / time.count());
}
