#include "client/commands/upscale.h"

#include <fmt/format.h>

#include "client/commands/upscaling.h"
#include "client/system/interrupt.h"
#include "client/terminal/messages.h"
#include "proto/limits.h"

namespace ebbscale::client {

void run_upscale(const SharedOptions& shared, const UpscaleOptions& options) {
  if (shared.json && options.output == "-") {
    throw std::invalid_argument("--json and the video cannot both go to stdout; name a file");
  }
  if (const auto ms = options.stream.deadline_ms; ms && !proto::deadline_allowed(*ms)) {
    throw std::invalid_argument("--deadline-ms must be from 0.01 to 3600000");
  }
  catch_interrupts();

  OutputFile file(options.output, options.input, options.overwrite);
  Upscaling upscaling(options.stream, shared.daemon);
  Source source(options.input, upscaling.source_options());
  Sink sink(source, options.output, file, {options.codec, options.crf});
  const v1::StreamSettings settings = upscaling.begin(source, sink);
  try {
    upscaling.stream(source, settings, sink);
    upscaling.finish(sink);
  } catch (const OutputClosed&) {
    return;
  } catch (const std::exception& error) {
    const std::string kept = sink.salvage();
    if (kept.empty()) throw;
    throw std::runtime_error(fmt::format("{}; kept the first {} in '{}'", error.what(),
                                         count_text(sink.video().frames_written(), "frame"), kept));
  }

  upscaling.say_summary("wrote " + file.name());
  if (shared.json) {
    Json result{{"output", options.output}, {"encoder", sink.video().codec().codec->name}};
    result.update(upscaling.summary());
    print_json(result);
  }
  if (const std::string& damage = upscaling.damage(); !damage.empty()) {
    throw std::runtime_error(fmt::format("{}; {} has what could be read", damage, file.name()));
  }
}

}  // namespace ebbscale::client
