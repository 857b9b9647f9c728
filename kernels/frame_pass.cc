#include "kernels/frame_pass.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "kernels/chroma_filter.h"

namespace ebbscale::kernels {
namespace {

// Strips begin on a Winograd tile's edge, so that they round exactly as the whole frame would.
constexpr int strip_step = 4;

// The rows that each strip keeps, with as few strips as the arena allows. 0 if none fits.
int rows_kept(const Network& network, const Arena& arena, const FrameFormat& format, int overlap) {
  for (int count = 1;; ++count) {
    const int kept = round_up(divide_up(format.height, count), strip_step);
    if (arena.can_hold(network.slots(format, std::min(format.height, kept + 2 * overlap))))
      return kept;
    if (kept == strip_step) return 0;
  }
}

std::vector<FramePass::Strip> plan_strips(const Network& network, const Arena& arena,
                                          const FrameFormat& format) {
  const int height = format.height;
  int overlap = round_up(network.overlap().exact, strip_step);
  int kept = rows_kept(network, arena, format, overlap);
  if (kept < std::min(height, 2 * overlap)) {  // identical rounding is not worth twice the work
    overlap = round_up(network.overlap().needed, strip_step);
    kept = rows_kept(network, arena, format, overlap);
  }
  if (kept == 0) {
    throw std::runtime_error("this model needs more memory for a frame " +
                             std::to_string(format.width) +
                             " pixels wide than the arena has; raise kernels.arena_mb");
  }
  std::vector<FramePass::Strip> strips;
  for (int first = 0; first < height; first += kept) {
    const int top = std::max(0, first - overlap), end = std::min(height, first + kept);
    strips.push_back({top, std::min(height, end + overlap) - top, first - top, end - top});
  }
  return strips;
}

void with_mapped(cl_command_queue queue, cl_mem buffer, cl_map_flags access, std::size_t bytes,
                 auto use) {
  void* mapped = create("clEnqueueMapBuffer", opencl().clEnqueueMapBuffer, queue, buffer, CL_TRUE,
                        access, 0, bytes, 0, nullptr, nullptr);
  use(mapped);
  check("clEnqueueUnmapMemObject",
        opencl().clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
}

void require_size(const FrameFormat& format, std::size_t bytes) {
  if (bytes != format.bytes()) throw std::invalid_argument("the pixels do not fit their format");
}

}  // namespace

FramePass::FramePass(Lane& lane, const Network& network, int exit, const FrameFormat& format,
                     std::span<const std::uint8_t> pixels)
    : queue_(lane.queue.get()),
      network_(network),
      format_(format),
      frame_(lane.arena.frame(format.bytes())),
      picture_(lane.arena.picture(format.doubled().bytes())),
      strips_(plan_strips(network, lane.arena, format)),
      steps_(steps_for(exit)) {
  require_size(format, pixels.size());
  const int tallest = std::ranges::max(strips_, {}, &Strip::rows).rows;
  slots_ = lane.arena.tensors(network.slots(format, tallest));
  with_mapped(queue_, frame_, CL_MAP_WRITE_INVALIDATE_REGION, pixels.size(),
              [&](void* to) { std::memcpy(to, pixels.data(), pixels.size()); });
}

std::vector<FramePass::Step> FramePass::steps_for(int exit) const {
  std::vector<Step> steps;
  if (format_.layout != Layout::grey) steps.push_back({Step::chroma});
  for (const Strip& strip : strips_) {
    steps.push_back({Step::import, strip});
    for (const Stop& stop : network_.route(exit)) steps.push_back({Step::layer, strip, stop});
  }
  return steps;
}

std::size_t FramePass::shared_with(int exit) const {
  const auto work = [](const Step& step) {
    const auto& [layer, input, residual, output] = step.stop;
    return std::tuple(step.kind, step.strip.top, layer, input, residual, output);
  };
  const std::vector<Step> others = steps_for(exit);
  return std::ranges::mismatch(steps_, others, {}, work, work).in1 - steps_.begin();
}

void FramePass::leave_at(int exit) {
  if (next_ > shared_with(exit)) throw std::logic_error("the frame has passed that exit");
  std::vector<Step> steps = steps_for(exit);
  std::move(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(next_), steps.begin());
  steps_ = std::move(steps);
}

std::chrono::nanoseconds FramePass::wait_for(std::size_t count) const {
  const EventHandle& event = steps_.at(count - 1).event;
  cl_event last = event.get();
  check("clWaitForEvents", opencl().clWaitForEvents(1, &last));
  return interval_of(event).end;
}

double FramePass::macs(const Step& step) const {
  if (step.kind != Step::layer) return 0;
  return 1.0 * format_.width * step.strip.rows *
         network_.graph().layers[step.stop.layer].weights.size();
}

void FramePass::enqueue(std::size_t count) {
  for (const std::size_t end = next_ + std::min(count, remaining()); next_ < end; ++next_) {
    steps_[next_].event = launch(steps_[next_]);
  }
}

void FramePass::flush() { check("clFlush", opencl().clFlush(queue_)); }

void FramePass::finish(std::span<std::uint8_t> picture) {
  require_size(format_.doubled(), picture.size());
  enqueue(remaining());
  with_mapped(queue_, picture_, CL_MAP_READ, picture.size(),
              [&](const void* from) { std::memcpy(picture.data(), from, picture.size()); });
  // The map can succeed after a kernel has failed, and would then show an older frame.
  for (const Step& step : steps_) {
    cl_int status = CL_COMPLETE;
    check("clGetEventInfo",
          opencl().clGetEventInfo(step.event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                  sizeof status, &status, nullptr));
    if (status < 0) throw OpenClError("a kernel", status);
  }
}

EventHandle FramePass::launch(const Step& step) const {
  if (step.kind == Step::chroma) return launch_chroma();
  const Strip& strip = step.strip;
  const auto run = [&](const Kernel& kernel, int channels, auto... memory) {
    return kernel.enqueue(queue_, {format_.width, strip.rows, channels}, memory..., format_.width,
                          strip.rows, strip.top, strip.keep_first, strip.keep_end,
                          format_.max_code());
  };
  const Network::Kernels& kernels = network_.kernels(format_);
  if (step.kind == Step::import) return run(kernels.import, 1, frame_, slots_[0]);

  const Stop& stop = step.stop;
  const Layer& layer = network_.graph().layers[stop.layer];
  const Kernel& kernel = kernels.layers[stop.layer];
  return run(kernel, layer.out_channels, slots_[stop.input], slots_[stop.residual],
             layer.is_exit ? picture_ : slots_[stop.output], kernel.weights(),
             network_.stage_constants(stop.layer));
}

EventHandle FramePass::launch_chroma() const {
  const FrameFormat large = format_.doubled();
  const int step = format_.layout == Layout::nv12 ? 2 : 1;
  const Tile source{format_.chroma_width() * step, format_.chroma_height(), 2 / step};
  const auto taps = std::bit_cast<std::array<cl_float4, 4>>(chroma_taps(format_));
  return network_.kernels(format_).chroma.enqueue(
      queue_, source, frame_, picture_, format_.width * format_.height, large.width * large.height,
      source.columns, source.rows, large.chroma_width() * step, large.chroma_height(), step,
      format_.max_code(), taps[0], taps[1], taps[2], taps[3]);
}

}  // namespace ebbscale::kernels
