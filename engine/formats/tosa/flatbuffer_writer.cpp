#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "formats/tosa/catalogue.h"
#include "formats/tosa/tosa.h"
#include "formats/tosa/wire_types.h"

namespace npuscope::tosa {
namespace {

using flatbuffers::Offset;
using Names = std::vector<std::string>;

wire::Type code_of_type(DataType element) {
  const auto* found = std::ranges::find(wire_types, element, &WireType::element);
  require<Unsupported>(found != wire_types.end() && element != DataType::i64, "TOSA 1.0 has no type {}",
                       name_of(element));
  return found->code;
}

std::uint32_t code_of_choice(const Attribute& attribute) {
  const std::int64_t index = std::get<std::int64_t>(attribute.value);
  return attribute.name == "acc_type" ? static_cast<std::uint32_t>(code_of_type(
                                            data_type_named(attribute.choices[index]).value_or(DataType::i32)))
                                      : index + 1;
}

class Writer {
 public:
  Bytes write(const Graph& graph) && {
    Names inputs;
    for (const TensorRef& input : graph.inputs) {
      inputs.push_back(names_[input->id] = unique(fmt::format("TosaInput_{}", inputs.size())));
      add_tensor(inputs.back(), *input);
    }
    Names outputs;
    for (const TensorRef& output : graph.outputs) {
      outputs.push_back(unique(fmt::format("TosaOutput_{}", outputs.size())));
      if (!output->constant) {
        names_.try_emplace(output->id, outputs.back());
      }
    }
    for (const OperationRef& operation : graph.operations) {
      at(operation->label(), [&] { add_operation(*operation); });
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      // An output that is also an input, a constant or an earlier output needs a tensor of its own.
      if (const std::string name = value_name(*graph.outputs[i]); name != outputs[i]) {
        add_tensor(outputs[i], *graph.outputs[i]);
        add_operator("tosa.identity", {name}, outputs[i]);
      }
    }
    const auto main = builder_.CreateString("main");
    const auto block = wire::CreateBlock(builder_, main, builder_.CreateVector(operators_),
                                         builder_.CreateVector(tensors_), builder_.CreateVectorOfStrings(inputs),
                                         builder_.CreateVectorOfStrings(outputs), builder_.CreateVector(shapes_));
    const auto region = wire::CreateRegion(builder_, main, builder_.CreateVector(&block, 1));
    const auto regions = builder_.CreateVector(&region, 1);
    wire::FinishFileBuffer(builder_,
                           wire::CreateFile(builder_, wire::CreateVersion(builder_, 1, 0, 0, false), regions));
    return {builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize()};
  }

 private:
  // Operators refer to tensors by name.
  std::string unique(std::string name) {
    std::ranges::replace(name, '\0', '_');
    while (name.empty() || !taken_.insert(name).second) {
      name += fmt::format("_{}", taken_.size());
    }
    return name;
  }

  // Arm's readers take values in place, and its writers pad them.
  Offset<flatbuffers::Vector<std::uint8_t>> add_bytes(Bytes bytes) {
    bytes.resize(round_up(std::ssize(bytes), 8));
    require(builder_.GetSize() + std::ssize(bytes) <= limits::file_bytes, "the file would pass the limit of {} bytes",
            limits::file_bytes);
    builder_.ForceVectorAlignment(bytes.size(), 1, 8);
    return builder_.CreateVector(bytes);
  }

  Offset<flatbuffers::Vector<std::int32_t>> add_integers(const Shape& values) {
    const std::vector<std::int32_t> narrow(values.begin(), values.end());
    require(std::ranges::equal(narrow, values), "{} does not fit 32 bits", shape_text(values));
    return builder_.CreateVector(narrow);
  }

  void add_tensor(const std::string& name, const Tensor& tensor, Bytes values = {}) {
    const wire::Type type = at("tensor " + tensor.label(), [&] { return code_of_type(tensor.element()); });
    const auto data = add_bytes(std::move(values));
    const auto shape = add_integers(tensor.shape());
    const auto none = builder_.CreateSharedString("");
    tensors_.push_back(
        wire::CreateTensor(builder_, builder_.CreateSharedString(name), shape, type, data, false, false, none));
  }

