#include "governor/launch/flush_plan.h"

#include "proto/median.h"

namespace ebbscale::governor {
namespace {

constexpr std::size_t frames_remembered = 9;
constexpr int frames_per_plan = 16;

KernelTime mean_of(const std::vector<KernelTime>& kernels) {
  KernelTime mean;
  for (const KernelTime& kernel : kernels) {
    mean.generation_us += kernel.generation_us / kernels.size();
    mean.execution_us += kernel.execution_us / kernels.size();
  }
  return mean;
}

}  // namespace

void FlushPlan::prepare(const std::shared_ptr<const LaunchTable>& table, double gpu_mhz) {
  const bool settled = recent_.size() == frames_remembered;
  if (settled && table == table_ && gpu_mhz == planned_mhz_ &&
      frames_since_planning_ < frames_per_plan) {
    return;
  }
  table_ = table;
  planned_mhz_ = gpu_mhz;
  frames_since_planning_ = 0;
  profile_ = profile(gpu_mhz);
  if (!batches() || profile_.empty()) return;

  if (settings_.mode == LaunchMode::mean) {
    mean_count_ = table_->count_for(mean_of(profile_), static_cast<int>(profile_.size()));
  } else if (settings_.mode == LaunchMode::sequence) {
    ends_batch_.clear();
    for (const int batch : best_batches(table_->costs, profile_)) {
      ends_batch_.resize(ends_batch_.size() + batch);
      ends_batch_.back() = true;
    }
  }
}

bool FlushPlan::flushes_after(int index, int pending, double generation_us) const {
  if (settings_.mode == LaunchMode::fixed) return pending >= settings_.fixed_count;
  if (!batches() || index >= std::ssize(profile_)) return false;
  if (settings_.mode == LaunchMode::mean) return pending >= mean_count_;
  if (settings_.mode == LaunchMode::sequence) return ends_batch_[index];
  const KernelTime now{generation_us, profile_[index].execution_us};
  return pending >= table_->count_for(now, static_cast<int>(profile_.size()));
}

void FlushPlan::learn(std::vector<KernelTime> kernels, double gpu_mhz) {
  for (KernelTime& kernel : kernels) kernel.execution_us *= gpu_mhz;
  if (!recent_.empty() && recent_.front().size() != kernels.size()) recent_.clear();
  recent_.push_back(std::move(kernels));
  if (recent_.size() > frames_remembered) recent_.pop_front();
  ++frames_since_planning_;
}

std::vector<KernelTime> FlushPlan::profile(double gpu_mhz) const {
  std::vector<KernelTime> kernels(recent_.empty() ? 0 : recent_.front().size());
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const auto median_of = [&](double KernelTime::*time) {
      std::vector<double> values;
      values.reserve(recent_.size());
      for (const auto& frame : recent_) values.push_back(frame[index].*time);
      return proto::median(std::move(values));
    };
    kernels[index] = {median_of(&KernelTime::generation_us),
                      median_of(&KernelTime::execution_us) / gpu_mhz};
  }
  return kernels;
}

}  // namespace ebbscale::governor
