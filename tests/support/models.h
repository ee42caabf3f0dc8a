#pragma once

#include <string>

namespace npuscope::testing {

// As graph text: pad, convolution, sigmoid, add, average pool, fully connected and softmax, in that order.
std::string small_classifier();

// %x and then `body`, which defines %y, the output.
std::string model_of(const std::string& input_type, const std::string& body);

// A line that defines a constant of seeded int8 values. `quantization` follows its type.
std::string weights_line(const std::string& name, const std::string& shape,
                         const std::string& quantization = "scale 0.002");

}  // namespace npuscope::testing
