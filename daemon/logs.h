// Where the daemon's log goes: to stderr, and on Android to logcat too, since init gives a service
// /dev/null for stderr.
#pragma once

namespace ebbscale::daemon {

void start_logging();

// For the error that ends the program, whatever the log level.
void log_fatal(const char* message);

}  // namespace ebbscale::daemon
