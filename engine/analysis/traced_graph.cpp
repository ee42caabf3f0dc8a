#include "analysis/traced_graph.h"

#include <algorithm>

namespace npuscope {
namespace {

// Bounds every walk, so that the whole comparison stays linear.
constexpr std::size_t longest_walk = 64;

using KernelValues = std::map<std::pair<std::size_t, std::int64_t>, ArrayRef>;  // by stream and offset

ArrayRef assembled(const Dataflow& flow, const Layer& layer, std::size_t stream, const KernelValues& written) {
  std::vector<ArrayRef> parts;
  for (const Piece& piece : layer.pieces) {
    const auto found = written.find({stream, flow.streams[stream].stream.offsets[piece.job]});
    if (found == written.end()) {
      return nullptr;
    }
    parts.push_back(found->second);
  }
  if (parts.size() == 1) {
    return parts.front();
  }
  const kernels::Extent& whole = layer.extent;
  Array result = Array::zeros(parts.front()->type, {1, whole.height, whole.width, whole.depth});
  const std::int64_t size = size_of(result.type);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Piece& piece = layer.pieces[i];
    const kernels::Extent& extent = flow.kernel(layer, piece).extent;
    for (std::int64_t pixel = 0; pixel < extent.height * extent.width; ++pixel) {
      std::copy_n(&parts[i]->bytes[pixel * extent.depth * size], extent.depth * size,
                  &result.bytes[((piece.row * whole.width + pixel) * whole.depth + piece.channel) * size]);
    }
  }
  return share(std::move(result));
}

}  // namespace

TracedGraph::TracedGraph(const Dataflow& flow, const Inference& inference) : flow_(&flow), values_(inference.tensors) {
  KernelValues written;
  for (const KernelOutput& output : inference.kernels) {
    written[{output.stream, output.offset}] = output.value;
  }
  for (const OperationRef& operation : flow.graph.operations) {
    roles_.push_back(role_of(*operation));
    for (const TensorRef& input : operation->inputs) {
      if (input) {
        consumers_[input->id].push_back(operation->id);
      }
    }
    for (const TensorRef& output : operation->outputs) {
      producers_[output->id] = operation->id;
    }
    const Layer& layer = flow.layers[operation->id];
    if (layer.stream && !layer.pieces.empty() && !values_.contains(operation->output()->id)) {
      values_[operation->output()->id] = assembled(flow, layer, *layer.stream, written);
    }
  }
  // What the caller gets, even if something overwrote it after it was made.
  for (std::size_t i = 0; i < inference.outputs.size(); ++i) {
    values_[flow.graph.outputs[i]->id] = inference.outputs[i];
  }
}

ArrayRef TracedGraph::value(const Tensor& tensor) const {
  const auto found = values_.find(tensor.id);
  return found == values_.end() ? tensor.constant : found->second;
}

int TracedGraph::producer(const Tensor& tensor) const {
  const auto found = producers_.find(tensor.id);
  return found == producers_.end() ? -1 : found->second;
}

const std::vector<int>& TracedGraph::consumers(const Tensor& tensor) const {
  static const std::vector<int> none;
  const auto found = consumers_.find(tensor.id);
  return found == consumers_.end() ? none : found->second;
}

std::vector<int> TracedGraph::behind(int start, const std::function<bool(const Tensor&)>& passes) const {
  std::vector<int> found{start};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const TensorRef& input : operation(found[next]).inputs) {
      const int position = input ? producer(*input) : -1;
      if (position >= 0 && found.size() < longest_walk && std::ranges::count(found, position) == 0 && passes(*input)) {
        found.push_back(position);
      }
    }
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace npuscope
