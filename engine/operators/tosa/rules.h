#pragma once

#include <cmath>
#include <initializer_list>

#include "operators/checks.h"
#include "operators/tfl/no_result.h"
#include "operators/tosa/options.h"

// The specification's conditions. Those on types, shapes and attributes refuse a graph. Those on values leave one
// inference without a result.
namespace npuscope::tosa {

using tfl::NoResult;

using TypeRow = std::initializer_list<DataType>;

// The types of the first input and the output must be one of these pairs.
void require_types(const Operation& operation, std::initializer_list<std::pair<DataType, DataType>> pairs);
// The first input must have one of these types, and the output the same.
void require_kept_type(const Operation& operation, TypeRow types);
void require_operands(const Operation& operation, std::size_t count);
void require_single(const Tensor& tensor, std::string_view what);
// `count` values, none below `lowest`, and none so large that products of two overflow.
void require_list(std::string_view what, const Shape& values, std::size_t count, std::int64_t lowest);
// TOSA has no negative axes.
std::size_t checked_axis(std::int32_t axis, const Tensor& tensor);

// Input `index` must be a zero point for `owner`. Only i8 may have one other than 0.
void require_zero_point(const Operation& operation, std::size_t index, const Tensor& owner);
std::int32_t zero_point(const Call& call, std::size_t index);

// How many windows lie along an axis that is `room` longer than one of them. TOSA allows no remainder.
std::int64_t window_count(std::int64_t room, std::int64_t stride, std::string_view axis);

inline bool is_float(const Call& call) { return call.input().element() == DataType::f32; }

inline bool fits(std::int64_t value, int bits) {
  const std::int64_t limit = std::int64_t{1} << (bits - 1);
  return value >= -limit && value < limit;
}

inline float larger(float a, float b, NanMode mode) {
  return mode == NanMode::propagate && std::isunordered(a, b) ? std::nanf("") : std::fmax(a, b);
}

inline float smaller(float a, float b, NanMode mode) { return -larger(-a, -b, mode); }

// The output, from element(index) for each row-major index. A broken rule is reported with the element's place.
template <class Element>
Array each_element(const Call& call, const Element& element) {
  std::vector<decltype(element(0))> values(call.output().size());
  std::int64_t index = 0;
  try {
    for (; index < std::ssize(values); ++index) {
      values[index] = element(index);
    }
  } catch (NoResult& error) {
    error.add_place("element " + shape_text(coordinates_of(index, call.output().shape())));
    throw;
  }
  return call.result(values);
}

// The output, from function(value) for each element of the first input.
template <class Value, class Function>
Array each_value(const Call& call, const Function& function) {
  const std::vector<Value> values = call.value().as<Value>();
  return each_element(call, [&](std::int64_t index) -> Value { return function(values[index]); });
}

}  // namespace npuscope::tosa
