#include "session/operator_samples.h"

#include <fmt/ranges.h>

#include <array>
#include <span>
#include <utility>

#include "base/error.h"
#include "formats/text/graph_text.h"
#include "numerics/shape.h"
#include "passes/building.h"
#include "passes/ethosu/constraints.h"

namespace npuscope {
namespace {

// In these, $T stands for the type, $W for its weights' and $B for its biases'. $P quantises 0 to 1, and $S -1 to 1.
constexpr std::string_view tflite_operands = R"(
  %x = input : $T[1,2,2,2] scale 0.01
  %z = input : $T[1,2,2,2] scale 0.01
  %filter = constant : $W[2,1,1,2] scale 0.02 = [1,2,3,4]
  %depthwise = constant : $W[1,1,1,2] scale 0.02 = [1,2]
  %matrix = constant : $W[2,2] scale 0.02 = [1,2,3,4]
  %bias = constant : $B[2] scale 0.0002 = [1,2]
  %slope = constant : $T[2] scale 0.01 = [1,2]
  %value = constant : $T[1] scale 0.01 = [1]
  %axis = constant : i32[1] = [3]
  %zeros = constant : i32[4] = [0,0,0,0]
  %ones = constant : i32[4] = [1,1,1,1]
  %shape = constant : i32[4] = [1,2,2,2]
  %order = constant : i32[4] = [0,2,1,3]
  %parts = constant : i32[2] = [1,1]
  %size = constant : i32[2] = [4,4]
  %margins = constant : i32[4,2] = [0,0,1,1,1,1,0,0]
  %sequence = input : $T[1,2,2] scale 0.01
)";

using Form = std::pair<std::string_view, std::string_view>;  // the operators' names, and their lines

// For the operators that take more than one or two feature maps, or give another type. $O stands for the operator.
constexpr auto tflite_forms = std::to_array<Form>({
    {"conv_2d", "%y = $O %x, %filter, %bias"},
    {"depthwise_conv_2d", "%y = $O %x, %depthwise, %bias"},
    {"transpose_conv", "%y = $O %shape, %filter, %x, %bias : $T[1,2,2,2] scale 0.01"},
    {"fully_connected", "%y = $O %x, %matrix, %bias"},
    {"average_pool_2d max_pool_2d", "%y = $O %x {width = 2, height = 2}"},
    {"mean sum reduce_max reduce_min reduce_prod reverse_v2 gather", "%y = $O %x, %axis"},
    {"arg_max arg_min", "%y = $O %x, %axis : i32[1,2,2]"},
    {"prelu", "%y = $O %x, %slope"},
    {"leaky_relu", "%y = $O %x {alpha = 0.1}"},
    {"quantize", "%y = $O %x : $T[1,2,2,2] scale 0.02"},
    {"dequantize", "%y = $O %x : f32[1,2,2,2]"},
    {"logistic softmax", "%y = $O %x : $T[1,2,2,2] $P"},
    {"tanh", "%y = $O %x : $T[1,2,2,2] $S"},
    {"reshape", "%y = $O %x : $T[8] scale 0.01"},
    {"squeeze", "%y = $O %x : $T[2,2,2] scale 0.01"},
    {"expand_dims", "%y = $O %x, %axis : $T[1,2,2,1,2] scale 0.01"},
    {"transpose", "%y = $O %x, %order"},
    {"concatenation", "%y = $O %x, %z {axis = 3}"},
    {"pack", "%y = $O %x, %z {count = 2}"},
    {"unpack", "%y, %rest = $O %x {parts = 2, axis = 3} : $T[1,2,2] scale 0.01, $T[1,2,2] scale 0.01"},
    {"split", "%y, %rest = $O %axis, %x {parts = 2} : $T[1,2,2,1] scale 0.01, $T[1,2,2,1] scale 0.01"},
    {"split_v", "%y, %rest = $O %x, %parts, %axis {parts = 2} : $T[1,2,2,1] scale 0.01, $T[1,2,2,1] scale 0.01"},
    {"slice", "%y = $O %x, %zeros, %ones"},
    {"strided_slice", "%y = $O %x, %zeros, %ones, %ones"},
    {"tile broadcast_to", "%y = $O %x, %shape"},
    {"pad mirror_pad", "%y = $O %x, %margins"},
    {"padv2", "%y = $O %x, %margins, %value"},
    {"resize_bilinear resize_nearest_neighbor", "%y = $O %x, %size"},
    {"space_to_depth", "%y = $O %x {block_size = 2}"},
    {"depth_to_space", "%y = $O %x {block_size = 1}"},
    {"unidirectional_sequence_lstm",
     "%hidden = unwritten : $T[1,2] scale 0.01 variable\n%cell = unwritten : i16[1,2] scale 0.00048828125 variable\n"
     "%y, %hidden2, %cell2 = $O %sequence, %matrix, %matrix, %matrix, %matrix, %matrix, %matrix, %matrix, %matrix, "
     "none, none, none, %bias, %bias, %bias, %bias, none, none, %hidden, %cell, none, none, none, none : "
     "$T[1,2,2] scale 0.01, $T[1,2] scale 0.01 variable, i16[1,2] scale 0.00048828125 variable\n"
     "state %hidden, %hidden2\nstate %cell, %cell2"},
    {"svdf",
     "%row = input : $T[1,2] scale 0.01\n%memory = unwritten : $T[1,4] scale 0.01 variable\n"
     "%y, %memory2 = $O %row, %matrix, %matrix, %bias, %memory {rank = 1} : $T[1,2] scale 0.01, $T[1,4] scale 0.01 "
     "variable\nstate %memory, %memory2"},
    {"space_to_batch_nd batch_to_space_nd",
     "%edges = constant : i32[2,2] = [0,0,0,0]\n%y = $O %x, %parts, %edges : $T[1,2,2,2] scale 0.01"},
    {"gather_nd", "%y = $O %x, %zeros : $T[] scale 0.01"},
    {"embedding_lookup", "%y = $O %zeros, %x : $T[4,2,2,2] scale 0.01"},
    {"shape", "%y = $O %x : i32[4]"},
    {"fill", "%one = constant : $T[] scale 0.01 = [1]\n%y = $O %shape, %one : $T[1,2,2,2] scale 0.01"},
    {"range", "%n = input : i32[]\n%y = $O %n, %n, %n : i32[1]"},
    {"select select_v2", "%b = input : bool[1,2,2,2]\n%y = $O %b, %x, %z : $T[1,2,2,2] scale 0.01"},
    {"reduce_all reduce_any", "%b = input : bool[1,2,2,2]\n%y = $O %b, %axis"},
    {"var_handle read_variable assign_variable",
     "%v = tfl.var_handle : resource[]\ntfl.assign_variable %v, %x\n%y = tfl.read_variable %v : $T[1,2,2,2] scale "
     "0.01"},
    {"if",
     "%b = input : bool[1]\n%r = $O %b, %b {then_graph = 1, else_graph = 1} : bool[1]\noutput %r\n"
     "graph \"branch\"\n%y = input : bool[1]"},
    {"while",
     "%b = input : bool[1]\n%r = $O %b {condition_graph = 1, body_graph = 1} : bool[1]\noutput %r\n"
     "graph \"loop\"\n%y = input : bool[1]"},
    {"call_once", "$O {graph = 1}\noutput %x\ngraph \"start\"\noutput"},
});

// Here $A stands for the type that sums are made in.
constexpr std::string_view tosa_operands = R"(
  %x = input : $T[1,2,2,2]
  %z = input : $T[1,2,2,2]
  %rows = input : $T[1,2,2]
  %zero = constant : $T[1] = [0]
  %zero8 = constant : i8[1] = [0]
  %sum_zero = constant : $A[1] = [0]
  %filter = constant : i8[2,1,1,2] = [1,2,3,4]
  %bias = constant : $A[1] = [1]
  %multiplier = constant : i16[1] = [16384]
  %shift = constant : i8[1] = [16]
  %indices = constant : i32[1,2] = [1,0]
  %zeros = constant : i64[4] = [0,0,0,0]
  %ones = constant : i64[4] = [1,1,1,1]
)";

