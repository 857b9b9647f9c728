// Which files a path offers to be scored.
#pragma once

#include <filesystem>
#include <vector>

namespace ebbscale::client {

struct ExampleFiles {
  std::filesystem::path original;
  std::filesystem::path halved;  // empty if it is to be made from the original
};

// Pictures or clips, and never both, since their scores cannot share a mean.
struct Listing {
  bool of_clips = false;
  std::vector<ExampleFiles> files;  // at least one, by name
  std::size_t left_out = 0;         // files of the other kind
};

// One file, the files in a folder, or the pairs in its HR and LRx2 folders. Pictures come before
// clips, unless `clips_only`.
Listing list_examples(const std::filesystem::path& path, bool clips_only);

}  // namespace ebbscale::client
