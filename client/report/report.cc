#include "client/report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/report/markup.h"
#include "client/report/plots.h"
#include "client/runs/figures.h"
#include "client/system/files.h"

namespace ebbscale::client {
namespace {

constexpr std::string_view signature = "<!-- An ebbscale report -->\n";

constexpr std::string_view page_style = R"(
:root{color-scheme:light dark}
body{margin:0 auto;padding:24px 16px;max-width:960px;background:var(--paper);color:var(--ink);
font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}
h1{font-size:24px;margin:0 0 4px}
h2{font-size:18px;margin:28px 0 6px}
p{margin:4px 0}
footer,.about{color:var(--soft)}
footer{font-size:13px;margin-top:16px}
.simulated{margin:12px 0;padding:8px 12px;border-left:4px solid #e69f00;background:#e69f001f}
.scroll{overflow-x:auto}
table{border-collapse:collapse;min-width:100%;font-size:14px;font-variant-numeric:tabular-nums}
th,td{padding:3px 0 3px 14px;text-align:right;border-bottom:1px solid var(--rule);
overflow-wrap:normal}
th:first-child{position:sticky;left:0;padding:3px 4px 3px 0;text-align:left;font-weight:400;
color:var(--soft);background:var(--paper)}
thead th+th{border-bottom:3px solid var(--run)}
nav{position:sticky;top:0;z-index:1;display:flex;flex-wrap:wrap;gap:2px 18px;padding:8px 0;
background:var(--paper);border-bottom:1px solid var(--rule)}
input{accent-color:var(--run);margin:0 6px 0 0}
figure{margin:8px 0 0;break-inside:avoid}
figure>svg{display:block;width:100%}
@media(max-width:480px){table{font-size:13px}th,td{padding-left:8px}}
)";

bool simulated(const Run& run) { return run.history.simulated(); }

std::string label(const Run& run) {
  return escaped(run.name) + (simulated(run) ? " (simulated)" : "");
}

// The device and the workload, if all the runs have the same.
std::string subject(const std::vector<Run>& runs) {
  const auto of = [](const Run& run) {
    const std::string workload = workload_text(run.history.workload());
    return (simulated(run) ? "Simulated phone: " : "Device: ") + run.history.profile() +
           (workload.empty() ? "" : ". " + workload);
  };
  const bool alike =
      std::ranges::all_of(runs, [&](const Run& run) { return of(run) == of(runs[0]); });
  return alike ? escaped(of(runs[0])) : "";
}

std::string table(const std::vector<Run>& runs) {
  std::string html = "<div class=scroll><table><thead><tr><th>run";
  std::vector<std::vector<Figure>> figures;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    html += fmt::format(R"(<th scope=col class="{}">{})", run_classes(i), escaped(runs[i].name));
    figures.push_back(figures_of(runs[i]));
  }
  html += "<tbody>\n";
  const auto add_row = [&](std::string_view name, const auto& cell) {
    html += fmt::format("<tr><th scope=row>{}", name);
    for (std::size_t i = 0; i < runs.size(); ++i) html += "<td>" + escaped(cell(i));
    html += '\n';
  };
  add_row("policy", [&](auto i) { return runs[i].history.policy(); });
  add_row("readings", [&](auto i) { return simulated(runs[i]) ? "simulated" : "measured"; });
  if (subject(runs).empty()) {
    add_row("device", [&](auto i) { return runs[i].history.profile(); });
    add_row("workload", [&](auto i) { return workload_text(runs[i].history.workload()); });
  }
  for (std::size_t row = 0; row < figures[0].size(); ++row) {
    add_row(figures[0][row].label, [&](auto i) { return figures[i][row].text(); });
  }
  if (!std::ranges::all_of(runs, simulated)) {
    add_row("charging", [&](auto i) {
      const auto charging = was_charging(runs[i]);
      return !charging ? "-" : *charging ? "yes" : "no";
    });
  }
  return html + "</table></div>\n";
}

std::string page(const std::vector<Run>& runs) {
  std::string style = fmt::format("{}{}figure{{padding:{}px 10px {}px {}px}}\n", plot_style,
                                  page_style, plot_above, plot_below, plot_left);
  std::string legend;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    style += fmt::format("body:has(#run{0}:not(:checked)) svg .run{0}{{display:none}}\n", i);
    legend += fmt::format(R"(<label class="{}"><input type=checkbox id=run{} checked>{}</label>)",
                          run_classes(i), i, label(runs[i]));
  }
  std::string html = fmt::format(R"(<!doctype html>
<html lang=en><meta charset=utf-8>
<meta http-equiv=Content-Security-Policy
 content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name=viewport content="width=device-width,initial-scale=1">
<link rel=icon href="data:,">
<title>ebbscale report</title>
<style>{}</style>
<h1>ebbscale report</h1>
<p class=about>{}</p>
)",
                                 style, subject(runs));
  if (std::ranges::any_of(runs, simulated)) {
    html += fmt::format(
        "<p class=simulated><b>{}.</b> The simulated phone ranks policies; it predicts no real "
        "device.</p>\n",
        std::ranges::all_of(runs, simulated) ? "Simulated" : "Partly simulated");
  }
  html += "<h2>Summary</h2>\n" + table(runs);
  std::string notes;
  for (const std::string& note : caveats(runs)) notes += "<li>" + escaped(note);
  if (!notes.empty()) html += "<ul>" + notes + "</ul>\n";
  html += "<h2>Over time</h2>\n<nav>" + legend + "</nav>\n";
  for (const Plot& plot : plots_of(runs)) {
    html += fmt::format("<figure><svg height={} role=img aria-label=\"{}\">{}</svg></figure>\n",
                        plot.height, plot.title, plot.content);
  }
  return html +
         "<footer><p>Lines are means, and the bands round them span the samples, which are a "
         "second apart. Frame time is the GPU's, with upload and download."
         "<p>PSNR is what the model's file gives for each exit taken, not a measure of this video. "
         "A late or dropped frame scores 3 dB below exit 1. Quality given up is against the "
         "deepest exit.</footer>\n";
}

