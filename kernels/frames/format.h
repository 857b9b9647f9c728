#pragma once

#include "proto/format.h"

namespace ebbscale::kernels {

using proto::FrameFormat;
using proto::Layout;
using proto::Siting;

}  // namespace ebbscale::kernels
