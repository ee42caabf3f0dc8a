#include "window/views/compare_view.h"

#include <QFileInfo>
#include <QHeaderView>
#include <QPushButton>

#include "window/panels/folder_exports.h"
#include "window/widgets/file_dialogs.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr std::size_t most_rows = 2000;

QString comparing() { return CompareView::tr("Comparing"); }

}  // namespace

CompareView::CompareView(Workspace& workspace)
    : View("compare", workspace), against_(plain_label("compared_with")), verdict_(plain_label("verdict")) {
  add_buttons();
  QFont bold = font();
  bold.setBold(true);
  verdict_->setFont(bold);
  content().addWidget(against_);
  content().addWidget(verdict_);
  reproduce_->setObjectName("save_reproducer");
  reproduce_->setToolTip(tr("Cut out a small model and input that show this difference, for a bug report"));
  content().addWidget(reproduce_, 0, Qt::AlignLeft);
  connect(reproduce_, &QPushButton::clicked, this, [this] { save_reproducer_of_difference(*this, this->workspace()); });
  differences_->setObjectName("differences");
  costs_->setObjectName("cost_changes");
  costs_->setHeaderLabels({tr("Estimated cycles, largest change first"), tr("Baseline"), tr("This"), tr("Change")});
  for (QTreeWidget* table : {differences_, costs_}) {
    table->setRootIsDecorated(false);
    table->setUniformRowHeights(true);
    table->header()->setStretchLastSection(false);
    content().addWidget(table, 100);
    connect(table, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
      if (const OperationRef operation =
              item != nullptr ? links_.at(item->data(0, Qt::UserRole).toULongLong()) : nullptr) {
        this->workspace().select({operation});
      }
    });
  }
  content().addStretch(1);
  connect(&workspace, &Workspace::opened, this, [this] { use_dump({}); });
  // Connected after the base class's refresh, so it refreshes again.
  connect(&workspace, &Workspace::baseline_changed, this, [this] {
    const bool had_dump = !dump_.isEmpty();
    use_dump({});
    if (had_dump && isVisible()) {
      follow();
    }
  });
}

void CompareView::use_dump(const QString& path) {
  dump_ = path;
  workspace().note_files("dump", {path});
}

void CompareView::add_buttons() {
  auto* row = new QHBoxLayout;
  content().addLayout(row);
  row->addWidget(new QLabel(tr("Compare with")));
  const auto add = [&](const char* name, const QString& text, const QString& meaning,
                       const std::function<void()>& command) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setToolTip(meaning);
    row->addWidget(button);
    connect(button, &QPushButton::clicked, this, command);
  };
  add("compare_file", tr("A Model or Compiled File…"),
      tr("Such as Vela's compilation of this model, or this file's source"), [this] {
        ask_to_open(*this, workspace(), tr("Compare with a Model or a Compiled File"),
                    {tr("Models and compiled files (*.tflite *.pte *.npz *.tosa *.mlir)")}, false,
                    [this](const QStringList& paths) { workspace().load_baseline(paths.front()); });
      });
  add("compare_dump", tr("A Board's Output…"), tr("The raw bytes of one output, or of all of them"), [this] {
    ask_to_open(*this, workspace(), tr("Compare with a Board's Output"), {tr("Raw bytes or arrays (*.bin *.npy)")},
                false, [this](const QStringList& paths) {
                  use_dump(paths.front());
                  compared_.reset();
                  follow();
                });
  });
  add("compare_pinned", tr("This Compilation, Pinned"),
      tr("Then change the target, a pass or the file, and see what that did"),
      [this] { workspace().set_baseline(workspace().compilation()); });
  row->addStretch();
}

QString CompareView::load() {
  // Naming a file's layers changes nothing that was compared.
  if (shared_compilation() != labelled_) {
    compared_.reset();
  }
  return {};
}

void CompareView::follow() {
  const std::tuple wanted(workspace().baseline(), dump_, workspace().inputs());
  if (compared_ != wanted) {
    compared_ = wanted;
    compare();
  }
}

void CompareView::compare() {
  const CompilationRef baseline = workspace().baseline();
  workspace().background().abandon(comparing());
  show_findings({});
  if (!baseline && dump_.isEmpty()) {
    against_->setText(
        tr("Nothing is chosen yet.\n\nWith a model or a compiled file, this names the first layer whose numbers "
           "differ, and shows how each layer's cost changes. Given its source, a compiled file gets the source's layer "
           "names in every view.\n\nWith a board's raw output, it tries the usual mistakes: int8 for uint8, an "
           "overwritten input, a stale buffer, another rounding. Load the board's input first."));
    return;
  }
  const QString name = QFileInfo(dump_.isEmpty() ? to_qt(baseline->session.name()) : dump_).fileName();
  against_->setText(dump_.isEmpty()
                        ? tr("Baseline: %1, for %2. Both run on %3.")
                              .arg(name, to_qt(baseline->session.accelerator().name), workspace().inputs().description)
                        : tr("The board's output %1, against TFLite Micro's reference arithmetic on %2.")
                              .arg(name, workspace().inputs().description));
  verdict_->setText(tr("Comparing…"));
  const auto work = [this, model = shared_compilation(), baseline, dump = dump_,
                     inputs = workspace().inputs()](const Progress& progress) {
    const Findings findings = dump.isEmpty() ? against_baseline(*model, *baseline, inputs, progress)
                                             : against_dump(*model, dump, inputs, progress);
    return [this, model, findings,
            named = findings.labels ? labelled(*model, baseline->session, *findings.labels) : nullptr] {
      if (model != workspace().compilation()) {
        return;
      }
      show_findings(findings);
      if (named) {
        for (OperationRef& link : links_) {
          link = link ? named->graph(0).operations.at(link->id) : nullptr;
        }
        labelled_ = named;
        workspace().adopt(named);
      }
    };
  };
  workspace().background().start(comparing(), work, [this](const QString& why) { verdict_->setText(why); });
}

void CompareView::fill(QTreeWidget& table, const std::vector<Findings::Line>& lines) {
  const QSignalBlocker quiet(table);
  table.clear();
  for (const Findings::Line& line : std::span(lines).first(std::min(lines.size(), most_rows))) {
    auto* item = new QTreeWidgetItem(&table, line.cells);
    item->setData(0, Qt::UserRole, qulonglong{links_.size()});
    links_.push_back(line.operation);
    for (int column = 0; column < line.cells.size(); ++column) {
      item->setToolTip(column, plain_tooltip(line.cells[column]));
      item->setTextAlignment(column, &table == costs_ && column > 0 ? Qt::AlignRight : Qt::AlignLeft);
    }
  }
  for (int column = 0; column < table.columnCount(); ++column) {
    const bool is_long = column == 0 ? &table == costs_ || dump_.isEmpty() : column == 1 && &table == differences_;
    table.header()->setSectionResizeMode(column, is_long ? QHeaderView::Stretch : QHeaderView::ResizeToContents);
  }
  table.setVisible(!lines.empty());
}

void CompareView::show_findings(const Findings& findings) {
  links_.clear();
  verdict_->setText(findings.verdict);
  reproduce_->setVisible(dump_.isEmpty() && !findings.agrees && !findings.lines.empty());
  if (!dump_.isEmpty() && !findings.lines.empty() && !findings.lines.front().cells[1].isEmpty()) {
    verdict_->setText(findings.verdict + "\n" + findings.lines.front().cells[1]);
  }
  differences_->setHeaderLabels(findings.headings);
  fill(*differences_, findings.lines);
  fill(*costs_, findings.costs);
}

}  // namespace npuscope::window
