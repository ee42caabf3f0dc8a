#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/spelling.h"
#include "base/text.h"
#include "session/firmware/c_text.h"
#include "session/firmware/kit.h"
#include "session/firmware/patterns.h"
#include "session/folder.h"

namespace npuscope::firmware {
namespace {

using Fillings = std::map<std::string_view, std::string>;

// C99 promises only literals of 4,095 bytes.
constexpr std::size_t longest_name = 1024;

struct CType {
  std::string_view name;
  std::string_view test_kind;
};

// Any other type is given as bytes.
CType c_type(DataType type) {
  static const std::map<DataType, CType> types{
      {DataType::i8, {"int8_t", "AS_INT8"}},     {DataType::u8, {"uint8_t", "AS_UINT8"}},
      {DataType::i16, {"int16_t", "AS_INT16"}},  {DataType::i32, {"int32_t", "AS_INT32"}},
      {DataType::f32, {"float", "AS_FLOAT"}},    {DataType::i64, {"int64_t", "AS_BYTES"}},
      {DataType::u16, {"uint16_t", "AS_BYTES"}}, {DataType::u32, {"uint32_t", "AS_BYTES"}},
      {DataType::u64, {"uint64_t", "AS_BYTES"}}, {DataType::f64, {"double", "AS_BYTES"}}};
  const auto found = types.find(type);
  return found == types.end() ? CType{"uint8_t", "AS_BYTES"} : found->second;
}

std::string tensor_macros(const std::string& stem, const Tensor& tensor) {
  std::string text = fmt::format("\n/* {} */\n", type_text(tensor.type));
  const auto define = [&](std::string_view name, const auto& value) {
    text += fmt::format("#define {}_{} {}\n", stem, name, value);
  };
  define("NAME", c_string(std::string_view(tensor.name).substr(0, longest_name)));
  define("TYPE", c_type(tensor.element()).name);
  define("RANK", tensor.rank());
  define("SHAPE",
         fmt::format("{{{}}}", fmt::join(extended(tensor.shape(), std::max<std::size_t>(tensor.rank(), 1)), ", ")));
  define("ELEMENTS", tensor.size());
  define("BYTES", tensor.type.bytes());
  const Quantization& quantization = tensor.type.quantization;
  if (quantization.empty() || !std::ranges::all_of(quantization.scales, [](float s) { return std::isnormal(s); })) {
    return text;
  }
  if (quantization.is_per_channel()) {
    define("QUANTIZED_AXIS", quantization.axis);
    define("SCALES", fmt::format("{{{:.8e}f}}", fmt::join(quantization.scales, "f, ")));
    define("ZERO_POINTS", fmt::format("{{{}}}", fmt::join(quantization.zero_points, ", ")));
  } else {
    define("SCALE", fmt::format("{:.8e}f", quantization.scales.front()));
    define("ZERO_POINT", fmt::format("({})", quantization.zero()));
  }
  return text;
}

class Sources {
 public:
  explicit Sources(const Kit& kit) : kit_(kit), graph_(kit.program->module.main()), macro_(upper_case(kit.prefix)) {}

  [[nodiscard]] std::vector<FileToWrite> files() const {
    return {file(".h", patterns::header, header()),
            file("_data.c", patterns::data, {{"bytes", c_bytes(kit_.program->file)}}),
            file("_buffers.c", patterns::buffers, {}),
            file("_micro.cpp", patterns::micro, micro()),
            kit_.answers.empty() ? file("_test.c", patterns::no_test, {}) : file("_test.c", patterns::test, test()),
            file(".txt", patterns::notes, notes()),
            {kit_.prefix + "_vela.tflite", kit_.program->file}};
  }

 private:
  [[nodiscard]] FileToWrite file(const std::string& ending, std::string_view pattern, Fillings values) const {
    values.insert({{"p", kit_.prefix}, {"P", macro_}});
    return text_file(kit_.prefix + ending, filled(pattern, values));
  }

  [[nodiscard]] Fillings header() const {
    std::string tensors;
    for (const auto& [kind, list] : {std::pair("INPUT", &graph_.inputs), std::pair("OUTPUT", &graph_.outputs)}) {
      for (std::size_t i = 0; i < list->size(); ++i) {
        tensors += tensor_macros(fmt::format("{}_{}_{}", macro_, kind, i), *(*list)[i]);
      }
    }
    const std::string memory =
        kit_.memory ? fmt::format("#define {0}_SYSTEM_CONFIG {1}\n#define {0}_MEMORY_MODE {2}\n", macro_,
                                  c_string(kit_.memory->system_config), c_string(kit_.memory->memory_mode))
                    : "";
    return {{"accelerator", c_string(kit_.accelerator->name)},
            {"product", kit_.accelerator->is_u65 ? "65" : "55"},
            {"macs", std::to_string(kit_.accelerator->macs)},
            {"memory", memory},
            {"data_bytes", std::to_string(kit_.program->file.size())},
            {"alignment", std::to_string(kit_.alignment)},
            {"planned", std::to_string(kit_.arena.planned)},
            {"runtime", std::to_string(kit_.arena.runtime)},
            {"arena_bytes", std::to_string(kit_.arena_bytes())},
            {"fast_bytes", std::to_string(kit_.fast_bytes)},
            {"has_state", kit_.has_state ? "1" : "0"},
            {"resource_variables", std::to_string(kit_.arena.resource_variables)},
            {"input_count", std::to_string(graph_.inputs.size())},
            {"output_count", std::to_string(graph_.outputs.size())},
            {"tensors", tensors}};
  }

