#include "analysis/accuracy.h"

#include <algorithm>
#include <set>

#include "analysis/compare.h"
#include "analysis/float_partners.h"
#include "analysis/real_values.h"
#include "analysis/roles.h"
#include "analysis/verify.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/labels.h"

namespace npuscope {
namespace {

constexpr std::int64_t cycles_per_element = 3;
// A calibrated range clips a few outliers. More than this suggests another normalisation.
constexpr double most_clipped = 0.05;

bool is_float(const Contender& model) { return model.kind <= ModelKind::trained_float; }

bool is_scaled(const TensorRef& tensor) { return has_scale(tensor->type); }

std::vector<Contender> lined_up(std::vector<Contender> models) {
  std::ranges::stable_sort(models, {}, &Contender::kind);
  if (const Contender& first = models.front();
      first.kind == ModelKind::quantised && std::ranges::any_of(first.graph().tensors(), is_scaled)) {
    models.insert(models.begin(), Contender{ModelKind::float_reference, first.name, first.step});
  }
  return models;
}

bool can_be_converted(const Tensor& ours, const Tensor& theirs) {
  const auto is_real = [](const Tensor& tensor) { return tensor.element() == DataType::f32 || has_scale(tensor.type); };
  return ours.element() == theirs.element() || (is_real(ours) && is_real(theirs));
}

ComparedFile file_of(const Contender& model) { return {model.name, model.step}; }

bool must_match(const Contender& first, const Contender& second) {
  if (second.kind == ModelKind::compiled) {
    return !is_float(first);
  }
  // Two quantisations of one model promise each other nothing.
  const auto are_alike = [](const Tensors& ours, const Tensors& theirs) {
    return std::ranges::equal(ours, theirs, {}, &Tensor::type, &Tensor::type);
  };
  return first.kind == second.kind && are_alike(first.graph().inputs, second.graph().inputs) &&
         are_alike(first.graph().outputs, second.graph().outputs);
}

bool is_vector(const TensorRef& tensor) {
  return is_numeric(tensor->element()) && tensor->size() > 1 && std::ranges::max(tensor->shape()) == tensor->size();
}

// The first of the largest, as numpy.argmax.
std::int64_t top_class(const Array& scores) {
  const std::vector<double> values = scores.as<double>();
  return std::ranges::max_element(values) - values.begin();
}

class Measurer {
 public:
  Measurer(std::vector<Contender> models, const DataSetFiles& files, const Progress& progress)
      : progress_(progress), quiet_{progress.stop, {}} {
    result_.models = lined_up(std::move(models));
    result_.outputs = result_.models.front().graph().outputs;
    pair_models();
    open_samples(files);
    find_classes();
    runners_.reserve(result_.models.size());
    for (const Contender& model : result_.models) {
      runners_.emplace_back(model);
      outputs_.push_back(typed_outputs(model));
    }
  }

  Accuracy measure() {
    const std::size_t count = result_.samples->size();
    for (std::size_t sample = 0; sample < count; ++sample) {
      progress_.report("Running samples", sample, count);
      try {
        measure(sample);
      } catch (const ExecutionFault& fault) {
        result_.departure = result_.departure.value_or(Departure{sample, fmt::format("Fault: {}", fault.what())});
        result_.notes.push_back(
            fmt::format("the run stopped at {}, since {}", result_.samples->name(sample), fault.cause()));
        break;
      }
      ++result_.samples_run;
    }
    std::ranges::stable_sort(result_.layers, std::greater(),
                             [](const LayerError& layer) { return layer.error.relative(); });
    add_closing_notes();
    return std::move(result_);
  }

 private:
  void pair_models() {
    const std::vector<Contender>& models = result_.models;
    for (std::size_t second = 1; second < models.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        require_same_interface(file_of(models[first]), file_of(models[second]), can_be_converted);
        result_.pairs.push_back({first, second, must_match(models[first], models[second]),
                                 std::vector<ErrorTotals>(result_.outputs.size())});
      }
    }
    if (models.size() > 1 && is_float(models[0]) && models[1].kind == ModelKind::quantised) {
      result_.layers_model = 1;
    }
  }

