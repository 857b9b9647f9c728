#include "client/media/output/track_converter.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "client/media/filter.h"

namespace ebbscale::client {
namespace {

constexpr std::string_view failure = "cannot convert a track";

int sample_rate_for(const AVCodec& codec, int wanted) {
  const std::span rates = sample_rates_of(codec);
  return rates.empty() || std::ranges::count(rates, wanted) > 0 ? wanted : 48000;
}

AVCodecID sound_codec_for(const Muxer& muxer) {
  // What Matroska cannot hold is mostly a disc's PCM, which need lose nothing.
  if (muxer.is("matroska")) return AV_CODEC_ID_FLAC;
  return muxer.is("mpegts,3gp,3g2") ? AV_CODEC_ID_AAC : muxer.container().oformat->audio_codec;
}

class SoundConverter : public Track {
 public:
  SoundConverter(const AVStream& from, const AVCodec& codec, Muxer& muxer)
      : Track(muxer, {1, sample_rate_for(codec, from.codecpar->sample_rate)}),
        decoder_(open_decoder(from, failure)),
        encoder_(allocated(avcodec_alloc_context3(&codec))),
        filter_(stream_.time_base, [this](Frame frame) { encode(frame.get()); }) {
    // The MPEG audio codecs stop at stereo.
    const int most_channels = among(avcodec_get_name(codec.id), "aac,flac,opus,vorbis") ? 8 : 2;
    const int channels = std::min(decoder_->ch_layout.nb_channels, most_channels);
    av_channel_layout_default(&encoder_->ch_layout, channels);
    // libav's usual layouts for three and four channels are not those of Opus.
    if (channels == 3) av_channel_layout_from_string(&encoder_->ch_layout, "3.0");
    if (channels == 4) av_channel_layout_from_string(&encoder_->ch_layout, "quad");
    encoder_->time_base = stream_.time_base;
    encoder_->sample_rate = stream_.time_base.den;
    const bool deep = av_get_bytes_per_sample(decoder_->sample_fmt) > 2;
    encoder_->sample_fmt =
        codec.id == AV_CODEC_ID_FLAC && deep ? AV_SAMPLE_FMT_S32 : sample_formats_of(codec)[0];
    encoder_->bit_rate = std::min(96000, 4 * encoder_->sample_rate) * channels;
    Options options;
    muxer.open_encoder(*encoder_, options, stream_);

    std::array<char, 64> layout{};
    av_channel_layout_describe(&encoder_->ch_layout, layout.data(), layout.size());
    chain_ = fmt::format("aresample={}:async=1,aformat=sample_fmts={}:channel_layouts={}",
                         encoder_->sample_rate, av_get_sample_fmt_name(encoder_->sample_fmt),
                         layout.data());
    if (encoder_->frame_size) chain_ += fmt::format(",asetnsamples={}", encoder_->frame_size);
  }

  void write(AVPacket& packet) override { decode(&packet); }

  void flush() override {
    decode(nullptr);
    filter_.flush();
    encode(nullptr);
  }

 private:
  // A packet that does not decode becomes silence, as it would in a player.
  void decode(const AVPacket* packet) {
    avcodec_send_packet(decoder_.get(), packet);
    for (Frame frame = make_frame(); avcodec_receive_frame(decoder_.get(), frame.get()) >= 0;
         frame = make_frame()) {
      if (frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC) {
        av_channel_layout_default(&frame->ch_layout, frame->ch_layout.nb_channels);
      }
      frame->pts = av_rescale_q_rnd(frame->best_effort_timestamp, decoder_->pkt_timebase,
                                    encoder_->time_base, AV_ROUND_PASS_MINMAX);
      filter_.push(std::move(frame), chain_);
    }
  }

  void encode(const AVFrame* frame) {
    check(avcodec_send_frame(encoder_.get(), frame), failure);
    const Packet packet = make_packet();
    while (avcodec_receive_packet(encoder_.get(), packet.get()) >= 0) {
      // FLAC ends with an empty packet, which only brings a checksum for the header.
      if (packet->size > 0) muxer_.write(*packet, encoder_->time_base, stream_);
    }
  }

