#include "window/views/bench_forms.h"

#include <QBoxLayout>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <algorithm>
#include <array>

#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

// A table takes the first three.
constexpr std::array<std::pair<DataType, DataType>, 4> types{{{DataType::i8, DataType::i8},
                                                              {DataType::u8, DataType::u8},
                                                              {DataType::i16, DataType::i16},
                                                              {DataType::i8, DataType::i16}}};

QStringList type_names() { return {"int8", "uint8", "int16"}; }

int index_of(DataType input, DataType output) {
  const auto* found = std::ranges::find(types, std::pair(input, output));
  return found == types.end() ? 0 : static_cast<int>(found - types.begin());
}

QSpinBox* zero_box(const char* object_name) {
  auto* box = new QSpinBox;
  box->setObjectName(object_name);
  box->setKeyboardTracking(false);
  return box;
}

void set_zero(QSpinBox& box, DataType type, std::int64_t zero) {
  box.setRange(static_cast<int>(lowest_of(type)), static_cast<int>(highest_of(type)));
  box.setValue(static_cast<int>(zero));
}

}  // namespace

TableBenchForm::TableBenchForm(std::function<void()> changed)
    : input_zero_(zero_box("bench_input_zero")), output_zero_(zero_box("bench_output_zero")) {
  function_->setObjectName("bench_function");
  for (const std::string& name : TableBench::functions()) {
    function_->addItem(to_qt(name));
  }
  type_->setObjectName("bench_type");
  type_->addItems(type_names());

  slope_->setPrefix(tr("slope "));
  slope_->setDecimals(4);
  slope_->setRange(-16, 16);
  slope_->setSingleStep(0.05);

  auto* fit = new QPushButton(tr("Fit the output"));
  fit->setObjectName("bench_fit");
  fit->setToolTip(tr("Sets the output's scale and zero point to hold the function's results, or as TFLite demands"));

  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  const std::array<std::array<QWidget*, 6>, 2> cells{
      {{function_, new QLabel(tr("Input scale:")), input_scale_, new QLabel(tr("zero point:")), input_zero_, slope_},
       {type_, new QLabel(tr("Output scale:")), output_scale_, new QLabel(tr("zero point:")), output_zero_, fit}}};
  for (int row = 0; row < 2; ++row) {
    for (int column = 0; column < 6; ++column) {
      grid->addWidget(cells[row][column], row, column);
    }
  }
  grid->setColumnStretch(6, 1);
  set_bench({});

  const auto edited = [this, changed = std::move(changed)] {
    if (!is_setting_) {
      changed();
    }
  };
  for (QComboBox* box : {function_, type_}) {
    connect(box, &QComboBox::activated, this, [this, edited] {
      set_bench(TableBench::usual(bench().function, bench().type));
      edited();
    });
  }
  for (QDoubleSpinBox* box : std::initializer_list<QDoubleSpinBox*>{input_scale_, output_scale_, slope_}) {
    connect(box, &QDoubleSpinBox::valueChanged, this, edited);
  }
  for (QSpinBox* box : {input_zero_, output_zero_}) {
    connect(box, &QSpinBox::valueChanged, this, edited);
  }
  connect(fit, &QPushButton::clicked, this, [this, edited] {
    TableBench fitted = bench();
    fitted.fit_output();
    set_bench(fitted);
    edited();
  });
}

TableBench TableBenchForm::bench() const {
  return {function_->currentText().toStdString(),
          types.at(type_->currentIndex()).first,
          input_scale_->value(),
          input_zero_->value(),
          output_scale_->value(),
          output_zero_->value(),
          slope_->value()};
}

void TableBenchForm::set_bench(const TableBench& bench) {
  const QScopedValueRollback setting(is_setting_, true);
  function_->setCurrentText(to_qt(bench.function));
  type_->setCurrentIndex(index_of(bench.type, bench.type));
  input_scale_->setValue(bench.input_scale);
  set_zero(*input_zero_, bench.type, bench.input_zero);
  output_scale_->setValue(bench.output_scale);
  set_zero(*output_zero_, bench.type, bench.output_zero);
  slope_->setValue(bench.slope);
  slope_->setVisible(bench.function == "leaky_relu");
}

SoftmaxBenchForm::SoftmaxBenchForm(std::function<void()> changed) : zero_(zero_box("softmax_zero")) {
  types_->setObjectName("softmax_type");
  types_->addItems(type_names() << tr("int8 to int16"));
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  for (QWidget* widget :
       std::initializer_list<QWidget*>{types_, new QLabel(tr("Scale:")), scale_, new QLabel(tr("Zero point:")), zero_,
                                       new QLabel(tr("Beta:")), beta_}) {
    row->addWidget(widget);
  }
  row->addStretch();
  set_bench({});

  const auto edited = [this, changed = std::move(changed)] {
    if (!is_setting_) {
      changed();
    }
  };
  connect(types_, &QComboBox::activated, this, [this, edited] {
    // The type covers the same real range as the one before it.
    SoftmaxBench next = bench();
    const auto levels = static_cast<double>(highest_of(next.input_type) - lowest_of(next.input_type) + 1);
    next.scale *= (zero_->maximum() - zero_->minimum() + 1) / levels;
    next.zero = next.input_type == DataType::u8 ? 128 : 0;
    set_bench(next);
    edited();
  });
  connect(scale_, &QDoubleSpinBox::valueChanged, this, edited);
  connect(beta_, &QDoubleSpinBox::valueChanged, this, edited);
  connect(zero_, &QSpinBox::valueChanged, this, edited);
}

SoftmaxBench SoftmaxBenchForm::bench() const {
  const auto [input, output] = types.at(types_->currentIndex());
  return {input, output, scale_->value(), zero_->value(), beta_->value()};
}

void SoftmaxBenchForm::set_bench(const SoftmaxBench& bench) {
  const QScopedValueRollback setting(is_setting_, true);
  types_->setCurrentIndex(index_of(bench.input_type, bench.output_type));
  scale_->setValue(bench.scale);
  set_zero(*zero_, bench.input_type, bench.zero);
  beta_->setValue(bench.beta);
}

}  // namespace npuscope::window