  // Each input is read for the first model that quantises it, whose scale tells how pictures were prepared.
  void open_samples(const DataSetFiles& files) {
    Tensors inputs = result_.models.front().graph().inputs;
    bool takes_floats = false;
    for (const Contender& model : result_.models) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const TensorRef& own = model.graph().inputs[i];
        takes_floats = takes_floats || own->element() == DataType::f32;
        inputs[i] = is_scaled(own) && !is_scaled(inputs[i]) ? own : inputs[i];
      }
    }
    result_.samples = std::make_shared<const DataSet>(files, inputs, takes_floats, result_.notes, quiet_);
  }

  void find_classes() {
    const Tensors& outputs = result_.outputs;
    const DataSetFiles& files = result_.samples->files();
    const bool has_labels = !files.labels.empty() || !files.classes.empty();
    const auto scores = std::ranges::find_if(outputs, is_vector);
    if (scores == outputs.end()) {
      if (has_labels) {
        result_.notes.emplace_back("the labels are not used, since no output is a vector with a score for each class");
      }
      return;
    }
    // A vector as long as the input is more likely a mask or a reconstruction.
    if (!has_labels && (outputs.size() > 1 || (*scores)->size() == result_.samples->inputs().front()->size())) {
      return;
    }
    scores_ = scores - outputs.begin();
    if (outputs.size() > 1) {
      result_.notes.push_back(fmt::format("output {} {} is taken as the classes' scores", scores_, (*scores)->label()));
    }
    result_.classes = (*scores)->size();
    labels_ = read_labels(*result_.samples, result_.classes, result_.notes);
    result_.correct.resize(labels_.empty() ? 0 : result_.models.size());
  }

  // As the model's results are to be read. A raw compiled file has no scales, and borrows those of its source.
  [[nodiscard]] Tensors typed_outputs(const Contender& model) const {
    Tensors outputs = model.graph().outputs;
    outputs.resize(result_.outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (model.kind == ModelKind::float_reference && is_scaled(outputs[i])) {
        outputs[i] = share(Tensor{.type = {DataType::f32, outputs[i]->shape()}});
      }
      for (const Contender& other : result_.models) {
        if (const TensorRef& theirs = other.graph().outputs[i];
            !is_scaled(outputs[i]) && is_scaled(theirs) && theirs->element() == outputs[i]->element()) {
          outputs[i] = theirs;
        }
      }
    }
    return outputs;
  }

  // What one sample adds, frame by frame.
  struct Tally {
    std::vector<std::vector<ErrorSums>> outputs;  // for each pair
    std::vector<std::string> differences;         // for each pair, the first; empty if there is none
    std::vector<ErrorSums> layers;
  };

  void measure(std::size_t sample) {
    const std::vector<SampleInput> given = result_.samples->read(sample);
    std::vector<Frames> frames;
    frames.reserve(runners_.size());
    for (std::size_t model = 0; model < runners_.size(); ++model) {
      const Tensors& inputs = result_.models[model].graph().inputs;
      const bool is_as_before = model > 0 && std::ranges::equal(inputs, result_.models[model - 1].graph().inputs, {},
                                                                &Tensor::type, &Tensor::type);
      frames.push_back(is_as_before ? frames.back() : frames_for(*result_.samples, given, inputs));
      runners_[model].start_sample();
    }
    note_conversions(given);

    Tally tally{{result_.pairs.size(), std::vector<ErrorSums>(result_.outputs.size())},
                std::vector<std::string>(result_.pairs.size())};
    std::vector<Inference> results;
    for (std::size_t frame = 0; frame < frames.front().size(); ++frame) {
      results.assign(runners_.size(), {});
      // Backwards, so that it is a file that reports an operator that cannot be simulated, and not its float reference.
      for (std::size_t model = runners_.size(); model-- > 0;) {
        const Keep keep = result_.layers_model && model <= *result_.layers_model ? Keep::everything : Keep::outputs;
        results[model] =
            at(result_.samples->name(sample), [&] { return runners_[model].run(frames[model][frame], keep, quiet_); });
      }
      tally_outputs(results, tally);
      if (result_.layers_model) {
        if (sample == 0 && frame == 0) {
          list_layers(results[*result_.layers_model].tensors, results.front().tensors);
        }
        tally_layers(results[*result_.layers_model].tensors, results.front().tensors, tally);
      }
    }
    add(sample, tally, frames);
    if (result_.classes > 0) {
      add_classes(sample, results);
    }
  }

  void tally_outputs(const std::vector<Inference>& results, Tally& tally) const {
    for (std::size_t index = 0; index < result_.pairs.size(); ++index) {
      const ModelPair& pair = result_.pairs[index];
      for (std::size_t i = 0; i < result_.outputs.size(); ++i) {
        const Tensor& ours = *outputs_[pair.first][i];
        const Tensor& theirs = *outputs_[pair.second][i];
        const Array& expected = *results[pair.first].outputs.at(i);
        const Array& found = *results[pair.second].outputs.at(i);
        tally.outputs[index][i] += ErrorSums::between(expected, ours.type, found, theirs.type);
        if (pair.must_match && tally.differences[index].empty()) {
          if (const auto difference = first_difference(expected, converted(found, theirs, ours))) {
            tally.differences[index] = fmt::format("in output {}, {}", i, difference->text());
          }
        }
      }
    }
  }

  void list_layers(const Values& stored, const Values& reals) {
    const Graph& graph = result_.models[1].graph();
    const bool is_trained = result_.models[0].kind == ModelKind::trained_float;
    std::map<int, TensorRef> partners;
    if (is_trained) {
      partners = float_partners(graph, stored, result_.models[0].graph(), reals);
    }
    std::int64_t unpaired = 0;
    for (const OperationRef& operation : graph.operations) {
      for (const TensorRef& tensor : operation->outputs) {
        // A reshape would only repeat the row of its input.
        if (role_of(*operation) == Role::reshape || !stored.contains(tensor->id) ||
            (!is_scaled(tensor) && tensor->element() != DataType::f32)) {
          continue;
        }
        const TensorRef partner = is_trained ? partners[tensor->id] : tensor;
        const auto expected = partner ? reals.find(partner->id) : reals.end();
        if (expected != reals.end() && expected->second->type == DataType::f32) {
          result_.layers.push_back({operation, tensor, is_trained ? partner : nullptr});
          layer_elements_ += tensor->size();
        } else {
          ++unpaired;
        }
      }
    }
    if (unpaired > 0) {
      result_.notes.push_back(
          fmt::format("the layers leave out {} with no partner in the float model", count_of(unpaired, "tensor")));
    }
  }

  void tally_layers(const Values& stored, const Values& reals, Tally& tally) const {
    tally.layers.resize(result_.layers.size());
    for_each_part(std::ssize(result_.layers), threads_for(layer_elements_ * cycles_per_element), [&](std::int64_t i) {
      const LayerError& layer = result_.layers[i];
      const Array& expected = *reals.at((layer.float_tensor ? layer.float_tensor : layer.tensor)->id);
      tally.layers[i] += ErrorSums::between(expected, {DataType::f32, expected.shape}, *stored.at(layer.tensor->id),
                                            layer.tensor->type);
    });
  }

  void add(std::size_t sample, const Tally& tally, const std::vector<Frames>& frames) {
    for (std::size_t i = 0; i < tally.layers.size(); ++i) {
      result_.layers[i].error.add(sample, tally.layers[i]);
    }
    for (std::size_t index = 0; index < result_.pairs.size(); ++index) {
      ModelPair& pair = result_.pairs[index];
      for (std::size_t i = 0; i < pair.outputs.size(); ++i) {
        pair.outputs[i].add(sample, tally.outputs[index][i]);
      }
      if (!tally.differences[index].empty()) {
        ++pair.different;
        if (!result_.departure) {
          result_.departure = explain(sample, pair, tally.differences[index], frames[pair.first]);
        }
      }
    }
  }

  // Empty if the difference is one that the compilation's rewrites allow for.
  [[nodiscard]] std::optional<Departure> explain(std::size_t sample, const ModelPair& pair,
                                                 const std::string& difference, const Frames& frames) const {
    const Contender& first = result_.models[pair.first];
    const Contender& second = result_.models[pair.second];
    Departure departure{sample, fmt::format("The {} model departs from the {} one: {}.", result_.title(pair.second),
                                            result_.title(pair.first), difference)};
    if (!is_exact(second.stages)) {
      const std::optional<Breach> breach = verify(second.stages, frames, quiet_).breach;
      if (!breach) {
        return std::nullopt;
      }
      departure.message += " " + breach->message;
      departure.operation = breach->source;
      return departure;
    }
    try {
      const Comparison comparison = compare_files(file_of(first), file_of(second), frames, quiet_);
      if (!comparison.layers.empty() && !comparison.layers.front().operations.empty()) {
        departure.operation = comparison.layers.front().operations.back();
        departure.message +=
            fmt::format(" The first layer that differs is {}.", title_of(comparison.layers.front().operations));
      }
    } catch (const InputError& error) {
      departure.message += fmt::format(" The layers cannot be matched, since {}.", error.cause());
    }
    return departure;
  }

  void add_classes(std::size_t sample, const std::vector<Inference>& results) {
    std::vector<std::int64_t> tops(results.size());
    for (std::size_t model = 0; model < results.size(); ++model) {
      tops[model] = top_class(*results[model].outputs[scores_]);
      if (!labels_.empty() && tops[model] == labels_[sample]) {
        ++result_.correct[model];
      }
    }
    for (ModelPair& pair : result_.pairs) {
      if (tops[pair.first] == tops[pair.second]) {
        ++pair.same_class;
      } else if (!pair.first_other_class) {
        pair.first_other_class = sample;
      }
    }
  }

  // Each kind of conversion is told once for each input.
  void note_conversions(const std::vector<SampleInput>& given) {
    for (std::size_t i = 0; i < given.size(); ++i) {
      const Tensor& input = *result_.samples->inputs()[i];
      const Array& values = given[i].values;
      const bool is_picture = !given[i].how.empty();
      const double step = values.type == DataType::f32 || values.type == DataType::f64 ? step_of(input.type) : 0;
      if ((is_picture || step > 0) && noted_.emplace(i, is_picture).second) {
        result_.notes.push_back(
            is_picture
                ? fmt::format("{}: {}; other pictures likewise", given[i].place, given[i].how)
                : fmt::format("{}: its float values were quantised with scale {} and zero point {}; others likewise",
                              given[i].place, input.scale(), input.zero()));
      }
      if (step > 0) {
        const double low = step * static_cast<double>(lowest_of(input.element()) - input.zero() - 1);
        const double high = step * static_cast<double>(highest_of(input.element()) - input.zero() + 1);
        clipped_ += std::ranges::count_if(values.as<float>(), [&](float value) { return value < low || value > high; });
        quantised_ += values.size();
      }
    }
  }

  void add_closing_notes() {
    std::vector<std::string>& notes = result_.notes;
    if (const double share = static_cast<double>(clipped_) / static_cast<double>(std::max<std::int64_t>(quantised_, 1));
        share > most_clipped) {
      notes.push_back(
          fmt::format("{:.0f}% of the samples' values lie outside the input's range and were clipped, so "
                      "they may be normalised in another way than the model expects",
                      100 * share));
    }
    if (const FloatReference* reference = runners_.front().reference();
        reference != nullptr && !reference->kept_in_integers().empty()) {
      notes.push_back(fmt::format("the float reference keeps {} in integers, such as {}",
                                  count_of(std::ssize(reference->kept_in_integers()), "operator"),
                                  reference->kept_in_integers().front()));
    }
    const auto has_gaps = [](const ErrorTotals& error) { return error.all.not_finite > 0; };
    if (std::ranges::any_of(result_.layers, has_gaps, &LayerError::error) ||
        std::ranges::any_of(result_.pairs,
                            [&](const ModelPair& pair) { return std::ranges::any_of(pair.outputs, has_gaps); })) {
      notes.emplace_back("some values are infinite or NaN, and the errors leave them out");
    }
    if (!result_.layers_model) {
      notes.emplace_back("there is no error for each layer, which needs the quantised source with its scales");
    }
  }

  const Progress& progress_;
  Progress quiet_;  // only stops
  Accuracy result_;
  std::vector<ContenderRunner> runners_;
  std::vector<Tensors> outputs_;  // for each model
  std::size_t scores_ = 0;        // among the outputs
  std::vector<std::int64_t> labels_;
  std::int64_t layer_elements_ = 0;
  std::set<std::pair<std::size_t, bool>> noted_;
  std::int64_t quantised_ = 0;  // input values
  std::int64_t clipped_ = 0;
};

}  // namespace

Accuracy measure_accuracy(std::vector<Contender> models, const DataSetFiles& files, const Progress& progress) {
  return Measurer(std::move(models), files, progress).measure();
}

}  // namespace npuscope