std::string picture(const std::vector<Run>& runs) {
  constexpr int width = 880;
  constexpr int margin = 18;
  constexpr int line_height = 19;
  int y = margin;
  std::string content;
  if (const std::string text = subject(runs); !text.empty()) {
    content +=
        fmt::format(R"(<text class="title" x="{}" y="{}" dy="10">{}</text>)", margin, y, text);
    y += line_height + 4;
  }
  for (std::size_t i = 0; i < runs.size(); ++i, y += line_height) {
    content +=
        fmt::format(R"(<path class="mean {0}" d="M{1} {2}m0 6h24"/>)"
                    R"(<text x="{1}" y="{2}" dx="32" dy="10">{3}, policy {4}{5}</text>)",
                    run_classes(i), margin, y, label(runs[i]), escaped(runs[i].history.policy()),
                    runs[i].throttled() ? "; shaded while the OS throttles it" : "");
  }
  // Two columns. The legend says what the lanes would.
  std::vector<Plot> plots = plots_of(runs);
  std::erase_if(plots, [](const Plot& plot) { return plot.lanes; });
  constexpr int column = (width - margin) / 2;
  for (std::size_t i = 0; i < plots.size(); ++i) {
    content += fmt::format("\n<svg x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\">{}</svg>",
                           margin + i % 2 * column + plot_left, y + plot_above + 8,
                           column - margin - plot_left, plots[i].height, plots[i].content);
    if (i % 2 == 1 || i + 1 == plots.size()) y += plot_above + 8 + plots[i].height + plot_below;
  }
  return fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">
<style>{2}</style>
<rect width="100%" height="100%" style="fill:var(--paper)"/>
{3}
</svg>
)svg",
      width, y + 6, plot_style, content);
}

}  // namespace

Report::Report(const std::string& path, bool overwrite)
    : plots_alone_(path.ends_with(".svg")),
      file_(path, "", overwrite || made_before(path, signature)) {}

void Report::write(const std::vector<Run>& runs) {
  file_.write_whole(std::string(signature) + (plots_alone_ ? picture(runs) : page(runs)));
}

}  // namespace ebbscale::client
