// Sends an example through each exit of a daemon's model, and scores what comes back.
#pragma once

#include <vector>

#include "client/quality/example.h"
#include "client/rpc/connection.h"
#include "client/rpc/models.h"

namespace ebbscale::client {

// Means over frames.
struct ExitScore {
  Fidelity fidelity;
  double gpu_ms = 0;
};

struct Score {
  Fidelity baseline;
  std::vector<ExitScore> exits;
};

// A model may keep history within a stream, so each exit gets a new one, with the frames in order.
Score score_example(const Connection& connection, const v1::ModelInfo& model,
                    const Example& example);

// A driver may finish compiling a kernel when it is first used, which is not a frame's time.
void warm_up(const Connection& connection, const v1::ModelInfo& model, const Example& example);

// Each counts the same, however many frames it has.
Score mean_of(const std::vector<Score>& scores);

}  // namespace ebbscale::client
