#pragma once

#include <optional>

#include "ethosu/arithmetic.h"
#include "graph/module.h"
#include "operators/npu/table.h"

namespace npuscope {

// What a lookup table or a built-in function gives for every input.
struct TableCurve {
  DataType input_type = DataType::i8;
  DataType output_type = DataType::i8;
  std::vector<std::int64_t> outputs;  // as stored, from the lowest input up
  npu::TableMeaning meaning;          // its function is empty if that is not known
  bool is_built_in = false;

  [[nodiscard]] std::int64_t first_input() const { return lowest_of(input_type); }
  [[nodiscard]] bool is_known() const;
  // Both give the stored value itself if the meaning is not known.
  [[nodiscard]] double real_input(double stored) const;
  [[nodiscard]] double real_output(std::int64_t stored) const;
  // The real function at a stored input, which need not be whole. It is saturated to what the output can hold, and is
  // NaN outside the function's domain.
  [[nodiscard]] double ideal(double stored) const;
};

// NaN outside the function's domain, and for an unknown function.
double real_function(const npu::TableMeaning& meaning, double x);

// Empty unless the operation is a lowered kernel with a table or a built-in function.
std::optional<TableCurve> curve_of(const Operation& operation);

// For the 256 entries or 513 samples of a compiled file's table.
TableCurve curve_of(const std::vector<std::int64_t>& entries, DataType output);

// For a compiled file's kernel that ends with a built-in function.
TableCurve curve_of_built_in(const ethosu::Arithmetic& arithmetic);

// What a table means if it is the whole of `source`, an operator such as tfl.logistic.
std::optional<npu::TableMeaning> meaning_as(const Operation& source, DataType output);

}  // namespace npuscope
