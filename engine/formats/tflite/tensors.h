#pragma once

#include <optional>

#include "graph/tensor.h"
#include "model_generated.h"

// One tensor, to and from its table in the file.
namespace npuscope::tflite {

// `buffer` is absent for a tensor that the caller or an operator writes.
Tensor read_tensor(const wire::Tensor& table, std::optional<ByteView> buffer, int id);

flatbuffers::Offset<wire::Tensor> write_tensor(flatbuffers::FlatBufferBuilder& builder, const Tensor& tensor,
                                               std::uint32_t buffer);

template <class Result, class T>
std::vector<Result> list_of(const flatbuffers::Vector<T>* vector) {
  std::vector<Result> list;
  // Converters do not always align 64-bit elements.
  for (std::size_t i = 0; vector != nullptr && i < vector->size(); ++i) {
    list.push_back(load<T>(vector->Data() + i * sizeof(T)));
  }
  return list;
}

}  // namespace npuscope::tflite
