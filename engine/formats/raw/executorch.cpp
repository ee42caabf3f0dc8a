#include "formats/raw/executorch.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "executorch_generated.h"
#include "formats/flatbuffer.h"
#include "formats/raw/bin_stream.h"
#include "formats/tally.h"
#include "numerics/without_ones.h"

namespace npuscope::raw {
namespace {

using flatbuffers::GetStringView;

template <class T>
const T& item(const flatbuffers::Vector<flatbuffers::Offset<T>>* vector, std::int64_t index, std::string_view what) {
  require(vector != nullptr && index >= 0 && index < vector->size(), "there is no {} {}", what, index);
  return *vector->Get(index);
}

// By PyTorch's numbers.
constexpr auto element_types = std::to_array<std::pair<int, DataType>>({{0, DataType::u8},
                                                                        {1, DataType::i8},
                                                                        {2, DataType::i16},
                                                                        {3, DataType::i32},
                                                                        {4, DataType::i64},
                                                                        {11, DataType::boolean}});

bool is_ethosu(const wire::Delegate* delegate) {
  const std::string_view backend = GetStringView(delegate->backend());
  return backend == "EthosUBackend" || backend == "ArmEthosUBackend" || backend == "ArmBackend";
}

ByteView data_of(const wire::Delegate& delegate, ByteView file) {
  const wire::Program& program = *wire::GetProgram(file.data());
  require(delegate.data() != nullptr, "it has no data");
  if (delegate.data()->in_segment() == 0) {
    const auto* bytes = item(program.inline_data(), delegate.data()->index(), "inline data").bytes();
    return bytes == nullptr ? ByteView() : ByteView(bytes->data(), bytes->size());
  }
  // The extended header follows the identifier: its own magic and length, the program's size, the segments' base.
  require(file.size() >= 32 && text_of(file.subspan(8)).starts_with("eh00"), "the file has no header for its segments");
  const auto base = load<std::uint64_t>(&file[24]);
  const wire::Segment& segment = item(program.segments(), delegate.data()->index(), "segment");
  require(base <= file.size() && segment.offset() <= file.size() - base &&
              segment.size() <= file.size() - base - segment.offset(),
          "its {} bytes at byte {} go past the end of the file", segment.size(), base + segment.offset());
  return file.subspan(base + segment.offset(), segment.size());
}

// The sizes from the outermost axis in memory to the innermost.
Shape stored_shape(const wire::Tensor& tensor) {
  const std::vector<std::int32_t> sizes = list_of<int>(tensor.sizes());
  Shape shape;
  for (const std::size_t axis : list_of<int>(tensor.axis_order())) {
    require(axis < sizes.size(), "a tensor's order names axis {}, which it lacks", axis);
    shape.push_back(sizes[axis]);
  }
  return shape;
}

class MethodReader {
 public:
  MethodReader(const wire::Method& method, ByteView file) : method_(method), file_(file) {
    for (const wire::Chain* chain : tables_of(method.chains())) {
      std::ranges::copy(tables_of(chain->instructions()), std::back_inserter(instructions_));
    }
    std::ranges::copy(list_of<int>(method.outputs()), std::inserter(needed_elsewhere_, needed_elsewhere_.end()));
  }

  Network read() && {
    check_size();
    for (const wire::Instruction* instruction : instructions_) {
      if (const wire::Invocation* kernel = instruction->action_as_kernel()) {
        note_quantization(*kernel);
      }
    }
    for (std::size_t i = 0; i < instructions_.size(); ++i) {
      at(fmt::format("instruction {}", i), [&] { follow(*instructions_[i]); });
    }
    require(!network_.calls.empty(), "its Ethos-U delegate is never called");
    std::size_t index = 0;
    for (Call& call : network_.calls) {
      for (Operand& output : call.outputs) {
        output.is_result = !passed_on_.contains(index) || needed_elsewhere_.contains(output_values_[index]);
        ++index;
      }
    }
    if (!skipped_.empty()) {
      network_.caveats.push_back(fmt::format(
          "only the Ethos-U delegates are opened, so the inputs and outputs are theirs, not the program's. These are "
          "not run or counted: {}",
          fmt::join(skipped_, ", ")));
    }
    network_.caveats.insert(network_.caveats.end(), layout_caveats_.begin(), layout_caveats_.end());
    return std::move(network_);
  }

