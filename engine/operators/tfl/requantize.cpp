#include "operators/tfl/requantize.h"

#include <iterator>

#include "operators/centred.h"
#include "operators/checks.h"
#include "operators/tfl/mapping.h"
#include "operators/tfl/packed.h"

namespace npuscope::tfl {

std::string_view Requantize::name() const {
  constexpr auto names =
      std::to_array<std::string_view>({"tfl.quantize", "tfl.relu", "tfl.relu_n1_to_1", "tfl.relu6", "tfl.relu_0_to_1"});
  return names.at(static_cast<std::size_t>(kind));
}

Shape Requantize::infer(const Operation& operation) const {
  require_input_count(operation, 1);
  if (kind == Kind::quantize) {
    require_element(*operation.input(), {DataType::f32, DataType::i8, DataType::u8, DataType::i16, DataType::i32});
    require_element(*operation.output(), {DataType::i8, DataType::u8, DataType::i16, DataType::i32});
    require<Unsupported>(operation.output()->type.quantization.scales.size() == 1,
                         "its output needs exactly one scale");
  } else {
    require_activation_type(operation);
  }
  return operation.input()->shape();
}

Multiplier Requantize::multiplier(const Operation& operation) const {
  return Multiplier::of(double{operation.input()->scale()} / operation.output()->scale());
}

Array Requantize::evaluate(const Call& call) const {
  const Tensor& output = call.output();
  if (output.element() == DataType::f32) {
    return activated(call, call.value().as<float>(), activation());
  }
  std::vector<std::int64_t> steps;
  if (call.input().element() == DataType::f32) {
    const float step = output.scale();
    std::ranges::transform(call.value().as<float>(), std::back_inserter(steps),
                           [&](float real) { return nearest_step(real / step); });
  } else {
    const Multiplier ratio = multiplier(call.operation);
    const kernels::Term term{call.input().element(), call.input().zero()};
    if (auto result = packed_elementwise(call, [&] {
          return kernels::PackedElementwise::make(kernels::Combination::first, term, term,
                                                  finish_for(output, activation(), ratio));
        })) {
      return std::move(*result);
    }
    std::ranges::transform(centred(call.value(), call.input()), std::back_inserter(steps),
                           [&](std::int32_t value) { return scale(value, ratio, Rounding::twice); });
  }
  return activated(call, std::move(steps), activation());
}

}  // namespace npuscope::tfl
