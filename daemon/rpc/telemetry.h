// What the governor knows, as the API's messages.
#pragma once

#include <vector>

#include "daemon/heat/heat.h"

namespace ebbscale::v1 {
class History;
class Milestone;
class ModelInfo;
class Sample;
class Status;
class Workload;
}  // namespace ebbscale::v1

namespace ebbscale::daemon {

// For any message that has these two fields.
void set_reason(const governor::Reason& reason, auto& message) {
  message.set_exit_reason(reason.text);
  message.set_reason_code(static_cast<decltype(message.reason_code())>(reason.code));
}

void describe(const governor::Milestone& milestone, v1::Milestone& message);
void describe(const std::string& model, const governor::Job& job, v1::ModelInfo& info);
void describe(const std::string& model, const governor::Job& job, int width,
              v1::Workload& workload);
// Fills the fields about the policy and heat. `exits` is how many the first model has.
void describe(const Heat& heat, int exits, v1::Status& status);
void describe(const RunLabel& label, const governor::Record& record, v1::Sample& sample);
void describe(const RunLabel& label, const std::vector<governor::Record>& records,
              v1::History& history);

}  // namespace ebbscale::daemon
