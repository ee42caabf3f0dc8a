#include "ethosu/executor.h"

#include <algorithm>

#include "base/error.h"
#include "ethosu/boxes.h"
#include "ethosu/disassemble.h"
#include "ethosu/feature_map.h"

namespace npuscope::ethosu {
namespace {

constexpr std::int64_t most_known_weights = std::int64_t{1} << 26;
constexpr std::int64_t large_map = std::int64_t{1} << 20;
constexpr double most_steps_per_kernel = 0x1p34;

Memory& memory_of(const Regions& regions, int region) {
  require<ExecutionFault>(regions.at(region) != nullptr, "region {} has no memory", region);
  return *regions[region];
}

Shape shape_of(const kernels::Extent& extent) { return {1, extent.height, extent.width, extent.depth}; }

// Found before anything is computed.
void require_feasible(const Kernel& kernel, const Regions& regions) {
  const Access hull = hull_of(output_of(kernel));
  const std::int64_t room = memory_of(regions, hull.region).size();
  require<ExecutionFault>(kernel.extent.size() <= large_map || (hull.begin >= 0 && hull.end <= room),
                          "the output does not lie within the {} bytes of region {}", room, hull.region);
  const double depth = mixes_channels(kernel.arithmetic.function) ? kernel.input_depth : 1;
  require<Unsupported>(depth * kernel.extent.size() * kernel.arithmetic.window.taps() <= most_steps_per_kernel,
                       "the operation is too large to simulate");
}

std::vector<std::int32_t> read_elements(const MapUse& use, const Memory& memory) {
  // Damaged sizes mostly lead to a last pixel that holds no value, which is found without allocating for them.
  if (use.extent.size() > large_map) {
    std::ignore = memory.view(pixel_address(use, use.extent.height - 1, use.extent.width - 1), size_of(use.type));
  }
  Array array = Array::zeros(use.type, shape_of(use.extent));
  auto next = array.bytes.begin();
  for (const ByteRange& range : element_ranges(use)) {
    next = std::ranges::copy(memory.view(range.address, range.length), next).out;
  }
  return array.as<std::int32_t>();
}

std::vector<std::int32_t> broadcast_to(const kernels::Extent& to, const kernels::Extent& from,
                                       std::vector<std::int32_t> values) {
  if (from == to) {
    return values;
  }
  const Strides strides{0, from.height == 1 ? 0 : from.width * from.depth, from.width == 1 ? 0 : from.depth,
                        from.depth == 1 ? 0 : 1};
  std::vector<std::int32_t> result;
  result.reserve(to.size());
  for_each_offset(shape_of(to), strides, 0, [&](std::int64_t offset) { result.push_back(values[offset]); });
  return result;
}

Operands read_inputs(const Kernel& kernel, const Regions& regions) {
  const std::vector<MapUse> inputs = inputs_of(kernel);
  const auto read = [&](std::string_view name, const MapUse& use) {
    return at(fmt::format("{} in region {}", name, use.map.region),
              [&] { return read_elements(use, memory_of(regions, use.map.region)); });
  };
  Operands operands{.input = read("input", inputs[0]), .input_depth = kernel.input_depth};
  if (inputs.size() > 1) {
    operands.input2 = broadcast_to(kernel.extent, inputs[1].extent, read("second input", inputs[1]));
  } else if (kernel.input2) {
    operands.input2.assign(kernel.extent.size(), *kernel.input2->scalar);
  }
  return operands;
}

std::array<ByteView, 2> view_streams(const CoreStreams& streams, const Regions& regions) {
  std::array<ByteView, 2> views;
  for (int core = 0; core < 2; ++core) {
    if (const ByteRange& range = streams.cores[core]; range.length > 0) {
      views[core] = memory_of(regions, streams.region).view(range.address, range.length);
    }
  }
  return views;
}

// The hardware writes early blocks before it reads late ones. So, with the output's bytes forgotten, everything that
// the kernel reads must still be there, except an input of which each element is replaced by its own result.
void require_operands_intact(const Kernel& kernel, const std::vector<ByteRange>& output, const Regions& regions) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const bool pointwise = !mixes_channels(arithmetic.function) && arithmetic.window == kernels::Window{};
  const Memory& memory = memory_of(regions, kernel.output.region);
  try {
    for (const MapUse& input : inputs_of(kernel)) {
      if (regions[input.map.region] != &memory) {
        continue;
      }
      const std::vector<ByteRange> ranges = element_ranges(input);
      if (pointwise && input.extent == kernel.extent && ranges == output) {
        continue;
      }
      for (const ByteRange& range : ranges) {
        std::ignore = memory.view(range.address, range.length);
      }
    }
    view_streams(kernel.weights, regions);
    view_streams(kernel.scales, regions);
  } catch (const ExecutionFault&) {
    fail<ExecutionFault>("it overwrites bytes that the operation may still have to read");
  }
}

void write_output(const Kernel& kernel, ByteView bytes, const Regions& regions) {
  Memory& memory = memory_of(regions, kernel.output.region);
  const MapUse output = output_of(kernel);
  const std::vector<ByteRange> ranges = element_ranges(output);
  for (const ByteRange& range : spare_lanes(output)) {
    memory.forget(range.address, range.length);
  }
  for (const ByteRange& range : ranges) {
    memory.forget(range.address, range.length);
  }
  require_operands_intact(kernel, ranges, regions);
  for (const ByteRange& range : ranges) {
    memory.write(range.address, bytes.first(range.length));
    bytes = bytes.subspan(range.length);
  }
}

void run_dma(const Dma& dma, const Regions& regions, Memory& shram) {
  Memory& target = dma.target_region ? memory_of(regions, *dma.target_region) : shram;
  target.copy_from(memory_of(regions, dma.source_region), dma.source, dma.target, dma.length);
}

}  // namespace

