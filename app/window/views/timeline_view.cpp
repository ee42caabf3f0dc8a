#include "window/views/timeline_view.h"

#include <fmt/format.h>

#include <QHeaderView>
#include <QSplitter>
#include <algorithm>

#include "analysis/parse_size.h"
#include "analysis/step_values.h"
#include "base/text.h"
#include "ethosu/disassemble.h"
#include "window/widgets/buttons.h"
#include "window/widgets/file_dialogs.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

QString cell_of(const TimelineEntry& entry, int column) {
  if (column == 0) {
    return to_qt(printable(entry.title));
  }
  if (!entry.job) {
    return column == 1 ? TimelineView::tr("CPU") : TimelineView::tr("unknown");
  }
  return column == 1 ? to_qt(name_of(entry.limit)) : QString::number(entry.end - entry.start);
}

QString time_text(const Timeline& timeline) {
  return to_qt(fmt::format("{} cycles ({:.3f} ms)", tick_text(static_cast<double>(timeline.cycles)),
                           1e3 * static_cast<double>(timeline.cycles) / timeline.core_clock));
}

}  // namespace

TimelineView::TimelineView(Workspace& workspace)
    : ProgramView("timeline", workspace),
      summary_(plain_label("timeline_summary")),
      position_(plain_label("timeline_position")) {
  add_controls();
  details_->setObjectName("command_details");
  details_->setDocumentMode(true);
  details_->addTab(disassembly_, tr("Disassembly"));
  details_->addTab(output_, tr("What it wrote"));
  disassembly_->setShowGrid(false);
  disassembly_->horizontalHeader()->hide();
  disassembly_->horizontalHeader()->setStretchLastSection(true);
  auto* sides = new QSplitter;
  sides->addWidget(commands_);
  sides->addWidget(details_);
  sides->setSizes({1000, 1000});
  auto* lower = new QWidget;
  auto* column = new QVBoxLayout(lower);
  column->setContentsMargins(0, 0, 0, 0);
  column->addWidget(position_);
  column->addWidget(sides, 1);
  auto* halves = new QSplitter(Qt::Vertical);
  halves->addWidget(lanes_);
  halves->addWidget(lower);
  halves->setSizes({900, 1100});
  content().addWidget(halves, 1);

  connect(lanes_, &BoxChart::clicked, this, [this](QPointF /*place*/, int box) {
    if (const std::optional<std::size_t> entry = box < 0 ? std::nullopt : lanes_->chart().boxes[box].item) {
      select_entry(*entry);
    }
  });
  connect(lanes_, &BoxChart::stepped, this, &TimelineView::step);
  connect(details_, &QTabWidget::currentChanged, this, &TimelineView::show_output);
  commands_->on_row_chosen([this](int entry) { select_entry(entry); });
  disassembly_->on_row_chosen([this](int row) {
    const std::size_t stream = listed_stream_.value_or(0);
    if (const auto entry = map()->entry_at(stream, map()->flow.streams[stream].stream.commands[row].offset)) {
      select_entry(*entry);
    }
  });
}

void TimelineView::add_controls() {
  auto* top = new QHBoxLayout;
  top->addWidget(summary_, 1);
  top->addWidget(new QLabel(tr("Baseline:")));
  add_button(*top, "pin_timeline", tr("Pin this"), tr("Keep this compilation, to set it above the next"),
             [this] { workspace().set_baseline(shared_compilation()); });
  add_button(*top, "open_timeline_baseline", tr("Open…"), tr("Set another model or compiled file above this one"),
             [this] {
               ask_to_open(*this, workspace(), tr("Open a baseline"), {tr("Models (*.tflite *.pte *.npz)")}, false,
                           [this](const QStringList& paths) { workspace().load_baseline(paths.front()); });
             });
  clear_baseline_ = add_button(*top, "clear_timeline_baseline", tr("Clear"), tr("Remove the baseline"),
                               [this] { workspace().set_baseline(nullptr); });
  content().addLayout(top);

  auto* row = new QHBoxLayout;
  add_button(*row, "previous_command", tr("Previous"), tr("The command before (Left, in the chart)"),
             [this] { step(-1); });
  add_button(*row, "next_command", tr("Next"), tr("The next command (Right, in the chart)"), [this] { step(1); });
  add_button(*row, "zoom_to_command", tr("Zoom to selection"), tr("Z in the chart. The wheel also zooms"),
             [this] { lanes_->zoom_to_highlighted(); });
  add_button(*row, "fit_timeline", tr("Fit"), tr("The whole model (0, in the chart)"), [this] { lanes_->fit(); });
  row->addStretch();
  row->addWidget(new QLabel(tr("Go to qread:")));
  stream_->setObjectName("qread_stream");
  row->addWidget(stream_);
  offset_->setObjectName("qread");
  offset_->setPlaceholderText(tr("420 or 0x1a4"));
  offset_->setToolTip(tr("The offset that the driver logged with a fault, in bytes"));
  offset_->setMaximumWidth(fontMetrics().horizontalAdvance(offset_->placeholderText()) + 24);
  row->addWidget(offset_);
  connect(offset_, &QLineEdit::returnPressed, this, &TimelineView::go_to_offset);
  content().addLayout(row);
}

