#pragma once

#include "proto/slot.h"

namespace ebbscale::kernels {

using proto::FrameFormat;
using proto::Layout;
using proto::Siting;
using proto::Slot;

}  // namespace ebbscale::kernels
