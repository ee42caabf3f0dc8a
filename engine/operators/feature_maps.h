#pragma once

#include <span>
#include <vector>

#include "kernels/extent_shape.h"

// Between [N,H,W,C] tensors and kernels that take one feature map.
namespace npuscope {

using kernels::extent_of;

// Runs `kernel` on each of `batches` equal parts of `values`, and joins the results.
template <class Value, class Kernel>
auto for_each_batch(const std::vector<Value>& values, std::int64_t batches, const Kernel& kernel) {
  decltype(kernel(std::span(values))) joined;
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    const std::size_t length = values.size() / batches;
    auto part = kernel(std::span(values).subspan(batch * length, length));
    if (batches == 1) {
      return part;
    }
    joined.insert(joined.end(), part.begin(), part.end());
  }
  return joined;
}

}  // namespace npuscope