// $R is the rescale that a converter puts after a sum. $C is another type. $E is a table, and $L its results' type.
constexpr auto tosa_forms = std::to_array<Form>({
    {"conv2d",
     "%sum = $O %x, %filter, %bias, %zero, %zero8 {pad = [0,0,0,0], stride = [1,1], dilation = [1,1], acc_type = $A} : "
     "$A[1,2,2,2]\n$R"},
    {"depthwise_conv2d",
     "%w = constant : i8[1,1,2,1] = [1,2]\n%sum = $O %x, %w, %bias, %zero, %zero8 {pad = [0,0,0,0], stride = [1,1], "
     "dilation = [1,1], acc_type = $A} : $A[1,2,2,2]\n$R"},
    {"transpose_conv2d",
     "%sum = $O %x, %filter, %bias, %zero, %zero8 {out_pad = [0,0,0,0], stride = [1,1], acc_type = $A} : "
     "$A[1,2,2,2]\n$R"},
    {"conv3d",
     "%v = input : $T[1,1,1,1,1]\n%w = constant : i8[1,1,1,1,1] = [1]\n%y = $O %v, %w, %bias, %zero, %zero8 "
     "{pad = [0,0,0,0,0,0], stride = [1,1,1], dilation = [1,1,1], acc_type = $A} : $A[1,1,1,1,1]"},
    {"matmul", "%y = $O %rows, %rows, %zero, %zero : $A[1,2,2]"},
    {"avg_pool2d", "%y = $O %x, %zero, %zero {kernel = [2,2], stride = [1,1], pad = [0,0,0,0]} : $T[1,1,1,2]"},
    {"max_pool2d", "%y = $O %x {kernel = [2,2], stride = [1,1], pad = [0,0,0,0]} : $T[1,1,1,2]"},
    {"argmax", "%y = $O %x {axis = 3} : i32[1,2,2]"},
    {"mul", "%y = $O %x, %z, %zero8 : i32[1,2,2,2]"},
    {"negate", "%y = $O %x, %zero, %zero"},
    {"clamp", "%y = $O %x {min_val = 0, max_val = 6}"},
    {"rescale", "%y = $O %x, %multiplier, %shift, %zero, %zero8 {scale32 = false} : i8[1,2,2,2]"},
    {"cast", "%y = $O %x : $C[1,2,2,2]"},
    {"table", "%t = constant : $E\n%y = $O %x, %t : $L[1,2,2,2]"},
    {"select", "%b = input : bool[1,2,2,2]\n%y = $O %b, %x, %z : $T[1,2,2,2]"},
    {"gather", "%y = $O %rows, %indices : $T[1,2,2]"},
    {"scatter", "%y = $O %rows, %indices, %rows : $T[1,2,2]"},
    {"concat", "%y = $O %x, %z {axis = 3} : $T[1,2,2,4]"},
    {"pad", "%margins = constant : i64[8] = [0,0,1,1,1,1,0,0]\n%y = $O %x, %margins, %zero : $T[1,4,4,2]"},
    {"reshape", "%length = constant : i64[1] = [8]\n%y = $O %x, %length : $T[8]"},
    {"slice", "%y = $O %x, %zeros, %ones : $T[1,1,1,1]"},
    {"tile", "%y = $O %x, %ones"},
    {"transpose", "%y = $O %x {perms = [0,2,1,3]}"},
    {"resize",
     "%scale = constant : i64[4] = [2,1,2,1]\n%offset = constant : i64[2] = [0,0]\n"
     "%y = $O %x, %scale, %offset, %offset : $T[1,3,3,2]"},
});

