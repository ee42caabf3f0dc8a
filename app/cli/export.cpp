#include "analysis/report_html.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/folders.h"
#include "cli/layers.h"
#include "cli/layout_process.h"
#include "formats/dot.h"
#include "formats/svg.h"
#include "formats/tosa/tosa.h"
#include "session/reporting.h"

namespace npuscope::cli {
namespace {

Json regions_json(const ProgramMap& map) {
  Json regions = Json::array();
  for (const MemoryRegion& region : map.regions) {
    const MemoryUse peak = region.use_at(region.peak);
    regions.push_back({{"name", region.name()},
                       {"bytes", region.size},
                       {"peak_bytes", peak.bytes},
                       {"padding_bytes", peak.padding},
                       {"alignment_bytes", peak.alignment}});
  }
  return regions;
}

// A report on a model that is over its budget is still written: it says why.
void write_html(Session& session, const Arguments& arguments, Reply& reply) {
  require(arguments.after.empty(), "a report covers every pass, so it takes no --after");
  session.run_all();
  const bool is_labelled = session.is_compiled_file() && !arguments.source.empty();
  const Report report = report_of(
      session, nullptr, is_labelled ? layers_of(session, arguments, reply).labels : std::vector<LayerLabel>());
  Fit fit = fit_of(report, arguments.options.max_sram, arguments.max_flash, nullptr);
  if (fit.lacks_sram) {
    const std::vector<Alternative> ways = try_for_less_sram(session);
    fit = fit_of(report, arguments.options.max_sram, arguments.max_flash, &ways);
  }
  write_file(arguments.output, bytes_of(report_html(report, fit)));
  reply.json["regions"] = regions_json(*report.subject.map);
  reply.found_fault = fit.lacks_sram || fit.lacks_flash;
  if (arguments.options.max_sram || arguments.max_flash) {
    reply.json["fits"] = !reply.found_fault;
    reply.line("{}", fit.verdict.text);
  }
}

// A model that is TOSA already is written as it was read, and any other is legalised first.
const Module& tosa_module(Session& session, const Arguments& arguments) {
  require(!session.is_compiled_file(), "{}: it is compiled already, so it has no form in TOSA", session.name());
  Options options = session.options();
  options.target = Options::Target::tosa;
  session = session.with(options);
  if (!arguments.after.empty()) {
    return session.run_through(arguments.after).step.module;
  }
  const Module& source = session.stages().front().step.module;
  const auto is_tosa = [](const OperationRef& operation) { return operation->op.family() == "tosa"; };
  return std::ranges::all_of(source.main().operations, is_tosa) ? source : session.run_all().step.module;
}

void write_tosa(Session& session, const Arguments& arguments, Reply& /*reply*/) {
  const Module& module = tosa_module(session, arguments);
  write_file(arguments.output, at(session.name(), [&] { return tosa::write(module); }));
}

void write_mlir(Session& session, const Arguments& arguments, Reply& /*reply*/) {
  const Module& module = tosa_module(session, arguments);
  const tosa::MlirForm form = arguments.custom_form ? tosa::MlirForm::custom : tosa::MlirForm::generic;
  write_file(arguments.output, bytes_of(at(session.name(), [&] { return tosa::print_mlir(module, form); })));
}

void write_dot(Session& session, const Arguments& arguments, Reply& /*reply*/) {
  write_file(arguments.output, bytes_of(dot_text(chosen_stage(session, arguments).step.module.main())));
}

void write_svg(Session& session, const Arguments& arguments, Reply& /*reply*/) {
  write_file(arguments.output, bytes_of(svg_text(chosen_stage(session, arguments).step.module.main(), run_layout)));
}

struct Format {
  std::string_view name;
  void (*write)(Session& session, const Arguments& arguments, Reply& reply);  // no pass has run yet
};

constexpr std::array formats{
    Format{"tosa", write_tosa}, Format{"mlir", write_mlir}, Format{"dot", write_dot},
    Format{"svg", write_svg},   Format{"c", write_kit},     Format{"html", write_html},
};

}  // namespace

std::vector<std::string> export_formats() {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const Format& format : formats) {
    names.emplace_back(format.name);
  }
  return names;
}

Reply export_model(const Arguments& arguments) {
  const auto* const format = std::ranges::find(formats, arguments.format, &Format::name);
  require(format->name == "c" || (arguments.inputs.empty() && arguments.name.empty()),
          "only --to c takes --input and --name");
  require_no_input(arguments, arguments.output);
  Session session = Session::open(arguments.file, arguments.options);
  Reply reply{.json = {{"format", format->name}, {"output", arguments.output}}};
  format->write(session, arguments, reply);
  reply.warn_of(session.warnings());
  if (reply.json.contains("output")) {
    reply.line("Wrote {}", printable(arguments.output));
  }
  return reply;
}

}  // namespace npuscope::cli
