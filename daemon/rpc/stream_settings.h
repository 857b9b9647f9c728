// Checks what a client asks for, before any memory is taken for it.
#pragma once

#include <vector>

#include "daemon/engine/engine.h"

namespace ebbscale::v1 {
class StreamSettings;
}

namespace ebbscale::daemon {

// Throws std::invalid_argument, with a message for the client.
StreamSpec read_settings(const v1::StreamSettings& settings, const std::vector<Model>& models);

// Throws std::invalid_argument for an exit that the model lacks.
void require_exit(const std::string& model, const kernels::Graph& graph, std::int64_t exit);
// Likewise for a frame that is not of the size that its stream's settings call for.
void require_frame_bytes(const std::string& pixels, std::size_t bytes);

// What to tell a client when the engine opens no stream.
std::string too_many_streams();

}  // namespace ebbscale::daemon