QString TimelineView::present() {
  const std::size_t streams = map()->flow.streams.size();
  if (streams == 0) {
    return tr("No operator of this model runs on the NPU, so there are no commands. The Report tab says why.");
  }
  current_.reset();
  baseline_ = nullptr;
  listed_stream_.reset();
  executed_.reset();
  inference_ = nullptr;
  stream_->clear();
  for (std::size_t stream = 0; stream < streams; ++stream) {
    stream_->addItem(tr("stream %1").arg(stream));
  }
  stream_->setVisible(streams > 1);
  const QStringList titles{tr("Command"), tr("Limit"), tr("Cycles")};
  commands_->set_content(
      {.rows = static_cast<int>(map()->roles.size()),
       .columns = static_cast<int>(titles.size()),
       .cell = [shown = map()](int row, int column) { return cell_of(shown->timeline.entries[row], column); },
       .column_title = [titles](int column) { return titles[column]; },
       .row_title = [](int row) { return QString::number(row); },
       .text_columns = 2});
  commands_->fit_as_list();
  draw(nullptr);
  return {};
}

void TimelineView::draw(const ProgramMap* baseline) {
  lanes_->set_chart(timeline_chart(*map(), baseline));
  lanes_->highlight(selected_entries());
  const Timeline& timeline = map()->timeline;
  summary_->setText(baseline != nullptr
                        ? tr("%1, against %2").arg(time_text(timeline), time_text(baseline->timeline))
                        : tr("%1, estimated at %2 MHz").arg(time_text(timeline)).arg(timeline.core_clock / 1e6));
}

void TimelineView::follow_baseline() {
  clear_baseline_->setEnabled(workspace().baseline() != nullptr);
  if (baseline_ == workspace().baseline()) {
    return;
  }
  baseline_ = workspace().baseline();
  const QString activity = tr("Reading the baseline's commands");
  workspace().background().abandon(activity);
  draw(nullptr);
  const auto fail = [this](const QString& why) { summary_->setText(tr("The baseline is not shown: %1").arg(why)); };
  if (baseline_ && !baseline_->summary) {
    fail(tr("it does not compile."));
  } else if (baseline_) {
    compute(
        activity,
        [this, model = baseline_](const Progress& progress) {
          return [this, other = map_of(*model, progress)] { draw(other.get()); };
        },
        fail, [this] { baseline_ = nullptr; });
  }
}

void TimelineView::update_view() {
  follow_baseline();
  const std::vector<std::size_t> entries = selected_entries();
  // The last, since an operation's kernel follows its transfers and waits.
  current_ = entries.empty() ? std::nullopt : std::optional(entries.back());
  commands_->show_row(current_ ? static_cast<int>(*current_) : -1);
  lanes_->highlight(entries);
  position_->setText(current_ ? tr("Command %1 is part of %2").arg(*current_).arg(to_qt(map()->role_text(*current_)))
                              : tr("Click a command, or press Next to step through them."));
  show_disassembly();
  show_output();
}

void TimelineView::step(int by) {
  const std::int64_t next = current_ ? static_cast<std::int64_t>(*current_) + by : 0;
  if (next >= 0 && next < std::ssize(map()->roles)) {
    select_entry(next);
  }
}

