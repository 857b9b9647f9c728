// The pictures in a folder, as tests for an upscaler.
#pragma once

#include <filesystem>
#include <vector>

#include "client/quality/luma.h"

namespace ebbscale::client {

struct PictureFiles {
  std::filesystem::path original;
  std::filesystem::path halved;  // empty if it is to be made from the original
};

struct PicturePair {
  Luma original;
  Luma halved;  // exactly half the original's size
};

// The pictures in `folder` or, if it has those, the pairs in its HR and LRx2 folders, by name.
std::vector<PictureFiles> list_pictures(const std::filesystem::path& folder);

// A grey picture is taken as it is, and a colour one as limited-range BT.601 luma.
PicturePair load_pair(const PictureFiles& files);

}  // namespace ebbscale::client
