#include "fuzz/samples.h"

#include "formats/text/graph_text.h"
#include "operators/registry.h"
#include "session/operator_samples.h"
#include "session/session.h"

namespace npuscope::fuzz {
namespace {

constexpr std::string_view tall_network = R"(
  %x = input : i8[1,24,4,2] scale 0.05 zero -3
  %wide = constant : i8[8,1,1,2] scale 0.01 = [1,2,3,4,5,6,7,8,-9,10,-11,12,13,-14,15,127]
  %each = constant : i8[1,3,1,8] scale 0.02 = [1,2,3,4,5,6,7,8,-9,10,-11,12,13,-14,15,16,0,0,0,1,0,0,-90,0]
  %thin = constant : i8[2,1,1,8] scale [0.01,0.02] axis 0 = [1,2,3,4,5,6,7,8,-9,10,-11,12,13,-14,15,127]
  %margins = constant : i32[4,2] = [0,0,1,1,0,0,0,0]
  %a = tfl.conv_2d %x, %wide, none {activation = relu6} : i8[1,24,4,8] scale 0.03 zero -128
  %b = tfl.pad %a, %margins
  %c = tfl.depthwise_conv_2d %b, %each, none {padding = valid}
  %d = tfl.logistic %c : i8[1,24,4,8] scale 0.00390625 zero -128
  %e = tfl.conv_2d %d, %thin, none : i8[1,24,4,2] scale 0.05 zero -3
  %f = tfl.add %e, %x
  %g = tfl.concatenation %f, %x {axis = 3}
  %y = tfl.max_pool_2d %g {width = 2, height = 2, stride_x = 2, stride_y = 2}
  output %y, %e)";

constexpr std::string_view loop_between_kernels = R"(
  graph "main"
  %x = input : f32[1,4]
  %q = tfl.quantize %x : i8[1,4] scale 0.1
  %r = tfl.relu %q
  %n = input : i32[1]
  %m = tfl.while %n {condition_graph = 1, body_graph = 2} : i32[1]
  %t = tfl.tanh %r : i8[1,4] scale 0.0078125
  %y = tfl.dequantize %t : f32[1,4]
  output %y, %m
  graph "condition"
  %a = input : i32[1]
  %limit = constant : i32[1] = [7]
  %more = tfl.greater %a, %limit : bool[1]
  output %more
  graph "body"
  %b = input : i32[1]
  %two = constant : i32[1] = [2]
  %half = tfl.floor_div %b, %two : i32[1]
  output %half)";

}  // namespace

std::string small_convolution() {
  return R"(
    %x = input : i8[1,4,4,2] scale 0.05 zero -3
    %w = constant : i8[2,2,2,2] scale 0.01 = [1,2,3,4,5,6,7,8,-9,10,-11,12,13,-14,15,127]
    %y = tfl.conv_2d %x, %w, none : i8[1,4,4,2] scale 0.1
    output %y)";
}

EmbeddedStream compiled_convolution() {
  const std::string text = small_convolution();
  Session session("sample", Bytes(text.begin(), text.end()),
                  {.accelerator = "ethos-u55-128", .memory_mode = "Sram_Only"});
  return streams_of(session.run_all().step.program->module).front();
}

std::vector<Module> sample_modules() {
  std::vector<Module> modules{text::parse(small_convolution()), text::parse(tall_network),
                              text::parse(loop_between_kernels)};
  for (const Operator& op : all_operators()) {
    for (const DataType type : {DataType::i8, DataType::u8, DataType::i16, DataType::i32}) {
      if (std::optional<Module> sample = operator_sample(op.name(), type)) {
        modules.push_back(std::move(*sample));
      }
    }
  }
  return modules;
}

}  // namespace npuscope::fuzz
