#include "analysis/softmax_stages.h"

#include <cmath>

#include "analysis/watch_tensors.h"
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

RowValues row_of(const Tensor& tensor, const Array& value, std::string name, std::int64_t row, std::int64_t rows) {
  const std::vector<std::int64_t> all = value.as<std::int64_t>();
  const std::int64_t length = tensor.constant ? std::ssize(all) : std::ssize(all) / rows;
  const auto first = all.begin() + (tensor.constant ? 0 : row * length);
  RowValues values{std::move(name), format_of(tensor.type), {first, first + length}};
  const double scale = tensor.type.quantization.empty() ? 1 : tensor.scale();
  for (const std::int64_t stored : values.stored) {
    values.real.push_back(scale * static_cast<double>(stored - tensor.zero()));
  }
  return values;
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

}  // namespace

std::vector<SoftmaxSite> find_softmaxes(std::span<const Stage> stages) {
  std::vector<SoftmaxSite> sites;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    for (const Rewrite& rewrite : stages[stage].record.rewrites) {
      const OperationRef& source = rewrite.removed.back();
      const auto is_on_npu = [](const OperationRef& added) { return added->op.family() == "npu"; };
      if (source->op.as<tfl::Softmax>() && !source->input()->constant &&
          std::ranges::any_of(rewrite.added, is_on_npu)) {
        sites.push_back({source, rewrite.added, stage});
      }
    }
  }
  return sites;
}

ArrayRef softmax_input(std::span<const Stage> stages, const SoftmaxSite& site, const std::vector<ArrayRef>& inputs) {
  return value_in_last_frame(stages[site.stage - 1].step.module, site.source->input(), {inputs});
}

SoftmaxTrace trace_softmax(const SoftmaxSite& site, const ArrayRef& input, std::int64_t row) {
  require(row >= 0 && row < site.rows(), "there is no row {} among {}", row, site.rows());
  const TensorRef& x = site.source->input();
  const Step lowered{{.graphs = {{.inputs = {x}, .outputs = site.source->outputs, .operations = site.lowered}}}};
  const Values values = simulate(lowered, {input}, Keep::everything).tensors;

  std::map<int, std::string> names{{x->id, "x"}};
  const auto read = [&](const Tensor& tensor) {
    return tensor.constant ? row_of(tensor, *tensor.constant, "constant", row, site.rows())
                           : row_of(tensor, *values.at(tensor.id), names.at(tensor.id), row, site.rows());
  };
  SoftmaxTrace trace{read(*x)};
  for (const OperationRef& operation : site.lowered) {
    const bool is_view = operation->op.family() == "view";
    names[operation->output()->id] =
        is_view ? names[operation->input()->id] : operation->note.substr(0, operation->note.find(' '));
    if (!is_view) {
      SoftmaxStage& stage = trace.stages.emplace_back(operation, operation->note);
      for (const TensorRef& operand : operation->inputs) {
        stage.inputs.push_back(read(*operand));
      }
      stage.output = read(*operation->output());
      give_constant_a_scale(stage);
    }
  }
  trace.ideal = ideal_softmax(trace.input.real, site.source->op.as<tfl::Softmax>()->beta);
  for (std::size_t i = 0; i < trace.ideal.size(); ++i) {
    const double error = (trace.stages.back().output.real[i] - trace.ideal[i]) / site.source->output()->scale();
    trace.largest_error = std::max(trace.largest_error, std::abs(error));
  }
  return trace;
}

}  // namespace npuscope
