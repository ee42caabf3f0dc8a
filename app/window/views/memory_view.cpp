#include "window/views/memory_view.h"

#include <fmt/format.h>

#include <QSplitter>
#include <algorithm>

#include "analysis/address_history.h"
#include "analysis/parse_size.h"
#include "base/text.h"
#include "window/widgets/buttons.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr double kib = 1024;

QString cell_of(const MemoryBlock& block, int column) {
  switch (column) {
    case 0: return to_qt(block.name);
    case 1: return to_qt(name_of(block.kind));
    case 2: return to_qt(fmt::format("{:#x}", block.begin));
    case 3: return QString::number(block.size());
    default: return QString::number(block.padding);
  }
}

}  // namespace

MemoryView::MemoryView(Workspace& workspace)
    : ProgramView("memory", workspace),
      summary_(plain_label("memory_summary")),
      use_(plain_label("memory_use")),
      writer_(plain_label("last_writer")) {
  region_->setObjectName("region");
  region_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  moment_->setObjectName("moment");
  moment_->setKeyboardTracking(false);
  address_->setObjectName("address");
  address_->setPlaceholderText(tr("click, or 0x1a40"));
  address_->setMaximumWidth(fontMetrics().horizontalAdvance(address_->placeholderText()) + 24);

  auto* top = new QHBoxLayout;
  top->addWidget(region_);
  top->addWidget(summary_, 1);
  add_button(*top, "fit_memory", tr("Fit"), tr("Show it all. The wheel zooms in time, and with Ctrl in address"),
             [this] { chart_->fit(); });
  content().addLayout(top);

  auto* row = new QHBoxLayout;
  row->addWidget(new QLabel(tr("At command")));
  row->addWidget(moment_);
  add_button(*row, "go_to_peak", tr("Peak"), tr("The command during which the most is alive"),
             [this] { moment_->setValue(static_cast<int>(region().peak)); });
  row->addStretch();
  row->addWidget(new QLabel(tr("Who wrote address")));
  row->addWidget(address_);
  go_to_writer_ = add_button(*row, "go_to_writer", tr("Show it"), tr("Show that command in the timeline"), [this] {
    select_entry(writing_entry_.value_or(0));
    Q_EMIT this->workspace().view_wanted("timeline");
  });
  auto* lower = new QWidget;
  auto* column = new QVBoxLayout(lower);
  column->setContentsMargins(0, 0, 0, 0);
  column->addLayout(row);
  column->addWidget(writer_);
  column->addWidget(use_);
  column->addWidget(alive_, 1);
  auto* halves = new QSplitter(Qt::Vertical);
  halves->addWidget(chart_);
  halves->addWidget(lower);
  halves->setSizes({1250, 750});
  content().addWidget(halves, 1);

  connect(region_, &QComboBox::activated, this, &MemoryView::draw);
  connect(moment_, &QSpinBox::valueChanged, this, &MemoryView::show_moment);
  connect(address_, &QLineEdit::editingFinished, this, &MemoryView::show_writer);
  connect(chart_, &BoxChart::clicked, this, &MemoryView::choose_place);
  connect(chart_, &BoxChart::stepped, moment_, &QSpinBox::stepBy);
  alive_->on_row_chosen([this](int chosen) { choose_block(alive_blocks_[chosen]); });
}

QString MemoryView::present() {
  const std::vector<MemoryRegion>& regions = map()->regions;
  if (std::ranges::all_of(regions, [](const MemoryRegion& memory) { return memory.blocks.empty(); })) {
    return tr("The file gives no tensor an address. The runtime will plan an arena of about %1.")
        .arg(to_qt(size_text(compilation().summary.value_or(ProgramSummary()).arena_bytes)));
  }
  region_->clear();
  for (const MemoryRegion& memory : regions) {
    const QString name = to_qt(memory.name());
    region_->addItem(tr("%1%2, %3").arg(name.left(1).toUpper(), name.mid(1), to_qt(size_text(memory.size))));
  }
  // Where there is a dedicated SRAM, the arena is in the slow memory, and of less interest.
  const auto fast = std::ranges::find(regions, ethosu::fast_region, &MemoryRegion::number);
  region_->setCurrentIndex(fast == regions.end() || fast->blocks.empty() ? 0
                                                                         : static_cast<int>(fast - regions.begin()));
  followed_.reset();
  address_->clear();
  draw();
  return {};
}

void MemoryView::draw() {
  const MemoryRegion& memory = region();
  chart_->set_chart(memory_chart(memory));
  const bool is_arena = memory.number == ethosu::arena_region;
  const std::int64_t unplanned =
      is_arena ? compilation().summary.value_or(ProgramSummary()).arena_bytes - memory.size : 0;
  summary_->setText(to_qt(fmt::format(
      "{}. The peak is {}, at command {}.{}{}", count_of(std::ssize(memory.blocks), "buffer"),
      size_text(memory.alive[memory.peak]), memory.peak,
      unplanned > 0 ? fmt::format(" {} more have no address, and are not drawn.", size_text(unplanned)) : "",
      is_arena && compilation().session.memory_system().dedicated_sram()
          ? fmt::format(" It is in {}.", name_of(compilation().session.memory_system().arena.kind))
          : "")));
  {
    const QSignalBlocker quiet(moment_);
    moment_->setRange(0, static_cast<int>(memory.alive.size()) - 1);
    moment_->setValue(static_cast<int>(memory.peak));
  }
  show_moment();
}

