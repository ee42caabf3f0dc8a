#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/limits.h"
#include "ethosu/payload.h"
#include "ethosu/plausible.h"
#include "ethosu/registers.h"
#include "ethosu/stream.h"

namespace npuscope::ethosu {
namespace {

// The last command to have written each register.
class Registers {
 public:
  explicit Registers(const Accelerator& accelerator) : accelerator_(accelerator) {}

  void write(const Command& command) { last_[slot(command.code)] = command; }

  [[nodiscard]] int cores() const { return accelerator_.cores; }
  [[nodiscard]] bool is_written(int code) const { return last_[slot(code)].has_value(); }
  [[nodiscard]] int value(int code) const { return command(code).parameter; }
  [[nodiscard]] int value_up_to(int code, int highest) const {
    require(value(code) <= highest, "{} holds {}, which has no meaning", command_name(code), value(code));
    return value(code);
  }
  [[nodiscard]] int count(int code) const { return value(code) + 1; }
  [[nodiscard]] int region(int code) const { return value_up_to(code, region_count - 1); }
  [[nodiscard]] std::int32_t element(int code, DataType type) const {
    return is_signed(type) ? static_cast<std::int16_t>(value(code)) : value(code);
  }
  [[nodiscard]] std::uint32_t payload(int code) const { return command(code).payload; }
  [[nodiscard]] Multiplier multiplier(int code) const { return {payload(code), field::shift.of(value(code))}; }
  [[nodiscard]] std::int64_t address(int code) const {
    return ((std::int64_t{value(code)} << 32) | payload(code)) & ((std::int64_t{1} << accelerator_.address_bits()) - 1);
  }
  [[nodiscard]] std::int64_t stride(int code) const {
    const std::int64_t sign = std::int64_t{1} << (accelerator_.address_bits() - 1);
    return (address(code) ^ sign) - sign;
  }

 private:
  static int slot(int code) { return (code & 0x1FF) | ((code & long_command) != 0 ? 0x200 : 0); }
  [[nodiscard]] const Command& command(int code) const {
    if (!is_written(code)) {
      fail("the operation needs {}, which nothing has set", command_name(code));
    }
    return *last_[slot(code)];
  }

