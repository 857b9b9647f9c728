#pragma once

#include <string>
#include <vector>

#include "client/media/output/side_tracks.h"
#include "client/media/output/video_encoder.h"
#include "client/system/output_file.h"

namespace ebbscale::client {

// The whole output: the upscaled video, and all that came with it.
class Sink {
 public:
  // Makes every choice, and so meets every refusal, without writing anything.
  Sink(Source& source, const std::string& path, OutputFile& file, const EncoderChoice& choice);

  // What the user should know of those choices before the work starts.
  const std::vector<std::string>& notes() const { return notes_; }
  const VideoEncoder& video() const { return video_; }

  void begin();
  void write(Frame frame) { video_.write(std::move(frame)); }
  void write(const Packet& packet) { side_tracks_.write(*packet); }
  // Completes the file and gives it the user's name.
  void finish();
  // After a failure: completes the file as far as it goes, and returns the name that it is left
  // under. Empty if there is nothing to keep.
  std::string salvage();

 private:
  void note_losses(const Source& source);

  OutputFile& file_;
  std::vector<std::string> notes_;
  Muxer muxer_;
  VideoEncoder video_;
  SideTracks side_tracks_;
};

}  // namespace ebbscale::client
