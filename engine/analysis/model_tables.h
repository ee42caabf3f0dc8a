#pragma once

#include "analysis/dataflow.h"
#include "analysis/layer_labels.h"
#include "analysis/table_error.h"
#include "plan/step.h"

// All of a model's tables and built-in functions, in terms that let a user compare them.
namespace npuscope {

// A table of the model's that collapse-tables has made part of another.
struct InnerTable {
  std::string function;
  std::int64_t levels = 0;
  double widest_gap = 0;  // in its own steps

  // "the sigmoid inside reaches 16 distinct outputs, at most 52 steps apart"
  [[nodiscard]] std::string text() const;
};

struct ModelTable {
  Operations uses;      // the kernels, or a compiled file's layers: an LSTM uses one table at every step
  OperationRef source;  // the user's operator; null if it is not known
  std::string layer;    // "#4 tfl.logistic 'gate'"
  TableCurve curve;
  std::optional<TableError> error;  // absent if the meaning is not known
  // The real size of the step that errors are given in. That is the table's own, but for a 32-bit table it is that of
  // the softmax's output, or else a 256th of its range: nobody sees the finer one.
  double step = 1;
  std::int64_t levels = 0;  // distinct outputs
  double widest_gap = 0;    // between two levels with none between them, in steps
  // The rest are real sizes.
  double range = 0;                // of the outputs that the function covers; at least a step
  double table_error = 0;          // the largest, at the inputs that can be stored
  double error_with_rounding = 0;  // the largest, at any real input, which is first rounded to one of those
  std::optional<InnerTable> inner;

  // What the tables are ranked by.
  [[nodiscard]] double loss() const { return error_with_rounding / range; }
};

// Names the table whose inner one has the widest gap, which its own rank may hide. Empty unless several have one.
std::string coarsest_inner_text(const std::vector<ModelTable>& tables);

// The last stage's module whose kernels are not yet cut into stripes.
const Module& lowered_module(std::span<const Stage> stages);

// Both give the worst first. `labels` may be empty.
std::vector<ModelTable> model_tables(std::span<const Stage> stages, const Progress& progress = {});
std::vector<ModelTable> model_tables(const Dataflow& flow, const std::vector<LayerLabel>& labels,
                                     const Progress& progress = {});

// Empty if the layer has neither a table nor a built-in function.
std::optional<ModelTable> table_of_layer(const Dataflow& flow, const std::vector<LayerLabel>& labels,
                                         std::size_t layer);

// How a table fares on some data.
struct TableUse {
  std::vector<std::int64_t> counts;  // for each input; empty if they cannot be known
  std::int64_t lookups = 0;
  std::int64_t levels = 0;
  double largest = 0;  // real, like the mean
  double mean = 0;
};

// One for each table, over all the frames. `module` is lowered_module(), or for a compiled file its source.
std::vector<TableUse> table_uses(const Module& module, const std::vector<ModelTable>& tables,
                                 const std::vector<std::vector<ArrayRef>>& frames, const Progress& progress = {});

// A line for each input. `use` may be empty.
std::string table_csv(const ModelTable& table, const TableUse& use);

}  // namespace npuscope
