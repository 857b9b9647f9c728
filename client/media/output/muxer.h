#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "client/media/libav.h"
#include "client/system/output_file.h"

namespace ebbscale::client {

// Whatever was reading the output has gone, which is how a player says that it has seen enough.
struct OutputClosed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Writes packets to the container that the output's name asks for.
class Muxer {
 public:
  Muxer(const std::string& path, OutputFile& file);

  AVFormatContext& container() const { return *container_; }
  // Whether libav's name for the container is in a comma-separated list.
  bool is(const char* names) const { return among(container_->oformat->name, names); }
  bool single_picture() const { return is("image2pipe"); }
  // Whether it has a tag for the way up. In any other the pixels are turned.
  bool keeps_rotation() const { return is("mp4,mov,ipod"); }
  bool to_player() const { return file_.to_player(); }
  // Whether what has been written cannot be gone back to.
  bool streamed() const { return file_.direct(); }
  // Whether this is one of the parts that a seeking player joins.
  bool in_parts() const { return file_.writer() != nullptr; }
  // The codec that the name stands for, such as PNG for .png and VP9 for .webm.
  AVCodecID usual_video_codec() const { return usual_video_codec_; }
  // Whether a track of this kind can be written here and read back.
  bool takes(const AVCodecParameters& track) const;

  AVStream& add_stream(AVRational time_base);
  // Opens `encoder` for this container, and describes it in `stream`.
  void open_encoder(AVCodecContext& encoder, Options& options, AVStream& stream) const;

  void begin();
  void write(AVPacket& packet, AVRational time_base, AVStream& stream);
  // Writes the index and closes the file. Does nothing the second time.
  void end();

 private:
  struct Close {
    void operator()(AVFormatContext* container) const;
  };

  void check_written(int code) const;

  OutputFile& file_;
  std::unique_ptr<AVFormatContext, Close> container_;
  AVCodecID usual_video_codec_ = AV_CODEC_ID_NONE;
  std::vector<std::int64_t> last_dts_;
  std::optional<double> waiting_since_s_;  // for a packet of the video, which is the first stream
  std::int64_t promised_bytes_ = 0;
  bool full_ = false;
  bool open_ = false;
};

}  // namespace ebbscale::client
