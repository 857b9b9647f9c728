// How a client that comes through adb knows the daemon from an app that has taken its socket's
// name. The client reads a secret through adb's shell, and sends a challenge that only its owner
// can answer.
//
// No answer can be relayed. The secret is new at each start, and is written only once the daemon
// holds the name, which it keeps until it ends. So whoever else accepts a connection after the
// client has read the secret has no live daemon to ask.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ebbscale::proto {

// No app can write in this folder, and adb's shell needs no su to read there.
inline constexpr const char* phone_secret_file = "/data/local/tmp/ebbscale.secret";

// Of a secret, and of a challenge.
inline constexpr std::size_t token_size = 64;

// 256 random bits, as hexadecimal digits.
std::string random_token();

// HMAC-SHA256 of the challenge, with the secret as its key.
std::string proof_of(std::string_view secret, std::string_view challenge);

}  // namespace ebbscale::proto
