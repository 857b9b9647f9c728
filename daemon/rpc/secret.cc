#include "daemon/rpc/secret.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "kernels/system/platform.h"
#include "proto/proof.h"

namespace ebbscale::daemon {

Secret::Secret(const ClaimedSocket& socket, std::filesystem::path file) : file_(std::move(file)) {
  const bool for_shell =
      kernels::on_android() && (geteuid() == root_uid || geteuid() == android_shell_uid);
  if (file_.empty() && for_shell && socket.address().text() == proto::default_address) {
    file_ = proto::phone_secret_file;
  }
  if (file_.empty()) return;

  text_ = proto::random_token();
  const std::string line = text_ + '\n';
  // The folder is the shell user's, so root writes to nothing that it finds there, such as a link.
  unlink(file_.c_str());
  const proto::Descriptor out(open(file_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400));
  if (!out || write(out.get(), line.data(), line.size()) != std::ssize(line) ||
      (for_shell && fchown(out.get(), android_shell_uid, android_shell_uid) != 0)) {
    throw std::system_error(
        errno, std::generic_category(),
        "cannot write " + file_.string() + ", by which clients know the daemon");
  }
}

Secret::~Secret() {
  if (!file_.empty()) unlink(file_.c_str());
}

}  // namespace ebbscale::daemon
