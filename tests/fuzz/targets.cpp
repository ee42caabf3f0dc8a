#include "fuzz/targets.h"

#include <fmt/ranges.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <fstream>
#include <numeric>
#include <ranges>

#include "base/error.h"
#include "ethosu/config_file.h"
#include "ethosu/executor.h"
#include "ethosu/weight_codec.h"
#include "formats/data_set.h"
#include "formats/input_file.h"
#include "formats/labels.h"
#include "formats/raw/bin_stream.h"
#include "formats/raw/executorch.h"
#include "formats/raw/npz.h"
#include "formats/text/graph_text.h"
#include "formats/tflite/tflite.h"
#include "formats/tosa/tosa.h"
#include "fuzz/exercise.h"
#include "fuzz/samples.h"
#include "session/pipeline.h"
#include "simulate/simulator.h"
#ifdef NPUSCOPE_FUZZ_WORKSPACE
#include "window/state/saved_workspace.h"
#endif

namespace npuscope::fuzz {
namespace {

// The whole input makes each choice, so that an input is a plain file which the programs also open.
template <class List>
const auto& chosen_by(ByteView input, const List& choices) {
  return choices[std::accumulate(input.begin(), input.end(), std::size_t{0}) % std::size(choices)];
}

void take_model(ByteView file, bool is_of_this_format) {
  require(is_of_this_format, "it belongs to another target");
  exercise(Session("input", Bytes(file.begin(), file.end()), chosen_by(file, option_sets())));
}

void take_compiled(ByteView file, bool is_of_this_format) {
  require(is_of_this_format, "it belongs to another target");
  exercise(Session("input", Bytes(file.begin(), file.end())));
}

// For the readers that take only a path.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directories(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  // Not write_file(), which waits for the disk.
  [[nodiscard]] std::filesystem::path add(const std::filesystem::path& name, ByteView content) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << text_of(content);
    return path_ / name;
  }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / fmt::format("npuscope-fuzz-{}", getpid());
};

void exercise_sample(const Options& options) {
  static const Module module = text::parse(small_convolution());
  exercise(Session("sample", module, options, pipeline_for(options)));
}

// Two bytes of length, a driver's payload, and then the constants. The whole arena is input and output.
void take_stream(ByteView input) {
  require(input.size() >= 2 && load<std::uint16_t>(input.data()) <= input.size() - 2, "the payload is cut short");
  const ByteView payload = input.subspan(2, load<std::uint16_t>(input.data()));
  const ByteView constants = input.subspan(2 + payload.size());
  const raw::Operand arena{.shape = {stream_arena_bytes}, .type = DataType::i8};
  const raw::Call call{.payload = {payload.begin(), payload.end()},
                       .constants = {constants.begin(), constants.end()},
                       .scratch_bytes = stream_arena_bytes,
                       .inputs = {arena},
                       .outputs = {arena}};
  exercise(Session("input", tflite::write(raw::module_of({.calls = {call}}))));
}

void take_weights(ByteView input) {
  const std::vector<std::int16_t> weights = ethosu::decompress_weights(input, 1 << 14);
  if (ethosu::decompress_weights(ethosu::compress_weights(weights), 1 << 14) != weights) {
    throw Finding("the weights change when they are compressed again");
  }
  // They take the place of a compiled convolution's own.
  static const EmbeddedStream sample = compiled_convolution();
  Bytes constants = sample.constants->bytes;
  ethosu::Stream stream = sample.stream;
  for (ethosu::Job& job : stream.jobs) {
    if (auto* kernel = std::get_if<ethosu::Kernel>(&job)) {
      kernel->weights = {ethosu::constants_region, {{{std::ssize(constants), round_up(std::ssize(input), 16)}}}};
    }
  }
  constants.insert(constants.end(), input.begin(), input.end());
  constants.resize(constants.size() + 16, 0xff);
  ethosu::Memory flash{ByteView(constants)};
  ethosu::Memory arena(stream_arena_bytes);
  arena.write(0, Bytes(stream_arena_bytes, 3));
  ethosu::Executor(std::move(stream)).run({&flash, &arena, &arena});
}

// A changed member would otherwise get no further than its checksum.
void take_npz(ByteView input) {
  Bytes file(input.begin(), input.end());
  constexpr std::size_t entry_bytes = 46;
  constexpr std::size_t header_bytes = 30;
  for (std::size_t entry = 0; (entry = text_of(file).find("PK\1\2", entry + 1)) != std::string_view::npos &&
                              entry + entry_bytes <= file.size();) {
    const std::size_t size = load<std::uint32_t>(&file[entry + 20]);
    const std::size_t header = load<std::uint32_t>(&file[entry + 42]);
    if (header + header_bytes <= file.size()) {
      const std::size_t start =
          header + header_bytes + load<std::uint16_t>(&file[header + 26]) + load<std::uint16_t>(&file[header + 28]);
      const std::uint32_t checksum = start + size < file.size() ? crc32_z(0, &file[start], size) : 0;
      store(&file[entry + 16], checksum);
      store(&file[header + 14], checksum);
    }
  }
  take_compiled(file, raw::is_zip(file));
}

