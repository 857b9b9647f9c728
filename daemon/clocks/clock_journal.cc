#include "daemon/clocks/clock_journal.h"

#include <fcntl.h>
#include <sys/file.h>

#include <sstream>
#include <vector>

#include "kernels/system/stamped_file.h"
#include "thermal/sysfs.h"

namespace ebbscale::daemon {
namespace {

// A line is CAP FLOOR DEVICE. From format 2, a floor that was left alone is a dash.
constexpr int format = 2;

// A reboot resets the clocks, so a journal holds only for the boot that wrote it.
std::string stamp_of(int version) {
  return "clock journal " + std::to_string(version) + '\n' +
         thermal::read_line("/proc/sys/kernel/random/boot_id").value_or("");
}

}  // namespace

proto::Descriptor claim_clock(const thermal::ClockDevice& device) {
  proto::Descriptor folder(open(device.folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder && flock(folder.get(), LOCK_EX | LOCK_NB) == 0) return folder;
  return proto::Descriptor();
}

ClockJournal::ClockJournal(const std::filesystem::path& state_dir, std::filesystem::path sysfs_root)
    : sysfs_root_(std::move(sysfs_root)),
      file_(state_dir /
            ("clocks-" + kernels::digest(weakly_canonical(sysfs_root_).string()) + ".journal")) {}

bool ClockJournal::write(const Originals& originals) const {
  if (originals.empty()) {
    std::error_code error;
    std::filesystem::remove(file_, error);
    return !error;
  }
  std::ostringstream text;
  for (const auto& [name, limits] : originals) {
    text << limits.cap << ' ' << (limits.floor ? std::to_string(*limits.floor) : "-") << ' ' << name
         << '\n';
  }
  return kernels::write_stamped(file_, stamp_of(format), text.view());
}

ClockJournal::Originals ClockJournal::read() const {
  const std::string first_line = thermal::read_line(file_).value_or("");
  const int version = first_line.find(kernels::digest(stamp_of(1))) != first_line.npos ? 1 : format;
  std::istringstream text(kernels::read_stamped(file_, stamp_of(version)).value_or(""));
  Originals originals;
  std::int64_t cap = 0;
  for (std::string word, name; std::getline(text >> cap >> word >> std::ws, name);) {
    std::int64_t floor = 0;
    originals[name] = {cap,
                       std::istringstream(word) >> floor ? std::optional(floor) : std::nullopt};
  }
  return originals;
}

// The journal names devices and not files, so that whatever it holds, only clocks are written.
std::optional<int> ClockJournal::recover() const {
  const Originals originals = read();
  if (originals.empty()) return 0;
  auto devices = thermal::ClockDevice::find_all(sysfs_root_);
  std::erase_if(devices, [&](const auto& device) { return !originals.contains(device.name()); });
  std::vector<proto::Descriptor> claims;
  for (const auto& device : devices) {
    if (!claims.emplace_back(claim_clock(device))) return std::nullopt;
  }
  for (const auto& device : devices) {
    auto original = originals.at(device.name());
    if (const auto now = device.read(); now && device.crossed(*now)) original.cap = now->cap;
    device.restore(original);
  }
  write({});
  return static_cast<int>(devices.size());
}

}  // namespace ebbscale::daemon
