#include "fuzz/seeds.h"

#include "base/error.h"
#include "ethosu/weight_codec.h"
#include "executorch_generated.h"
#include "formats/npy.h"
#include "formats/raw/npz.h"
#include "formats/text/graph_text.h"
#include "formats/tflite/tflite.h"
#include "formats/tosa/tosa.h"
#include "fuzz/exercise.h"
#include "fuzz/samples.h"
#include "session/pipeline.h"

namespace npuscope::fuzz {
namespace {

constexpr std::size_t most_seed_bytes = 12'000;

constexpr std::string_view ini = R"(; A board
[System_Config.Base]
core_clock=500e6
axi0_port=Sram
axi1_port=OffChipFlash
Sram_clock_scale=1.0
Sram_burst_length=32
Sram_read_latency=32
Sram_write_latency=16
Sram_max_reads=8
Sram_max_writes=8
OffChipFlash_clock_scale=0.125
OffChipFlash_burst_length=128
OffChipFlash_read_latency=64
[System_Config.Mine]
inherit=System_Config.Base
axi1_port=Dram
Dram_clock_scale=0.75
[Memory_Mode.Mine]
const_mem_area=Axi1
arena_mem_area=Axi0
cache_mem_area=Axi0
arena_cache_size=4096
)";

constexpr std::string_view workspace = R"({"format": "npuscope-workspace", "version": 1, "model": "a.tflite",
"baseline": "b.tflite", "pass": "place", "rewrite": 2, "view": "Graph", "inputs": ["x.npy"], "seed": "7", "frame": 0,
"selected_operation": 1, "selected_tensor": 2, "selected_command": 3, "max_sram": 500, "max_flash": 9000,
"plugins": ["mish.so"], "target": {"target": "ethos-u", "accelerator": "ethos-u65-256", "optimise": "Size",
"system_config": "Ethos_U65_High_End", "memory_mode": "Dedicated_Sram", "arena_cache_size": 2048, "ignore_ops": ["ADD"],
"cpu_tensor_alignment": 32, "force_symmetric_int_weights": true, "exact": false, "disabled_passes": ["fold-pad"],
"strip_float_io": false, "expose": ["#0"], "config_files": ["Arm/vela.ini"]}})";

Bytes as_bytes(std::string_view text) { return {text.begin(), text.end()}; }

Bytes as_utf16(std::string_view ascii) {
  Bytes bytes{0xff, 0xfe};
  for (const char letter : ascii) {
    append<std::uint16_t>(bytes, letter);
  }
  return bytes;
}

Bytes operands_block(const std::vector<raw::Operand>& operands) {
  Bytes block;
  append<std::int32_t>(block, static_cast<std::int32_t>(operands.size()));
  for (const raw::Operand& operand : operands) {
    Shape fields = extended(operand.shape, 6);
    fields.insert(fields.end(), {operand.element_bytes, operand.offset, operand.region});
    for (const std::int64_t field : fields) {
      append(block, static_cast<std::int32_t>(field));
    }
  }
  return block;
}

Bytes bin_stream_of(const raw::Call& call) {
  Bytes scratch;
  append(scratch, static_cast<std::uint32_t>(call.scratch_bytes));
  Bytes stream;
  for (auto [name, content] : std::vector<std::pair<std::string, Bytes>>{{"vela_bin_stream", {}},
                                                                         {"cmd_data", call.payload},
                                                                         {"weight_data", call.constants},
                                                                         {"scratch_size", scratch},
                                                                         {"inputs", operands_block(call.inputs)},
                                                                         {"outputs", operands_block(call.outputs)},
                                                                         {"vela_end_stream", {}}}) {
    Bytes header = as_bytes(name);
    header.resize(32);
    store(&header[16], static_cast<std::uint32_t>(content.size()));
    content.resize(round_up(std::ssize(content), 16));
    stream.insert(stream.end(), header.begin(), header.end());
    stream.insert(stream.end(), content.begin(), content.end());
  }
  return stream;
}

