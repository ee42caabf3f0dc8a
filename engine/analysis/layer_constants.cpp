#include "analysis/layer_constants.h"

#include <algorithm>

#include "ethosu/memory.h"
#include "ethosu/weights.h"

namespace npuscope {
namespace {

ByteView constants_at(const Dataflow& flow, const Layer& layer, const ethosu::ByteRange& range) {
  const ByteView constants = flow.streams.at(layer.stream.value_or(0)).constants->bytes;
  return ethosu::Memory(constants).view(range.address, range.length);
}

// The later stripes use the same constants again.
std::span<const Piece> first_stripe(const Layer& layer) {
  return {layer.pieces.begin(), std::ranges::find_if(layer.pieces, [](const Piece& piece) { return piece.row > 0; })};
}

ethosu::DecodedWeights decode(const Dataflow& flow, const Layer& layer, const Piece& piece) {
  const auto views = [&](const std::optional<ethosu::CoreStreams>& streams) {
    const std::array<ethosu::ByteRange, 2> cores = streams.value_or(ethosu::CoreStreams()).cores;
    return std::array{constants_at(flow, layer, cores[0]), constants_at(flow, layer, cores[1])};
  };
  return decode_weights(*flow.streams.at(layer.stream.value_or(0)).stream.accelerator,
                        weight_layout(flow.kernel(layer, piece)), views(piece.weights), views(piece.scales));
}

}  // namespace

std::optional<LayerWeights> weights_of(const Dataflow& flow, const Layer& layer) {
  const std::span<const Piece> slices = first_stripe(layer);
  if (slices.empty()) {
    return std::nullopt;
  }
  const ethosu::Kernel& kernel = flow.kernel(layer, slices.front());
  const bool is_weighted = has_weights(kernel.arithmetic.function);
  if (!std::ranges::all_of(slices,
                           [&](const Piece& piece) { return piece.scales && (piece.weights || !is_weighted); })) {
    return std::nullopt;
  }
  // Depthwise slices are joined within each tap, and the others end to end.
  const kernels::Window& window = kernel.arithmetic.window;
  const bool is_depthwise = kernel.arithmetic.function == ethosu::Function::depthwise;
  std::vector<std::vector<std::int16_t>> rows(is_depthwise ? window.taps() : 1);
  std::vector<std::int64_t> biases;
  std::vector<std::int64_t> multipliers;
  std::vector<std::int64_t> shifts;
  for (const Piece& piece : slices) {
    const ethosu::DecodedWeights decoded = decode(flow, layer, piece);
    const std::int64_t length = std::ssize(decoded.weights) / std::ssize(rows);
    auto next = decoded.weights.begin();
    for (std::vector<std::int16_t>& row : rows) {
      row.insert(row.end(), next, next + length);
      next += length;
    }
    for (const ethosu::ScaleRecord& record : decoded.scale_records) {
      biases.push_back(record.bias);
      multipliers.push_back(record.multiplier.value);
      shifts.push_back(record.multiplier.shift);
    }
  }
  const std::int64_t depth = std::ssize(biases);
  LayerWeights result{std::nullopt, Array::of(DataType::i64, {depth}, biases),
                      Array::of(DataType::i64, {depth}, multipliers), Array::of(DataType::i64, {depth}, shifts)};
  if (is_weighted) {
    std::vector<std::int16_t> weights;
    for (const std::vector<std::int16_t>& row : rows) {
      weights.insert(weights.end(), row.begin(), row.end());
    }
    const Shape shape{is_depthwise ? 1 : depth, window.y.taps, window.x.taps,
                      is_depthwise ? depth : kernel.input_depth};
    result.weights = Array::of(DataType::i16, shape, weights);
  }
  return result;
}

std::int64_t encoded_bytes(const Layer& layer) {
  std::int64_t bytes = 0;
  for (const Piece& piece : first_stripe(layer)) {
    for (const auto& streams : {piece.weights, piece.scales}) {
      bytes += streams ? streams->cores[0].length + streams->cores[1].length : 0;
    }
  }
  return bytes;
}

std::vector<std::int64_t> table_of(const Dataflow& flow, const Layer& layer) {
  if (!layer.table) {
    return {};
  }
  const DataType type = flow.kernel(layer, layer.pieces.front()).arithmetic.output_type;
  const ByteView bytes = constants_at(flow, layer, *layer.table);
  std::vector<std::int64_t> stored =
      Array{type, {std::ssize(bytes) / size_of(type)}, {bytes.begin(), bytes.end()}}.as<std::int64_t>();
  if (size_of(type) != 2) {
    return stored;
  }
  // Each entry is a sample and the slope to the next.
  std::vector<std::int64_t> samples;
  for (std::size_t i = 0; i < stored.size(); i += 2) {
    samples.push_back(stored[i]);
  }
  samples.push_back(samples.back() + stored.back());
  return samples;
}

}  // namespace npuscope
