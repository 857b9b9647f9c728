#include "daemon/logs.h"

#include <dlfcn.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "kernels/system/platform.h"

namespace ebbscale::daemon {
namespace {

constexpr const char* name = "ebbscaled";

// spdlog has a sink for this, but it compiles only with the NDK.
void to_logcat(spdlog::level::level_enum level, const char* text) {
  using Write = int (*)(int priority, const char* tag, const char* text);
  static void* const library = kernels::on_android() ? dlopen("liblog.so", RTLD_NOW) : nullptr;
  static const auto write =
      reinterpret_cast<Write>(library ? dlsym(library, "__android_log_write") : nullptr);
  // Android has the same six levels, but counts from 2.
  if (write != nullptr) write(2 + level, name, text);
}

class LogcatSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    to_logcat(message.level, std::string(message.payload.data(), message.payload.size()).c_str());
  }
  void flush_() override {}
};

}  // namespace

void start_logging() {
  setenv("GRPC_VERBOSITY", "ERROR", 0);  // newer gRPCs would log each client that leaves
  const auto logger = spdlog::stderr_color_mt(name);
  logger->set_pattern("%Y-%m-%d %T.%e %^%l%$: %v");
  logger->sinks().push_back(std::make_shared<LogcatSink>());
  spdlog::set_default_logger(logger);
}

void log_fatal(const char* message) {
  std::fprintf(stderr, "%s: %s\n", name, message);
  to_logcat(spdlog::level::err, message);
}

}  // namespace ebbscale::daemon
