#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/difference.h"
#include "simulate/simulator.h"

namespace npuscope {

struct NumberChange {
  std::size_t stage = 0;
  OperationRef operation;  // that writes the tensor; null where only a model's output can be compared
  TensorRef tensor;
  Difference difference;
};

// The first tensor of `step` that differs between its inference and that of the step before. The stage is left at 0.
std::optional<NumberChange> change_between(const Step& step, const Inference& before, const Inference& after);

// The first stage after `from` at which any tensor differs from the stage before, be that within a promise or not.
std::optional<NumberChange> first_number_change(std::span<const Stage> stages, std::size_t from,
                                                const std::vector<std::vector<ArrayRef>>& frames,
                                                const Progress& progress = {});

}  // namespace npuscope
