// Writes the model that the window opens when it is given none. It is untrained: its weights are seeded, and scaled so
// that every feature map uses a good part of its range.

#include <cmath>
#include <iostream>
#include <random>

#include "base/files.h"
#include "formats/tflite/tflite.h"
#include "operators/tfl/binary.h"
#include "operators/tfl/convolution.h"
#include "operators/tfl/fully_connected.h"
#include "operators/tfl/pad.h"
#include "operators/tfl/pool.h"
#include "operators/tfl/reshape.h"
#include "operators/tfl/sigmoid.h"
#include "operators/tfl/softmax.h"
#include "session/session.h"

namespace npuscope {
namespace {

class Builder {
 public:
  TensorRef input(std::string name, TensorType type) {
    return graph_.inputs.emplace_back(tensor(std::move(name), std::move(type)));
  }

  TensorRef constant(std::string name, const TensorType& type, const std::vector<std::int64_t>& values) {
    return tensor(std::move(name), type, share(Array::of(type.element, type.shape, values)));
  }

  TensorRef add(std::string name, Operator op, Tensors inputs, const Quantization& quantization, Shape shape = {}) {
    const int id = module_.next_operation_id++;
    Operation operation{.op = std::move(op), .inputs = std::move(inputs), .id = id, .origins = {id}};
    TensorType type{DataType::i8, std::move(shape), quantization};
    operation.outputs = {share(Tensor{.type = type})};
    type.shape = operation.op.infer(operation).front();
    operation.outputs = {tensor(std::move(name), type)};
    check(operation);
    return graph_.operations.emplace_back(share(std::move(operation)))->output();
  }

  // `gain` is about how much larger the outputs are than the inputs.
  TensorRef weighted(const std::string& name, Operator op, const TensorRef& source, const Shape& shape, double gain,
                     const Quantization& output) {
    constexpr double weight_deviation = 24.7;  // of what peaked() gives
    const auto* convolution = op.as<tfl::Convolution>();
    const int axis = convolution != nullptr && convolution->depthwise ? 3 : 0;
    const std::int64_t channels = shape[axis];
    const std::int64_t taps = element_count(shape) / channels;
    Quantization of_weights{.axis = axis};
    Quantization of_bias;
    for (const std::int64_t percent : seeded(convolution ? channels : 1, 25)) {
      const auto scale =
          static_cast<float>(gain * (1 + 0.01 * static_cast<double>(percent)) / weight_deviation / std::sqrt(taps));
      of_weights.scales.push_back(scale);
      of_bias.scales.push_back(scale * source->scale());
    }
    of_weights.zero_points = of_bias.zero_points = Shape(of_weights.scales.size(), 0);
    const TensorRef weights =
        constant(name + "/weights", {DataType::i8, shape, of_weights}, peaked(element_count(shape)));
    const TensorRef bias = constant(name + "/bias", {DataType::i32, {channels}, of_bias}, seeded(channels, 2000));
    return add(name, std::move(op), {source, weights, bias}, output);
  }

  Module finish(const TensorRef& output) && {
    graph_.outputs = {output};
    module_.graphs = {std::move(graph_)};
    module_.packaging =
        std::make_shared<const Packaging>(Packaging{"npuscope's example: untrained, with seeded weights"});
    return std::move(module_);
  }

 private:
  TensorRef tensor(std::string name, TensorType type, ArrayRef constant = nullptr) {
    return share(Tensor{module_.next_tensor_id++, std::move(name), std::move(type), std::move(constant)});
  }

  std::vector<std::int64_t> seeded(std::int64_t count, std::int64_t bound) {
    std::vector<std::int64_t> values(count);
    for (std::int64_t& value : values) {
      value = static_cast<std::int64_t>(random_() % (2 * bound + 1)) - bound;
    }
    return values;
  }

  // Mostly near zero, as trained weights are, so that they compress.
  std::vector<std::int64_t> peaked(std::int64_t count) {
    std::vector<std::int64_t> values(count);
    for (std::int64_t& value : values) {
      const std::vector<std::int64_t> factors = seeded(3, 127);
      value = factors[0] * factors[1] * factors[2] / (127 * 127);
    }
    return values;
  }

  Module module_;
  Graph graph_{.name = "main"};
  std::mt19937 random_{1};
};

// Ten classes for each quarter of a small image.
Module example() {
  using tfl::Activation;
  using tfl::Convolution;
  using tfl::Padding;
  const Quantization pixel = Quantization::of(1.0F / 64, 0);
  const Quantization positive = Quantization::of(0.02F, -128);
  const Quantization centred = Quantization::of(0.045F, 3);
  const Quantization share_of_one = Quantization::of(1.0F / 256, -128);
  const Quantization unit = Quantization::of(1.0F / 128, 0);

  Builder net;
  const TensorRef image = net.input("image", {DataType::i8, {1, 32, 32, 3}, pixel});
  const TensorRef amounts = net.constant("pad/amounts", {DataType::i32, {4, 2}}, {0, 0, 1, 1, 1, 1, 0, 0});
  const TensorRef padded = net.add("pad", tfl::Pad{}, {image, amounts}, pixel);
  const TensorRef stem = net.weighted(
      "stem", Convolution{.padding = Padding::valid, .stride_x = 2, .stride_y = 2, .activation = Activation::relu},
      padded, {16, 3, 3, 3}, 1.2, positive);

  const TensorRef spatial = net.weighted("block/depthwise", Convolution{.depthwise = true, .depth_multiplier = 1}, stem,
                                         {1, 3, 3, 16}, 1.4, centred);
  const TensorRef mixed = net.weighted("block/pointwise", Convolution{}, stem, {16, 1, 1, 16}, 1.6, centred);
  const TensorRef gate = net.add("block/gate", tfl::Sigmoid{}, {mixed}, share_of_one);
  const TensorRef gated =
      net.add("block/gated", tfl::Binary{tfl::Binary::Kind::mul}, {spatial, gate}, Quantization::of(0.03F, 0));
  const TensorRef sum = net.add("block/add", tfl::Binary{}, {stem, gated}, Quantization::of(0.04F, -30));

  tfl::Pool halve{.padding = Padding::valid, .stride_x = 2, .stride_y = 2, .width = 2, .height = 2};
  const TensorRef pooled = net.add("pool", halve, {sum}, sum->type.quantization);
  const TensorRef head = net.weighted("head", Convolution{.stride_x = 2, .stride_y = 2}, pooled, {32, 3, 3, 16}, 0.5,
                                      Quantization::of(0.028F, -2));
  const TensorRef squashed = net.add("head/tanh", tfl::Sigmoid{.is_tanh = true}, {head}, unit);
  halve.average = true;
  const TensorRef quarters = net.add("quarters", halve, {squashed}, unit);
  const TensorRef row_shape = net.constant("rows/shape", {DataType::i32, {2}}, {4, 32});
  const TensorRef rows = net.add("rows", tfl::Reshape{.dimensions = {4, 32}}, {quarters, row_shape}, unit, {4, 32});
  const TensorRef logits = net.weighted("logits", tfl::FullyConnected{}, rows, {10, 32}, 2.5, centred);
  const TensorRef scores = net.add("scores", tfl::Softmax{}, {logits}, share_of_one);
  return std::move(net).finish(scores);
}

}  // namespace
}  // namespace npuscope

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: make_example OUT.tflite COMPILED.tflite\n";
    return 2;
  }
  try {
    npuscope::write_file(argv[1], npuscope::tflite::write(npuscope::example()));
    npuscope::Session session = npuscope::Session::open(argv[1], {.accelerator = "ethos-u55-128"});
    session.run_all();
    session.export_to(argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
