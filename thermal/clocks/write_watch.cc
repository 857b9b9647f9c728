#include "thermal/clocks/write_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

namespace ebbscale::thermal {

WriteWatch::WriteWatch(const std::filesystem::path& file)
    : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  inotify_add_watch(events_, file.c_str(), IN_MODIFY);
}

WriteWatch::~WriteWatch() {
  if (events_ >= 0) close(events_);
}

bool WriteWatch::take_writes() const {
  bool written = false;
  // A watch on a file, unlike one on a folder, gives events that have no name after them.
  for (inotify_event event{}; read(events_, &event, sizeof event) > 0;) {
    written = written || (event.mask & IN_MODIFY) != 0;
  }
  return written;
}

}  // namespace ebbscale::thermal
