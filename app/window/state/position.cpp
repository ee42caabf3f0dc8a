#include "window/state/position.h"

#include "analysis/partial_pass.h"

namespace npuscope::window {

Scene scene_at(const CompilationRef& compilation, const Position& position) {
  const Stage& stage = compilation->stages()[position.step];
  if (!position.rewrite) {
    return {.before = {compilation, position.step == 0 ? nullptr : &compilation->graph(position.step - 1)},
            .after = {compilation, &compilation->graph(position.step)},
            .step = {compilation, &stage.step},
            .diff = compilation->diffs[position.step]};
  }
  const Module& start = compilation->stages()[position.step - 1].step.module;
  const auto before = std::make_shared<const Module>(after_rewrites(start, stage.record, *position.rewrite));
  const auto step = std::make_shared<const Step>(Step{after_rewrites(start, stage.record, *position.rewrite + 1)});
  return {.before = {before, &before->main()},
          .after = {step, &step->module.main()},
          .step = step,
          .diff = diff(before->main(), step->module.main())};
}

}  // namespace npuscope::window
