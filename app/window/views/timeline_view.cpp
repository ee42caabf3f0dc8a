#include "window/views/timeline_view.h"

#include <fmt/format.h>

#include <QSplitter>
#include <QToolButton>

#include "base/text.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

using Lane = TimelineEntry::Lane;

QColor colour_of(ethosu::Limit limit) {
  switch (limit) {
    case ethosu::Limit::macs: return colours::blue;
    case ethosu::Limit::output: return colours::sky;
    case ethosu::Limit::sram: return colours::green;
    case ethosu::Limit::dram: return colours::vermilion;
    case ethosu::Limit::flash: return colours::orange;
    default: return colours::grey;
  }
}

QString cell_of(const TimelineEntry& entry, int column) {
  if (column == 0) {
    return to_qt(printable(entry.title));
  }
  if (!entry.job) {
    return column == 1 ? TimelineView::tr("CPU: not estimated") : QString();
  }
  switch (column) {
    case 1: return to_qt(name_of(entry.limit));
    case 2: return to_qt(fmt::format("0x{:04x}", entry.offset));
    case 3: return QString::number(entry.start);
    default: return QString::number(entry.end - entry.start);
  }
}

}  // namespace

TimelineView::TimelineView(Workspace& workspace)
    : View("timeline", workspace), summary_(plain_label("timeline_summary")) {
  auto* row = new QHBoxLayout;
  row->addWidget(summary_, 1);
  for (const auto& [text, action] :
       {std::pair(tr("Zoom to selection"), &Plot::zoom_to_highlighted), std::pair(tr("Fit"), &Plot::fit)}) {
    auto* button = new QToolButton;
    button->setText(text);
    connect(button, &QToolButton::clicked, lanes_, action);
    row->addWidget(button);
  }
  content().addLayout(row);
  content().addWidget(legend_);
  auto* halves = new QSplitter(Qt::Vertical);
  halves->addWidget(lanes_);
  halves->addWidget(commands_);
  halves->setSizes({1000, 1000});
  content().addWidget(halves, 1);
  lanes_->set_lanes({tr("NPU"), tr("DMA"), tr("Waits"), tr("CPU")});
  lanes_->set_labels(tr("Estimated time (cycles)"), tr("Queue"));
  lanes_->use_whole_x_ticks();
  connect(lanes_, &Plot::box_clicked, this, &TimelineView::choose);
  commands_->on_row_chosen([this](int entry) { choose(entry); });
}

QString TimelineView::load() {
  const Timeline& timeline = compilation().timeline;
  if (!compilation().summary) {
    return why_unfinished();
  }
  if (compilation().summary->streams == 0) {
    return tr("No operator of this model runs on the NPU, so there are no commands. The Report tab says why.");
  }
  std::vector<Plot::Box> boxes;
  std::set<ethosu::Limit> limits;
  for (const TimelineEntry& entry : timeline.entries) {
    const QRectF area(static_cast<double>(entry.start), static_cast<int>(entry.lane) + 0.12,
                      static_cast<double>(entry.end - entry.start), 0.76);
    boxes.push_back({area, entry.lane == Lane::cpu ? colours::purple : colour_of(entry.limit), cell_of(entry, 0)});
    if (entry.job) {
      limits.insert(entry.limit);
    }
  }
  lanes_->set_boxes(std::move(boxes));
  std::vector<Legend::Entry> legend;
  legend.reserve(limits.size());
  for (const ethosu::Limit limit : limits) {
    legend.push_back({colour_of(limit), to_qt(name_of(limit))});
  }
  legend_->set_entries(std::move(legend));
  const auto commands =
      std::ranges::count_if(timeline.entries, [](const TimelineEntry& entry) { return entry.job.has_value(); });
  summary_->setText(to_qt(fmt::format("{} in {} cycles at {:g} MHz, coloured by what limits each:",
                                      count_of(commands, "command"), timeline.cycles, timeline.core_clock / 1e6)));
  const QStringList titles{tr("Command"), tr("Limited by"), tr("Offset"), tr("Start"), tr("Cycles")};
  commands_->set_content({.rows = static_cast<int>(timeline.entries.size()),
                          .columns = static_cast<int>(titles.size()),
                          .cell = [model = shared_compilation()](
                                      int row, int column) { return cell_of(model->timeline.entries[row], column); },
                          .column_title = [titles](int column) { return titles[column]; },
                          .text_columns = 2});
  commands_->fit_as_list();
  return {};
}

void TimelineView::choose(std::size_t entry) {
  workspace().select({.operation = compilation().timeline.entries[entry].operation, .command = entry});
}

void TimelineView::follow() {
  const Selection& selection = workspace().selection();
  const std::vector<TimelineEntry>& entries = compilation().timeline.entries;
  std::vector<std::size_t> own;
  std::vector<std::size_t> related;
  for (std::size_t i = 0; i < entries.size() && selection.operation; ++i) {
    if (const Operation* operation = entries[i].operation.get()) {
      if (operation->id == selection.operation->id) {
        own.push_back(i);
      } else if (std::ranges::find_first_of(operation->origins, selection.operation->origins) !=
                 operation->origins.end()) {
        related.push_back(i);
      }
    }
  }
  if (selection.command) {
    own = {*selection.command};
  }
  const std::vector<std::size_t>& shown = own.empty() ? related : own;
  // The last, since an operation's kernel follows its transfers and waits.
  commands_->show_row(shown.empty() ? -1 : static_cast<int>(shown.back()));
  lanes_->highlight(shown);
}

}  // namespace npuscope::window
