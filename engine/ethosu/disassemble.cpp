#include "ethosu/disassemble.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/text.h"
#include "ethosu/feature_map.h"
#include "ethosu/registers.h"

namespace npuscope::ethosu {
namespace {

using Properties = std::vector<std::pair<std::string, std::string>>;

template <class Value>
std::string_view pick(Value value, std::initializer_list<std::string_view> names) {
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names.begin()[index] : "invalid";
}

template <class Value>
std::string_view rounding_text(Value value) {
  return pick(value, {"double", "truncate", "natural"});
}

template <class Value>
std::string_view layout_text(Value value) {
  return pick(value, {"NHWC", "NHCWB16"});
}

std::string text(const kernels::Extent& extent) {
  return fmt::format("{}×{}×{}", extent.height, extent.width, extent.depth);
}

std::string text(Multiplier multiplier) {
  return fmt::format("{} >> {} = {:.6g}", multiplier.value, multiplier.shift, multiplier.real());
}

std::string region_text(int region) {
  return region <= fast_region ? std::string(pick(region, {"constants", "arena", "fast"}))
                               : fmt::format("region {}", region);
}

std::string place_text(std::optional<int> region, std::int64_t address) {
  return fmt::format("{}+{:#x}", region ? region_text(*region) : "SHRAM", address);
}

void add_map(Properties& list, const std::string& name, const MapUse& use, std::int32_t zero) {
  const FeatureMap& map = use.map;
  list.emplace_back(name, fmt::format("{} {} {} at {}", text(use.extent), name_of(use.type), layout_text(map.layout),
                                      place_text(map.region, map.bases[0])));
  list.emplace_back(name + " strides", fmt::format("y {}, x {}, c {}", map.stride_y, map.stride_x, map.stride_c));
  if (map.width0 < use.extent.width || map.height0 < use.extent.height) {
    list.emplace_back(name + " tiles", fmt::format("split at column {} and rows {}, {}; bases {:#x}", map.width0,
                                                   map.height0, map.height1, fmt::join(map.bases, ", ")));
  }
  list.emplace_back(name + " zero point", std::to_string(zero));
}

void add_streams(Properties& list, const std::string& name, const CoreStreams& streams) {
  for (int core = 0; core < 2; ++core) {
    if (const ByteRange& range = streams.cores[core]; range.length > 0) {
      list.emplace_back(core == 0 ? name : name + " (core 1)",
                        fmt::format("{} at {}", size_text(range.length), place_text(streams.region, range.address)));
    }
  }
}

void add_operands(Properties& list, const Kernel& kernel) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const std::vector<MapUse> inputs = inputs_of(kernel);
  add_map(list, "input", inputs[0], arithmetic.input_zero);
  if (inputs.size() > 1) {
    add_map(list, "input 2", inputs[1], arithmetic.input2_zero);
  } else if (kernel.input2 && kernel.input2->scalar) {
    list.emplace_back("input 2", fmt::format("scalar {} {}", *kernel.input2->scalar, name_of(kernel.input2->type)));
    list.emplace_back("input 2 zero point", std::to_string(arithmetic.input2_zero));
  }
  if (arithmetic.swap_operands) {
    list.emplace_back("operands", "swapped");
  }
  if (scales_operands(arithmetic.function)) {
    if (arithmetic.operand_scaling == OperandScaling::both) {
      list.emplace_back("operand scales", fmt::format("{}, {}", arithmetic.operand_a.value, arithmetic.operand_b));
    } else {
      list.emplace_back(arithmetic.operand_scaling == OperandScaling::first ? "scale of A" : "scale of B",
                        text(arithmetic.operand_a));
    }
  }
}

void add_window(Properties& list, const Arithmetic& arithmetic) {
  const auto& [y, x] = arithmetic.window;
  list.emplace_back("window", fmt::format("{}×{}, stride {}×{}, dilation {}×{}", y.taps, x.taps, y.stride, x.stride,
                                          y.dilation, x.dilation));
  list.emplace_back("padding", fmt::format("top {}, bottom {}, left {}, right {}", y.pad_before, y.pad_after,
                                           x.pad_before, x.pad_after));
  if (arithmetic.upscale != Upscale::none) {
    list.emplace_back("upscale", arithmetic.upscale == Upscale::nearest ? "nearest" : "zeros");
  }
}

void add_output_stage(Properties& list, const Kernel& kernel) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  if (arithmetic.output_scale) {
    list.emplace_back("output scale", text(*arithmetic.output_scale));
  }
  list.emplace_back("rounding", rounding_text(arithmetic.rounding));
  if (size_of(arithmetic.clip_type.value_or(arithmetic.output_type)) < 4) {
    list.emplace_back("clamp", fmt::format("{} to {}", arithmetic.low, arithmetic.high));
  }
  if (arithmetic.activation == Activation::table) {
    list.emplace_back("table", fmt::format("{} in slot {}", size_text(arithmetic.table_bytes()), kernel.table_slot));
  } else if (arithmetic.activation != Activation::none) {
    list.emplace_back("activation", arithmetic.activation == Activation::tanh ? "tanh" : "sigmoid");
  }
}