 private:
  [[nodiscard]] const wire::Value& value(int index) const { return item(method_.values(), index, "value"); }
  [[nodiscard]] std::string_view name_of(const wire::Invocation& kernel) const {
    return GetStringView(item(method_.kernels(), kernel.callee(), "operator").name());
  }

  void check_size() const {
    Tally tally;
    tally.add_operators(std::ssize(instructions_));
    for (std::size_t i = 0; i < instructions_.size(); ++i) {
      at(fmt::format("instruction {}", i), [&] {
        if (const wire::Invocation* kernel = instructions_[i]->action_as_kernel()) {
          tally.add_operands(length_of(kernel->arguments()));
        } else if (const wire::Invocation* call = instructions_[i]->action_as_delegate()) {
          const wire::Delegate& delegate = item(method_.delegates(), call->callee(), "delegate");
          tally.add_tensors(length_of(call->arguments()));
          tally.add_operands(length_of(delegate.settings()));
          tally.add_data(is_ethosu(&delegate) ? std::ssize(data_of(delegate, file_)) : 0);
        }
      });
    }
  }

  // Both conversions take the tensor, its scale and its zero point first, and their result last.
  void note_quantization(const wire::Invocation& kernel) {
    const std::string_view name = name_of(kernel);
    const std::vector<std::int32_t> arguments = list_of<int>(kernel.arguments());
    const bool quantizes = name.ends_with("::quantize_per_tensor");
    if (arguments.size() < 4 || !(quantizes || name.ends_with("::dequantize_per_tensor"))) {
      return;
    }
    const wire::Real* scale = value(arguments[1]).content_as_Real();
    const wire::Integer* zero = value(arguments[2]).content_as_Integer();
    if (scale != nullptr && zero != nullptr) {
      quantizations_[quantizes ? arguments.back() : arguments.front()] =
          Quantization::of(static_cast<float>(scale->value()), zero->value());
    }
  }

  void follow(const wire::Instruction& instruction) {
    if (const wire::Invocation* kernel = instruction.action_as_kernel()) {
      skip(name_of(*kernel), *kernel);
    } else if (const wire::Invocation* call = instruction.action_as_delegate()) {
      const wire::Delegate& delegate = item(method_.delegates(), call->callee(), "delegate");
      if (is_ethosu(&delegate)) {
        add_call(delegate, list_of<int>(call->arguments()));
      } else {
        skip(GetStringView(delegate.backend()), *call);
      }
    } else if (instruction.action_type() != wire::Action::free) {
      skipped_.insert("moves and jumps");
      writers_.clear();
    }
  }

  // What is not run may change any of its arguments, so a later delegate takes those as inputs.
  void skip(std::string_view name, const wire::Invocation& invocation) {
    skipped_.insert(abbreviated(name));
    for (const std::int32_t argument : list_of<int>(invocation.arguments())) {
      needed_elsewhere_.insert(argument);
      writers_.erase(argument);
    }
  }

