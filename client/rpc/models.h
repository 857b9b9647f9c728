// What --model means.
#pragma once

#include <string>
#include <string_view>

namespace ebbscale::v1 {
class ModelInfo;
class Status;
}  // namespace ebbscale::v1

namespace ebbscale::client {

// `option` if it is a path; empty if it is a name.
std::string model_file(const std::string& option);

// The daemon's model that `option` asks for. Without one: `preferred` if the daemon has it, else
// the daemon's first. Throws std::invalid_argument for a name that the daemon does not have.
v1::ModelInfo choose_model(const v1::Status& status, const std::string& option,
                           std::string_view preferred = "");

}  // namespace ebbscale::client
