#include <algorithm>
#include <iterator>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/lazily_at.h"
#include "base/text.h"
#include "formats/flatbuffer.h"
#include "formats/tflite/archive.h"
#include "formats/tflite/consistency.h"
#include "formats/tflite/options.h"
#include "formats/tflite/size.h"
#include "formats/tflite/static_values.h"
#include "formats/tflite/tensors.h"
#include "formats/tflite/tflite.h"
#include "operators/registry.h"
#include "operators/tfl/opaque.h"

namespace npuscope::tflite {
namespace {

template <class T>
const T& element(const std::vector<T>& list, std::int64_t index, std::string_view what) {
  require(index >= 0 && index < std::ssize(list), "it names {} {}, and there are only {}", what, index, list.size());
  return list[index];
}

// Where shapes are settled at run time, those in the file are placeholders that need not agree.
bool has_unsettled_shapes(const Operation& operation) {
  const auto is_unsettled = [](const TensorRef& tensor) {
    return tensor && !tensor->constant && (tensor->rank() == 0 || !tensor->signature.empty());
  };
  return std::ranges::any_of(operation.inputs, is_unsettled) || std::ranges::any_of(operation.outputs, is_unsettled);
}

// Vela may fill in part of a tensor in one stream and the rest in a later one. It is the result of the last.
void keep_last_stream_results(Graph& graph) {
  std::set<TensorRef> written_later;
  for (std::size_t position = graph.operations.size(); position-- > 0;) {
    if (OperationRef& own = graph.operations[position]; tfl::is_ethosu(*own)) {
      Operation operation = *own;
      std::erase_if(operation.outputs, [&](const TensorRef& output) { return written_later.contains(output); });
      written_later.insert(operation.outputs.begin(), operation.outputs.end());
      own = share(std::move(operation));
    }
  }
}

bool is_sparse(const TensorRef& tensor) {
  return tensor && tensor->constant && tensor->type.bytes() > 0 &&
         std::ssize(tensor->constant->bytes) != tensor->type.bytes();
}

template <class Work>
void in_graph(std::size_t index, const Work& work) {
  index == 0 ? work() : at(fmt::format("graph {}", index), work);
}

class Reader {
 public:
  Reader(const wire::Model& model, ByteView file)
      : file_(file), model_(model), buffers_(tables_of(model.buffers())), codes_(tables_of(model.codes())) {}

  Module read() && {
    const std::vector<const wire::Graph*> graphs = tables_of(model_.graphs());
    require(!graphs.empty(), "it has no graph");
    for (const wire::Graph* graph : graphs) {
      first_ids_.push_back(module_.next_tensor_id);
      module_.next_tensor_id += static_cast<int>(flatbuffers::VectorLength(graph->tensors()));
    }
    first_ids_.push_back(module_.next_tensor_id);
    for (const wire::Graph* graph : graphs) {
      const std::size_t index = module_.graphs.size();
      in_graph(index, [&] { module_.graphs.push_back(read_graph(*graph, first_ids_[index])); });
    }
    module_.packaging = std::make_shared<const Packaging>(read_packaging());
    check_calls(module_);
    for (std::size_t index = 0; index < graphs.size(); ++index) {
      in_graph(index, [&] { check_sources(module_.graphs[index], module_); });
    }
    return std::move(module_);
  }

 private:
  [[nodiscard]] ByteView outside_range(std::uint64_t offset, std::uint64_t size) const {
    require(offset <= file_.size() && size <= file_.size() - offset,
            "its {} bytes at offset {} lie past the end of the file, which may be cut short", size, offset);
    return file_.subspan(offset, size);
  }

  [[nodiscard]] ByteView content(std::uint32_t index) const {
    if (index == 0 && buffers_.empty()) {
      return {};
    }
    const wire::Buffer& buffer = *element(buffers_, index, "buffer");
    if (buffer.offset() > 1) {
      return outside_range(buffer.offset(), buffer.size());
    }
    return buffer.data() ? ByteView(buffer.data()->data(), buffer.data()->size()) : ByteView();
  }

  [[nodiscard]] Tensors tensors_at(const flatbuffers::Vector<std::int32_t>* indices, bool may_be_absent = false) const {
    Tensors found;
    for (const int index : list_of<int>(indices)) {
      found.push_back(may_be_absent && index == -1 ? nullptr : element(tensors_, index, "tensor"));
    }
    return found;
  }

