#include "window/widgets/plot.h"

#include <qcustomplot.h>

#include <QBuffer>
#include <QPdfWriter>
#include <numeric>

#include "window/widgets/colours.h"
#include "window/widgets/legend.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr double narrowest_box = 2;

void apply_palette(QCustomPlot& plot, const QPalette& palette) {
  const QColor ink = palette.text().color();
  const QColor paper = palette.base().color();
  plot.setBackground(paper);
  for (QCPAxis* axis : {plot.xAxis, plot.yAxis}) {
    axis->setBasePen(ink);
    axis->setTickPen(ink);
    axis->setSubTicks(false);
    axis->setLabelColor(ink);
    axis->setTickLabelColor(ink);
    axis->setNumberPrecision(9);
    axis->grid()->setPen(QPen(colours::tinted(paper, ink, 0.1F), 0));
  }
}

void apply_style(QCPGraph& graph, Plot::Style style, const QColor& colour) {
  // Wider pens take seconds on 65,536 noisy points, so only smooth curves get one.
  graph.setPen(QPen(colour, 1));
  switch (style) {
    case Plot::Style::line: graph.setPen(QPen(colour, 4)); break;
    case Plot::Style::steps: graph.setLineStyle(QCPGraph::lsStepCenter); break;
    case Plot::Style::stems:
      graph.setLineStyle(QCPGraph::lsImpulse);
      graph.setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 4));
      break;
    case Plot::Style::rings:
      graph.setLineStyle(QCPGraph::lsNone);
      graph.setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssCircle, 9));
      break;
    case Plot::Style::dots:
      graph.setLineStyle(QCPGraph::lsStepCenter);
      graph.setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 4));
      break;
    case Plot::Style::area:
      graph.setLineStyle(QCPGraph::lsStepCenter);
      graph.setBrush(QColor(colour.red(), colour.green(), colour.blue(), 90));
      break;
  }
}

QCPRange with_margin(const QCPRange& range, double share) {
  const double margin = range.size() > 0 ? share * range.size() : std::max(1.0, std::abs(range.lower) * share);
  return {range.lower - margin, range.upper + margin};
}

}  // namespace

// One object paints every box: an item for each is ten times slower.
class Plot::BoxPainter : public QCPLayerable {
 public:
  explicit BoxPainter(const Plot& owner) : QCPLayerable(owner.plot_, "main"), owner_(owner) {}

 protected:
  QRect clipRect() const override { return parentPlot()->axisRect()->rect(); }
  void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(false); }

  void draw(QCPPainter* painter) override {
    const QRectF visible = QRectF(clipRect()).adjusted(-2, -2, 2, 2);
    painter->setFont(owner_.font());
    for (std::size_t i = 0; i < owner_.boxes_.size(); ++i) {
      if (const QRectF pixels = owner_.pixels_of(i) & visible; !pixels.isEmpty()) {
        draw_box(*painter, owner_.boxes_[i], pixels);
      }
    }
    painter->setPen(QPen(owner_.palette().text(), 2));
    painter->setBrush(Qt::NoBrush);
    for (const std::size_t i : owner_.highlighted_) {
      painter->drawRect(owner_.pixels_of(i) & visible);
    }
  }

 private:
  void draw_box(QCPPainter& painter, const Box& box, const QRectF& pixels) const {
    const bool has_gap = pixels.width() > 2 * narrowest_box;
    painter.fillRect(pixels.adjusted(0, pixels.height() > 4 ? 1 : 0, has_gap ? -1 : 0, 0), box.colour);
    const QFontMetrics metrics = owner_.fontMetrics();
    if (pixels.width() > 6 * metrics.averageCharWidth() && pixels.height() >= metrics.height()) {
      painter.setPen(qGray(box.colour.rgb()) < 125 ? Qt::white : Qt::black);
      painter.drawText(pixels, Qt::AlignCenter,
                       metrics.elidedText(box.label, Qt::ElideRight, static_cast<int>(pixels.width()) - 6));
    }
  }

  const Plot& owner_;
};

