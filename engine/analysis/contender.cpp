#include "analysis/contender.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/placement.h"
#include "analysis/real_values.h"
#include "analysis/runnable.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/input_file.h"

namespace npuscope {
namespace {

bool keeps_anything(const Graph& graph) {
  return has_state(graph) || std::ranges::any_of(graph.tensors(), &Tensor::is_variable);
}

bool stores_alike(const Tensor& first, const Tensor& second) {
  return first.element() == second.element() &&
         (!has_scale(first.type) || !has_scale(second.type) || first.type.quantization == second.type.quantization);
}

}  // namespace

std::string_view name_of(ModelKind kind) {
  constexpr auto names = std::to_array<std::string_view>({"float reference", "float", "quantised", "compiled"});
  return names.at(static_cast<std::size_t>(kind));
}

Contender Contender::of(std::string name, const Step& step) {
  Contender model{ModelKind::compiled, std::move(name), step};
  if (!step.program) {
    model.kind = is_float_model(model.graph()) ? ModelKind::trained_float : ModelKind::quantised;
  }
  return model;
}

Contender Contender::of(std::string name, std::span<const Stage> stages) {
  return {ModelKind::compiled, std::move(name), stages.back().step, {stages.begin(), stages.end()}};
}

std::string Contender::origin() const {
  if (kind == ModelKind::float_reference) {
    return printable(name) + ", dequantised";
  }
  return printable(name) + (stages.empty() ? "" : ", compiled by npuscope");
}

ContenderRunner::ContenderRunner(const Contender& model)
    : model_(&model), has_state_(std::ranges::any_of(model.module().graphs, keeps_anything)) {
  at(model.origin(), [&] {
    if (model.kind == ModelKind::float_reference) {
      reference_.emplace(model.module());
    } else {
      simulator_ = make_simulator(model.step);
    }
  });
}

void ContenderRunner::start_sample() {
  // Without state, one simulator serves every sample, and keeps the weights that it has prepared.
  if (!std::exchange(has_run_, false) || !has_state_) {
    return;
  }
  if (reference_) {
    reference_->reset();
  } else {
    simulator_ = make_simulator(model_->step);
  }
}

Inference ContenderRunner::run(const std::vector<ArrayRef>& frame, Keep keep, const Progress& progress) {
  has_run_ = true;
  return at(model_->origin(), [&] {
    return reference_ ? reference_->run(frame, keep, progress) : simulator_->run(frame, keep, progress);
  });
}

Array converted(const Array& values, const Tensor& from, const Tensor& to) {
  if (stores_alike(from, to)) {
    return values;
  }
  std::string note;
  return with_type_of(to, Array::of(DataType::f32, values.shape, real_values(values, from.type)), note);
}

Frames frames_for(const DataSet& samples, const std::vector<SampleInput>& sample, const Tensors& inputs) {
  Frames frames;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const Tensor& read_for = *samples.inputs()[i];
    const Tensor& input = *inputs.at(i);
    const Array& given = sample[i].values;
    const Array values = at(sample[i].place, [&] {
      std::string note;
      // Real values are rounded once, and not at all for a float model.
      const bool is_real = given.type == DataType::f32 || given.type == DataType::f64;
      return is_real && !stores_alike(read_for, input)
                 ? with_type_of(input, given, note)
                 : converted(with_type_of(read_for, given, note), read_for, input);
    });
    const std::vector<ArrayRef> own = frames_of(values, input);
    require(i == 0 || own.size() == frames.size(), "{}: it has {}, but {} has {}", sample[i].place,
            count_of(std::ssize(own), "frame"), sample[0].place, frames.size());
    frames.resize(own.size());
    for (std::size_t frame = 0; frame < own.size(); ++frame) {
      frames[frame].push_back(own[frame]);
    }
  }
  return frames;
}

}  // namespace npuscope
