#include "client/lib/handover.h"

#include <poll.h>
#include <sys/mman.h>

#include <cerrno>

#include "client/lib/dial.h"
#include "proto/ebbscale.pb.h"
#include "proto/shared_slots.h"

namespace ebbscale::client {
namespace {

constexpr int handover_patience_ms = 2000;

}  // namespace

Fetched fetch_slots(const v1::SharedMemory& offer, const proto::FrameFormat& format) {
  Fetched fetched;
  try {
    const proto::SocketAddress own = proto::handover_address(offer.token());
    const proto::Descriptor socket = dial(proto::handover_address(offer.socket_id()), &own);
    fetched.reached = socket || errno != ECONNREFUSED;
    if (!socket) return fetched;
    pollfd answer{.fd = socket.get(), .events = POLLIN};
    while (poll(&answer, 1, handover_patience_ms) < 0 && errno == EINTR) continue;
    fetched.slots = proto::map_slots(proto::receive_descriptor(socket), format);
  } catch (const std::runtime_error&) {
    return fetched;  // the socket's bytes will do as well, only slower
  }
  // A picture is the next frame's history, so drawing on it would leave a trail.
  for (const proto::Slot& slot : fetched.slots) {
    mprotect(slot.picture.get(), proto::room_for(format.doubled()), PROT_READ);
  }
  return fetched;
}

}  // namespace ebbscale::client
