// A stream's slots in memory that the daemon and its client both map.
//
// The daemon makes the file and seals its size: a client's own file could be shrunk under a root
// process. gRPC carries no descriptors, so the client fetches it from a second socket. It binds
// its own end to a token that came on its stream, so the daemon need not wait to be told who it is.
// ebbscale.proto's SharedMemory has the steps.
#pragma once

#include <string>
#include <vector>

#include "proto/slot.h"
#include "proto/unix_socket.h"

namespace ebbscale::proto {

// Of either end. Only the end of the name is the daemon's to choose, so it cannot send its client
// to some other program's socket.
SocketAddress handover_address(const std::string& id);

// These throw std::system_error.
Descriptor make_slot_file(const FrameFormat& format);
std::vector<Slot> map_slots(const Descriptor& file, const FrameFormat& format);

// Neither waits: a peer that is not ready goes without. No descriptor comes if none was sent, or if
// SELinux has stripped it.
void send_descriptor(const Descriptor& socket, const Descriptor& file);
Descriptor receive_descriptor(const Descriptor& socket);

}  // namespace ebbscale::proto