void TimelineView::go_to_offset() {
  const std::optional<std::int64_t> offset = parse_size(offset_->text().toStdString());
  const std::size_t stream = stream_->currentIndex();
  if (const std::optional<std::size_t> entry = offset ? map()->entry_at(stream, *offset) : std::nullopt) {
    select_entry(*entry);
    lanes_->zoom_to_highlighted();
    position_->setText(to_qt(fmt::format("qread {:#x} is in {}, part of {}", offset.value_or(0),
                                         map()->command_text(*entry), map()->role_text(*entry))));
  } else {
    position_->setText(offset ? tr("That is past the end of the stream, whose last command is at 0x%1.")
                                    .arg(map()->flow.streams[stream].stream.commands.back().offset, 0, 16)
                              : tr("Give the offset in bytes, such as 420 or 0x1a4."));
  }
}

void TimelineView::show_disassembly() {
  const TimelineEntry* entry = current_ ? &map()->timeline.entries[*current_] : nullptr;
  const bool is_command = entry != nullptr && entry->job;
  const std::size_t stream = is_command ? entry->stream : listed_stream_.value_or(0);
  if (listed_stream_ != stream) {
    listed_stream_ = stream;
    disassembly_->set_content({});
    const auto work = [this, stream, shown = map()](const Progress&) {
      // The first line is a heading, and each of the others a command.
      const QStringList lines =
          to_qt(ethosu::disassemble(shown->flow.streams[stream].stream)).split('\n', Qt::SkipEmptyParts).mid(1);
      return [this, lines] {
        const auto cell = [lines](int row, int column) {
          const QString line = lines[row].simplified();
          const bool is_register = lines[row].contains("    ");
          const QString rest = (is_register ? "    " : "") + line.section(' ', 1);
          return column == 0 ? line.section(' ', 0, 0) : QString(rest);
        };
        disassembly_->set_content(
            {.rows = static_cast<int>(lines.size()), .columns = 2, .cell = cell, .text_columns = 2});
        disassembly_->setColumnWidth(0, fontMetrics().horizontalAdvance("0x0000000"));
        show_disassembly();
      };
    };
    compute(tr("Disassembling"), work, [this](const QString& /*why*/) { listed_stream_.reset(); });
    return;
  }
  // A register that the user clicked stays selected while its command is.
  const std::vector<ethosu::Command>& commands = map()->flow.streams[stream].stream.commands;
  const QModelIndexList chosen = disassembly_->selectionModel()->selectedRows();
  if (!is_command || disassembly_->model()->rowCount() == 0) {
    disassembly_->show_row(-1);
  } else if (chosen.empty() || map()->entry_at(stream, commands[chosen.front().row()].offset) != current_) {
    const auto row = std::ranges::lower_bound(commands, entry->offset, {}, &ethosu::Command::offset) - commands.begin();
    disassembly_->show_row(static_cast<int>(row));
    // Its registers come before it.
    const auto below = std::min(row + 1, std::ssize(commands) - 1);
    disassembly_->scrollTo(disassembly_->model()->index(static_cast<int>(below), 0),
                           QAbstractItemView::PositionAtBottom);
  }
}

void TimelineView::show_output() {
  if (details_->currentWidget() != output_) {
    return;
  }
  if (executed_ != workspace().inputs()) {
    execute();
  } else if (inference_ && current_) {
    output_->show_entry(*map(), *current_, *inference_);
  } else if (inference_) {
    output_->show_text(tr("Select a command to see what it wrote."));
  }
}

void TimelineView::execute() {
  executed_ = workspace().inputs();
  inference_ = nullptr;
  output_->show_text(tr("Executing the commands…"));
  const auto work = [this, model = shared_compilation(), inputs = workspace().inputs()](const Progress& progress) {
    const auto simulator = make_simulator(model->stages().back().step, UnknownOperators::stand_in);
    const auto result = std::make_shared<const Inference>(
        last_inference(*simulator, inputs.frames_for(model->graph(0)), Keep::everything, progress));
    return [this, result] {
      inference_ = result;
      show_output();
    };
  };
  compute(
      tr("Executing"), work, [this](const QString& why) { output_->show_text(tr("Execution stopped: %1").arg(why)); },
      [this] {
        executed_.reset();
        output_->show_text(tr("Cancelled. Select a command to try again."));
      });
}

}  // namespace npuscope::window
