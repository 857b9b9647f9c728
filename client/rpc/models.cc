#include "client/rpc/models.h"

#include <fmt/format.h>

#include <stdexcept>

#include "proto/ebbscale.pb.h"

namespace ebbscale::client {

std::string model_file(const std::string& option) {
  return option.ends_with(".onnx") || option.find('/') != std::string::npos ? option : "";
}

v1::ModelInfo choose_model(const v1::Status& status, const std::string& option,
                           std::string_view preferred) {
  const bool named = !option.empty() && model_file(option).empty();
  std::string names;
  for (const v1::ModelInfo& model : status.models()) {
    if (model.name() == (named ? std::string_view(option) : preferred)) return model;
    names += model.name() + ", ";
  }
  if (named || status.models().empty()) {
    throw std::invalid_argument(
        fmt::format("the daemon has no model '{}'; choose {}or an .onnx file", option, names));
  }
  return status.models(0);
}

}  // namespace ebbscale::client
