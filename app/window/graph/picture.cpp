#include "window/graph/picture.h"

#include <QBuffer>
#include <QFontInfo>
#include <QFontMetricsF>
#include <QImage>
#include <QtSvg/QSvgGenerator>
#include <cmath>

#include "base/error.h"
#include "window/graph/painting.h"

namespace npuscope::window {
namespace {

constexpr double margin = 24;

constexpr double longest_png_side = 32'000;  // Qt paints no further
constexpr double most_png_pixels = 50e6;

// Returns the size that it takes. Without a painter, it only measures.
QSizeF paint(const Picture& picture, QPainter* painter) {
  // In pixels, so that the text fits its boxes whatever the file's resolution.
  QFont font = picture.font;
  font.setPixelSize(QFontInfo(picture.font).pixelSize());
  const QFontMetricsF metrics(font);
  const auto write = [&](double x, double y, const QString& text) {
    if (painter != nullptr) {
      painter->setFont(font);
      painter->setPen(picture.palette.text().color());
      painter->drawText(QPointF(x, y), text);
    }
    return metrics.horizontalAdvance(text);
  };
  const int legend_width = Legend::width_of(picture.legend, QFontMetrics(font));
  if (painter != nullptr) {
    painter->setFont(font);
    painter->setPen(picture.palette.text().color());
    Legend::draw(picture.legend, *painter,
                 QRectF(margin, margin - metrics.ascent(), legend_width, metrics.height()).toRect());
  }
  double y = margin + metrics.height() + 4;
  QSizeF size(std::max<double>(legend_width, write(margin, y, picture.remark)) + 2 * margin, y);
  y += picture.remark.isEmpty() ? 4 : margin;
  double x = margin;
  for (const Picture::Side& side : picture.sides) {
    const QRectF& bounds = side.drawing->bounds;
    const double width = std::max(write(x, y, side.caption), bounds.width());
    if (painter != nullptr) {
      painter->save();
      painter->translate(QPointF(x, y + margin) - bounds.topLeft());
      GraphPainter{*side.drawing, side.marks, picture.palette, font}.paint(*painter, bounds);
      painter->restore();
    }
    x += width + 2 * margin;
    size = size.expandedTo({x - margin, y + bounds.height() + 2 * margin});
  }
  return size;
}

}  // namespace

QByteArray Picture::rendered(const QString& suffix) const {
  require(suffix == "svg" || suffix == "png", "a graph is saved as .svg or .png");
  const QSizeF size = paint(*this, nullptr);
  const auto paint_on = [&](QPaintDevice& device, double scale) {
    QPainter painter(&device);
    painter.scale(scale, scale);
    painter.fillRect(QRectF({}, size + QSizeF(2, 2)), palette.base());
    paint(*this, &painter);
  };
  QBuffer file;
  file.open(QIODevice::WriteOnly);
  if (suffix == "svg") {
    QSvgGenerator svg;
    svg.setOutputDevice(&file);
    svg.setTitle("npuscope graph");
    svg.setResolution(96);
    svg.setSize(size.toSize());
    svg.setViewBox(QRectF({}, size));
    paint_on(svg, 1);
  } else {
    const double scale = std::min({2.0, longest_png_side / std::max(size.width(), size.height()),
                                   std::sqrt(most_png_pixels / (size.width() * size.height()))});
    require(scale >= 0.6, "the graph measures {:.0f} by {:.0f} pixels, which is too large for a PNG; save it as SVG",
            size.width(), size.height());
    QImage image((size * scale).toSize(), QImage::Format_RGB32);
    require(!image.isNull(), "there is too little memory for the PNG; save it as SVG");
    paint_on(image, scale);
    require(image.save(&file, "PNG"), "the PNG could not be encoded");
  }
  return file.data();
}

}  // namespace npuscope::window
