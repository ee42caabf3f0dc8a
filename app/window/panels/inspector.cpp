#include "window/panels/inspector.h"

#include <fmt/format.h>

#include <QBoxLayout>
#include <QHeaderView>

#include "base/text.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr int most_opened_parts = 40;
constexpr int most_opened_channels = 4;

QTreeWidgetItem* add_item(QTreeWidgetItem* parent, const QString& name, const QString& value) {
  auto* item = new QTreeWidgetItem(parent, {name, value});
  item->setToolTip(0, plain_tooltip(name));
  item->setToolTip(1, plain_tooltip(value));
  return item;
}

void add_property(QTreeWidgetItem* parent, const Property& property) {
  QTreeWidgetItem* item = add_item(parent, to_qt(property.name), to_qt(property.value));
  for (const Property& part : property.parts) {
    add_property(item, part);
  }
  const bool is_by_channel = !property.parts.empty() && property.parts.front().name == "0";
  item->setExpanded(item->childCount() <= (is_by_channel ? most_opened_channels : most_opened_parts));
}

// The user's own operators, whose work this does.
QString sources_of(const Operation& operation, const Graph& imported) {
  QStringList labels;
  for (const OperationRef& source : imported.operations) {
    if (std::ranges::count(operation.origins, source->id) > 0) {
      labels << to_qt(source->label());
    }
  }
  return labels.empty() ? QString() : Inspector::tr("For %1").arg(labels.join(", "));
}

std::vector<Property> model_properties(const Compilation& model) {
  const Graph& graph = model.graph(0);
  const ethosu::MemorySystem& memory = model.session.memory_system();
  std::vector<Property> properties{
      {"Operators", std::to_string(graph.operations.size())},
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
    : workspace_(workspace), title_(plain_label("inspected")), remark_(plain_label("remark")) {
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
  column->addWidget(tree_, 1);
  for (const auto signal : {&Workspace::compilation_changed, &Workspace::step_changed, &Workspace::selection_changed}) {
    connect(&workspace, signal, this, &Inspector::fill);
  }
  connect(tree_, &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* item) {
    if (const auto link = links_.find(item); link != links_.end()) {
      // Later, since following the link deletes the item that Qt is still handling.
      QMetaObject::invokeMethod(
          this, [this, operation = link->second] { workspace_.reveal(operation); }, Qt::QueuedConnection);
    }
  });
}

void Inspector::fill() {
  const Compilation& model = *workspace_.compilation();
  const Selection& selection = workspace_.selection();
  links_.clear();
  tree_->clear();
  QString title = tr("The model");
  QString remark = tr("Select an operation or a command to inspect it.");
  const TimelineEntry* entry = selection.command ? &model.timeline.entries[*selection.command] : nullptr;
  if (entry != nullptr && entry->job) {
    title = to_qt(entry->title);
    remark = entry->operation ? sources_of(*entry->operation, model.graph(0)) : QString();
    add(command_properties(*entry));
    if (entry->operation) {
      add_relatives(tr("Came from"), Relatives{model.stages().size() - 1, {entry->operation}});
    }
  } else if (const OperationRef& operation = selection.operation) {
    title = QString("#%1 ").arg(operation->id) + to_qt(printable(operation->op.title()));
    const std::optional<Refusal>& refusal = operation->stays_on_cpu;
    remark = refusal ? to_qt(fmt::format("On the CPU: {} [{}]. {}", refusal->reason, refusal->rule, refusal->remedy))
                     : to_qt(operation->note);
    add_relatives(tr("Came from"), came_from(model.stages(), *operation));
    add_relatives(tr("Became"), became(model.stages(), *operation));
    add(operation_properties(*operation));
  } else if (selection.tensor) {
    title = tr("Tensor #%1").arg(selection.tensor->id);
    remark.clear();
    add({tensor_property("Type", *selection.tensor)});
  } else {
    add(model_properties(model));
  }
  title_->setText(title);
  remark_->setText(remark);
  remark_->setVisible(!remark.isEmpty());
  tree_->resizeColumnToContents(0);
  tree_->setColumnWidth(0, std::min(tree_->columnWidth(0), tree_->width() / 2));
}

void Inspector::add(const std::vector<Property>& properties) {
  for (const Property& property : properties) {
    add_property(tree_->invisibleRootItem(), property);
  }
}

void Inspector::add_relatives(const QString& title, const std::optional<Relatives>& relatives) {
  if (!relatives) {
    return;
  }
  const QString pass = to_qt(workspace_.compilation()->stages()[relatives->stage].pass);
  QTreeWidgetItem* group =
      add_item(tree_->invisibleRootItem(), title,
               relatives->promise.is_exact() ? tr("in %1").arg(pass)
                                             : tr("in %1, within %2").arg(pass).arg(relatives->promise.steps));
  QFont underlined = font();
  underlined.setUnderline(true);
  for (const OperationRef& operation : relatives->operations) {
    QTreeWidgetItem* item = add_item(group, QString("#%1").arg(operation->id), to_qt(printable(operation->op.title())));
    item->setForeground(1, palette().link());
    item->setFont(1, underlined);
    links_[item] = operation;
  }
  group->setExpanded(group->childCount() <= most_opened_channels);
}

}  // namespace npuscope::window
