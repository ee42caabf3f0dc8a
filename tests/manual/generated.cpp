#include "generated.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "session/operator_support.h"
#include "session/pipeline.h"

namespace npuscope::manual {
namespace {

constexpr std::string_view opening = "<!-- generated: ";
constexpr std::string_view ending = "<!-- end -->";

std::string passes_text(const Pipeline& pipeline) {
  std::string text = "| pass | does | can be switched off |\n|---|---|---|\n";
  for (const Pass& pass : pipeline) {
    text += fmt::format("| `{}` | {} | {} |\n", pass.name, pass.summary, pass.is_required ? "no" : "yes");
  }
  return text;
}

// By marker.
const std::map<std::string, std::string, std::less<>>& parts() {
  static const auto all = [] {
    const OperatorSupport support = operator_support({});
    const auto marker = [](std::string_view name) { return fmt::format("{}{} -->", opening, name); };
    return std::map<std::string, std::string, std::less<>>{
        {marker("ethos-u passes"), passes_text(ethosu_pipeline())},
        {marker("tosa passes"), passes_text(tosa_pipeline())},
        {marker("tflite operators"), support.tflite},
        {marker("tosa operators"), support.tosa},
        {marker("legalised operators"), support.legalised},
        {marker("limits"), support.limits},
    };
  }();
  return all;
}

}  // namespace

std::vector<std::string> generated_markers() {
  std::vector<std::string> markers;
  for (const auto& [marker, text] : parts()) {
    markers.push_back(marker);
  }
  return markers;
}

std::string regenerated(std::string_view page) {
  std::string result;
  for (std::size_t start = page.find(opening); start != std::string_view::npos; start = page.find(opening)) {
    const std::string_view marker = page.substr(start, page.find('\n', start) - start);
    const auto part = parts().find(marker);
    require(part != parts().end(), "nothing generates {}", marker);
    const std::size_t end = page.find(ending, start);
    require(end < page.find(opening, start + 1), "no {} follows {}", ending, marker);
    result += fmt::format("{}{}\n{}\n", page.substr(0, start), marker, part->second);
    page.remove_prefix(end);
  }
  return result.append(page);
}

}  // namespace npuscope::manual
