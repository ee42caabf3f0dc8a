#include "formats/tflite/builtins.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace npuscope::tflite {
namespace {

struct Builtin {
  std::string_view name;
  int options_type;
};

// By builtin code.
constexpr auto builtins = std::to_array<Builtin>({
    // clang-format off
    {"add", 11}, {"average_pool_2d", 5}, {"concatenation", 10}, {"conv_2d", 1}, {"depthwise_conv_2d", 2},
    {"depth_to_space", 94}, {"dequantize", 38}, {"embedding_lookup", 0}, {"floor", 0}, {"fully_connected", 8},
    {"hashtable_lookup", 0}, {"l2_normalization", 12}, {"l2_pool_2d", 5}, {"local_response_normalization", 13},
    {"logistic", 0}, {"lsh_projection", 4}, {"lstm", 14}, {"max_pool_2d", 5}, {"mul", 21}, {"relu", 0},
    {"relu_n1_to_1", 0}, {"relu6", 0}, {"reshape", 17}, {"resize_bilinear", 15}, {"rnn", 7}, {"softmax", 9},
    {"space_to_depth", 19}, {"svdf", 6}, {"tanh", 0}, {"concat_embeddings", 3}, {"skip_gram", 18}, {"call", 16},
    {"custom", 0}, {"embedding_lookup_sparse", 20}, {"pad", 22}, {"unidirectional_sequence_rnn", 31}, {"gather", 23},
    {"batch_to_space_nd", 24}, {"space_to_batch_nd", 25}, {"transpose", 26}, {"mean", 27}, {"sub", 28}, {"div", 29},
    {"squeeze", 30}, {"unidirectional_sequence_lstm", 71}, {"strided_slice", 32}, {"bidirectional_sequence_rnn", 70},
    {"exp", 33}, {"topk_v2", 34}, {"split", 35}, {"log_softmax", 36}, {"delegate", 0},
    {"bidirectional_sequence_lstm", 69}, {"cast", 37}, {"prelu", 0}, {"maximum", 39}, {"arg_max", 40}, {"minimum", 39},
    {"less", 41}, {"neg", 42}, {"padv2", 43}, {"greater", 44}, {"greater_equal", 45}, {"less_equal", 46},
    {"select", 47}, {"slice", 48}, {"sin", 0}, {"transpose_conv", 49}, {"sparse_to_dense", 50}, {"tile", 51},
    {"expand_dims", 52}, {"equal", 53}, {"not_equal", 54}, {"log", 0}, {"sum", 27}, {"sqrt", 0}, {"rsqrt", 0},
    {"shape", 55}, {"pow", 56}, {"arg_min", 57}, {"fake_quant", 58}, {"reduce_prod", 27}, {"reduce_max", 27},
    {"pack", 59}, {"logical_or", 60}, {"one_hot", 61}, {"logical_and", 62}, {"logical_not", 63}, {"unpack", 64},
    {"reduce_min", 27}, {"floor_div", 65}, {"reduce_any", 27}, {"square", 66}, {"zeros_like", 67}, {"fill", 68},
    {"floor_mod", 72}, {"range", 73}, {"resize_nearest_neighbor", 74}, {"leaky_relu", 75}, {"squared_difference", 76},
    {"mirror_pad", 77}, {"abs", 78}, {"split_v", 79}, {"unique", 80}, {"ceil", 0}, {"reverse_v2", 81}, {"add_n", 82},
    {"gather_nd", 83}, {"cos", 84}, {"where", 85}, {"rank", 86}, {"elu", 0}, {"reverse_sequence", 87},
    {"matrix_diag", 88}, {"quantize", 89}, {"matrix_set_diag", 90}, {"round", 0}, {"hard_swish", 91}, {"if", 92},
    {"while", 93}, {"non_max_suppression_v4", 95}, {"non_max_suppression_v5", 96}, {"scatter_nd", 97},
    {"select_v2", 98}, {"densify", 99}, {"segment_sum", 100}, {"batch_matmul", 101},
    {"placeholder_for_greater_op_codes", 0}, {"cumsum", 102}, {"call_once", 103}, {"broadcast_to", 104},
    {"rfft2d", 105}, {"conv_3d", 106}, {"imag", 0}, {"real", 0}, {"complex_abs", 0}, {"hashtable", 107},
    {"hashtable_find", 108}, {"hashtable_import", 109}, {"hashtable_size", 110}, {"reduce_all", 27},
    {"conv_3d_transpose", 106}, {"var_handle", 111}, {"read_variable", 112}, {"assign_variable", 113},
    {"broadcast_args", 0}, {"random_standard_normal", 114}, {"bucketize", 115}, {"random_uniform", 114},
    {"multinomial", 114}, {"gelu", 116}, {"dynamic_update_slice", 117}, {"relu_0_to_1", 0},
    {"unsorted_segment_prod", 118}, {"unsorted_segment_max", 119}, {"unsorted_segment_sum", 121}, {"atan2", 122},
    {"unsorted_segment_min", 120}, {"sign", 123}, {"bitcast", 124}, {"bitwise_xor", 125}, {"right_shift", 126},
    {"stablehlo_logistic", 0}, {"stablehlo_add", 0}, {"stablehlo_divide", 0}, {"stablehlo_multiply", 0},
    {"stablehlo_maximum", 0}, {"stablehlo_reshape", 0}, {"stablehlo_clamp", 0}, {"stablehlo_concatenate", 0},
    {"stablehlo_broadcast_in_dim", 0}, {"stablehlo_convolution", 0}, {"stablehlo_slice", 0},
    {"stablehlo_custom_call", 0}, {"stablehlo_reduce", 0}, {"stablehlo_abs", 0}, {"stablehlo_and", 0},
    {"stablehlo_cosine", 0}, {"stablehlo_exponential", 0}, {"stablehlo_floor", 0}, {"stablehlo_log", 0},
    {"stablehlo_minimum", 0}, {"stablehlo_negate", 0}, {"stablehlo_or", 0}, {"stablehlo_power", 0},
    {"stablehlo_remainder", 0}, {"stablehlo_rsqrt", 0}, {"stablehlo_select", 0}, {"stablehlo_subtract", 0},
    {"stablehlo_tanh", 0}, {"stablehlo_scatter", 0}, {"stablehlo_compare", 0}, {"stablehlo_convert", 0},
    {"stablehlo_dynamic_slice", 0}, {"stablehlo_dynamic_update_slice", 0}, {"stablehlo_pad", 0}, {"stablehlo_iota", 0},
    {"stablehlo_dot_general", 0}, {"stablehlo_reduce_window", 0}, {"stablehlo_sort", 0}, {"stablehlo_while", 0},
    {"stablehlo_gather", 0}, {"stablehlo_transpose", 0}, {"dilate", 0}, {"stablehlo_rng_bit_generator", 0},
    {"reduce_window", 0}, {"stablehlo_composite", 0}, {"stablehlo_shift_left", 0}, {"stablehlo_cbrt", 0},
    {"stablehlo_case", 0},
    // clang-format on
});

// By type number less one, for each of the two unions of options.
constexpr auto layouts = std::to_array<OptionsLayout>({
    // clang-format off
    {7, 0x0}, {7, 0x0}, {3, 0x6}, {1, 0x0}, {6, 0x0}, {3, 0x0}, {2, 0x0}, {5, 0x0}, {1, 0x0}, {2, 0x0}, {2, 0x0},
    {1, 0x0}, {4, 0x0}, {5, 0x0}, {4, 0x0}, {1, 0x0}, {1, 0x1}, {3, 0x0}, {1, 0x0}, {1, 0x0}, {1, 0x0}, {0, 0x0},
    {2, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {1, 0x0}, {2, 0x0}, {1, 0x0}, {1, 0x1}, {3, 0x0}, {6, 0x0}, {0, 0x0},
    {0, 0x0}, {1, 0x0}, {0, 0x0}, {2, 0x0}, {0, 0x0}, {0, 0x0}, {1, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0},
    {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {5, 0x0}, {1, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {1, 0x0},
    {0, 0x0}, {1, 0x0}, {4, 0x0}, {2, 0x0}, {0, 0x0}, {1, 0x0}, {0, 0x0}, {0, 0x0}, {2, 0x0}, {0, 0x0}, {0, 0x0},
    {0, 0x0}, {0, 0x0}, {6, 0x0}, {4, 0x0}, {6, 0x0}, {0, 0x0}, {0, 0x0}, {2, 0x0}, {1, 0x0}, {0, 0x0}, {1, 0x0},
    {0, 0x0}, {1, 0x0}, {1, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {2, 0x0}, {0, 0x0},
    {0, 0x0}, {0, 0x0}, {0, 0x0}, {2, 0x0}, {2, 0x0}, {1, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0},
    {0, 0x0}, {3, 0x0}, {2, 0x0}, {1, 0x0}, {0, 0x0}, {0, 0x0}, {8, 0x0}, {3, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0},
    {2, 0x3}, {0, 0x0}, {0, 0x0}, {2, 0x0}, {1, 0x1}, {1, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0},
    {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0}, {0, 0x0},
    // clang-format on
});
constexpr auto layouts2 = std::to_array<OptionsLayout>({
    // clang-format off
    {1, 0x0}, {1, 0x1}, {3, 0x7}, {17, 0x1249f}, {6, 0x35}, {2, 0x1}, {7, 0xe}, {2, 0x0}, {1, 0x1}, {3, 0x7}, {1, 0x0},
    {5, 0x1f}, {6, 0x1f}, {3, 0x0}, {2, 0x0}, {6, 0x17}, {1, 0x1}, {0, 0x0}, {1, 0x0}, {1, 0x0}, {5, 0x5}, {0, 0x0},
    {1, 0x1},
    // clang-format on
});

}  // namespace

std::string builtin_name(int code) {
  return code >= 0 && code < std::ssize(builtins) ? std::string(builtins[code].name) : std::to_string(code);
}

int builtin_code(std::string_view name) {
  const auto* found = std::ranges::find(builtins, name, &Builtin::name);
  if (found != builtins.end()) {
    return static_cast<int>(found - builtins.begin());
  }
  int code = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), code);
  require(error == std::errc() && end == name.end(), "'{}' is not a TFLite operator", abbreviated(name));
  return code;
}

int options_type_of(int code) { return builtins.at(code).options_type; }

OptionsLayout options_layout(int type, bool second_union) {
  const std::span<const OptionsLayout> known = second_union ? std::span<const OptionsLayout>(layouts2) : layouts;
  return type > 0 && type <= std::ssize(known) ? known[type - 1] : OptionsLayout{};
}

}  // namespace npuscope::tflite
