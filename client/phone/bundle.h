// What deploy installs: the bundle that scripts/make-bundle packs, and its way to the phone.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace ebbscale::client {

// Contents by relative path.
using Files = std::map<std::string, std::string>;

struct Bundle {
  std::string version;
  std::string architecture;  // as Android names it: arm64-v8a
  Files files;
};

// Unpacks it and checks every hash. An empty `file` means the one that came with this program.
Bundle read_bundle(std::filesystem::path file);

// Writes each file into `folder` under its SHA-256, and likewise a list of "HASH PATH" lines.
// Returns the list's hash, which vouches for them all.
std::string stage(const Files& files, const std::filesystem::path& folder);

}  // namespace ebbscale::client
