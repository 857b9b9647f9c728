#include "client/system/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

namespace ebbscale::client {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(int error, const std::string& name) {
  throw std::system_error(error, std::generic_category(), "cannot write " + name);
}

// "film.partial.mp4", then "film.partial-2.mp4".
fs::path partial_name(fs::path path, int attempt) {
  constexpr std::size_t longest_stem = 220;  // a name holds 255 bytes
  std::string stem = path.stem();
  std::size_t length = std::min(stem.size(), longest_stem);
  while (length > 0 && (stem[length] & 0xc0) == 0x80) --length;  // not within a UTF-8 character
  stem.resize(length);
  const std::string number = attempt == 1 ? "" : fmt::format("-{}", attempt);
  return path.replace_filename(stem + ".partial" + number + path.extension().string());
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const std::string& input_path, bool overwrite)
    : name_(path == "-" ? "stdout" : "'" + path + "'"), path_(path), overwrite_(overwrite) {
  if (path.empty()) throw std::invalid_argument("the output's name is empty; name a file");
  std::error_code unknown;
  const fs::path target = path == "-" ? "/dev/stdout" : path;
  const fs::file_status status = fs::status(target, unknown);
  direct_ = path == "-" || fs::is_other(status);
  if (path == "-") descriptor_ = STDOUT_FILENO;
  if (path == "-" && isatty(STDOUT_FILENO)) {
    throw std::invalid_argument("stdout is a terminal; pipe it to a player, or name a file");
  }
  if (fs::is_regular_file(status) &&
      fs::equivalent(input_path == "-" ? "/dev/stdin" : input_path, target, unknown)) {
    throw std::runtime_error(name_ + " is the input; give the output another name");
  }
  if (direct_) return;
  if (fs::is_directory(status)) throw std::runtime_error(name_ + " is a folder; name a file in it");
  if (fs::exists(fs::symlink_status(path_, unknown)) && !overwrite) {
    throw std::runtime_error(name_ + " exists; add -y to replace it");
  }
  if (fs::exists(status) && fs::is_symlink(path_)) path_ = fs::canonical(path_);
  if (access(fs::absolute(path_).parent_path().c_str(), W_OK) != 0) fail(errno, name_);
}

OutputFile::OutputFile(int pipe, std::string name)
    : name_(std::move(name)), descriptor_(pipe), to_player_(true) {}

OutputFile::OutputFile(Writer writer, std::string name)
    : name_(std::move(name)), writer_(std::move(writer)), to_player_(true) {}

OutputFile::~OutputFile() {
  if (!partial_path_.empty()) unlink(partial_path_.c_str());
}

std::string OutputFile::create() {
  if (direct_) return path_;
  // The new file is no more open to others than one that it replaces.
  struct stat older {};
  const mode_t mode = stat(path_.c_str(), &older) == 0 ? (older.st_mode & 0666) | 0600 : 0666;
  for (int attempt = 1; !partial_; ++attempt) {
    const fs::path name = partial_name(path_, attempt);
    partial_ = proto::Descriptor(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!partial_ && errno != EEXIST) fail(errno, name_);
    if (partial_) partial_path_ = name;
  }
  return partial_path_;
}

void OutputFile::reserve(std::int64_t bytes) {
  if (direct_ || bytes <= reserved_) return;
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(bytes) > limit.rlim_cur) {
    fail(EFBIG, name_);
  }
  // Any other error means a file system that cannot reserve; the write itself will tell.
  if (fallocate(partial_.get(), FALLOC_FL_KEEP_SIZE, reserved_, bytes - reserved_) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    fail(errno, name_);
  }
  reserved_ = bytes;
}

void OutputFile::release_reserve() const {
  std::error_code only_space_is_lost;
  fs::resize_file(partial_path_, lseek(partial_.get(), 0, SEEK_END), only_space_is_lost);
}

void OutputFile::publish() {
  if (direct_) return;
  release_reserve();
  std::error_code unknown;
  if (fs::exists(fs::symlink_status(path_, unknown))) {
    if (!overwrite_)
      throw std::runtime_error(name_ + " was made by something else in the meantime");
    // A power cut must not find the older file gone and the new one not yet on the disk.
    if (fsync(partial_.get()) != 0) fail(errno, name_);
  }
  if (std::rename(partial_path_.c_str(), path_.c_str()) != 0) fail(errno, name_);
  partial_path_.clear();
}

std::string OutputFile::keep() {
  release_reserve();
  return std::exchange(partial_path_, {});
}

void OutputFile::write_whole(std::string_view content) {
  const proto::Descriptor file(descriptor_ >= 0 ? dup(descriptor_)
                                                : open(create().c_str(), O_WRONLY | O_CLOEXEC));
  if (!file) fail(errno, name_);
  while (!content.empty()) {
    const ssize_t count = write(file.get(), content.data(), content.size());
    if (count < 0) fail(errno, name_);
    content.remove_prefix(count);
  }
  publish();
}

}  // namespace ebbscale::client