Plot::Plot(const char* object_name) : plot_(new QCustomPlot), legend_(new Legend) {
  setObjectName(object_name);
  setMinimumHeight(110);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  auto* box = new QVBoxLayout(this);
  box->setContentsMargins({});
  box->setSpacing(2);
  box->addWidget(legend_);
  box->addWidget(plot_, 1);
  legend_->hide();
  apply_palette(*plot_, palette());
  plot_->setPlottingHint(QCP::phFastPolylines);
  plot_->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
  plot_->axisRect()->setRangeDrag(Qt::Horizontal);
  plot_->axisRect()->setRangeZoom(Qt::Horizontal);
  plot_->axisRect()->setMinimumMargins({15, 8, 25, 8});
  new BoxPainter(*this);
  follow_mouse();
}

void Plot::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) {
    apply_palette(*plot_, palette());
    plot_->replot(QCustomPlot::rpQueuedReplot);
  }
  QWidget::changeEvent(event);
}

std::function<QByteArray()> Plot::picture_of(const std::vector<const Plot*>& plots, const QString& caption,
                                             bool as_pdf) {
  constexpr QSize each(900, 320);
  constexpr int margin = 12;
  const Plot& first = *plots.front();
  const QRect words =
      first.fontMetrics().boundingRect(QRect(margin, margin, each.width() - 2 * margin, 0), Qt::TextWordWrap, caption);
  const int top = words.bottom() + 2 * margin;
  const QSize size(each.width(), top + static_cast<int>(plots.size()) * each.height());
  const auto draw = [&](QPaintDevice& device) {
    QCPPainter painter(&device);
    painter.setMode(QCPPainter::pmVectorized, as_pdf);
    painter.setMode(QCPPainter::pmNoCaching);  // Else thin lines stay one device pixel wide.
    painter.fillRect(QRect({}, size), first.palette().base());
    painter.setFont(first.font());
    painter.setPen(first.palette().text().color());
    painter.drawText(words, Qt::TextWordWrap | Qt::TextDontClip, caption);
    painter.translate(0, top);
    for (const Plot* plot : plots) {
      const int legend_height = plot->legend_->sizeHint().height();
      painter.save();
      painter.translate(margin, 0);
      plot->legend_->draw(painter, QRect(0, 0, each.width(), legend_height));
      painter.translate(-margin, legend_height);
      plot->plot_->toPainter(&painter, each.width(), each.height() - legend_height);
      painter.restore();
      painter.translate(0, each.height());
      plot->plot_->replot(QCustomPlot::rpQueuedReplot);
    }
  };
  if (as_pdf) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter pdf(&buffer);
    pdf.setResolution(first.logicalDpiX());
    pdf.setPageSize(QPageSize(QSizeF(size) / first.logicalDpiX(), QPageSize::Inch, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    draw(pdf);
    return [bytes = buffer.data()] { return bytes; };
  }
  QImage image(size * 2, QImage::Format_RGB32);
  image.setDevicePixelRatio(2);
  draw(image);
  return [image] {
    QBuffer buffer;
    image.save(&buffer, "PNG");
    return buffer.data();
  };
}

void Plot::follow_mouse() {
  connect(plot_, &QCustomPlot::mouseDoubleClick, this, &Plot::fit);
  connect(plot_, &QCustomPlot::mousePress, this, [this](QMouseEvent* event) { pressed_at_ = event->position(); });
  connect(plot_, &QCustomPlot::mouseRelease, this, [this](QMouseEvent* event) {
    const std::optional<std::size_t> box = box_at(event->position());
    if (box && (event->position() - pressed_at_).manhattanLength() < QApplication::startDragDistance()) {
      Q_EMIT box_clicked(*box);
    }
  });
  connect(plot_, &QCustomPlot::mouseMove, this, [this](QMouseEvent* event) {
    const std::optional<std::size_t> box = box_at(event->position());
    plot_->setToolTip(box ? plain_tooltip(boxes_[*box].label) : QString());
  });
}

void Plot::set_labels(const QString& x, const QString& y) {
  plot_->xAxis->setLabel(x);
  plot_->yAxis->setLabel(y);
}

QStringList Plot::labels() const { return {plot_->xAxis->label(), plot_->yAxis->label()}; }

void Plot::set_curves(std::vector<Curve> curves) {
  curves_ = std::move(curves);
  plot_->clearGraphs();
  std::vector<Legend::Entry> entries;
  for (Curve& curve : curves_) {
    if (curve.x.empty()) {
      curve.x.resize(curve.y.size());
      std::iota(curve.x.begin(), curve.x.end(), 0.0);
    }
    QCPGraph* graph = plot_->addGraph();
    entries.push_back({curve.colour, curve.name});
    graph->setData({curve.x.begin(), curve.x.end()}, {curve.y.begin(), curve.y.end()}, true);
    apply_style(*graph, curve.style, curve.colour);
  }
  legend_->setVisible(entries.size() > 1);
  legend_->set_entries(std::move(entries));
  fit();
}

void Plot::set_boxes(std::vector<Box> boxes) {
  boxes_ = std::move(boxes);
  highlighted_.clear();
  fit();
}

void Plot::set_lanes(const QStringList& names) {
  lanes_ = names.size();
  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  for (qsizetype lane = 0; lane < lanes_; ++lane) {
    ticker->addTick(static_cast<double>(lane) + 0.5, names[lane]);
  }
  plot_->yAxis->setTicker(ticker);
  plot_->yAxis->setRangeReversed(true);
}

void Plot::use_whole_x_ticks() {
  const auto ticker = QSharedPointer<QCPAxisTickerFixed>::create();
  ticker->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
  plot_->xAxis->setTicker(ticker);
}

void Plot::share_x_with(Plot& other) {
  for (const auto& [from, to] : {std::pair(plot_, other.plot_), std::pair(other.plot_, plot_)}) {
    from->axisRect()->setMinimumMargins({13 * fontMetrics().horizontalAdvance('0'), 8, 25, 8});
    connect(from->xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), to,
            [follower = to](const QCPRange& range) {
              if (follower->xAxis->range() != range) {
                follower->xAxis->setRange(range);
                follower->replot(QCustomPlot::rpQueuedReplot);
              }
            });
  }
}

