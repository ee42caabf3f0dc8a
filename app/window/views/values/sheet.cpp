#include "window/views/values/sheet.h"

#include <QObject>
#include <algorithm>

#include "analysis/real_values.h"
#include "base/error.h"
#include "numerics/without_ones.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window::values {
namespace {

constexpr int histogram_bins = 64;

// For a tensor of a compiled file.
TensorRef labelled_as(const Compilation& file, const TensorRef& tensor, const Graph& source) {
  const Graph& graph = file.graph(0);
  for (Tensors Graph::* const list : {&Graph::inputs, &Graph::outputs}) {
    const std::size_t position = std::ranges::find(graph.*list, tensor) - (graph.*list).begin();
    if (position < (graph.*list).size() && position < (source.*list).size()) {
      return (source.*list)[position];
    }
  }
  const OperationRef layer = producer_of(graph, tensor);
  if (!layer || layer->id >= std::ssize(file.labels) || layer->outputs.size() != 1) {
    return nullptr;
  }
  const LayerLabel& label = file.labels[layer->id];
  return label.writes_result && label.operations.back()->outputs.size() == 1 ? label.operations.back()->output()
                                                                             : nullptr;
}

TensorRef in_source(const Compilation& compilation, const SheetRequest& request) {
  const TensorRef& tensor = request.tensor;
  if (!compilation.flow) {
    return same_elements(*request.current->graph, tensor, compilation.graph(0));
  }
  const TensorRef found =
      compilation.source ? labelled_as(compilation, tensor, compilation.source_module().main()) : nullptr;
  return found && found->element() == tensor->element() && without_ones(found->shape()) == without_ones(tensor->shape())
             ? found
             : nullptr;
}

ArrayRef value_in(const RunRef& run, const TensorRef& tensor) {
  return run && tensor && run->failure.isEmpty() ? run->values.find(*tensor) : nullptr;
}

Tracer tracer_for(const Compilation& compilation, const Run& run, const TensorRef& tensor) {
  const OperationRef producer = producer_of(*run.graph, tensor);
  require(producer != nullptr, "no operation computes it");
  const ValueOf value_of = [&](const Tensor& operand) {
    ArrayRef value = run.values.find(operand);
    require(value != nullptr, "the values of {} are not known", operand.label());
    return value;
  };
  return compilation.flow ? tracer_of(*compilation.flow, producer->id, value_of) : tracer_of(*producer, value_of);
}

}  // namespace

RunRef run_at(const CompilationRef& compilation, const std::optional<Position>& position, const Frames& frames,
              const Progress& progress) {
  const auto run = std::make_shared<Run>();
  try {
    if (!position) {
      run->values = float_values(compilation->source_module(), frames, progress);
      return run;
    }
    const Scene scene = scene_at(compilation, *position);
    run->graph = scene.after;
    const Step& step = *scene.step;
    run->values = compilation->flow ? values_at(step.program ? step.program->module : step.module, *compilation->flow,
                                                frames, progress)
                                    : values_at(step, frames, progress);
  } catch (const InputError& error) {
    run->failure = to_qt(error.what());
  }
  return run;
}

const Series* Sheet::series(Quantity quantity) const {
  const auto if_any = [](const std::optional<Series>& own) { return own ? &*own : nullptr; };
  switch (quantity) {
    case Quantity::stored: return &values.stored;
    case Quantity::real: return has_scale(type) || !is_integer(type.element) ? &values.real : nullptr;
    case Quantity::from_previous: return if_any(values.from_previous);
    case Quantity::in_float: return if_any(values.in_float);
    default: return if_any(values.from_float);
  }
}

std::shared_ptr<const Sheet> sheet_of(const Compilation& compilation, const SheetRequest& request) {
  const TensorRef& tensor = request.tensor;
  const Run& run = *request.current;
  const ArrayRef stored = run.values.find(*tensor);
  if (!stored && !run.failure.isEmpty()) {
    throw InputError(run.failure.chopped(run.failure.endsWith('.') ? 1 : 0).toStdString());
  }
  require(stored != nullptr,
          "{} is not computed in the model's first graph, or needs an operator that is not simulated", tensor->label());
  const auto sheet = std::make_shared<Sheet>(Sheet{request, tensor->type});
  const TensorRef source = tensor->constant ? nullptr : in_source(compilation, request);
  if (source && has_scale(source->type) && !source->type.quantization.is_per_channel()) {
    sheet->type.quantization = source->type.quantization;
  }
  const bool has_previous = request.previous && request.previous->graph;
  const ArrayRef previous =
      has_previous ? value_in(request.previous, same_elements(*run.graph, tensor, *request.previous->graph)) : nullptr;
  const ArrayRef in_float = value_in(request.in_float, source);
  sheet->values = tensor_values(*stored, sheet->type, previous.get(),
                                in_float && in_float->type == DataType::f32 ? in_float.get() : nullptr);
  for (std::size_t quantity = 0; quantity < quantities; ++quantity) {
    if (const Series* series = sheet->series(static_cast<Quantity>(quantity))) {
      sheet->histograms[quantity] = histogram_of(*series, histogram_bins);
    }
  }
  try {
    sheet->tracer = tracer_for(compilation, run, tensor);
  } catch (const InputError& error) {
    sheet->why_no_trace = to_qt(error.cause());
  }
  return sheet;
}

OperationRef producer_of(const Graph& graph, const TensorRef& tensor) {
  const auto found = std::ranges::find_if(graph.operations, [&](const OperationRef& operation) {
    return std::ranges::count(operation->outputs, tensor->id, &Tensor::id) > 0;
  });
  return found == graph.operations.end() ? nullptr : *found;
}

}  // namespace npuscope::window::values
