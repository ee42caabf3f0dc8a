#pragma once

#include <map>

#include "graph/operation.h"

namespace npuscope::tflite {

// Converters compute sizes from SHAPE that operators here need as constants. This follows that arithmetic.
class StaticValues {
 public:
  // Takes each operation in turn, and remembers its results if they are small and depend on no input's values.
  void learn(const Operation& operation);
  // Gives the operation a new constant in place of each input whose value is known. False if there is none.
  bool substitute(Operation& operation, int& next_tensor_id) const;

 private:
  [[nodiscard]] ArrayRef value_of(const TensorRef& tensor) const;

  std::map<int, ArrayRef> values_;  // by tensor id
};

}  // namespace npuscope::tflite
