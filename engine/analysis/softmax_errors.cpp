#include "analysis/softmax_errors.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/table_curve.h"
#include "base/error.h"
#include "base/spelling.h"
#include "operators/npu/kernel.h"
#include "operators/tosa/binary.h"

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

double combine(tosa::Binary::Kind kind, double a, double b) {
  using enum tosa::Binary::Kind;
  switch (kind) {
    case add: return a + b;
    case sub: return a - b;
    case mul: return a * b;
    case minimum: return std::min(a, b);
    case maximum: return std::max(a, b);
    case logical_left_shift: return a * std::exp2(b);
    case logical_right_shift:
    case arithmetic_right_shift: return a / std::exp2(b);
    default: fail<Unsupported>("a stage of this softmax has no counterpart in float");
  }
}

Row unrounded_tosa(const SoftmaxStage& stage, const std::vector<Row>& operands) {
  const Row& first = operands.front();
  if (stage.operation->op.name() == "tosa.reduce_sum") {
    return {std::accumulate(first.begin(), first.end(), 0.0)};
  }
  // A table says nothing of its function, so it is taken at its word, and so are the conversions for it.
  const auto* binary = stage.operation->op.as<tosa::Binary>();
  Row result = as_row(stage.output);
  for (std::size_t i = 0; binary != nullptr && i < result.size(); ++i) {
    const Row& second = operands.back();
    result[i] = std::ldexp(combine(binary->kind, first[i % first.size()], second[i % second.size()]), -stage.shift);
  }
  return result;
}

Row unrounded(const SoftmaxStage& stage, const std::vector<Row>& operands) {
  if (stage.operation->op.family() == "tosa") {
    return unrounded_tosa(stage, operands);
  }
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
bool is_estimate(const std::string& name) { return name.size() == 2 && name[0] == 'r' && is_digit(name[1]); }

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
    Row& row = rows[output.name] = unrounded(stage, operands);
    // What tables gave is put right where its meaning is known.
    if (stage.operation->op.family() == "tosa" && output.name == "e" && trace.has_input_scale) {
      const double unit = std::ranges::max(trace.ideal) * output.scale;
      std::ranges::transform(trace.ideal, row.begin(), [&](double share) { return share / unit; });
    } else if (stage.operation->op.family() == "tosa" && output.name == "reciprocal" && errors.newton.empty()) {
      row = {0.5 / ideal_divisor / output.scale};
    }
    StageError error{row};
    for (double& value : error.ideal) {
      value = output.scale * (value - static_cast<double>(output.zero));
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
