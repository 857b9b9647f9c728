#include "client/phone/bundle.h"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <sstream>

#include "client/system/files.h"
#include "client/system/installation.h"
#include "client/system/process.h"
#include "client/system/scratch.h"

extern "C" {
#include <libavutil/hash.h>
}

namespace ebbscale::client {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;

std::string sha256(const std::string& bytes) {
  AVHashContext* context = nullptr;
  if (av_hash_alloc(&context, "SHA256") < 0) throw std::bad_alloc();
  av_hash_init(context);
  av_hash_update(context, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  std::array<std::uint8_t, 65> digits{};
  av_hash_final_hex(context, digits.data(), digits.size());
  av_hash_freep(&context);
  return {digits.begin(), digits.end() - 1};
}

fs::path default_bundle() {
  const fs::path builds = shipped_files().parent_path().parent_path().parent_path();
  for (const fs::path& folder : {shipped_files(), builds / "android-arm64"}) {
    fs::path file = folder / "ebbscale-android.tar.gz";
    if (fs::exists(file)) return file;
  }
  throw std::runtime_error(
      "there is no bundle to install; make one with scripts/build-android, or name one with "
      "--bundle");
}

bool stays_inside(const fs::path& path) {
  return path.is_relative() && path == path.lexically_normal() && *path.begin() != "..";
}

}  // namespace

Bundle read_bundle(fs::path file) {
  if (file.empty()) file = default_bundle();
  const auto refusal = [&](const std::string& cause) {
    return std::runtime_error(fmt::format(
        "the bundle '{}' {}; make it again with scripts/build-android", file.string(), cause));
  };
  const PrivateFolder tree;
  const Outcome unpacking = run_program({.words = {"tar", "-xzf", "-", "-C", tree.path()},
                                         .patience = std::chrono::minutes(5),
                                         .input = read_file(file, "the bundle")});
  if (!unpacking.ok()) throw refusal("is cut short, or is not a .tar.gz file");

  Bundle bundle;
  std::ifstream manifest(tree.path() / "manifest");
  std::string name, label;
  int format = 0;
  if (!(manifest >> name >> format) || name != "ebbscale-bundle") throw refusal("has no manifest");
  if (format != format_version) {
    throw refusal(fmt::format("has format {}, and this client reads {}", format, format_version));
  }
  manifest >> label >> bundle.version >> label >> bundle.architecture;
  for (std::string hash, path; std::getline(manifest >> hash >> std::ws, path);) {
    if (!stays_inside(path) || !fs::is_regular_file(tree.path() / path))
      throw refusal("lacks " + path);
    bundle.files[path] = read_file(tree.path() / path, "the bundle's file");
    if (sha256(bundle.files[path]) != hash) throw refusal("has a damaged " + path);
  }
  if (!bundle.files.contains("bin/ebbscaled")) throw refusal("lacks bin/ebbscaled");
  return bundle;
}

std::string stage(const Files& files, const fs::path& folder) {
  const auto write = [&](const std::string& bytes) {
    std::string hash = sha256(bytes);
    if (!(std::ofstream(folder / hash, std::ios::binary) << bytes << std::flush)) {
      throw std::system_error(errno, std::generic_category(), "cannot write in " + folder.string());
    }
    return hash;
  };
  std::string list;
  for (const auto& [path, bytes] : files) list += fmt::format("{} {}\n", write(bytes), path);
  return write(list);
}

}  // namespace ebbscale::client
