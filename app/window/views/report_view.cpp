#include "window/views/report_view.h"

#include <QEvent>
#include <QSplitter>
#include <algorithm>

#include "analysis/parse_size.h"
#include "analysis/report_html.h"
#include "session/reporting.h"
#include "window/widgets/buttons.h"
#include "window/widgets/colours.h"
#include "window/widgets/file_dialogs.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

using Tone = Note::Tone;

QColor tint_of(Tone tone, const QColor& paper) {
  const QColor alarm = tone == Tone::bad ? colours::vermilion : colours::orange;
  const QColor colour = tone == Tone::good ? colours::green : alarm;
  return colours::tinted(paper, colour, tone == Tone::plain ? 0 : 0.25F);
}

void show_note(QLabel& label, const Note& note) {
  label.setText(to_qt(note.text));
  QPalette tinted;
  tinted.setColor(QPalette::Window, tint_of(note.tone, label.parentWidget()->palette().window().color()));
  label.setPalette(tinted);
  label.setAutoFillBackground(note.tone != Tone::plain);
}

QString budget_text(std::optional<std::int64_t> bytes) {
  if (!bytes) {
    return {};
  }
  return *bytes > 0 && *bytes % 1024 == 0 ? QString("%1 KiB").arg(*bytes / 1024) : QString::number(*bytes);
}

std::optional<std::int64_t> size_in(const QLineEdit& field) { return parse_size(field.text().toStdString()); }

bool is_unreadable(const QLineEdit& field) { return !field.text().trimmed().isEmpty() && !size_in(field); }

}  // namespace

ReportView::ReportView(Workspace& workspace)
    : ProgramView("report", workspace),
      target_(plain_label("report_target")),
      needs_(plain_label("needs")),
      verdict_(plain_label("fit_verdict")) {
  QFont bold = font();
  bold.setBold(true);
  verdict_->setFont(bold);
  verdict_->setMargin(2);
  target_->setMargin(2);
  needs_->setMargin(2);
  findings_->setObjectName("findings");
  findings_->setOpenLinks(false);
  sram_->setObjectName("sram_budget");
  sram_->setToolTip(tr("The model is scheduled to fit this, as with --max-sram, and is not exported past it"));
  flash_->setObjectName("flash_budget");

  auto* row = new QHBoxLayout;
  for (const auto& [field, title, example] : {std::tuple(sram_, tr("SRAM budget"), tr("such as 384 KiB")),
                                              std::tuple(flash_, tr("Flash"), tr("such as 2 MiB"))}) {
    field->setPlaceholderText(example);
    field->setMaximumWidth(fontMetrics().horizontalAdvance(example) + 24);
    connect(field, &QLineEdit::editingFinished, this, &ReportView::read_budget);
    row->addWidget(new QLabel(title));
    row->addWidget(field);
  }
  row->addStretch();
  add_button(*row, "export_report", tr("Export HTML…"),
             tr("One file, with the timeline and the memory, to attach to a bug report"), [this] { export_html(); });
  content().addWidget(target_);
  content().addWidget(needs_);
  content().addLayout(row);
  content().addWidget(verdict_);
  auto* halves = new QSplitter(Qt::Vertical);
  halves->addWidget(findings_);
  halves->addWidget(layers_);
  halves->setSizes({1150, 850});
  content().addWidget(halves, 1);

  connect(findings_, &QTextBrowser::anchorClicked, this, &ReportView::follow_link);
  connect(&workspace, &Workspace::verified, this, &ReportView::write_text);
  layers_->on_row_chosen([this](int chosen) {
    const LayerRow& layer = report_->layers[chosen];
    const bool has_source = !compilation().flow && layer.cost && layer.cost->source;
    this->workspace().select({has_source ? layer.cost->source : map()->timeline.entries[layer.command].operation});
  });
}

QString ReportView::present() {
  report_ = nullptr;
  is_preparing_ = false;
  ways_down_ = nullptr;
  has_asked_for_ways_ = false;
  baseline_ = nullptr;
  baseline_map_ = nullptr;
  change_.reset();
  return {};
}

void ReportView::prepare() {
  is_preparing_ = true;
  show_message(tr("Checking the commands…"));
  const auto work = [this, model = shared_compilation(), shown = map()](const Progress& progress) {
    return [this, result = std::make_shared<const Report>(report_of(model->session, shown, model->labels, progress))] {
      report_ = result;
      show_layers();
      show_message({});
      update_view();
    };
  };
  compute(
      tr("Preparing the report"), work,
      [this](const QString& why) { show_message(tr("There is no report.\n\n%1").arg(why)); },
      [this] {
        is_preparing_ = false;
        show_message(tr("Cancelled. Come back to this tab to try again."));
      });
}

void ReportView::show_layers() {
  layers_->set_content({.rows = static_cast<int>(report_->layers.size()),
                        .columns = static_cast<int>(layer_columns.size()),
                        .cell = [shown = report_](int row, int column) { return to_qt(shown->cell(row, column)); },
                        .column_title = [](int column) { return to_qt(layer_columns.at(column)); },
                        .text_columns = 2});
  layers_->fit_as_list();
}

void ReportView::update_view() {
  if (!report_) {
    if (!is_preparing_) {
      prepare();
    }
    return;
  }
  if (const Budget& budget = workspace().budget(); budget != shown_budget_) {
    shown_budget_ = budget;
    sram_->setText(budget_text(budget.sram));
    flash_->setText(budget_text(budget.flash));
  }
  follow_baseline();
  if (!has_asked_for_ways_ && fit().lacks_sram) {
    look_for_ways_down();
  }
  write_text();
  const std::vector<std::size_t> entries = selected_entries();
  const auto names_selection = [&](const LayerRow& layer) {
    return std::ranges::any_of(entries, [&](std::size_t entry) { return map()->roles[entry].name == layer.name; });
  };
  // An operator may have a part in several rows, and the one that the user clicked stays.
  const std::vector<LayerRow>& layers = report_->layers;
  if (const int row = layers_->currentIndex().row();
      row < 0 || !layers_->selectionModel()->hasSelection() || !names_selection(layers[row])) {
    const auto found = std::ranges::find_if(layers, names_selection);
    layers_->show_row(found == layers.end() ? -1 : static_cast<int>(found - layers.begin()));
  }
}

