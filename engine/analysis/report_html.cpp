#include "analysis/report_html.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/charts.h"
#include "base/escaping.h"
#include "base/text.h"

namespace npuscope {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 1000px; margin: 2em auto;
       padding: 0 1em; overflow-wrap: anywhere; }
p { margin: .3em 0; white-space: pre-wrap; }
.good, .warning, .bad { border-left: 4px solid; padding: .1em .5em; }
.good { border-color: #009e73; }
.warning { border-color: #e69f00; background: #fdf5e2; }
.bad { border-color: #d55e00; background: #fbe9dd; }
table { border-collapse: collapse; width: 100%; }
th, td { padding: .15em .6em; border-bottom: 1px solid #ddd; text-align: right; white-space: nowrap; }
th:nth-child(-n+2), td:nth-child(-n+2) { text-align: left; }
td:first-child { white-space: normal; }
body > svg { width: 100%; font-size: 12px; }
)";

std::string_view colour_of(Hue hue) {
  constexpr std::array<std::string_view, 8> colours{"#0072b2", "#56b4e9", "#009e73", "#f0e442",
                                                    "#e69f00", "#d55e00", "#cc79a7", "#b0b0b0"};
  return colours.at(static_cast<int>(hue));
}

std::string note_html(const Note& note) {
  constexpr std::array<std::string_view, 4> classes{"plain", "good", "warning", "bad"};
  return fmt::format("<p class=\"{}\">{}</p>\n", classes.at(static_cast<int>(note.tone)), markup_text(note.text));
}

std::string section_html(const ReportSection& section) {
  std::string html = fmt::format("<h2>{}</h2>\n", markup_text(section.title));
  for (const Note& note : section.notes) {
    html += note_html(note);
  }
  return html;
}

std::string box_svg(const ChartBox& box, double x, double y, double width, double height) {
  constexpr double least_labelled_width = 40;
  constexpr double line_height = 13;
  const std::string place = fmt::format(R"(x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}")", x, y, width, height);
  std::string svg =
      fmt::format("<rect {} fill=\"{}\"{}><title>{}</title></rect>\n", place, colour_of(box.hue),
                  std::min(width, height) > 3 ? R"( stroke="#333" stroke-width=".5")" : "", markup_text(box.details));
  if (width >= least_labelled_width && height >= line_height) {
    // An inner <svg> clips its text.
    svg += fmt::format("<svg {} pointer-events=\"none\"><text x=\"3\" y=\"{:.1f}\" fill=\"{}\">{}</text></svg>\n",
                       place, height / 2 + 4, box.hue == Hue::blue ? "#fff" : "#000", markup_text(box.label));
  }
  return svg;
}

std::string chart_html(const Chart& chart) {
  constexpr double left = 120;
  constexpr double width = 840;
  constexpr double top = 18;
  const bool has_lanes = !chart.lanes.empty();
  const double height = has_lanes ? 24 * chart.height : 360;
  const auto x_of = [&](double x) { return left + width * x / chart.width; };
  const auto y_of = [&](double y) { return top + height * (has_lanes ? y / chart.height : 1 - y / chart.height); };
  const auto text = [](double x, double y, std::string_view anchor, std::string_view words) {
    return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor,
                       markup_text(words));
  };
  std::string html = "<p>";
  for (const auto& [hue, meaning] : chart.legend) {
    html += fmt::format("<span style=\"color:{}\">■</span> {}   ", colour_of(hue), markup_text(meaning));
  }
  html += fmt::format("</p>\n<svg role=\"img\" viewBox=\"0 0 1000 {}\">\n", top + height + 40);
  html += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="none" stroke="#999"/>)", left, top, width,
                      height);
  for (const double tick : axis_ticks(0, chart.width, 8, 1)) {
    html += text(x_of(tick), top + height + 15, "middle", tick_text(tick));
  }
  html += text(left + width / 2, top + height + 33, "middle", chart.x_title);
  for (std::size_t lane = 0; lane < chart.lanes.size(); ++lane) {
    html += text(left - 6, y_of(static_cast<double>(lane) + 0.5) + 4, "end", chart.lanes[lane]);
  }
  if (!has_lanes) {
    for (const double tick : axis_ticks(0, chart.height, 8, 0.001)) {
      html += text(left - 6, y_of(tick) + 4, "end", tick_text(tick));
    }
    html += fmt::format("<g transform=\"translate(50 {}) rotate(-90)\">{}</g>", top + height / 2,
                        text(0, 0, "middle", chart.y_title));
  }
  for (const ChartBox& box : chart.boxes) {
    // What takes no time, such as a CPU operator, must still be seen.
    const double least = box.hue == Hue::purple ? 2 : 0.2;
    html += box_svg(box, x_of(box.left), std::min(y_of(box.low), y_of(box.high)),
                    std::max(x_of(box.right) - x_of(box.left), least),
                    std::max(std::abs(y_of(box.high) - y_of(box.low)), 0.5));
  }
  if (chart.peak) {
    html +=
        fmt::format(R"(<path d="M{:.1f} {}v{}" stroke="#000" stroke-dasharray="4"/>)", x_of(*chart.peak), top, height);
    html += text(x_of(*chart.peak), top - 5, "middle", "peak");
  }
  return html + "</svg>\n";
}

std::string layers_html(const Report& report) {
  std::string html = "<h2>Cost by layer</h2>\n<table>\n<tr>";
  for (const std::string_view title : layer_columns) {
    html += fmt::format("<th>{}</th>", title);
  }
  for (std::size_t row = 0; row < report.layers.size(); ++row) {
    html += "</tr>\n<tr>";
    for (std::size_t column = 0; column < layer_columns.size(); ++column) {
      html += fmt::format("<td>{}</td>", markup_text(report.cell(row, column)));
    }
  }
  return html + "</tr>\n</table>\n";
}

}  // namespace

std::string report_html(const Report& report, const Fit& fit, const std::vector<ReportSection>& more,
                        const ProgramMap* baseline) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<title>{0}: npuscope report</title>\n"
      "<style>{1}</style>\n</head>\n<body>\n<h1>{0}</h1>\n",
      markup_text(printable(report.subject.name)), style);
  html += note_html(report.target) + note_html({report.totals()}) + note_html(fit.verdict) +
          note_html({"Times are estimates, and were never checked on hardware."}) + section_html(fit.section);
  for (const std::vector<ReportSection>* sections : {&more, &report.sections}) {
    for (const ReportSection& section : *sections) {
      html += section_html(section);
    }
  }
  const ProgramMap& map = *report.subject.map;
  if (!map.flow.streams.empty()) {
    html += "<h2>Timeline, coloured by what limits each command</h2>\n" + chart_html(timeline_chart(map, baseline));
  }
  for (const MemoryRegion& region : map.regions) {
    if (!region.blocks.empty()) {
      const MemoryUse peak = region.use_at(region.peak);
      html += fmt::format("<h2>Buffers in the {}</h2>\n<p>{} of {} are alive at the peak, with {} of padding.</p>\n",
                          region.name(), size_text(peak.bytes), size_text(region.size),
                          size_text(peak.padding + peak.alignment)) +
              chart_html(memory_chart(region));
    }
  }
  return html + layers_html(report) + "</body>\n</html>\n";
}

}  // namespace npuscope
