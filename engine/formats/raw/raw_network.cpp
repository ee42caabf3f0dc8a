#include "formats/raw/raw_network.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "ethosu/feature_map.h"
#include "ethosu/hazards.h"
#include "ethosu/payload.h"
#include "ethosu/stream.h"
#include "formats/tally.h"
#include "operators/tfl/opaque.h"
#include "operators/tfl/reshape.h"

namespace npuscope::raw {
namespace {

// As metadata, a caveat stays with the module when it is printed and read again.
constexpr std::string_view caveat_name = "npuscope_caveat";

struct Encoding {
  DataType type;
  std::int32_t zero = 0;
};

DataType signed_type(std::int64_t bytes) {
  for (const DataType type : {DataType::i8, DataType::i16, DataType::i32, DataType::i64}) {
    if (size_of(type) == bytes) {
      return type;
    }
  }
  fail("its elements have {} bytes", bytes);
}

// How the first kernel to read `operand`, or the last to write it, takes its elements.
Encoding encoding_in(const ethosu::Stream& stream, const Operand& operand, bool is_output) {
  Encoding found{signed_type(operand.element_bytes)};
  const std::int64_t end = operand.offset + element_count(operand.shape) * operand.element_bytes;
  const auto is_operand = [&](const ethosu::MapUse& use) {
    return use.map.region == operand.region && use.map.bases[0] >= operand.offset && use.map.bases[0] < end &&
           size_of(use.type) == operand.element_bytes;
  };
  for (const ethosu::Job& job : stream.jobs) {
    const auto* kernel = std::get_if<ethosu::Kernel>(&job);
    if (kernel == nullptr) {
      continue;
    }
    if (is_output) {
      found = is_operand(output_of(*kernel)) ? Encoding{kernel->arithmetic.output_type} : found;
      continue;
    }
    const std::vector<ethosu::MapUse> inputs = inputs_of(*kernel);
    if (const auto use = std::ranges::find_if(inputs, is_operand); use != inputs.end()) {
      return {use->type, use == inputs.begin() ? kernel->arithmetic.input_zero : kernel->arithmetic.input2_zero};
    }
  }
  return found;
}

class Builder {
 public:
  explicit Builder(bool copies_operands) : copies_operands_(copies_operands) {}

  void add(Call call) {
    const ethosu::Stream stream = ethosu::decode_stream(call.payload);
    const std::int64_t fast_bytes = call.fast_scratch_bytes ? *call.fast_scratch_bytes : fast_bytes_used(stream);
    const TensorRef scratch = memory("scratch", call.scratch_bytes);
    Tensors inputs{constant("command_stream", std::move(call.payload)),
                   constant("constants", std::move(call.constants)), scratch,
                   fast_bytes == 0 ? scratch : memory("fast_scratch", fast_bytes)};
    for (const Operand& input : call.inputs) {
      inputs.push_back(add_input(stream, input, call.scratch_bytes));
    }
    // Vela lists an LSTM's state again for each time step.
    std::set<std::tuple<int, std::int64_t, std::int64_t>> places;
    for (const Operand& variable : call.variables) {
      if (places.emplace(variable.region, variable.offset, element_count(variable.shape)).second) {
        inputs.push_back(add_variable(stream, variable, call.scratch_bytes));
      }
    }
    Tensors outputs;
    outputs.reserve(call.outputs.size());
    for (const Operand& output : call.outputs) {
      const std::string name = fmt::format("output_{}", outputs_.size() + outputs.size());
      outputs.push_back(placed(described(name, stream, output, call.scratch_bytes, true), output.offset));
    }
    add_operation(
        tfl::Opaque{
            .builtin = "custom", .custom_code = std::string(tfl::ethosu_custom_code), .custom_options = {1, 4, 1}},
        std::move(inputs), outputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs_.push_back(outputs[i]);
      if (copies_operands_) {
        outputs_.back() = unplaced(*outputs[i]);
        add_operation(tfl::Reshape{}, {outputs[i]}, {outputs_.back()});
      }
      if (call.outputs[i].is_result) {
        graph_.outputs.push_back(outputs_.back());
      }
    }
  }

  Module finish(std::vector<std::string> caveats) && {
    if (!inferred_.empty()) {
      caveats.push_back(
          fmt::format("element types are inferred from the commands, and no scales are known: {}. Where a signedness "
                      "is wrong the bytes are still right",
                      fmt::join(inferred_, ", ")));
    }
    if (variables_ > 0) {
      caveats.emplace_back("variables are assumed to start at the zero point with which the commands read them");
    }
    if (copies_operands_) {
      caveats.emplace_back("each tfl.reshape stands for the runtime's copy to or from a delegate's scratch memory");
    }
    Packaging packaging;
    for (const std::string& caveat : caveats) {
      packaging.metadata.push_back({std::string(caveat_name), Bytes(caveat.begin(), caveat.end())});
    }
    module_.packaging = std::make_shared<const Packaging>(std::move(packaging));
    module_.graphs = {std::move(graph_)};
    return std::move(module_);
  }

 private:
  TensorRef unplaced(Tensor tensor) {
    tensor.id = module_.next_tensor_id++;
    return share(std::move(tensor));
  }

  TensorRef placed(Tensor tensor, std::int64_t offset) {
    module_.arena_offsets[module_.next_tensor_id] = offset;
    return unplaced(std::move(tensor));
  }