  void read_tensors(const wire::Graph& graph, int first_id) {
    std::set<int> written;
    for (const wire::Operator* op : tables_of(graph.operators())) {
      std::ranges::copy(list_of<int>(op->outputs()), std::inserter(written, written.end()));
    }
    std::ranges::copy(list_of<int>(graph.inputs()), std::inserter(written, written.end()));
    tensors_.clear();
    for (const wire::Tensor* table : tables_of(graph.tensors())) {
      const int index = static_cast<int>(tensors_.size());
      const auto place = [&] {
        return "tensor " + Tensor{.id = first_id + index, .name = flatbuffers::GetString(table->name())}.label();
      };
      const ByteView bytes = lazily_at(place, [&] { return content(table->buffer()); });
      tensors_.push_back(
          share(read_tensor(*table, written.contains(index) ? std::nullopt : std::optional(bytes), first_id + index)));
    }
  }

  Graph read_graph(const wire::Graph& table, int first_id) {
    read_tensors(table, first_id);
    Graph graph{.name = flatbuffers::GetString(table.name()),
                .inputs = at("the list of inputs", [&] { return tensors_at(table.inputs()); })};
    for (const wire::Operator* op : tables_of(table.operators())) {
      Operation operation = at(fmt::format("operator {}", graph.operations.size()), [&] { return read_opaque(*op); });
      at(operation.label(), [&] {
        recognise(operation, first_id, graph);
        retry_with_static_values(operation, first_id, graph);
      });
      static_values_.learn(operation);
      graph.operations.push_back(share(std::move(operation)));
    }
    graph.outputs = at("the list of outputs", [&] { return tensors_at(table.outputs()); });
    keep_last_stream_results(graph);
    check_order(graph);
    return graph;
  }

  [[nodiscard]] Bytes options(const wire::Options* table, int type, bool second_union) const {
    if (table == nullptr || type == 0) {
      return {};
    }
    return extract_options(file_, table, options_layout(type, second_union));
  }

  Operation read_opaque(const wire::Operator& table) {
    const wire::OperatorCode& code = *element(codes_, table.code_index(), "operator code");
    tfl::Opaque opaque{.builtin = builtin_name(std::max<int>(code.small_code(), code.code())),
                       .custom_code = flatbuffers::GetString(code.custom_code()),
                       .custom_options = list_of<std::uint8_t>(table.custom_options()),
                       .options_type = table.options_kind(),
                       .options = options(table.options(), table.options_kind(), false),
                       .options2_type = table.options2_kind(),
                       .options2 = options(table.options2(), table.options2_kind(), true),
                       .mutates_inputs = list_of<std::uint8_t>(table.mutates_inputs())};
    if (table.custom_options_offset() > 1) {
      const ByteView outside = outside_range(table.custom_options_offset(), table.custom_options_size());
      opaque.custom_options.assign(outside.begin(), outside.end());
    }
    const int id = module_.next_operation_id++;
    return {.op = std::move(opaque),
            .inputs = tensors_at(table.inputs(), true),
            .outputs = tensors_at(table.outputs()),
            .id = id,
            .origins = {id},
            .version = code.version(),
            .intermediates = tensors_at(table.intermediates())};
  }

  // Turns an opaque operation into a known one, if it is.
  void recognise(Operation& operation, int first_id, Graph& graph) {
    tfl::Opaque opaque = *operation.op.as<tfl::Opaque>();
    const Operator* prototype = find_operator("tfl." + opaque.builtin);
    if (prototype == nullptr) {
      return;
    }
    try {
      require<Unsupported>(std::ranges::none_of(operation.inputs, is_sparse), "sparse constants are not known here");
      Operation known = operation;
      const bool has_own_options = opaque.options_type == options_type_of(builtin_code(opaque.builtin));
      known.op = decode_options(*prototype, has_own_options ? ByteView(opaque.options) : ByteView());
      const std::vector<int> state_inputs = known.op.traits().state_inputs;
      for (const int input : state_inputs) {
        require<Unsupported>(known.input(input)->is_variable, "input {} is not a variable", input);
        Tensor after = *known.input(input);
        after.id = module_.next_tensor_id++;
        known.outputs.push_back(share(std::move(after)));
      }
      check(known);
      require<Unsupported>(state_inputs.size() < 2 || known.input(state_inputs[0]) != known.input(state_inputs[1]),
                           "two of its states are one variable");
      for (std::size_t i = 0; i < state_inputs.size(); ++i) {
        advance_state(known.input(state_inputs[i]), known.output(operation.outputs.size() + i), first_id, graph);
      }
      operation = std::move(known);
    } catch (const InputError& error) {
      if (dynamic_cast<const Unsupported*>(&error) == nullptr && !has_unsettled_shapes(operation)) {
        throw;
      }
      opaque.why = error.cause();
      operation.op = std::move(opaque);
    }
  }