  Codec decoder_;
  Codec encoder_;
  Filter filter_;
  std::string chain_;
};

// A player shows only the first ASS line of each number. libav counts from zero after each seek,
// whereas these numbers are the same whenever the line is met.
void number_by_content(AVSubtitle& subtitle, std::int64_t pts) {
  for (AVSubtitleRect* line : std::span(subtitle.rects, subtitle.num_rects)) {
    const char* rest = line->ass ? std::strchr(line->ass, ',') : nullptr;
    if (!rest) continue;
    const int number = std::hash<std::string>()(fmt::format("{}{}", pts, rest)) % INT_MAX;
    av_free(std::exchange(line->ass, allocated(av_asprintf("%d%s", number, rest))));
  }
}

class SubtitleConverter : public Track {
 public:
  SubtitleConverter(const AVStream& from, const AVCodec& codec, Muxer& muxer)
      : Track(muxer, {1, 1000}),
        decoder_(open_decoder(from, failure)),
        encoder_(allocated(avcodec_alloc_context3(&codec))) {
    // Otherwise libav drops each line that is not UTF-8. This way it keeps its bytes.
    decoder_->sub_charenc_mode = FF_SUB_CHARENC_MODE_IGNORE;
    encoder_->time_base = stream_.time_base;
    // Text subtitles pass through libav as ASS, whose styles are in this header.
    const int size = decoder_->subtitle_header_size;
    encoder_->subtitle_header = static_cast<std::uint8_t*>(allocated(av_mallocz(size + 1)));
    std::copy_n(decoder_->subtitle_header, size, encoder_->subtitle_header);
    encoder_->subtitle_header_size = size;
    Options options;
    muxer.open_encoder(*encoder_, options, stream_);
  }

  void write(AVPacket& packet) override {
    const Packet converted = make_packet();
    check(av_new_packet(converted.get(), 4 * packet.size + 4096), failure);
    AVSubtitle subtitle{};
    int decoded = 0;
    avcodec_decode_subtitle2(decoder_.get(), &subtitle, &decoded, &packet);
    if (decoded && muxer_.in_parts()) number_by_content(subtitle, packet.pts);
    const int size =
        decoded && subtitle.num_rects > 0
            ? avcodec_encode_subtitle(encoder_.get(), converted->data, converted->size, &subtitle)
            : 0;
    avsubtitle_free(&subtitle);
    if (size <= 0) return;
    av_shrink_packet(converted.get(), size);
    converted->pts = packet.pts;
    converted->duration = packet.duration;
    muxer_.write(*converted, packet.time_base, stream_);
  }

 private:
  Codec decoder_;
  Codec encoder_;
};

}  // namespace

bool is_text(AVCodecID codec) {
  const AVCodecDescriptor* kind = avcodec_descriptor_get(codec);
  return kind && (kind->props & AV_CODEC_PROP_TEXT_SUB);
}

std::unique_ptr<Track> make_converter(const AVStream& from, Muxer& muxer) {
  const AVCodecID id = from.codecpar->codec_id;
  if (!avcodec_find_decoder(id)) return nullptr;
  if (from.codecpar->codec_type == AVMEDIA_TYPE_AUDIO) {
    const AVCodec* codec = avcodec_find_encoder(sound_codec_for(muxer));
    if (!codec) return nullptr;
    return std::make_unique<SoundConverter>(from, *codec, muxer);
  }
  const AVCodec* codec = avcodec_find_encoder(
      muxer.is("mp4,mov,ipod") ? AV_CODEC_ID_MOV_TEXT : muxer.container().oformat->subtitle_codec);
  if (!codec || !is_text(id) || !is_text(codec->id)) return nullptr;
  return std::make_unique<SubtitleConverter>(from, *codec, muxer);
}

}  // namespace ebbscale::client
