#include "analysis/properties.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "ethosu/disassemble.h"
#include "operators/npu/kernel.h"
#include "operators/registry.h"

namespace npuscope {
namespace {

constexpr std::size_t longest_value = 200;
constexpr std::size_t most_channels = 2048;

void add_multipliers(std::vector<Property>& properties, const npu::Kernel& kernel) {
  if (kernel.operand_multiplier != Multiplier{}) {
    properties.push_back({"Operand multiplier", multiplier_text(kernel.operand_multiplier)});
  }
  if (!kernel.multipliers.empty()) {
    properties.push_back(channels_property("Multiplier", kernel.multipliers.size(),
                                           [&](std::size_t i) { return multiplier_text(kernel.multipliers[i]); }));
  }
}

Property attributes_property(const Operator& op) {
  Property property{"Attributes"};
  // An NPU kernel has some twenty, most of them at their defaults.
  for (const Attribute& attribute : op.as<npu::Kernel>() ? given_attributes(op) : op.attributes()) {
    property.parts.push_back({attribute.name, short_value_text(attribute)});
  }
  return property;
}

void add_tensors(std::vector<Property>& properties, std::string_view role, const Tensors& tensors) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::string name = tensors.size() == 1 ? std::string(role) : fmt::format("{} {}", role, i);
    properties.push_back(tensors[i] ? tensor_property(name, *tensors[i]) : Property{name, "absent"});
  }
}

}  // namespace

Property channels_property(std::string name, std::size_t count,
                           const std::function<std::string(std::size_t)>& describe) {
  if (count == 1) {
    return {std::move(name), describe(0)};
  }
  Property property{std::move(name), fmt::format("{} channels", count)};
  for (std::size_t channel = 0; channel < std::min(count, most_channels); ++channel) {
    property.parts.push_back({std::to_string(channel), describe(channel)});
  }
  if (count > most_channels) {
    property.parts.push_back({"…", fmt::format("{} more", count - most_channels)});
  }
  return property;
}

std::string multiplier_text(const Multiplier& multiplier) {
  return fmt::format("{} >> {} = {:.6g}", multiplier.value, multiplier.shift, multiplier.real());
}

std::string short_value_text(const Attribute& attribute) {
  const auto* list = std::get_if<std::vector<std::int64_t>>(&attribute.value);
  return list != nullptr && list->size() > 8 ? count_of(std::ssize(*list), "value")
                                             : abbreviated(value_text(attribute), longest_value);
}

Property registers_property(const ethosu::Job& job) {
  Property registers{"Registers"};
  for (auto& [name, value] : ethosu::properties(job)) {
    registers.parts.push_back({std::move(name), std::move(value)});
  }
  return registers;
}

Property tensor_property(std::string name, const Tensor& tensor) {
  Property property{std::move(name), type_text(tensor.type)};
  if (tensor.constant) {
    property.value += " constant";
  } else if (tensor.is_variable) {
    property.value += " variable";
  }
  property.parts.push_back({"name", tensor.name.empty() ? tensor.label() : printable(tensor.name)});
  const Quantization& quantization = tensor.type.quantization;
  if (!quantization.empty()) {
    property.parts.push_back(channels_property(
        "scale", quantization.scales.size(), [&](std::size_t i) { return fmt::format("{}", quantization.scales[i]); }));
  }
  if (const std::vector<std::int64_t>& zeros = quantization.zero_points; !zeros.empty()) {
    const bool are_equal = std::ranges::count(zeros, zeros.front()) == std::ssize(zeros);
    property.parts.push_back(channels_property("zero point", are_equal ? 1 : zeros.size(),
                                               [&](std::size_t i) { return std::to_string(zeros[i]); }));
  }
  if (!tensor.constant && quantization.scales.size() == 1 && quantization.zero_points.size() == 1 &&
      is_quantized(tensor.element())) {
    const auto real = [&](std::int64_t stored) {
      return quantization.scales.front() *
             (static_cast<double>(stored) - static_cast<double>(quantization.zero_points.front()));
    };
    property.parts.push_back({"real range", fmt::format("{:.5g} to {:.5g}", real(lowest_of(tensor.element())),
                                                        real(highest_of(tensor.element())))});
  }
  if (tensor.constant && is_integer(tensor.element()) && tensor.size() <= 8 &&
      std::ssize(tensor.constant->bytes) == tensor.type.bytes()) {
    property.parts.push_back({"value", shape_text(tensor.constant->as<std::int64_t>())});
  }
  return property;
}

std::vector<Property> operation_properties(const Operation& operation) {
  std::vector<Property> properties;
  if (Property attributes = attributes_property(operation.op); !attributes.parts.empty()) {
    properties.push_back(std::move(attributes));
  }
  if (const auto* kernel = operation.op.as<npu::Kernel>()) {
    add_multipliers(properties, *kernel);
  }
  add_tensors(properties, "Input", operation.inputs);
  add_tensors(properties, "Output", operation.outputs);
  return properties;
}

std::vector<Property> command_properties(const TimelineEntry& entry) {
  return {{"Offset", fmt::format("0x{:04x} in stream {}", entry.offset, entry.stream)},
          {"Cycles", fmt::format("{}, from {}", entry.end - entry.start, entry.start)},
          {"Limited by", std::string(name_of(entry.limit))},
          registers_property(*entry.job)};
}

}  // namespace npuscope
