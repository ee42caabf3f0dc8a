#include "formats/tflite/consistency.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <vector>

#include "base/error.h"
#include "base/lazily_at.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/tflite/options.h"
#include "graph/valueless.h"
#include "operators/registry.h"
#include "operators/tfl/control_flow.h"
#include "operators/tfl/opaque.h"

namespace npuscope::tflite {
namespace {

struct Callee {
  int graph = 0;
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
};

std::vector<Callee> callees_of(const Operation& operation) {
  Operator op = operation.op;
  // One that is opaque for the types of its operands still calls its graphs.
  if (const auto* opaque = operation.op.as<tfl::Opaque>()) {
    if (opaque->builtin != "if" && opaque->builtin != "while") {
      return {};
    }
    try {
      op = decode_options(*find_operator(opaque->title()), opaque->options);
    } catch (const Unsupported&) {
      return {};
    }
  }
  const std::int64_t inputs = std::ssize(operation.inputs);
  const std::int64_t outputs = std::ssize(operation.outputs);
  if (const auto* branch = op.as<tfl::If>()) {
    return {{branch->then_graph, inputs - 1, outputs}, {branch->else_graph, inputs - 1, outputs}};
  }
  if (const auto* loop = op.as<tfl::While>()) {
    return {{loop->condition_graph, inputs, 1}, {loop->body_graph, inputs, outputs}};
  }
  const auto* once = op.as<tfl::CallOnce>();
  return once != nullptr ? std::vector<Callee>{{once->graph}} : std::vector<Callee>();
}

class CallWalk {
 public:
  explicit CallWalk(const Module& module) : module_(module), heights_(module.graphs.size(), unseen) {}

  // How deep the calls go below this graph, which is `depth` calls from where the walk began.
  int height_of(int graph, int depth) {
    if (heights_[graph] != unseen) {
      return heights_[graph];
    }
    heights_[graph] = running;
    int height = 0;
    for (const OperationRef& operation : module_.graphs[graph].operations) {
      const auto place = [&] { return (graph == 0 ? "" : fmt::format("graph {}: ", graph)) + operation->label(); };
      for (const Callee& callee : lazily_at(place, [&] { return callees_of(*operation); })) {
        lazily_at(place, [&] { check_call(callee, depth + 1); });
        height = std::max(height, 1 + height_of(callee.graph, depth + 1));
      }
    }
    return heights_[graph] = height;
  }

 private:
  static constexpr int unseen = -1;
  static constexpr int running = -2;

  void check_call(const Callee& callee, int depth) const {
    require(callee.graph >= 0 && callee.graph < std::ssize(module_.graphs), "it calls graph {}, which does not exist",
            callee.graph);
    require(heights_[callee.graph] != running, "it calls graph {}, and so in the end itself", callee.graph);
    require(depth + std::max(heights_[callee.graph], 0) <= limits::call_depth,
            "its call passes the limit of {} graphs within each other", limits::call_depth);
    const Graph& graph = module_.graphs[callee.graph];
    if (std::ssize(graph.inputs) != callee.inputs || std::ssize(graph.outputs) != callee.outputs) {
      fail("it needs a graph with {} and {}, but graph {} has {} and {}", count_of(callee.inputs, "input"),
           count_of(callee.outputs, "output"), callee.graph, graph.inputs.size(), graph.outputs.size());
    }
  }

  const Module& module_;
  std::vector<int> heights_;
};

}  // namespace

void check_quantization(const TensorType& type) {
  const auto& [scales, zero_points, stated_axis] = type.quantization;
  for (std::size_t channel = 0; channel < scales.size(); ++channel) {
    if (!std::isfinite(scales[channel]) || scales[channel] < 0) {
      fail("its scale{} is {}, and must be positive", scales.size() > 1 ? fmt::format(" for channel {}", channel) : "",
           scales[channel]);
    }
  }
  if (!scales.empty() && zero_points.size() > 1 && zero_points.size() != scales.size()) {
    fail("it has {} zero points for {}", zero_points.size(), count_of(std::ssize(scales), "scale"));
  }
  if (type.quantization.is_per_channel()) {
    // Older converters give a depthwise bias the axis of its weights.
    const int axis = type.shape.size() == 1 && stated_axis == 3 ? 0 : stated_axis;
    if (axis < 0 || axis >= std::ssize(type.shape)) {
      fail("its scales run along axis {}, which {} does not have", axis, type_text(type));
    }
    if (type.shape[axis] != std::ssize(scales)) {
      fail("it has {} scales, but axis {} of {} has {}", scales.size(), axis, type_text(type),
           count_of(type.shape[axis], "channel"));
    }
  }
  check_zero_points(type);
}

void check_calls(const Module& module) {
  CallWalk walk(module);
  for (int graph = 0; graph < std::ssize(module.graphs); ++graph) {
    walk.height_of(graph, 0);
  }
}

void check_sources(const Graph& graph, const Module& module) {
  std::unordered_set<int> valueless;
  for (const TensorRef& tensor : valueless_tensors(graph, module)) {
    valueless.insert(tensor->id);
  }
  const auto check_all = [&](const Tensors& tensors) {
    for (const TensorRef& tensor : tensors) {
      if (tensor && valueless.contains(tensor->id)) {
        fail("{} has an empty buffer, and nothing writes it", tensor->label());
      }
    }
  };
  for (const OperationRef& operation : graph.operations) {
    if (operation->op.as<tfl::Opaque>() == nullptr) {
      lazily_at([&] { return operation->label(); }, [&] { check_all(operation->inputs); });
    }
  }
  at("the list of outputs", [&] { check_all(graph.outputs); });
}

}  // namespace npuscope::tflite
