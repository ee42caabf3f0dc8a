#include "support/models.h"

#include <fmt/format.h>

#include "formats/text/scanner.h"
#include "support/graphs.h"

namespace npuscope::testing {

std::string small_classifier() {
  return model_of("i8[1,6,6,8] scale 0.05 zero -3",
                  weights_line("filters", "[8,3,3,8]") + weights_line("dense", "[5,72]", "scale 0.004") + R"(
    %amounts = constant : i32[4,2] = [0,0,1,1,1,1,0,0]
    %bias = constant : i32[8] scale 0.0001 = [900,-700,0,15000,-2,31,4000,-12000]
    %padded = tfl.pad %x, %amounts
    %features = tfl.conv_2d %padded, %filters, %bias {padding = valid} : i8[1,6,6,8] scale 0.1 zero 4
    %gate = tfl.logistic %features : i8[1,6,6,8] scale 0.00390625 zero -128
    %sum = tfl.add %gate, %x : i8[1,6,6,8] scale 0.06 zero -9
    %pooled = tfl.average_pool_2d %sum {width = 2, height = 2, stride_x = 2, stride_y = 2}
    %logits = tfl.fully_connected %pooled, %dense : i8[1,5] scale 0.09 zero 2
    %y = tfl.softmax %logits : i8[1,5] scale 0.00390625 zero -128)");
}

std::string model_of(const std::string& input_type, const std::string& body) {
  return fmt::format("%x = input : {}\n{}\noutput %y", input_type, body);
}

std::string weights_line(const std::string& name, const std::string& shape, const std::string& quantization) {
  const std::int64_t count = element_count(text::Scanner(shape).numbers<std::int64_t>());
  return fmt::format("%{} = constant : i8{} {} = {}\n", name, shape, quantization, seeded_list(count, -127, 127));
}

}  // namespace npuscope::testing
