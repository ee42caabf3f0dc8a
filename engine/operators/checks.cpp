#include "operators/checks.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace npuscope {

void require_input_count(const Operation& operation, std::size_t count) {
  require(operation.inputs.size() == count, "it has {}, but takes {}", count_of(std::ssize(operation.inputs), "input"),
          count);
}

void require_rank(const Tensor& tensor, std::size_t rank) {
  if (tensor.rank() != rank) {
    fail("{} has the shape {}, but must have {} axes", tensor.label(), shape_text(tensor.shape()), rank);
  }
}

void require_same_element(const Tensor& a, const Tensor& b) {
  if (a.element() != b.element()) {
    fail<Unsupported>("{} is {}, but {} is {}", a.label(), name_of(a.element()), b.label(), name_of(b.element()));
  }
}

void require_element(const Tensor& tensor, std::initializer_list<DataType> known) {
  if (std::ranges::count(known, tensor.element()) == 0) {
    fail<Unsupported>("it is not known here for {} of type {}", tensor.label(), name_of(tensor.element()));
  }
}

void require_activation_type(const Operation& operation, std::size_t input) {
  const Tensor& tensor = *operation.input(input);
  require_element(tensor, {DataType::f32, DataType::i8, DataType::u8, DataType::i16});
  require_same_element(tensor, *operation.output());
  if (is_quantized(tensor.element())) {
    for (const Tensor* quantized : {&tensor, operation.output().get()}) {
      require<Unsupported>(quantized->scale() > 0 && !quantized->type.quantization.is_per_channel(),
                           "it is not known here for activations with a scale for each channel");
    }
  }
}

void require_fits(std::string_view what, double value, DataType type) {
  if (is_integer(type)) {
    require(value == std::floor(value) && value >= static_cast<double>(lowest_of(type)) &&
                value < static_cast<double>(highest_of(type)) + 1,
            "{} {} does not fit {}", what, value, name_of(type));
  }
}

void require_sized(DataType type) {
  require<Unsupported>(size_of(type) > 0, "it is not known here for type {}", name_of(type));
}

void require_numeric(DataType type) {
  require<Unsupported>(is_numeric(type), "it is not known here for type {}", name_of(type));
}

std::vector<Shape> declared_shapes(const Operation& operation) {
  std::vector<Shape> shapes;
  shapes.reserve(operation.outputs.size());
  for (const TensorRef& output : operation.outputs) {
    shapes.push_back(output->shape());
  }
  return shapes;
}

}  // namespace npuscope
