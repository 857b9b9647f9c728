// ebbscale.h, as a skin on FrameStream. No exception crosses it.
#include <grpc/grpc.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <mutex>
#include <optional>
#include <utility>

#include "client/lib/channel.h"
#include "client/lib/dial.h"
#include "client/lib/ebbscale.h"
#include "client/lib/frame_stream.h"
#include "proto/settings.h"

namespace client = ebbscale::client;
namespace proto = ebbscale::proto;
namespace v1 = ebbscale::v1;

struct ebbscale_stream {  // NOLINT(readability-identifier-naming)
  client::Channel channel;
  v1::Status at_open;
  int exits = 0;
  std::optional<client::FrameStream> frames;
  std::atomic<bool> cancelled = false;
};

namespace {

static_assert(EBBSCALE_NV12 == int{v1::LAYOUT_NV12});
static_assert(EBBSCALE_SITING_BOTTOM == int{v1::CHROMA_SITING_BOTTOM});
static_assert(EBBSCALE_TRANSPORT_SHARED == int{v1::TRANSPORT_SHARED_MEMORY});

thread_local std::string last_error;

ebbscale_code failure(ebbscale_code code, const char* why) {
  last_error = why;
  return code;
}

ebbscale_code code_of(const client::CallFailed& error, const ebbscale_stream* stream) {
  if (stream && stream->cancelled) return EBBSCALE_CANCELLED;
  switch (error.code) {
    case grpc::INVALID_ARGUMENT:
      return EBBSCALE_INVALID;
    case grpc::UNAVAILABLE:
      return EBBSCALE_UNAVAILABLE;
    case grpc::RESOURCE_EXHAUSTED:
      return EBBSCALE_BUSY;
    case grpc::DEADLINE_EXCEEDED:
      return EBBSCALE_STALLED;
    default:
      return EBBSCALE_FAILED;
  }
}

ebbscale_code guarded(const ebbscale_stream* stream, bool has_arguments, auto work) noexcept {
  if (!has_arguments) return failure(EBBSCALE_INVALID, "an argument is NULL");
  try {
    return work();
  } catch (const client::CallFailed& error) {
    return failure(code_of(error, stream), error.what());
  } catch (const std::invalid_argument& error) {
    return failure(EBBSCALE_INVALID, error.what());
  } catch (const std::exception& error) {
    return failure(EBBSCALE_FAILED, error.what());
  }
}

proto::Descriptor connect_to(const proto::SocketAddress& address) {
  std::string cause;
  try {
    if (proto::Descriptor socket = client::dial(address)) return socket;
    const int error = errno;
    cause = "cannot reach a daemon at " + address.text() + ": " + std::strerror(error) +
            "; start `ebbscaled serve`";
  } catch (const std::runtime_error& error) {
    cause = error.what();
  }
  throw client::CallFailed(grpc::UNAVAILABLE, cause);
}

v1::Status status_of(const client::Channel& channel) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + client::Channel::patience);
  v1::Status status;
  const grpc::Status result = channel.stub().GetStatus(&context, {}, &status);
  if (result.ok()) return status;
  if (result.error_code() == grpc::RESOURCE_EXHAUSTED) channel.fail(result);
  throw client::CallFailed(grpc::UNAVAILABLE, "the daemon does not answer (" +
                                                  result.error_message() +
                                                  "); its log says whether it refused this user");
}

const v1::ModelInfo& model_of(const ebbscale_settings& given, const v1::Status& daemon) {
  std::string names;
  for (const v1::ModelInfo& model : daemon.models()) {
    if (!given.model || *given.model == '\0' || model.name() == given.model) return model;
    names += (names.empty() ? "" : ", ") + model.name();
  }
  throw std::invalid_argument("the daemon has no model of that name; it has " + names);
}

void require_no_reserved(const auto& given) {
  if (std::ranges::count(given.reserved, 0U) == std::ssize(given.reserved)) return;
  throw std::invalid_argument(
      "`reserved` is not all zeros; clear the struct, or upgrade the library");
}

v1::StreamSettings message_of(const ebbscale_settings& given, const v1::Status& daemon) {
  require_no_reserved(given);
  if (given.exit < 0 || given.width < 0 || given.height < 0) {
    throw std::invalid_argument("a size or an exit cannot be negative");
  }
  if (!v1::Transport_IsValid(given.transport)) throw std::invalid_argument("no such transport");
  v1::StreamSettings settings;
  settings.set_model(model_of(given, daemon).name());
  settings.set_width(given.width);
  settings.set_height(given.height);
  settings.set_layout(static_cast<v1::Layout>(given.layout));
  settings.set_bit_depth(given.bit_depth == 0 ? 8 : given.bit_depth);
  settings.set_chroma_siting(static_cast<v1::ChromaSiting>(given.siting));
  settings.set_exit(given.exit);
  settings.set_live_fps(given.live_fps);
  settings.set_deadline_ms(given.deadline_ms);
  settings.set_transport(given.transport == EBBSCALE_TRANSPORT_AUTO
                             ? v1::TRANSPORT_SHARED_MEMORY
                             : static_cast<v1::Transport>(given.transport));
  return settings;
}

// For a frame or a picture.
void point_at(auto& planar, auto* pixels, const proto::FrameFormat& format) {
  for (int i = 0; i < format.plane_count(); ++i) {
    planar.planes[i] = pixels + format.plane(i).offset;
    planar.strides[i] = static_cast<ptrdiff_t>(format.plane(i).row_bytes);
  }
}

