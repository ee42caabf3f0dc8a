#include "window/panels/inspector.h"

#include <fmt/format.h>

#include <QBoxLayout>
#include <QHeaderView>

#include "analysis/decisions.h"
#include "analysis/lineage.h"
#include "analysis/provenance.h"
#include "base/text.h"
#include "window/panels/weight_histogram.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr int most_opened_parts = 40;
constexpr int most_opened_channels = 4;
constexpr std::size_t most_eager_parts = 64;
constexpr std::size_t most_links = 200;

QString reading_constants() { return Inspector::tr("Reading constants"); }

QTreeWidgetItem* add_item(QTreeWidgetItem* parent, const QString& name, const QString& value) {
  auto* item = new QTreeWidgetItem(parent, {name, value});
  item->setToolTip(0, plain_tooltip(name));
  item->setToolTip(1, plain_tooltip(value));
  return item;
}

// The user's own operators, whose work this does. Those of a compiled file are known only once its source is given.
Operations sources_of(const Operation& operation, const Compilation& model) {
  if (model.flow) {
    return model.labels.empty() ? Operations() : model.labels.at(operation.id).operations;
  }
  return Sources(model.graph(0)).of(operation);
}

QString purpose_of(const Operation& operation, const Compilation& model) {
  QStringList labels;
  for (const OperationRef& source : sources_of(operation, model)) {
    labels << to_qt(source->label());
  }
  return labels.empty() ? QString() : Inspector::tr("For %1").arg(labels.join(", "));
}

// Null unless it is a layer of a compiled file, and runs on the NPU.
const Layer* layer_of(const Operation& operation, const Compilation& model) {
  return model.flow && operation.op.as<RecoveredOperator>() != nullptr ? &model.flow->layers.at(operation.id) : nullptr;
}

std::vector<Property> model_properties(const Compilation& model) {
  const Graph& graph = model.graph(0);
  const ethosu::MemorySystem& memory = model.session.memory_system();
  std::vector<Property> properties{
      {model.flow ? "Layers" : "Operators", std::to_string(graph.operations.size())},
      {"Target",
       std::string(model.session.accelerator().name),
       {{"system", printable(memory.system_config)}, {"memory", printable(memory.memory_mode)}}}};
  for (const TensorRef& input : graph.inputs) {
    properties.push_back(tensor_property("Input", *input));
  }
  for (const TensorRef& output : graph.outputs) {
    properties.push_back(tensor_property("Output", *output));
  }
  return properties;
}

}  // namespace

Inspector::Inspector(Workspace& workspace)
    : workspace_(workspace),
      title_(plain_label("inspected")),
      remark_(plain_label("remark")),
      decisions_(plain_label("decisions")),
      histogram_(new WeightHistogram) {
  QFont bold = font();
  bold.setBold(true);
  title_->setFont(bold);
  tree_->setObjectName("properties");
  tree_->setHeaderLabels({tr("Property"), tr("Value")});
  tree_->setIndentation(12);
  tree_->setUniformRowHeights(true);
  tree_->setTextElideMode(Qt::ElideMiddle);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(4, 4, 4, 0);
  column->addWidget(title_);
  column->addWidget(remark_);
  column->addWidget(decisions_);
  decisions_->hide();
  column->addWidget(tree_, 1);
  column->addWidget(constants_);
  column->addWidget(histogram_);
  constants_->setObjectName("histogram_of");
  constants_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  show_histograms({});
  connect(constants_, &QComboBox::activated, this,
          [this](int index) { histogram_->show_histogram(histograms_[index]); });
  connect(&workspace, &Workspace::compilation_changed, this, &Inspector::fill);
  for (const auto signal : {&Workspace::step_changed, &Workspace::selection_changed}) {
    connect(&workspace, signal, this, [this] {
      if (shown_ != workspace_.selection()) {
        fill();
      } else {
        show_decisions(shown_.operation);
      }
    });
  }
  connect(tree_, &QTreeWidget::itemExpanded, this, [this](QTreeWidgetItem* item) {
    if (const auto parts = unopened_.extract(item)) {
      QList<QTreeWidgetItem*> rows;
      for (const Property& part : parts.mapped()) {
        rows << add_item(nullptr, to_qt(part.name), to_qt(part.value));
      }
      item->addChildren(rows);
    }
  });
  const auto follow_link = [this](const QTreeWidgetItem* item) {
    if (const auto link = links_.find(item); link != links_.end()) {
      // Later, since following the link deletes the item that Qt is still handling.
      QMetaObject::invokeMethod(
          this, [this, operation = link->second] { workspace_.reveal(operation); }, Qt::QueuedConnection);
    }
  };
  connect(tree_, &QTreeWidget::itemClicked, this, follow_link);
  connect(tree_, &QTreeWidget::itemActivated, this, follow_link);
}

