// One video's frames, to the daemon and back, by whichever transport. The C API is a skin on this,
// and the CLI uses it as it is. One thread may acquire and submit while another receives.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "proto/ebbscale.pb.h"
#include "proto/slot_pool.h"

namespace ebbscale::client {

class Channel;

// Planes one after another, unpadded. Its slot takes no new frame while this is held, and a stream
// can always go on with two held.
using Picture = std::shared_ptr<const std::uint8_t>;

struct Answer {
  v1::UpscaleReply reply;      // without its pixels
  Picture picture;             // the last one again, if the frame was skipped
  std::size_t link_bytes = 0;  // of pixels, both ways, as the transport has them
};

// What to ask of that daemon, which may be from before there was a choice.
v1::Transport transport_for(const v1::Status& status, v1::Transport wanted);

class FrameStream {
 public:
  // A failed call is thrown by the channel, which must outlive this. If shared memory is asked for
  // and cannot be had, it takes bytes; or packed luma, if the daemon is on another machine.
  FrameStream(const Channel& channel, const v1::StreamSettings& settings);
  ~FrameStream();

  // With no frame in flight, and no other thread at work.
  void configure(v1::StreamSettings settings);
  const proto::FrameFormat& format() const { return format_; }
  v1::Transport transport() const { return transport_; }
  int in_flight() const;

  // Where to write the next frame. Null while the window of frames is full, or no slot is free.
  std::uint8_t* acquire();
  // Sends what was written there, with these other fields. False once the stream has failed;
  // receive() then throws the cause.
  bool submit(v1::Frame fields);
  // Waits for the oldest frame, even one that is still to be submitted.
  Answer receive();
  // Ends a stream whose replies have all been received.
  void finish();
  // Wakes a thread that is blocked in any of these.
  void cancel();

 private:
  struct Call;
  struct Sent {
    proto::SlotPool::Lease slot;
    std::int64_t timestamp;
    std::size_t link_bytes;
  };

  v1::Opened open(const v1::StreamSettings& settings);
  std::size_t fill_picture(const proto::Slot& slot, const std::string& pixels) const;

  std::unique_ptr<Call> call_;
  proto::FrameFormat format_;
  v1::Transport transport_ = v1::TRANSPORT_BYTES;
  std::shared_ptr<proto::SlotPool> pool_;
  proto::SlotPool::Lease acquired_;  // the sender's
  Picture history_;                  // the receiver's: the daemon may read it again
  mutable std::mutex mutex_;
  std::deque<Sent> sent_;
};

}  // namespace ebbscale::client
