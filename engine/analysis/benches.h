#pragma once

#include <string>
#include <vector>

#include "analysis/model_tables.h"
#include "analysis/softmax_stages.h"

// Models of one operator, put through the real passes. These throw, with the passes' reason, if it stays on the CPU.
namespace npuscope {

struct TableBench {
  std::string function = "sigmoid";
  DataType type = DataType::i8;
  double input_scale = 0.0625;
  std::int64_t input_zero = 0;
  double output_scale = 0x1p-8;
  std::int64_t output_zero = -128;
  double slope = 0.1;  // of a leaky ReLU

  static std::vector<std::string> functions();
  // With an input range that suits the function, and an output fitted to it.
  static TableBench usual(const std::string& function, DataType type);
  // Gives the output the quantisation that TFLite demands for this function, or else one that just holds its results.
  void fit_output();
};

ModelTable lower_on_bench(const TableBench& bench);

struct SoftmaxBench {
  DataType input_type = DataType::i8;
  DataType output_type = DataType::i8;
  double scale = 0.1;
  std::int64_t zero = 0;
  double beta = 1;

  static SoftmaxBench like(const Operation& softmax);
};

// A softmax of one row.
SoftmaxSite lower_on_bench(const SoftmaxBench& bench, std::int64_t length);

struct TypedRow {
  ArrayRef values;           // [1, length]
  std::int64_t clipped = 0;  // how many lay beyond what the type holds
};

// Reads numbers that commas, semicolons or spaces separate. Real ones are quantised.
TypedRow read_row(const std::string& text, const SoftmaxBench& bench, bool is_stored);

}  // namespace npuscope
