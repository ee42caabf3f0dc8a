#include "session/plugins/custom_operators.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/plugin_error.h"
#include "base/text.h"
#include "numerics/tables.h"
#include "operators/tfl/custom.h"
#include "operators/tfl/opaque.h"
#include "passes/building.h"
#include "session/plugins/context.h"

namespace npuscope::plugins {
namespace {

struct Supplier {
  PluginRef plugin;
  const OperatorDefinition* definition = nullptr;
};

std::map<std::string, Supplier> suppliers_by_code(const std::vector<PluginRef>& plugins) {
  std::map<std::string, Supplier> suppliers;
  for (const PluginRef& plugin : plugins) {
    for (const OperatorDefinition& definition : plugin->operators) {
      const auto [first, is_new] = suppliers.try_emplace(definition.custom_code, Supplier{plugin, &definition});
      require<PluginError>(is_new, "{}: the custom code '{}' is taken by {}", plugin->label,
                           abbreviated(definition.custom_code), first->second.plugin->label);
    }
  }
  return suppliers;
}

std::vector<Array> simulate(const Supplier& supplier, const Call& call) {
  Simulating simulating{call};
  for (const TensorRef& output : call.operation.outputs) {
    simulating.outputs.push_back(Array::zeros(output->element(), output->shape()));
  }
  Context context;
  context.simulating = &simulating;
  const NpuscopeOperation* operation = context.handle(&call.operation);
  at(supplier.plugin->label, [&] {
    context.run([&] { supplier.definition->simulate(&host(), &context, operation, supplier.definition->data); });
  });
  return std::move(simulating.outputs);
}

// Takes values as they are stored, and gives them so.
std::vector<double> applied(const tfl::RealFunction& function, double parameter, const Tensor& input,
                            const Tensor& output, std::vector<double> values) {
  const auto encoding_of = [](const Tensor& tensor) {
    return is_quantized(tensor.element()) ? Encoding{tensor.scale(), tensor.zero()} : Encoding{};
  };
  const Encoding from = encoding_of(input);
  const Encoding to = encoding_of(output);
  for (double& value : values) {
    value = function(from.scale * (value - from.zero), parameter);
    if (is_quantized(output.element())) {
      value = std::clamp((std::isnan(value) ? 0 : std::round(value / to.scale)) + to.zero,
                         static_cast<double>(lowest_of(output.element())),
                         static_cast<double>(highest_of(output.element())));
    }
  }
  return values;
}

bool suits_table_function(const Operation& operation) {
  const auto is_real = [](const TensorRef& tensor) {
    return tensor && (tensor->element() == DataType::f32 ||
                      (is_quantized(tensor->element()) && tensor->type.quantization.scales.size() == 1));
  };
  return operation.inputs.size() == 1 && operation.outputs.size() == 1 && is_real(operation.inputs[0]) &&
         is_real(operation.output()) && operation.input()->shape() == operation.output()->shape();
}

tfl::CustomKernel table_kernel(const Supplier& supplier, const Operation& operation) {
  const OperatorDefinition& definition = *supplier.definition;
  double parameter = 0;
  if (definition.parameter != nullptr) {
    Context context;
    const NpuscopeOperation* handle = context.handle(&operation);
    at(supplier.plugin->label,
       [&] { context.run([&] { parameter = definition.parameter(&host(), &context, handle, definition.data); }); });
  }
  const auto evaluate = [function = tfl::added_real_function(definition.function), parameter](const Call& call) {
    return std::vector{
        call.result(applied(*function, parameter, call.input(), call.output(), call.value().as<double>()))};
  };
  return {evaluate, definition.function, parameter};
}

void supply(const std::map<std::string, Supplier>& suppliers, OperationRef& operation) {
  const auto* opaque = operation->op.as<tfl::Opaque>();
  if (opaque == nullptr || opaque->builtin != "custom" || !suppliers.contains(opaque->custom_code)) {
    return;
  }
  const Supplier& supplier = suppliers.at(opaque->custom_code);
  tfl::Opaque known = *opaque;
  if (supplier.definition->simulate != nullptr) {
    known.kernel = std::make_shared<const tfl::CustomKernel>(
        tfl::CustomKernel{[supplier](const Call& call) { return simulate(supplier, call); }});
  } else if (suits_table_function(*operation)) {
    known.kernel = std::make_shared<const tfl::CustomKernel>(
        at(operation->label(), [&] { return table_kernel(supplier, *operation); }));
  } else {
    known.why =
        fmt::format("the table function of {} needs one input and one output of one shape, float or with one scale",
                    supplier.plugin->label);
  }
  Operation supplied = *operation;
  supplied.op = std::move(known);
  operation = share(std::move(supplied));
}

void supply(const std::map<std::string, Supplier>& suppliers, Module& module) {
  for (Graph& graph : module.graphs) {
    for (OperationRef& operation : graph.operations) {
      supply(suppliers, operation);
    }
  }
}

std::vector<std::int64_t> results_for_every_input(const tfl::CustomKernel& custom, const Operation& operation) {
  const DataType type = operation.input()->element();
  std::vector<double> inputs(highest_of(type) - lowest_of(type) + 1);
  std::iota(inputs.begin(), inputs.end(), static_cast<double>(lowest_of(type)));
  const std::vector<double> results = applied(*tfl::added_real_function(custom.function), custom.parameter,
                                              *operation.input(), *operation.output(), std::move(inputs));
  return {results.begin(), results.end()};
}

std::vector<std::int64_t> samples_of(const tfl::CustomKernel& custom, const Operation& operation) {
  const tfl::RealFunction& function = *tfl::added_real_function(custom.function);
  const float step = operation.output()->scale();
  const auto stored = [&](float x) {
    const double y = function(x, custom.parameter);
    return std::isnan(y) ? 0.0F : static_cast<float>(std::clamp(y, -32768.0 * step, 32767.0 * step));
  };
  return interpolation_table(stored, {operation.input()->scale()}, {step});
}

int largest_error(const std::vector<std::int64_t>& samples, const std::vector<std::int64_t>& exact) {
  std::int64_t largest = 0;
  for (int i = 0; i < std::ssize(exact); ++i) {
    largest = std::max(largest, std::abs(interpolate(samples, i - 32768) - exact[i]));
  }
  return static_cast<int>(largest);
}

void tabulate(Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
  const tfl::CustomKernel* custom = tfl::table_function_of(*operation);
  if (custom == nullptr || !passes::accepts_type(rewriter, *operation)) {
    return;
  }
  const TensorRef& input = operation->input();
  const Tensor& output = *operation->output();
  if (input->element() != output.element()) {
    rewriter.decline({"data-type",
                      fmt::format("it goes from {} to {}, and a table keeps to one type", name_of(input->element()),
                                  name_of(output.element())),
                      "Change the type with a QUANTIZE of its own."});
    return;
  }
  npu::Kernel kernel;
  kernel.table = {results_for_every_input(*custom, *operation),
                  {custom->function, custom->parameter, input->scale(), input->zero(), output.scale(), output.zero()}};
  Promise promise = Promise::exact();
  if (input->element() == DataType::i16) {
    if (input->zero() != 0 || output.zero() != 0) {
      rewriter.decline({"zero-point", "a 16-bit table takes no zero point", "Quantise 16-bit tensors symmetrically."});
      return;
    }
    const std::vector<std::int64_t> exact = std::exchange(kernel.table.entries, samples_of(*custom, *operation));
    if (has_steep_step(kernel.table.entries)) {
      rewriter.decline({"table-slope", "its table jumps by over 32767 between two samples",
                        "Use int8 here, or a larger output scale."});
      return;
    }
    promise = Promise::within(largest_error(kernel.table.entries, exact), "its table interpolates 513 samples");
  }
  passes::replace_reshaped(rewriter, *operation, passes::add_elementwise(rewriter, kernel, {input}, output.type),
                           std::move(promise));
}

}  // namespace

Step with_custom_kernels(Step step, const Options& options) {
  const std::map<std::string, Supplier> suppliers = suppliers_by_code(load(options.plugins));
  if (suppliers.empty()) {
    return step;
  }
  // A plan points at its module's operations, which have their kernels already.
  if (!step.plan) {
    supply(suppliers, step.module);
  }
  if (step.program) {
    Program program = *step.program;
    supply(suppliers, program.module);
    step.program = std::make_shared<const Program>(std::move(program));
  }
  return step;
}

Pass tabulate_custom() {
  return {.name = "tabulate-custom",
          .summary = "Replaces each custom operator that a plugin knows as a function of one value with a lookup table",
          .run = for_each_operation(tabulate)};
}

}  // namespace npuscope::plugins
