#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/contender.h"
#include "analysis/error_totals.h"

// Runs a data set through float, quantised and compiled models. docs/accuracy.md gives the method.
namespace npuscope {

// Two models, by their positions. The first says what is expected.
struct ModelPair {
  std::size_t first = 0;
  std::size_t second = 0;
  bool must_match = false;  // so a difference is a fault
  std::vector<ErrorTotals> outputs;
  std::int64_t same_class = 0;  // samples
  std::optional<std::size_t> first_other_class;
  std::int64_t different = 0;  // samples, where they must match
};

struct LayerError {
  OperationRef operation;  // of the quantised model
  TensorRef tensor;
  TensorRef float_tensor;  // of a trained float model; null against the float reference
  ErrorTotals error;

  // "#3 tfl.conv_2d 'block1/conv'"
  [[nodiscard]] std::string title() const;
};

// The first sample on which a model does not do what it must.
struct Departure {
  std::size_t sample = 0;
  std::string message;
  OperationRef operation;  // the first that differs, if that is known
};

struct Accuracy {
  std::vector<Contender> models;  // by kind
  std::shared_ptr<const DataSet> samples;
  std::size_t samples_run = 0;  // all of them, unless a command stream faults
  Tensors outputs;              // of the first model that is a file

  std::int64_t classes = 0;           // 0 unless the models are classifiers
  std::vector<std::int64_t> correct;  // for each model; empty without labels
  std::vector<ModelPair> pairs;
  std::optional<std::size_t> layers_model;  // the quantised one, if there is a float one too; that is the first
  std::vector<LayerError> layers;           // worst first
  std::optional<Departure> departure;
  std::vector<std::string> notes;

  // The name of a model's kind, numbered if two share it.
  [[nodiscard]] std::string title(std::size_t model) const;
  // "97.50% (39 of 40)"
  [[nodiscard]] std::string share_text(std::int64_t count) const;
  // How many samples and classes there are, and why a figure is missing.
  [[nodiscard]] std::string headline() const;
  // Whether the models that must match do; empty if none must.
  [[nodiscard]] std::string verdict() const;
  // What "float" means here, where that needs saying.
  [[nodiscard]] std::string float_remark() const;
};

// Adds a float reference if there is a quantised model and no float one. Holds one sample at a time.
Accuracy measure_accuracy(std::vector<Contender> models, const DataSetFiles& files, const Progress& progress = {});

}  // namespace npuscope
