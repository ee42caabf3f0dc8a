#include <array>

#include "ethosu/blocks.h"
#include "ethosu/boxes.h"
#include "ethosu/check/rules.h"

namespace npuscope::ethosu {
namespace {

constexpr int bus_alignment = 16;

bool has_single_second_input(const Kernel& kernel) {
  const std::vector<MapUse> inputs = inputs_of(kernel);
  return inputs.size() > 1 && inputs[1].extent.size() == 1 && size_of(inputs[1].type) <= 2;
}

class CommandRules {
 public:
  CommandRules(const Segment& segment, Faults& faults, const Place& place)
      : accelerator_(*segment.stream.accelerator), segment_(segment), faults_(faults), place_(place) {}

  [[nodiscard]] bool is_sound() const { return is_sound_; }

  void apply(const Wait& /*wait*/) {}

  void apply(const Dma& dma) {
    const Footprint touched = footprint(accelerator_, dma);
    for (const Access& bytes : touched.reads) {
      inside("source", bytes);
    }
    for (const Access& bytes : touched.writes) {
      writable("target", bytes);
    }
    if (dma.length == 0) {
      faults_.add(place_, "empty-transfer", "its length is 0");
    }
    if (!accelerator_.is_u65) {
      aligned("source address", dma.source, bus_alignment);
    }
    if (!accelerator_.is_u65 || !dma.target_region) {
      aligned("target address", dma.target, bus_alignment);
      aligned("length", dma.length, bus_alignment);
    }
  }

  void apply(const Kernel& kernel) {
    const std::vector<MapUse> inputs = inputs_of(kernel);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::string_view name = i == 0 ? "input" : "second input";
      inside(name, hull_of(inputs[i]));
      aligned(name, inputs[i]);
    }
    writable("output", hull_of(output_of(kernel)));
    aligned("output", output_of(kernel));
    streams("weight stream", kernel.weights);
    streams("scale stream", kernel.scales);
    if (const int bytes = kernel.arithmetic.table_bytes();
        bytes > 0 && kernel.table_slot * table_slot_bytes % bytes != 0) {
      faults_.add(place_, "alignment", "a table of {} bytes cannot start in slot {}", bytes, kernel.table_slot);
      is_sound_ = false;
    }
    blocks(kernel);
  }

 private:
  [[nodiscard]] std::int64_t size_of_region(int region) const {
    return region == shram_region ? accelerator_.banks * bank_bytes : segment_.region_sizes.at(region);
  }

  void inside(std::string_view what, const Access& bytes) {
    if (bytes.begin < 0 || bytes.end > size_of_region(bytes.region)) {
      faults_.add(place_, "out-of-range", "its {} reaches over {}, which has only {}", what, bytes_text(bytes),
                  size_of_region(bytes.region));
      is_sound_ = false;
    }
  }

  void writable(std::string_view what, const Access& bytes) {
    if (bytes.region == constants_region) {
      faults_.add(place_, "writes-constants", "its {} is among the constants, in {}", what, bytes_text(bytes));
      is_sound_ = false;
    } else if (bytes.region == shram_region && bytes.begin < table_address(accelerator_, 0)) {
      faults_.add(place_, "out-of-range", "its {} is in {}, where kernels keep their blocks", what, bytes_text(bytes));
    } else {
      inside(what, bytes);
    }
  }

  void blocks(Kernel kernel) {
    // Vela plans for a second input of one element as for a scalar, and leaves it the banks that happen to be free.
    if (BlockConfig& config = kernel.blocks; has_single_second_input(kernel) &&
                                             config.input2_start <= config.input_end &&
                                             config.input_end <= config.accumulator_start) {
      if (config.input2_start == config.input_end) {
        faults_.suspect(place_, "illegal-block",
                        "its second input of one element is read from memory, but has no bank");
      }
      kernel.input2 = SecondInput{.scalar = 0};
      config.input_end = config.input2_start;
    }
    if (const std::optional<std::string> fault = block_fault(accelerator_, kernel)) {
      faults_.add(place_, "illegal-block", "{}", *fault);
      is_sound_ = false;
    }
  }

  void aligned(std::string_view what, std::int64_t value, std::int64_t multiple) {
    if (value % multiple != 0) {
      faults_.add(place_, "alignment", "its {} is {}, which is not a multiple of {}", what, value, multiple);
    }
  }

  void aligned(std::string_view name, const MapUse& use) {
    const FeatureMap& map = use.map;
    const int multiple = map.layout == Layout::nhwc ? size_of(use.type) : bus_alignment;
    const bool has_right = use.extent.width > map.width0;
    const std::array is_used{true, has_right, use.extent.height > map.height0,
                             has_right && use.extent.height > map.height1};
    for (std::size_t tile = 0; tile < is_used.size(); ++tile) {
      if (is_used[tile] && map.bases[tile] % multiple != 0) {
        aligned(fmt::format("{}'s address", name), map.bases[tile], multiple);
      }
    }
    for (const std::int64_t stride : {map.stride_y, map.stride_x, map.stride_c}) {
      if (stride % multiple != 0) {
        aligned(fmt::format("{}'s stride", name), stride, multiple);
      }
    }
  }

  void streams(std::string_view name, const CoreStreams& streams) {
    for (const ByteRange& range : streams.cores) {
      if (range.length > 0) {
        inside(name, bytes_of(streams.region, range));
        aligned(fmt::format("{}'s address", name), range.address, bus_alignment);
        aligned(fmt::format("{}'s length", name), range.length, bus_alignment);
      }
    }
  }

  const Accelerator& accelerator_;
  const Segment& segment_;
  Faults& faults_;
  Place place_;
  bool is_sound_ = true;
};

}  // namespace

bool check_commands(const std::vector<Segment>& segments, Faults& faults) {
  bool is_sound = true;
  for (std::size_t index = 0; index < segments.size(); ++index) {
    const Stream& stream = segments[index].stream;
    for (std::size_t job = 0; job < stream.jobs.size(); ++job) {
      CommandRules rules(segments[index], faults, {index, job});
      std::visit([&](const auto& command) { rules.apply(command); }, stream.jobs[job]);
      is_sound = is_sound && rules.is_sound();
    }
  }
  return is_sound;
}

}  // namespace npuscope::ethosu
