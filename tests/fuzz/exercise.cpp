#include "fuzz/exercise.h"

#include "analysis/compare.h"
#include "analysis/listing.h"
#include "analysis/model_tables.h"
#include "analysis/report_html.h"
#include "analysis/verify.h"
#include "base/error.h"
#include "ethosu/disassemble.h"
#include "formats/dot.h"
#include "formats/text/graph_text.h"
#include "formats/tosa/tosa.h"
#include "session/reporting.h"
#include "simulate/simulator.h"

namespace npuscope::fuzz {
namespace {

// Large models are slow for good reasons, which a fuzzer would take for hangs.
constexpr std::int64_t most_elements_to_compile = 1 << 18;
constexpr std::int64_t most_elements_to_run = 1 << 15;
constexpr std::int64_t most_rounds = 7;

std::int64_t elements_in(const Module& module) {
  std::int64_t elements = 0;
  for (const Graph& graph : module.graphs) {
    for (const TensorRef& tensor : graph.tensors()) {
      // An empty tensor can still make long loops over its other axes.
      std::int64_t count = 1;
      for (const std::int64_t size : tensor->shape()) {
        count = std::min(count * std::clamp<std::int64_t>(size, 1, 1 << 30), std::int64_t{1} << 30);
      }
      elements += count;
    }
  }
  return elements;
}

template <class Work>
void must_not_refuse(std::string_view what, const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    throw Finding(fmt::format("{}: {}", what, error.what()));
  }
}

// One refusal should not hide what the next command would do.
template <class Work>
bool attempt(const Work& work) {
  try {
    work();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void describe(const Session& session) {
  const Step& step = session.stages().back().step;
  listing_of(step);
  if (step.program) {
    const Report report = report_of(session);
    report_html(report, fit_of(report, 64, 64, nullptr));
  }
}

void exercise_compiled(const Session& session, bool runs) {
  const Step& step = session.stages().front().step;
  attempt([&] { describe(session); });
  attempt([&] { return session.check(); });
  attempt([&] {
    for (const EmbeddedStream& embedded : streams_of(step.module)) {
      ethosu::disassemble(embedded.stream);
    }
    model_tables(recover_dataflow(step.module), {});
  });
  if (runs) {
    compare_files({"first", step}, {"second", step}, seeded_frames(step.module.main()));
  }
}

void check_export(const Session& session) {
  const Step& last = session.stages().back().step;
  if (!last.program) {
    const Bytes file = tosa::write(last.module);
    const std::string text = tosa::print_mlir(last.module, tosa::MlirForm::custom);
    must_not_refuse("our .tosa does not read back", [&] { tosa::read(file); });
    must_not_refuse("our MLIR does not read back", [&] { tosa::parse_mlir(text); });
    return;
  }
  for (const ProgramFault& found : session.check()) {
    if (found.fault.is_certain) {
      throw Finding("our stream fails its check: " + found.text);
    }
  }
}

}  // namespace

const std::vector<Options>& option_sets() {
  static const std::vector<Options> all{
      {.accelerator = "ethos-u55-128"},
      {.accelerator = "ethos-u55-32", .optimise = Options::Goal::size, .exact = true},
      {.accelerator = "ethos-u65-512", .memory_mode = "Dedicated_Sram", .arena_cache_size = 2048},
      {.accelerator = "ethos-u65-256", .memory_mode = "Sram_Only", .strip_float_io = true},
      {.target = Options::Target::tosa},
  };
  return all;
}

void exercise(Session session) {
  const Step source = session.stages().front().step;
  const std::int64_t elements = elements_in(source.module);
  if (elements > most_elements_to_compile) {
    return;
  }
  dot_text(source.module.main());
  const std::string text = text::print(source.module);
  must_not_refuse("our graph text does not read back", [&] { text::parse(text); });
  const bool is_small = elements <= most_elements_to_run;
  if (session.is_compiled_file()) {
    exercise_compiled(session, is_small);
    return;
  }
  const auto frames = is_small ? seeded_frames(source.module.main()) : std::vector<std::vector<ArrayRef>>();
  const bool runs = is_small && attempt([&] {
                      const auto simulator = make_simulator(source, UnknownOperators::stand_in);
                      for (const std::vector<ArrayRef>& frame : frames) {
                        simulator->run(frame, Keep::outputs, {});
                      }
                    });
  session.run_all();
  check_export(session);
  attempt([&] { return session.warnings(); });
  attempt([&] { describe(session); });
  if (runs) {
    if (const Verification found = verify(session.stages(), frames, {}, most_rounds); found.breach) {
      throw Finding("a pass broke its promise: " + found.breach->message);
    }
  }
}

}  // namespace npuscope::fuzz