  void add_call(const wire::Delegate& delegate, const std::vector<std::int32_t>& arguments) {
    Call call = read_bin_stream(data_of(delegate, file_));
    require(arguments.size() == call.inputs.size() + call.outputs.size(),
            "the delegate is given {} tensors, but its stream has {}", arguments.size(),
            call.inputs.size() + call.outputs.size());
    const bool permutes = std::ranges::any_of(tables_of(delegate.settings()), [](const wire::Setting* setting) {
      return GetStringView(setting->key()) == "permute_memory_format";
    });
    if (permutes) {
      layout_caveats_.insert("the runtime turns NCHW tensors to NHWC for the delegate, and here they are NHWC");
    }
    auto argument = arguments.begin();
    for (Operand& input : call.inputs) {
      describe(input, *argument);
      if (const auto writer = writers_.find(*argument++); writer != writers_.end()) {
        input.source = writer->second;
        passed_on_.insert(writer->second);
      }
    }
    for (Operand& output : call.outputs) {
      describe(output, *argument);
      writers_[*argument] = output_values_.size();
      output_values_.push_back(*argument++);
    }
    network_.calls.push_back(std::move(call));
  }

  void describe(Operand& operand, int index) {
    const wire::Tensor* tensor = value(index).content_as_Tensor();
    require(tensor != nullptr, "value {} is not a tensor", index);
    require(std::cmp_less_equal(std::max(length_of(tensor->sizes()), length_of(tensor->axis_order())), limits::rank),
            "value {} passes the limit of {} axes", index, limits::rank);
    const auto* type = std::ranges::find(element_types, tensor->type(), &std::pair<int, DataType>::first);
    require<Unsupported>(type != element_types.end() && size_of(type->second) == operand.element_bytes,
                         "value {} has PyTorch's type {}, where the stream has integers of {}", index, tensor->type(),
                         count_of(operand.element_bytes, "byte"));
    operand.type = type->second;
    if (const auto found = quantizations_.find(index); found != quantizations_.end()) {
      operand.quantization = found->second;
      check_zero_points({type->second, operand.shape, operand.quantization});
    }
    const Shape stored = stored_shape(*tensor);
    if (without_ones(stored) == without_ones(operand.shape)) {
      operand.shape = stored;
    }
    const std::vector<std::int32_t> sizes = list_of<int>(tensor->sizes());
    if (const Shape declared(sizes.begin(), sizes.end());
        declared != operand.shape || !std::ranges::is_sorted(list_of<int>(tensor->axis_order()))) {
      layout_caveats_.insert(fmt::format("a tensor that is {} in PyTorch is {} here, as it lies in the NPU's memory",
                                         shape_text(declared), shape_text(operand.shape)));
    }
  }

  const wire::Method& method_;
  ByteView file_;
  std::vector<const wire::Instruction*> instructions_;
  Network network_;
  std::map<int, Quantization> quantizations_;  // by value
  std::set<int> needed_elsewhere_;             // values
  std::vector<int> output_values_;             // for each output of a delegate
  std::map<int, std::size_t> writers_;         // for a value, the output that it still holds
  std::set<std::size_t> passed_on_;            // outputs that a later delegate reads
  std::set<std::string> skipped_;
  std::set<std::string> layout_caveats_;
};

}  // namespace

bool is_executorch(ByteView file) { return file.size() >= 8 && wire::ProgramBufferHasIdentifier(file.data()); }

Network read_executorch(ByteView file) {
  std::vector<const wire::Method*> methods =
      tables_of(verified<wire::Program>(file, "an ExecuTorch program").methods());
  std::erase_if(methods, [](const wire::Method* method) {
    return std::ranges::none_of(tables_of(method->delegates()), is_ethosu);
  });
  if (methods.empty()) {
    throw Unsupported("it is an ExecuTorch program with no Ethos-U delegate",
                      "Export it with ExecuTorch's Arm backend, for an Ethos-U55 or Ethos-U65.");
  }
  std::ranges::partition(methods,
                         [](const wire::Method* method) { return GetStringView(method->name()) == "forward"; });
  const std::string place = fmt::format("method '{}'", abbreviated(GetStringView(methods.front()->name())));
  Network network = at(place, [&] { return MethodReader(*methods.front(), file).read(); });
  if (methods.size() > 1) {
    network.caveats.push_back(fmt::format("{} methods use the NPU, and only {} is opened", methods.size(), place));
  }
  return network;
}

}  // namespace npuscope::raw
