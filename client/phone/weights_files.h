#pragma once

#include <set>
#include <string>

namespace ebbscale::client {

// The files in which an ONNX model says that its weights are, as it spells them. Bytes that are
// not a model name none: the daemon is the judge of models.
std::set<std::string> weights_files(const std::string& model);

}  // namespace ebbscale::client
