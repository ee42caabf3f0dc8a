#include "window/state/stepper.h"

#include <algorithm>

#include "analysis/first_change.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

bool shares_origin(const Operations& operations, const Operation& selected) {
  return std::ranges::any_of(operations, [&](const OperationRef& operation) {
    return std::ranges::find_first_of(operation->origins, selected.origins) != operation->origins.end();
  });
}

}  // namespace

bool is_idle(const Compilation& model, std::size_t step) {
  const Record& record = model.stages()[step].record;
  return model.diffs[step].empty() && record.outcome.empty() && record.rewrites.empty() && record.declined.empty();
}

void Stepper::set(const Settings& settings) {
  if (settings != settings_) {
    settings_ = settings;
    Q_EMIT settings_changed();
  }
}

bool Stepper::is_skipped(std::size_t step) const {
  const Compilation& model = *workspace_.compilation();
  return settings_.hides_idle_passes && step + 1 < model.stages().size() && is_idle(model, step);
}

void Stepper::forward() {
  // From inside a pass, the first step forward finishes it.
  std::size_t step = workspace_.step() + (workspace_.position().rewrite ? 0 : 1);
  while (is_skipped(step)) {
    ++step;
  }
  workspace_.go_to_step(step);
}

void Stepper::back() {
  std::size_t step = std::max<std::size_t>(workspace_.step(), 1) - 1;
  while (is_skipped(step)) {
    --step;
  }
  workspace_.go_to_step(step);
}

// A whole pass shows all its rewrites at once, and stepping in starts at its first.
void Stepper::next_rewrite() {
  const std::span<const Stage> stages = workspace_.compilation()->stages();
  const auto& [current, rewrite] = workspace_.position();
  std::size_t next = rewrite ? *rewrite + 1 : 0;
  for (std::size_t step = current; step < stages.size(); ++step, next = 0) {
    if (next < stages[step].record.rewrites.size()) {
      workspace_.go_to({step, next});
      return;
    }
  }
  forward();
}

void Stepper::previous_rewrite() {
  const std::span<const Stage> stages = workspace_.compilation()->stages();
  const auto [current, rewrite] = workspace_.position();
  for (std::size_t step = current; step > 0; --step) {
    const std::size_t count = step == current && rewrite ? *rewrite : stages[step].record.rewrites.size();
    if (count > 0) {
      workspace_.go_to({step, count - 1});
      return;
    }
  }
  workspace_.go_to_step(0);
}

void Stepper::next_change() {
  const std::vector<GraphDiff>& diffs = workspace_.compilation()->diffs;
  std::size_t step = std::min(workspace_.step() + 1, diffs.size() - 1);
  while (step + 1 < diffs.size() && diffs[step].empty()) {
    ++step;
  }
  workspace_.go_to_step(step);
}

std::optional<Position> Stepper::next_touch() const {
  const OperationRef& selected = workspace_.selection().operation;
  if (!settings_.breaks_on_selection || !selected) {
    return std::nullopt;
  }
  const std::span<const Stage> stages = workspace_.compilation()->stages();
  const auto& [current, rewrite] = workspace_.position();
  std::size_t next = rewrite ? *rewrite + 1 : 0;
  for (std::size_t step = current + (rewrite ? 0 : 1); step < stages.size(); ++step, next = 0) {
    const Record& record = stages[step].record;
    for (; next < record.rewrites.size(); ++next) {
      if (shares_origin(record.rewrites[next].removed, *selected)) {
        return Position{step, next};
      }
    }
    const auto is_about_it = [&](const Declined& declined) { return shares_origin({declined.operation}, *selected); };
    if (step > current && std::ranges::any_of(record.declined, is_about_it)) {
      return Position{step};
    }
  }
  return std::nullopt;
}

void Stepper::stop_at_touch_or_end(const std::optional<Position>& touch) {
  const std::span<const Stage> stages = workspace_.compilation()->stages();
  workspace_.go_to(touch.value_or(Position{stages.size() - 1}));
  if (touch) {
    Q_EMIT stopped(tr("Stopped: %1 touches the selected operator.").arg(to_qt(stages[touch->step].pass)));
  } else if (settings_.breaks_on_number) {
    Q_EMIT stopped(tr("Ran to the end: no number changed, on %1.").arg(workspace_.inputs().description));
  }
}

void Stepper::run() {
  const std::optional<Position> touch = next_touch();
  if (!settings_.breaks_on_number) {
    stop_at_touch_or_end(touch);
    return;
  }
  const std::size_t from = workspace_.step() - (workspace_.position().rewrite ? 1 : 0);
  const auto work = [this, touch, from, model = workspace_.compilation(),
                     inputs = workspace_.inputs()](const Progress& progress) {
    const std::span<const Stage> stages = model->stages().first(touch ? touch->step : model->stages().size());
    const auto change = first_number_change(stages, from, inputs.frames_for(model->graph(0)), progress);
    return [this, touch, model, change] {
      if (model != workspace_.compilation()) {
        return;
      }
      if (!change) {
        stop_at_touch_or_end(touch);
        return;
      }
      workspace_.go_to_step(change->stage);
      workspace_.select({change->operation, change->operation ? nullptr : change->tensor});
      Q_EMIT stopped(tr("Stopped: %1 changes %2, where %3.")
                         .arg(to_qt(model->stages()[change->stage].pass), to_qt(change->tensor->label()),
                              to_qt(change->difference.text())));
    };
  };
  workspace_.background().start(
      tr("Looking for a changed number"), work,
      [this](const QString& why) { Q_EMIT workspace_.failed(tr("The steps cannot be simulated."), why); }, [] {});
}

}  // namespace npuscope::window
