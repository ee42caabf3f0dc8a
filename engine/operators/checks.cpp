#include "operators/checks.h"

#include <algorithm>

namespace npuscope {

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

std::vector<std::int32_t> centred(const Array& value, const Tensor& tensor) {
  std::vector<std::int32_t> values = value.as<std::int32_t>();
  const std::int32_t zero = tensor.zero();
  for (std::int32_t& element : values) {
    element -= zero;
  }
  return values;
}

}  // namespace npuscope
