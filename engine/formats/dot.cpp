#include "formats/dot.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"

namespace npuscope {
namespace {

constexpr std::size_t most_constants_listed = 8;

// Graphviz gives a meaning to backslashes and to entities, even between quotes.
std::string label_of(const std::vector<std::string>& lines) {
  std::string label;
  for (const std::string& line : lines) {
    label += label.empty() || line.empty() ? "" : "\\n";
    for (const char c : abbreviated(line)) {
      label += c == '&' ? "&amp;" : std::string(c == '"' || c == '\\' ? "\\" : "") + c;
    }
  }
  return fmt::format("label=\"{}\"", label);
}

}  // namespace

std::string dot_text(const Graph& graph) {
  std::string text = "digraph {\n  node [shape=box, fontname=\"sans-serif\"];\n  edge [fontname=\"sans-serif\"];\n";
  std::map<int, std::string> writers;
  const auto connect = [&](const Tensor& tensor, const std::string& reader) {
    if (const auto writer = writers.find(tensor.id); writer != writers.end()) {
      text += fmt::format("  {} -> {} [{}];\n", writer->second, reader, label_of({type_text(tensor.type)}));
    }
  };
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const std::string& node = writers[graph.inputs[i]->id] = fmt::format("input{}", i);
    text += fmt::format("  {} [shape=ellipse, {}];\n", node, label_of({"input", graph.inputs[i]->name}));
  }
  for (std::size_t i = 0; i < graph.operations.size(); ++i) {
    const Operation& operation = *graph.operations[i];
    const std::string node = fmt::format("operation{}", i);
    std::vector<std::string> lines{operation.op.title(), operation.outputs.empty() ? "" : operation.output()->name};
    for (const TensorRef& input : operation.inputs) {
      if (input && input->constant && lines.size() < 2 + most_constants_listed) {
        lines.push_back("constant " + type_text(input->type));
      } else if (input) {
        connect(*input, node);
      }
    }
    text += fmt::format("  {} [{}];\n", node, label_of(lines));
    for (const TensorRef& output : operation.outputs) {
      writers[output->id] = node;
    }
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string node = fmt::format("output{}", i);
    text += fmt::format("  {} [shape=ellipse, {}];\n", node, label_of({"output", graph.outputs[i]->name}));
    connect(*graph.outputs[i], node);
  }
  return text + "}\n";
}

}  // namespace npuscope
