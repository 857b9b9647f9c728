#include "client/commands/eval.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "client/commands/json.h"
#include "client/quality/clip.h"
#include "client/quality/picture.h"
#include "client/quality/scoring.h"
#include "client/rpc/find_daemon.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

// What the output calls things.
struct Words {
  std::string example, frame, baseline;
};

Words words_for(const Listing& listing) {
  return listing.of_clips ? Words{"clip", "frame", "lanczos"}
                          : Words{"picture", "picture", "bicubic"};
}

ClipOptions clip_options(const EvalOptions& options) {
  constexpr int highest_crf = 51;  // x264's, at 8 bits
  ClipOptions clip;
  clip.frames = options.frames.value_or(clip.frames);
  clip.crf = options.crf.value_or(clip.crf);
  if (clip.frames < 1) throw std::invalid_argument("--frames must be at least 1");
  if (!(clip.crf >= 0 && clip.crf <= highest_crf)) {
    throw std::invalid_argument(
        fmt::format("--crf must be from 0, which is lossless, to {}", highest_crf));
  }
  return clip;
}

// JSON has no NaN, so a missing SSIM is written as null.
Json to_json(const Score& score, const v1::ModelInfo& model, const Words& words) {
  Json exits = Json::array();
  for (int i = 0; const auto& [fidelity, gpu_ms] : score.exits) {
    exits.push_back({{"exit", i + 1},
                     {"macs_per_pixel", model.exits(i).macs_per_pixel()},
                     {"psnr_db", fidelity.psnr_db},
                     {"gain_db", fidelity.psnr_db - score.baseline.psnr_db},
                     {"ssim", fidelity.ssim},
                     {"gpu_ms", gpu_ms}});
    ++i;
  }
  return {{words.baseline + "_psnr_db", score.baseline.psnr_db},
          {words.baseline + "_ssim", score.baseline.ssim},
          {"exits", exits}};
}

std::string ssim_text(double ssim) { return std::isnan(ssim) ? "-" : fmt::format("{:.4f}", ssim); }

void print_table(const Score& score, const v1::ModelInfo& model, const Words& words) {
  fmt::print("{:<9}{:>10}{:>10}{:>10}{:>9}{:>12}\n", "", "MACs/pixel", "PSNR dB", "gain dB", "SSIM",
             "ms/" + words.frame);
  fmt::print("{:<19}{:>10.2f}{:>19}\n", words.baseline, score.baseline.psnr_db,
             ssim_text(score.baseline.ssim));
  for (int i = 0; const auto& [fidelity, gpu_ms] : score.exits) {
    fmt::print("exit {:<4}{:>10}{:>10.2f}{:>+10.2f}{:>9}{:>12.1f}\n", i + 1,
               model.exits(i).macs_per_pixel(), fidelity.psnr_db,
               fidelity.psnr_db - score.baseline.psnr_db, ssim_text(fidelity.ssim), gpu_ms);
    ++i;
  }
  std::fflush(stdout);
}

void say_plan(const std::string& daemon, const Listing& listing, const ClipOptions& clip) {
  std::string what = count_text(std::ssize(listing.files), words_for(listing).example);
  if (listing.of_clips) what += clip.crf == 0 ? ", lossless" : fmt::format(", at CRF {}", clip.crf);
  say(fmt::format("using {}: {}", daemon, what));
  if (listing.left_out == 0) return;
  const auto count = static_cast<std::int64_t>(listing.left_out);
  say(listing.of_clips
          ? "leaving out " + count_text(count, "picture")
          : "leaving out " + count_text(count, "clip") + "; give --crf to score clips instead");
}

}  // namespace

void run_eval(const SharedOptions& shared, const EvalOptions& options) {
  const ClipOptions clip = clip_options(options);
  const Listing listing = list_examples(options.input, options.crf || options.frames);
  const Words words = words_for(listing);
  const auto load = [&](const ExampleFiles& files) {
    return listing.of_clips ? load_clip(files.original, clip) : load_picture(files);
  };
  // An input that is of no use is refused before a daemon is started for it.
  Example first = load(listing.files.front());

  const Connection connection = find_daemon(shared.daemon, model_file(options.model));
  const v1::Status status = connection.status();
  const v1::ModelInfo model = choose_model(status, options.model);
  const std::string model_label = options.model.empty() ? model.name() : options.model;
  say_plan(
      fmt::format("{}, model {}, on {}", connection.description(), model_label, status.device()),
      listing, clip);
  if (!model.kernels_note().empty()) say(model.kernels_note());
  warm_up(connection, model, first);

  std::vector<Score> scores;
  Json each = Json::array();
  for (const ExampleFiles& files : listing.files) {
    const Example example = scores.empty() ? std::exchange(first, {}) : load(files);
    const Score& score = scores.emplace_back(score_example(connection, model, example));
    const std::string name = files.original.filename();
    const Luma& frame = example.originals.front();
    each.push_back({{"name", name}, {"width", frame.width}, {"height", frame.height}});
    if (listing.of_clips) each.back()["frames"] = example.originals.size();
    each.back().update(to_json(score, model, words));
    if (shared.json || !listing.of_clips) continue;
    fmt::print("{}: {} of {}×{}\n", printable(name),
               count_text(std::ssize(example.originals), "frame"), frame.width, frame.height);
    print_table(score, model, words);
    if (listing.files.size() > 1) fmt::print("\n");
  }

  if (shared.json) {
    Json result{{"model", model_label}};
    if (listing.of_clips) result["crf"] = clip.crf;
    result.update(to_json(mean_of(scores), model, words));
    result[words.example + "s"] = each;
    print_json(result);
  } else if (!listing.of_clips || scores.size() > 1) {
    if (listing.of_clips) fmt::print("mean of {} clips\n", scores.size());
    print_table(mean_of(scores), model, words);
  }
}

}  // namespace ebbscale::client
