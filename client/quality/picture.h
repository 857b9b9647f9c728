// A picture, as a test for an upscaler.
#pragma once

#include "client/quality/example.h"
#include "client/quality/listing.h"

namespace ebbscale::client {

// A grey picture is taken as it is, and a colour one as limited-range BT.601 luma. The halving,
// the metric and the bicubic baseline are those of super-resolution papers.
Example load_picture(const ExampleFiles& files);

}  // namespace ebbscale::client