  [[nodiscard]] Fillings micro() const {
    std::string declarations;
    std::vector<std::string> calls;
    int customs = 0;
    for (const ResolverEntry& entry : kit_.resolver) {
      if (!entry.method.empty()) {
        calls.push_back(fmt::format("resolver.{}() == kTfLiteOk", entry.method));
        continue;
      }
      const std::string function = fmt::format("{}_custom_operator_{}", kit_.prefix, customs++);
      declarations += fmt::format("TFLMRegistration* {}();\n", function);
      calls.push_back(fmt::format("resolver.AddCustom({}, {}()) == kTfLiteOk", c_string(entry.custom_code), function));
    }
    return {{"custom_declarations",
             customs == 0 ? "" : "\n// The firmware defines these. Their operators are named below.\n" + declarations},
            {"operator_count", std::to_string(std::max<std::size_t>(calls.size(), 1))},
            {"resolver_calls", calls.empty() ? "static_cast<void>(resolver), true"
                                             : fmt::format("{}", fmt::join(calls, " &&\n         "))}};
  }

  // Adds the tensor's array to `arrays`, and returns its entry in the list.
  std::string known_values(bool is_output, std::size_t index, std::string& arrays) const {
    const Tensor& tensor = *(is_output ? graph_.outputs : graph_.inputs)[index];
    Bytes bytes;
    double largest = 0;
    for (const KnownAnswer& answer : kit_.answers) {
      const Array& value = *(is_output ? answer.outputs : answer.inputs)[index];
      bytes.insert(bytes.end(), value.bytes.begin(), value.bytes.end());
      for (const double real : value.type == DataType::f32 ? value.as<double>() : std::vector<double>()) {
        largest = std::isfinite(real) ? std::max(largest, std::abs(real)) : largest;
      }
    }
    const std::string name = fmt::format("{}_{}", is_output ? "output" : "input", index);
    arrays += fmt::format("static const uint8_t {}[] = {{{}}};\n", name, c_bytes(bytes));
    // An output may lie where a state does, or in flash.
    const bool may_spoil = is_output && !kit_.has_state && !tensor.constant;
    return fmt::format("  {{{}, {}, {}, {:.8e}, {:d}}},\n", name, bytes.size() / kit_.answers.size(),
                       c_type(tensor.element()).test_kind, largest, may_spoil);
  }

  [[nodiscard]] Fillings test() const {
    Fillings values{{"frames", std::to_string(kit_.answers.size())}, {"arrays", ""}, {"inputs", ""}, {"outputs", ""}};
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i) {
      values["inputs"] += known_values(false, i, values["arrays"]);
    }
    for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
      values["outputs"] += known_values(true, i, values["arrays"]);
    }
    return values;
  }

  [[nodiscard]] std::string places() const {
    const auto place = [&](std::string_view name, std::int64_t bytes, ethosu::Port ethosu::MemorySystem::* port) {
      return fmt::format("     {}_{}, {} bytes{}\n", kit_.prefix, name, bytes,
                         kit_.memory ? fmt::format(", in {}", name_of((*kit_.memory.*port).kind)) : "");
    };
    return place("data", std::ssize(kit_.program->file), &ethosu::MemorySystem::constants) +
           place("arena", kit_.arena_bytes(), &ethosu::MemorySystem::arena) +
           (kit_.fast_bytes > 0 ? place("fast", kit_.fast_bytes, &ethosu::MemorySystem::cache) : "");
  }

  [[nodiscard]] Fillings notes() const {
    std::string warnings;
    for (const std::string& warning : kit_.warnings) {
      warnings += fmt::format("WARNING: {}.\n", printable(warning));
    }
    std::string target(kit_.accelerator->name);
    if (kit_.memory) {
      target += fmt::format(", {}, {}", printable(kit_.memory->system_config), printable(kit_.memory->memory_mode));
    }
    const std::string answers =
        fmt::format("The known answers come from npuscope's simulation of the compiled file, not from a board.\n{}",
                    kit_.equals_source ? "They equal the source model's on TFLite Micro's reference arithmetic."
                                       : "They may differ from the source model's: `npuscope-cli compare` tells.");
    return {{"target", target},
            {"warnings", warnings},
            {"places", places()},
            {"fast_memory", kit_.fast_bytes > 0 ? fmt::format("Give it {}_fast as its fast memory.", kit_.prefix)
                                                : "Give it no fast memory."},
            {"answers", kit_.answers.empty() ? "There are no known answers, so the test never passes." : answers}};
  }

  const Kit& kit_;
  const Graph& graph_;
  std::string macro_;
};

}  // namespace

std::vector<FileToWrite> files_of(const Kit& kit) { return Sources(kit).files(); }

}  // namespace npuscope::firmware
