// Ctrl-C as a request to stop, so that a command can finish the file that it is writing.
#pragma once

namespace ebbscale::client {

// From now on SIGINT, SIGTERM and SIGHUP only make interrupted() true; a later one ends the
// process. A closed pipe or a file size limit fails the write instead of raising a signal.
void catch_interrupts();

bool interrupted();

}  // namespace ebbscale::client