Properties properties_of(const Kernel& kernel) {
  const Function function = kernel.arithmetic.function;
  const BlockConfig& blocks = kernel.blocks;
  Properties list{{"operation", std::string(name_of(function))}};
  add_operands(list, kernel);
  if (!is_elementwise(function)) {
    add_window(list, kernel.arithmetic);
  }
  add_streams(list, "weights", kernel.weights);
  add_streams(list, "scale records", kernel.scales);
  add_output_stage(list, kernel);
  add_map(list, "output", output_of(kernel), kernel.arithmetic.output_zero);
  list.emplace_back("block", text(blocks.block));
  if (function == Function::conv) {
    list.emplace_back("weight order", blocks.part_kernel ? "part-kernel" : "depth-first");
  }
  list.emplace_back("input banks", fmt::format("below {}", blocks.input_end));
  if (!is_elementwise(function)) {
    list.emplace_back("accumulators", fmt::format("{} bits, from bank {}", blocks.wide_accumulators ? 40 : 32,
                                                  blocks.accumulator_start));
  }
  list.emplace_back("block dependency", std::to_string(kernel.block_dependency));
  return list;
}

Properties properties_of(const Dma& dma) {
  return {{"operation", "DMA"},
          {"from", place_text(dma.source_region, dma.source)},
          {"to", place_text(dma.target_region, dma.target)},
          {"bytes", std::to_string(dma.length)}};
}

std::string_view wait_name(const Wait& wait) { return wait.queue == Wait::Queue::dma ? "DMA_WAIT" : "KERNEL_WAIT"; }

Properties properties_of(const Wait& wait) {
  return {{"operation", std::string(wait_name(wait))}, {"may still run", std::to_string(wait.still_running)}};
}

std::string precision_text(const reg::Map& map, int word) {
  std::string result = fmt::format(
      "{} {}",
      pick(2 * field::element_size(map).of(word) + field::is_signed.of(word), {"u8", "i8", "u16", "i16", "u32", "i32"}),
      layout_text(field::layout.of(word)));
  if (map.precision == reg::ofm.precision) {
    result += fmt::format(", {} rounding{}", rounding_text(field::rounding.of(word)),
                          field::global_scale.is_set(word) ? ", OFM_SCALE" : "");
  } else if (field::operand_scaling.is_set(word)) {
    result += fmt::format(", scale {}", pick(field::operand_scaling.of(word), {"", "A", "B"}));
  }
  return result;
}