// For an operator with no form of its own.
constexpr auto usual_forms = std::to_array<std::string_view>({
    "%y = $O %x",
    "%y = $O %x, %z",
    "%y = $O %x, %z : bool[1,2,2,2]",
});
// For one that takes none of the types that were asked for.
constexpr auto other_forms = std::to_array<std::string_view>({
    "%f = input : f32[1,2]\n%y = $O %f",
    "%f = input : f32[1,2]\n%y = $O %f, %f",
    "%f = input : f32[1,2,2,2]\n%y = $O %f, %axis",
    "%b = input : bool[1,2]\n%y = $O %b",
    "%b = input : bool[1,2]\n%y = $O %b, %b",
});

bool is_tosa(std::string_view name) { return name.starts_with("tosa."); }

std::string filled_in(std::string_view form, std::string_view name, DataType type) {
  const auto for_type = [&](std::string_view i8, std::string_view u8, std::string_view i16) {
    if (type == DataType::i16) {
      return i16;
    }
    return type == DataType::u8 ? u8 : i8;
  };
  const std::vector<int> entries(type == DataType::i16 ? 513 : 256, 1);
  const std::string table = fmt::format("$T[{}] = [{}]", entries.size(), fmt::join(entries, ","));
  std::string text = fmt::format("{}{}{}", is_tosa(name) ? tosa_operands : tflite_operands, form,
                                 form.ends_with("output") ? "" : "\noutput %y");
  for (const auto& [key, value] : std::to_array<std::pair<std::string_view, std::string_view>>({
           {"$O", name},
           {"$E", table},
           {"$R", "%y = tosa.rescale %sum, %multiplier, %shift, %sum_zero, %zero {scale32 = false} : $T[1,2,2,2]"},
           {"$T", name_of(type)},
           {"$W", for_type("i8", "u8", "i8")},
           {"$B", for_type("i32", "i32", "i64")},
           {"$A", for_type("i32", "i32", "i48")},
           {"$C", type == DataType::i8 ? "i16" : "i8"},
           {"$L", for_type("i8", "i8", "i32")},
           {"$P", for_type("scale 0.00390625 zero -128", "scale 0.00390625", "scale 0.000030517578125")},
           {"$S", for_type("scale 0.0078125", "scale 0.0078125 zero 128", "scale 0.000030517578125")},
       })) {
    for (std::size_t at = text.find(key); at != std::string::npos; at = text.find(key, at)) {
      text.replace(at, key.size(), value);
    }
  }
  return text;
}

