#include "operators/tfl/pad.h"

#include "operators/checks.h"

namespace npuscope::tfl {

view::Pad Pad::as_view(const Operation& operation) const {
  const std::vector<std::int64_t> amounts = operation.constant_input(1);
  view::Pad pad{.value =
                    static_cast<double>(is_quantized(operation.output()->element()) ? operation.output()->zero() : 0)};
  for (std::size_t i = 0; i + 1 < amounts.size(); i += 2) {
    pad.before.push_back(amounts[i]);
    pad.after.push_back(amounts[i + 1]);
  }
  if (const TensorRef value = operation.optional_input(2)) {
    require<Unsupported>(value->constant != nullptr, "the padding value is computed at run time");
    require(value->size() == 1, "there are {} padding values, not one", value->size());
    pad.value = value->constant->as<double>().front();
  }
  return pad;
}

}  // namespace npuscope::tfl