std::string broadcast_text(int word) {
  std::vector<std::string_view> parts;
  for (const auto& [flag, name] : {std::pair{field::broadcast_y, "height"},
                                   {field::broadcast_x, "width"},
                                   {field::broadcast_c, "depth"},
                                   {field::use_scalar, "scalar"},
                                   {field::swap_operands, "swapped"}}) {
    if (flag.is_set(word)) {
      parts.emplace_back(name);
    }
  }
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string activation_text(int word) {
  const int function = field::activation.of(word);
  std::string result = function >= field::first_table
                           ? fmt::format("table {}", function - field::first_table)
                           : std::string(pick(function, {"none", "invalid", "invalid", "tanh", "sigmoid"}));
  for (const auto& [code, type] : field::clip_types) {
    if (field::clip_type.of(word) == code) {
      result += fmt::format(", clipped to {}", name_of(type));
    }
  }
  return result;
}

// A register does not say whether it is signed, so both readings are given where they differ.
std::string element_text(std::uint16_t value) {
  return value < 0x8000 ? std::to_string(value) : fmt::format("{} ({:#x})", static_cast<std::int16_t>(value), value);
}

std::optional<std::string> map_register_text(const reg::Map& map, const Command& command) {
  const int code = command.code;
  if (code == map.precision) {
    return precision_text(map, command.parameter);
  }
  if (code == map.zero_point) {
    return element_text(command.parameter);
  }
  if (code == map.region()) {
    return region_text(command.parameter);
  }
  if (code >= map.stride_x() && code <= map.stride_c()) {
    return std::to_string(static_cast<std::int32_t>(command.payload));
  }
  return std::nullopt;
}

std::string value_text(const Command& command) {
  for (const reg::Map& map : {reg::ifm, reg::ifm2, reg::ofm}) {
    if (auto result = map_register_text(map, command)) {
      return *result;
    }
  }
  const int word = command.parameter;
  switch (command.code) {
    case reg::ifm_upscale: return std::string(pick(word, {"none", "nearest", "zeros"}));
    case reg::acc_format: return std::string(pick(word, {"32 bits", "40 bits", "float"}));
    case reg::ifm2_broadcast: return broadcast_text(word);
    case reg::activation: return activation_text(word);
    case reg::activation_min:
    case reg::activation_max:
    case reg::ifm2_scalar: return element_text(word);
    case reg::weights.region:
    case reg::scales.region:
    case reg::dma_source_region:
    case reg::dma_target_region: return field::to_shram.is_set(word) ? "SHRAM" : region_text(field::region.of(word));
    case reg::ofm_scale:
    case reg::opa_scale:
    case reg::opb_scale: return text(Multiplier{command.payload, field::shift.of(word)});
    case reg::kernel_stride:
      return fmt::format("stride {}×{}, dilation {}×{}{}", field::y.stride(word), field::x.stride(word),
                         1 + field::y.dilated.of(word), 1 + field::x.dilated.of(word),
                         field::part_kernel.is_set(word) ? ", part-kernel" : "");
    default:
      return (command.code & long_command) == 0 ? std::to_string(word)
                                                : fmt::format("{:#x}", (std::int64_t{word} << 32) | command.payload);
  }
}

}  // namespace

std::string_view name_of(Function function) {
  return pick(function, {"CONV", "DEPTHWISE", "MAX_POOL", "AVERAGE_POOL", "REDUCE_SUM", "MUL", "ADD", "SUB", "MIN",
                         "MAX", "LRELU", "ABS", "CLZ", "SHR", "SHL"});
}

std::string describe(const Job& job) {
  if (const auto* dma = std::get_if<Dma>(&job)) {
    return fmt::format("DMA {} → {}", size_text(dma->length), place_text(dma->target_region, dma->target));
  }
  if (const auto* wait = std::get_if<Wait>(&job)) {
    return fmt::format("{} {}", wait_name(*wait), wait->still_running);
  }
  const auto& kernel = std::get<Kernel>(job);
  const Arithmetic& arithmetic = kernel.arithmetic;
  std::string result(name_of(arithmetic.function));
  if (arithmetic.function < Function::reduce_sum) {
    result += fmt::format(" {}×{}", arithmetic.window.y.taps, arithmetic.window.x.taps);
  }
  result += pick(arithmetic.activation, {"", " + tanh", " + sigmoid", " + table"});
  return fmt::format("{} → {} {}", result, text(kernel.extent), name_of(arithmetic.output_type));
}

Properties properties(const Job& job) {
  return std::visit([](const auto& alternative) { return properties_of(alternative); }, job);
}

std::string disassemble(const Stream& stream) {
  std::string result =
      fmt::format("; {}, {}\n", stream.accelerator->name, count_of(std::ssize(stream.commands), "command"));
  std::size_t job = 0;
  for (const Command& command : stream.commands) {
    if (job < stream.jobs.size() && stream.offsets[job] == command.offset) {
      result += fmt::format("{:#06x}  {}\n", command.offset, describe(stream.jobs[job++]));
    } else if (command.code == reg::stop) {
      result += fmt::format("{:#06x}  STOP\n", command.offset);
    } else {
      result += fmt::format("{:#06x}    {:<18} {}\n", command.offset, command_name(command.code), value_text(command));
    }
  }
  return result;
}

}  // namespace npuscope::ethosu
