#include "analysis/sources.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace npuscope {

Sources::Sources(const Graph& imported) {
  for (const OperationRef& operation : imported.operations) {
    by_id_[operation->id] = operation;
  }
}

Operations Sources::of(const Operation& operation) const {
  Operations sources;
  for (const int origin : operation.origins) {
    if (const auto found = by_id_.find(origin); found != by_id_.end()) {
      sources.push_back(found->second);
    }
  }
  return sources;
}

std::string title_of(const Operations& operations) {
  std::string title;
  for (const OperationRef& operation : operations) {
    title += fmt::format("{}#{} {}", title.empty() ? "" : " + ", operation->id, printable(operation->op.title()));
  }
  return title;
}

std::string layer_name(const Operations& sources) {
  const OperationRef last = std::ranges::max(sources, {}, &Operation::id);
  const bool is_named = !last->outputs.empty() && !last->output()->name.empty();
  return title_of(sources) + (is_named ? " " + last->output()->label() : "");
}

}  // namespace npuscope
