#include "analysis/softmax_errors.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/table_curve.h"
#include "base/error.h"
#include "operators/npu/kernel.h"

namespace npuscope {
namespace {

using npu::Function;
// In the units of the stored integers, but never rounded or saturated.
using Row = std::vector<double>;

Row as_row(const RowValues& values) { return {values.stored.begin(), values.stored.end()}; }

double combine(Function function, double a, double b) {
  switch (function) {
    case Function::add: return a + b;
    case Function::sub: return a - b;
    case Function::mul: return a * b;
    case Function::shl: return a * std::exp2(b);
    case Function::shr: return a / std::exp2(b);
    default: fail<Unsupported>("a stage of this softmax has no counterpart in float");
  }
}

Row unrounded(const SoftmaxStage& stage, const std::vector<Row>& operands) {
  const npu::Kernel& kernel = *stage.operation->op.as<npu::Kernel>();
  const Row& first = operands.front();
  switch (kernel.function) {
    case Function::max_pool: return {std::ranges::max(first)};
    case Function::reduce_sum: return {std::accumulate(first.begin(), first.end(), 0.0)};
    // It only chooses a power of two, which a later shift takes out again.
    case Function::clz: return as_row(stage.output);
    default: break;
  }
  const Row& second = operands.at(1);
  const Multiplier multiplier = kernel.multipliers.empty() ? Multiplier{} : kernel.multipliers.front();
  const npu::TableMeaning& meaning = kernel.table.meaning;
  Row result(std::max(first.size(), second.size()));
  for (std::size_t i = 0; i < result.size(); ++i) {
    const double value = combine(kernel.function, first[i % first.size()] - kernel.input_zero,
                                 second[i % second.size()] - kernel.input2_zero);
    result[i] = std::ldexp(value * multiplier.value, -multiplier.shift) + kernel.output_zero;
    if (!kernel.table.empty()) {
      result[i] =
          real_function(meaning, meaning.input_scale * (result[i] - meaning.input_zero)) / meaning.output_scale +
          meaning.output_zero;
    }
  }
  return result;
}

// The lowering calls them r0, r1 and so on.
bool is_estimate(const std::string& name) {
  return name.size() == 2 && name[0] == 'r' && std::isdigit(static_cast<unsigned char>(name[1])) != 0;
}

}  // namespace

SoftmaxErrors softmax_errors(const SoftmaxTrace& trace) {
  SoftmaxErrors errors;
  std::map<std::string, Row> rows{{trace.input.name, as_row(trace.input)}};
  double held_divisor = 1;
  double ideal_divisor = 1;
  for (const SoftmaxStage& stage : trace.stages) {
    std::vector<Row> operands;
    operands.reserve(stage.inputs.size());
    for (const RowValues& input : stage.inputs) {
      operands.push_back(rows.contains(input.name) ? rows[input.name] : as_row(input));
    }
    const RowValues& output = stage.output;
    StageError error{rows[output.name] = unrounded(stage, operands)};
    const Tensor& tensor = *stage.operation->output();
    for (double& value : error.ideal) {
      value = tensor.scale() * (value - tensor.zero());
    }
    if (output.name == "d") {
      held_divisor = output.real.front();
      ideal_divisor = error.ideal.front();
    } else if (is_estimate(output.name)) {
      error.ideal = {1 / ideal_divisor};
      const double residue = std::abs(output.real.front() * held_divisor - 1);
      errors.newton.push_back({errors.stages.size(), output.real.front(), std::min(-std::log2(residue), 31.0)});
    } else if (&stage == &trace.stages.back()) {
      error.ideal = trace.ideal;
    }
    for (std::size_t i = 0; i < error.ideal.size(); ++i) {
      error.largest = std::max(error.largest, std::abs(output.real.at(i) - error.ideal[i]));
    }
    errors.stages.push_back(std::move(error));
  }
  return errors;
}

}  // namespace npuscope
