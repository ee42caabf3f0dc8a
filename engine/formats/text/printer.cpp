#include <fmt/ranges.h>

#include "base/text.h"
#include "formats/text/graph_text.h"
#include "operators/registry.h"

namespace npuscope::text {
namespace {

constexpr std::size_t longest_inline_value = 72;
constexpr std::int64_t most_listed_elements = 64;

std::string quoted(const std::string& text) { return value_text({.value = text}); }

template <class T>
std::string one_or_list(const std::vector<T>& values) {
  return values.size() == 1 ? fmt::format("{}", values.front()) : fmt::format("[{}]", fmt::join(values, ","));
}

class Printer {
 public:
  Printer(const Module& module, Style style) : module_(module), full_(style == Style::full) {}

  std::string print() && {
    if (full_) {
      line(fmt::format("npuscope {}", format_version));
    }
    for (const Graph& graph : module_.graphs) {
      print_graph(graph);
    }
    if (full_) {
      print_packaging(*module_.packaging);
    }
    for (std::size_t i = 0; i < long_values_.size(); ++i) {
      line(fmt::format("{}@{} = {}", i == 0 ? "\n" : "", i, long_values_[i]));
    }
    return std::move(text_);
  }

 private:
  void line(const std::string& content) { (text_ += content) += '\n'; }

  std::string value(std::string text) {
    if (!full_ || text.size() <= longest_inline_value) {
      return text;
    }
    long_values_.push_back(std::move(text));
    return fmt::format("@{}", long_values_.size() - 1);
  }

  std::string hex(const Bytes& bytes) { return value(value_text({.value = bytes})); }

  std::string name(const TensorRef& tensor) {
    if (!tensor) {
      return "none";
    }
    const int number = full_ ? tensor->id : static_cast<int>(numbers_.size());
    return fmt::format("%{}", numbers_.try_emplace(tensor->id, number).first->second);
  }

  std::string names(const Tensors& tensors) {
    std::vector<std::string> all;
    for (const TensorRef& tensor : tensors) {
      all.push_back(name(tensor));
    }
    return fmt::to_string(fmt::join(all, ", "));
  }

  std::string declaration(const Tensor& tensor) {
    std::string text = type_text(tensor.type);
    const Quantization& quantization = tensor.type.quantization;
    if (!quantization.empty()) {
      text += " scale " + value(one_or_list(quantization.scales));
    }
    if (quantization.zero_points != Shape(quantization.scales.size(), 0)) {
      text += " zero " + value(one_or_list(quantization.zero_points));
    }
    if (quantization.axis != 0) {
      text += fmt::format(" axis {}", quantization.axis);
    }
    if (tensor.is_variable) {
      text += " variable";
    }
    return full_ ? text + bookkeeping(tensor) : text;
  }

  std::string bookkeeping(const Tensor& tensor) {
    std::string text;
    if (!tensor.signature.empty()) {
      text += " signature " + shape_text(tensor.signature);
    }
    if (const auto offset = module_.arena_offsets.find(tensor.id); offset != module_.arena_offsets.end()) {
      text += fmt::format(" at {}", offset->second);
    }
    if (!tensor.tflite_extras.empty()) {
      text += " extras " + hex(tensor.tflite_extras);
    }
    if (!tensor.name.empty()) {
      text += " name " + value(quoted(tensor.name));
    }
    return text;
  }

  std::string elements(const Array& array) {
    const bool is_listable = is_integer(array.type) && array.size() <= most_listed_elements &&
                             std::ssize(array.bytes) == array.size() * size_of(array.type);
    return is_listable ? value(shape_text(array.as<std::int64_t>())) : hex(array.bytes);
  }

  // Tensors that no operation writes are declared just before their first use.
  void declare_missing(const Tensors& tensors) {
    for (const TensorRef& tensor : tensors) {
      if (tensor && !numbers_.contains(tensor->id)) {
        std::string text = name(tensor) + (tensor->constant ? " = constant : " : " = unwritten : ");
        text += declaration(*tensor);
        line(tensor->constant ? text + " = " + elements(*tensor->constant) : text);
      }
    }
  }

  void print_operation(const Operation& operation) {
    declare_missing(operation.inputs);
    declare_missing(operation.intermediates);
    std::string text = operation.outputs.empty() ? "" : names(operation.outputs) + " = ";
    text += operation.op.name() + (operation.inputs.empty() ? "" : " " + names(operation.inputs));
    std::vector<std::string> attributes;
    for (const Attribute& attribute : given_attributes(operation.op)) {
      attributes.push_back(attribute.name + " = " + value(value_text(attribute)));
    }
    if (!attributes.empty()) {
      text += fmt::format(" {{{}}}", fmt::join(attributes, ", "));
    }
    if (!operation.intermediates.empty()) {
      text += " intermediates " + names(operation.intermediates);
    }
    if (full_ && operation.version != 1) {
      text += fmt::format(" version {}", operation.version);
    }
    for (const TensorRef& output : operation.outputs) {
      text += (output == operation.outputs.front() ? " : " : ", ") + declaration(*output);
    }
    if (full_ && (operation.stays_on_cpu || !operation.note.empty())) {
      text +=
          "  # " + printable(operation.stays_on_cpu ? "on the CPU: " + operation.stays_on_cpu->reason : operation.note);
    }
    line(text);
  }

  void print_graph(const Graph& graph) {
    if (full_ || module_.graphs.size() > 1) {
      line("\ngraph " + quoted(full_ ? graph.name : ""));
    }
    for (const TensorRef& input : graph.inputs) {
      const bool is_repeated = numbers_.contains(input->id);
      const std::string label = name(input);
      line(is_repeated ? "input " + label : label + " = input : " + declaration(*input));
    }
    for (const OperationRef& operation : graph.operations) {
      print_operation(*operation);
    }
    for (const State& state : graph.states) {
      declare_missing({state.before});
      line("state " + names({state.before, state.after}));
    }
    declare_missing(graph.outputs);
    line(graph.outputs.empty() ? "output" : "output " + names(graph.outputs));
  }

  void print_packaging(const Packaging& packaging) {
    if (!packaging.description.empty()) {
      line("description " + value(quoted(packaging.description)));
    }
    for (const Signature& signature : packaging.signatures) {
      std::string text = fmt::format("signature {} graph {}", quoted(signature.key), signature.graph);
      for (const Signature::Entry& entry : signature.inputs) {
        text += fmt::format(" input {} %{}", quoted(entry.name), entry.tensor);
      }
      for (const Signature::Entry& entry : signature.outputs) {
        text += fmt::format(" output {} %{}", quoted(entry.name), entry.tensor);
      }
      line(text);
    }
    for (const Metadata& entry : packaging.metadata) {
      line("metadata " + quoted(entry.name) + " " + hex(entry.content));
    }
    if (!packaging.archive.empty()) {
      line("archive " + hex(packaging.archive));
    }
  }

  const Module& module_;
  bool full_;
  std::map<int, int> numbers_;
  std::vector<std::string> long_values_;
  std::string text_;
};

}  // namespace

std::string print(const Module& module, Style style) { return Printer(module, style).print(); }

}  // namespace npuscope::text
