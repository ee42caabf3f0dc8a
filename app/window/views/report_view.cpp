#include "window/views/report_view.h"

#include <fmt/format.h>

#include "base/text.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

QString cell_of(const Compilation& model, int row, int column) {
  const LayerCost& layer = model.layers[row];
  const auto cycles = static_cast<double>(layer.cycles);
  switch (column) {
    case 0: {
      const bool is_named = layer.source && !layer.source->outputs.empty() && !layer.source->output()->name.empty();
      return to_qt(layer.title + (is_named ? " " + layer.source->output()->label() : ""));
    }
    case 1: return to_qt(name_of(layer.limit));
    case 2: return QString::number(layer.commands);
    case 3: return QString::number(layer.cycles);
    case 4: return QString::number(1e3 * cycles / model.timeline.core_clock, 'f', 3);
    default:
      return QString::number(100 * cycles / std::max(1.0, static_cast<double>(model.timeline.cycles)), 'f', 1) + "%";
  }
}

QStringList findings_of(const Compilation& model) {
  QStringList lines;
  if (model.placement) {
    for (const Finding& finding : model.placement->findings) {
      lines << "• " + to_qt(finding.text());
    }
  } else {
    for (const OperationRef& operation : model.summary->cpu_operations) {
      lines << "• " + to_qt(operation->label());
    }
  }
  return lines;
}

}  // namespace

ReportView::ReportView(Workspace& workspace) : View("report", workspace), needs_(plain_label("needs")) {
  findings_->setObjectName("findings");
  findings_->setReadOnly(true);
  content().addWidget(needs_);
  content().addWidget(findings_, 1);
  content().addWidget(layers_, 2);
  layers_->on_row_chosen([this](int row) { this->workspace().select({compilation().layers[row].source}); });
}

QString ReportView::load() {
  const Compilation& model = compilation();
  if (!model.summary) {
    return why_unfinished();
  }
  const ProgramSummary& summary = *model.summary;
  const ethosu::MemorySystem& memory = model.session.memory_system();
  const QStringList findings = findings_of(model);
  needs_->setText(to_qt(fmt::format(
      "For {}, {}, {}: {:.3f} ms on the NPU, {} of SRAM, and {} of flash for the NPU's constants and commands. "
      "Times are estimates that were never checked on hardware.\n{}",
      model.session.accelerator().name, printable(memory.system_config), printable(memory.memory_mode),
      summary.milliseconds, size_text(summary.sram_bytes), size_text(summary.flash_bytes),
      findings.empty() ? "Every operator runs on the NPU." : "These stay on the CPU, and their time is not counted:")));
  findings_->setPlainText(findings.join('\n'));
  findings_->setVisible(!findings.empty());
  const QStringList titles{
      model.session.is_compiled_file() ? tr("Kind of command, dearest first") : tr("Layer, dearest first"),
      tr("Limited by"),
      tr("Kernels"),
      tr("Cycles"),
      tr("ms"),
      tr("Share")};
  layers_->set_content(
      {.rows = static_cast<int>(model.layers.size()),
       .columns = static_cast<int>(titles.size()),
       .cell = [shown = shared_compilation()](int row, int column) { return cell_of(*shown, row, column); },
       .column_title = [titles](int column) { return titles[column]; },
       .text_columns = 2});
  layers_->fit_as_list();
  layers_->setVisible(!model.layers.empty());
  return {};
}

void ReportView::follow() {
  const OperationRef& selected = workspace().selection().operation;
  if (compilation().session.is_compiled_file()) {
    return;
  }
  const std::vector<LayerCost>& layers = compilation().layers;
  const auto found = std::ranges::find_if(layers, [&](const LayerCost& layer) {
    return selected && layer.source && std::ranges::count(selected->origins, layer.source->id) > 0;
  });
  layers_->show_row(found == layers.end() ? -1 : static_cast<int>(found - layers.begin()));
}

}  // namespace npuscope::window
