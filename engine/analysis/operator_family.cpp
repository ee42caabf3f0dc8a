#include "analysis/operator_family.h"

#include <map>
#include <string>

#include "analysis/dataflow.h"
#include "analysis/roles.h"
#include "operators/npu/kernel.h"

namespace npuscope {
namespace {

Family family_of(ethosu::Function function, bool is_pointwise) {
  if (ethosu::has_weights(function)) {
    return Family::convolution;
  }
  if (is_pointwise || function == ethosu::Function::leaky_relu) {
    return Family::activation;
  }
  return ethosu::is_elementwise(function) ? Family::arithmetic : Family::pooling;
}

// Those that have no role.
std::map<std::string, Family> families_by_name() {
  std::map<std::string, Family> families{{"npu.copy", Family::movement}};
  std::string dialect = "tfl.";
  const auto add = [&](Family family, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      families[dialect + name] = family;
    }
  };
  add(Family::convolution, {"batch_matmul", "svdf", "unidirectional_sequence_lstm"});
  add(Family::pooling, {"mean", "sum", "reduce_max", "reduce_min", "reduce_prod", "reduce_all", "reduce_any", "arg_max",
                        "arg_min", "resize_bilinear"});
  add(Family::arithmetic, {"abs", "add_n", "div", "floor_div", "floor_mod", "maximum", "minimum", "neg", "pow", "sqrt",
                           "square", "squared_difference"});
  add(Family::activation, {"relu", "relu6", "relu_0_to_1", "relu_n1_to_1", "prelu", "softmax", "log_softmax",
                           "l2_normalization", "quantize", "dequantize", "sin", "cos"});
  add(Family::movement, {"broadcast_to", "gather_nd", "embedding_lookup"});
  dialect = "tosa.";
  add(Family::convolution, {"conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d", "matmul"});
  add(Family::pooling, {"avg_pool2d", "max_pool2d", "argmax", "resize", "reduce_all", "reduce_any", "reduce_max",
                        "reduce_min", "reduce_product", "reduce_sum"});
  add(Family::arithmetic, {"add", "sub", "mul", "intdiv", "maximum", "minimum", "pow", "abs", "negate", "clz",
                           "arithmetic_right_shift", "logical_left_shift", "logical_right_shift"});
  add(Family::activation, {"rescale", "cast", "clamp", "table", "sigmoid", "tanh", "erf"});
  add(Family::movement,
      {"concat", "pad", "reshape", "reverse", "slice", "tile", "transpose", "gather", "scatter", "identity"});
  return families;
}

}  // namespace

Family family_of(const Operation& operation) {
  if (const auto* kernel = operation.op.as<npu::Kernel>()) {
    return family_of(kernel->function, kernel->is_pointwise());
  }
  const Role role = role_of(operation);
  if (only_moves(role) || operation.op.family() == "view") {
    return Family::movement;
  }
  if (const auto* layer = operation.op.as<RecoveredOperator>(); layer != nullptr && layer->kernel) {
    return family_of(layer->kernel->arithmetic.function, role == Role::table);
  }
  switch (role) {
    case Role::weighted: return Family::convolution;
    case Role::pool: return Family::pooling;
    case Role::add:
    case Role::sub:
    case Role::mul: return Family::arithmetic;
    case Role::table: return Family::activation;
    default: break;
  }
  static const std::map<std::string, Family> families = families_by_name();
  const auto found = families.find(operation.op.name());
  return found == families.end() ? Family::other : found->second;
}

}  // namespace npuscope
