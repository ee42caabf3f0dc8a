#pragma once

#include <set>

#include "base/progress.h"
#include "graph/module.h"
#include "simulate/simulator.h"

// A model with its inputs, and the ways to make it smaller. A result may be no valid model: write it to find out.
namespace npuscope::reproducer {

// Its operations keep the ids that they have in the user's file.
struct Example {
  Module module;
  Frames frames;

  [[nodiscard]] const Graph& graph() const { return module.main(); }
};

// Cuts operators out of an example, with the values that they read there as their inputs.
class Cutter {
 public:
  Cutter(Example whole, const Progress& progress);

  // Throws if one of them reads what no input file can hold.
  [[nodiscard]] Example only(const std::set<int>& operation_ids) const;

 private:
  Example whole_;
  std::vector<std::map<int, ArrayRef>> values_;  // for each frame, by tensor id
};

// Shortens axes of `from` elements to `length`, from `start` on.
struct Crop {
  enum class Reach : std::uint8_t {
    one_axis,          // of each input that has it
    one_weights_axis,  // of each quantised or float constant that has it
    values,            // every such axis of inputs, states and quantised or float constants
    all_tensors,       // of constants of plain integers too, which may be biases or may be shapes
  };

  Reach reach = Reach::one_axis;
  std::size_t axis = 0;
  std::int64_t from = 0;
  std::int64_t start = 0;
  std::int64_t length = 0;
};

// Throws if nothing has such an axis, or an operator does not take the new shapes.
Example cropped(const Example& example, const Crop& crop);

// True for weights and biases, and not for constants that may hold axes or shapes.
bool holds_values(const Tensor& constant);

Example with_constant(const Example& example, int tensor_id, ArrayRef value);

struct ModelFile {
  std::string ending;  // ".tflite"
  Bytes content;
};

// In the format of its operators, or else as graph text. Each operator's index is its position.
ModelFile file_of(const Module& module);

}  // namespace npuscope::reproducer