void Inspector::fill() {
  const Compilation& model = *workspace_.compilation();
  shown_ = workspace_.selection();
  workspace_.background().abandon(reading_constants());
  links_.clear();
  unopened_.clear();
  tree_->clear();
  show_histograms({});
  if (shown_.command && model.timeline.entries[*shown_.command].job) {
    show_command(model.timeline.entries[*shown_.command]);
  } else if (shown_.operation) {
    show_operation(shown_.operation);
  } else if (shown_.tensor) {
    show_heading(tr("Tensor #%1").arg(shown_.tensor->id), {});
    add({tensor_property("Type", *shown_.tensor)});
  } else {
    show_heading(tr("The model"), tr("Select an operation or a command to inspect it."));
    add(model_properties(model));
  }
  show_decisions(shown_.operation);
  fit_names();
}

// A pass of the back end shows its own. Any other step shows the schedule's, which matter most.
void Inspector::show_decisions(const OperationRef& operation) {
  const std::span<const Stage> stages = workspace_.compilation()->stages();
  const OperationRef planned =
      operation && stages.back().step.plan ? counterpart(stages.back().step.module.main(), *operation) : nullptr;
  const std::size_t schedule = std::ranges::find(stages, "schedule", &Stage::pass) - stages.begin();
  QStringList lines;
  for (const std::size_t stage : {workspace_.step(), schedule}) {
    if (planned && stage < stages.size() && lines.empty()) {
      for (const Decision& decision : decisions_of(stages, stage, planned.get())) {
        lines << (lines.empty() ? tr("After %1, #%2 ").arg(to_qt(stages[stage].pass)).arg(planned->id) : tr("It ")) +
                     to_qt(decision.text) + ".";
      }
    }
  }
  decisions_->setText(lines.join(' '));
  decisions_->setVisible(!lines.empty());
}

void Inspector::fit_names() {
  tree_->resizeColumnToContents(0);
  tree_->setColumnWidth(0, std::min(tree_->columnWidth(0), std::max(width(), 280) * 2 / 5));
}

void Inspector::show_heading(const QString& title, const QString& remark) {
  title_->setText(title);
  remark_->setText(remark);
  remark_->setVisible(!remark.isEmpty());
}

void Inspector::show_command(const TimelineEntry& entry) {
  show_heading(to_qt(entry.title),
               entry.operation ? purpose_of(*entry.operation, *workspace_.compilation()) : QString());
  if (entry.operation) {
    add_link(tree_->invisibleRootItem(), tr("Part of"), entry.operation);
  }
  add(command_properties(entry));
}

void Inspector::show_operation(const OperationRef& operation) {
  const Compilation& model = *workspace_.compilation();
  const std::span<const Stage> stages = model.stages();
  const std::optional<Refusal>& own = operation->stays_on_cpu;
  const Refusal* refusal = own ? &*own : nullptr;
  if (!model.flow) {  // The ids of a recovered graph are its own.
    refusal = refusal_of(stages, *operation);
  }
  QString remark = model.flow ? purpose_of(*operation, model) : to_qt(operation->note);
  if (refusal != nullptr) {
    remark = to_qt(fmt::format("On the CPU: {} [{}]. {}", refusal->reason, refusal->rule, refusal->remedy));
  }
  show_heading(QString("#%1 ").arg(operation->id) + to_qt(printable(operation->op.title())), remark);
  add_sources(*operation);
  add_relatives(tr("Came from"), ancestors(stages, *operation));
  add_relatives(tr("Became"), descendants(stages, *operation));
  add(operation_properties(*operation));
  if (const Layer* layer = layer_of(*operation, model)) {
    add(layer_properties(*model.flow, *layer));
  }
  read_constants(operation);
}

