#include "window/panels/pass_list.h"

#include <QHeaderView>

#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

// Empty for a pass that did nothing.
QString effect_of(const Record& record, const GraphDiff& diff) {
  if (!record.outcome.empty()) {
    return to_qt(record.outcome);
  }
  QStringList words;
  for (const auto& [sign, ids] :
       {std::pair("+", &diff.added), std::pair("−", &diff.removed), std::pair("~", &diff.changed)}) {
    if (!ids->empty()) {
      words << sign + QString::number(ids->size());
    }
  }
  if (!record.rewrites.empty()) {
    const int steps = std::ranges::max(record.rewrites, {}, [](const Rewrite& rewrite) {
                        return rewrite.promise.steps;
                      }).promise.steps;
    words << (steps == 0 ? PassList::tr("exact") : PassList::tr("within %1").arg(steps));
  } else if (!record.declined.empty()) {
    words << PassList::tr("declined %1").arg(record.declined.size());
  }
  return words.join(' ');
}

}  // namespace

PassList::PassList(Workspace& workspace) : workspace_(workspace) {
  setObjectName("passes");
  setHeaderLabels({tr("Pass"), tr("Result")});
  setRootIsDecorated(false);
  setAllColumnsShowFocus(true);
  header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
  connect(&workspace, &Workspace::compilation_changed, this, &PassList::fill);
  connect(&workspace, &Workspace::verified, this, &PassList::fill);
  connect(&workspace, &Workspace::step_changed, this, &PassList::show_step);
  connect(this, &QTreeWidget::currentItemChanged, this,
          [this](QTreeWidgetItem* item) { workspace_.go_to_step(indexOfTopLevelItem(item)); });
}

void PassList::fill() {
  const QSignalBlocker quiet(this);
  clear();
  const Compilation& model = *workspace_.compilation();
  const std::optional<Verification>& verification = workspace_.verification();
  const auto add = [&](const std::string& pass, const std::string& summary, const QString& effect) {
    auto* item = new QTreeWidgetItem(this, {to_qt(pass), effect});
    item->setToolTip(0, plain_tooltip(to_qt(summary)));
    item->setToolTip(1, plain_tooltip(effect));
    return item;
  };
  for (std::size_t i = 0; i < model.stages().size(); ++i) {
    const Stage& stage = model.stages()[i];
    const QString effect = effect_of(stage.record, model.diffs[i]);
    QTreeWidgetItem* item = add(stage.pass, stage.summary, effect.isEmpty() ? tr("no change") : effect);
    if (verification && verification->breach && verification->breach->pass == stage.pass) {
      item->setText(1, tr("changes numbers"));
      item->setIcon(1, style()->standardIcon(QStyle::SP_MessageBoxCritical));
    } else if (effect.isEmpty()) {
      item->setForeground(0, palette().placeholderText());
      item->setForeground(1, palette().placeholderText());
    }
  }
  const Pipeline& pipeline = model.session.pipeline();
  for (std::size_t i = model.stages().size() - 1; i < pipeline.size(); ++i) {
    const bool has_failed = !model.failure.empty() && i == model.stages().size() - 1;
    add(pipeline[i].name, pipeline[i].summary, has_failed ? tr("failed") : tr("not run"))->setDisabled(true);
  }
  show_step();
}

void PassList::show_step() { setCurrentItem(topLevelItem(static_cast<int>(workspace_.step()))); }

}  // namespace npuscope::window
