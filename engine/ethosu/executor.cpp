#include "ethosu/executor.h"

#include <algorithm>

#include "base/error.h"
#include "base/lazily_at.h"
#include "ethosu/boxes.h"
#include "ethosu/calculator.h"
#include "ethosu/disassemble.h"
#include "ethosu/map_access.h"

namespace npuscope::ethosu {
namespace {

constexpr std::int64_t large_map = std::int64_t{1} << 20;
constexpr double most_steps_per_kernel = 0x1p34;

Memory& memory_of(const Regions& regions, int region) {
  require<ExecutionFault>(regions.at(region) != nullptr, "region {} has no memory", region);
  return *regions[region];
}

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

Array read_input(std::string_view name, const MapUse& use, const Regions& regions) {
  return lazily_at([&] { return fmt::format("{} in region {}", name, use.map.region); },
                   [&] {
                     const Memory& memory = memory_of(regions, use.map.region);
                     // Damaged sizes mostly lead to a last pixel that holds no value, which is found without allocating
                     // for them.
                     if (use.extent.size() > large_map) {
                       std::ignore = memory.view(pixel_address(use, use.extent.height - 1, use.extent.width - 1),
                                                 size_of(use.type));
                     }
                     return read_map(use, memory);
                   });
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
void require_operands_intact(const Kernel& kernel, const std::vector<MapUse>& inputs, const Regions& regions) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const bool pointwise = !mixes_channels(arithmetic.function) && arithmetic.window == kernels::Window{};
  const MapUse output = output_of(kernel);
  Memory& memory = memory_of(regions, output.map.region);
  const Access written = hull_of(output);
  const auto is_near = [&](const Access& read) {
    return regions[read.region] == &memory && read.begin < written.end && written.begin < read.end;
  };
  bool is_at_risk = false;
  std::vector<MapUse> near;
  for (const MapUse& input : inputs) {
    const bool may_replace = pointwise && input.extent == kernel.extent &&
                             size_of(input.type) == size_of(output.type) &&
                             pixel_address(input, 0, 0) == pixel_address(output, 0, 0);
    if (is_near(hull_of(input)) &&
        !(may_replace && (input.map == output.map || element_ranges(input) == element_ranges(output)))) {
      near.push_back(input);
    }
  }
  for (const CoreStreams& streams : {kernel.weights, kernel.scales}) {
    for (const ByteRange& range : streams.cores) {
      is_at_risk = is_at_risk || (range.length > 0 && is_near(bytes_of(streams.region, range)));
    }
  }
  if (is_at_risk || !near.empty()) {
    forget_map(output, memory);
  }
  try {
    for (const MapUse& input : near) {
      require_map(input, memory);
    }
    if (is_at_risk) {
      view_streams(kernel.weights, regions);
      view_streams(kernel.scales, regions);
    }
  } catch (const ExecutionFault&) {
    fail<ExecutionFault>("it overwrites bytes that the operation may still have to read");
  }
}

void write_output(const Kernel& kernel, const std::vector<MapUse>& inputs, ByteView bytes, const Regions& regions) {
  Memory& memory = memory_of(regions, kernel.output.region);
  const MapUse output = output_of(kernel);
  for (const ByteRange& range : spare_lanes(output)) {
    memory.forget(range.address, range.length);
  }
  require_operands_intact(kernel, inputs, regions);
  write_map(output, bytes, memory);
}

void run_dma(const Dma& dma, const Regions& regions, Memory& shram) {
  Memory& target = dma.target_region ? memory_of(regions, *dma.target_region) : shram;
  target.copy_from(memory_of(regions, dma.source_region), dma.source, dma.target, dma.length);
}

}  // namespace

Executor::Executor(Stream stream)
    : stream_(std::move(stream)), calculators_(*stream_.accelerator, stream_.jobs.size()) {}

void Executor::run(const Regions& regions, const Progress& progress, const Observer& observer) {
  // Whatever ran on the NPU before has left nothing in SHRAM that this stream may rely on.
  Memory shram(std::int64_t{stream_.accelerator->banks} * bank_bytes);
  for (std::size_t index = 0; index < stream_.jobs.size(); ++index) {
    progress.report("Executing", index, stream_.jobs.size());
    const Job& job = stream_.jobs[index];
    const auto place = [&] { return fmt::format("{} ({})", command_place(stream_.offsets.at(index)), describe(job)); };
    if (const auto* dma = std::get_if<Dma>(&job)) {
      lazily_at(place, [&] { run_dma(*dma, regions, shram); });
    } else if (std::holds_alternative<Kernel>(job)) {
      const Array written = lazily_at(place, [&] { return run_kernel(index, regions, shram); });
      if (observer) {
        observer(index, written);
      }
    }
  }
}

Array Executor::run_kernel(std::size_t job, const Regions& regions, Memory& shram) {
  const auto& kernel = std::get<Kernel>(stream_.jobs[job]);
  const Accelerator& accelerator = *stream_.accelerator;
  const Arithmetic& arithmetic = kernel.arithmetic;
  require_feasible(kernel, regions);
  // Only a table is ever read there.
  const std::int64_t tables = table_address(accelerator, 0);
  shram.forget(tables,
               std::max<std::int64_t>(std::int64_t{working_banks(accelerator, arithmetic)} * bank_bytes - tables, 0));

  const std::vector<MapUse> inputs = inputs_of(kernel);
  const Array input = read_input("input", inputs[0], regions);
  std::optional<Array> input2;
  if (inputs.size() > 1) {
    input2 = read_input("second input", inputs[1], regions);
  } else if (kernel.input2 && has_second_input(arithmetic.function)) {
    input2 = Array::filled(kernel.input2->type, {1, 1, 1, 1}, *kernel.input2->scalar);
  }
  const Calculator& calculator = at("weights and scales", [&]() -> const Calculator& {
    return arithmetic.reads_scale_records() ? calculators_.of(job, kernel, view_streams(kernel.weights, regions),
                                                              view_streams(kernel.scales, regions))
                                            : calculators_.of(job, kernel, {}, {});
  });
  const ByteView table = at("table in SHRAM", [&] {
    return shram.view(table_address(accelerator, kernel.table_slot), arithmetic.table_bytes());
  });

  Array written = calculator.compute(arithmetic.window, input, input2 ? &*input2 : nullptr, kernel.extent, table);
  lazily_at([&] { return fmt::format("output in region {}", kernel.output.region); },
            [&] { write_output(kernel, inputs, written.bytes, regions); });
  return written;
}

}  // namespace npuscope::ethosu
