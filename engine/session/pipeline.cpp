#include "session/pipeline.h"

#include <array>
#include <initializer_list>
#include <utility>

#include "passes/passes.h"
#include "session/pass_switches.h"
#include "session/plugins/added_passes.h"
#include "session/session.h"

namespace npuscope {
namespace backend {

#define PASS(section, name)
#define BACK_END(name) Pass name();
#include "passes/passes.def"

}  // namespace backend

namespace {

using plugins::Part;

enum class Section : std::uint8_t {
  before_placement,
  lowering,
  after_lowering,
  before_legalisation,
  legalisation,
  after_legalisation,
};

constexpr auto listed = std::to_array<std::pair<Section, Pass (*)()>>({
#define PASS(section, name) {Section::section, passes::name},
#define BACK_END(name) {Section::after_lowering, backend::name},
#include "passes/passes.def"
});

Pipeline passes_in(Section wanted) {
  Pipeline found;
  for (const auto& [section, make] : listed) {
    if (section == wanted) {
      found.push_back(make());
    }
  }
  return found;
}

Pipeline joined(std::initializer_list<Pipeline> parts) {
  Pipeline pipeline;
  for (const Pipeline& part : parts) {
    pipeline.insert(pipeline.end(), part.begin(), part.end());
  }
  return pipeline;
}

}  // namespace

Pipeline ethosu_pipeline(const Options& options) {
  PassSwitches enabled(options);
  const plugins::AddedPasses with_added(options);
  const Pipeline lowerings = enabled(with_added(Part::lowering, passes_in(Section::lowering), "place"));
  Pipeline pipeline = joined({
      enabled(with_added(Part::before_placement, passes_in(Section::before_placement), import_stage)),
      enabled({passes::place(lowerings)}),
      lowerings,
      enabled(with_added(Part::after_lowering, passes_in(Section::after_lowering))),
  });
  enabled.require_all_known();
  return pipeline;
}

Pipeline tosa_pipeline(const Options& options) {
  PassSwitches enabled(options);
  const plugins::AddedPasses with_added(options);
  const Pipeline legalisations = enabled(with_added(Part::tosa, passes_in(Section::legalisation)));
  Pipeline pipeline = joined({
      enabled(with_added(Part::tosa, passes_in(Section::before_legalisation), import_stage)),
      legalisations,
      enabled(with_added(Part::tosa, passes_in(Section::after_legalisation))),
      enabled({passes::check_tosa(legalisations)}),
  });
  enabled.require_all_known();
  return pipeline;
}

Pipeline pipeline_for(const Options& options) {
  return options.target == Options::Target::tosa ? tosa_pipeline(options) : ethosu_pipeline(options);
}

}  // namespace npuscope
