#include "analysis/placement.h"
#include "analysis/verify.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "formats/input_file.h"

namespace npuscope::cli {

void Reply::warn_of(const std::vector<std::string>& more) {
  for (const std::string& warning : more) {
    if (std::ranges::count(warnings, warning) == 0) {
      warnings.push_back(warning);
    }
  }
}

std::vector<std::string> files_read(const Arguments& arguments) {
  std::vector<std::string> paths{arguments.file, arguments.second_file, arguments.source, arguments.labels,
                                 arguments.classes};
  for (const auto* list : {&arguments.inputs, &arguments.options.config_files, &arguments.options.plugins}) {
    paths.insert(paths.end(), list->begin(), list->end());
  }
  std::erase(paths, "");
  return paths;
}

void require_no_input(const Arguments& arguments, const std::filesystem::path& output) {
  for (const std::string& input : files_read(arguments)) {
    require_distinct(input, output);
  }
}

void require_fitting_source(const Session& session, const Arguments& arguments) {
  require(session.is_compiled_file() || arguments.source.empty(), "{}: it is not compiled, so it takes no --source",
          session.name());
}

const Stage& chosen_stage(Session& session, const Arguments& arguments) {
  return session.run_through(arguments.after.empty() ? import_stage : arguments.after);
}

Session open_compiled(const Arguments& arguments) {
  Session session = Session::open(arguments.file, arguments.options);
  if (!session.is_compiled_file()) {
    throw InputError(fmt::format("{}: it has no Ethos-U command stream", arguments.file),
                     "Compile it first, with `npuscope-cli compile`.");
  }
  return session;
}

std::vector<std::vector<ArrayRef>> read_frames(const Arguments& arguments, const Graph& graph, Reply& reply) {
  require(arguments.inputs.size() == graph.inputs.size(), "{}: it takes {}, and --input gives {}", arguments.file,
          count_of(std::ssize(graph.inputs), "input"), arguments.inputs.size());
  std::vector<std::vector<ArrayRef>> frames(1);
  const FrameCount count = arguments.sequence ? FrameCount::sequence : FrameCount::one;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const std::vector<ArrayRef> values =
        read_input_file(arguments.inputs[i], *graph.inputs[i], count, reply.warnings, arguments.pixel_range);
    require(i == 0 || values.size() == frames.size(), "{}: it has {} frames, but {} has {}", arguments.inputs[i],
            values.size(), arguments.inputs[0], frames.size());
    frames.resize(values.size());
    for (std::size_t frame = 0; frame < values.size(); ++frame) {
      frames[frame].push_back(values[frame]);
    }
  }
  return frames;
}

std::vector<std::vector<ArrayRef>> given_or_seeded_frames(const Arguments& arguments, const Graph& graph,
                                                          Reply& reply) {
  return arguments.inputs.empty() ? seeded_frames(graph, arguments.seed) : read_frames(arguments, graph, reply);
}

Json tensor_json(const Tensor& tensor) {
  Json json{
      {"index", tensor.id}, {"name", tensor.name}, {"type", name_of(tensor.element())}, {"shape", tensor.shape()}};
  if (const Quantization& quantization = tensor.type.quantization; quantization.scales.size() == 1) {
    json["scale"] = quantization.scales.front();
    json["zero_point"] = quantization.zero();
  }
  return json;
}

Json difference_json(const Difference& difference) {
  return {{"element", difference.element}, {"expected", difference.expected}, {"found", difference.found},
          {"count", difference.count},     {"total", difference.total},       {"largest", difference.largest}};
}

Json operation_json(const Operation& operation) {
  return {{"index", operation.origins.empty() ? operation.id : operation.origins.front()},
          {"operator", operation.op.title()},
          {"name", operation.outputs.empty() ? "" : operation.output()->name}};
}

void add_summary(const ProgramSummary& summary, const ethosu::MemorySystem& memory, Reply& reply) {
  reply.json.update({{"accelerator", summary.accelerator},
                     {"system_config", memory.system_config},
                     {"memory_mode", memory.memory_mode},
                     {"arena_bytes", summary.arena_bytes},
                     {"sram_bytes", summary.sram_bytes},
                     {"flash_bytes", summary.flash_bytes},
                     {"cycles", summary.cycles},
                     {"milliseconds", summary.milliseconds}});
  reply.line("Target  {}, {}, {}", summary.streams == 0 ? "no NPU" : summary.accelerator,
             printable(memory.system_config), printable(memory.memory_mode));
  reply.line("Arena   {} of {}, before the runtime's own use", size_text(summary.arena_bytes),
             name_of(memory.arena.kind));
  if (memory.dedicated_sram()) {
    reply.line("SRAM    {}, dedicated", size_text(summary.sram_bytes));
  }
  reply.line("Flash   {} of constants and commands", size_text(summary.flash_bytes));
  reply.line("Time    {:.3f} ms estimated, {} cycles{}", summary.milliseconds, summary.cycles,
             summary.cpu_operations.empty() ? "" : "; the CPU's operators are not costed");
}

void add_placement(const Session& session, Reply& reply) {
  const Placement placement = placement_of(std::ranges::find(session.stages(), "place", &Stage::pass)->step.module);
  reply.json.update({{"npu_operators", placement.npu_operators},
                     {"cpu_operators", placement.cpu_operators},
                     {"npu_segments", placement.npu_segments},
                     {"findings", Json::array()}});
  reply.line("{} of {} on the NPU, in {}", placement.npu_operators,
             count_of(placement.npu_operators + placement.cpu_operators, "operator"),
             count_of(placement.npu_segments, "segment"));
  for (const Finding& finding : placement.findings) {
    Json operators = Json::array();
    for (const OperationRef& operation : finding.operations) {
      operators.push_back(operation_json(*operation));
    }
    reply.json["findings"].push_back({{"rule", finding.refusal.rule},
                                      {"reason", finding.refusal.reason},
                                      {"remedy", finding.refusal.remedy},
                                      {"operators", operators}});
    reply.line("  CPU: {}", finding.text());
  }
}

}  // namespace npuscope::cli
