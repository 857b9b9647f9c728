#include "client/media/output/sink.h"

#include <fmt/format.h>

#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

// An encoder holds dozens of frames, which can take it many seconds.
constexpr const char* finishing = "finishing the file; please wait";

// An animated PNG is named as a still one is.
bool stays_animated(const Source& source, const std::string& path) {
  return source.input().video().codecpar->codec_id == AV_CODEC_ID_APNG &&
         av_match_ext(path.c_str(), "png");
}

}  // namespace

Sink::Sink(Source& source, const std::string& path, OutputFile& file, const EncoderChoice& choice)
    : file_(file),
      muxer_(stays_animated(source, path) ? "output.apng" : path, file),
      video_(source, choice, muxer_),
      side_tracks_(source, muxer_, choice.text_as_ass, notes_) {
  if (muxer_.in_parts() && source.input().seekable())
    muxer_.container().duration = source.last_us();
  if (muxer_.single_picture() && !source.single_frame()) {
    throw std::invalid_argument(
        fmt::format("{} holds one picture, and {} has more than one frame; write a video such as "
                    ".mp4, or choose one frame with --start and --duration",
                    file.name(), source.input().name()));
  }
  note_losses(source);
}

void Sink::note_losses(const Source& source) {
  const VideoInfo& video = source.video();
  if (!video_.format().alpha() && video.transparent) {
    notes_.emplace_back("leaving out the transparency: the output cannot hold it");
  }
  if (video_.format().depth() < video.stored.depth() && video.stored.depth() > 8) {
    notes_.push_back(fmt::format("reducing {} bits to {}: the {} encoder takes no more",
                                 video.stored.depth(), video_.format().depth(),
                                 video_.codec().codec->name));
  }
  if (muxer_.is("gif") && av_q2d(video.frame_rate) > fastest_gif_fps &&
      source.input().video().codecpar->codec_id != AV_CODEC_ID_GIF) {
    notes_.push_back(
        fmt::format("leaving out some frames: a GIF shows at most {} a second", fastest_gif_fps));
  }
  const std::string_view matrix = matrix_name(video_.format().matrix);
  const std::string_view guessed =
      matrix_name(assumed_matrix(video_.codec().width, video_.codec().height));
  if (muxer_.is("yuv4mpegpipe") && video_.format().matrix != AVCOL_SPC_UNSPECIFIED &&
      !video_.format().grey() && matrix != guessed) {
    notes_.push_back(
        fmt::format("Y4M has no tag for the matrix, and players take this size for {}; tell its "
                    "reader that it is {}",
                    guessed, matrix));
  }
}

void Sink::begin() {
  muxer_.begin();
  side_tracks_.write_covers();
}

void Sink::finish() {
  if (!file_.to_player()) say_meanwhile(finishing);
  video_.flush();
  side_tracks_.flush();
  muxer_.end();
  file_.publish();
}

std::string Sink::salvage() {
  if (file_.direct()) return "";
  say_meanwhile(finishing);
  // The user hears of the first failure. These may meet it again, and each is still worth trying.
  const auto attempt = [](const auto& step) {
    try {
      step();
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  };
  attempt([&] { video_.flush(); });
  attempt([&] { side_tracks_.flush(); });
  const bool playable = attempt([&] { muxer_.end(); }) || !muxer_.is("mp4,mov,ipod");
  return playable && video_.frames_written() > 0 ? file_.keep() : "";
}

}  // namespace ebbscale::client
