#pragma once

#include <QDoubleSpinBox>
#include <cmath>

namespace npuscope::window {

// Shows a decimal point, as all the text around it does, and takes a typed comma for one.
class DecimalBox : public QDoubleSpinBox {
 public:
  explicit DecimalBox(const char* object_name) {
    setObjectName(object_name);
    setLocale(QLocale::c());
    setKeyboardTracking(false);
  }

  QValidator::State validate(QString& text, int& position) const override {
    return QDoubleSpinBox::validate(text.replace(',', '.'), position);
  }
};

// A positive number of any size, such as 0.0625 or 3e-5. Four steps double it.
class ScaleBox : public DecimalBox {
 public:
  explicit ScaleBox(const char* object_name) : DecimalBox(object_name) {
    setDecimals(50);
    setRange(1e-30, 1e30);
    setMinimumWidth(15 * fontMetrics().horizontalAdvance('0'));
  }

  void stepBy(int steps) override { setValue(value() * std::exp2(steps / 4.0)); }
  [[nodiscard]] QString textFromValue(double value) const override { return QString::number(value, 'g', 8); }
  // The text has fewer digits than the value, which must not change unless the text has.
  [[nodiscard]] double valueFromText(const QString& text) const override {
    return text == textFromValue(value()) ? value() : text.toDouble();
  }
  QValidator::State validate(QString& text, int& /*position*/) const override {
    const double typed = text.replace(',', '.').toDouble();
    return typed >= minimum() && typed <= maximum() ? QValidator::Acceptable : QValidator::Intermediate;
  }
};

}  // namespace npuscope::window
