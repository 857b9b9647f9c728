#include "client/quality/listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "client/media/libav.h"

namespace ebbscale::client {
namespace {

namespace fs = std::filesystem;

constexpr const char* picture_extensions =
    "png,jpg,jpeg,bmp,webp,tif,tiff,gif,pgm,ppm,pnm,qoi,tga,jxl";
constexpr const char* clip_extensions =
    "mp4,m4v,mov,3gp,mkv,webm,avi,y4m,nut,ivf,ts,mts,m2ts,mpg,mpeg,vob,ogv,flv,wmv,mxf,h264,264,"
    "hevc,265";

std::vector<ExampleFiles> files_in(const fs::path& folder, const char* extensions) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) {
    throw std::runtime_error(
        fmt::format("cannot read the folder '{}': {}", folder.string(), error.message()));
  }
  std::vector<ExampleFiles> files;
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename();
    if (entry.is_regular_file() && !name.starts_with('.') &&
        av_match_ext(name.c_str(), extensions)) {
      files.push_back({entry.path()});
    }
  }
  std::ranges::sort(files, {}, &ExampleFiles::original);
  return files;
}

void find_halves(std::vector<ExampleFiles>& pictures, const fs::path& folder) {
  std::map<std::string, fs::path> halves;  // by stem; of several, the first
  for (const ExampleFiles& half : files_in(folder, picture_extensions)) {
    halves.emplace(half.original.stem(), half.original);
  }
  for (ExampleFiles& picture : pictures) {
    const std::string stem = picture.original.stem();
    auto half = halves.find(stem);
    // DIV2K and its followers add "x2" to the name.
    if (half == halves.end()) half = halves.find(stem + "x2");
    if (half == halves.end()) {
      throw std::runtime_error(
          fmt::format("'{}' has no picture of the same name in LRx2", picture.original.string()));
    }
    picture.halved = half->second;
  }
}

}  // namespace

Listing list_examples(const fs::path& path, bool clips_only) {
  std::error_code absent;
  if (!fs::is_directory(path, absent)) {
    return {.of_clips = clips_only || !av_match_ext(path.c_str(), picture_extensions),
            .files = {ExampleFiles{path}}};
  }
  const bool nested = fs::is_directory(path / "HR", absent);
  std::vector<ExampleFiles> pictures = files_in(nested ? path / "HR" : path, picture_extensions);
  const std::vector<ExampleFiles> clips = files_in(path, clip_extensions);
  if (pictures.empty() && clips.empty()) {
    throw std::runtime_error(fmt::format(
        "'{}' has no pictures or clips; give a folder of either, or one with HR and LRx2 in it",
        path.string()));
  }
  if (clips_only && clips.empty()) {
    throw std::invalid_argument(fmt::format(
        "'{}' has no clips; leave out --crf and --frames to score its pictures", path.string()));
  }
  if (clips_only || pictures.empty()) return {true, clips, pictures.size()};
  if (nested && fs::is_directory(path / "LRx2", absent)) find_halves(pictures, path / "LRx2");
  return {false, pictures, clips.size()};
}

}  // namespace ebbscale::client
