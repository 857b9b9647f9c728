// The commands that send pictures through the daemon.
#pragma once

#include "client/command_line/shared.h"
#include "client/commands/eval.h"
#include "client/commands/play.h"
#include "client/commands/upscale.h"

namespace ebbscale::client {

inline void add_stream_options(CLI::App& command, StreamOptions& options) {
  add_model(command, options.model);
  command.add_option("--exit", options.exit, "Pin an exit; 1 is the cheapest")
      ->check(CLI::Range(1, 256).description(""))
      ->type_name("N");
  command.add_option("--start", options.start, "Begin at this time: 90, 2.5 or 1:30")
      ->type_name("T");
  command.add_option("--duration", options.duration, "Stop after this much video")->type_name("T");
  command.add_option("--transport", options.transport, "How pixels travel: auto, bytes or packed")
      ->check(CLI::IsMember({"auto", "bytes", "packed"}).description(""))
      ->type_name("HOW");
}

inline void add_upscale(CLI::App& app, SharedOptions& shared) {
  const auto options = std::make_shared<UpscaleOptions>();
  CLI::App& command =
      add_command(app, shared, "upscale", "Double the size of a video or a picture",
                  "  ebbscale upscale holiday.mp4 holiday-2x.mp4\n"
                  "  ebbscale upscale film.mkv sample.mkv --start 12:00 --duration 10\n"
                  "  ffmpeg -i film.mkv -f yuv4mpegpipe - | ebbscale upscale - - | mpv -");
  command.add_option("IN", options->input, "A video or a picture; - is Y4M on stdin")
      ->required()
      ->type_name("");
  add_stream_options(command, options->stream);
  command.add_option("OUT", options->output, "Its extension sets the format; - is Y4M on stdout")
      ->required()
      ->type_name("");
  command.add_flag("--live", options->stream.live,
                   "Go at the video's own rate, and keep up with it");
  command
      .add_option("--deadline-ms", options->stream.deadline_ms, "The time that each frame may take")
      ->type_name("MS");
  command.add_option("--codec", options->codec, "h264, hevc, vp9, av1, ffv1, or any libav encoder")
      ->type_name("NAME");
  command.add_option("--crf", options->crf, "Quality: lower is better and larger (default 18)")
      ->check(CLI::Range(0.0, 63.0).description(""))
      ->type_name("N");
  command.add_flag("-y", options->overwrite, "Replace OUT if it exists");
  command.callback([&shared, options] { run_upscale(shared, *options); });
}

inline void add_play(CLI::App& app, SharedOptions& shared) {
  const auto options = std::make_shared<PlayOptions>();
  CLI::App& command =
      add_command(app, shared, "play", "Watch videos at twice their size, in mpv",
                  "  ebbscale play holiday.mp4        (the key c flips to the original and back)\n"
                  "  ebbscale play season-1/*.mkv\n"
                  "  ebbscale play https://example.com/film.m3u8\n"
                  "  ebbscale play film.mkv --start 12:00 --player-option=--fullscreen");
  command
      .add_option("IN", options->inputs, "Videos, URLs, playlists or folders; - is Y4M on stdin")
      ->required()
      ->type_name("");
  add_stream_options(command, options->stream);
  command
      .add_option("--player", options->player.program,
                  "mpv, mpv-android, ffplay, or another that takes - for stdin")
      ->type_name("PROGRAM");
  command
      .add_option("--player-option", options->player.options,
                  "One word for the player; may be repeated")
      ->allow_extra_args(false)
      ->type_name("WORD");
  command.callback([&shared, options] { run_play(shared, *options); });
}

inline void add_eval(CLI::App& app, SharedOptions& shared) {
  const auto options = std::make_shared<EvalOptions>();
  CLI::App& command =
      add_command(app, shared, "eval", "Score each exit of a model on clips or pictures",
                  "  ebbscale eval holiday.mp4 --crf 23\n"
                  "  ebbscale eval clips --crf 28 --frames 120 --json\n"
                  "  ebbscale eval ~/Pictures --model clean\n"
                  "  ebbscale eval Set5 --model mine.onnx --json");
  command
      .add_option("IN", options->input,
                  "A clip or a picture, a folder of either, or HR/ and LRx2/ pairs")
      ->required()
      ->type_name("");
  add_model(command, options->model);
  command
      .add_option("--crf", options->crf, "Compress the halved clip by x264 (default 0, lossless)")
      ->type_name("N");
  command
      .add_option("--frames", options->frames,
                  "Score this many from each clip's start (default 48)")
      ->type_name("N");
  command.callback([&shared, options] { run_eval(shared, *options); });
}

inline void add_video_commands(CLI::App& app, SharedOptions& shared) {
  add_upscale(app, shared);
  add_play(app, shared);
  add_eval(app, shared);
}

}  // namespace ebbscale::client