void take_npy(ByteView input) {
  static const std::vector<Step> models = [] {
    std::vector<Step> steps;
    for (const char* type :
         {"i8[1,2,3] scale 0.1 zero 3", "u8[6] scale 1e-30", "i16[2,3] scale 2", "f32[1,6]", "i32[6]"}) {
      steps.push_back({text::parse(fmt::format("%x = input : {}\n%y = tfl.add %x, %x\noutput %y", type))});
    }
    return steps;
  }();
  require(npy::has_magic(input), "it belongs to another target");
  const Step& model = chosen_by(input, models);
  const Tensor& tensor = *model.module.main().inputs.front();
  std::string note;
  const Array values = array_values({input.begin(), input.end()}, tensor, FrameCount::as_shaped_or_sized);
  for (const ArrayRef& frame : frames_of(with_type_of(tensor, values, note), tensor)) {
    simulate(model, {frame});
  }
}

void take_ini(ByteView input) {
  static const ScratchFolder folder;
  Options options{.accelerator = std::string(chosen_by(input, ethosu::accelerators()).name),
                  .config_files = {folder.add("input.ini", input).string()}};
  static const ethosu::ConfigSections built_in = ethosu::read_sections({});
  for (const auto& [title, keys] : ethosu::read_sections(options.config_files)) {
    if (!built_in.contains(title)) {
      (title.starts_with(ethosu::mode_prefix) ? options.memory_mode : options.system_config) =
          title.substr(title.find('.') + 1);
    }
  }
  exercise_sample(options);
}

void take_labels(ByteView input) {
  static const ScratchFolder folder;
  static const Tensors inputs = text::parse("%x = input : i8[2] scale 1\noutput %x").main().inputs;
  static const std::filesystem::path samples = [] {
    std::filesystem::path last;
    for (const char* name : {"samples/cat 1.bin", "samples/dog.bin", "samples/3.bin"}) {
      last = folder.add(name, Bytes(2));
    }
    return last.parent_path();
  }();
  // What follows a form feed is the file of class names.
  const std::size_t end = std::min(text_of(input).find('\f'), input.size());
  DataSetFiles files{.inputs = {samples}, .labels = folder.add("labels.txt", input.first(end))};
  if (end < input.size()) {
    files.classes = folder.add("classes.txt", input.subspan(end + 1));
  }
  constexpr std::int64_t classes = 3;
  std::vector<std::string> notes;
  const DataSet data(files, inputs, false, notes);
  const std::vector<std::int64_t> labels = read_labels(data, classes, notes);
  if (labels.size() != data.size() || std::ranges::min(labels) < 0 || std::ranges::max(labels) >= classes) {
    throw Finding(fmt::format("the labels are {}", labels));
  }
}

#ifdef NPUSCOPE_FUZZ_WORKSPACE
void take_workspace(ByteView input) {
  const window::SavedWorkspace saved = window::parse_workspace(input);
  const std::string text = window::workspace_text(saved);
  if (window::workspace_text(window::parse_workspace(bytes_of(text))) != text) {
    throw Finding("the workspace changes when it is saved and opened");
  }
  // The sample stands in for its model, and no path that a fuzzer makes up is opened.
  Options options = saved.options;
  options.config_files.clear();
  exercise_sample(options);
}
#endif

constexpr auto all_targets = std::to_array<Target>({
    {"tflite", false, [](ByteView file) { take_model(file, tflite::has_identifier(file)); }},
    {"tosa", false, [](ByteView file) { take_model(file, tosa::has_identifier(file)); }},
    {"mlir", true, [](ByteView file) { take_model(file, tosa::looks_like_mlir(text_of(file))); }},
    {"graph_text", true, [](ByteView file) { take_model(file, text::looks_like_graph_text(text_of(file))); }},
    {"stream", false, take_stream},
    {"weights", false, take_weights},
    {"pte", false, [](ByteView file) { take_compiled(file, raw::is_executorch(file) || raw::is_bin_stream(file)); }},
    {"npz", false, take_npz},
    {"npy", true, take_npy},
    {"ini", true, take_ini},
    {"labels", true, take_labels},
#ifdef NPUSCOPE_FUZZ_WORKSPACE
    {"workspace", true, take_workspace},
#endif
});

}  // namespace

std::span<const Target> targets() { return all_targets; }

const Target& target_named(std::string_view name) {
  const auto* found = std::ranges::find(all_targets, name, &Target::name);
  require(found != all_targets.end(), "there is no target '{}', only {}", name,
          fmt::join(all_targets | std::views::transform(&Target::name), ", "));
  return *found;
}

}  // namespace npuscope::fuzz
