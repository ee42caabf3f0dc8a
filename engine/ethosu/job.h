#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "ethosu/arithmetic.h"

// The commands of a stream that do something, each with the register values that it sees.
namespace npuscope::ethosu {

inline constexpr int constants_region = 0;
inline constexpr int arena_region = 1;
inline constexpr int fast_region = 2;
inline constexpr int region_count = 8;

// NHCWB16 keeps each row as bricks of this many channels.
inline constexpr int brick_depth = 16;
enum class Layout : std::uint8_t { nhwc, nhcwb16 };

// Up to four tiles. Addresses and strides are in bytes.
struct FeatureMap {
  int region = arena_region;
  Layout layout = Layout::nhwc;
  std::array<std::int64_t, 4> bases{};
  std::int64_t width0 = 1;
  std::int64_t height0 = 1;
  std::int64_t height1 = 1;
  std::int64_t stride_y = 0;
  std::int64_t stride_x = 0;
  std::int64_t stride_c = 0;
  bool operator==(const FeatureMap&) const = default;
};

struct SecondInput {
  DataType type = DataType::i8;
  std::optional<std::int32_t> scalar;  // if present, `map` is not used
  FeatureMap map;
  bool broadcast_y = false;
  bool broadcast_x = false;
  bool broadcast_c = false;
  bool operator==(const SecondInput&) const = default;
};

struct ByteRange {
  std::int64_t address = 0;
  std::int64_t length = 0;
  bool operator==(const ByteRange&) const = default;
};

// Weights or scale records.
struct CoreStreams {
  int region = constants_region;
  std::array<ByteRange, 2> cores{};
  bool operator==(const CoreStreams&) const = default;
};

// How a kernel cuts up its work, and where in SHRAM (counted in banks) it keeps the pieces.
struct BlockConfig {
  kernels::Extent block;
  bool part_kernel = false;
  bool wide_accumulators = false;
  int input_end = 0;
  int input2_start = 0;
  int accumulator_start = 0;
  bool operator==(const BlockConfig&) const = default;
};

struct Kernel {
  Arithmetic arithmetic;
  kernels::Extent extent;  // of the output
  std::int64_t input_depth = 1;
  FeatureMap input;
  std::optional<SecondInput> input2;
  FeatureMap output;
  CoreStreams weights;
  CoreStreams scales;
  int table_slot = 0;
  BlockConfig blocks;
  int block_dependency = 0;
  bool operator==(const Kernel&) const = default;
};

struct Dma {
  int source_region = constants_region;
  std::int64_t source = 0;
  std::optional<int> target_region;  // absent: SHRAM
  std::int64_t target = 0;
  std::int64_t length = 0;
  bool operator==(const Dma&) const = default;
};

struct Wait {
  enum class Queue : std::uint8_t { dma, kernel };
  Queue queue = Queue::dma;
  int still_running = 0;
  bool operator==(const Wait&) const = default;
};

using Job = std::variant<Kernel, Dma, Wait>;

}  // namespace npuscope::ethosu
