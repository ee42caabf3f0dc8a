#include "operators/tfl/control_flow.h"

#include "operators/checks.h"

namespace npuscope::tfl {
namespace {

std::vector<ArrayRef> run_graph(const Call& call, int graph, const std::vector<ArrayRef>& inputs) {
  require<Unsupported>(call.host != nullptr, "it cannot run apart from its model");
  return call.host->call_graph(graph, inputs);
}

std::vector<Shape> passed_shapes(const Operation& operation) {
  for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
    const DataType type = operation.input(i)->element();
    if (type != DataType::resource) {
      require_sized(type);
    }
  }
  return declared_shapes(operation);
}

std::vector<Array> as_outputs(const Call& call, const std::vector<ArrayRef>& values) {
  require(values.size() == call.operation.outputs.size(), "it has {} outputs, but the graph that it calls gives {}",
          call.operation.outputs.size(), values.size());
  std::vector<Array> outputs;
  for (const ArrayRef& value : values) {
    const Tensor& output = call.output(outputs.size());
    if (value->type != output.element() || value->size() != output.size()) {
      fail<Unsupported>("{} is {}, but is given {}", output.label(), type_text(output.type),
                        type_text({value->type, value->shape}));
    }
    outputs.push_back({value->type, output.shape(), value->bytes});
  }
  return outputs;
}

bool is_true(const std::vector<ArrayRef>& values) {
  require(!values.empty() && values[0]->type == DataType::boolean && values[0]->size() == 1,
          "its condition is not one boolean");
  return values[0]->bytes[0] != 0;
}

}  // namespace

void If::fields(Fields& field) {
  field("then_graph", then_graph);
  field("else_graph", else_graph);
}

std::vector<Shape> If::infer(const Operation& operation) const {
  require_element(*operation.input(), {DataType::boolean});
  return passed_shapes(operation);
}

std::vector<Array> If::evaluate(const Call& call) const {
  const int graph = is_true(call.values) ? then_graph : else_graph;
  return as_outputs(call, run_graph(call, graph, {call.values.begin() + 1, call.values.end()}));
}

void While::fields(Fields& field) {
  field("condition_graph", condition_graph);
  field("body_graph", body_graph);
}

std::vector<Shape> While::infer(const Operation& operation) const { return passed_shapes(operation); }

std::vector<Array> While::evaluate(const Call& call) const {
  // The host ends a loop that would not end by itself.
  std::vector<ArrayRef> values = call.values;
  while (is_true(run_graph(call, condition_graph, values))) {
    values = run_graph(call, body_graph, values);
  }
  return as_outputs(call, values);
}

std::vector<Array> CallOnce::evaluate(const Call& call) const {
  const std::string key = fmt::format("operator {} has run", call.operation.id);
  if (call.host == nullptr || !call.host->persistent(key)) {
    run_graph(call, graph, {});
    call.host->persistent(key) = share(Array{});
  }
  return {};
}

}  // namespace npuscope::tfl
