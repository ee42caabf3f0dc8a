#include "session/interface.h"

#include <algorithm>

#include "base/error.h"
#include "operators/tfl/arg_extreme.h"

namespace npuscope {
namespace {

bool is_conversion(const Operation& operation, std::string_view title) {
  return operation.op.title() == title && operation.inputs.size() == 1 && operation.inputs[0] &&
         operation.outputs.size() == 1;
}

}  // namespace

Module with_exposed(Module module, const std::vector<std::string>& names) {
  Graph& graph = module.graphs.front();
  for (const std::string& name : names) {
    const TensorRef tensor = at("--expose", [&] { return find_tensor(graph, name); });
    require(!tensor->constant, "--expose: {} is a constant", tensor->label());
    if (std::ranges::count(graph.outputs, tensor) == 0) {
      graph.outputs.push_back(tensor);
    }
  }
  return module;
}

Module without_float_interface(Module module) {
  Graph& graph = module.graphs.front();
  Packaging packaging = *module.packaging;
  const auto readers = [&](const TensorRef& tensor) {
    return std::ranges::count_if(graph.operations, [&](const OperationRef& operation) {
      return std::ranges::count(operation->inputs, tensor) > 0;
    });
  };
  const auto strip = [&](const OperationRef& conversion, Tensors& interface, const TensorRef& outer,
                         const TensorRef& inner) {
    std::ranges::replace(interface, outer, inner);
    for (Signature& signature : packaging.signatures) {
      for (Signature::Entry& entry : &interface == &graph.inputs ? signature.inputs : signature.outputs) {
        entry.tensor = entry.tensor == outer->id ? inner->id : entry.tensor;
      }
    }
    std::erase(graph.operations, conversion);
  };
  for (const OperationRef& operation : Operations(graph.operations)) {
    if (is_conversion(*operation, "tfl.quantize")) {
      const TensorRef& input = operation->input();
      if (input->element() == DataType::f32 && std::ranges::count(graph.inputs, input) > 0 && readers(input) == 1 &&
          std::ranges::count(graph.outputs, input) == 0) {
        strip(operation, graph.inputs, input, operation->output());
      }
    } else if (is_conversion(*operation, "tfl.dequantize") && !operation->input()->constant &&
               std::ranges::count(graph.outputs, operation->output()) > 0 && readers(operation->output()) == 0) {
      strip(operation, graph.outputs, operation->output(), operation->input());
    }
  }
  module.packaging = std::make_shared<const Packaging>(std::move(packaging));
  return module;
}

Module with_int32_indices(Module module, std::vector<std::string>& warnings) {
  Graph& graph = module.graphs.front();
  for (OperationRef& operation : graph.operations) {
    const auto* extreme = operation->op.as<tfl::ArgExtreme>();
    const auto reads_it = [&](const OperationRef& other) {
      return std::ranges::count(other->inputs, operation->output()) > 0;
    };
    if (extreme == nullptr || operation->output()->element() != DataType::i64 ||
        std::ranges::any_of(graph.operations, reads_it)) {
      continue;
    }
    Tensor indices = *operation->output();
    indices.type.element = DataType::i32;
    warnings.push_back(fmt::format("the output {} is int32 in place of int64, which TOSA 1.0 lacks", indices.label()));
    Operation narrowed = *operation;
    narrowed.op = tfl::ArgExtreme{extreme->smallest, DataType::i32};
    narrowed.outputs = {share(std::move(indices))};
    std::ranges::replace(graph.outputs, operation->output(), narrowed.output());
    operation = share(std::move(narrowed));
  }
  return module;
}

}  // namespace npuscope
