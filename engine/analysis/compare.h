#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/dataflow.h"
#include "analysis/difference.h"
#include "analysis/layer_labels.h"
#include "base/progress.h"
#include "plan/step.h"

// Runs two files on the same inputs, and finds where they part. Either may be a source, or compiled by anybody.
namespace npuscope {

struct ComparedFile {
  std::string name;  // for messages
  Step step;
};

// A place in the second file.
struct Location {
  std::size_t layer = 0;
  std::optional<std::int64_t> offset;  // of a command in the layer's stream
};

struct LayerDifference {
  Operations operations;  // of the first file: what was fused into one layer, with the tensor's writer last
  TensorRef tensor;
  Difference difference;
  std::optional<Location> location;
  // Earlier operators whose results could not be checked, so that the cause may lie in one of them.
  Operations unchecked;
};

struct OutputDifference {
  std::size_t output = 0;
  Difference difference;
};

struct Fault {
  bool is_in_first = false;
  std::string message;
  std::optional<Location> location;  // in the file that faults
};

struct Comparison {
  Dataflow first;
  Dataflow second;
  std::vector<LayerLabel> labels;  // for each layer of the second file, operations of the first's graph

  // These are about the first frame in which anything differs, or else the last.
  std::size_t frame = 0;
  std::optional<Fault> fault;
  std::vector<OutputDifference> outputs;
  // In running order. Where the first file is a source, each is a fault of its own, and no mere effect of those before.
  std::vector<LayerDifference> layers;
  std::int64_t operations_found = 0;  // of the first file, with a result that the second also has
  std::int64_t operations = 0;

  // Operators that cannot be simulated. Seeded values stand in for their results, in both files alike.
  std::vector<std::string> not_checked;

  [[nodiscard]] bool agrees() const { return !fault && outputs.empty() && layers.empty(); }
};

// Throws unless the second file has the inputs and outputs of the first; it may have further outputs.
void require_same_interface(const ComparedFile& first, const ComparedFile& second,
                            const std::function<bool(const Tensor&, const Tensor&)>& have_like_elements);

// `frames` are the inputs of successive inferences. The files need the same interface, with equal element types.
Comparison compare_files(const ComparedFile& first, const ComparedFile& second,
                         const std::vector<std::vector<ArrayRef>>& frames, const Progress& progress = {});

}  // namespace npuscope
