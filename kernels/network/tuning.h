// Finds the fastest tile and work-group for each shape of layer, by timing them on the device.
#pragma once

#include <filesystem>

#include "kernels/frames/session.h"

namespace ebbscale::kernels {

struct VariantTime {
  int layer = 0;  // the first of its shape
  Variant variant;
  Tile tile;
  WorkGroup work_group{};
  double nanoseconds_per_pixel = 0;
};

// Times every tile, then every work-group with each shape's best tile. A variant that does not
// build or run is left out.
std::vector<VariantTime> time_variants(ProgramCache& programs, Lane& lane,
                                       const std::shared_ptr<const Family>& family,
                                       const Graph& graph);

Variants fastest(const Graph& graph, const std::vector<VariantTime>& timed);

// The fastest variants: from `folder` if they were timed before with this driver, and otherwise
// timed now and kept there.
Variants tuned_variants(ProgramCache& programs, Lane& lane,
                        const std::shared_ptr<const Family>& family, const Graph& graph,
                        const std::filesystem::path& folder);

}  // namespace ebbscale::kernels
