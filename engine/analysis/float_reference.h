#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "analysis/error_totals.h"
#include "simulate/simulator.h"

// What a quantised model would compute if nothing between its operators were rounded. The weights stay as they were
// quantised, so this is not the float model that it was converted from.
namespace npuscope {

class FloatReference {
 public:
  // `source` is a model as imported. Throws for a compiled file. Whatever depends on an operator that cannot be
  // simulated is left out, outputs included.
  explicit FloatReference(const Module& source);

  // Takes the source's own inputs, and carries state over from one call to the next. Tensors keep their ids, and
  // those with a scale hold f32.
  Inference run(const std::vector<ArrayRef>& inputs, Keep keep = Keep::everything, const Progress& progress = {});
  // Back to the state before the first call.
  void reset() { simulator_ = make_simulator(in_float_); }

  // The labels of operators with no float form. Their inputs are quantised, and their integer results dequantised.
  [[nodiscard]] const std::vector<std::string>& kept_in_integers() const { return kept_in_integers_; }
  // The labels of operators that were given a ReLU, because their output's range starts at 0 and so does its work.
  [[nodiscard]] const std::vector<std::string>& given_a_relu() const { return given_a_relu_; }

 private:
  Tensors inputs_;
  Step in_float_;
  std::vector<std::string> kept_in_integers_;
  std::vector<std::string> given_a_relu_;
  std::unique_ptr<Simulator> simulator_;
};

// How far a tensor is from its float values, over the elements that are finite in both.
struct FloatError {
  ErrorSums real;
  ErrorSums steps;  // empty for a tensor with no scale

  // Takes in one more frame. `type` is that of `stored`, and `reals` has as many elements.
  void add(const Array& stored, const TensorType& type, const Array& reals);
};

// By tensor id, over all the frames, for each input and computed tensor of the first graph that is f32 or has a scale.
std::map<int, FloatError> errors_against_float(const Module& source, const std::vector<std::vector<ArrayRef>>& frames,
                                               const Progress& progress = {});

}  // namespace npuscope