  Offset<flatbuffers::Vector<Offset<flatbuffers::String>>> add_names(const Names& names) {
    std::vector<Offset<flatbuffers::String>> strings;
    strings.reserve(names.size());
    for (const std::string& name : names) {
      strings.push_back(builder_.CreateSharedString(name));
    }
    return builder_.CreateVector(strings);
  }

  void add_operator(std::string_view name, const Names& inputs, const std::string& output,
                    Offset<wire::Attributes> attributes = {}) {
    const std::uint32_t code = code_of(name);
    attributes = attributes.IsNull() ? wire::CreateAttributes(builder_) : attributes;
    const auto input_names = add_names(inputs);
    const auto output_names = add_names({output});
    const auto location = wire::CreateLocation(builder_, builder_.CreateSharedString("loc(unknown)"));
    operators_.push_back(wire::CreateOperator(builder_, code, code, attributes, input_names, output_names, location));
  }

  std::string value_name(const Tensor& tensor) {
    if (tensor.constant && !names_.contains(tensor.id)) {
      const std::string& name = names_[tensor.id] = unique(tensor.name.empty() ? "const" : tensor.name);
      add_tensor(name, tensor, packed(*tensor.constant));
      add_operator("tosa.const", {}, name);
    }
    return names_.at(tensor.id);
  }

  std::string shape_name(const Shape& values) {
    const auto [entry, is_new] = shape_names_.try_emplace(values);
    if (is_new) {
      entry->second = unique("shape");
      const auto data = add_bytes(Array::of(DataType::i64, {std::ssize(values)}, values).bytes);
      shapes_.push_back(
          wire::CreateShapeValue(builder_, builder_.CreateSharedString(entry->second), values.size(), data));
      add_operator("tosa.const_shape", {}, entry->second);
    }
    return entry->second;
  }

  Offset<wire::Attributes> add_attributes(const Operation& operation) {
    const std::vector<std::string_view> names = attribute_names(operation.op.name());
    const Attributes attributes = operation.op.attributes();
    // What a table points to is written before it.
    std::map<std::string, Offset<void>> lists;
    for (const Attribute& attribute : attributes) {
      if (const auto* values = std::get_if<Shape>(&attribute.value)) {
        lists[attribute.name] = add_integers(*values).Union();
      } else if (const auto* bound = std::get_if<double>(&attribute.value)) {
        lists[attribute.name] =
            add_bytes(Array::of(operation.input()->element(), {}, std::vector{*bound}).bytes).Union();
      }
    }
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (const Attribute& attribute : attributes) {
      const auto found = std::ranges::find(names, attribute.name);
      if (found == names.end()) {
        continue;
      }
      const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(found - names.begin());
      if (lists.contains(attribute.name)) {
        builder_.AddOffset(field, lists[attribute.name]);
      } else if (const auto* flag = std::get_if<bool>(&attribute.value)) {
        builder_.AddElement<std::uint8_t>(field, *flag ? 1 : 0, 0);
      } else if (attribute.choices.empty()) {
        builder_.AddElement(field, static_cast<std::int32_t>(std::get<std::int64_t>(attribute.value)), 0);
      } else {
        builder_.AddElement(field, code_of_choice(attribute), 0U);
      }
    }
    return {builder_.EndTable(start)};
  }

  void add_operation(const Operation& operation) {
    const std::string name = operation.op.name();
    Names inputs;
    inputs.reserve(operation.inputs.size());
    for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
      inputs.push_back(is_shape_operand(name, i) ? shape_name(operation.constant_input(i))
                                                 : value_name(*operation.input(i)));
    }
    const Tensor& output = *operation.output();
    if (!names_.contains(output.id)) {
      names_[output.id] = unique(output.name.empty() ? name.substr(name.find('.') + 1) : output.name);
    }
    add_tensor(names_[output.id], output);
    add_operator(name, inputs, names_[output.id], add_attributes(operation));
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<wire::Operator>> operators_;
  std::vector<Offset<wire::Tensor>> tensors_;
  std::vector<Offset<wire::ShapeValue>> shapes_;
  std::map<int, std::string> names_;
  std::map<Shape, std::string> shape_names_;
  std::set<std::string> taken_;
};

}  // namespace

Bytes write(const Module& module) {
  require_writable(module);
  return Writer().write(module.main());
}

}  // namespace npuscope::tosa