// A program that quantises its input, and then calls the delegate twice.
Bytes pte_of(const raw::Call& call) {
  namespace wire = raw::wire;
  wire::ProgramT program;
  program.inline_data.emplace_back(std::make_unique<wire::InlineDataT>())->bytes = bin_stream_of(call);
  wire::MethodT& method = *program.methods.emplace_back(std::make_unique<wire::MethodT>());
  method.name = "forward";
  method.kernels.emplace_back(std::make_unique<wire::KernelT>())->name = "quantized_decomposed::quantize_per_tensor";
  wire::DelegateT& delegate = *method.delegates.emplace_back(std::make_unique<wire::DelegateT>());
  delegate.backend = "EthosUBackend";
  delegate.data = std::make_unique<wire::DataReferenceT>();

  const auto add_value = [&]<class Native>(wire::Content kind, Native content) {
    wire::ContentUnion& value = method.values.emplace_back(std::make_unique<wire::ValueT>())->content;
    value.type = kind;
    value.value = new Native(std::move(content));
    return static_cast<std::int32_t>(method.values.size() - 1);
  };
  wire::InvocationT invocation;
  for (const auto* operands : {&call.inputs, &call.outputs}) {
    for (const raw::Operand& operand : *operands) {
      wire::TensorT tensor;
      tensor.type = static_cast<std::int8_t>(std::bit_width(static_cast<std::uint64_t>(operand.element_bytes)));
      for (const std::int64_t size : operand.shape) {
        tensor.axis_order.push_back(tensor.sizes.size());
        tensor.sizes.push_back(static_cast<std::int32_t>(size));
      }
      invocation.arguments.push_back(add_value(wire::Content::Tensor, std::move(tensor)));
    }
  }
  method.outputs = {invocation.arguments.back()};
  wire::InvocationT quantize;
  quantize.arguments = {0, add_value(wire::Content::Real, wire::RealT{.value = 0.5}),
                        add_value(wire::Content::Integer, wire::IntegerT{.value = 3}), 0};

  wire::ChainT& chain = *method.chains.emplace_back(std::make_unique<wire::ChainT>());
  for (const wire::Action kind : {wire::Action::kernel, wire::Action::delegate, wire::Action::delegate}) {
    wire::ActionUnion& action = chain.instructions.emplace_back(std::make_unique<wire::InstructionT>())->action;
    action.type = kind;
    action.value = new wire::InvocationT(kind == wire::Action::kernel ? quantize : invocation);
  }
  flatbuffers::FlatBufferBuilder builder;
  wire::FinishProgramBuffer(builder, wire::Program::Pack(builder, &program));
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

Bytes bare_stream_of(const raw::Call& call) {
  Bytes bytes;
  append(bytes, static_cast<std::uint16_t>(call.payload.size()));
  bytes.insert(bytes.end(), call.payload.begin(), call.payload.end());
  bytes.insert(bytes.end(), call.constants.begin(), call.constants.end());
  return bytes;
}

class Collector {
 public:
  void add(const char* target, Bytes seed) {
    if (seed.size() <= most_seed_bytes) {
      seeds_[target].insert(std::move(seed));
    }
  }

  void add_forms_of(const Module& module, const Options& options) {
    add("graph_text", as_bytes(text::print(module, text::Style::bare)));
    if_possible([&] { add("tflite", tflite::write(module)); });
    if_possible([&] { add_tosa(compiled(module, {.target = Options::Target::tosa}).module); });
    if_possible([&] { add_program(*compiled(module, options).program); });
  }

  Seeds finish() && { return std::move(seeds_); }

 private:
  template <class Work>
  static void if_possible(const Work& work) {
    try {
      work();
    } catch (const InputError&) {
      return;  // The model has no such form.
    }
  }

  static Step compiled(const Module& module, const Options& options) {
    return Session("seed", module, options, pipeline_for(options)).run_all().step;
  }

  void add_tosa(const Module& module) {
    add("tosa", tosa::write(module));
    const bool is_custom = seeds_["mlir"].size() % 2 == 0;
    add("mlir", as_bytes(tosa::print_mlir(module, is_custom ? tosa::MlirForm::custom : tosa::MlirForm::generic)));
  }

  void add_program(const Program& program) {
    const Bytes npz = raw::write_npz(program.module);
    const raw::Call call = raw::read_npz(npz).calls.front();
    if (call.scratch_bytes <= stream_arena_bytes) {
      add("stream", bare_stream_of(call));
    }
    // The containers differ little from one model to the next.
    if (programs_++ % 8 == 0) {
      add("tflite", program.file);
      add("graph_text", as_bytes(text::print(program.module)));
      add("npz", npz);
      add("pte", pte_of(call));
      add("pte", bin_stream_of(call));
    }
  }

  Seeds seeds_;
  int programs_ = 0;
};

void add_weight_streams(Collector& seeds) {
  for (const int spread : {1, 3, 17, 90, 511}) {
    for (const int gap : {1, 9}) {
      std::vector<std::int16_t> weights(256);
      for (std::size_t i = 0; i < weights.size(); i += gap) {
        weights[i] = static_cast<std::int16_t>(static_cast<int>(i * i * 7 % spread) - spread / 2);
      }
      seeds.add("weights", ethosu::compress_weights(weights));
    }
  }
}

void add_other_files(Collector& seeds) {
  for (const char* type : {"|i1", "|u1", "|b1", "<i2", ">i2", "<f2", "<i4", ">f4", "<f4", "<f8", ">i8"}) {
    for (const Shape& shape : {Shape{6}, Shape{1, 2, 3}, Shape{2, 2, 3}}) {
      seeds.add("npy", npy::write(type, shape, Bytes(element_count(shape) * (type[2] - '0'), 1)));
    }
  }
  std::string in_fortran_order(text_of(npy::write(Array::filled(DataType::f32, {2, 3}, 1))));
  seeds.add("npy", as_bytes(in_fortran_order.replace(in_fortran_order.find("False"), 5, "True ")));
  seeds.add("ini", as_bytes(ini));
  seeds.add("ini", as_utf16(ini));
  for (const std::string_view labels : {"0\n2\n1\n", "file;label\r\n3.bin;0\r\n\"cat 1.bin\";1\r\ndog.bin;2\r\n",
                                        "3,cat\ncat 1,cat\ndog,dog\n\fant\ncat\ndog\n", "1.0e0\t2\t0\n"}) {
    seeds.add("labels", as_bytes(labels));
    seeds.add("labels", as_utf16(labels));
  }
  seeds.add("labels", npy::write(Array::filled(DataType::i32, {3}, 1)));
  seeds.add("workspace", as_bytes(workspace));
}

}  // namespace

Seeds seeds_from(const std::vector<Module>& modules) {
  Collector seeds;
  const std::vector<Options>& options = option_sets();
  for (std::size_t i = 0; i < modules.size(); ++i) {
    const Options& next = options[i % options.size()];
    seeds.add_forms_of(modules[i], next.target == Options::Target::ethos_u ? next : Options{});
  }
  add_weight_streams(seeds);
  add_other_files(seeds);
  return std::move(seeds).finish();
}

}  // namespace npuscope::fuzz
