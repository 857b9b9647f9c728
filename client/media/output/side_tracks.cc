#include "client/media/output/side_tracks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

extern "C" {
#include <libavutil/intreadwrite.h>
}

namespace ebbscale::client {
namespace {

// AAC in a transport stream describes itself in each packet. Matroska wants that in its header,
// as an AudioSpecificConfig, and libav can only go back and put it there in a file.
void describe_aac(AVCodecParameters& track) {
  constexpr std::array rates{96000, 88200, 64000, 48000, 44100, 32000, 24000,
                             22050, 16000, 12000, 11025, 8000,  7350};
  // HE-AAC is AAC-LC at half the rate, and its second version is mono too.
  const bool stereo_from_mono = track.profile == AV_PROFILE_AAC_HE_V2;
  const bool half_rate = stereo_from_mono || track.profile == AV_PROFILE_AAC_HE;
  const int object_type = 1 + (half_rate || track.profile < 0 ? AV_PROFILE_AAC_LOW : track.profile);
  const auto rate = std::ranges::find(rates, track.sample_rate >> half_rate) - rates.begin();
  const int channels = stereo_from_mono ? 1 : std::min(track.ch_layout.nb_channels, 7);
  track.extradata_size = 2;
  track.extradata = static_cast<std::uint8_t*>(
      allocated(av_mallocz(track.extradata_size + AV_INPUT_BUFFER_PADDING_SIZE)));
  AV_WB16(track.extradata, object_type << 11 | rate << 7 | channels << 3);
}

class CopiedTrack : public Track {
 public:
  CopiedTrack(const AVStream& from, Muxer& muxer)
      : Track(muxer, from.time_base), time_base_(from.time_base) {
    check(avcodec_parameters_copy(stream_.codecpar, from.codecpar), "cannot copy a track");
    stream_.codecpar->codec_tag = 0;  // each container has its own
    if (muxer.streamed() && muxer.is("matroska") && from.codecpar->codec_id == AV_CODEC_ID_AAC &&
        from.codecpar->extradata_size == 0) {
      describe_aac(*stream_.codecpar);
    }
    for (const AVPacketSideData& data : side_data_of(from)) attach(stream_, data);
  }

  void write(AVPacket& packet) override { muxer_.write(packet, time_base_, stream_); }