void Plot::highlight(std::vector<std::size_t> boxes) {
  highlighted_ = std::move(boxes);
  if (!highlighted_.empty()) {
    const QRectF& area = boxes_[highlighted_.front()].area;
    const QCPRange range = plot_->xAxis->range();
    if (area.right() < range.lower || area.left() > range.upper) {
      plot_->xAxis->setRange(area.center().x(), range.size(), Qt::AlignCenter);
    }
  }
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

void Plot::zoom_to_highlighted() {
  if (!highlighted_.empty()) {
    plot_->xAxis->setRange(
        with_margin({boxes_[highlighted_.front()].area.left(), boxes_[highlighted_.back()].area.right()}, 0.5));
    plot_->replot(QCustomPlot::rpQueuedReplot);
  }
}

void Plot::fit() {
  std::optional<std::pair<QCPRange, QCPRange>> bounds;
  const auto include = [&](double x, double y) {
    if (std::isfinite(x) && std::isfinite(y)) {
      bounds = bounds.value_or(std::pair(QCPRange(x, x), QCPRange(0, 0)));
      bounds->first.expand(x);
      bounds->second.expand(y);
    }
  };
  for (const Curve& curve : curves_) {
    for (std::size_t i = 0; i < curve.y.size(); ++i) {
      include(curve.x[i], curve.y[i]);
    }
  }
  for (const Box& box : boxes_) {
    include(box.area.left(), box.area.top());
    include(box.area.right(), box.area.bottom());
  }
  if (bounds) {
    plot_->xAxis->setRange(with_margin(bounds->first, 0.02));
    plot_->yAxis->setRange(lanes_ > 0 ? QCPRange(0, static_cast<double>(lanes_)) : with_margin(bounds->second, 0.06));
  }
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

QRectF Plot::pixels_of(std::size_t box) const {
  const auto pixel = [&](const QPointF& point) {
    return QPointF(plot_->xAxis->coordToPixel(point.x()), plot_->yAxis->coordToPixel(point.y()));
  };
  QRectF pixels = QRectF(pixel(boxes_[box].area.topLeft()), pixel(boxes_[box].area.bottomRight())).normalized();
  pixels.setSize(pixels.size().expandedTo({narrowest_box, 1}));
  return pixels;
}

std::optional<std::size_t> Plot::box_at(const QPointF& pixel) const {
  // Thin boxes are hard to hit, so a near miss counts if nothing is hit squarely.
  for (const double slack : {0.0, 3.0}) {
    for (std::size_t box = boxes_.size(); box-- > 0;) {
      if (pixels_of(box).adjusted(-slack, -slack, slack, slack).contains(pixel)) {
        return box;
      }
    }
  }
  return std::nullopt;
}

}  // namespace npuscope::window
