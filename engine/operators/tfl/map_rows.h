#pragma once

#include <span>
#include <vector>

#include "base/parallel.h"
#include "graph/operation.h"

namespace npuscope::tfl {

// The call's result, once `function` has changed in place each row that `values` has along the input's last axis.
template <class Value, class Function>
Array map_rows(const Call& call, std::vector<Value> values, const Function& function) {
  const std::int64_t length = call.input().shape().back();
  for_each_range(length == 0 ? 0 : std::ssize(values) / length, 20 * length, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) {
      function(std::span(values).subspan(row * length, length));
    }
  });
  return call.result(values);
}

}  // namespace npuscope::tfl