std::optional<Module> first_valid(std::span<const std::string_view> forms, std::string_view name, DataType type) {
  for (const std::string_view form : forms) {
    try {
      return text::parse(filled_in(form, name, type));
    } catch (const InputError&) {
      continue;  // The operator does not take these operands.
    }
  }
  return std::nullopt;
}

std::string map_of(std::string_view type, const Shape& shape, std::string_view more = "") {
  return fmt::format("%x = input : {}{} scale 0.01 {}\n", type, shape_text(shape), more);
}

std::string convolution(const Shape& input, const Shape& filter, const std::string& attributes) {
  std::string ones(2 * element_count(filter), '1');
  return fmt::format("{}%w = constant : i8{} scale 0.02 = hex \"{}\"\n%y = tfl.conv_2d %x, %w {{{}}}",
                     map_of("i8", input), shape_text(filter), ones, attributes);
}

}  // namespace

std::optional<Module> operator_sample(std::string_view name, DataType type) {
  const std::string word = fmt::format(" {} ", name.substr(name.find('.') + 1));
  for (const auto& [names, form] : is_tosa(name) ? std::span<const Form>(tosa_forms) : tflite_forms) {
    if (fmt::format(" {} ", names).find(word) != std::string::npos) {
      return first_valid({&form, 1}, name, type);
    }
  }
  return first_valid(usual_forms, name, type);
}

