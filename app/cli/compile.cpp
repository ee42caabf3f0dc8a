#include "analysis/peak.h"
#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands.h"
#include "common/heap.h"
#include "session/reporting.h"

namespace npuscope::cli {
namespace {

constexpr std::size_t most_listed = 8;

bool wants_raw(const Arguments& arguments) { return arguments.output_format == "raw"; }

std::filesystem::path destination(const Arguments& arguments) {
  require(arguments.output.empty() != arguments.output_dir.empty(), "compile needs either -o or --output-dir");
  const std::string name =
      std::filesystem::path(arguments.file).stem().string() + (wants_raw(arguments) ? "_vela.npz" : "_vela.tflite");
  return arguments.output.empty() ? std::filesystem::path(arguments.output_dir) / name
                                  : std::filesystem::path(arguments.output);
}

// Returns the entry in the JSON.
Json& add_shortfall(std::string_view memory, std::int64_t needed, std::int64_t budget, const std::string& cause,
                    Reply& reply) {
  reply.found_fault = true;
  reply.json["over_budget"].push_back({{"memory", memory}, {"shortfall_bytes", needed - budget}, {"cause", cause}});
  reply.line("Nothing was written: it needs {} bytes of {}, {} more than the budget. {}.", needed, memory,
             needed - budget, cause);
  return reply.json["over_budget"].back();
}

void explain_sram(const Session& session, std::int64_t needed, std::int64_t budget, Reply& reply) {
  const Peak peak = peak_of(*session.stages().back().step.plan, sram_region(session.memory_system()),
                            session.stages().front().step.module.main());
  Json& json = add_shortfall("SRAM", needed, budget, peak.text(needed), reply);
  json.update({{"peak_bytes", peak.bytes}, {"alive", Json::array()}, {"ways_down", Json::array()}});
  for (const AliveBuffer& buffer : peak.alive) {
    json["alive"].push_back(
        {{"name", buffer.name}, {"kind", buffer.kind}, {"bytes", buffer.bytes}, {"shared_bytes", buffer.shared_bytes}});
    if (json["alive"].size() <= most_listed) {
      reply.line("  alive: {}", buffer.text());
    }
  }
  if (peak.alive.size() > most_listed) {
    reply.line("  alive: {} smaller", peak.alive.size() - most_listed);
  }
  for (const Alternative& way : try_for_less_sram(session)) {
    json["ways_down"].push_back({{"flags", way.flags},
                                 {"fits", way.summary.sram_bytes <= budget},
                                 {"sram_bytes", way.summary.sram_bytes},
                                 {"cycles", way.summary.cycles},
                                 {"moved_operators", way.moved}});
    reply.line("{}", way.text(budget));
  }
  if (json["ways_down"].empty()) {
    reply.line("{}", no_way_down);
  }
}

void check_budgets(const Arguments& arguments, const ProgramSummary& summary, const Session& session, Reply& reply) {
  if (const std::optional<std::int64_t>& budget = arguments.options.max_sram; budget && summary.sram_bytes > *budget) {
    explain_sram(session, summary.sram_bytes, *budget, reply);
  }
  if (const std::optional<std::int64_t>& budget = arguments.max_flash; budget && summary.flash_bytes > *budget) {
    add_shortfall("flash", summary.flash_bytes, *budget, heaviest_weights_text(*session.stages().back().step.plan),
                  reply);
  }
}

Reply compile_to_tosa(Arguments arguments) {
  require(!arguments.options.max_sram && !arguments.max_flash, "--target tosa plans no memory, so it takes no budget");
  require(!wants_raw(arguments), "--target tosa makes no command stream, so it takes no --output-format raw");
  std::filesystem::path path = destination(arguments);
  if (arguments.output.empty()) {
    path.replace_filename(std::filesystem::path(arguments.file).stem().string() + ".tosa");
  }
  require(suffix_of(path) != ".tflite", "{}: --target tosa writes TOSA, so the name should end in .tosa or .mlir",
          path.string());
  arguments.format = suffix_of(path) == ".mlir" ? "mlir" : "tosa";
  arguments.output = path.string();
  return export_model(arguments);
}

}  // namespace

Reply compile(const Arguments& arguments) {
  return_large_blocks_when_freed();
  if (arguments.options.target == Options::Target::tosa) {
    return compile_to_tosa(arguments);
  }
  Session session = Session::open(arguments.file, arguments.options);
  return compile_session(arguments, session);
}

Reply compile_session(const Arguments& arguments, Session& session,
                      const std::function<std::vector<FileToWrite>()>& companions) {
  const std::filesystem::path path = destination(arguments);
  require_no_input(arguments, path);
  if (session.is_compiled_file()) {
    throw InputError(fmt::format("{}: it is compiled already, for {}", arguments.file, session.accelerator().name),
                     "Compile its source instead.");
  }
  const Step& step = session.run_all().step;
  ProgramSummary summary = summarize(*step.program, session.memory_system());
  summary.accelerator = session.accelerator().name;

  Reply reply{.warnings = session.warnings()};
  add_placement(session, reply);
  add_summary(summary, session.memory_system(), reply);
  reply.json["exact"] = is_exact(session.stages());
  check_budgets(arguments, summary, session, reply);
  if (reply.found_fault) {
    return reply;
  }
  try {
    write_files(companions ? companions() : std::vector<FileToWrite>(),
                [&] { wants_raw(arguments) ? session.export_raw_to(path) : session.export_to(path); });
    reply.json["output"] = path.string();
    reply.line("Wrote {}", printable(path.string()));
  } catch (const ExecutionFault& fault) {
    reply.found_fault = true;
    reply.json["fault"] = fault.what();
    reply.line("{}", fault.what());
  }
  return reply;
}

}  // namespace npuscope::cli
