#pragma once

#include <QComboBox>
#include <QSpinBox>
#include <functional>

#include "analysis/benches.h"
#include "window/widgets/number_boxes.h"

// The settings of the two benches. `changed` hears only of the user's changes.
namespace npuscope::window {

class TableBenchForm : public QWidget {
 public:
  explicit TableBenchForm(std::function<void()> changed);

  [[nodiscard]] TableBench bench() const;
  void set_bench(const TableBench& bench);

 private:
  QComboBox* function_ = new QComboBox;
  QComboBox* type_ = new QComboBox;
  ScaleBox* input_scale_ = new ScaleBox("bench_input_scale");
  QSpinBox* input_zero_;
  ScaleBox* output_scale_ = new ScaleBox("bench_output_scale");
  QSpinBox* output_zero_;
  DecimalBox* slope_ = new DecimalBox("bench_slope");
  bool is_setting_ = false;
};

class SoftmaxBenchForm : public QWidget {
 public:
  explicit SoftmaxBenchForm(std::function<void()> changed);

  [[nodiscard]] SoftmaxBench bench() const;
  void set_bench(const SoftmaxBench& bench);

 private:
  QComboBox* types_ = new QComboBox;
  ScaleBox* scale_ = new ScaleBox("softmax_scale");
  QSpinBox* zero_;
  ScaleBox* beta_ = new ScaleBox("softmax_beta");
  bool is_setting_ = false;
};

}  // namespace npuscope::window