bool has_float_or_boolean_sample(std::string_view name) {
  return first_valid(other_forms, name, DataType::i8).has_value();
}

std::vector<EdgeSample> edge_samples() {
  const int stride = passes::longest_stride + 1;
  const int dilation = passes::widest_dilation + 1;
  const int tall = passes::tallest_convolution + 1;
  const int average = passes::largest_padded_average + 1;
  const int pool = passes::tallest_pool + 1;
  const std::int64_t axis = passes::longest_axis + 1;
  const auto resize = [](std::string_view type) {
    return map_of(type, {1, 2, 2, 1}) + "%size = constant : i32[2] = [6,6]\n%y = tfl.resize_bilinear %x, %size";
  };
  std::vector<EdgeSample> samples{
      {fmt::format("CONV_2D with strides of {}", stride),
       convolution({1, 16, 16, 1}, {1, 3, 3, 1}, fmt::format("stride_x = {0}, stride_y = {0}", stride))},
      {fmt::format("CONV_2D with dilations of {}", dilation),
       convolution({1, 16, 16, 1}, {1, 3, 3, 1}, fmt::format("dilation_x = {0}, dilation_y = {0}", dilation))},
      {"CONV_2D with a batch of 2", convolution({2, 4, 4, 1}, {1, 3, 3, 1}, "")},
      {fmt::format("CONV_2D with a kernel of {}×1", tall), convolution({1, tall, 1, 1}, {1, tall, 1, 1}, "")},
      {fmt::format("CONV_2D with a kernel of {0}×{0}", tall), convolution({1, tall, tall, 1}, {1, tall, tall, 1}, "")},
      {fmt::format("CONV_2D with {} input channels", axis), convolution({1, 1, 1, axis}, {1, 1, 1, axis}, "")},
      {"CONV_2D with computed weights",
       map_of("i8", {1, 2, 2, 1}) + "%w = input : i8[1,1,1,1] scale 0.02\n%y = tfl.conv_2d %x, %w"},
      {"CONV_2D in int16 with a bias of 2^39",
       map_of("i16", {1, 2, 2, 1}) + "%w = constant : i8[1,1,1,1] scale 0.02 = [1]\n"
                                     "%b = constant : i64[1] = [549755813888]\n%y = tfl.conv_2d %x, %w, %b"},
      {fmt::format("AVERAGE_POOL_2D of {0}×{0}, padded", average),
       map_of("i8", {1, 16, 16, 1}) +
           fmt::format("%y = tfl.average_pool_2d %x {{padding = same, width = {0}, height = {0}}}", average)},
      {fmt::format("MAX_POOL_2D of {0}×{0}", pool),
       map_of("i8", {1, pool, pool, 1}) +
           fmt::format("%y = tfl.max_pool_2d %x {{padding = valid, width = {0}, height = {0}}}", pool)},
      {fmt::format("ARG_MAX over {} elements", axis),
       map_of("i8", {1, axis}) + "%axis = constant : i32[1] = [1]\n%y = tfl.arg_max %x, %axis : i32[1]"},
      {"RESIZE_BILINEAR by 3 in int8", resize("i8")},
      {"RESIZE_BILINEAR by 3 in int16", resize("i16")},
      {"ADD in int16 with a zero point", map_of("i16", {4}, "zero 300") + "%y = tfl.add %x, %x"},
      {"ADD in int32", "%x = input : i32[4]\n%y = tfl.add %x, %x"},
      {"ADD in float32", "%x = input : f32[4]\n%y = tfl.add %x, %x"},
      {"QUANTIZE from float32", "%x = input : f32[4]\n%y = tfl.quantize %x : i8[4] scale 0.01"},
  };
  for (EdgeSample& sample : samples) {
    sample.text += "\noutput %y";
  }
  return samples;
}

}  // namespace npuscope
