#include "proto/shared_slots.h"

#include <fcntl.h>
#include <linux/memfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

namespace ebbscale::proto {
namespace {

void require(bool done, const char* failure) {
  if (!done) throw std::system_error(errno, std::generic_category(), failure);
}

// One byte, and room for one descriptor.
struct Envelope {
  char byte = 0;
  iovec content{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = CMSG_LEN(sizeof(int))};
};

}  // namespace

SocketAddress handover_address(const std::string& id) {
  return SocketAddress("unix-abstract:ebbscale-memory-" + id);
}

Descriptor make_slot_file(const FrameFormat& format) {
  // Android's libc has memfd_create() only from API 30.
  Descriptor file(
      static_cast<int>(syscall(SYS_memfd_create, "ebbscale", MFD_CLOEXEC | MFD_ALLOW_SEALING)));
  require(file && ftruncate(file.get(), static_cast<off_t>(slot_count * slot_bytes(format))) == 0 &&
              fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0,
          "cannot make shared memory");
  return file;
}

std::vector<Slot> map_slots(const Descriptor& file, const FrameFormat& format) {
  const std::size_t bytes = slot_count * slot_bytes(format);
  struct stat facts {};
  errno = EPROTO;
  require(fstat(file.get(), &facts) == 0 && std::cmp_equal(facts.st_size, bytes),
          "the shared memory has the wrong size");
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  require(start != MAP_FAILED, "cannot map shared memory");
  const std::shared_ptr<void> mapping(start, [bytes](void* mapped) { munmap(mapped, bytes); });

  std::vector<Slot> slots;
  for (int index = 0; index < slot_count; ++index) {
    std::uint8_t* frame = static_cast<std::uint8_t*>(start) + index * slot_bytes(format);
    slots.push_back({{mapping, frame}, {mapping, frame + room_for(format)}});
  }
  return slots;
}

void send_descriptor(const Descriptor& socket, const Descriptor& file) {
  Envelope envelope;
  cmsghdr& header = *CMSG_FIRSTHDR(&envelope.message);
  header.cmsg_len = CMSG_LEN(sizeof(int));
  header.cmsg_level = SOL_SOCKET;
  header.cmsg_type = SCM_RIGHTS;
  const int fd = file.get();
  std::memcpy(CMSG_DATA(&header), &fd, sizeof fd);
  sendmsg(socket.get(), &envelope.message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

Descriptor receive_descriptor(const Descriptor& socket) {
  Envelope envelope;
  int fd = -1;
  if (recvmsg(socket.get(), &envelope.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) == 1) {
    const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
    if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof fd)) {
      std::memcpy(&fd, CMSG_DATA(header), sizeof fd);
    }
  }
  return Descriptor(fd);
}

}  // namespace ebbscale::proto
