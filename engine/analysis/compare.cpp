#include "analysis/compare.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "operators/tfl/opaque.h"

namespace npuscope {
namespace {

const Module& module_of(const ComparedFile& file) {
  return file.step.program ? file.step.program->module : file.step.module;
}

// Stand-in values are good only for an operator that both files leave to the CPU.
void require_same_unknowns(const ComparedFile& file, const Dataflow& own, const Dataflow& other) {
  std::multiset<std::string> theirs;
  for (const OperationRef& operation : other.graph.operations) {
    if (tfl::lacks_kernel(*operation)) {
      theirs.insert(operation->op.title());
    }
  }
  for (const OperationRef& operation : own.graph.operations) {
    if (tfl::lacks_kernel(*operation)) {
      require<Unsupported>(!theirs.extract(operation->op.title()).empty(),
                           "{}: {}: npuscope cannot simulate this operator, and the other file does not have it",
                           file.name, operation->label());
    }
  }
}

// Runs one file, and knows where it was if it faults.
class Runner {
 public:
  Runner(const ComparedFile& file, const Dataflow& flow, const Progress& progress)
      : file_(file),
        flow_(flow),
        progress_(progress),
        simulator_(at(file.name, [&] { return make_simulator(file.step, UnknownOperators::stand_in); })) {}

  // Empty after a fault.
  Inference run(const std::vector<ArrayRef>& frame, std::optional<Fault>& fault) {
    std::vector<ArrayRef> inputs = frame;
    for (std::size_t i = 0; i < std::min(frame.size(), flow_.graph.inputs.size()); ++i) {
      if (const Tensor& input = *flow_.graph.inputs[i]; input.size() == frame[i]->size()) {
        inputs[i] = share(Array{frame[i]->type, input.shape(), frame[i]->bytes});
      }
    }
    std::size_t position = 0;
    std::size_t job = 0;
    const Progress tracking{progress_.stop, [&](std::string_view activity, std::size_t done, std::size_t total) {
                              (activity == "Executing" ? job : position) = done;
                              progress_.report(activity, done, total);
                            }};
    try {
      return at(file_.name, [&] { return simulator_->run(inputs, Keep::everything, tracking); });
    } catch (const ExecutionFault& error) {
      fault = Fault{.message = error.what(), .location = locate(position, job, error.what())};
      return {};
    }
  }

 private:
  [[nodiscard]] std::optional<Location> locate(std::size_t position, std::size_t job, std::string_view message) const {
    const OperationRef& operation = module_of(file_).main().operations.at(position);
    const auto stream = std::ranges::find(flow_.streams, operation, &EmbeddedStream::operation);
    if (stream != flow_.streams.end() && job < stream->stream.jobs.size() &&
        message.find(ethosu::command_place(stream->stream.offsets[job])) != std::string_view::npos) {
      return Location{flow_.job_layers[stream - flow_.streams.begin()][job], stream->stream.offsets[job]};
    }
    // Otherwise a tensor was left partly unwritten.
    for (const OperationRef& layer : flow_.graph.operations) {
      for (const TensorRef& output : layer->outputs) {
        if (message.find("reading " + output->label() + ":") != std::string_view::npos) {
          return Location{static_cast<std::size_t>(layer->id), flow_.offset(flow_.layers[layer->id])};
        }
      }
    }
    return std::nullopt;
  }

