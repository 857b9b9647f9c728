// Measures launch overhead with stand-in kernels whose generation and execution times can be set.
// It has a queue of its own, so no frame ever queues behind it.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "kernels/network/kernel.h"

namespace ebbscale::kernels {

using Microseconds = std::chrono::duration<double, std::micro>;

class LaunchProbe {
 public:
  explicit LaunchProbe(ProgramCache& programs);

  struct Series {
    int kernels = 1;
    int count = 1;              // between two flushes
    Microseconds generation{};  // the host spins until each kernel has taken it this long
    int steps = 1;              // of each kernel's loop
  };

  struct Result {
    Microseconds overhead;  // first enqueue to last completion, less the summed execution
    Microseconds generation, execution;  // a kernel's median, as they turned out
  };

  // Nothing if `abandon`, which is asked before each kernel and at the end, says yes.
  std::optional<Result> measure(const Series& series, const std::function<bool()>& abandon) const;

 private:
  QueueHandle queue_;
  Kernel loop_;
  MemoryHandle result_;
};

}  // namespace ebbscale::kernels
