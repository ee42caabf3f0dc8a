#include <algorithm>
#include <memory>

#include "analysis/layer_constants.h"
#include "analysis/trace/steps.h"
#include "base/error.h"
#include "ethosu/feature_map.h"
#include "ethosu/memory.h"
#include "kernels/extent_shape.h"
#include "kernels/movement.h"
#include "numerics/sigmoid16.h"
#include "operators/npu/kernel.h"

namespace npuscope {
namespace trace {
namespace {

using ethosu::Function;

// One kernel, with all that it reads.
struct KernelCall {
  ethosu::Arithmetic arithmetic;
  Sliding sliding;  // an elementwise kernel uses only its input and its output's shape
  Operand second;
  std::vector<ethosu::ScaleRecord> records;
  Bytes table;
};

// The hardware's result for these inputs, with their zero points removed, before any scaling or clamping of it.
std::int64_t unscaled(ethosu::Arithmetic arithmetic, std::int64_t a, std::int64_t b) {
  arithmetic.input_zero = arithmetic.input2_zero = 0;
  arithmetic.swap_operands = false;
  arithmetic.output_scale = std::nullopt;
  arithmetic.output_type = DataType::i32;
  arithmetic.clip_type = std::nullopt;
  arithmetic.activation = ethosu::Activation::none;
  return compute(arithmetic, {.input = {static_cast<std::int32_t>(a)}, .input2 = {static_cast<std::int32_t>(b)}}, {})
      .front();
}

std::int64_t add_operand(ElementTrace& trace, const ethosu::Arithmetic& arithmetic, std::int64_t value, bool is_first) {
  const char* name = is_first ? "First, scaled" : "Second, scaled";
  const int headroom = ethosu::operand_headroom(arithmetic.input_type);
  const Multiplier multiplier = arithmetic.operand_a;
  if (arithmetic.operand_scaling == ethosu::OperandScaling::both) {
    const std::int64_t factor = is_first ? multiplier.value & 0xFFFF : arithmetic.operand_b;
    if (factor != 1) {
      add_step(trace, name, fmt::format("× {}", factor), value * factor);
    }
    return value * factor;
  }
  if (is_first == (arithmetic.operand_scaling == ethosu::OperandScaling::first)) {
    add_step(trace, name, fmt::format("× {}, right by {}, rounded", multiplier.value, multiplier.shift),
             scale(value << headroom, {multiplier.value, multiplier.shift + headroom}, arithmetic.operand_rounding));
  } else {
    add_step(trace, name, fmt::format("left by {} bits", headroom - 1), value << (headroom - 1));
  }
  return trace.result;
}

void add_elementwise(ElementTrace& trace, const KernelCall& call, std::int64_t index) {
  const ethosu::Arithmetic& arithmetic = call.arithmetic;
  const bool is_binary = has_second_input(arithmetic.function);
  trace.terms = {call.sliding.input.term_for(0, call.sliding.output, index)};
  if (is_binary) {
    trace.terms.push_back(call.second.term_for(1, call.sliding.output, index));
    if (arithmetic.swap_operands) {
      std::swap(trace.terms[0], trace.terms[1]);
    }
  }
  const std::int64_t a = trace.terms.front().product();
  const std::int64_t b = trace.terms.back().product();
  add_step(trace, is_binary ? "First input" : "Input", centring_text(trace.terms.front()), a);
  if (is_binary) {
    add_step(trace, "Second input", centring_text(trace.terms.back()), b);
  }
  Multiplier multiplier = arithmetic.output_scale.value_or(Multiplier{});
  switch (arithmetic.function) {
    case Function::mul:
      add_step(trace, "Product", "first × second", a * b);
      multiplier.value = size_of(arithmetic.input_type) == 4 ? 1 : multiplier.value;
      break;
    case Function::add:
    case Function::sub: {
      const std::int64_t first = add_operand(trace, arithmetic, a, true);
      const std::int64_t second = add_operand(trace, arithmetic, b, false);
      if (arithmetic.function == Function::add) {
        add_step(trace, "Sum", "first + second", first + second);
      } else {
        add_step(trace, "Difference", "first − second", first - second);
      }
      break;
    }
    case Function::leaky_relu: multiplier = a < 0 ? multiplier : Multiplier{}; break;
    case Function::abs: add_step(trace, "Magnitude", "without its sign", std::abs(a)); break;
    case Function::shr:
      multiplier = {1, static_cast<int>(b)};
      add_step(trace, "To be shifted", "the first, by the second", a);
      break;
    case Function::min: add_step(trace, "Minimum", "of the two", unscaled(arithmetic, a, b)); return;
    case Function::max: add_step(trace, "Maximum", "of the two", unscaled(arithmetic, a, b)); return;
    case Function::clz: add_step(trace, "Leading zeros", "of 32 bits", unscaled(arithmetic, a, b)); return;
    default: add_step(trace, "Shift", "the first, left by the second", unscaled(arithmetic, a, b)); return;
  }
  add_scaling(trace, multiplier, arithmetic.rounding);
}

void add_sliding(ElementTrace& trace, const KernelCall& call, std::int64_t index) {
  const ethosu::Arithmetic& arithmetic = call.arithmetic;
  trace.terms = call.sliding.terms_for(index);
  if (arithmetic.function == Function::max_pool) {
    add_maximum(trace);
  } else if (!arithmetic.scales_output()) {
    add_average(trace);
  } else if (arithmetic.reads_scale_records()) {
    const ethosu::ScaleRecord& record = call.records.at(index % call.sliding.output[3]);
    add_sum(trace, has_weights(arithmetic.function));
    add_bias(trace, record.bias);
    add_scaling(trace, record.multiplier, arithmetic.rounding);
  } else {
    add_sum(trace, false);
    add_scaling(trace, arithmetic.output_scale.value_or(Multiplier{}), arithmetic.rounding);
  }
}

void add_table(ElementTrace& trace, const KernelCall& call, DataType index_type) {
  const ethosu::Arithmetic look_up{.output_type = call.arithmetic.output_type,
                                   .output_scale = Multiplier{},
                                   .activation = ethosu::Activation::table,
                                   .clip_type = index_type,
                                   .low = call.arithmetic.low,
                                   .high = call.arithmetic.high};
  const std::int64_t place = trace.result - lowest_of(index_type);
  add_step(trace, "Table",
           size_of(index_type) == 2
               ? fmt::format("entry {}, and {}/128 of the way to the next", place / 128, place % 128)
               : fmt::format("entry {} of 256", place),
           compute(look_up, {.input = {static_cast<std::int32_t>(trace.result)}, .table = call.table}, {}).front());
}

ElementTrace trace_of(const KernelCall& call, std::int64_t index) {
  const ethosu::Arithmetic& arithmetic = call.arithmetic;
  ElementTrace trace;
  (is_elementwise(arithmetic.function) ? add_elementwise : add_sliding)(trace, call, index);
  if (arithmetic.activation == ethosu::Activation::tanh) {
    add_step(trace, "Tanh", "the NPU's own, for 16 bits", tanh16(trace.result));
  } else if (arithmetic.activation == ethosu::Activation::sigmoid) {
    add_step(trace, "Sigmoid", "the NPU's own, for 16 bits", sigmoid16(trace.result));
  }
  const DataType type = arithmetic.clip_type.value_or(arithmetic.output_type);
  if (size_of(type) == 4) {
    add_clamp(trace, lowest_of(type), highest_of(type));
    return trace;
  }
  const auto bound = [&](std::int64_t value) { return std::clamp(value, lowest_of(type), highest_of(type)); };
  add_zero_point(trace, arithmetic.output_zero);
  add_clamp(trace, bound(arithmetic.low), bound(arithmetic.high));
  if (arithmetic.activation == ethosu::Activation::table) {
    add_table(trace, call, type);
  }
  return trace;
}

KernelCall call_of(const ethosu::Arithmetic& arithmetic, const Array& input, const Shape& output) {
  const bool mixes = mixes_channels(arithmetic.function);
  return {arithmetic,
          {Operand::of(input, arithmetic.input_zero), output, arithmetic.window, arithmetic.upscale,
           mixes ? input.shape[3] : 1, !mixes}};
}

Tracer tracer_from(KernelCall call, Tensors operands) {
  return {std::move(operands), [shared = std::make_shared<const KernelCall>(std::move(call))](std::int64_t index) {
            return trace_of(*shared, index);
          }};
}

constexpr std::string_view not_whole =
    "this layer does not read or write whole tensors in their own order, so its elements are not followed";

// The registers of a layer's pieces, as if it were one kernel.
ethosu::Arithmetic whole_arithmetic(const Dataflow& flow, const Layer& layer, const Shape& input) {
  ethosu::Arithmetic arithmetic = flow.kernel(layer, layer.pieces.front()).arithmetic;
  if (layer.pieces.size() > 1 && input.size() == 4 && !is_elementwise(arithmetic.function)) {
    kernels::Slide& rows = arithmetic.window.y;
    rows.pad_after = 0;
    const std::int64_t stored = arithmetic.upscale == ethosu::Upscale::none ? input[1] : 2 * input[1];
    rows.pad_after = static_cast<int>(std::max<std::int64_t>(rows.inputs(layer.extent.height) - stored, 0));
  }
  return arithmetic;
}

// The part of an operand that a kernel reads: all of it, in the kernel's shape, or else its top left corner.
Array part_read(const Array& operand, const Shape& read) {
  if (operand.size() == element_count(read)) {
    return {operand.type, read, operand.bytes};
  }
  require<Unsupported>(operand.shape.size() == 4 && std::ranges::equal(read, operand.shape, std::less_equal()),
                       not_whole);
  return kernels::slice(operand, {0, 0, 0, 0}, {1, 1, 1, 1}, read);
}

ArrayRef constant_map(const EmbeddedStream& stream, const ethosu::MapUse& use) {
  const ethosu::Memory constants(ByteView(stream.constants->bytes));
  Array array{use.type, shape_of(use.extent)};
  for (const ethosu::ByteRange& range : element_ranges(use)) {
    const ByteView bytes = constants.view(range.address, range.length);
    array.bytes.insert(array.bytes.end(), bytes.begin(), bytes.end());
  }
  return share(std::move(array));
}

void add_constants(KernelCall& call, const Dataflow& flow, const Layer& layer) {
  if (call.arithmetic.reads_scale_records()) {
    const std::optional<LayerWeights> constants = weights_of(flow, layer);
    require<Unsupported>(constants && (constants->weights || !has_weights(call.arithmetic.function)),
                         "this layer's weights are not among the file's constants");
    if (constants->weights) {
      call.sliding.weights = constants->weights->as<std::int16_t>();
    }
    const auto biases = constants->biases.as<std::int64_t>();
    const auto multipliers = constants->multipliers.as<std::int64_t>();
    const auto shifts = constants->shifts.as<std::int32_t>();
    for (std::size_t i = 0; i < biases.size(); ++i) {
      call.records.push_back({biases[i], {static_cast<std::uint32_t>(multipliers[i]), shifts[i]}});
    }
  }
  if (call.arithmetic.table_bytes() > 0) {
    const npu::Table table{table_of(flow, layer)};
    require<Unsupported>(!table.empty(), "this layer's table is not among the file's constants");
    call.table = table.bytes(call.arithmetic.output_type);
  }
}

}  // namespace

Tracer npu_tracer(const Operation& operation, const ValueOf& value_of) {
  const npu::Kernel& kernel = *operation.op.as<npu::Kernel>();
  const Tensor& input = *operation.input();
  const Tensor& output = *operation.output();
  KernelCall call = call_of(kernel.arithmetic(input.element(), input.shape(), output.element(), output.shape()),
                            *value_of(input), output.shape());
  if (has_second_input(kernel.function)) {
    call.second = Operand::of(*value_of(*operation.input(1)), kernel.input2_zero);
  }
  if (has_weights(kernel.function)) {
    call.sliding.weights = kernel.weights(operation);
    call.records = kernel.scale_records(operation);
  }
  if (!kernel.table.empty()) {
    call.table = kernel.table.bytes(output.element());
  }
  return tracer_from(std::move(call), operation.inputs);
}

}  // namespace trace

// What a layer reads is inferred from addresses, so the whole layer is computed again and must give the executor's
// result.
Tracer tracer_of(const Dataflow& flow, std::size_t position, const ValueOf& value_of) {
  using namespace trace;
  const Layer& layer = flow.layers[position];
  const Operation& operation = *flow.graph.operations[position];
  if (!layer.stream) {
    return tracer_of(operation, value_of);
  }
  require<Unsupported>(!layer.pieces.empty(), "it only gathers what other layers wrote");
  const ethosu::Kernel& kernel = flow.kernel(layer, layer.pieces.front());
  const std::vector<ethosu::MapUse> uses = inputs_of(kernel);
  Tensors operands(2);
  std::vector<ArrayRef> read_values;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (uses[i].map.region == ethosu::constants_region) {
      read_values.push_back(constant_map(flow.streams[*layer.stream], uses[i]));
      continue;
    }
    require<Unsupported>(i < layer.operands.size() && layer.operands[i].size() == 1, not_whole);
    operands[i] = layer.operands[i].front();
    read_values.push_back(value_of(*operands[i]));
  }
  const ArrayRef& input = read_values.front();
  const ethosu::Arithmetic arithmetic = whole_arithmetic(flow, layer, input->shape);
  const Shape output = shape_of(layer.extent);
  const Array read = part_read(*input, shape_of(arithmetic.input_extent(layer.extent, kernel.input_depth)));
  KernelCall call = call_of(arithmetic, read.size() == input->size() ? read : *input, output);
  require<Unsupported>(call.sliding.input.shape[3] == read.shape[3] && call.sliding.input.shape[0] == 1, not_whole);
  add_constants(call, flow, layer);

  ethosu::Operands all{read.as<std::int32_t>(), kernel.input_depth, {}, call.sliding.weights, call.records, call.table};
  if (const std::optional<ethosu::SecondInput>& second = kernel.input2) {
    const Shape shape{1, second->broadcast_y ? 1 : output[1], second->broadcast_x ? 1 : output[2],
                      second->broadcast_c ? 1 : output[3]};
    const Array values =
        second->scalar ? Array::filled(DataType::i32, {1, 1, 1, 1}, *second->scalar) : *read_values.at(1);
    require<Unsupported>(second->scalar || values.size() == element_count(shape), not_whole);
    const Array shaped = second->scalar ? values : part_read(values, shape);
    call.second = Operand::of(shaped, arithmetic.input2_zero);
    all.input2 = kernels::broadcast_to(shaped, output).as<std::int32_t>();
  }
  require<Unsupported>(
      compute(arithmetic, std::move(all), layer.extent) == value_of(*operation.output())->as<std::int32_t>(),
      not_whole);
  return tracer_from(std::move(call), std::move(operands));
}

}  // namespace npuscope