void MemoryView::show_moment() {
  const std::size_t moment = moment_->value();
  const MemoryRegion& memory = region();
  const MemoryUse use = memory.use_at(moment);
  alive_blocks_ = use.blocks;
  std::int64_t shared = use.alignment - use.bytes;
  for (const std::size_t block : use.blocks) {
    shared += memory.blocks[block].size();
  }
  use_->setText(to_qt(
      fmt::format("{} alive{}, with {} lost to channel padding and {} to alignment. {} free.{}", size_text(use.bytes),
                  use.bytes == memory.alive[memory.peak] ? " (the peak)" : "", size_text(use.padding),
                  size_text(use.alignment), size_text(std::max<std::int64_t>(memory.size - use.bytes, 0)),
                  shared > 0 ? " A result takes over " + size_text(shared) + " from its input (dotted)." : "")));
  const QStringList titles{tr("Alive, largest first"), tr("Kind"), tr("Address"), tr("Bytes"), tr("Padding")};
  alive_->set_content({.rows = static_cast<int>(use.blocks.size()),
                       .columns = static_cast<int>(titles.size()),
                       .cell = [owner = map(), &memory, blocks = use.blocks](
                                   int row, int column) { return cell_of(memory.blocks[blocks[row]], column); },
                       .column_title = [titles](int column) { return titles[column]; },
                       .text_columns = 2});
  alive_->fit_as_list();
  show_writer();
  highlight_selection();
}

void MemoryView::show_writer() {
  // The field also reports when it loses the focus to a new compilation.
  if (!map()) {
    return;
  }
  const std::size_t moment = moment_->value();
  const std::optional<std::int64_t> address = parse_size(address_->text().toStdString());
  writing_entry_.reset();
  if (address) {
    const LastWrite found = last_write(*map(), region(), *address, moment);
    writing_entry_ = found.write ? found.write->entry : std::nullopt;
    writer_->setText(to_qt(found.text));
  } else if (!address_->text().isEmpty()) {
    writer_->setText(tr("Give the address in bytes from the start of this memory, such as 6720 or 0x1a40."));
  } else {
    writer_->setText(map()->roles.empty() ? QString() : tr("During %1").arg(to_qt(map()->role_text(moment))));
  }
  go_to_writer_->setEnabled(writing_entry_.has_value());
  chart_->mark(static_cast<double>(moment) + 0.5,
               address ? std::optional(static_cast<double>(*address) / kib) : std::nullopt);
}

void MemoryView::choose_place(QPointF place, int block) {
  auto address = static_cast<std::int64_t>(std::max(place.y(), 0.0) * kib);
  auto moment = static_cast<std::size_t>(std::max(place.x(), 0.0));
  if (block >= 0) {
    // A thin box is hit from a few pixels away.
    const MemoryBlock& hit = region().blocks[block];
    address = std::clamp(address, hit.begin, hit.end - 1);
    moment = std::clamp(moment, hit.first, hit.last);
    choose_block(block);
  }
  address_->setText(to_qt(fmt::format("{:#x}", address)));
  moment_->setValue(static_cast<int>(moment));
  show_writer();
}

void MemoryView::choose_block(std::size_t block) {
  const MemoryBlock& chosen = region().blocks[block];
  Selection selection{.operation = chosen.tensor ? nullptr : map()->timeline.entries[chosen.first].operation};
  if (!chosen.tensor) {
    selection.command = chosen.first;
  } else {
    // The compiled file numbers its tensors anew, but keeps the order of its inputs.
    const Tensors& inputs = map()->flow.graph.inputs;
    const std::size_t input = std::ranges::find(inputs, chosen.tensor) - inputs.begin();
    const Tensors& imported = compilation().graph(0).inputs;
    const TensorRef own = input < imported.size() ? imported[input] : nullptr;
    selection.tensor = compilation().flow ? chosen.tensor : own;
  }
  followed_ = selection;
  workspace().select(std::move(selection));
  chart_->highlight({block});
}

void MemoryView::highlight_selection() {
  const std::vector<std::size_t> entries = selected_entries();
  const TensorRef& tensor = workspace().selection().tensor;
  std::vector<std::size_t> blocks;
  for (const MemoryWrite& write : region().writes) {
    const TensorRef& own = region().blocks[write.block].tensor;
    if (write.entry ? std::ranges::binary_search(entries, *write.entry)
                    : tensor && own && own->name == tensor->name && own->type == tensor->type) {
      blocks.push_back(write.block);
    }
  }
  std::ranges::sort(blocks);
  blocks.erase(std::ranges::unique(blocks).begin(), blocks.end());
  const auto row = std::ranges::find_first_of(alive_blocks_, blocks);
  alive_->show_row(row == alive_blocks_.end() ? -1 : static_cast<int>(row - alive_blocks_.begin()));
  chart_->highlight(std::move(blocks));
}

void MemoryView::update_view() {
  if (followed_ != workspace().selection()) {
    followed_ = workspace().selection();
    if (const std::vector<std::size_t> entries = selected_entries(); !entries.empty()) {
      moment_->setValue(static_cast<int>(entries.back()));
    }
  }
  highlight_selection();
}

}  // namespace npuscope::window
