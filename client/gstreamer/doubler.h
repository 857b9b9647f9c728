// The element's stream: opened at its first frame, and kept in step with its settings.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <tuple>

#include "client/lib/ebbscale.h"

namespace ebbscale::gstreamer {

struct Wishes {
  std::string address, model;  // empty for the default
  ebbscale_settings settings{};
  // A new one starts the stream afresh: with no history, and a first frame that is never skipped.
  int segment = 0;

  auto key() const {
    const ebbscale_settings& s = settings;
    return std::tie(model, segment, s.width, s.height, s.layout, s.bit_depth, s.siting, s.exit,
                    s.live_fps);
  }
};

// One thread doubles frames; another may cancel.
class Doubler {
 public:
  ebbscale_code run(const Wishes& wishes, const ebbscale_frame& frame, ebbscale_picture& picture) {
    const ebbscale_code code = attempt(wishes, frame, picture);
    if (code != EBBSCALE_STALLED && code != EBBSCALE_UNAVAILABLE) return code;
    replace(nullptr);  // during a long pause, the daemon gave the place away or was restarted
    return attempt(wishes, frame, picture);
  }

  // Wakes run(), and holds until close().
  void cancel() {
    const std::scoped_lock lock(mutex_);
    cancelled_ = true;
    ebbscale_cancel(stream_.get());
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    cancelled_ = false;
    stream_.reset();
  }

 private:
  ebbscale_code attempt(const Wishes& wishes, const ebbscale_frame& frame,
                        ebbscale_picture& picture) {
    ebbscale_settings settings = wishes.settings;
    settings.model = wishes.model.c_str();
    ebbscale_code code = EBBSCALE_OK;
    if (!stream_ || wishes.address != granted_.address) {
      ebbscale_stream* opened = nullptr;
      code = ebbscale_open(wishes.address.empty() ? nullptr : wishes.address.c_str(), &settings,
                           &opened);
      replace(opened);
    } else if (wishes.key() != granted_.key()) {
      code = ebbscale_configure(stream_.get(), &settings);
    }
    if (code != EBBSCALE_OK) return code;
    granted_ = wishes;
    code = ebbscale_submit(stream_.get(), &frame);
    return code == EBBSCALE_OK ? ebbscale_receive(stream_.get(), &picture) : code;
  }

  void replace(ebbscale_stream* stream) {
    const std::scoped_lock lock(mutex_);
    stream_.reset(stream);
    if (cancelled_) ebbscale_cancel(stream);
  }

  std::mutex mutex_;
  std::unique_ptr<ebbscale_stream, void (*)(ebbscale_stream*)> stream_{nullptr, ebbscale_close};
  bool cancelled_ = false;
  Wishes granted_;
};

}  // namespace ebbscale::gstreamer
