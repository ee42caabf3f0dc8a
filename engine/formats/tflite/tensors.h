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

}  // namespace npuscope::tflite
