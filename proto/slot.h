// Where a frame and its picture lie while they are worked on.
#pragma once

#include <cstdint>
#include <memory>
#include <new>

#include "proto/format.h"

namespace ebbscale::proto {

// Each pointer keeps its memory alive.
struct Slot {
  std::shared_ptr<std::uint8_t> frame, picture;
};

// What a frame takes of a slot: whole pages of any system's, since a driver uses only such memory
// in place, with room for a vector that is read past the last sample.
inline constexpr std::size_t slot_alignment = 65536;
inline std::size_t room_for(const FrameFormat& format) {
  return (format.bytes() + 64 + slot_alignment - 1) / slot_alignment * slot_alignment;
}

inline std::size_t slot_bytes(const FrameFormat& format) {
  return room_for(format) + room_for(format.doubled());
}

// In this process's own memory, which is not cleared.
inline Slot allocate_slot(const FrameFormat& format) {
  constexpr std::align_val_t alignment{slot_alignment};
  const std::shared_ptr<std::uint8_t> memory(
      static_cast<std::uint8_t*>(operator new(slot_bytes(format), alignment)),
      [](std::uint8_t* start) { operator delete (start, std::align_val_t{slot_alignment}); });
  return {memory, {memory, memory.get() + room_for(format)}};
}

// Three frames in flight, the history, and two pictures that the client still shows.
inline constexpr int slot_count = 6;

}  // namespace ebbscale::proto