  void retry_with_static_values(Operation& operation, int first_id, Graph& graph) {
    const auto* opaque = operation.op.as<tfl::Opaque>();
    if (opaque == nullptr || opaque->why.empty()) {
      return;
    }
    Operation settled = operation;
    if (static_values_.substitute(settled, module_.next_tensor_id)) {
      recognise(settled, first_id, graph);
      if (!settled.op.as<tfl::Opaque>()) {
        operation = std::move(settled);
      }
    }
  }

  // Later operators that name the variable get its new value.
  void advance_state(const TensorRef& from, const TensorRef& to, int first_id, Graph& graph) {
    auto state = std::ranges::find(graph.states, from, &State::after);
    if (state == graph.states.end()) {
      state = graph.states.insert(state, {from, to});
    }
    state->after = to;
    tensors_[state->before->id - first_id] = to;
  }

  [[nodiscard]] std::vector<Signature::Entry> read_entries(
      const flatbuffers::Vector<flatbuffers::Offset<wire::SignatureEntry>>* entries, std::uint32_t graph) const {
    require(graph < module_.graphs.size(), "it names graph {}, which does not exist", graph);
    std::vector<Signature::Entry> result;
    for (const wire::SignatureEntry* entry : tables_of(entries)) {
      require(std::cmp_less(entry->tensor(), first_ids_[graph + 1] - first_ids_[graph]),
              "it names tensor {}, which does not exist", entry->tensor());
      result.push_back({flatbuffers::GetString(entry->name()), first_ids_[graph] + static_cast<int>(entry->tensor())});
    }
    return result;
  }

  void read_memory_plan(ByteView plan) {
    const int tensors = first_ids_.back();
    require(std::ssize(plan) >= 12 + 4 * std::int64_t{tensors} && load<std::int32_t>(&plan[8]) == tensors,
            "{} does not have one offset for each of the {} tensors", memory_plan_name, tensors);
    for (int id = 0; id < tensors; ++id) {
      if (const std::int64_t offset = load<std::int32_t>(&plan[12 + 4 * id]); offset >= 0) {
        module_.arena_offsets[id] = offset;
      }
    }
    for (const Graph& graph : module_.graphs) {
      for (const OperationRef& operation : graph.operations) {
        plan_new_states(*operation);
      }
    }
  }

  // A variable's new value lies where the old one did.
  void plan_new_states(const Operation& operation) {
    const std::vector<int> state_inputs = operation.op.traits().state_inputs;
    auto output = operation.outputs.end() - std::ssize(state_inputs);
    for (const int input : state_inputs) {
      const int id = (*output++)->id;
      if (const auto old = module_.arena_offsets.find(operation.input(input)->id); old != module_.arena_offsets.end()) {
        module_.arena_offsets[id] = old->second;
      }
    }
  }

  Packaging read_packaging() {
    Packaging packaging{.description = flatbuffers::GetString(model_.description()), .archive = detach_archive(file_)};
    for (const wire::Signature* signature : tables_of(model_.signatures())) {
      const std::string key = flatbuffers::GetString(signature->key());
      at(fmt::format("signature '{}'", abbreviated(key)), [&] {
        packaging.signatures.push_back({key, static_cast<int>(signature->graph()),
                                        read_entries(signature->inputs(), signature->graph()),
                                        read_entries(signature->outputs(), signature->graph())});
      });
    }
    std::optional<ByteView> plan;
    for (const wire::Metadata* entry : tables_of(model_.metadata())) {
      std::string name = flatbuffers::GetString(entry->name());
      const ByteView bytes =
          at(fmt::format("metadata '{}'", abbreviated(name)), [&] { return content(entry->buffer()); });
      if (name == memory_plan_name) {
        plan = bytes;
      } else {
        packaging.metadata.push_back({std::move(name), {bytes.begin(), bytes.end()}});
      }
    }
    if (plan) {
      read_memory_plan(*plan);
    }
    return packaging;
  }

  ByteView file_;
  const wire::Model& model_;
  std::vector<const wire::Buffer*> buffers_;
  std::vector<const wire::OperatorCode*> codes_;
  std::vector<int> first_ids_;  // of each graph's tensors, then one past the last
  Tensors tensors_;             // of the graph being read
  StaticValues static_values_;
  Module module_;
};

}  // namespace

bool has_identifier(ByteView file) { return file.size() >= 8 && wire::ModelBufferHasIdentifier(file.data()); }

Module read(ByteView file) {
  require(has_identifier(file), "it is not a TFLite model");
  const auto& model = verified<wire::Model>(file, "a TFLite model");
  require(model.version() == 3, "its schema version is {}, and only 3 is known", model.version());
  check_size(model, file);
  return Reader(model, file).read();
}

}  // namespace npuscope::tflite
