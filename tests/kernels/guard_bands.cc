#include "tests/kernels/guard_bands.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <list>
#include <memory>
#include <vector>

#include "tests/drivers/real_call.h"

namespace {

constexpr std::size_t band = 16384;
constexpr std::uint8_t poison = 0xff;  // NaN as a float and as a half

struct Guarded {
  explicit Guarded(std::size_t bytes) : memory(bytes + 3 * band, poison), size(bytes) {
    void* aligned = memory.data() + band;
    std::size_t space = size + band;
    content = static_cast<std::uint8_t*>(std::align(4096, size, aligned, space));
  }

  bool damaged() const {
    return std::count(content - band, content, poison) != band ||
           std::count(content + size, content + size + band, poison) != band;
  }

  std::vector<std::uint8_t> memory;
  std::size_t size;
  std::uint8_t* content;
};

std::list<Guarded> buffers;  // kept to the end, since the driver frees its side when it likes

}  // namespace

int ebbscale::tests::damaged_guard_bands() {
  return static_cast<int>(std::ranges::count_if(buffers, &Guarded::damaged));
}

int ebbscale::tests::guarded_buffers() { return static_cast<int>(buffers.size()); }

extern "C" cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t size,
                                 void* host_ptr, cl_int* errcode_ret) {
  const Guarded& buffer = buffers.emplace_back(size);
  if (host_ptr != nullptr) std::memcpy(buffer.content, host_ptr, size);
  flags = (flags & ~CL_MEM_COPY_HOST_PTR) | CL_MEM_USE_HOST_PTR;
  return REAL(clCreateBuffer)(context, flags, size, buffer.content, errcode_ret);
}

extern "C" cl_mem clCreateImage(cl_context context, cl_mem_flags flags,
                                const cl_image_format* image_format,
                                const cl_image_desc* image_desc, void* host_ptr,
                                cl_int* errcode_ret) {
  std::vector<std::uint8_t> nans(image_desc->image_width * image_desc->image_height * 16, poison);
  return REAL(clCreateImage)(context, flags | CL_MEM_COPY_HOST_PTR, image_format, image_desc,
                             host_ptr ? host_ptr : nans.data(), errcode_ret);
}
