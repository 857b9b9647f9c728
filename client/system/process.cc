#include "client/system/process.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "client/system/child.h"
#include "client/system/interrupt.h"
#include "client/system/scratch.h"

namespace ebbscale::client {
namespace {

// A phone can print without end.
constexpr std::size_t longest_line = 1 << 13;
constexpr std::size_t most_lines = 1 << 10;

class LineReader {
 public:
  LineReader(proto::Descriptor pipe, std::function<void(std::string_view)> take)
      : pipe_(std::move(pipe)), take_(std::move(take)) {}

  // Whether anything came within that time.
  bool read_some(int wait_ms) {
    pollfd request{.fd = pipe_.get(), .events = POLLIN};
    if (poll(&request, 1, pipe_ ? wait_ms : 1) <= 0) return false;
    std::array<char, 4096> buffer;
    const ssize_t size = read(pipe_.get(), buffer.data(), buffer.size());
    if (size <= 0) pipe_ = proto::Descriptor();
    for (const char c : std::string_view(buffer.data(), std::max<ssize_t>(size, 0))) {
      if (c != '\n' && c != '\r') line_ += c;
      if (c == '\n' || line_.size() == longest_line) end_line();
    }
    return size > 0;
  }

  void end_line() {
    if (!line_.empty()) take_(std::exchange(line_, {}));
  }

 private:
  proto::Descriptor pipe_;
  std::function<void(std::string_view)> take_;
  std::string line_;
};

}  // namespace

Outcome run_program(const Invocation& invocation) {
  const MemoryFile input(invocation.input);
  const MemoryFile errors;
  Pipe output;
  Outcome outcome;
  LineReader reader(std::move(output.reader), [&](std::string_view line) {
    if (invocation.take_line) return invocation.take_line(line);
    if (outcome.output.size() < most_lines) outcome.output.emplace_back(line);
  });
  Child child({.words = invocation.words,
               .settings = invocation.settings,
               .streams = {input.fd(), output.writer.get(), errors.fd()},
               .own_session = true});
  output.writer = proto::Descriptor();

  const auto deadline = std::chrono::steady_clock::now() + invocation.patience;
  while (reader.read_some(20) || !child.ended()) {
    if (invocation.interruptible) check_interrupt();
    outcome.timed_out = std::chrono::steady_clock::now() > deadline;
    if (outcome.timed_out) return outcome;
  }
  while (reader.read_some(0)) continue;
  reader.end_line();
  if (const int status = child.wait_status(); WIFEXITED(status))
    outcome.status = WEXITSTATUS(status);
  outcome.complaint = errors.last_line();
  if (outcome.complaint.empty() && !outcome.output.empty())
    outcome.complaint = outcome.output.back();
  return outcome;
}

}  // namespace ebbscale::client
