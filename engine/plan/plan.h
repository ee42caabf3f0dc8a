#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "ethosu/accelerator.h"
#include "ethosu/job.h"
#include "ethosu/weights.h"
#include "graph/module.h"

namespace npuscope {

// Bytes that one or more tensors share.
struct Buffer {
  TensorRef owner;  // the tensor that fills it; a constant one puts the buffer in flash
  std::int64_t size = 0;
  std::optional<std::int64_t> address;  // in the arena, once allocated
  // The first and last task during which it must be intact, once allocated.
  std::size_t first_task = 0;
  std::size_t last_task = 0;

  [[nodiscard]] bool is_constant() const { return owner->constant != nullptr; }
};

// Elements of a buffer: the one at `coordinates` lies `offset` + coordinates · strides bytes into it.
struct Area {
  std::size_t buffer = 0;
  std::int64_t offset = 0;
  DataType element = DataType::i8;
  Shape shape;
  Strides strides;
};

struct Task {
  enum class Kind : std::uint8_t {
    cpu,         // a whole operation, run by TFLite Micro
    kernel,      // one NPU command
    load_table,  // a DMA of the operation's table into SHRAM
  };

  Kind kind = Kind::kernel;
  OperationRef operation;
  // A kernel's feature maps, each [1,H,W,C]: all of the operation's, or one part. Whole tensors for the CPU.
  std::vector<std::optional<Area>> inputs;
  std::vector<Area> outputs;
  int table_slot = 0;
  std::optional<ethosu::BlockConfig> blocks;
  std::shared_ptr<const ethosu::EncodedWeights> weights;
};

// Where every tensor lives, and the order of the work. Each back-end pass fills in more of it.
struct Plan {
  const ethosu::Accelerator* accelerator = nullptr;
  std::vector<Buffer> buffers;
  std::map<int, Area> areas;  // by tensor id
  std::vector<Task> tasks;
  bool is_scheduled = false;  // before that, each task is a whole operation
  std::optional<std::int64_t> arena_bytes;
};

// The command for a scheduled kernel task. `address_of` gives a buffer's address in its region.
ethosu::Kernel kernel_of(const Plan& plan, const Task& task,
                         const std::function<std::int64_t(std::size_t buffer)>& address_of = {});

}  // namespace npuscope
