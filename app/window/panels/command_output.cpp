#include "window/panels/command_output.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <algorithm>

#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

ArrayRef written_by(const ProgramMap& map, std::size_t index, const Inference& inference) {
  const TimelineEntry& entry = map.timeline.entries[index];
  if (entry.job) {
    const auto found = std::ranges::find_if(inference.kernels, [&](const KernelOutput& kernel) {
      return kernel.stream == entry.stream && kernel.offset == entry.offset;
    });
    return found == inference.kernels.end() ? nullptr : found->value;
  }
  const Tensors& outputs = map.flow.graph.operations[map.roles[index].layer]->outputs;
  const auto found = outputs.empty() ? inference.tensors.end() : inference.tensors.find(outputs.front()->id);
  return found == inference.tensors.end() ? nullptr : found->second;
}

// One at a time, as a whole feature map takes too long to convert.
double element_of(const Array& array, std::int64_t index) {
  const std::int64_t size = size_of(array.type);
  const auto start = array.bytes.begin() + index * size;
  return Array{array.type, {1}, Bytes(start, start + size)}.as<double>().front();
}

}  // namespace

CommandOutput::CommandOutput() : summary_(plain_label("written_summary")) {
  summary_->setAlignment(Qt::AlignTop);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(4, 4, 4, 0);
  column->addWidget(summary_);
  column->addWidget(values_, 1);
}

void CommandOutput::show_text(const QString& text) {
  summary_->setText(text);
  values_->set_content({});
  values_->hide();
}

void CommandOutput::show_entry(const ProgramMap& map, std::size_t entry, const Inference& inference) {
  const TimelineEntry::Lane lane = map.timeline.entries[entry].lane;
  if (lane == TimelineEntry::Lane::wait || lane == TimelineEntry::Lane::dma) {
    show_text(lane == TimelineEntry::Lane::wait
                  ? tr("A wait writes nothing.")
                  : tr("%1: it copies those bytes unchanged.").arg(to_qt(map.timeline.entries[entry].title)));
    return;
  }
  const ArrayRef array = written_by(map, entry, inference);
  if (!array || array->size() == 0 || !is_numeric(array->type)) {
    show_text(tr("No values were recorded for this command."));
    return;
  }
  const CommandRole& role = map.roles[entry];
  const Shape shape = extended(array->shape, std::max<std::size_t>(array->shape.size(), 1));
  const std::int64_t columns = shape.back();
  const bool is_kernel = lane == TimelineEntry::Lane::npu;
  const Shape leading(shape.begin() + (is_kernel ? 1 : 0), shape.end() - 1);
  const auto row_title = [=, first_row = role.row](int row) {
    Shape place = coordinates_of(row, leading);
    if (is_kernel) {
      place.front() += first_row;
    }
    return to_qt(shape_text(place));
  };
  const auto fill = [=, this](int row, int column) {
    const double share = (element_of(*array, row * columns + column) - static_cast<double>(lowest_of(array->type))) /
                         (size_of(array->type) == 1 ? 0x1p8 : 0x1p16);
    return colours::tinted(palette().base().color(), colours::sky, static_cast<float>(0.6 * share));
  };
  Grid::Content content{
      .rows = static_cast<int>(array->size() / columns),
      .columns = static_cast<int>(columns),
      .cell = [=](int row, int column) { return QString::number(element_of(*array, row * columns + column), 'g', 10); },
      .column_title = [first = role.channel](int column) { return QString::number(first + column); },
      .row_title = row_title};
  if (is_quantized(array->type) && size_of(array->type) <= 2) {
    content.fill = fill;
  }
  values_->set_content(std::move(content));
  values_->horizontalHeader()->setDefaultSectionSize(
      fontMetrics().horizontalAdvance(QString(3 + 2 * size_of(array->type), '0')) + 8);
  values_->show();
  summary_->setText((is_kernel ? tr("%1, by [row,column] and channel.") : tr("%1."))
                        .arg(to_qt(type_text({array->type, array->shape}))) +
                    (inference.stood_in.empty()
                         ? QString()
                         : tr(" Seeded values stand in for an operator that cannot be simulated.")));
}

}  // namespace npuscope::window