Executor::Executor(Stream stream) : stream_(std::move(stream)) {}

void Executor::run(const Regions& regions, const Progress& progress, const Observer& observer) {
  // Whatever ran on the NPU before has left nothing in SHRAM that this stream may rely on.
  Memory shram(std::int64_t{stream_.accelerator->banks} * bank_bytes);
  for (std::size_t index = 0; index < stream_.jobs.size(); ++index) {
    progress.report("Executing", index, stream_.jobs.size());
    const Job& job = stream_.jobs[index];
    const std::string place = fmt::format("{} ({})", command_place(stream_.offsets.at(index)), describe(job));
    if (const auto* dma = std::get_if<Dma>(&job)) {
      at(place, [&] { run_dma(*dma, regions, shram); });
    } else if (const auto* kernel = std::get_if<Kernel>(&job)) {
      const Array written = at(place, [&] { return run_kernel(*kernel, regions, shram); });
      if (observer) {
        observer(index, written);
      }
    }
  }
}

Array Executor::run_kernel(const Kernel& kernel, const Regions& regions, Memory& shram) {
  const Accelerator& accelerator = *stream_.accelerator;
  const Arithmetic& arithmetic = kernel.arithmetic;
  require_feasible(kernel, regions);
  shram.forget(0, std::int64_t{working_banks(accelerator, arithmetic)} * bank_bytes);

  Operands operands = read_inputs(kernel, regions);
  if (arithmetic.reads_scale_records()) {
    const DecodedWeights* decoded = at("weights and scales", [&] { return &weights_of(kernel, regions); });
    operands.weights = decoded->weights;
    operands.scale_records = decoded->scale_records;
  }
  operands.table = at("table in SHRAM", [&] {
    return shram.view(table_address(accelerator, kernel.table_slot), arithmetic.table_bytes());
  });

  Array written = Array::of(arithmetic.output_type, shape_of(kernel.extent),
                            compute(arithmetic, std::move(operands), kernel.extent));
  at(fmt::format("output in region {}", kernel.output.region), [&] { write_output(kernel, written.bytes, regions); });
  return written;
}

const DecodedWeights& Executor::weights_of(const Kernel& kernel, const Regions& regions) {
  const WeightLayout layout = weight_layout(kernel);
  const std::array<ByteView, 2> weights = view_streams(kernel.weights, regions);
  const std::array<ByteView, 2> scales = view_streams(kernel.scales, regions);
  const auto equal = [](const std::array<Bytes, 2>& a, const std::array<ByteView, 2>& b) {
    return std::ranges::equal(a[0], b[0]) && std::ranges::equal(a[1], b[1]);
  };
  for (const KnownWeights& known : known_weights_) {
    if (known.layout == layout && equal(known.encoded.scales, scales) && equal(known.encoded.weights, weights)) {
      return known.decoded;
    }
  }

  if (known_weight_count_ > most_known_weights) {
    known_weights_.clear();
    known_weight_count_ = 0;
  }
  const auto copy = [](const std::array<ByteView, 2>& views) {
    return std::array{Bytes(views[0].begin(), views[0].end()), Bytes(views[1].begin(), views[1].end())};
  };
  known_weights_.push_back(
      {layout, {copy(weights), copy(scales)}, decode_weights(*stream_.accelerator, layout, weights, scales)});
  known_weight_count_ += std::ssize(known_weights_.back().decoded.weights) + std::ssize(scales[0]);
  return known_weights_.back().decoded;
}

}  // namespace npuscope::ethosu
