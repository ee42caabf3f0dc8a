#include "analysis/listing_diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>
#include <unordered_map>
#include <utility>

#include "analysis/dataflow.h"
#include "analysis/listing.h"
#include "analysis/properties.h"
#include "base/text.h"
#include "operators/registry.h"

namespace npuscope {
namespace {

std::string names_of(const Tensors& tensors) {
  std::vector<std::string> names;
  names.reserve(tensors.size());
  for (const TensorRef& tensor : tensors) {
    names.push_back(tensor ? fmt::format("%{}", tensor->id) : "none");
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string line_of(const Operation& operation) {
  std::string text = operation.outputs.empty() ? "" : names_of(operation.outputs) + " = ";
  text += printable(operation.op.title()) + " " + names_of(operation.inputs);
  for (const TensorRef& output : operation.outputs) {
    text += (output == operation.outputs.front() ? " : " : ", ") + type_text(output->type);
  }
  std::vector<std::string> attributes;
  if (operation.op.as<RecoveredOperator>() == nullptr) {
    for (const Attribute& attribute : given_attributes(operation.op)) {
      attributes.push_back(attribute.name + " = " + short_value_text(attribute));
    }
  }
  if (!attributes.empty()) {
    text += fmt::format(" {{{}}}", fmt::join(attributes, ", "));
  }
  if (operation.stays_on_cpu) {
    return text + "  # on the CPU: " + printable(operation.stays_on_cpu->reason);
  }
  const std::string& remark =
      operation.note.empty() && !operation.outputs.empty() ? operation.output()->name : operation.note;
  return remark.empty() ? text : text + "  # " + abbreviated(remark, 100);
}

std::vector<DiffLine> lines_of(const Listed& listed) {
  std::vector<DiffLine> lines;
  lines.reserve(listed.graph.inputs.size() + listed.graph.operations.size() + 1);
  for (const TensorRef& input : listed.graph.inputs) {
    lines.push_back({.text = fmt::format("%{} = input : {}", input->id, type_text(input->type))});
  }
  for (const OperationRef& operation : listed.graph.operations) {
    lines.push_back({.text = line_of(*operation), .operation = operation});
  }
  lines.push_back({.text = "output " + names_of(listed.graph.outputs)});
  std::istringstream plan(listed.plan != nullptr ? listing_of(*listed.plan) : "");
  for (std::string line; std::getline(plan, line);) {
    lines.push_back({.text = line});
  }
  return lines;
}

// An operation whose long values changed has the same text, but is another object.
std::string key_of(const DiffLine& line) { return fmt::format("{} {}", fmt::ptr(line.operation.get()), line.text); }

}  // namespace

std::vector<DiffLine> listing_diff(const Listed& before, const Listed& after) {
  std::vector<DiffLine> earlier = lines_of(before);
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < earlier.size(); ++place) {
    places.try_emplace(key_of(earlier[place]), place);
  }
  std::vector<DiffLine> lines;
  std::vector<DiffLine> added;
  std::size_t next = 0;
  const auto end_hunk = [&](std::size_t place) {
    for (; next < place; ++next) {
      lines.emplace_back(std::move(earlier[next])).sign = '-';
    }
    for (DiffLine& line : std::exchange(added, {})) {
      lines.emplace_back(std::move(line)).sign = '+';
    }
  };
  for (DiffLine& line : lines_of(after)) {
    if (const auto kept = places.find(key_of(line)); kept != places.end() && kept->second >= next) {
      end_hunk(kept->second);
      lines.push_back(std::move(line));
      ++next;
    } else {
      added.push_back(std::move(line));
    }
  }
  end_hunk(earlier.size());
  return lines;
}

}  // namespace npuscope
