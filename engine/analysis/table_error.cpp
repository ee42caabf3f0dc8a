#include "analysis/table_error.h"

#include <cmath>
#include <numbers>
#include <set>

#include "analysis/roles.h"
#include "numerics/sigmoid16.h"
#include "numerics/tables.h"
#include "operators/npu/kernel.h"
#include "operators/tfl/unary.h"

namespace npuscope {
namespace {

using RealFunction = double (*)(double x, double parameter);

RealFunction real_function(const std::string& name) {
  static const std::map<std::string, RealFunction> functions{
      {"1/(1+x)", [](double x, double) { return 1 / (1 + x); }},
      {"abs", [](double x, double) { return std::abs(x); }},
      {"elu", [](double x, double) { return x < 0 ? std::expm1(x) : x; }},
      {"gelu", [](double x, double) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }},
      {"identity", [](double x, double) { return x; }},
      {"neg", [](double x, double) { return -x; }},
      {"exp", [](double x, double) { return std::exp(x); }},
      {"hard_swish", [](double x, double) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }},
      {"leaky_relu", [](double x, double slope) { return x < 0 ? slope * x : x; }},
      {"log", [](double x, double) { return std::log(x); }},
      {"max(x, a·x)", [](double x, double slope) { return std::max(x, slope * x); }},
      {"rsqrt", [](double x, double) { return 1 / std::sqrt(x); }},
      {"sigmoid", [](double x, double) { return 1 / (1 + std::exp(-x)); }},

      {"tanh", [](double x, double) { return std::tanh(x); }},
  };
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

npu::TableMeaning meaning_of(const npu::Kernel& kernel, const Operation& operation) {
  if (kernel.built_in == ethosu::Activation::none || operation.input()->type.quantization.empty()) {
    return kernel.table.meaning;
  }
  return {
      kernel.built_in == ethosu::Activation::tanh ? "tanh" : "sigmoid", 0, operation.input()->scale(), 0, 0x1p-15, 0};
}

std::int64_t look_up(const npu::Kernel& kernel, std::int64_t input, std::int64_t first_input) {
  if (kernel.table.empty()) {
    const std::int64_t scaled =
        kernel.multipliers.empty() ? input : scale(input, kernel.multipliers.front(), kernel.rounding);
    return (kernel.built_in == ethosu::Activation::tanh ? tanh16 : sigmoid16)(scaled);
  }
  const std::vector<std::int64_t>& entries = kernel.table.entries;
  return entries.size() == 256 ? entries[input - first_input] : interpolate(entries, static_cast<std::int32_t>(input));
}

std::optional<TableError> measure(const OperationRef& operation, const npu::Kernel& kernel,
                                  const npu::TableMeaning& meaning) {
  const RealFunction function = real_function(meaning.function);
  if (function == nullptr || !(meaning.output_scale > 0)) {
    return std::nullopt;
  }
  const DataType output = operation->output()->element();
  const DataType index = kernel.table.index_type(output);
  const auto real_output = [&](std::int64_t stored) {
    return meaning.output_scale * static_cast<double>(stored - meaning.output_zero);
  };
  TableError result{operation, meaning.function, lowest_of(index), meaning.output_scale};
  std::set<std::int64_t> levels;
  for (std::int64_t stored = lowest_of(index); stored <= highest_of(index); ++stored) {
    const std::int64_t entry = look_up(kernel, stored, result.first_input);
    levels.insert(entry);
    result.input.push_back(meaning.input_scale * static_cast<double>(stored - meaning.input_zero));
    result.actual.push_back(real_output(entry));
    // Outside the function's domain there is nothing to be wrong about.
    const double ideal = function(result.input.back(), meaning.parameter);
    result.ideal.push_back(std::isnan(ideal)
                               ? result.actual.back()
                               : std::clamp(ideal, real_output(lowest_of(output)), real_output(highest_of(output))));
    result.error.push_back((result.actual.back() - result.ideal.back()) / meaning.output_scale);
    result.largest = std::max(result.largest, std::abs(result.error.back()));
    result.mean += std::abs(result.error.back());
  }
  result.mean /= static_cast<double>(result.error.size());
  result.levels = std::ssize(levels);
  return result;
}

}  // namespace

std::optional<TableError> table_error(const OperationRef& operation) {
  const auto* kernel = operation->op.as<npu::Kernel>();
  if (kernel == nullptr || (kernel->table.empty() && kernel->built_in == ethosu::Activation::none)) {
    return std::nullopt;
  }
  return measure(operation, *kernel, meaning_of(*kernel, *operation));
}

std::optional<TableError> table_error(const OperationRef& source, const std::vector<std::int64_t>& entries) {
  if (role_of(*source) != Role::table) {
    return std::nullopt;
  }
  const Tensor& input = *source->input();
  const Tensor& output = *source->output();
  if (!is_quantized(output.element()) || input.element() != output.element() || input.type.quantization.empty() ||
      output.type.quantization.empty() || entries.size() != (output.element() == DataType::i16 ? 513U : 256U)) {
    return std::nullopt;
  }
  const std::string name = source->op.name().substr(source->op.family().size() + 1);
  const auto* unary = source->op.as<tfl::Unary>();
  npu::Kernel kernel;
  kernel.table.entries = entries;
  return measure(source, kernel,
                 {name == "logistic" ? "sigmoid" : name, unary == nullptr ? 0 : unary->alpha, input.scale(),
                  input.zero(), output.scale(), output.zero()});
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
