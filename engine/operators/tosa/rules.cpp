#include "operators/tosa/rules.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace npuscope::tosa {
namespace {

constexpr std::size_t highest_rank = 6;

std::int32_t checked_zero_point(const Array& value) {
  const double zero = value.as<double>().front();
  require<NoResult>(zero == 0 || value.type == DataType::i8, "the zero point is {}, but for {} it must be 0", zero,
                    name_of(value.type));
  return static_cast<std::int32_t>(zero);
}

}  // namespace

void require_types(const Operation& operation, std::initializer_list<std::pair<DataType, DataType>> pairs) {
  const std::pair given{operation.input()->element(), operation.output()->element()};
  if (std::ranges::count(pairs, given) == 0) {
    std::vector<std::string> known;
    known.reserve(pairs.size());
    for (const auto& [from, to] : pairs) {
      known.push_back(fmt::format("{} to {}", name_of(from), name_of(to)));
    }
    fail<Unsupported>("it goes from {} to {}, but is known here only for {}", name_of(given.first),
                      name_of(given.second), fmt::join(known, ", "));
  }
}

void require_kept_type(const Operation& operation, TypeRow types) {
  require_element(*operation.input(), types);
  require_same_element(*operation.input(), *operation.output());
}

void require_operands(const Operation& operation, std::size_t count) {
  require_input_count(operation, count);
  for (std::size_t i = 0; i < count; ++i) {
    const Tensor& input = *operation.input(i);
    require<Unsupported>(input.rank() <= highest_rank, "{} has {} axes, and TOSA's limit is {}", input.label(),
                         input.rank(), highest_rank);
  }
}

void require_single(const Tensor& tensor, std::string_view what) {
  require(tensor.size() == 1, "the {} {} has the shape {}, but must be one value", what, tensor.label(),
          shape_text(tensor.shape()));
}

void require_list(std::string_view what, const Shape& values, std::size_t count, std::int64_t lowest) {
  require(values.size() == count, "{} has {}, but needs {}", what, count_of(std::ssize(values), "value"), count);
  for (const std::int64_t value : values) {
    require(value >= lowest, "{} is {}, but no value may be below {}", what, shape_text(values), lowest);
    require(value <= limits::tensor_elements, "{} is {}, and {} is too large", what, shape_text(values), value);
  }
}

std::size_t checked_axis(std::int32_t axis, const Tensor& tensor) {
  require(axis >= 0, "axis {} is negative", axis);
  return resolve_axis(axis, tensor.rank());
}

void require_zero_point(const Operation& operation, std::size_t index, const Tensor& owner) {
  const Tensor& zero = *operation.input(index);
  require_single(zero, "zero point");
  require_same_element(zero, owner);
  if (zero.constant) {
    checked_zero_point(*zero.constant);
  }
}

std::int32_t zero_point(const Call& call, std::size_t index) { return checked_zero_point(call.value(index)); }

std::int64_t window_count(std::int64_t room, std::int64_t stride, std::string_view axis) {
  require(room >= 0, "the window is larger than the padded input's {} by {}", axis, -room);
  require(room % stride == 0, "steps of {} leave {} of the padded input's {} unread, which TOSA does not allow", stride,
          room % stride, axis);
  return room / stride + 1;
}

}  // namespace npuscope::tosa
