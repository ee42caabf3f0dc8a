#include "numerics/array.h"

#include <cmath>
#include <limits>

#include "base/error.h"

namespace npuscope {
namespace {

float widened(std::uint16_t half) {
  const int exponent = half >> 10 & 31;
  const int fraction = half & 1023;
  float magnitude = std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 1024 + fraction), exponent - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? INFINITY : NAN;
  }
  return half >> 15 == 0 ? magnitude : -magnitude;
}

// Calls visit() with a value of the C++ type that stores `type`.
template <class Visit>
void with_storage_type(DataType type, const Visit& visit) {
  switch (type) {
    case DataType::i8: return visit(std::int8_t{});
    case DataType::boolean:
    case DataType::u8: return visit(std::uint8_t{});
    case DataType::i16: return visit(std::int16_t{});
    case DataType::u16: return visit(std::uint16_t{});
    case DataType::i32: return visit(std::int32_t{});
    case DataType::u32: return visit(std::uint32_t{});
    case DataType::i48:
    case DataType::i64: return visit(std::int64_t{});
    case DataType::f32: return visit(float{});
    case DataType::f64: return visit(double{});
    default: fail<Unsupported>("values of type {} are not simulated", name_of(type));
  }
}

}  // namespace

Array Array::zeros(DataType type, Shape shape) {
  Bytes bytes(element_count(shape) * size_of(type));
  return {type, std::move(shape), std::move(bytes)};
}

Array Array::filled(DataType type, Shape shape, std::int64_t value) {
  const std::vector<std::int64_t> values(element_count(shape), value);
  return of(type, std::move(shape), values);
}

template <class T>
Array Array::of(DataType type, Shape shape, const std::vector<T>& values) {
  Array array = zeros(type, std::move(shape));
  require(std::ssize(values) == array.size(), "{} values were given for {} elements", values.size(), array.size());
  with_storage_type(type, [&]<class Stored>(Stored) {
    std::uint8_t* next = array.bytes.data();
    for (const T value : values) {
      if constexpr (std::is_floating_point_v<T> && std::is_integral_v<Stored>) {
        // An integer wraps, but a real that is out of range has no defined result.
        require(value >= static_cast<T>(std::numeric_limits<Stored>::min()) &&
                    value < std::ldexp(T{1}, std::numeric_limits<Stored>::digits),
                "{} does not fit {}", value, name_of(type));
      }
      store(next, static_cast<Stored>(value));
      next += sizeof(Stored);
    }
  });
  return array;
}

template <class T>
std::vector<T> Array::as() const {
  if (type == DataType::f16) {
    std::vector<float> reals;
    for (const std::int32_t bits : Array{DataType::u16, shape, bytes}.as<std::int32_t>()) {
      reals.push_back(widened(bits));
    }
    return of(DataType::f32, shape, reals).as<T>();
  }
  std::vector<T> values;
  with_storage_type(type, [&]<class Stored>(Stored) {
    require<Unsupported>(bytes.size() == size() * sizeof(Stored), "compressed values are not simulated");
    values.resize(size());
    const std::uint8_t* next = bytes.data();
    for (T& value : values) {
      value = static_cast<T>(+load<Stored>(next));
      next += sizeof(Stored);
    }
  });
  return values;
}

template Array Array::of(DataType, Shape, const std::vector<std::int16_t>&);
template Array Array::of(DataType, Shape, const std::vector<std::int32_t>&);
template Array Array::of(DataType, Shape, const std::vector<std::int64_t>&);
template Array Array::of(DataType, Shape, const std::vector<float>&);
template Array Array::of(DataType, Shape, const std::vector<double>&);
template std::vector<std::int16_t> Array::as() const;
template std::vector<std::int32_t> Array::as() const;
template std::vector<std::int64_t> Array::as() const;
template std::vector<float> Array::as() const;
template std::vector<double> Array::as() const;

}  // namespace npuscope
