#include "client/commands/watch.h"

#include <cerrno>
#include <system_error>

#include "client/commands/readings_json.h"
#include "client/rpc/find_daemon.h"
#include "client/system/interrupt.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

Json traces_of(const v1::Sample& sample) {
  Json traces = Json::array();
  for (const v1::FrameTrace& frame : sample.traces()) {
    Json milestones = Json::array();
    for (const v1::Milestone& milestone : frame.milestones()) {
      milestones.push_back(
          {{"elapsed_ms", milestone.elapsed_ms()},
           {"delay", milestone.delay()},
           {"gpu_mhz", value_or_null(milestone.has_gpu_mhz(), milestone.gpu_mhz())},
           {"exit", milestone.exit()}});
    }
    traces.push_back({{"end_s", frame.end_s()},
                      {"gpu_ms", frame.gpu_ms()},
                      {"exit", frame.exit()},
                      {"late", frame.late()},
                      {"gpu_mhz", value_or_null(frame.has_gpu_mhz(), frame.gpu_mhz())},
                      {"milestones", milestones}});
  }
  return traces;
}

// Returns whether more lines are wanted.
bool print_line(const v1::Sample& sample) {
  Json object{{"time_s", sample.time_s()},
              {"exit", sample.exit()},
              {"exit_reason", sample.exit_reason()},
              {"frames", sample.frames()},
              {"late_frames", sample.late_frames()},
              {"mean_exit", value_or_null(sample.has_mean_exit(), sample.mean_exit())}};
  add_readings(sample, object);
  object["mean_gpu_mhz"] = value_or_null(sample.has_mean_gpu_mhz(), sample.mean_gpu_mhz());
  object["traces"] = traces_of(sample);
  print_json(object);
  if (std::fflush(stdout) == 0) return !interrupted();
  if (errno == EPIPE) return false;
  throw std::system_error(errno, std::generic_category(), "cannot write to stdout");
}

}  // namespace

void run_watch(const SharedOptions& shared, const WatchOptions& options) {
  catch_interrupts();
  const Connection connection = find_daemon(shared.daemon);
  say("using " + connection.description());
  if (!options.history) return connection.watch(print_line);
  const v1::History history = connection.history();
  for (const v1::Sample& sample : history.samples()) {
    if (!print_line(sample)) break;
  }
}

}  // namespace ebbscale::client
