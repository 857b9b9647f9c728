// Reaches the daemon on a phone, where any app could have taken its socket's name.
#pragma once

#include <optional>

#include "client/adb/phone.h"
#include "client/rpc/connection.h"

namespace ebbscale::client {

// Absent if no daemon answers there. Throws if what answers cannot prove that it is the daemon, or
// is of another version than this client. Until the proof, it is sent nothing but a challenge.
std::optional<Connection> connect_to_phone(const Phone& phone);

}  // namespace ebbscale::client
