#include "client/commands/eval.h"

#include <fmt/core.h>

#include "client/commands/json.h"
#include "client/quality/picture_set.h"
#include "client/rpc/find_daemon.h"
#include "client/rpc/models.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

struct ExitScore {
  double psnr_db = 0;
  double gpu_ms = 0;
};

struct Score {
  double bicubic_psnr_db = 0;
  std::vector<ExitScore> exits;
};

ExitScore score_exit(const Connection& connection, const std::string& model, int exit,
                     const PicturePair& pair) {
  v1::StreamSettings settings;
  settings.set_model(model);
  settings.set_exit(exit);
  settings.set_width(pair.halved.width);
  settings.set_height(pair.halved.height);
  settings.set_layout(v1::LAYOUT_GREY);
  settings.set_bit_depth(8);
  v1::UpscaleRequest request;
  request.mutable_frame()->set_pixels(pair.halved.pixels);
  v1::UpscaleReply reply;
  FrameStream stream(connection, settings);
  stream.send(request);
  stream.receive(reply);
  stream.finish();

  if (static_cast<int>(reply.exit()) != exit) {
    throw std::runtime_error(fmt::format("the daemon ran exit {} in place of exit {}: {}",
                                         reply.exit(), exit, reply.exit_reason()));
  }
  if (reply.frame().pixels().size() != pair.original.pixels.size()) {
    throw std::runtime_error("the daemon sent a picture of the wrong size; is it another version?");
  }
  const Luma upscaled{pair.original.width, pair.original.height, reply.frame().pixels()};
  return {psnr_db(upscaled, pair.original), reply.gpu_ms()};
}

Score score_picture(const Connection& connection, const v1::ModelInfo& model,
                    const PicturePair& pair) {
  const Luma& original = pair.original;
  Score score{psnr_db(resize_bicubic(pair.halved, original.width, original.height), original)};
  for (int exit = 1; exit <= model.exits_size(); ++exit) {
    score.exits.push_back(score_exit(connection, model.name(), exit, pair));
  }
  return score;
}

Score mean_of(const std::vector<Score>& scores) {
  Score mean{.exits = std::vector<ExitScore>(scores.front().exits.size())};
  for (const Score& score : scores) {
    mean.bicubic_psnr_db += score.bicubic_psnr_db / scores.size();
    for (std::size_t i = 0; i < score.exits.size(); ++i) {
      mean.exits[i].psnr_db += score.exits[i].psnr_db / scores.size();
      mean.exits[i].gpu_ms += score.exits[i].gpu_ms / scores.size();
    }
  }
  return mean;
}

Json to_json(const Score& score, const v1::ModelInfo& model) {
  Json exits = Json::array();
  for (int i = 0; i < model.exits_size(); ++i) {
    exits.push_back({{"exit", i + 1},
                     {"macs_per_pixel", model.exits(i).macs_per_pixel()},
                     {"psnr_db", score.exits[i].psnr_db},
                     {"gain_db", score.exits[i].psnr_db - score.bicubic_psnr_db},
                     {"gpu_ms", score.exits[i].gpu_ms}});
  }
  return {{"bicubic_psnr_db", score.bicubic_psnr_db}, {"exits", exits}};
}

void print(const Score& mean, const v1::ModelInfo& model) {
  fmt::print("{:<9}{:>10}{:>10}{:>10}{:>12}\n", "", "MACs/pixel", "PSNR dB", "gain dB",
             "ms/picture");
  fmt::print("{:<19}{:>10.2f}\n", "bicubic", mean.bicubic_psnr_db);
  for (int i = 0; i < model.exits_size(); ++i) {
    const ExitScore& exit = mean.exits[i];
    fmt::print("exit {:<4}{:>10}{:>10.2f}{:>+10.2f}{:>12.1f}\n", i + 1,
               model.exits(i).macs_per_pixel(), exit.psnr_db, exit.psnr_db - mean.bicubic_psnr_db,
               exit.gpu_ms);
  }
}

}  // namespace

void run_eval(const SharedOptions& shared, const EvalOptions& options) {
  const std::vector<PictureFiles> pictures = list_pictures(options.folder);
  const Connection connection = find_daemon(shared.daemon, model_file(options.model));
  const v1::Status status = connection.status();
  const v1::ModelInfo model = choose_model(status, options.model);
  const std::string model_label = options.model.empty() ? model.name() : options.model;
  say(fmt::format("using {}, model {}, on {}: {}", connection.description(), model_label,
                  status.device(), count_text(std::ssize(pictures), "picture")));

  std::vector<Score> scores;
  Json each = Json::array();
  for (const PictureFiles& files : pictures) {
    const PicturePair pair = load_pair(files);
    // A driver may finish compiling on a kernel's first run, which is not the picture's time.
    if (scores.empty()) score_picture(connection, model, pair);
    each.push_back({{"name", files.original.filename().string()}});
    each.back().update(to_json(scores.emplace_back(score_picture(connection, model, pair)), model));
  }
  if (shared.json) {
    Json result{{"model", model_label}};
    result.update(to_json(mean_of(scores), model));
    result["pictures"] = each;
    print_json(result);
  } else {
    print(mean_of(scores), model);
  }
}

}  // namespace ebbscale::client