void Inspector::read_constants(const OperationRef& operation) {
  const CompilationRef& model = workspace_.compilation();
  const Layer* layer = layer_of(*operation, *model);
  if (layer == nullptr && !has_large_constant(*operation)) {
    return;
  }
  const auto work = [this, model, operation, layer](const Progress&) {
    const auto constants =
        std::make_shared<DecodedConstants>(layer != nullptr ? decoded_constants(*model->flow, *layer)
                                                            : DecodedConstants{{}, constant_histograms(*operation)});
    return [this, constants] {
      // Above the registers, which are many.
      int row = std::max(tree_->topLevelItemCount() - 1, 0);
      for (const Property& property : constants->properties) {
        add_property(tree_->invisibleRootItem(), property);
        const bool is_open = tree_->topLevelItem(tree_->topLevelItemCount() - 1)->isExpanded();
        tree_->insertTopLevelItem(row, tree_->takeTopLevelItem(tree_->topLevelItemCount() - 1));
        tree_->topLevelItem(row++)->setExpanded(is_open);
      }
      show_histograms(std::move(constants->histograms));
    };
  };
  workspace_.background().start(reading_constants(), work, [this](const QString& why) {
    add_item(tree_->invisibleRootItem(), tr("Constants"), tr("not read: %1").arg(why));
  });
}

void Inspector::show_histograms(std::vector<ConstantHistogram> histograms) {
  histograms_ = std::move(histograms);
  constants_->clear();
  for (const ConstantHistogram& histogram : histograms_) {
    constants_->addItem(to_qt(histogram.name));
  }
  constants_->setVisible(!histograms_.empty());
  histogram_->setVisible(!histograms_.empty());
  histogram_->show_histogram(histograms_.empty() ? ConstantHistogram() : histograms_.front());
}

void Inspector::add(const std::vector<Property>& properties) {
  for (const Property& property : properties) {
    add_property(tree_->invisibleRootItem(), property);
  }
}

void Inspector::add_property(QTreeWidgetItem* parent, const Property& property) {
  QTreeWidgetItem* item = add_item(parent, to_qt(property.name), to_qt(property.value));
  const bool is_by_channel = !property.parts.empty() && property.parts.front().name == "0";
  if (is_by_channel && property.parts.size() > most_eager_parts) {
    item->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
    unopened_[item] = property.parts;
    return;
  }
  for (const Property& part : property.parts) {
    add_property(item, part);
  }
  if (item->childCount() > 0) {
    item->setExpanded(item->childCount() <= (is_by_channel ? most_opened_channels : most_opened_parts));
  }
}

void Inspector::add_link(QTreeWidgetItem* parent, const QString& name, const OperationRef& operation) {
  QTreeWidgetItem* item = add_item(parent, name, to_qt(printable(operation->op.title())));
  item->setToolTip(1, plain_tooltip(tr("Go to %1").arg(to_qt(operation->label()))));
  QFont underlined = font();
  underlined.setUnderline(true);
  item->setFont(1, underlined);
  links_[item] = operation;
}

void Inspector::add_sources(const Operation& operation) {
  const Compilation& model = *workspace_.compilation();
  for (const OperationRef& source : sources_of(operation, model)) {
    if (model.flow) {
      add_item(tree_->invisibleRootItem(), tr("Source #%1").arg(source->id), to_qt(printable(source->op.title())));
    } else if (source.get() != &operation) {
      add_link(tree_->invisibleRootItem(), tr("Source #%1").arg(source->id), source);
    }
  }
}

void Inspector::add_relatives(const QString& title, const std::vector<Relatives>& line) {
  for (const Relatives& relatives : line) {
    QString where = tr("in %1").arg(to_qt(workspace_.compilation()->stages()[relatives.stage].pass));
    if (relatives.operations.empty()) {
      where = tr("nothing, %1").arg(where);
    } else if (!relatives.promise.is_exact()) {
      where += tr(", within %1").arg(to_qt(count_of(relatives.promise.steps, "step")));
    }
    QTreeWidgetItem* group = add_item(tree_->invisibleRootItem(), title, where);
    const std::size_t count = relatives.operations.size();
    for (const OperationRef& operation : std::span(relatives.operations).last(std::min(count, most_links))) {
      add_link(group, QString("#%1").arg(operation->id), operation);
    }
    if (count > most_links) {
      add_item(group, "…", tr("and %1 before these").arg(count - most_links));
    }
    group->setExpanded(group->childCount() <= most_opened_channels);
  }
}

}  // namespace npuscope::window
