// Ctrl-C as a request to stop, so that a command can finish the file that it is writing.
#pragma once

#include <stdexcept>

namespace ebbscale::client {

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

// From now on SIGINT, SIGTERM and SIGHUP only make interrupted() true; a later one ends the
// process. A closed pipe or a file size limit fails the write instead of raising a signal.
void catch_interrupts();

// Whether the process has been continued after a stop, such as Ctrl-Z, since the last call.
bool was_stopped();

bool interrupted();
// Throws Interrupted if it has been.
void check_interrupt();

}  // namespace ebbscale::client
