#pragma once

#include <string>
#include <vector>

#include "graph/attributes.h"

namespace npuscope::npu {

// What a table stands for in real numbers. It takes no part in the arithmetic.
struct TableMeaning {
  std::string function;  // a name that real_function() knows
  double parameter = 0;  // such as a leaky ReLU's slope
  double input_scale = 0;
  std::int32_t input_zero = 0;
  double output_scale = 0;
  std::int32_t output_zero = 0;
};

// 256 entries for an 8-bit index, or 513 samples that a 16-bit index interpolates. Empty where there is no table.
struct Table {
  std::vector<std::int64_t> entries;
  TableMeaning meaning;

  void fields(Fields& field);
  [[nodiscard]] bool empty() const { return entries.empty(); }
  // Throws unless the entries suit an output of this type.
  void check(DataType output) const;
  [[nodiscard]] DataType index_type(DataType output) const { return output == DataType::i32 ? DataType::i8 : output; }
  // As the table lies in SHRAM.
  [[nodiscard]] Bytes bytes(DataType output) const;
};

}  // namespace npuscope::npu
