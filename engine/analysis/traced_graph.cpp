#include "analysis/traced_graph.h"

#include <algorithm>

#include "analysis/stripes.h"
#include "ethosu/feature_map.h"
#include "kernels/extent_shape.h"

namespace npuscope {
namespace {

// Bounds every walk, so that the whole comparison stays linear.
constexpr std::size_t longest_walk = 64;

using KernelValues = std::map<std::pair<std::size_t, std::int64_t>, ArrayRef>;  // by stream and offset

struct Pixel {
  std::int64_t address = 0;
  std::size_t piece = 0;
  std::int64_t index = 0;  // in its piece
};

// The result of a layer that transposes has the order in which it lies in memory. Empty for any other layer.
std::vector<Pixel> transposed_pixels(const Dataflow& flow, const Layer& layer) {
  std::vector<Pixel> pixels;
  for (std::size_t piece = 0; piece < layer.pieces.size(); ++piece) {
    const ethosu::MapUse use = output_of(flow.kernel(layer, layer.pieces[piece]));
    if (!stripes::is_turned(use.map) || use.extent.depth != layer.extent.depth) {
      return {};
    }
    for (std::int64_t index = 0; index < use.extent.height * use.extent.width; ++index) {
      pixels.push_back({pixel_address(use, index / use.extent.width, index % use.extent.width), piece, index});
    }
  }
  std::ranges::stable_sort(pixels, {}, &Pixel::address);
  return pixels;
}

ArrayRef assembled(const Dataflow& flow, const Layer& layer, std::size_t stream, const KernelValues& written) {
  std::vector<ArrayRef> parts;
  for (const Piece& piece : layer.pieces) {
    const auto found = written.find({stream, flow.streams[stream].stream.offsets[piece.job]});
    if (found == written.end()) {
      return nullptr;
    }
    parts.push_back(found->second);
  }
  const std::vector<Pixel> transposed = transposed_pixels(flow, layer);
  if (parts.size() == 1 && transposed.empty()) {
    return parts.front();
  }
  const kernels::Extent& whole = layer.extent;
  Array result = Array::zeros(parts.front()->type, shape_of(whole));
  const std::int64_t size = size_of(result.type);
  const std::int64_t pixel_bytes = whole.depth * size;
  for (std::size_t i = 0; i < transposed.size(); ++i) {
    std::copy_n(&parts[transposed[i].piece]->bytes[transposed[i].index * pixel_bytes], pixel_bytes,
                &result.bytes[i * pixel_bytes]);
  }
  for (std::size_t i = 0; i < parts.size() && transposed.empty(); ++i) {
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

std::optional<std::int64_t> TracedGraph::command_writing(int position, std::int64_t element) const {
  const Layer& layer = flow_->layers[position];
  const kernels::Extent& whole = layer.extent;
  const std::vector<Pixel> transposed = transposed_pixels(*flow_, layer);
  const auto piece = !transposed.empty() ? layer.pieces.begin() +
                                               static_cast<std::ptrdiff_t>(transposed.at(element / whole.depth).piece)
                                         : std::ranges::find_if(layer.pieces, [&](const Piece& own) {
                                             const kernels::Extent& extent = flow_->kernel(layer, own).extent;
                                             return element / (whole.width * whole.depth) < own.row + extent.height &&
                                                    element % whole.depth < own.channel + extent.depth;
                                           });
  return !layer.stream || piece == layer.pieces.end() ? flow_->offset(layer)
                                                      : flow_->streams[*layer.stream].stream.offsets[piece->job];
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