 private:
  AVRational time_base_;
};

void copy_labels(const AVStream& from, AVStream& to) {
  av_dict_copy(&to.metadata, from.metadata, 0);
  to.disposition = from.disposition;
}

// MP4 keeps chapters and the timecode in tracks, which libav reads into other fields and writes
// again from those.
bool is_rebuilt(const AVStream& stream) {
  const std::uint32_t kind = stream.codecpar->codec_tag;
  return stream.codecpar->codec_type == AVMEDIA_TYPE_DATA &&
         (kind == MKTAG('t', 'e', 'x', 't') || kind == MKTAG('t', 'm', 'c', 'd'));
}

// "audio track 2 (flac, kor)".
std::string describe(const AVStream& stream) {
  const char* type = av_get_media_type_string(stream.codecpar->codec_type);
  const AVCodecID codec = stream.codecpar->codec_id;
  std::string details = codec == AV_CODEC_ID_NONE ? "" : avcodec_get_name(codec);
  for (const char* key : {"language", "filename"}) {
    const std::string value = tag(stream.metadata, key);
    if (!value.empty() && value != "und") details += (details.empty() ? "" : ", ") + value;
  }
  if (!details.empty()) details = " (" + details + ")";
  if (is_cover(stream)) return "cover art" + details;
  return fmt::format("{} track {}{}", type ? type : "unknown", stream.index, details);
}

}  // namespace

SideTracks::SideTracks(const Source& source, Muxer& muxer, bool text_as_ass,
                       std::vector<std::string>& notes)
    : muxer_(muxer), text_as_ass_(text_as_ass) {
  const AVFormatContext& input = source.input().container();
  av_dict_copy(&muxer.container().metadata, input.metadata, 0);
  for (const char* stale : {"major_brand", "minor_version", "compatible_brands"}) {
    av_dict_set(&muxer.container().metadata, stale, nullptr, 0);
  }

  std::vector<const AVStream*> streams(input.streams, input.streams + input.nb_streams);
  // Matroska's muxer numbers its tracks on the assumption that attachments come last.
  const auto attached = [](const AVStream* stream) {
    return is_cover(*stream) || stream->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT;
  };
  std::ranges::stable_sort(streams, {}, attached);
  for (const AVStream* stream : streams) {
    if (stream == &source.input().video() || is_rebuilt(*stream) ||
        stream->discard == AVDISCARD_ALL) {
      continue;
    }
    const bool kept = is_cover(*stream)  ? add_cover(*stream)
                      : attached(stream) ? add_attachment(*stream)
                                         : add_track(*stream, notes);
    if (!kept) notes.push_back("leaving out " + describe(*stream) + ": the output cannot hold it");
  }
  if (input.nb_chapters > 0 && !add_chapters(source)) {
    notes.emplace_back("leaving out the chapters: the output cannot hold them");
  }
}

bool SideTracks::add_track(const AVStream& from, std::vector<std::string>& notes) {
  const AVCodecParameters& kind = *from.codecpar;
  // A broadcast announces tracks that never carry anything.
  const bool sound = kind.codec_type == AVMEDIA_TYPE_AUDIO && kind.sample_rate > 0 &&
                     kind.ch_layout.nb_channels > 0;
  const bool video_only = muxer_.container().oformat->audio_codec == AV_CODEC_ID_NONE;
  if (video_only) return false;

  std::unique_ptr<Track> track;
  if (kind.codec_type == AVMEDIA_TYPE_VIDEO) {
    if (!muxer_.takes(kind)) return false;
    notes.push_back("copying " + describe(from) + " at its own size: only one video is upscaled");
    track = std::make_unique<CopiedTrack>(from, muxer_);
  } else if (!sound && kind.codec_type != AVMEDIA_TYPE_SUBTITLE) {
    return false;
  } else if (text_as_ass_ && is_text(kind.codec_id) && kind.codec_id != AV_CODEC_ID_ASS) {
    track = make_converter(from, muxer_);
    if (!track) return false;
  } else if (muxer_.takes(kind)) {
    track = std::make_unique<CopiedTrack>(from, muxer_);
  } else {
    track = make_converter(from, muxer_);
    if (!track) return false;
    notes.push_back(fmt::format("converting {} to {}: the output cannot hold it as it is",
                                describe(from),
                                avcodec_get_name(track->stream().codecpar->codec_id)));
  }
  copy_labels(from, track->stream());
  tracks_[from.index] = std::move(track);
  return true;
}

bool SideTracks::add_cover(const AVStream& from) {
  const AVPacket& picture = from.attached_pic;
  const AVCodecDescriptor* kind = avcodec_descriptor_get(from.codecpar->codec_id);
  if (!kind || !kind->mime_types || picture.size == 0) return false;
  if (muxer_.is("mp4,ipod") && among(kind->name, "mjpeg,png,bmp")) {
    auto track = std::make_unique<CopiedTrack>(from, muxer_);
    copy_labels(from, track->stream());
    covers_.emplace_back(std::move(track), clone(picture));
    return true;
  }
  if (!muxer_.is("matroska")) return false;
  // Matroska keeps a cover as an attached file; libav would write it as a second video.
  AVStream& stream = muxer_.add_stream(from.time_base);
  stream.codecpar->codec_type = AVMEDIA_TYPE_ATTACHMENT;
  stream.codecpar->extradata = static_cast<std::uint8_t*>(
      allocated(av_mallocz(picture.size + AV_INPUT_BUFFER_PADDING_SIZE)));
  stream.codecpar->extradata_size = picture.size;
  std::copy_n(picture.data, picture.size, stream.codecpar->extradata);
  const std::string name = fmt::format("cover.{}", among(kind->name, "mjpeg") ? "jpg" : kind->name);
  av_dict_set(&stream.metadata, "filename", name.c_str(), 0);
  av_dict_set(&stream.metadata, "mimetype", kind->mime_types[0], 0);
  av_dict_copy(&stream.metadata, from.metadata, 0);
  return true;
}

bool SideTracks::add_attachment(const AVStream& from) {
  if (!muxer_.is("matroska")) return false;
  copy_labels(from, CopiedTrack(from, muxer_).stream());
  return true;
}

bool SideTracks::add_chapters(const Source& source) {
  if (!muxer_.is("matroska,webm,mp4,mov,ipod,nut,ogv,asf")) return false;
  const AVFormatContext& input = source.input().container();
  AVFormatContext& output = muxer_.container();
  output.chapters =
      static_cast<AVChapter**>(allocated(av_calloc(input.nb_chapters, sizeof(void*))));
  for (const AVChapter* from : std::span(input.chapters, input.nb_chapters)) {
    const auto time = [&](std::int64_t time_us) {
      return av_rescale_q(time_us, microseconds, from->time_base);
    };
    const std::int64_t origin = time(source.origin_us());
    const std::optional<std::int64_t> end_us = source.end_us();
    const std::int64_t last = end_us ? time(*end_us) : INT64_MAX;
    if ((origin > 0 && from->end <= origin) || from->start >= last) continue;
    auto* chapter = static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
    output.chapters[output.nb_chapters++] = chapter;
    *chapter = {.id = from->id,
                .time_base = from->time_base,
                .start = std::max(from->start, origin) - origin,
                .end = std::min(from->end, last) - origin};
    av_dict_copy(&chapter->metadata, from->metadata, 0);
  }
  return true;
}

void SideTracks::write_covers() {
  for (const auto& [track, picture] : covers_) {
    picture->pts = picture->dts = 0;
    track->write(*picture);
  }
}

void SideTracks::write(AVPacket& packet) {
  // An MP4 that was trimmed without encoding still holds what was cut, and hides it. Other
  // containers would play it, so they get only the little that a decoder needs to settle.
  constexpr double settling_s = 0.1;
  const bool cut_away = (packet.flags & AV_PKT_FLAG_DISCARD) &&
                        (packet.pts + packet.duration) * av_q2d(packet.time_base) < -settling_s;
  if (cut_away && !muxer_.is("mp4,mov,ipod")) return;
  const auto found = tracks_.find(packet.stream_index);
  if (found != tracks_.end()) found->second->write(packet);
}

void SideTracks::flush() {
  for (const auto& [index, track] : tracks_) track->flush();
}

}  // namespace ebbscale::client
