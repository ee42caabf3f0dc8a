#include "formats/tosa/catalogue.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "operators/tosa/conversion.h"
#include "operators/tosa/opaque.h"

namespace npuscope::tosa {
namespace {

// In the order of their codes, from 1: each operator, then its attributes.
// clang-format off
constexpr auto entries = std::to_array<std::string_view>({
    "argmax axis nan_mode",
    "avg_pool2d kernel stride pad acc_type",
    "conv2d pad stride dilation local_bound acc_type",
    "conv3d pad stride dilation local_bound acc_type",
    "depthwise_conv2d pad stride dilation local_bound acc_type",
    "fft2d inverse local_bound",
    "matmul",
    "max_pool2d kernel stride pad nan_mode",
    "rfft2d local_bound",
    "transpose_conv2d out_pad stride local_bound acc_type",
    "clamp min_val max_val nan_mode",
    "erf", "sigmoid", "tanh", "add", "arithmetic_right_shift round", "bitwise_and", "bitwise_or", "bitwise_xor",
    "intdiv", "logical_and", "logical_left_shift", "logical_right_shift", "logical_or", "logical_xor",
    "maximum nan_mode", "minimum nan_mode", "mul", "pow", "sub", "table",
    "abs", "bitwise_not", "ceil", "clz", "cos", "exp", "floor", "log", "logical_not", "negate", "reciprocal", "rsqrt",
    "sin", "select", "equal", "greater", "greater_equal",
    "reduce_all axis", "reduce_any axis", "reduce_max axis nan_mode", "reduce_min axis nan_mode",
    "reduce_product axis", "reduce_sum axis",
    "concat axis", "pad", "reshape", "reverse axis", "slice", "tile", "transpose perms", "gather", "scatter",
    "resize mode", "cast",
    "rescale scale32 rounding_mode per_channel input_unsigned output_unsigned",
    "const", "identity", "custom", "cond_if", "while_loop", "variable", "variable_write", "variable_read",
    "const_shape",
});
// clang-format on

constexpr std::string_view prefix = "tosa.";

std::string_view first_word(std::string_view text) { return text.substr(0, text.find(' ')); }

const std::string_view* entry_of(std::string_view name) {
  return name.starts_with(prefix) ? std::ranges::find(entries, name.substr(prefix.size()), first_word) : entries.end();
}

bool is_unsigned(const TensorRef& tensor) { return is_integer(tensor->element()) && !is_signed(tensor->element()); }

// A file's integers have no sign of their own, so only a rescale can say that it means them as unsigned.
void require_signs_survive(const Operation& operation) {
  if (const auto* rescale = operation.op.as<Rescale>()) {
    require<Unsupported>((rescale->input_unsigned || !is_unsigned(operation.input())) &&
                             (rescale->output_unsigned || !is_unsigned(operation.output())),
                         "it has an unsigned tensor, but not the attribute that says so");
    return;
  }
  constexpr auto movers =
      std::to_array<std::string_view>({"tosa.concat", "tosa.gather", "tosa.identity", "tosa.pad", "tosa.reshape",
                                       "tosa.reverse", "tosa.scatter", "tosa.slice", "tosa.tile", "tosa.transpose"});
  const bool computes = std::ranges::count(movers, operation.op.name()) == 0;
  require<Unsupported>(!computes || !(std::ranges::any_of(operation.inputs, is_unsigned) ||
                                      std::ranges::any_of(operation.outputs, is_unsigned)),
                       "TOSA does not compute with unsigned values");
}

void require_writable(const Operation& operation) {
  if (const auto* opaque = operation.op.as<Opaque>()) {
    fail<Unsupported>("it cannot be written: {}", printable(opaque->why));
  }
  const std::string name = operation.op.name();
  if (entry_of(name) == entries.end()) {
    const std::string why = operation.stays_on_cpu ? ": " + operation.stays_on_cpu->reason : "";
    fail<Unsupported>("it has not been turned into TOSA operators{}", why);
  }
  for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
    const Tensor& input = *operation.input(i);
    require<Unsupported>(input.constant != nullptr || !is_shape_operand(name, i), "its shape {} is not constant",
                         input.label());
  }
  require_signs_survive(operation);
}

}  // namespace

