#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/bytes.h"
#include "numerics/data_type.h"
#include "numerics/shape.h"

namespace npuscope {

// The value of a tensor: dense and row-major.
struct Array {
  DataType type = DataType::i8;
  Shape shape;
  Bytes bytes;

  static Array zeros(DataType type, Shape shape);
  static Array filled(DataType type, Shape shape, std::int64_t value);

  // Both convert each element as static_cast does. T is int16, int32, int64, float or double.
  template <class T>
  static Array of(DataType type, Shape shape, const std::vector<T>& values);
  template <class T>
  [[nodiscard]] std::vector<T> as() const;

  [[nodiscard]] std::int64_t size() const { return element_count(shape); }
  bool operator==(const Array&) const = default;
};

using ArrayRef = std::shared_ptr<const Array>;

inline ArrayRef share(Array array) { return std::make_shared<const Array>(std::move(array)); }

}  // namespace npuscope
