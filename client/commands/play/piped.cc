#include "client/commands/play/piped.h"

#include "client/system/interrupt.h"

namespace ebbscale::client {
namespace {

std::vector<std::string> command_line(const PlayerChoice& choice, const std::string& title,
                                      bool still) {
  std::vector<std::string> words{choice.program};
  if (choice.is("mpv")) {
    // Frames come just in time, so a little is buffered first to ride out the uneven ones.
    words.insert(words.end(), {"--msg-level=all=error", "--input-terminal=no", "--cache=yes",
                               "--cache-pause-initial=yes", "--cache-pause-wait=0.3",
                               "--force-media-title=" + title});
    if (still) words.emplace_back("--keep-open=yes");
  } else if (choice.is("ffplay")) {
    words.insert(words.end(), {"-loglevel", "error", "-window_title", title});
    if (!still) words.emplace_back("-autoexit");
  }
  words.insert(words.end(), choice.options.begin(), choice.options.end());
  words.emplace_back("-");
  return words;
}

// Returns whether the viewer watched to the end.
bool play_one(const std::string& input, const PlayerChoice& choice, Upscaling& upscaling) {
  SourceOptions part = upscaling.source_options();
  part.for_player = true;
  Source source(input, part);
  Pipe pipe;
  Player player(
      command_line(choice, title_of(input), source.input().picture() && source.single_frame()),
      pipe.reader.get());
  pipe.reader = proto::Descriptor();
  OutputFile file(pipe.writer.get(), choice.program);
  Sink sink(source, "stream.mkv", file, {.codec = "rawvideo"});
  bool whole = true;
  try {
    upscaling.stream(source, upscaling.begin(source, sink), sink);
    upscaling.finish(sink);
  } catch (const OutputClosed&) {
    whole = false;  // the viewer has seen enough, unless the player's exit status says otherwise
  }
  pipe.writer = proto::Descriptor();
  if (const std::string failure = player.wait(); !failure.empty()) {
    throw std::runtime_error(failure);
  }
  return whole && !interrupted();
}

}  // namespace

std::string play_through_pipe(const std::vector<std::string>& inputs, const PlayerChoice& choice,
                              Upscaling& upscaling) {
  for (const std::string& input : inputs) {
    if (!play_one(input, choice, upscaling)) break;
  }
  return "";
}

}  // namespace ebbscale::client
