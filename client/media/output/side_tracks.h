#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/media/input/source.h"
#include "client/media/output/track_converter.h"

namespace ebbscale::client {

// Everything in the input besides its video: sound, subtitles, chapters, attachments, cover art
// and tags. Each is copied if the container takes it, else converted, else left out.
class SideTracks {
 public:
  // Adds a line to `notes` for each thing that is not copied as it is.
  SideTracks(const Source& source, Muxer& muxer, bool text_as_ass, std::vector<std::string>& notes);

  // Call once the muxer has begun.
  void write_covers();
  void write(AVPacket& packet);
  void flush();

 private:
  // Each returns whether the container took it.
  bool add_track(const AVStream& from, std::vector<std::string>& notes);
  bool add_cover(const AVStream& from);
  bool add_attachment(const AVStream& from);
  bool add_chapters(const Source& source);

  Muxer& muxer_;
  bool text_as_ass_;
  std::map<int, std::unique_ptr<Track>> tracks_;  // by the input's stream index
  std::vector<std::pair<std::unique_ptr<Track>, Packet>> covers_;
};

}  // namespace ebbscale::client