  const Accelerator& accelerator_;
  std::array<std::optional<Command>, 0x400> last_;
};

template <class Enum>
Enum choice(int value, Enum last, std::string_view what) {
  require(value <= static_cast<int>(last), "there is no {} {}", what, value);
  return static_cast<Enum>(value);
}

Function function_of(const Command& command) {
  const auto counted_from = [&](Function first, Function last, std::string_view what) {
    require(command.parameter <= static_cast<int>(last) - static_cast<int>(first), "there is no {} mode {}", what,
            command.parameter);
    return static_cast<Function>(static_cast<int>(first) + command.parameter);
  };
  switch (command.code) {
    case reg::conv: return Function::conv;
    case reg::depthwise: return Function::depthwise;
    case reg::pool: return counted_from(Function::max_pool, Function::reduce_sum, "pooling");
    default: return counted_from(Function::mul, Function::shl, "elementwise");
  }
}

DataType read_type(const Registers& registers, const reg::Map& map) {
  const int precision = registers.value(map.precision);
  const int size = field::element_size(map).of(precision);
  require(size < 3, "{}_PRECISION has no valid element size", map.name);
  const DataType type = element_types[2 * size + field::is_signed.of(precision)];
  require<Unsupported>(type != DataType::u32, "the {} is unsigned with 32 bits, which is not known", map.name);
  return type;
}

FeatureMap read_map(const Registers& registers, const reg::Map& map) {
  return {.region = registers.region(map.region()),
          .layout = choice(field::layout.of(registers.value(map.precision)), Layout::nhcwb16, "layout"),
          .bases = {registers.address(map.base0), registers.address(map.base0 + 1), registers.address(map.base0 + 2),
                    registers.address(map.base0 + 3)},
          .width0 = registers.count(map.width0_m1()),
          .height0 = registers.count(map.height0_m1()),
          .height1 = registers.count(map.height1_m1()),
          .stride_y = registers.stride(map.stride_y()),
          .stride_x = registers.stride(map.stride_x()),
          .stride_c = registers.stride(map.stride_c())};
}

kernels::Slide read_slide(const Registers& registers, const field::Axis& axis, int size, int before, int after) {
  const int word = registers.value(reg::kernel_stride);
  const int dilation = 1 + axis.dilated.of(word);
  require(registers.value(size) % dilation == 0, "{} is not a multiple of the dilation", command_name(size));
  return {.taps = registers.value(size) / dilation + 1,
          .stride = axis.stride(word),
          .dilation = dilation,
          .pad_before = registers.value_up_to(before, 127),
          .pad_after = registers.value_up_to(after, 128)};
}

void read_window(const Registers& registers, Kernel& kernel) {
  const int word = registers.value(reg::kernel_stride);
  require<Unsupported>(!field::small_sub_kernels.is_set(word), "4×4 sub-kernels are not supported");
  kernel.blocks.part_kernel = field::part_kernel.is_set(word);
  kernel.arithmetic.window = {read_slide(registers, field::y, reg::kernel_height_m1, reg::pad_top, reg::pad_bottom),
                              read_slide(registers, field::x, reg::kernel_width_m1, reg::pad_left, reg::pad_right)};
}

void read_second_input(const Registers& registers, Kernel& kernel) {
  const int broadcast = registers.value(reg::ifm2_broadcast);
  SecondInput input{.type = read_type(registers, reg::ifm2),
                    .broadcast_y = field::broadcast_y.is_set(broadcast),
                    .broadcast_x = field::broadcast_x.is_set(broadcast),
                    .broadcast_c = field::broadcast_c.is_set(broadcast)};
  if (field::use_scalar.is_set(broadcast)) {
    input.scalar = registers.element(reg::ifm2_scalar, input.type);
  } else {
    input.map = read_map(registers, reg::ifm2);
  }
  if (!input.scalar || registers.is_written(reg::ifm2_ib_start)) {
    kernel.blocks.input2_start = registers.value(reg::ifm2_ib_start);
  }
  kernel.arithmetic.input2_zero = registers.element(reg::ifm2.zero_point, input.type);
  kernel.arithmetic.swap_operands = field::swap_operands.is_set(broadcast);
  kernel.input2 = input;
}

void read_scaling(const Registers& registers, Arithmetic& arithmetic) {
  if (scales_operands(arithmetic.function)) {
    const int precision = registers.value(reg::ifm.precision);
    arithmetic.operand_scaling =
        choice(field::operand_scaling.of(precision), OperandScaling::second, "operand scaling mode");
    arithmetic.operand_rounding = choice(field::rounding.of(precision), Rounding::natural, "rounding mode");
    arithmetic.operand_a = registers.multiplier(reg::opa_scale);
    if (arithmetic.operand_scaling == OperandScaling::both) {
      arithmetic.operand_a.value &= 0xFFFF;
      arithmetic.operand_b = registers.payload(reg::opb_scale) & 0xFFFF;
    }
  }
  const int precision = registers.value(reg::ofm.precision);
  arithmetic.rounding = choice(field::rounding.of(precision), Rounding::natural, "rounding mode");
  if (field::global_scale.is_set(precision)) {
    arithmetic.output_scale = registers.multiplier(reg::ofm_scale);
  } else {
    require<Unsupported>(!is_elementwise(arithmetic.function) || !arithmetic.scales_output(),
                         "this elementwise operation is known only with OFM_SCALE in use");
  }
}

void read_activation(const Registers& registers, Kernel& kernel) {
  Arithmetic& arithmetic = kernel.arithmetic;
  const int word = registers.value(reg::activation);
  const int function = field::activation.of(word);
  if (function >= field::first_table && function < field::first_table + table_slots) {
    arithmetic.activation = Activation::table;
    kernel.table_slot = function - field::first_table;
  } else if (function != 0) {
    require(function == field::tanh || function == field::sigmoid, "there is no activation function {}", function);
    arithmetic.activation = function == field::tanh ? Activation::tanh : Activation::sigmoid;
  }
  if (const int clip = field::clip_type.of(word); clip != 0) {
    const auto* found = std::ranges::find(field::clip_types, clip, &std::pair<int, DataType>::first);
    require(found != field::clip_types.end(), "there is no clip type {}", clip);
    arithmetic.clip_type = found->second;
  }
  const DataType clip_type = arithmetic.clip_type.value_or(arithmetic.output_type);
  arithmetic.low = registers.element(reg::activation_min, clip_type);
  arithmetic.high = registers.element(reg::activation_max, clip_type);
}

CoreStreams read_streams(const Registers& registers, const reg::Streams& names) {
  CoreStreams streams{.region = registers.region(names.region)};
  for (int core = 0; core < registers.cores(); ++core) {
    const std::int64_t length = registers.payload(names.base[core] + 1);
    streams.cores[core] = {core == 0 || length != 0 ? registers.address(names.base[core]) : 0, length};
  }
  return streams;
}

void read_blocks(const Registers& registers, BlockConfig& blocks) {
  blocks.block = {registers.count(reg::block_height_m1), registers.count(reg::block_width_m1),
                  registers.count(reg::block_depth_m1)};
  require<Unsupported>(registers.value(reg::acc_format) != 2, "floating-point accumulators are not supported");
  blocks.wide_accumulators = registers.value_up_to(reg::acc_format, 1) == 1;
  blocks.input_end = registers.value(reg::ifm_ib_end);
  blocks.accumulator_start = registers.value(reg::ab_start);
}

Kernel read_kernel(const Registers& registers, Function function) {
  const int cores = registers.is_written(reg::parallel_mode) ? registers.count(reg::parallel_mode) : 1;
  require<Unsupported>(cores == registers.cores(), "PARALLEL_MODE does not match the accelerator's cores");

  Kernel kernel;
  Arithmetic& arithmetic = kernel.arithmetic;
  arithmetic.function = function;
  arithmetic.input_type = read_type(registers, reg::ifm);
  arithmetic.output_type = read_type(registers, reg::ofm);
  arithmetic.input_zero = registers.element(reg::ifm.zero_point, arithmetic.input_type);
  arithmetic.output_zero = registers.element(reg::ofm.zero_point, arithmetic.output_type);
  arithmetic.upscale = choice(registers.value(reg::ifm_upscale), Upscale::zeros, "upscaling mode");
  kernel.extent = {registers.count(reg::ofm_height_m1), registers.count(reg::ofm_width_m1),
                   registers.count(reg::ofm_depth_m1)};
  kernel.input_depth = registers.count(reg::ifm_depth_m1);
  kernel.input = read_map(registers, reg::ifm);
  kernel.output = read_map(registers, reg::ofm);
  if (!is_elementwise(function)) {
    read_window(registers, kernel);
  }
  if (has_second_input(function)) {
    read_second_input(registers, kernel);
  }
  read_scaling(registers, arithmetic);
  read_activation(registers, kernel);
  if (has_weights(function)) {
    kernel.weights = read_streams(registers, reg::weights);
  }
  if (arithmetic.reads_scale_records()) {
    kernel.scales = read_streams(registers, reg::scales);
  }
  read_blocks(registers, kernel.blocks);
  kernel.block_dependency = registers.value_up_to(reg::blockdep, 3);

  // Each throws on values that make no sense together, so that no later reader of the job has to.
  std::ignore = arithmetic.input_extent(kernel.extent, kernel.input_depth);
  std::ignore = arithmetic.table_bytes();
  require_plausible(kernel);
  return kernel;
}

Dma read_dma(const Registers& registers) {
  const int source = registers.value(reg::dma_source_region);
  const int target = registers.value(reg::dma_target_region);
  require<Unsupported>(!field::dma_dimensions.is_set(source | target), "a DMA of rows or planes is not supported");
  require(!field::to_shram.is_set(source), "a DMA cannot read SHRAM");
  return {.source_region = field::region.of(source),
          .source = registers.address(reg::dma_source),
          .target_region = field::to_shram.is_set(target) ? std::nullopt : std::optional(field::region.of(target)),
          .target = registers.address(reg::dma_target),
          .length = registers.address(reg::dma_length)};
}

constexpr auto job_starters = std::to_array<std::uint16_t>(
    {reg::conv, reg::depthwise, reg::pool, reg::elementwise, reg::dma_start, reg::dma_wait, reg::kernel_wait});

// The job that `command` starts, if it starts one.
std::optional<Job> obey(const Command& command, Registers& registers) {
  switch (command.code) {
    case reg::conv:
    case reg::depthwise:
    case reg::pool:
    case reg::elementwise: return normalised(read_kernel(registers, function_of(command)));
    case reg::dma_start: return read_dma(registers);
    case reg::dma_wait: return Wait{Wait::Queue::dma, command.parameter & 0xF};
    case reg::kernel_wait: return Wait{Wait::Queue::kernel, command.parameter & 0x3};
    default: registers.write(command); return std::nullopt;
  }
}

Command read_command(ByteView bytes, std::size_t& offset) {
  const auto next_word = [&] {
    require(offset + 4 <= bytes.size(), "the command stream ends without STOP");
    offset += 4;
    return load<std::uint32_t>(&bytes[offset - 4]);
  };
  Command command{.offset = static_cast<std::int64_t>(offset)};
  const std::uint32_t word = next_word();
  command.code = word & 0xFFFF;
  command.parameter = word >> 16;
  require(!command_name(command.code).empty(), "there is no command {:#06x}", command.code);
  command.payload = (command.code & long_command) != 0 ? next_word() : 0;
  return command;
}

}  // namespace

std::string command_place(std::int64_t offset) { return fmt::format("command at {:#06x}", offset); }

std::size_t count_jobs(ByteView driver_payload) {
  const ByteView commands = unwrap_payload(driver_payload).commands;
  std::size_t jobs = 0;
  for (std::size_t offset = 0; offset + 4 <= commands.size(); offset += 4) {
    const auto code = load<std::uint16_t>(&commands[offset]);
    jobs += std::ranges::count(job_starters, code);
    offset += (code & long_command) != 0 ? 4 : 0;
  }
  return jobs;
}

Stream decode_stream(ByteView driver_payload) {
  const std::size_t jobs = count_jobs(driver_payload);
  require<Unsupported>(jobs <= limits::npu_operations, "it passes the limit of {} NPU operations",
                       limits::npu_operations);
  const Payload payload = unwrap_payload(driver_payload);
  Stream stream{.accelerator = payload.accelerator, .separate_io_regions = payload.separate_io_regions};
  stream.jobs.reserve(jobs);
  Registers registers(*payload.accelerator);
  std::size_t offset = 0;
  do {
    const auto start = static_cast<std::int64_t>(offset);
    try {
      stream.commands.push_back(read_command(payload.commands, offset));
      if (const std::optional<Job> job = obey(stream.commands.back(), registers)) {
        stream.jobs.push_back(*job);
        stream.offsets.push_back(start);
      }
    } catch (InputError& error) {
      error.add_place(command_place(start));
      throw;
    }
  } while (stream.commands.back().code != reg::stop);
  require(offset == payload.commands.size(), "{}: more commands follow STOP",
          command_place(stream.commands.back().offset));
  return stream;
}

}  // namespace npuscope::ethosu
