#include "client/lib/frame_stream.h"

#include <algorithm>
#include <optional>

#include "client/lib/channel.h"
#include "client/lib/handover.h"
#include "proto/chroma.h"
#include "proto/limits.h"
#include "proto/packing.h"
#include "proto/settings.h"

namespace ebbscale::client {
namespace {

[[noreturn]] void misunderstood(const std::string& what) {
  throw std::runtime_error("the daemon " + what + "; is it another version?");
}

}  // namespace

v1::Transport transport_for(const v1::Status& status, v1::Transport wanted) {
  const auto& known = status.transports();
  return std::count(known.begin(), known.end(), wanted) > 0 ? wanted : v1::TRANSPORT_UNSPECIFIED;
}

struct FrameStream::Call {
  explicit Call(const Channel& on) : channel(on), stream(on.stub().Upscale(&context)) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (!ending) context.TryCancel();
  }

  bool write(const v1::UpscaleRequest& request) {
    const std::lock_guard lock(writing);
    return !ending && stream->Write(request);
  }

  v1::UpscaleReply read() {
    v1::UpscaleReply reply;
    if (ending || !stream->Read(&reply)) channel.fail(end());
    return reply;
  }

  const grpc::Status& end() {
    const std::lock_guard lock(writing);
    if (!ending) ending = stream->Finish();
    return *ending;
  }

  const Channel& channel;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::UpscaleRequest, v1::UpscaleReply>> stream;
  std::mutex writing;  // gRPC allows a write beside a read, but not beside Finish
  std::optional<grpc::Status> ending;
};

FrameStream::FrameStream(const Channel& channel, const v1::StreamSettings& settings)
    : call_(std::make_unique<Call>(channel)) {
  configure(settings);
}

FrameStream::~FrameStream() = default;

void FrameStream::configure(v1::StreamSettings settings) {
  const proto::FrameFormat format = proto::read_format(settings);
  v1::Opened opened = open(settings);
  std::vector<proto::Slot> slots;
  if (opened.transport() == v1::TRANSPORT_SHARED_MEMORY) {
    Fetched fetched = fetch_slots(opened.memory(), format);
    slots = std::move(fetched.slots);
    settings.set_transport(fetched.reached ? v1::TRANSPORT_BYTES : v1::TRANSPORT_PACKED_LUMA);
    if (slots.empty()) opened = open(settings);
  }
  pool_ = std::make_shared<proto::SlotPool>(format, std::move(slots));
  format_ = format;
  transport_ = opened.transport();
  acquired_.reset();
  history_.reset();
}

v1::Opened FrameStream::open(const v1::StreamSettings& settings) {
  v1::UpscaleRequest request;
  *request.mutable_settings() = settings;
  call_->write(request);
  v1::Opened opened;
  opened.set_transport(v1::TRANSPORT_BYTES);
  return settings.transport() == v1::TRANSPORT_UNSPECIFIED ? opened : call_->read().opened();
}

int FrameStream::in_flight() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(sent_.size());
}

std::uint8_t* FrameStream::acquire() {
  if (!acquired_ && in_flight() < proto::most_frames_in_flight) acquired_ = pool_->take();
  return acquired_ ? acquired_->frame.get() : nullptr;
}

bool FrameStream::submit(v1::Frame fields) {
  v1::UpscaleRequest request;
  v1::Frame& frame = *request.mutable_frame() = std::move(fields);
  const std::uint8_t* pixels = acquired_->frame.get();
  std::size_t link_bytes = format_.bytes();
  if (transport_ == v1::TRANSPORT_SHARED_MEMORY) {
    frame.set_slot(pool_->index_of(acquired_));
  } else if (transport_ == v1::TRANSPORT_PACKED_LUMA) {
    proto::pack_luma(format_, {pixels, format_.plane(0).bytes()}, *frame.mutable_pixels());
    link_bytes = frame.pixels().size();
  } else {
    frame.mutable_pixels()->assign(reinterpret_cast<const char*>(pixels), format_.bytes());
  }
  {
    const std::lock_guard lock(mutex_);
    sent_.push_back({std::move(acquired_), frame.timestamp(), link_bytes});
  }
  return call_->write(request);
}

Answer FrameStream::receive() {
  Answer answer{call_->read()};
  v1::Frame& frame = *answer.reply.mutable_frame();
  std::unique_lock lock(mutex_);
  if (sent_.empty() || sent_.front().timestamp != frame.timestamp()) {
    misunderstood("answered out of order");
  }
  const Sent sent = std::move(sent_.front());
  sent_.pop_front();
  lock.unlock();

  answer.link_bytes = sent.link_bytes;
  if (!answer.reply.skipped()) {
    answer.link_bytes += fill_picture(*sent.slot, std::string(std::move(*frame.mutable_pixels())));
    history_ = {sent.slot, sent.slot->picture.get()};
  }
  if (!history_) misunderstood("skipped the first frame");
  answer.picture = history_;
  return answer;
}

// Returns the bytes that crossed the link.
std::size_t FrameStream::fill_picture(const proto::Slot& slot, const std::string& pixels) const {
  const proto::FrameFormat large = format_.doubled();
  const std::span picture(slot.picture.get(), large.bytes());
  if (transport_ == v1::TRANSPORT_PACKED_LUMA) {
    try {
      proto::unpack_luma(large, pixels, picture.first(large.plane(0).bytes()));
    } catch (const std::invalid_argument&) {
      misunderstood("sent a picture that cannot be unpacked");
    }
    proto::double_chroma(format_, {slot.frame.get(), format_.bytes()}, picture);
    return pixels.size();
  }
  if (transport_ != v1::TRANSPORT_SHARED_MEMORY) {
    if (pixels.size() != picture.size()) misunderstood("sent a picture of the wrong size");
    std::memcpy(picture.data(), pixels.data(), picture.size());
  }
  return picture.size();
}

void FrameStream::finish() {
  // Every frame is back, so nothing that the daemon could still say spoils the result.
  call_->stream->WritesDone();
  call_->end();
}

void FrameStream::cancel() { call_->context.TryCancel(); }

}  // namespace ebbscale::client
