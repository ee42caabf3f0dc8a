#include "analysis/odd_tensors.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "graph/valueless.h"
#include "operators/tfl/opaque.h"

namespace npuscope {
namespace {

class Findings {
 public:
  void look_at(const Graph& graph, const Module& module) {
    // Neither the memories of a command stream nor the intermediates of an LSTM are values.
    look_at(graph.inputs);
    for (const OperationRef& operation : graph.operations) {
      if (tfl::is_ethosu(*operation)) {
        memories_.insert({operation->input(tfl::ethosu_constants_input), operation->input(tfl::ethosu_scratch_input),
                          operation->input(tfl::ethosu_fast_scratch_input)});
      }
      look_at(operation->inputs);
      look_at(operation->outputs);
      look_at_weights(*operation);
    }
    look_at(graph.outputs);
    for (const TensorRef& tensor : valueless_tensors(graph, module)) {
      if (!memories_.contains(tensor)) {
        note(Kind::valueless, *tensor, "is read, but has an empty buffer, and nothing writes it");
      }
    }
  }

  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    all.reserve(found_.size());
    for (const auto& [kind, found] : found_) {
      all.push_back(found.first + (found.others == 0 ? "" : fmt::format(" (and {} more like it)", found.others)));
    }
    return all;
  }

 private:
  enum class Kind : std::uint8_t { empty, zero_scale, missing_axis, other_axis, valueless };
  struct Found {
    std::string first;
    int others = 0;
  };

  void note(Kind kind, const Tensor& tensor, std::string_view what) {
    if (const auto found = found_.find(kind); found != found_.end()) {
      ++found->second.others;
    } else {
      found_[kind] = {fmt::format("the tensor {} {}", tensor.label(), what)};
    }
  }

  void look_at(const Tensors& tensors) {
    for (const TensorRef& tensor : tensors) {
      if (tensor && !memories_.contains(tensor) && seen_.insert(tensor).second) {
        look_at(*tensor);
      }
    }
  }

  void look_at(const Tensor& tensor) {
    // An empty list is the shape of a single value.
    if (tensor.size() == 0 && (!tensor.constant || tensor.rank() > 1)) {
      note(Kind::empty, tensor, fmt::format("has the shape {}, so it holds nothing", shape_text(tensor.shape())));
    }
    const Quantization& quantization = tensor.type.quantization;
    const auto zero = std::ranges::find(quantization.scales, 0);
    if (zero != quantization.scales.end() && is_quantized(tensor.element())) {
      note(Kind::zero_scale, tensor,
           quantization.is_per_channel()
               ? fmt::format("has a scale of 0 for channel {}", zero - quantization.scales.begin())
               : "has a scale of 0");
    }
    if (quantization.scales.size() == 1 && tensor.rank() > 1 &&
        (quantization.axis < 0 || quantization.axis >= std::ssize(tensor.shape()))) {
      note(Kind::missing_axis, tensor,
           fmt::format("is quantised along axis {}, which it does not have; its one scale serves for all of it",
                       quantization.axis));
    }
  }

  void look_at_weights(const Operation& operation) {
    const std::string name = operation.op.name();
    const bool is_depthwise = name == "tfl.depthwise_conv_2d";
    if (!is_depthwise && name != "tfl.conv_2d" && name != "tfl.transpose_conv" && name != "tfl.fully_connected") {
      return;
    }
    const Tensor& weights = *operation.input(1);
    const Quantization& quantization = weights.type.quantization;
    if (const int axis = is_depthwise ? 3 : 0; quantization.is_per_channel() && quantization.axis != axis) {
      note(Kind::other_axis, weights,
           fmt::format("has its scales along axis {}, but as in TFLite Micro they are applied along axis {}",
                       quantization.axis, axis));
    }
  }

  std::set<TensorRef> memories_;
  std::set<TensorRef> seen_;
  std::map<Kind, Found> found_;
};

}  // namespace

std::vector<std::string> odd_tensors(const Module& module) {
  Findings findings;
  for (const Graph& graph : module.graphs) {
    findings.look_at(graph, module);
  }
  return findings.warnings();
}

}  // namespace npuscope
