#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "proto/unix_socket.h"

namespace ebbscale::client {

// Where the output goes. A file is written under a name of its own and takes the user's name only
// when it is whole. Stdout ("-"), a pipe or a device is written directly.
class OutputFile {
 public:
  // Refuses an output that it must not or cannot write, and touches nothing yet.
  OutputFile(const std::string& path, const std::string& input_path, bool overwrite);
  // A pipe to a player, which stays the caller's to close.
  OutputFile(int pipe, std::string name);
  // The way to a player that seeks, and so gets its film in several parts.
  using Writer = std::function<void(std::span<const char>)>;
  OutputFile(Writer writer, std::string name);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Removes a file that was neither published nor kept.
  ~OutputFile();

  // For messages.
  const std::string& name() const { return name_; }
  bool direct() const { return direct_; }
  bool to_player() const { return to_player_; }

  // The descriptor of an output that is open already; else -1.
  int descriptor() const { return descriptor_; }
  const Writer& writer() const { return writer_; }
  // For any other output. Returns the path to write to.
  std::string create();
  // Makes sure that the file can grow to `bytes`, or throws.
  void reserve(std::int64_t bytes);
  void publish();
  // Leaves the file under its own name, and returns that.
  std::string keep();

  // Writes and publishes a file that was made in memory.
  void write_whole(std::string_view content);

 private:
  void release_reserve() const;

  std::string name_;
  std::filesystem::path path_;
  int descriptor_ = -1;
  Writer writer_;
  bool overwrite_ = false;
  bool direct_ = true;
  bool to_player_ = false;
  std::filesystem::path partial_path_;
  proto::Descriptor partial_;
  std::int64_t reserved_ = 0;
};

}  // namespace ebbscale::client
