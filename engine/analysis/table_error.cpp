#include "analysis/table_error.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/table_curve.h"

namespace npuscope {

std::optional<TableError> table_error(const OperationRef& operation, const TableCurve& curve) {
  if (!curve.is_known()) {
    return std::nullopt;
  }
  TableError result{operation, curve.meaning.function, curve.first_input(), curve.meaning.output_scale};
  for (std::int64_t i = 0; i < std::ssize(curve.outputs); ++i) {
    const auto stored = static_cast<double>(result.first_input + i);
    result.input.push_back(curve.real_input(stored));
    result.actual.push_back(curve.real_output(curve.outputs[i]));
    // Outside the function's domain there is nothing to be wrong about.
    const double ideal = curve.ideal(stored);
    result.ideal.push_back(std::isnan(ideal) ? result.actual.back() : ideal);
    result.error.push_back((result.actual.back() - result.ideal.back()) / result.output_step);
    result.largest = std::max(result.largest, std::abs(result.error.back()));
    result.mean += std::abs(result.error.back());
  }
  result.mean /= static_cast<double>(result.error.size());
  result.levels = std::ssize(std::set(curve.outputs.begin(), curve.outputs.end()));
  return result;
}

std::optional<TableError> table_error(const OperationRef& operation) {
  const std::optional<TableCurve> curve = curve_of(*operation);
  return curve ? table_error(operation, *curve) : std::nullopt;
}

std::optional<TableError> table_error(const OperationRef& source, const std::vector<std::int64_t>& entries) {
  const DataType type = source->output()->element();
  const std::optional<npu::TableMeaning> meaning = meaning_as(*source, type);
  if (!meaning || entries.size() != (type == DataType::i16 ? 513U : 256U)) {
    return std::nullopt;
  }
  TableCurve curve = curve_of(entries, type);
  curve.meaning = *meaning;
  return table_error(source, curve);
}

std::vector<TableError> table_errors(const Graph& graph) {
  std::vector<TableError> errors;
  for (const OperationRef& operation : graph.operations) {
    if (std::optional<TableError> error = table_error(operation)) {
      errors.push_back(std::move(*error));
    }
  }
  // A step of a 32-bit table is far smaller than one of an 8-bit table, so the order is by share of the output's range.
  std::ranges::stable_sort(errors, std::greater(), [](const TableError& table) {
    return std::ldexp(table.largest, -8 * size_of(table.operation->output()->element()));
  });
  return errors;
}

}  // namespace npuscope
