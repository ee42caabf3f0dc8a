#include "window/widgets/plain_text.h"

#include <QLocale>
#include <algorithm>
#include <span>

namespace npuscope::window {

QString grouped(std::int64_t number) { return QLocale(QLocale::English).toString(qint64{number}); }

QStringList bullets(const std::vector<std::string>& items, std::size_t most) {
  QStringList lines;
  for (const std::string& item : std::span(items).first(std::min(items.size(), most))) {
    lines << "• " + to_qt(item);
  }
  if (items.size() > most) {
    lines << QObject::tr("and %1 more").arg(items.size() - most);
  }
  return lines;
}

QLabel* plain_label(const char* object_name) {
  auto* label = new QLabel;
  label->setObjectName(object_name);
  label->setTextFormat(Qt::PlainText);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label->setWordWrap(true);
  label->setMinimumWidth(1);
  return label;
}

QString plain_tooltip(const QString& text) {
  return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

void show_dialog(QWidget* parent, QMessageBox::Icon icon, const QString& headline, const QString& details) {
  // One text, since the informative text does not obey setTextFormat().
  auto* box = new QMessageBox(icon, "npuscope", {}, QMessageBox::Ok, parent);
  box->setTextFormat(Qt::PlainText);
  box->setText(details.isEmpty() ? headline : headline + "\n\n" + details);
  box->setTextInteractionFlags(Qt::TextSelectableByMouse);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

}  // namespace npuscope::window
