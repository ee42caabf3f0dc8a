#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/streams.h"

// The graph of a compiled file, recovered from its addresses alone. docs/compiled-files.md gives the method.
namespace npuscope {

// One kernel of a layer: a stripe of its rows, or a slice of a stripe's channels.
struct Piece {
  std::size_t job = 0;
  std::int64_t row = 0;
  std::int64_t channel = 0;
  // Where these lie in the constants, before any DMA. Absent if the kernel has none, or if they lie elsewhere.
  std::optional<ethosu::CoreStreams> weights;
  std::optional<ethosu::CoreStreams> scales;
};

// The kernels of one operation; or a stream's output that is put together from several; or an operator on the CPU.
struct Layer {
  std::optional<std::size_t> stream;  // absent on the CPU
  std::vector<Piece> pieces;
  std::vector<std::size_t> jobs;           // its kernels, and the transfers and waits that serve them
  kernels::Extent extent;                  // of all the pieces together
  std::optional<ethosu::ByteRange> table;  // in the constants
  std::vector<Tensors> operands;           // for each feature map that it reads, the tensors that lie there
};

// Stands for a layer on the NPU in the recovered graph. It can be drawn and printed, but not evaluated.
struct RecoveredOperator {
  std::string description;               // "CONV 3×3 + table"
  std::optional<ethosu::Kernel> kernel;  // the first

  [[nodiscard]] std::string_view name() const { return "npu.recovered"; }
  [[nodiscard]] std::string title() const { return description; }
  [[nodiscard]] std::vector<Shape> infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

struct Dataflow {
  std::vector<EmbeddedStream> streams;
  // An operation's id is its position, and its origin is the file's operator. The file's tensors are kept as they are.
  // The operations of a file's other graphs follow those of its first.
  Graph graph;
  std::vector<Layer> layers;                         // one for each operation
  std::vector<std::vector<std::size_t>> job_layers;  // for each stream and each of its jobs

  [[nodiscard]] const ethosu::Kernel& kernel(const Layer& layer, const Piece& piece) const;
  // Of a layer's first kernel, or else of its first command.
  [[nodiscard]] std::optional<std::int64_t> offset(const Layer& layer) const;
  // "layer 3 (CONV 3×3 → i8[1,25,5,64])"
  [[nodiscard]] std::string label(std::size_t layer) const;
};

// Takes any stream that can be decoded, right or wrong. Without a stream, every layer is on the CPU.
Dataflow recover_dataflow(const Module& module);

}  // namespace npuscope
