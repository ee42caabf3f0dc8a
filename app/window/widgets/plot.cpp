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
    case Plot::Style::choices:
      graph.setLineStyle(QCPGraph::lsStepLeft);
      graph.setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 8));
      break;
    case Plot::Style::spikes:
      graph.setLineStyle(QCPGraph::lsImpulse);
      graph.setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 7));
      break;
    case Plot::Style::target:
      graph.setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssCircle, QPen(colour, 2), Qt::NoBrush, 17));
      break;
    case Plot::Style::rule: {
      auto* rule = new QCPItemStraightLine(graph.parentPlot());
      rule->setPen(QPen(colour, 2, Qt::DashLine));
      rule->point1->setCoords(graph.dataMainKey(0), 0);
      rule->point2->setCoords(graph.dataMainKey(0), graph.dataMainValue(0) + 1);
      break;
    }
  }
}

QCPRange with_margin(const QCPRange& range, double share) {
  const double margin = range.size() > 0 ? share * range.size() : std::max(1.0, std::abs(range.lower) * share);
  return {range.lower - margin, range.upper + margin};
}

}  // namespace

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
  plot_->setLocale(QLocale::c());  // The text around it has decimal points in any locale.
  plot_->setPlottingHint(QCP::phFastPolylines);
  plot_->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
  plot_->axisRect()->setRangeDrag(Qt::Horizontal);
  plot_->axisRect()->setRangeZoom(Qt::Horizontal);
  plot_->axisRect()->setMinimumMargins({15, 8, 25, 8});
  connect(plot_, &QCustomPlot::mouseDoubleClick, this, &Plot::fit);
  follow_mouse();
}

void Plot::follow_mouse() {
  connect(plot_, &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) { pressed_ = event->position(); });
  connect(plot_, &QCustomPlot::mouseMove, this, [this](const QMouseEvent* event) {
    plot_->setCursor(choice_at(event->position()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
  });
  connect(plot_, &QCustomPlot::mouseRelease, this, [this](const QMouseEvent* event) {
    const bool is_click = event->button() == Qt::LeftButton && (event->position() - pressed_).manhattanLength() < 4;
    if (const std::optional<std::size_t> point = choice_at(event->position()); point && is_click) {
      Q_EMIT point_clicked(*point);
    }
  });
}

QWidget& Plot::canvas() const { return *plot_; }

QPointF Plot::pixel_of(std::size_t point) const {
  return {plot_->xAxis->coordToPixel(curves_.front().x[point]), plot_->yAxis->coordToPixel(curves_.front().y[point])};
}

std::optional<std::size_t> Plot::choice_at(QPointF pixel) const {
  if (curves_.empty() || (curves_.front().style != Style::choices && curves_.front().style != Style::spikes)) {
    return std::nullopt;
  }
  std::optional<std::size_t> nearest;
  double least = 12;
  for (std::size_t point = 0; point < curves_.front().y.size(); ++point) {
    if (const double distance = QLineF(pixel, pixel_of(point)).length(); distance < least) {
      least = distance;
      nearest = point;
    }
  }
  return nearest;
}

void Plot::leave_out_zero() {
  shows_zero_ = false;
  plot_->setLocale(QLocale(QLocale::English));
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
      Legend::draw(plot->legend_->entries(), painter, QRect(0, 0, each.width(), legend_height));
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

void Plot::set_labels(const QString& x, const QString& y) {
  plot_->xAxis->setLabel(x);
  plot_->yAxis->setLabel(y);
}

QStringList Plot::labels() const { return {plot_->xAxis->label(), plot_->yAxis->label()}; }

void Plot::set_curves(std::vector<Curve> curves) {
  curves_ = std::move(curves);
  plot_->clearGraphs();
  plot_->clearItems();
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

void Plot::fit() {
  std::optional<std::pair<QCPRange, QCPRange>> bounds;
  const auto include = [&](double x, double y) {
    if (std::isfinite(x) && std::isfinite(y)) {
      bounds = bounds.value_or(std::pair(QCPRange(x, x), shows_zero_ ? QCPRange(0, 0) : QCPRange(y, y)));
      bounds->first.expand(x);
      bounds->second.expand(y);
    }
  };
  for (const Curve& curve : curves_) {
    for (std::size_t i = 0; i < curve.y.size(); ++i) {
      include(curve.x[i], curve.y[i]);
    }
  }
  if (bounds) {
    plot_->xAxis->setRange(with_margin(bounds->first, 0.02));
    plot_->yAxis->setRange(with_margin(bounds->second, 0.06));
  }
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

}  // namespace npuscope::window
