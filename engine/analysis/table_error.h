#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/table_curve.h"

namespace npuscope {

// One lookup table, or built-in function, against the real function that it stands for, over every possible input.
struct TableError {
  std::string function;
  double output_step = 0;      // the real value of one output step
  std::vector<double> input;   // real, from the lowest up
  std::vector<double> ideal;   // real: the function, saturated to what the output can hold
  std::vector<double> actual;  // real: what the NPU gives
  std::vector<double> error;   // actual less ideal, in output steps
  double largest = 0;          // of the absolute error, in output steps
  double mean = 0;
};

// Empty if the meaning is not known.
std::optional<TableError> table_error(const TableCurve& curve);

}  // namespace npuscope
