#include <fmt/format.h>

#include <algorithm>

#include "analysis/accuracy.h"
#include "analysis/sources.h"
#include "base/text.h"

namespace npuscope {

std::string LayerError::title() const {
  return title_of({operation}) + (tensor->name.empty() ? "" : " " + tensor->label());
}

std::string Accuracy::title(std::size_t model) const {
  const ModelKind kind = models[model].kind;
  const auto first = std::ranges::find(models, kind, &Contender::kind);
  return std::ranges::count(models, kind, &Contender::kind) == 1
             ? std::string(name_of(kind))
             : fmt::format("{} {}", name_of(kind), static_cast<std::ptrdiff_t>(model) - (first - models.begin()) + 1);
}

std::string Accuracy::share_text(std::int64_t count) const {
  const auto all = static_cast<std::int64_t>(samples_run);
  const double percent = all == 0 ? 0 : 100 * static_cast<double>(count) / static_cast<double>(all);
  // Nearly all must not be rounded to all.
  return fmt::format("{:.2f}% ({} of {})", count < all ? std::min(percent, 99.99) : percent, count, all);
}

std::string Accuracy::headline() const {
  const std::string count = count_of(static_cast<std::int64_t>(samples_run), "sample");
  if (classes == 0) {
    return count + ". The model is not taken for a classifier, so there is no top-1.";
  }
  return fmt::format("{}, {} classes.{}", count, classes, correct.empty() ? " Accuracy needs labels." : "");
}

std::string Accuracy::verdict() const {
  if (departure) {
    return fmt::format("First difference: sample {}, {}. {}", departure->sample, samples->name(departure->sample),
                       departure->message);
  }
  std::string text;
  for (const ModelPair& pair : pairs) {
    if (pair.must_match) {
      text += text.empty() ? "" : " ";
      text += pair.different == 0 ? fmt::format("The {} model equals the {} one, bit for bit, on every sample.",
                                                title(pair.second), title(pair.first))
                                  : fmt::format("The {} model differs on {}, but every rewrite keeps its promise.",
                                                title(pair.second), count_of(pair.different, "sample"));
    }
  }
  return text;
}

std::string Accuracy::float_remark() const {
  return models.front().kind == ModelKind::float_reference
             ? "The float reference runs the quantised weights, dequantised. It is not the trained float model, so it "
               "leaves out what rounding the weights has cost."
             : "";
}

}  // namespace npuscope
