#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/spelling.h"
#include "formats/tosa/catalogue.h"
#include "formats/tosa/tosa.h"

namespace npuscope::tosa {
namespace {

constexpr std::int64_t longest_decimal_list = 64;

std::string_view element_text(DataType element) {
  switch (element) {
    case DataType::boolean: return "i1";
    case DataType::u8: return "ui8";
    case DataType::u16: return "ui16";
    case DataType::f8e4m3: return "f8E4M3FN";
    case DataType::f8e5m2: return "f8E5M2";
    case DataType::f16:
    case DataType::bf16:
    case DataType::f32: return name_of(element);
    default: require<Unsupported>(is_signed(element), "TOSA has no type {}", name_of(element));
  }
  return name_of(element);
}

std::string tensor_text(const Tensor& tensor) {
  return fmt::format("tensor<{}{}{}>", fmt::join(tensor.shape(), "x"), tensor.rank() == 0 ? "" : "x",
                     element_text(tensor.element()));
}

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char c : text) {
    result +=
        c < ' ' || c > '~' || c == '"' || c == '\\' ? fmt::format("\\{:02X}", c) : std::string(1, static_cast<char>(c));
  }
  return result + '"';
}

std::string number_text(double value, DataType element) {
  if (element == DataType::boolean) {
    return value == 0 ? "false" : "true";
  }
  if (is_integer(element)) {
    return fmt::to_string(static_cast<std::int64_t>(value));
  }
  require<Unsupported>(element == DataType::f32, "values of type {} are not written", name_of(element));
  return std::isfinite(value) ? fmt::format("{:.8e}", value)
                              : fmt::format("0x{:08X}", std::bit_cast<std::uint32_t>(static_cast<float>(value)));
}

std::string elements_text(const Array& array) {
  const Bytes bytes = packed(array);
  // Versions of MLIR disagree on how booleans are packed in hexadecimal.
  const bool is_decimal = is_numeric(array.type) && array.type != DataType::i64 &&
                          (array.size() <= longest_decimal_list || array.type == DataType::boolean);
  if (!is_decimal) {
    return fmt::format("\"0x{:02X}\"", fmt::join(bytes, ""));
  }
  const std::vector<double> values = array.as<double>();
  if (values.size() == 1) {
    return number_text(values.front(), array.type);
  }
  const Strides strides = dense_strides(array.shape);
  const auto lists_starting_at = [&](std::int64_t index) {
    std::size_t count = 0;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      count += index % (strides[axis] * array.shape[axis]) == 0 ? 1 : 0;
    }
    return count;
  };
  std::string text;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    text += fmt::format("{}{}{}{}", i == 0 ? "" : ", ", std::string(lists_starting_at(i), '['),
                        number_text(values[i], array.type), std::string(lists_starting_at(i + 1), ']'));
  }
  return text;
}

std::string attribute_text(const Attribute& attribute, DataType element, MlirForm form) {
  if (const auto* values = std::get_if<Shape>(&attribute.value)) {
    return fmt::format("array<{}{}{}>", attribute.name == "perms" ? "i32" : "i64", values->empty() ? "" : ": ",
                       fmt::join(*values, ", "));
  }
  if (const auto* bound = std::get_if<double>(&attribute.value)) {
    return fmt::format("{} : {}", number_text(*bound, element), element_text(element));
  }
  std::string text = value_text(attribute);
  if (std::holds_alternative<bool>(attribute.value) || attribute.name == "acc_type") {
    return text;
  }
  if (attribute.choices.empty()) {
    return text + " : i32";
  }
  text = upper_case(text);
  return form == MlirForm::custom
             ? text
             : fmt::format("#tosa.{}<{}>", attribute.name == "mode" ? "resize_mode" : attribute.name, text);
}

// Commas separate these.
std::string names_text(const Tensors& tensors) {
  std::vector<std::string> names;
  for (const TensorRef& tensor : tensors) {
    std::ranges::replace(names.emplace_back(tensor->name), ',', '_');
  }
  return in_quotes(fmt::to_string(fmt::join(names, ",")));
}

struct Operands {
  std::vector<std::string> labels;
  std::vector<std::string> types;

  void add(std::string label, std::string type) {
    labels.push_back(std::move(label));
    types.push_back(std::move(type));
  }
};

class Printer {
 public:
  explicit Printer(MlirForm form) : form_(form) {}

