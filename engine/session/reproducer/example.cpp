#include "session/reproducer/example.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "formats/text/graph_text.h"
#include "formats/tflite/tflite.h"
#include "formats/tosa/tosa.h"
#include "kernels/movement.h"
#include "operators/tfl/convolution.h"
#include "simulate/simulator.h"

namespace npuscope::reproducer {
namespace {

void add_states(const Operation& operation, Graph& graph) {
  const std::vector<int> state_inputs = operation.op.traits().state_inputs;
  auto after = operation.outputs.end() - std::ssize(state_inputs);
  for (const int input : state_inputs) {
    const TensorRef& before = operation.input(input);
    const auto earlier = std::ranges::find(graph.states, before, &State::after);
    (earlier == graph.states.end() ? graph.states.emplace_back(State{before}) : *earlier).after = *after++;
  }
}

Array sliced(const Array& array, std::size_t axis, const Crop& crop) {
  require(size_of(array.type) > 0, "packed values cannot be cropped");
  require(std::ssize(array.bytes) == array.size() * size_of(array.type), "compressed values cannot be cropped");
  Shape begin(array.shape.size(), 0);
  Shape shape = array.shape;
  begin[axis] = crop.start;
  shape[axis] = crop.length;
  return kernels::slice(array, begin, Shape(shape.size(), 1), shape);
}

template <class T>
void crop_channels(std::vector<T>& values, const Crop& crop) {
  if (std::ssize(values) == crop.from) {
    values = std::vector<T>(values.begin() + crop.start, values.begin() + crop.start + crop.length);
  }
}

bool reaches(const Crop& crop, const Tensor& tensor, std::size_t axis) {
  switch (crop.reach) {
    case Crop::Reach::one_axis: return !tensor.constant && axis == crop.axis;
    case Crop::Reach::one_weights_axis: return tensor.constant && holds_values(tensor) && axis == crop.axis;
    case Crop::Reach::values: return !tensor.constant || holds_values(tensor);
    case Crop::Reach::all_tensors: break;
  }
  return true;
}

std::vector<std::size_t> axes_to_crop(const Tensor& tensor, const Crop& crop) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape()[axis] == crop.from && reaches(crop, tensor, axis)) {
      axes.push_back(axis);
    }
  }
  return axes;
}

TensorRef cropped(const TensorRef& tensor, const Crop& crop) {
  const std::vector<std::size_t> axes = axes_to_crop(*tensor, crop);
  if (axes.empty()) {
    return tensor;
  }
  Tensor part = *tensor;
  part.signature.clear();
  for (const std::size_t axis : axes) {
    part.type.shape[axis] = crop.length;
    part.constant = part.constant ? share(sliced(*part.constant, axis, crop)) : nullptr;
    if (Quantization& quantization = part.type.quantization;
        part.rank() == 1 || std::cmp_equal(quantization.axis, axis)) {
      crop_channels(quantization.scales, crop);
      crop_channels(quantization.zero_points, crop);
    }
  }
  return share(std::move(part));
}

// Runtimes read this attribute, though the shapes decide it here.
void settle_depth_multiplier(Operation& operation) {
  if (const auto* convolution = operation.op.as<tfl::Convolution>(); convolution != nullptr && convolution->depthwise) {
    tfl::Convolution settled = *convolution;
    settled.depth_multiplier =
        static_cast<std::int32_t>(operation.input(1)->shape().back() / operation.input()->shape().back());
    operation.op = settled;
  }
}

// Applies `change` to each tensor that no operation writes, and gives the others the shapes that follow.
Module rebuilt(Module module, const std::function<TensorRef(const TensorRef&)>& change) {
  Graph& graph = module.graphs.front();
  std::map<int, TensorRef> current;
  const auto renew = [&](TensorRef& tensor) {
    if (tensor) {
      const auto found = current.find(tensor->id);
      tensor = found != current.end() ? found->second : current.emplace(tensor->id, change(tensor)).first->second;
    }
  };
  const auto shape_of = [](const TensorRef& tensor) { return tensor ? tensor->shape() : Shape(); };
  std::ranges::for_each(graph.inputs, renew);
  for (OperationRef& old : graph.operations) {
    Operation operation = *old;
    std::ranges::for_each(operation.inputs, renew);
    if (!std::ranges::equal(operation.inputs, old->inputs, {}, shape_of, shape_of)) {
      const std::vector<Shape> shapes = operation.op.infer(operation);
      require(shapes.size() == operation.outputs.size(), "it gives another number of outputs");
      for (std::size_t i = 0; i < shapes.size(); ++i) {
        Tensor output = *operation.outputs[i];
        output.type.shape = shapes[i];
        output.signature.clear();
        require(output.size() > 0, "nothing is left of an output");
        operation.outputs[i] = share(std::move(output));
      }
      settle_depth_multiplier(operation);
    }
    for (const TensorRef& output : operation.outputs) {
      current[output->id] = output;
    }
    old = share(std::move(operation));
  }
  std::ranges::for_each(graph.outputs, renew);
  for (State& state : graph.states) {
    renew(state.before);
    renew(state.after);
  }
  return module;
}

}  // namespace

