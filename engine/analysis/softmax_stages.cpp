#include "analysis/softmax_stages.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "analysis/tosa_softmax.h"
#include "base/error.h"
#include "operators/npu/kernel.h"
#include "operators/tfl/softmax.h"
#include "simulate/simulator.h"

namespace npuscope {
namespace {

std::string format_of(const TensorType& type) {
  const Quantization& quantization = type.quantization;
  if (quantization.empty() || quantization == Quantization::of(1, 0)) {
    return std::string(name_of(type.element));
  }
  int exponent = 0;
  if (std::frexp(quantization.scale(), &exponent) == 0.5F && quantization.zero() == 0 && size_of(type.element) > 1) {
    const int fraction_bits = 1 - exponent;
    return fmt::format("{} Q{}.{}", name_of(type.element), 8 * size_of(type.element) - 1 - fraction_bits,
                       fraction_bits);
  }
  return fmt::format("{}, scale {:.4g}, zero {}", name_of(type.element), quantization.scale(), quantization.zero());
}

void set_scale(RowValues& values, const TensorType& type) {
  values.format = format_of(type);
  values.scale = type.quantization.empty() ? 1 : type.quantization.scale();
  values.zero = type.quantization.zero();
  values.real.clear();
  for (const std::int64_t stored : values.stored) {
    values.real.push_back(values.scale * static_cast<double>(stored - values.zero));
  }
}

// With one row, all the values.
RowValues row_of(const TensorType& type, const Array& value, std::string name, std::int64_t row, std::int64_t rows) {
  const std::vector<std::int64_t> all = value.as<std::int64_t>();
  const std::int64_t length = std::ssize(all) / rows;
  const auto first = all.begin() + row * length;
  RowValues values{.name = std::move(name), .stored = {first, first + length}};
  set_scale(values, type);
  return values;
}

void give_tosa_constant_a_scale(SoftmaxStage& stage) {
  const std::string name = stage.operation->op.name();
  const std::size_t side = stage.inputs.front().name == "constant" ? 0 : stage.inputs.size() - 1;
  if (stage.inputs.size() != 2 || stage.inputs[side].name != "constant" || name.ends_with("_shift") ||
      (name == "tosa.mul" && stage.shift == 0)) {
    return;
  }
  const double other = stage.inputs[1 - side].scale;
  const double scale = name == "tosa.mul" ? std::ldexp(stage.output.scale, -stage.shift) / other : other;
  set_scale(stage.inputs[side], {DataType::i32, {}, Quantization::of(static_cast<float>(scale), 0)});
}

// A constant has no scale of its own, but takes one from what it is added to or multiplied with.
void give_constant_a_scale(SoftmaxStage& stage) {
  const Operation& operation = *stage.operation;
  const auto* kernel = operation.op.as<npu::Kernel>();
  if (kernel == nullptr || stage.inputs.size() != 2 || !kernel->table.empty()) {
    return;
  }
  const std::size_t side = operation.input(0)->constant ? 0 : 1;
  const Tensor& other = *operation.input(1 - side);
  const bool is_product = kernel->function == npu::Function::mul;
  if (!operation.input(side)->constant || other.type.quantization.empty() || operation.output()->zero() != 0 ||
      (!is_product && !ethosu::scales_operands(kernel->function))) {
    return;
  }
  const int shift = kernel->multipliers.empty() ? 0 : kernel->multipliers.front().shift;
  const double scale =
      is_product ? std::ldexp(double{operation.output()->scale()}, -shift) / other.scale() : other.scale();
  RowValues& constant = stage.inputs[side];
  constant.format = format_of({DataType::i32, {}, Quantization::of(static_cast<float>(scale), 0)});
  constant.real = {scale * static_cast<double>(constant.stored.front())};
}

std::vector<double> ideal_softmax(std::vector<double> values, double beta) {
  const double largest = std::ranges::max(values);
  double sum = 0;
  for (double& value : values) {
    value = std::exp(beta * (value - largest));
    sum += value;
  }
  for (double& value : values) {
    value /= sum;
  }
  return values;
}

// Without the input's scale, the exponentials are taken as they are.
std::vector<double> shares_of_exponentials(const SoftmaxTrace& trace) {
  const auto exp = std::ranges::find(trace.stages, "e", [](const SoftmaxStage& stage) { return stage.output.name; });
  require<Unsupported>(exp != trace.stages.end() && exp->output.real.size() == trace.input.real.size(),
                       "no stage of it holds the exponentials");
  std::vector<double> shares = exp->output.real;
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) {
    share = sum == 0 ? 0 : share / sum;
  }
  return shares;
}

std::map<int, StageMeaning> meanings_of(const Operations& operations, const Values& values) {
  if (operations.back()->op.family() == "tosa") {
    return explain_tosa_softmax(operations, values);
  }
  std::map<int, StageMeaning> meanings;
  for (const OperationRef& operation : operations) {
    meanings[operation->output()->id] = {operation->note, operation->output()->type.quantization};
  }
  return meanings;
}

}  // namespace