  std::string print(const Graph& graph) && {
    std::vector<std::string> arguments;
    for (const TensorRef& input : graph.inputs) {
      labels_[input->id] = fmt::format("%arg{}", arguments.size());
      arguments.push_back(fmt::format("{}: {}", labels_[input->id], tensor_text(*input)));
    }
    for (const OperationRef& operation : graph.operations) {
      at(operation->label(), [&] { add_operation(*operation); });
    }
    Operands results;
    for (const TensorRef& output : graph.outputs) {
      results.add(label_of(*output), tensor_text(*output));
    }
    return fmt::format(
        "module {{\n  func.func @main({0}) -> ({1}) attributes {{tf.entry_function = {{inputs = {2}, outputs = {3}}}}} "
        "{{\n{4}    return {5}{6}{1}\n  }}\n}}\n",
        fmt::join(arguments, ", "), fmt::join(results.types, ", "), names_text(graph.inputs), names_text(graph.outputs),
        body_, fmt::join(results.labels, ", "), graph.outputs.empty() ? "" : " : ");
  }

 private:
  std::string add_line(std::string_view name, const Operands& operands, const std::string& attributes,
                       const std::string& type, const std::string& location = {}) {
    std::string label = fmt::format("%{}", lines_++);
    const std::string labels = fmt::to_string(fmt::join(operands.labels, ", "));
    // A constant has no custom form.
    const bool is_generic = form_ == MlirForm::generic || name == "tosa.const";
    body_ += is_generic ? fmt::format("    {} = \"{}\"({})", label, name, labels)
                        : fmt::format("    {} = {} {}", label, name, labels);
    if (!attributes.empty()) {
      body_ += is_generic ? fmt::format(" <{{{}}}>", attributes) : fmt::format(" {{{}}}", attributes);
    }
    body_ += fmt::format(" : ({}) -> {}{}\n", fmt::join(operands.types, ", "), type,
                         location.empty() ? "" : fmt::format(" loc({})", in_quotes(location)));
    return label;
  }

  std::string label_of(const Tensor& tensor) {
    if (tensor.constant && !labels_.contains(tensor.id)) {
      const std::string type = tensor_text(tensor);
      labels_[tensor.id] =
          add_line("tosa.const", {}, fmt::format("values = dense<{}> : {}", elements_text(*tensor.constant), type),
                   type, tensor.name);
    }
    return labels_.at(tensor.id);
  }

  void add_shape(Operands& operands, const Shape& values) {
    const std::string type = fmt::format("!tosa.shape<{}>", values.size());
    if (!shapes_.contains(values)) {
      const std::string list = values.empty() ? "" : fmt::format("[{}]", fmt::join(values, ", "));
      shapes_[values] = add_line("tosa.const_shape", {},
                                 fmt::format("values = dense<{}> : tensor<{}xindex>", list, values.size()), type);
    }
    operands.add(shapes_[values], type);
  }

  void add_operation(const Operation& operation) {
    const std::string name = operation.op.name();
    Operands operands;
    for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
      if (is_shape_operand(name, i)) {
        add_shape(operands, operation.constant_input(i));
      } else {
        operands.add(label_of(*operation.input(i)), tensor_text(*operation.input(i)));
      }
    }
    const std::vector<std::string_view> names = attribute_names(name);
    std::vector<std::string> attributes;
    for (const Attribute& attribute : operation.op.attributes()) {
      const bool goes_without_saying = (attribute.name == "nan_mode" && value_text(attribute) == "propagate") ||
                                       (attribute.name == "local_bound" && value_text(attribute) == "false");
      if (std::ranges::count(names, attribute.name) > 0 && !goes_without_saying) {
        attributes.push_back(attribute.name + " = " + attribute_text(attribute, operation.input()->element(), form_));
      }
    }
    const Tensor& output = *operation.output();
    labels_[output.id] =
        add_line(name, operands, fmt::to_string(fmt::join(attributes, ", ")), tensor_text(output), output.name);
  }

  MlirForm form_;
  std::string body_;
  int lines_ = 0;
  std::map<int, std::string> labels_;
  std::map<Shape, std::string> shapes_;
};

}  // namespace

std::string print_mlir(const Module& module, MlirForm form) {
  require_writable(module);
  return Printer(form).print(module.main());
}

}  // namespace npuscope::tosa
