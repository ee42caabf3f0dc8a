#include "analysis/layer_properties.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/layer_constants.h"
#include "base/text.h"

namespace npuscope {
namespace {

// The first few weights of each output channel; or of each tap, if they are depthwise.
Property weights_property(const Array& weights, std::int64_t encoded) {
  constexpr std::int64_t most_shown = 16;
  const std::vector<std::int16_t> values = weights.as<std::int16_t>();
  const bool is_by_tap = weights.shape[0] == 1 && weights.shape[1] * weights.shape[2] > 1;
  const std::int64_t rows = is_by_tap ? weights.shape[1] * weights.shape[2] : weights.shape[0];
  const std::int64_t length = rows == 0 ? 0 : std::ssize(values) / rows;
  Property by_row = channels_property(is_by_tap ? "by tap" : "by output", rows, [&](std::size_t row) {
    const auto shown = std::span(values).subspan(row * length, std::min(length, most_shown));
    return fmt::format("{}{}", fmt::join(shown, " "), length > most_shown ? " …" : "");
  });
  if (is_by_tap) {
    by_row.value = count_of(rows, "tap");
  }
  return {"Weights",
          shape_text(weights.shape) + ", less the zero point",
          {{"in the file", size_text(encoded) + " with the scales"}, std::move(by_row)}};
}

}  // namespace

std::vector<Property> layer_properties(const Dataflow& flow, const Layer& layer) {
  const std::optional<std::int64_t> offset = flow.offset(layer);
  if (!offset) {
    return {};
  }
  std::vector<Property> properties{
      {"Commands", fmt::format("{}, from 0x{:04x} in stream {}", count_of(std::ssize(layer.pieces), "kernel"), *offset,
                               layer.stream.value_or(0))}};
  if (!layer.pieces.empty()) {
    properties.push_back(registers_property(flow.kernel(layer, layer.pieces.front())));
    properties.back().value = layer.pieces.size() > 1 ? "of the first kernel" : "";
  }
  return properties;
}

DecodedConstants decoded_constants(const Dataflow& flow, const Layer& layer) {
  DecodedConstants decoded;
  const auto add_histogram = [&](std::string name, const Array& values) {
    if (auto histogram = constant_histogram(std::move(name), values)) {
      decoded.histograms.push_back(std::move(*histogram));
    }
  };
  const auto add_list = [&](std::string name, const std::vector<std::int64_t>& values) {
    decoded.properties.push_back(
        channels_property(std::move(name), values.size(), [&](std::size_t i) { return std::to_string(values[i]); }));
  };
  if (const std::optional<LayerWeights> constants = weights_of(flow, layer)) {
    if (constants->weights) {
      decoded.properties.push_back(weights_property(*constants->weights, encoded_bytes(layer)));
      add_histogram("Weights, decoded", *constants->weights);
    }
    add_list("Bias", constants->biases.as<std::int64_t>());
    add_histogram("Biases, decoded", constants->biases);
    const auto values = constants->multipliers.as<std::int64_t>();
    const auto shifts = constants->shifts.as<std::int32_t>();
    decoded.properties.push_back(channels_property("Multiplier", values.size(), [&](std::size_t i) {
      return multiplier_text({static_cast<std::uint32_t>(values[i]), shifts[i]});
    }));
  }
  if (const std::vector<std::int64_t> table = table_of(flow, layer); !table.empty()) {
    add_list("Table", table);
    decoded.properties.back().value = fmt::format("{} entries", table.size());
  }
  return decoded;
}

}  // namespace npuscope
