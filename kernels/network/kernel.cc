#include "kernels/network/kernel.h"

#include <Eigen/Core>

#include "kernels/network/sources.h"

namespace ebbscale::kernels {
namespace {

std::string source_of(const Recipe& recipe) {
  std::string source = recipe.tables;
  for (const auto file : recipe.files) source += kernel_source(file);
  return source;
}

template <typename Element>
MemoryHandle upload(const Device& device, const Recipe& recipe, cl_channel_type type) {
  const std::vector<Element> weights(recipe.weights.begin(), recipe.weights.end());
  if (const std::size_t rows = recipe.weight_image_rows; rows > 0) {
    return device.make_image(CL_MEM_READ_ONLY, type, weights.size() / 4 / rows, rows,
                             weights.data());
  }
  return device.make_buffer(CL_MEM_READ_ONLY, weights.size() * sizeof(Element), weights.data());
}

}  // namespace

// Built with -w, because some compilers print their warnings on the process's stderr.
Kernel::Kernel(ProgramCache& programs, const Recipe& recipe, WorkGroup work_group)
    : kernel_(programs.make_kernel(source_of(recipe), "-w " + recipe.options)),
      tile_(recipe.tile),
      halo_(recipe.halo),
      work_group_(work_group) {
  const Device& device = programs.device();
  if (!recipe.weights.empty()) {
    weights_ = recipe.half_weights ? upload<Eigen::half>(device, recipe, CL_HALF_FLOAT)
                                   : upload<float>(device, recipe, CL_FLOAT);
  }
  if (!recipe.constants.empty()) {
    constants_ = device.make_buffer(CL_MEM_READ_ONLY, recipe.constants.size() * sizeof(float),
                                    recipe.constants.data());
  }
  std::size_t limit = 1;
  check("clGetKernelWorkGroupInfo", opencl().clGetKernelWorkGroupInfo(
                                        kernel_.get(), device.info().id, CL_KERNEL_WORK_GROUP_SIZE,
                                        sizeof limit, &limit, nullptr));
  auto& [columns, rows] = work_group_;
  while (columns * rows > std::max<std::size_t>(limit, 1)) (rows > 1 ? rows : columns) /= 2;
  for (; row_step() <= 0; rows *= 2) columns /= 2;
  if (static_cast<int>(columns) * tile_.columns <= 2 * halo_)
    throw OpenClError("fitting a work-group round its halo", CL_INVALID_WORK_GROUP_SIZE);
}

EventHandle Kernel::enqueue(cl_command_queue queue, Tile extent, int first_row) const {
  const cl_int first_row_id = first_row / tile_.rows;
  check("clSetKernelArg",
        opencl().clSetKernelArg(kernel_.get(), 0, sizeof first_row_id, &first_row_id));
  const auto items = [](int count, int tile, std::size_t group, int halo) {
    return divide_up(count, tile * static_cast<int>(group) - 2 * halo) * group;
  };
  const std::array<std::size_t, 3> local{work_group_[0], work_group_[1], 1};
  const std::array global{items(extent.columns, tile_.columns, local[0], halo_),
                          items(extent.rows, tile_.rows, local[1], halo_),
                          items(extent.channels, tile_.channels, local[2], 0)};
  cl_event event = nullptr;
  check("clEnqueueNDRangeKernel",
        opencl().clEnqueueNDRangeKernel(queue, kernel_.get(), 3, nullptr, global.data(),
                                        local.data(), 0, nullptr, &event));
  return EventHandle(event);
}

}  // namespace ebbscale::kernels
