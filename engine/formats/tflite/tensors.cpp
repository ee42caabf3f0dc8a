#include "formats/tflite/tensors.h"

#include "base/error.h"
#include "formats/flatbuffer.h"
#include "formats/tflite/consistency.h"

namespace npuscope::tflite {
namespace {

Bytes extras_of(const wire::Tensor& table) {
  const wire::Quantization* quantization = table.quantization();
  const bool rare_quantization = quantization != nullptr && (flatbuffers::VectorLength(quantization->min()) > 0 ||
                                                             quantization->details() != nullptr);
  if (!rare_quantization && !table.sparsity() && !table.variants() && table.external_buffer() == 0) {
    return {};
  }
  wire::TensorT rest;
  table.UnPackTo(&rest);
  rest.name.clear();
  rest.shape.clear();
  rest.signature.clear();
  rest.buffer = 0;
  if (rest.quantization) {
    rest.quantization->scales.clear();
    rest.quantization->zero_points.clear();
  }
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(wire::Tensor::Pack(builder, &rest));
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

wire::TensorT unpack_extras(const Bytes& extras) {
  wire::TensorT table;
  if (!extras.empty()) {
    flatbuffers::Verifier verifier(extras.data(), extras.size());
    require(verifier.VerifyBuffer<wire::Tensor>(), "its extras are damaged");
    flatbuffers::GetRoot<wire::Tensor>(extras.data())->UnPackTo(&table);
  }
  require<Unsupported>(table.external_buffer == 0, "its values are in another file, so it cannot be written");
  const auto details = table.quantization ? table.quantization->details.type : wire::QuantizationDetails::NONE;
  require<Unsupported>(details <= wire::QuantizationDetails::CustomQuantization,
                       "it is quantised in blocks, which cannot be written");
  return table;
}

}  // namespace

Tensor read_tensor(const wire::Tensor& table, std::optional<ByteView> buffer, int id) {
  Tensor tensor{.id = id,
                .name = flatbuffers::GetString(table.name()),
                .type = {static_cast<DataType>(table.type()), list_of<std::int64_t>(table.shape())},
                .is_variable = table.is_variable(),
                .signature = list_of<std::int64_t>(table.signature()),
                .tflite_extras = extras_of(table)};
  if (tensor.signature == tensor.shape() || tensor.signature.size() != tensor.rank()) {
    tensor.signature.clear();
  }
  if (const wire::Quantization* quantization = table.quantization()) {
    tensor.type.quantization = {list_of<float>(quantization->scales()),
                                list_of<std::int64_t>(quantization->zero_points()), quantization->axis()};
  }
  at("tensor " + tensor.label(), [&] {
    const std::int64_t needed = tensor.type.bytes();
    const bool is_dense = needed > 0 && !table.sparsity();
    if (buffer && (!buffer->empty() || tensor.size() == 0) && !tensor.is_variable) {
      ByteView content = tensor.size() == 0 ? ByteView() : *buffer;
      require(!is_dense || std::ssize(content) >= needed, "its buffer has {} bytes, but {} needs {}", content.size(),
              type_text(tensor.type), needed);
      content = is_dense ? content.first(needed) : content;
      tensor.constant = share(Array{tensor.element(), tensor.shape(), {content.begin(), content.end()}});
    }
    check_quantization(tensor.type);
  });
  return tensor;
}

flatbuffers::Offset<wire::Tensor> write_tensor(flatbuffers::FlatBufferBuilder& builder, const Tensor& tensor,
                                               std::uint32_t buffer) {
  wire::TensorT table = at("tensor " + tensor.label(), [&] { return unpack_extras(tensor.tflite_extras); });
  table.name = tensor.name;
  table.type = static_cast<std::uint8_t>(tensor.element());
  table.shape.assign(tensor.shape().begin(), tensor.shape().end());
  table.signature.assign(tensor.signature.begin(), tensor.signature.end());
  table.has_rank = true;
  table.is_variable = tensor.is_variable;
  table.buffer = buffer;
  const Quantization& quantization = tensor.type.quantization;
  if (quantization != Quantization{}) {
    if (!table.quantization) {
      table.quantization = std::make_unique<wire::QuantizationT>();
    }
    table.quantization->scales = quantization.scales;
    table.quantization->zero_points = quantization.zero_points;
    table.quantization->axis = quantization.axis;
  }
  return wire::Tensor::Pack(builder, &table);
}

}  // namespace npuscope::tflite
