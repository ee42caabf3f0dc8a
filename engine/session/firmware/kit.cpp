#include "session/firmware/kit.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/streams.h"
#include "analysis/summary.h"
#include "analysis/verify.h"
#include "base/plugin_error.h"
#include "base/text.h"
#include "ethosu/payload.h"
#include "formats/raw/raw_network.h"
#include "operators/tfl/opaque.h"
#include "session/firmware/c_text.h"
#include "simulate/simulator.h"

namespace npuscope::firmware {
namespace {

constexpr std::int64_t cache_line_bytes = 32;
constexpr std::uint64_t frames_with_state = 3;

// The ending keeps a model called "string" or "ethosu" clear of the headers and symbols of those names.
std::string prefix_of(const std::string& name) {
  const std::string identifier = c_identifier(name);
  return identifier.ends_with("model") ? identifier : c_identifier(identifier + "_model");
}

// The place and the cause, without the full stop.
std::string_view first_line(const InputError& error) {
  const std::string_view message = error.what();
  const std::string_view line = message.substr(0, message.find('\n'));
  return line.substr(0, line.size() - (line.ends_with('.') ? 1 : 0));
}

void require_budgets(const Session& session, const Program& program, const Request& request) {
  const ProgramSummary summary = summarize(program, session.memory_system());
  const auto hold = [](std::string_view memory, std::int64_t needed, const std::optional<std::int64_t>& budget) {
    require<Unfit>(!budget || needed <= *budget,
                   "nothing was written: it needs {} bytes of {}, {} more than the budget", needed, memory,
                   needed - budget.value_or(0));
  };
  hold("SRAM", summary.sram_bytes, session.options().max_sram);
  hold("flash", summary.flash_bytes, request.max_flash);
}

// What the Ethos-U kernel and the driver ask beyond what check() holds a file to.
void add_stream(const EmbeddedStream& embedded, Kit& kit) {
  const Operation& operation = *embedded.operation;
  if (embedded.stream.separate_io_regions) {
    throw Unsupported("it has separate input and output regions, which TFLite Micro's kernel does not set up",
                      "Compile it without --separate-io-regions.");
  }
  const Bytes& options = operation.op.as<tfl::Opaque>()->custom_options;
  require<Unfit>(options == Bytes{1, 4, 1}, "its options are not 01 04 01, so TFLite Micro's kernel may refuse it");
  const Bytes& payload = operation.input(tfl::ethosu_stream_input)->constant->bytes;
  require<Unfit>((ethosu::unwrap_payload(payload).commands.data() - payload.data()) % 16 == 0,
                 "its commands do not start at a multiple of 16 bytes, so the driver refuses them");
  const std::string newer = "its payload is COP2, which older Ethos-U drivers refuse";
  if (text_of(payload).starts_with("COP2") && std::ranges::count(kit.warnings, newer) == 0) {
    kit.warnings.push_back(newer);
  }
  const TensorRef& fast = operation.input(tfl::ethosu_fast_scratch_input);
  if (fast != operation.input(tfl::ethosu_scratch_input) && raw::fast_bytes_used(embedded.stream) > 0) {
    kit.fast_bytes = std::max(kit.fast_bytes, round_up(fast->type.bytes(), 16));
  }
}

bool remembers(const Graph& graph) { return std::ranges::any_of(graph.tensors(), &Tensor::is_variable); }

std::vector<KnownAnswer> answers_of(const Step& step, const Frames& frames, const Progress& progress) {
  const std::unique_ptr<Simulator> simulator = make_simulator(step);
  std::vector<KnownAnswer> answers;
  answers.reserve(frames.size());
  for (const std::vector<ArrayRef>& frame : frames) {
    answers.push_back({frame, simulator->run(frame, Keep::outputs, progress).outputs});
  }
  return answers;
}

bool have_same_outputs(const std::vector<KnownAnswer>& first, const std::vector<KnownAnswer>& second) {
  return std::ranges::equal(first, second, [](const KnownAnswer& a, const KnownAnswer& b) {
    return std::ranges::equal(a.outputs, b.outputs, {}, &Array::bytes, &Array::bytes);
  });
}

bool ignores_inputs(const Step& step, Frames frames, const Kit& kit, const Progress& progress) {
  for (std::vector<ArrayRef>& frame : frames) {
    for (ArrayRef& input : frame) {
      input = share(Array::zeros(input->type, input->shape));
    }
  }
  try {
    return have_same_outputs(kit.answers, answers_of(step, frames, progress));
  } catch (const InputError&) {
    return false;  // Zeros make poor divisors.
  }
}

void hold_to_source(const Session& session, const Frames& frames, Kit& kit, const Progress& progress) {
  try {
    kit.equals_source = have_same_outputs(kit.answers, answers_of(session.stages().front().step, frames, progress));
  } catch (const Unsupported& error) {
    kit.warnings.push_back(
        fmt::format("the known answers were not checked, as the source cannot be simulated: {}", first_line(error)));
    return;
  }
  if (kit.equals_source) {
    return;
  }
  if (is_exact(session.stages()) || verify(session.stages(), frames, progress).breach) {
    throw Unfit("nothing was written, as the compiled model does not give its source's outputs",
                "`npuscope-cli verify` names the pass.");
  }
  kit.warnings.emplace_back("the known answers differ from the source's outputs, as far as its inexact rewrites allow");
}

void add_answers(const Session& session, const Request& request, Kit& kit, const Progress& progress) {
  const Step& step = session.stages().back().step;
  const Graph& graph = kit.program->module.main();
  Frames frames = request.frames;
  for (std::uint64_t i = 0; request.frames.empty() && i < (kit.has_state ? frames_with_state : 1); ++i) {
    frames.push_back(random_inputs(graph, request.seed + i));
  }
  try {
    kit.answers = answers_of(step, frames, progress);
  } catch (const PluginError&) {
    throw;
  } catch (const ExecutionFault& fault) {
    fail<Unfit>("nothing was written, as it faults when it is executed: {}", first_line(fault));
  } catch (const InputError& error) {
    kit.warnings.push_back(fmt::format(
        "there is no known-answer test, as the model cannot be simulated on its inputs: {}", first_line(error)));
    return;
  }
  if (!session.is_compiled_file()) {
    hold_to_source(session, frames, kit, progress);
  }
  if (ignores_inputs(step, frames, kit, progress)) {
    kit.warnings.emplace_back(
        "the known-answer test is weak, as inputs of zero give the same outputs. Give it real inputs");
  }
}

void add_warnings(const Session& session, Kit& kit) {
  for (const ResolverEntry& entry : kit.resolver) {
    if (entry.method.empty()) {
      kit.warnings.push_back(fmt::format("the firmware must supply the custom operator '{}'; see {}_micro.cpp",
                                         abbreviated(entry.custom_code), kit.prefix));
    } else if (!entry.is_available) {
      kit.warnings.push_back(
          fmt::format("TFLite Micro's resolver has no {}(), so the kit needs a version that adds it", entry.method));
    }
  }
  if (const std::vector<std::string>& uncounted = kit.arena.uncounted; !uncounted.empty()) {
    kit.warnings.push_back(fmt::format("the arena's size leaves out what custom kernels allocate: {}",
                                       abbreviated(fmt::format("{}", fmt::join(uncounted, ", ")), 200)));
  }
  const std::optional<std::int64_t>& budget = session.options().max_sram;
  if (budget && !session.memory_system().dedicated_sram() && kit.arena_bytes() > *budget) {
    kit.warnings.push_back(
        fmt::format("with the runtime's own use the arena has {} bytes, {} more than the budget. Leave it {} bytes",
                    kit.arena_bytes(), kit.arena_bytes() - *budget, kit.arena_bytes() - kit.arena.planned));
  }
}

}  // namespace

Kit kit_of(const Session& session, const Request& request, const Progress& progress) {
  const std::vector<ProgramFault> faults = session.check(progress);
  const Options& options = session.options();
  Kit kit{
      .prefix = prefix_of(request.name.empty() ? std::filesystem::path(session.name()).stem().string() : request.name),
      .program = session.stages().back().step.program,
      .accelerator = &session.accelerator(),
      .alignment = std::max(cache_line_bytes, options.cpu_tensor_alignment),
      .warnings = session.warnings()};
  if (!session.is_compiled_file() || !options.memory_mode.empty()) {
    kit.memory = session.memory_system();
  }
  at(session.name(), [&] {
    const Module& module = kit.program->module;
    if (!raw::caveats_of(module).empty()) {
      throw Unsupported("it is not a TFLite file, and the kit is for TFLite Micro", "Give its source instead.");
    }
    require_budgets(session, *kit.program, request);
    for (const EmbeddedStream& embedded : streams_of(module)) {
      at(embedded.operation->label(), [&] { add_stream(embedded, kit); });
    }
    for (const ProgramFault& found : faults) {
      require<Unfit>(!found.fault.is_certain, "nothing was written, as it fails its check: {}", found.text);
    }
    kit.arena = runtime_arena(module);
    kit.resolver = resolver_entries(module);
    kit.has_state = kit.arena.resource_variables > 0 || std::ranges::any_of(module.graphs, remembers);
    add_warnings(session, kit);
    add_answers(session, request, kit, progress);
  });
  return kit;
}

}  // namespace npuscope::firmware