  TensorRef constant(std::string name, Bytes bytes) {
    const TensorType type{DataType::u8, {std::ssize(bytes)}};
    return unplaced(
        {.name = std::move(name), .type = type, .constant = share(Array{type.element, type.shape, std::move(bytes)})});
  }

  TensorRef memory(const std::string& name, std::int64_t bytes) {
    require(bytes >= 0 && bytes <= limits::tensor_elements, "its {} has {} bytes, and the limit is {}", name, bytes,
            limits::tensor_elements);
    return placed({.name = name, .type = {DataType::u8, {bytes}}}, 0);
  }

  Tensor described(const std::string& name, const ethosu::Stream& stream, const Operand& operand,
                   std::int64_t scratch_bytes, bool is_output) {
    return at(name, [&] {
      const int own_region = is_output ? ethosu::output_region : ethosu::input_region;
      const int region = stream.separate_io_regions ? own_region : ethosu::arena_region;
      require<Unsupported>(operand.region == region, "it lies in region {}, and only region {} is known for it",
                           operand.region, region);
      const std::int64_t bytes = element_count(operand.shape) * size_of(signed_type(operand.element_bytes));
      const std::int64_t room = stream.separate_io_regions ? limits::arena_bytes : scratch_bytes;
      require(operand.offset >= 0 && operand.offset <= room - bytes,
              "its {} bytes at {} do not lie within the {} of its memory", bytes, operand.offset, room);
      const DataType type = operand.type ? *operand.type : encoding_in(stream, operand, is_output).type;
      if (!operand.type) {
        inferred_.push_back(fmt::format("{} is {}", name, name_of(type)));
      }
      return Tensor{.name = name, .type = {type, operand.shape, operand.quantization}};
    });
  }

  TensorRef add_input(const ethosu::Stream& stream, const Operand& operand, std::int64_t scratch_bytes) {
    Tensor tensor = described(fmt::format("input_{}", graph_.inputs.size()), stream, operand, scratch_bytes, false);
    if (!copies_operands_) {
      return graph_.inputs.emplace_back(placed(std::move(tensor), operand.offset));
    }
    const TensorRef source =
        operand.source ? outputs_.at(*operand.source) : graph_.inputs.emplace_back(unplaced(tensor));
    require(source->element() == tensor.element() && source->size() == element_count(operand.shape),
            "{} is {}, but is taken as {}", source->label(), type_text(source->type), type_text(tensor.type));
    tensor.name = source->name + "_in_scratch";
    TensorRef copy = placed(std::move(tensor), operand.offset);
    add_operation(tfl::Reshape{}, {source}, {copy});
    return copy;
  }

  TensorRef add_variable(const ethosu::Stream& stream, Operand operand, std::int64_t scratch_bytes) {
    const Encoding encoding = encoding_in(stream, operand, false);
    operand.type = encoding.type;
    operand.quantization = Quantization::of(1, encoding.zero);
    Tensor tensor = described(fmt::format("variable_{}", variables_++), stream, operand, scratch_bytes, false);
    tensor.is_variable = true;
    return placed(std::move(tensor), operand.offset);
  }

  void add_operation(const Operator& op, Tensors inputs, Tensors outputs) {
    graph_.operations.push_back(share(Operation{
        .op = op, .inputs = std::move(inputs), .outputs = std::move(outputs), .id = module_.next_operation_id++}));
  }

  // Every call's scratch starts at 0, so with several calls no value can stay there.
  bool copies_operands_;
  Module module_;
  Graph graph_{.name = "main"};
  Tensors outputs_;
  int variables_ = 0;
  std::vector<std::string> inferred_;
};

}  // namespace

std::int64_t fast_bytes_used(const ethosu::Stream& stream) {
  std::int64_t bytes = 0;
  for (const ethosu::Job& job : stream.jobs) {
    for (const ethosu::Access& access : footprint(*stream.accelerator, job).writes) {
      bytes = access.region == ethosu::fast_region ? std::max(bytes, access.end) : bytes;
    }
  }
  return round_up(bytes, 16);
}

Module module_of(Network network) {
  Tally tally;
  for (std::size_t i = 0; i < network.calls.size(); ++i) {
    const Call& call = network.calls[i];
    tally.add_tensors(std::ssize(call.inputs) + std::ssize(call.outputs) + std::ssize(call.variables));
    at(fmt::format("stream {}", i), [&] { tally.add_stream(call.payload); });
  }
  Builder builder(network.calls.size() > 1);
  for (std::size_t i = 0; i < network.calls.size(); ++i) {
    at(fmt::format("stream {}", i), [&] { builder.add(std::move(network.calls[i])); });
  }
  return std::move(builder).finish(std::move(network.caveats));
}

std::vector<std::string> caveats_of(const Module& module) {
  std::vector<std::string> caveats;
  for (const Metadata& entry : module.packaging->metadata) {
    if (entry.name == caveat_name) {
      caveats.push_back(printable(text_of(entry.content)));
    }
  }
  return caveats;
}

Shape without_padding(Shape padded) {
  while (padded.size() > 4 && padded.front() == 1) {
    padded.erase(padded.begin());
  }
  return padded;
}

}  // namespace npuscope::raw
