#pragma once

#include <memory>
#include <string>
#include <vector>

#include "numerics/array.h"

namespace npuscope {

// real = scale × (stored − zero point), for the whole tensor or for each index along `axis`.
struct Quantization {
  std::vector<float> scales;
  std::vector<std::int64_t> zero_points;
  int axis = 0;

  static Quantization of(float scale, std::int64_t zero_point) { return {{scale}, {zero_point}}; }

  [[nodiscard]] bool empty() const { return scales.empty(); }
  [[nodiscard]] bool is_per_channel() const { return scales.size() > 1; }
  // Throws unless there is a positive, finite scale.
  [[nodiscard]] float scale(std::size_t channel = 0) const;
  [[nodiscard]] std::int32_t zero(std::size_t channel = 0) const;
  bool operator==(const Quantization&) const = default;
};

struct TensorType {
  DataType element = DataType::i8;
  Shape shape;
  Quantization quantization;

  [[nodiscard]] std::int64_t bytes() const { return element_count(shape) * size_of(element); }
  bool operator==(const TensorType&) const = default;
};

// "i8[1,49,10,1]"
std::string type_text(const TensorType& type);

// Throws if one does not fit the element type.
void check_zero_points(const TensorType& type);

struct Tensor {
  int id = 0;  // for a tensor of a file's first graph, its index there
  std::string name;
  TensorType type;
  ArrayRef constant;
  bool is_variable = false;  // keeps its value from one inference to the next
  Shape signature;           // the shape with -1 for each axis that may be resized; empty if none may
  Bytes tflite_extras;       // what a TFLite file says beyond the above, kept for writing

  [[nodiscard]] DataType element() const { return type.element; }
  [[nodiscard]] const Shape& shape() const { return type.shape; }
  [[nodiscard]] std::size_t rank() const { return type.shape.size(); }
  [[nodiscard]] std::int64_t size() const { return element_count(type.shape); }
  [[nodiscard]] float scale(std::size_t channel = 0) const;
  [[nodiscard]] std::int32_t zero(std::size_t channel = 0) const { return type.quantization.zero(channel); }
  // For messages: "'name'", or "#12" where there is none.
  [[nodiscard]] std::string label() const;
};

using TensorRef = std::shared_ptr<const Tensor>;
using Tensors = std::vector<TensorRef>;

inline TensorRef share(Tensor tensor) { return std::make_shared<const Tensor>(std::move(tensor)); }

}  // namespace npuscope