std::uint32_t code_of(std::string_view name) {
  const auto* entry = entry_of(name);
  require<Unsupported>(entry != entries.end(), "{} is not an operator of TOSA 1.0", abbreviated(name));
  return entry - entries.begin() + 1;
}

std::string name_of_code(std::uint32_t code) {
  return code >= 1 && code <= entries.size() ? fmt::format("{}{}", prefix, first_word(entries[code - 1]))
                                             : fmt::format("{}operator_{}", prefix, code);
}

std::vector<std::string_view> attribute_names(std::string_view name) {
  std::vector<std::string_view> names;
  std::string_view rest = entries[code_of(name) - 1];
  for (std::size_t space = rest.find(' '); space != std::string_view::npos; space = rest.find(' ')) {
    rest.remove_prefix(space + 1);
    names.push_back(first_word(rest));
  }
  return names;
}

bool is_shape_operand(std::string_view name, std::size_t index) {
  return name == "tosa.pad" ? index == 1
                            : index > 0 && (name == "tosa.reshape" || name == "tosa.slice" || name == "tosa.tile" ||
                                            name == "tosa.resize");
}

std::int64_t packed_size(std::int64_t count, int bits) { return divide_up(count * bits, 8); }

Array unpacked(const TensorType& type, int bits, ByteView bytes) {
  const std::int64_t count = element_count(type.shape);
  require(std::ssize(bytes) >= packed_size(count, bits), "it has {} bytes, but {} needs {}", bytes.size(),
          type_text(type), packed_size(count, bits));
  Array array = Array::zeros(type.element, type.shape);
  if (bits == 8 * size_of(type.element) && type.element != DataType::boolean) {
    std::copy_n(bytes.begin(), array.bytes.size(), array.bytes.begin());
    return array;
  }
  for (std::int64_t i = 0; i < count; ++i) {
    if (bits == 48) {
      const std::int64_t high = load<std::int16_t>(&bytes[6 * i + 4]);
      store(&array.bytes[8 * i], high << 32 | load<std::uint32_t>(&bytes[6 * i]));
      continue;
    }
    const int value = bytes[i * bits / 8] >> (i * bits % 8) & ((1 << bits) - 1);
    array.bytes[i] = type.element == DataType::boolean ? static_cast<int>(value != 0) : (value ^ 8) - 8;
  }
  return array;
}

Bytes packed(const Array& array) {
  require<Unsupported>(size_of(array.type) > 0 && std::ssize(array.bytes) == array.size() * size_of(array.type),
                       "compressed values cannot be written as TOSA");
  if (array.type != DataType::i48) {
    return array.bytes;
  }
  Bytes bytes;
  for (auto value = array.bytes.begin(); value != array.bytes.end(); value += 8) {
    bytes.insert(bytes.end(), value, value + 6);
  }
  return bytes;
}

void require_writable(const Module& module) {
  const Graph& graph = module.main();
  for (const OperationRef& operation : graph.operations) {
    at(operation->label(), [&] { require_writable(*operation); });
  }
  std::vector<int> known;
  known.reserve(graph.inputs.size() + graph.operations.size());
  for (const TensorRef& input : graph.inputs) {
    known.push_back(input->id);
  }
  for (const OperationRef& operation : graph.operations) {
    known.push_back(operation->output()->id);
  }
  std::ranges::sort(known);
  for (const TensorRef& tensor : graph.tensors()) {
    require<Unsupported>(!tensor->is_variable, "{} is a variable, which is not written as TOSA", tensor->label());
    require(tensor->constant != nullptr || std::ranges::binary_search(known, tensor->id), "nothing gives {} a value",
            tensor->label());
  }
}

}  // namespace npuscope::tosa
