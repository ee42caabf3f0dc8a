#include "formats/text/states.h"

#include <set>

#include "base/error.h"

namespace npuscope::text {

void check_states(const Graph& graph) {
  std::set<int> written;
  std::map<int, TensorRef> latest;  // by the id of a variable's newest value, its first
  for (const TensorRef& input : graph.inputs) {
    written.insert(input->id);
  }
  for (const OperationRef& operation : graph.operations) {
    const std::vector<int> states = operation->op.traits().state_inputs;
    for (std::size_t i = 0; i < states.size(); ++i) {
      const TensorRef& before = operation->input(states[i]);
      const auto earlier = latest.extract(before->id);
      latest[operation->output(operation->outputs.size() - states.size() + i)->id] =
          earlier ? earlier.mapped() : before;
    }
    for (const TensorRef& output : operation->outputs) {
      written.insert(output->id);
    }
  }
  std::set<int> variables;
  std::set<int> finals;
  for (const auto& [before, after] : graph.states) {
    require(before->is_variable && !before->constant && !written.contains(before->id),
            "{} has a state, but is not an unwritten variable", before->label());
    require(before->size() == after->size() && before->element() == after->element() &&
                before->type.quantization == after->type.quantization,
            "{} and its final value differ in type or size", before->label());
    require(variables.insert(before->id).second && finals.insert(after->id).second,
            "the state of {} repeats a tensor of another", before->label());
    if (const auto own = latest.find(after->id); own != latest.end() && own->second == before) {
      latest.erase(own);
    }
  }
  if (!latest.empty()) {
    fail("{} is updated, but no 'state' line gives its final value", latest.begin()->second->label());
  }
}

}  // namespace npuscope::text
