#include "operators/npu/calculation.h"

#include "kernels/extent_shape.h"
#include "kernels/movement.h"
#include "operators/feature_maps.h"

namespace npuscope::npu {
namespace {

ArrayRef part_of(const ArrayRef& values, std::int64_t batch, const kernels::Extent& extent) {
  const Shape shape = shape_of(extent);
  return values->shape == shape
             ? values
             : share(kernels::slice(*values, {batch % values->shape[0], 0, 0, 0}, {1, 1, 1, 1}, shape));
}

}  // namespace

ethosu::Calculator calculator_for(const Kernel& kernel, const std::vector<ArrayRef>& values, const TensorType& output,
                                  ethosu::DecodedWeights weights) {
  const Array& input = *values.at(0);
  return {kernel.arithmetic(input.type, input.shape, output.element, output.shape),
          values.at(ethosu::has_second_input(kernel.function) ? 1 : 0)->type, input.shape[3], output.shape[3],
          std::move(weights)};
}

Array calculate(const Kernel& kernel, const ethosu::Calculator& calculator, const std::vector<ArrayRef>& values,
                const TensorType& output, ByteView table, std::optional<int> pad_top) {
  const Array& input = *values.at(0);
  const ethosu::Arithmetic registers =
      kernel.arithmetic(input.type, input.shape, output.element, output.shape, pad_top);
  const kernels::Extent extent = extent_of(output.shape);
  const kernels::Extent read =
      ethosu::is_elementwise(kernel.function) ? extent_of(input.shape) : registers.input_extent(extent, input.shape[3]);
  Array result{output.element, output.shape};
  for (std::int64_t batch = 0; batch < output.shape[0]; ++batch) {
    const ArrayRef second = ethosu::has_second_input(kernel.function)
                                ? part_of(values.at(1), batch, extent_of(values.at(1)->shape))
                                : nullptr;
    Array map = calculator.compute(registers.window, *part_of(values[0], batch, read), second.get(), extent, table);
    if (batch == 0) {
      result.bytes = std::move(map.bytes);
    } else {
      result.bytes.insert(result.bytes.end(), map.bytes.begin(), map.bytes.end());
    }
  }
  return result;
}

}  // namespace npuscope::npu
