// Sound and subtitles in a codec that the output's container cannot hold.
#pragma once

#include <memory>

#include "client/media/output/muxer.h"

namespace ebbscale::client {

// Carries one track's packets to a stream that it has added to the output.
class Track {
 public:
  virtual ~Track() = default;

  virtual void write(AVPacket& packet) = 0;
  virtual void flush() {}
  AVStream& stream() const { return stream_; }

 protected:
  Track(Muxer& muxer, AVRational time_base) : muxer_(muxer), stream_(muxer.add_stream(time_base)) {}

  Muxer& muxer_;
  AVStream& stream_;
};

// Null if the container takes nothing that the track can be turned into.
std::unique_ptr<Track> make_converter(const AVStream& from, Muxer& muxer);

// Whether it is a subtitle codec that holds words, and not pictures.
bool is_text(AVCodecID codec);

}  // namespace ebbscale::client
