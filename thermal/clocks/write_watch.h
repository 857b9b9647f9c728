// Notices a write to a sysfs file, even of the value that the file already shows.
#pragma once

#include <filesystem>
#include <utility>

namespace ebbscale::thermal {

class WriteWatch {
 public:
  // Where the kernel refuses the watch, no write is noticed.
  explicit WriteWatch(const std::filesystem::path& file);
  WriteWatch(WriteWatch&& other) noexcept : events_(std::exchange(other.events_, -1)) {}
  ~WriteWatch();

  // Whether anyone, this process included, has written since the last call.
  bool take_writes() const;

 private:
  int events_;
};

}  // namespace ebbscale::thermal
