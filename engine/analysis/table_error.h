#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/module.h"

namespace npuscope {

// One lookup table, or built-in function, against the real function that it stands for, over every possible input.
struct TableError {
  OperationRef operation;
  std::string function;
  std::int64_t first_input = 0;  // as stored; the vectors go up from it in steps of 1
  double output_step = 0;        // the real value of one output step
  std::vector<double> input;     // real
  std::vector<double> ideal;     // real: the function, saturated to what the output can hold
  std::vector<double> actual;    // real: what the NPU gives
  std::vector<double> error;     // actual less ideal, in output steps
  double largest = 0;            // of the absolute error, in output steps
  double mean = 0;
  std::int64_t levels = 0;  // distinct outputs that any input reaches
};

// Empty unless the operation has a table or a built-in function whose meaning is known.
std::optional<TableError> table_error(const OperationRef& operation);

// For the entries of a compiled file's table, taken as the whole of `source`, an operator such as tfl.logistic.
std::optional<TableError> table_error(const OperationRef& source, const std::vector<std::int64_t>& entries);

// The worst first.
std::vector<TableError> table_errors(const Graph& graph);

}  // namespace npuscope
