#pragma once

#include <span>
#include <string>
#include <vector>

#include "plan/step.h"

namespace npuscope {

// One softmax of the model, and what it was lowered to.
struct SoftmaxSite {
  OperationRef source;  // in a model that came as TOSA, the first of the stages
  Operations lowered;
  std::size_t stage = 0;  // the index of the stage that lowered it; 0 if it came lowered

  [[nodiscard]] bool came_lowered() const { return source->op.family() == "tosa"; }
  // The module in which to find its input.
  [[nodiscard]] const Module& module_in(std::span<const Stage> stages) const {
    return stages[stage == 0 ? 0 : stage - 1].step.module;
  }
  [[nodiscard]] std::int64_t row_length() const { return source->input()->shape().back(); }
  [[nodiscard]] std::int64_t rows() const { return source->input()->size() / row_length(); }
};

std::vector<SoftmaxSite> find_softmaxes(std::span<const Stage> stages);

// One row of a tensor: as long as the softmax's row, or a single value.
struct RowValues {
  std::string name;    // as the formulas call it
  std::string format;  // such as "i32 Q2.29", or "i8, scale 0.145, zero 14"
  std::vector<std::int64_t> stored;
  std::vector<double> real;
  double scale = 1;
  std::int64_t zero = 0;
};

struct SoftmaxStage {
  OperationRef operation;
  std::string formula;
  std::vector<RowValues> inputs;
  RowValues output;
  int shift = 0;  // of a tosa.mul
};

struct SoftmaxTrace {
  RowValues input;
  std::vector<SoftmaxStage> stages;
  std::vector<double> ideal;  // the softmax of input.real in double; if that has no scale, the exponentials' shares
  double largest_error = 0;   // of the last stage against that, in output steps
  bool has_input_scale = true;
};

// What would be constants, but are inputs of the model, as in a fragment of MLIR text.
Tensors open_operands(const SoftmaxSite& site);

// Simulates the lowered operations on `input`, and follows one row through them.
// `given` has the values of open_operands().
SoftmaxTrace trace_softmax(const SoftmaxSite& site, const ArrayRef& input, std::int64_t row,
                           const std::vector<ArrayRef>& given = {});

}  // namespace npuscope
