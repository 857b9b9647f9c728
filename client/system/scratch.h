// Short-lived places for a child process's files and output.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "proto/unix_socket.h"

namespace ebbscale::client {

// A new folder that only this user can enter, with a path short enough for a socket.
class PrivateFolder {
 public:
  PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() { remove(); }

  const std::filesystem::path& path() const { return path_; }
  void remove();

 private:
  std::filesystem::path path_;
};

// A file with no name. Unlike a pipe, it never blocks the child that reads or writes it.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content = {});

  int fd() const { return file_.get(); }
  // Where a program that fails gives the cause, after any warnings.
  std::string last_line() const;

 private:
  proto::Descriptor file_;
};

}  // namespace ebbscale::client