constexpr const char* no_room = "no slot is free; receive a picture, or release one";

}  // namespace

ebbscale_code ebbscale_open(const char* address, const ebbscale_settings* settings,
                            ebbscale_stream** stream) {
  if (stream) *stream = nullptr;
  return guarded(nullptr, settings && stream, [&] {
    // Never undone: gRPC's own shutdown, after its last channel, can take 10 s.
    static std::once_flag started;
    std::call_once(started, grpc_init);
    const proto::SocketAddress place(std::string(address ? address : proto::default_address));
    std::unique_ptr<ebbscale_stream> opened(
        new ebbscale_stream{client::Channel(connect_to(place))});
    opened->at_open = status_of(opened->channel);
    if (opened->at_open.transports().empty()) {
      return failure(EBBSCALE_UNAVAILABLE, "the daemon is older than this library; upgrade it");
    }
    opened->frames.emplace(opened->channel, message_of(*settings, opened->at_open));
    opened->exits = model_of(*settings, opened->at_open).exits_size();
    *stream = opened.release();
    return EBBSCALE_OK;
  });
}

ebbscale_code ebbscale_configure(ebbscale_stream* stream, const ebbscale_settings* settings) {
  return guarded(stream, stream && settings, [&] {
    if (stream->frames->in_flight() > 0) {
      return failure(EBBSCALE_AGAIN, "receive the frames in flight first");
    }
    stream->frames->configure(message_of(*settings, stream->at_open));
    stream->exits = model_of(*settings, stream->at_open).exits_size();
    return EBBSCALE_OK;
  });
}

ebbscale_code ebbscale_acquire(ebbscale_stream* stream, ebbscale_frame* frame) {
  return guarded(stream, stream && frame, [&] {
    *frame = {};
    std::uint8_t* pixels = stream->frames->acquire();
    if (!pixels) return failure(EBBSCALE_AGAIN, no_room);
    point_at(*frame, pixels, stream->frames->format());
    return EBBSCALE_OK;
  });
}

ebbscale_code ebbscale_submit(ebbscale_stream* stream, const ebbscale_frame* frame) {
  return guarded(stream, stream && frame, [&] {
    require_no_reserved(*frame);
    std::uint8_t* pixels = stream->frames->acquire();
    if (!pixels) return failure(EBBSCALE_AGAIN, no_room);
    const proto::FrameFormat& format = stream->frames->format();
    for (int i = 0; i < format.plane_count(); ++i) {
      const proto::Plane plane = format.plane(i);
      if (!frame->planes[i] || std::cmp_less(std::abs(frame->strides[i]), plane.row_bytes)) {
        return failure(EBBSCALE_INVALID, "a plane is NULL, or its stride is shorter than a row");
      }
      if (frame->planes[i] != pixels + plane.offset) {
        plane.copy_into(pixels, frame->planes[i], frame->strides[i]);
      }
    }
    v1::Frame fields;
    fields.set_timestamp(frame->timestamp);
    fields.set_after_seek(frame->after_seek != 0);
    if (frame->due_s != 0) fields.set_due_s(frame->due_s);
    stream->frames->submit(std::move(fields));
    return EBBSCALE_OK;
  });
}

ebbscale_code ebbscale_receive(ebbscale_stream* stream, ebbscale_picture* picture) {
  if (picture) *picture = {};
  return guarded(stream, stream && picture, [&] {
    if (stream->frames->in_flight() == 0) return failure(EBBSCALE_AGAIN, "no frame is in flight");
    const auto [reply, pixels, link_bytes] = stream->frames->receive();
    const proto::FrameFormat large = stream->frames->format().doubled();
    *picture = {.bytes = large.bytes(),
                .width = large.width,
                .height = large.height,
                .timestamp = reply.frame().timestamp(),
                .exit = static_cast<int>(reply.exit()),
                .late = reply.late(),
                .skipped = reply.skipped(),
                .reason = reply.reason_code(),
                .gpu_ms = reply.gpu_ms(),
                .total_ms = reply.total_ms(),
                .owner = new client::Picture(pixels)};
    point_at(*picture, pixels.get(), large);
    return EBBSCALE_OK;
  });
}

void ebbscale_release(ebbscale_picture* picture) {
  if (picture) delete static_cast<client::Picture*>(std::exchange(*picture, {}).owner);
}

ebbscale_code ebbscale_status(ebbscale_stream* stream, ebbscale_report* report) {
  return guarded(stream, stream && report, [&] {
    const v1::Status status = status_of(stream->channel);
    *report = {.transport = static_cast<ebbscale_transport>(stream->frames->transport()),
               .exits = stream->exits,
               .streams = static_cast<int>(status.streams()),
               .throttled = status.throttled(),
               .simulated = status.simulated(),
               .gpu_temp_c = status.has_gpu_temp_c() ? status.gpu_temp_c() : NAN,
               .skin_temp_c = status.has_skin_temp_c() ? status.skin_temp_c() : NAN,
               .gpu_mhz = status.has_gpu_mhz() ? status.gpu_mhz() : NAN};
    return EBBSCALE_OK;
  });
}

void ebbscale_cancel(ebbscale_stream* stream) {
  if (!stream) return;
  stream->cancelled = true;
  stream->channel.hang_up();
}

void ebbscale_close(ebbscale_stream* stream) { delete stream; }

const char* ebbscale_error() { return last_error.c_str(); }

const char* ebbscale_version() { return EBBSCALE_VERSION; }
