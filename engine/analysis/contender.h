#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/float_reference.h"
#include "analysis/step_values.h"
#include "formats/data_set.h"

// The models that a data set is run through.
namespace npuscope {

// In the order in which one is made from another.
enum class ModelKind : std::uint8_t { float_reference, trained_float, quantised, compiled };

// "float reference", "float", "quantised" or "compiled".
std::string_view name_of(ModelKind kind);

struct Contender {
  ModelKind kind = ModelKind::quantised;
  std::string name;           // of its file, or of the one that it is made from
  Step step;                  // for a float reference, its source
  std::vector<Stage> stages;  // if it was compiled here and now

  // A file as it was read. Its content decides the kind.
  static Contender of(std::string name, const Step& step);
  // Our compilation, with all its stages.
  static Contender of(std::string name, std::span<const Stage> stages);

  [[nodiscard]] const Module& module() const { return step.program ? step.program->module : step.module; }
  [[nodiscard]] const Graph& graph() const { return module().main(); }
  // Where it comes from, in a few words.
  [[nodiscard]] std::string origin() const;
};

// Runs sample after sample, each from a fresh state.
class ContenderRunner {
 public:
  explicit ContenderRunner(const Contender& model);

  void start_sample();
  Inference run(const std::vector<ArrayRef>& frame, Keep keep, const Progress& progress);

  // Null for the other kinds.
  [[nodiscard]] const FloatReference* reference() const { return reference_ ? &*reference_ : nullptr; }

 private:
  const Contender* model_;
  bool has_state_;
  bool has_run_ = false;
  std::optional<FloatReference> reference_;
  std::unique_ptr<Simulator> simulator_;
};

// The same real values in the type of `to`. Where only one side has a scale for the same integers, it serves both.
Array converted(const Array& values, const Tensor& from, const Tensor& to);

// A sample that was read for the inputs of `samples`, as frames for a model that has `inputs`.
Frames frames_for(const DataSet& samples, const std::vector<SampleInput>& sample, const Tensors& inputs);

}  // namespace npuscope