void ReportView::follow_baseline() {
  if (baseline_ == workspace().baseline()) {
    return;
  }
  baseline_ = workspace().baseline();
  baseline_map_ = nullptr;
  change_.reset();
  const QString activity = tr("Comparing with the baseline");
  workspace().background().abandon(activity);
  if (!baseline_) {
    return;
  }
  const auto work = [this, other = baseline_, own = report_](const Progress& progress) {
    const Report before = report_of(other->session, nullptr, other->labels, progress);
    return [this, before_map = before.subject.map, change = change_against(*own, before, progress)] {
      baseline_map_ = before_map;
      change_ = change;
      write_text();
    };
  };
  compute(
      activity, work,
      [this](const QString& why) {
        change_ = {"Against the baseline", {{why.toStdString(), Tone::warning}}};
        write_text();
      },
      [this] { baseline_ = nullptr; });
}

void ReportView::look_for_ways_down() {
  has_asked_for_ways_ = true;
  const auto work = [this, model = shared_compilation()](const Progress& progress) {
    return [this, ways = try_for_less_sram(model->session, progress)] {
      ways_down_ = std::make_shared<const std::vector<Alternative>>(ways);
      write_text();
    };
  };
  compute(
      tr("Trying other flags for less SRAM"), work,
      [this](const QString& why) { Q_EMIT workspace().failed(tr("Other flags could not be tried."), why); },
      [this] { has_asked_for_ways_ = false; });
}

void ReportView::read_budget() {
  shown_budget_ = {is_unreadable(*sram_) ? shown_budget_.sram : size_in(*sram_),
                   is_unreadable(*flash_) ? shown_budget_.flash : size_in(*flash_)};
  workspace().set_budget(shown_budget_);
  write_text();
}

Fit ReportView::fit() const {
  return fit_of(*report_, report_->subject.options.max_sram, workspace().budget().flash, ways_down_.get());
}

std::vector<ReportSection> ReportView::further_sections() const {
  std::vector<ReportSection> sections;
  if (change_) {
    sections.push_back(*change_);
  }
  if (const std::optional<Verification>& verification = workspace().verification()) {
    sections.push_back(verification_section(*verification));
  }
  return sections;
}

void ReportView::write_text() {
  if (!report_ || !map() || shared_compilation() != workspace().compilation()) {
    return;
  }
  const Fit fitted = fit();
  show_note(*target_, report_->target);
  needs_->setText(to_qt(report_->totals()));
  const bool is_misspelt = is_unreadable(*sram_) || is_unreadable(*flash_);
  show_note(*verdict_,
            is_misspelt ? Note{"Give a budget in bytes, KiB or MiB, such as 384 KiB.", Tone::warning} : fitted.verdict);
  if (workspace().budget().sram != report_->subject.options.max_sram) {
    show_note(*verdict_, {"Compiling for this budget…"});
  }
  verdict_->setVisible(is_misspelt || workspace().budget() != Budget());

  // What the user has just asked about comes first.
  std::vector<ReportSection> sections = report_->sections;
  std::vector<ReportSection> further = further_sections();
  sections.insert(sections.end(), further.begin() + (change_ ? 1 : 0), further.end());
  sections.insert(verdict_->isHidden() ? sections.end() : sections.begin(), fitted.section);
  if (change_) {
    sections.insert(sections.begin() + (fitted.lacks_sram || fitted.lacks_flash ? 1 : 0), *change_);
  }
  links_.clear();
  QString html;
  for (const ReportSection& section : sections) {
    html += "<p style='margin:6px 0 2px 0'><b>" + to_qt(section.title).toHtmlEscaped() + "</b></p>";
    for (const Note& note : section.notes) {
      const QColor paper = tint_of(note.tone == Tone::good ? Tone::plain : note.tone, palette().base().color());
      html += "<p style='margin:0 0 2px 10px; white-space:pre-wrap; background-color:" + paper.name() + "'>" +
              to_qt(note.text).toHtmlEscaped();
      if (note.operation || note.command) {
        html += QString(" <a href='#%1'>%2</a>").arg(links_.size()).arg(tr("Show"));
        links_.push_back(note);
      }
      html += "</p>";
    }
  }
  if (html != shown_text_) {
    shown_text_ = html;
    findings_->setHtml(html);
  }
}

void ReportView::follow_link(const QUrl& link) {
  const Note note = links_.at(link.fragment().toInt());
  if (note.operation) {
    workspace().reveal(note.operation);
  } else {
    select_entry(note.command.value_or(0));
  }
  Q_EMIT workspace().view_wanted(note.operation ? "graph" : "timeline");
}

void ReportView::export_html() {
  // Taken now, as the model may be reloaded while the dialog is open.
  const auto page = [report = report_, fitted = fit(), sections = further_sections(), baseline = baseline_map_] {
    return QByteArray::fromStdString(report_html(*report, fitted, sections, baseline.get()));
  };
  ask_and_save(*this, workspace(), tr("Export the report"), {tr("Web pages (*.html)")}, workspace().name_with(".html"),
               [page](const QString& /*suffix*/) { return std::function<QByteArray()>(page); });
}

void ReportView::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) {
    write_text();
  }
  ProgramView::changeEvent(event);
}

}  // namespace npuscope::window
