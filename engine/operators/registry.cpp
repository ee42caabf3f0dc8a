#include "operators/registry.h"

#include <map>

#include "operators/npu/copy.h"
#include "operators/npu/kernel.h"
#include "operators/tfl/accumulate.h"
#include "operators/tfl/arg_extreme.h"
#include "operators/tfl/batch_matmul.h"
#include "operators/tfl/binary.h"
#include "operators/tfl/cast.h"
#include "operators/tfl/control_flow.h"
#include "operators/tfl/convolution.h"
#include "operators/tfl/division.h"
#include "operators/tfl/fully_connected.h"
#include "operators/tfl/gather.h"
#include "operators/tfl/joining.h"
#include "operators/tfl/logic.h"
#include "operators/tfl/lstm.h"
#include "operators/tfl/normalization.h"
#include "operators/tfl/opaque.h"
#include "operators/tfl/pad.h"
#include "operators/tfl/pool.h"
#include "operators/tfl/reduce.h"
#include "operators/tfl/requantize.h"
#include "operators/tfl/resampling.h"
#include "operators/tfl/reshape.h"
#include "operators/tfl/resize_bilinear.h"
#include "operators/tfl/resources.h"
#include "operators/tfl/shapes.h"
#include "operators/tfl/sigmoid.h"
#include "operators/tfl/slicing.h"
#include "operators/tfl/softmax.h"
#include "operators/tfl/space_blocks.h"
#include "operators/tfl/svdf.h"
#include "operators/tfl/transpose.h"
#include "operators/tfl/transpose_conv.h"
#include "operators/tfl/unary.h"
#include "operators/tosa/binary.h"
#include "operators/tosa/conversion.h"
#include "operators/tosa/convolution.h"
#include "operators/tosa/gather.h"
#include "operators/tosa/layout.h"
#include "operators/tosa/opaque.h"
#include "operators/tosa/pool.h"
#include "operators/tosa/reduce.h"
#include "operators/tosa/resize.h"
#include "operators/tosa/unary.h"
#include "operators/view/views.h"

namespace npuscope {
namespace {

template <class T>
void add(std::vector<Operator>& all) {
  all.emplace_back(T{});
}

// One operator for each value, up to `last`, of the enumeration or the flag that is T's first member.
template <class T, class Kind>
void add(std::vector<Operator>& all, Kind last) {
  for (int kind = 0; kind <= static_cast<int>(last); ++kind) {
    all.emplace_back(T{static_cast<Kind>(kind)});
  }
}

std::vector<Operator> list_operators() {
  std::vector<Operator> all;
  add<npu::Copy>(all);
  add<npu::Kernel>(all, npu::Function::shl);

  add<tfl::AddN>(all);
  add<tfl::ArgExtreme>(all, true);
  add<tfl::AssignVariable>(all);
  add<tfl::BatchMatMul>(all);
  add<tfl::Binary>(all, tfl::Binary::Kind::prelu);
  add<tfl::Broadcast>(all, true);
  add<tfl::CallOnce>(all);
  add<tfl::Cast>(all);
  add<tfl::Comparison>(all, tfl::Comparison::Kind::greater_equal);
  add<tfl::Concatenation>(all);
  add<tfl::Convolution>(all, true);
  add<tfl::Dequantize>(all);
  add<tfl::Division>(all, tfl::Division::Kind::pow);
  add<tfl::EmbeddingLookup>(all);
  add<tfl::FullyConnected>(all);
  add<tfl::Gather>(all);
  add<tfl::GatherNd>(all);
  add<tfl::If>(all);
  add<tfl::L2Normalization>(all);
  add<tfl::LogSoftmax>(all);
  add<tfl::Logical>(all, tfl::Logical::Kind::negation);
  add<tfl::Lstm>(all);
  add<tfl::Opaque>(all);
  add<tfl::Pack>(all);
  add<tfl::Pad>(all, true);
  add<tfl::Pool>(all, true);
  add<tfl::Product>(all, tfl::Product::Kind::any);
  add<tfl::Progression>(all);
  add<tfl::ReadVariable>(all);
  add<tfl::Reduce>(all, tfl::Reduce::Kind::min);
  add<tfl::Requantize>(all, tfl::Requantize::Kind::relu_0_to_1);
  add<tfl::Resampling>(all, tfl::Resampling::Kind::resize_nearest);
  add<tfl::Reshape>(all, tfl::Reshape::Kind::expand_dims);
  add<tfl::ResizeBilinear>(all);
  add<tfl::Select>(all, true);
  add<tfl::ShapeOf>(all);
  add<tfl::Sigmoid>(all, true);
  add<tfl::Slicing>(all, tfl::Slicing::Kind::unpack);
  add<tfl::Softmax>(all);
  add<tfl::SpaceAndBatch>(all, true);
  add<tfl::SpaceAndDepth>(all, true);
  add<tfl::Svdf>(all);
  add<tfl::Transpose>(all);
  add<tfl::TransposeConv>(all);
  add<tfl::Unary>(all, tfl::Unary::Kind::round);
  add<tfl::VarHandle>(all);
  add<tfl::While>(all);
  add<tfl::ZerosLike>(all);

  add<tosa::ArgMax>(all);
  add<tosa::Binary>(all, tosa::Binary::Kind::greater_equal);
  add<tosa::Cast>(all);
  add<tosa::Clamp>(all);
  add<tosa::Concat>(all);
  add<tosa::Convolution>(all, tosa::Convolution::Kind::conv3d);
  add<tosa::Gather>(all);
  add<tosa::Identity>(all);
  add<tosa::MatMul>(all);
  add<tosa::Opaque>(all);
  add<tosa::Pad>(all);
  add<tosa::Pool>(all, tosa::Pool::Kind::max_pool2d);
  add<tosa::Reduce>(all, tosa::Reduce::Kind::sum);
  add<tosa::Rescale>(all);
  add<tosa::Reshape>(all);
  add<tosa::Resize>(all);
  add<tosa::Reverse>(all);
  add<tosa::Scatter>(all);
  add<tosa::Select>(all);
  add<tosa::Slice>(all);
  add<tosa::Table>(all);
  add<tosa::Tile>(all);
  add<tosa::Transpose>(all);
  add<tosa::TransposeConv>(all);
  add<tosa::Unary>(all, tosa::Unary::Kind::tanh);

  add<view::Concat>(all);
  add<view::Pad>(all);
  add<view::Reshape>(all);
  add<view::Slice>(all);
  add<view::Transpose>(all);
  return all;
}

}  // namespace

const std::vector<Operator>& all_operators() {
  static const std::vector<Operator> operators = list_operators();
  return operators;
}

const Operator* find_operator(std::string_view name) {
  static const auto by_name = [] {
    std::map<std::string, const Operator*, std::less<>> map;
    for (const Operator& op : all_operators()) {
      map[op.name()] = &op;
    }
    return map;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

Attributes given_attributes(const Operator& op) {
  const Attributes defaults = find_operator(op.name())->attributes();
  Attributes given;
  auto next_default = defaults.begin();
  for (Attribute& attribute : op.attributes()) {
    if (attribute.value != next_default++->value) {
      given.push_back(std::move(attribute));
    }
  }
  return given;
}

}  // namespace npuscope