Cutter::Cutter(Example whole, const Progress& progress) : whole_(std::move(whole)) {
  const std::unique_ptr<Simulator> simulator = make_simulator({whole_.module}, UnknownOperators::stand_in);
  for (const std::vector<ArrayRef>& frame : whole_.frames) {
    values_.push_back(simulator->run(frame, Keep::everything, {progress.stop}).tensors);
  }
}

Example Cutter::only(const std::set<int>& operation_ids) const {
  Example part{whole_.module, Frames(values_.size())};
  Graph graph;
  std::set<int> known;
  std::set<int> read;
  bool may_call_graphs = false;
  for (const OperationRef& operation : whole_.graph().operations) {
    if (!operation_ids.contains(operation->id)) {
      continue;
    }
    for (const TensorRef& input : operation->inputs) {
      if (input && read.insert(input->id).second && !known.contains(input->id) && !input->constant &&
          !input->is_variable) {
        require(is_numeric(input->element()) && values_.front().contains(input->id), "{} cannot be an input",
                input->label());
        graph.inputs.push_back(input);
        for (std::size_t frame = 0; frame < values_.size(); ++frame) {
          part.frames[frame].push_back(values_[frame].at(input->id));
        }
      }
    }
    for (const TensorRef& output : operation->outputs) {
      known.insert(output->id);
    }
    add_states(*operation, graph);
    may_call_graphs = may_call_graphs || operation->op.traits().has_effects;
    graph.operations.push_back(operation);
  }
  for (const OperationRef& operation : graph.operations) {
    for (const TensorRef& output : operation->outputs) {
      if (!output->is_variable &&
          (!read.contains(output->id) || std::ranges::count(whole_.graph().outputs, output) > 0)) {
        graph.outputs.push_back(output);
      }
    }
  }
  require(!graph.outputs.empty(), "it has no outputs");
  graph.name = whole_.graph().name;
  part.module.graphs.resize(may_call_graphs ? part.module.graphs.size() : 1);
  part.module.graphs.front() = std::move(graph);
  part.module.packaging = std::make_shared<const Packaging>();
  part.module.arena_offsets.clear();
  return part;
}

bool holds_values(const Tensor& constant) {
  return is_numeric(constant.element()) &&
         (!constant.type.quantization.empty() || !is_integer(constant.element()) || is_quantized(constant.element()));
}

Example cropped(const Example& example, const Crop& crop) {
  bool has_changed = false;
  const auto change = [&](const TensorRef& tensor) {
    TensorRef part = cropped(tensor, crop);
    has_changed = has_changed || part != tensor;
    return part;
  };
  Example smaller{rebuilt(example.module, change), example.frames};
  require(has_changed, "nothing has such an axis");
  for (std::vector<ArrayRef>& frame : smaller.frames) {
    for (std::size_t i = 0; i < frame.size(); ++i) {
      for (const std::size_t axis : axes_to_crop(*example.graph().inputs[i], crop)) {
        frame[i] = share(sliced(*frame[i], axis, crop));
      }
    }
  }
  return smaller;
}

Example with_constant(const Example& example, int tensor_id, ArrayRef value) {
  const auto change = [&](const TensorRef& tensor) {
    if (tensor->id != tensor_id) {
      return tensor;
    }
    Tensor changed = *tensor;
    changed.constant = value;
    return share(std::move(changed));
  };
  return {rebuilt(example.module, change), example.frames};
}

ModelFile file_of(const Module& module) {
  const auto is_all = [&](std::string_view family) {
    return std::ranges::all_of(module.main().operations,
                               [&](const OperationRef& operation) { return operation->op.family() == family; });
  };
  if (is_all("tfl")) {
    return {".tflite", tflite::write(module)};
  }
  Module numbered = module;
  int position = 0;
  for (OperationRef& operation : numbered.graphs.front().operations) {
    Operation copy = *operation;
    copy.id = position++;
    copy.origins = {copy.id};
    operation = share(std::move(copy));
  }
  if (is_all("tosa")) {
    return {".tosa", tosa::write(numbered)};
  }
  const std::string text = text::print(numbered);
  return {".graph", Bytes(text.begin(), text.end())};
}

}  // namespace npuscope::reproducer
