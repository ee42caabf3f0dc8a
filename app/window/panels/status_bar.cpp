#include "window/panels/status_bar.h"

#include <fmt/format.h>

#include <QStyle>

#include "base/text.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

QString verdict_of(const std::optional<Verification>& verification) {
  if (!verification) {
    return StatusBar::tr("not verified");
  }
  if (verification->breach) {
    return StatusBar::tr("verification failed in %1").arg(to_qt(verification->breach->pass));
  }
  if (!verification->not_checked.empty()) {
    return StatusBar::tr("partly verified");
  }
  return verification->exact ? StatusBar::tr("verified bit-exact") : StatusBar::tr("verified within the stated bounds");
}

// " (−12%)", or nothing if the two are equal.
std::string change_text(double before, double after) {
  if (before == after || before == 0) {
    return "";
  }
  const double percent = 100 * std::abs(after - before) / before;
  return fmt::format(" ({}{:.{}f}%)", after > before ? "+" : "−", percent, percent < 10 ? 1 : 0);
}

std::string budget_text(std::int64_t needed, std::optional<std::int64_t> budget) {
  if (!budget) {
    return "";
  }
  return needed > *budget ? ", OVER budget by " + size_text(needed - *budget) : ", within budget";
}

QStringList figures_of(const Compilation& model, const ProgramSummary& earlier) {
  const ProgramSummary& summary = *model.summary;
  const std::string against = budget_text(summary.sram_bytes, model.session.options().max_sram);
  QStringList parts{
      to_qt(fmt::format("{:.3g} ms estimated{}{}", summary.milliseconds,
                        change_text(earlier.milliseconds, summary.milliseconds),
                        summary.cpu_operations.empty() ? "" : ", without the CPU's part")),
      to_qt("SRAM " + size_text(summary.sram_bytes) + change_text(earlier.sram_bytes, summary.sram_bytes) + against),
      to_qt("flash " + size_text(summary.flash_bytes) + change_text(earlier.flash_bytes, summary.flash_bytes))};
  if (const std::optional<Placement>& placement = model.placement) {
    parts << StatusBar::tr("%1 of %2 operators on the NPU")
                 .arg(placement->npu_operators)
                 .arg(placement->npu_operators + placement->cpu_operators);
  } else {
    parts << to_qt(count_of(summary.kernels, "NPU kernel"))
          << to_qt(count_of(std::ssize(summary.cpu_operations), "CPU operator"));
  }
  return parts;
}

}  // namespace

StatusBar::StatusBar(Workspace& workspace) : workspace_(workspace), figures_(plain_label("figures")) {
  figures_->setWordWrap(false);
  activity_->setTextFormat(Qt::PlainText);
  addPermanentWidget(figures_, 1);
  addPermanentWidget(activity_);
  addPermanentWidget(progress_);
  addPermanentWidget(cancel_);
  addPermanentWidget(warnings_);
  progress_->setFixedWidth(120);
  progress_->setTextVisible(false);
  cancel_->setObjectName("cancel");
  cancel_->setText(tr("Cancel"));
  warnings_->setIcon(style()->standardIcon(QStyle::SP_MessageBoxWarning));
  warnings_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  warnings_->setAutoRaise(true);
  warnings_->hide();
  // So that the window does not jump as the buttons come and go.
  setFixedHeight(std::max(warnings_->sizeHint().height(), progress_->sizeHint().height()) + 6);

  Background& background = workspace.background();
  figures_->setToolTip(tr("Percentages are changes from the compilation before this one."));
  connect(&workspace, &Workspace::opened, this, [this] { current_.reset(); });
  connect(&workspace, &Workspace::compilation_changed, this, [this] {
    earlier_ = std::exchange(current_, workspace_.compilation()->summary);
    show_figures();
  });
  connect(&workspace, &Workspace::verified, this, &StatusBar::show_figures);
  connect(&background, &Background::activities_changed, this, &StatusBar::show_activities);
  connect(&background, &Background::progressed, this, [this](int percent) {
    progress_->setMaximum(100);
    progress_->setValue(percent);
  });
  connect(cancel_, &QToolButton::clicked, &background, &Background::cancel_all);
  connect(warnings_, &QToolButton::clicked, this, &StatusBar::warnings_wanted);
  show_activities();
}

void StatusBar::show_figures() {
  const Compilation& model = *workspace_.compilation();
  QStringList parts =
      model.summary ? figures_of(model, earlier_.value_or(*model.summary)) : QStringList(tr("Not compiled"));
  if (!model.session.is_compiled_file()) {
    parts << verdict_of(workspace_.verification());
  }
  figures_->setText(" " + parts.join("  ·  "));
  warnings_->setText(to_qt(count_of(std::ssize(model.warnings), "warning")));
  warnings_->setVisible(!model.warnings.empty());
}

void StatusBar::show_activities() {
  const QStringList activities = workspace_.background().activities();
  activity_->setText(activities.join(", ") + "…");
  progress_->setRange(0, 0);
  for (QWidget* widget : std::initializer_list<QWidget*>{activity_, progress_, cancel_}) {
    widget->setVisible(!activities.empty());
  }
}

}  // namespace npuscope::window