std::vector<SoftmaxSite> find_softmaxes(std::span<const Stage> stages) {
  std::vector<SoftmaxSite> sites;
  if (!stages.empty()) {
    for (const Operations& found : find_tosa_softmaxes(stages.front().step.module.main())) {
      sites.push_back({found.front(), found});
    }
  }
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    for (const Rewrite& rewrite : stages[stage].record.rewrites) {
      const OperationRef& source = rewrite.removed.back();
      const auto is_lowered = [](const OperationRef& added) {
        return added->op.family() == "npu" || added->op.name() == "tosa.clz";
      };
      if (source->op.as<tfl::Softmax>() && !source->input()->constant &&
          std::ranges::any_of(rewrite.added, is_lowered)) {
        sites.push_back({source, rewrite.added, stage});
      }
    }
  }
  return sites;
}

Tensors open_operands(const SoftmaxSite& site) {
  Tensors open;
  std::set<int> seen{site.source->input()->id};
  for (const OperationRef& operation : site.lowered) {
    for (const TensorRef& input : operation->inputs) {
      if (input && !input->constant && seen.insert(input->id).second) {
        open.push_back(input);
      }
    }
    seen.insert(operation->output()->id);
  }
  return open;
}

SoftmaxTrace trace_softmax(const SoftmaxSite& site, const ArrayRef& input, std::int64_t row,
                           const std::vector<ArrayRef>& given) {
  require(row >= 0 && row < site.rows(), "there is no row {} among {}", row, site.rows());
  const TensorRef& x = site.source->input();
  Graph graph{.inputs = open_operands(site), .outputs = site.lowered.back()->outputs, .operations = site.lowered};
  graph.inputs.push_back(x);
  std::vector<ArrayRef> inputs = given;
  inputs.push_back(input);
  const Values values = simulate({{.graphs = {graph}}}, inputs, Keep::everything).tensors;
  const std::map<int, StageMeaning> meanings = meanings_of(site.lowered, values);

  std::map<int, std::string> names{{x->id, "x"}};
  const auto read = [&](const Tensor& tensor) {
    const Array& value = tensor.constant ? *tensor.constant : *values.at(tensor.id);
    TensorType type = tensor.type;
    if (const auto meaning = meanings.find(tensor.id); meaning != meanings.end()) {
      type.quantization = meaning->second.quantization;
    }
    return names.contains(tensor.id) ? row_of(type, value, names.at(tensor.id), row, site.rows())
                                     : row_of(type, value, "constant", 0, 1);
  };
  SoftmaxTrace trace{read(*x)};
  for (const OperationRef& operation : site.lowered) {
    const bool is_view = operation->op.family() == "view";
    const std::string& formula = meanings.at(operation->output()->id).formula;
    names[operation->output()->id] = is_view ? names[operation->input()->id] : formula.substr(0, formula.find(' '));
    if (!is_view) {
      SoftmaxStage& stage = trace.stages.emplace_back(operation, formula);
      for (const TensorRef& operand : row_operands(*operation)) {
        stage.inputs.push_back(read(*operand));
      }
      stage.output = read(*operation->output());
      stage.shift = product_shift(*operation, values);
      (operation->op.family() == "tosa" ? give_tosa_constant_a_scale : give_constant_a_scale)(stage);
    }
  }
  trace.has_input_scale = !site.came_lowered();
  trace.ideal = site.came_lowered() ? shares_of_exponentials(trace)
                                    : ideal_softmax(trace.input.real, site.source->op.as<tfl::Softmax>()->beta);
  const RowValues& result = trace.stages.back().output;
  for (std::size_t i = 0; i < trace.ideal.size(); ++i) {
    trace.largest_error = std::max(trace.largest_error, std::abs(result.real[i] - trace.ideal[i]) / result.scale);
  }
  return trace;
}

}  // namespace npuscope
