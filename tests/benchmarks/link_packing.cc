// link_packing WIDTH HEIGHT DEPTH FRAMES PICTURES
// Takes raw 4:2:0 frames and their doubled pictures through what each end of a slow link does, and
// prints a frame's mean packed bytes and CPU time as JSON. link_packing.py builds and runs it.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <vector>

#include "proto/chroma.h"
#include "proto/packing.h"

namespace {

using Bytes = std::vector<std::uint8_t>;

bool read(std::ifstream& file, Bytes& bytes) {
  return file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).good();
}

double cpu_ms(auto&& work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * (std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

int main(int count, char** words) {
  using namespace ebbscale::proto;
  if (count != 6) return 2;
  const FrameFormat small{std::atoi(words[1]), std::atoi(words[2]), Layout::yuv420,
                          std::atoi(words[3])};
  const FrameFormat large = small.doubled();
  std::ifstream frames(words[4]), pictures(words[5]);
  Bytes frame(small.bytes()), picture(large.bytes()), shown(large.bytes());
  Bytes received(small.plane(0).bytes());
  const std::span luma(frame.data(), received.size());
  const std::span doubled_luma(picture.data(), large.plane(0).bytes());

  std::string request, reply;
  double done = 0, bytes = 0, daemon_ms = 0, client_ms = 0, chroma_ms = 0, unequal = 0;
  for (; read(frames, frame) && read(pictures, picture); ++done) {
    client_ms += cpu_ms([&] { pack_luma(small, luma, request); });
    daemon_ms += cpu_ms([&] {
      unpack_luma(small, request, received);
      pack_luma(large, doubled_luma, reply);
    });
    client_ms += cpu_ms([&] { unpack_luma(large, reply, {shown.data(), doubled_luma.size()}); });
    chroma_ms += cpu_ms([&] { double_chroma(small, frame, shown); });
    bytes += request.size() + reply.size();
    if (!std::equal(luma.begin(), luma.end(), received.begin()) ||
        !std::equal(doubled_luma.begin(), doubled_luma.end(), shown.begin())) {
      std::fputs("luma did not come back exactly\n", stderr);
      return 1;
    }
    for (std::size_t i = doubled_luma.size(); i < shown.size(); ++i) {
      unequal += shown[i] != picture[i];
    }
  }
  std::printf(R"({"bytes": %f, "daemon_ms": %f, "client_ms": %f, "chroma_ms": %f, "unequal": %g})",
              bytes / done, daemon_ms / done, client_ms / done, chroma_ms / done,
              unequal / done / (shown.size() - doubled_luma.size()));
}
