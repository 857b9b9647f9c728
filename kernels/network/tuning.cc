#include "kernels/network/tuning.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <sstream>

#include "kernels/families/chain_recipe.h"
#include "kernels/network/timing.h"
#include "kernels/system/crash_note.h"
#include "kernels/system/stamped_file.h"

namespace ebbscale::kernels {
namespace {

// The least time that each chain took, in nanoseconds a pixel. Other work only ever adds to it.
std::map<int, double> time_chains(Lane& lane, const Network& network, const DeviceInfo& device) {
  // Enough to fill a GPU. Anything else runs these kernels too slowly for that.
  const FrameFormat format = device.gpu ? FrameFormat{640, 360} : FrameFormat{64, 32};
  Session session(lane, network, format);
  std::map<int, double> times;
  for (int exit = 1; exit <= network.graph().exit_count(); ++exit) {
    auto series = time_frames(session, exit, 2).launches_ms;
    for (std::size_t i = 0; i < series.size(); ++i) {
      const Launch& launch = session.launches(exit)[i];
      if (!launch.chain) continue;
      const double time = 1e6 * std::ranges::min(series[i]) / (format.width * launch.extent.rows);
      double& least = times.try_emplace(*launch.chain, time).first->second;
      least = std::min(least, time);
    }
  }
  return times;
}

std::string tile_name(int tile) { return fmt::format("tile {}", tile + 1); }
std::string group_name(int group) { return fmt::format("work-group {}", group + 1); }

// A line for each shape, in their order.
std::string record_of(const Variants& variants) {
  std::string lines;
  for (const auto& [shape, variant] : variants) {
    lines += fmt::format("{} {}\n", variant.tile, variant.work_group);
  }
  return lines;
}

Variants read_record(const std::string& record, const Family& family,
                     const std::map<std::string, int>& shapes) {
  std::istringstream lines(record);
  Variants variants;
  for (const auto& [shape, chain] : shapes) {
    auto& [tile, work_group] = variants[shape];
    lines >> tile >> work_group;
    tile = std::clamp(tile, 0, family.tile_count() - 1);
    work_group = std::clamp(work_group, 0, static_cast<int>(family.work_groups().size()) - 1);
  }
  return variants;
}

}  // namespace

Variants fastest(const Graph& graph, const std::vector<Chain>& chains,
                 const std::vector<VariantTime>& timed) {
  auto ranked = timed;
  std::ranges::sort(ranked, {}, &VariantTime::nanoseconds_per_pixel);
  Variants variants;
  for (const VariantTime& each : ranked) {
    variants.emplace(shape_of(graph, chains[each.chain]), each.variant);
  }
  return variants;
}

Tuner::Tuner(ProgramCache& programs, Lane& lane, std::shared_ptr<const Family> family,
             const Graph& graph, std::filesystem::path state_dir)
    : programs_(programs),
      lane_(lane),
      family_(std::move(family)),
      graph_(graph),
      state_dir_(std::move(state_dir)),
      chains_(family_->chains(graph)),
      subject_(lane.device.info().name + family_->label()) {
  for (int index = 0; index < std::ssize(chains_); ++index) {
    shapes_.emplace(shape_of(graph, chains_[index]), index);
  }
  for (const auto& [shape, chain] : shapes_) subject_ += shape;
}

std::string Tuner::attempt(const std::string& trial, const auto& work) const {
  try {
    const CrashNote note(state_dir_, lane_.device.info().stamp() + subject_, trial);
    work();
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

void Tuner::leave_out(const std::string& what, const std::string& fault) {
  if (fault.empty()) return;
  spdlog::warn("the {} kernels go without {}: {}", family_->label(), what, fault);
  if (first_fault_.empty()) first_fault_ = fault;
}

Choice Tuner::saved_or_tuned() {
  const std::size_t groups = family_->work_groups().size();
  if (family_->tile_count() == 1 && groups == 1) return check({"these kernels"});
  const auto file = state_dir_ / "tuning" / digest(subject_);
  const auto stamp =
      fmt::format("variants 1 {} {} {} {} {}", EBBSCALE_VERSION, lane_.device.info().stamp(),
                  family_->tile_count(), groups, subject_);
  if (const auto record = read_stamped(file, stamp)) {
    Choice saved =
        check({"the saved choice " + digest(*record), read_record(*record, *family_, shapes_)});
    if (saved.network) return saved;
    spdlog::warn("the saved variants of the {} kernels fail: {}", family_->label(), saved.fault);
  }
  spdlog::info("timing variants of the {} kernels", family_->label());
  Choice tuned = tune();
  if (tuned.network) write_stamped(file, stamp, record_of(tuned.variants));
  return tuned;
}

// Times every tile, then every work-group with each shape's best tile. A check sees only whole
// pictures, so if the winners fail together it takes a set that passes to tell which are wrong.
Choice Tuner::tune() {
  const std::string fault = attempt("the kernels around the layers", [&] {
    for (const Precision precision : precisions_of(*family_, graph_)) {
      build_outer_kernels(programs_, *family_, graph_, precision);
    }
  });
  if (!fault.empty()) return {.fault = fault};
  const auto built = build_tiles();
  if (built.size() < shapes_.size()) return {.fault = first_fault_};

  Variants variants;
  for (int tile = 0; tile < family_->tile_count(); ++tile) {
    bool used = false;
    for (const auto& [shape, tiles] : built) {
      const bool has_it = std::ranges::count(tiles, tile) > 0;
      variants[shape].tile = has_it ? tile : tiles.front();
      used |= has_it;
    }
    if (used) time({tile_name(tile), variants});
  }
  if (!timed_.empty()) variants = fastest(graph_, chains_, timed_);
  for (int group = 1; group < std::ssize(family_->work_groups()); ++group) {
    for (auto& [shape, variant] : variants) variant.work_group = group;
    time({group_name(group), variants});
  }
  if (timed_.empty()) return {.fault = first_fault_};

  Choice winners = check({"the fastest variants", fastest(graph_, chains_, timed_)});
  if (winners.network) return winners;
  for (const Trial& trial : timed_trials_) {
    if (Choice choice = check(trial); choice.network) return swap_in_faster(std::move(choice));
  }
  return winners;
}

// A kernel that does not build costs its own shape the tile. A crash costs every shape the tile,
// since to find which others crash would take a death each.
std::map<std::string, std::vector<int>> Tuner::build_tiles() {
  std::map<std::string, std::vector<int>> built;
  const auto build = [&](const std::string& shape, const Chain& chain, int tile) {
    try {
      for (const Precision precision : precisions_of(*family_, graph_)) {
        const Kernel kernel(programs_, family_->chain(graph_, chain, precision, tile),
                            family_->work_groups()[0]);
      }
      built[shape].push_back(tile);
    } catch (const OpenClError& error) {
      leave_out(tile_name(tile) + " for " + chain_label(graph_, chain), error.what());
    }
  };
  for (int tile = 0; tile < family_->tile_count(); ++tile) {
    const std::string fault = attempt(tile_name(tile), [&] {
      for (const auto& [shape, chain] : shapes_) build(shape, chains_[chain], tile);
    });
    leave_out(tile_name(tile), fault);
  }
  return built;
}

void Tuner::time(const Trial& trial) {
  const std::string fault = attempt(trial.name, [&] {
    const Network network(programs_, family_, graph_, trial.variants);
    const auto times = time_chains(lane_, network, lane_.device.info());
    for (const auto& [shape, chain] : shapes_) {
      const Kernel& kernel = network.kernels({}).chains[chain];
      timed_.push_back(
          {chain, trial.variants.at(shape), kernel.tile(), kernel.work_group(), times.at(chain)});
    }
    timed_trials_.push_back(trial);
  });
  leave_out(trial.name, fault);
}

Choice Tuner::check(const Trial& trial) {
  Choice choice{trial.variants};
  choice.fault = attempt(trial.name, [&] {
    Network network(programs_, family_, graph_, trial.variants);
    choice.checks = check_network(lane_, network, checks_made_++);
    for (const CheckResult& result : choice.checks) {
      if (result.passed()) continue;
      throw std::runtime_error(
          fmt::format("exit {} is {} codes from the reference at {} bits on {}", result.exit,
                      result.difference, result.format.bit_depth, lane_.device.info().name));
    }
    choice.network = std::move(network);
  });
  return choice;
}

// One variant at a time, fastest first, so that a failure is that variant's.
Choice Tuner::swap_in_faster(Choice passed) {
  std::ranges::sort(timed_, {}, &VariantTime::nanoseconds_per_pixel);
  for (const auto& [shape, chain] : shapes_) {
    for (VariantTime& each : timed_) {
      if (each.chain != chain) continue;
      if (each.variant == passed.variants.at(shape)) break;
      Trial trial{fmt::format("{} and {} for layer {}, {}", tile_name(each.variant.tile),
                              group_name(each.variant.work_group), chains_[chain].last() + 1,
                              chain_label(graph_, chains_[chain])),
                  passed.variants};
      trial.variants[shape] = each.variant;
      Choice choice = check(trial);
      if (choice.network) {
        passed = std::move(choice);
        break;
      }
      each.wrong = true;
      leave_out(trial.name, choice.fault);
    }
  }
  return passed;
}

}  // namespace ebbscale::kernels