  const ComparedFile& file_;
  const Dataflow& flow_;
  const Progress& progress_;
  std::unique_ptr<Simulator> simulator_;
};

std::optional<Difference> difference_of(const Array& expected, const Array& found) {
  if (is_numeric(expected.type)) {
    return first_difference(expected, {expected.type, expected.shape, found.bytes});
  }
  const std::int64_t size = std::min(std::ssize(expected.bytes), std::ssize(found.bytes));
  const auto bytes = [&](const Array& array) {
    return Array{DataType::u8, {size}, {array.bytes.begin(), array.bytes.begin() + size}};
  };
  return first_difference(bytes(expected), bytes(found));
}

std::optional<Location> writer_of(const TracedGraph& graph, const Tensor& tensor, std::int64_t element) {
  const int position = graph.producer(tensor);
  if (position < 0) {
    return std::nullopt;
  }
  const Layer& layer = graph.flow().layers[position];
  // An output that one layer has put together has no command of its own.
  const Tensors& parts = graph.operation(position).inputs;
  if (layer.stream && layer.jobs.empty() && parts.size() == 1 && graph.producer(*parts[0]) >= 0) {
    const int part = graph.producer(*parts[0]);
    const ArrayRef value = graph.value(*parts[0]);
    const bool is_same = value && value->bytes == graph.value(tensor)->bytes && value->size() == tensor.size();
    return Location{static_cast<std::size_t>(part),
                    is_same ? graph.command_writing(part, element) : graph.flow().offset(graph.flow().layers[part])};
  }
  return Location{static_cast<std::size_t>(position), graph.command_writing(position, element)};
}

// The tensors from which a difference may have reached an output that differs.
std::set<int> behind_differences(const TracedGraph& reference, const Matching& matching,
                                 const std::vector<OutputDifference>& outputs) {
  std::set<int> reached;
  for (const OutputDifference& output : outputs) {
    reached.insert(reference.graph().outputs[output.output]->id);
  }
  for (int position = static_cast<int>(reference.graph().operations.size()); position-- > 0;) {
    const Operation& operation = reference.operation(position);
    if (std::ranges::none_of(operation.outputs, [&](const TensorRef& own) { return reached.contains(own->id); })) {
      continue;
    }
    for (const TensorRef& input : operation.inputs) {
      const auto match = input ? matching.matches.find(input->id) : matching.matches.end();
      if (input && (match == matching.matches.end() || match->second.agreement != Agreement::equal ||
                    match->second.is_after_difference)) {
        reached.insert(input->id);
      }
    }
  }
  return reached;
}

// Shares out the operators between the last checked values and the tensor: to its layer, or as unchecked.
void add_suspects(const TracedGraph& reference, const Matching& matching, const std::vector<LayerLabel>& labels,
                  LayerDifference& found) {
  const int producer = reference.producer(*found.tensor);
  if (producer < 0) {
    return;
  }
  const auto is_unchecked = [&](const Tensor& tensor) {
    const auto match = matching.matches.find(tensor.id);
    return match == matching.matches.end() ||
           (match->second.agreement == Agreement::rearranged && only_moves(reference.role(reference.producer(tensor))));
  };
  std::vector<int> suspects = reference.behind(producer, is_unchecked);
  std::erase_if(suspects, [&](int position) { return reference.role(position) == Role::reshape; });
  if (suspects.empty()) {
    suspects = {producer};
  }
  const Operations fused = found.location ? labels[found.location->layer].operations : Operations();
  for (const int position : suspects) {
    const OperationRef& operation = reference.graph().operations[position];
    const bool is_own = position == suspects.back() ||
                        (!only_moves(reference.role(position)) && std::ranges::count(fused, operation) > 0);
    (is_own ? found.operations : found.unchecked).push_back(operation);
  }
}

void find_layers(const TracedGraph& reference, const TracedGraph& other, const Matching& matching,
                 const std::vector<LayerLabel>& labels, Comparison& result) {
  const std::set<int> suspect = behind_differences(reference, matching, result.outputs);
  result.operations = result.operations_found = 0;
  for (const OperationRef& operation : reference.graph().operations) {
    bool is_found = false;
    for (const TensorRef& tensor : operation->outputs) {
      const auto entry = matching.matches.find(tensor->id);
      if (entry == matching.matches.end() || entry->second.agreement == Agreement::unknown) {
        continue;
      }
      is_found = true;
      const Match& match = entry->second;
      if (match.agreement != Agreement::different || !(match.is_certain || suspect.contains(tensor->id))) {
        continue;
      }
      const Tensor& partner = *match.partners.front();
      if (const auto difference = difference_of(*match.expected, *other.value(partner))) {
        std::int64_t element = 0;
        for (std::size_t axis = 0; axis < std::min(difference->element.size(), tensor->rank()); ++axis) {
          element = element * tensor->shape()[axis] + difference->element[axis];
        }
        result.layers.push_back({{}, tensor, *difference, writer_of(other, partner, element)});
        add_suspects(reference, matching, labels, result.layers.back());
      }
    }
    ++result.operations;
    result.operations_found += is_found ? 1 : 0;
  }
}

}  // namespace

void require_same_interface(const ComparedFile& first, const ComparedFile& second,
                            const std::function<bool(const Tensor&, const Tensor&)>& have_like_elements) {
  const auto check = [&](std::string_view kind, const Tensors& ours, const Tensors& theirs, bool may_have_more) {
    require(may_have_more ? theirs.size() >= ours.size() : theirs.size() == ours.size(), "{}: it has {}, and {} has {}",
            second.name, count_of(std::ssize(theirs), kind), first.name, ours.size());
    for (std::size_t i = 0; i < ours.size(); ++i) {
      require(ours[i]->size() == theirs[i]->size() && have_like_elements(*ours[i], *theirs[i]),
              "{}: {} {} is {}, and in {} it is {}", second.name, kind, i, type_text(theirs[i]->type), first.name,
              type_text(ours[i]->type));
    }
  };
  check("input", module_of(first).main().inputs, module_of(second).main().inputs, false);
  check("output", module_of(first).main().outputs, module_of(second).main().outputs, true);
}

Comparison compare_files(const ComparedFile& first, const ComparedFile& second,
                         const std::vector<std::vector<ArrayRef>>& frames, const Progress& progress) {
  require_same_interface(first, second,
                         [](const Tensor& ours, const Tensor& theirs) { return ours.element() == theirs.element(); });
  const auto recovered = [](const ComparedFile& file) {
    return at(file.name, [&] { return recover_dataflow(module_of(file)); });
  };
  Comparison result{recovered(first), recovered(second)};
  require_same_unknowns(first, result.first, result.second);
  require_same_unknowns(second, result.second, result.first);
  result.labels.resize(result.second.layers.size());

  Runner ours(first, result.first, progress);
  Runner theirs(second, result.second, progress);
  std::set<std::string> stood_in;
  for (std::size_t frame = 0; frame < frames.size() && result.agrees(); ++frame) {
    result.frame = frame;
    const Inference expected = ours.run(frames[frame], result.fault);
    if (result.fault) {
      result.fault->is_in_first = true;
      break;
    }
    const Inference found = theirs.run(frames[frame], result.fault);
    stood_in.insert(expected.stood_in.begin(), expected.stood_in.end());
    for (std::size_t i = 0; i < std::min(expected.outputs.size(), found.outputs.size()); ++i) {
      if (const auto difference = difference_of(*expected.outputs[i], *found.outputs[i])) {
        result.outputs.push_back({i, *difference});
      }
    }
    const TracedGraph reference(result.first, expected);
    const TracedGraph other(result.second, found);
    const Matching matching = match_tensors(reference, other);
    const std::vector<LayerLabel> labels = label_layers(reference, other, matching);
    find_layers(reference, other, matching, labels, result);
    // A first frame starts from an empty state, in which many tensors are alike.
    if (frame <= 1 && (frame == 0 || !result.fault)) {
      result.labels = labels;
    }
  }
  result.not_checked.assign(stood_in.begin(), stood_in.end());
  return result;
}

}  // namespace npuscope
