#include "formats/tflite/size.h"

#include <algorithm>
#include <vector>

#include "base/lazily_at.h"
#include "formats/flatbuffer.h"
#include "formats/tally.h"
#include "formats/tflite/options.h"
#include "graph/module.h"

namespace npuscope::tflite {
namespace {

template <class... Indices>
std::int64_t bytes_of_indices(const void* table, wire::Indices kind) {
  const auto bytes_as = [&]<class T>(const T* indices) {
    return kind == wire::IndicesTraits<T>::enum_value ? 4 * length_of(indices->values()) : 0;
  };
  return table == nullptr ? 0 : (bytes_as(static_cast<const Indices*>(table)) + ...);
}

class Counter {
 public:
  Counter(const wire::Model& model, ByteView file)
      : file_(file), buffers_(tables_of(model.buffers())), codes_(tables_of(model.codes())) {}

  void add(const wire::Graph& graph) {
    tally_.add_operators(length_of(graph.operators()));
    tally_.add_tensors(length_of(graph.tensors()));
    tally_.add_operands(length_of(graph.inputs()) + length_of(graph.outputs()));
    tally_.add_structure(std::int64_t{sizeof(Graph)} + length_of(graph.name()));
    add_all(graph.tensors());
    int index = 0;
    for (const wire::Operator* op : tables_of(graph.operators())) {
      lazily_at([&] { return fmt::format("operator {}", index); }, [&] { add(*op); });
      ++index;
    }
  }

  void add(const wire::Tensor& tensor) {
    add_buffer(tensor.buffer());
    tally_.add_structure(length_of(tensor.name()) + 8 * (length_of(tensor.shape()) + length_of(tensor.signature())));
    if (const wire::Quantization* own = tensor.quantization()) {
      tally_.add_structure(4 * (length_of(own->min()) + length_of(own->max()) + length_of(own->scales())) +
                           8 * length_of(own->zero_points()));
      if (const wire::CustomQuantization* custom = own->details_as_CustomQuantization()) {
        tally_.add_data(length_of(custom->custom()));
      }
      for (const wire::BlockQuantization* blocks : {own->details_as_blockwise(), own->details_as_multi_axis()}) {
        tally_.add_structure(blocks == nullptr ? 0 : 4 * length_of(blocks->axes()));
      }
    }
    if (const wire::Sparsity* sparsity = tensor.sparsity()) {
      tally_.add_structure(4 * (length_of(sparsity->traversal_order()) + length_of(sparsity->block_map())));
      add_all(sparsity->axes());
    }
    add_all(tensor.variants());
  }

  void add(const wire::SparseAxis& axis) {
    constexpr auto bytes = bytes_of_indices<wire::Indices32, wire::Indices16, wire::Indices8>;
    tally_.add_structure(sizeof(wire::SparseAxisT));
    tally_.add_data(bytes(axis.segments(), axis.segments_type()) + bytes(axis.indices(), axis.indices_type()));
  }

  void add(const wire::Variant& variant) {
    tally_.add_structure(std::int64_t{sizeof(wire::VariantT)} + 4 * length_of(variant.shape()));
  }

  void add(const wire::Operator& op) {
    tally_.add_operands(length_of(op.inputs()) + length_of(op.outputs()) + length_of(op.intermediates()));
    tally_.add_structure(length_of(op.mutates_inputs()));
    tally_.add_structure(op.code_index() < codes_.size() ? length_of(codes_[op.code_index()]->custom_code()) : 0);
    tally_.add_data(length_of(op.custom_options()) + outside(op.custom_options_offset(), op.custom_options_size()));
    add_options(op.options(), op.options_kind(), false);
    add_options(op.options2(), op.options2_kind(), true);
  }

  void add(const wire::Signature& signature) {
    tally_.add_structure(std::int64_t{sizeof(Signature)} + length_of(signature.key()));
    add_all(signature.inputs());
    add_all(signature.outputs());
  }

  void add(const wire::SignatureEntry& entry) {
    tally_.add_structure(std::int64_t{sizeof(Signature::Entry)} + length_of(entry.name()));
  }

  void add(const wire::Metadata& entry) {
    tally_.add_structure(std::int64_t{sizeof(Metadata)} + length_of(entry.name()));
    add_buffer(entry.buffer());
  }

  template <class T>
  void add_all(const flatbuffers::Vector<flatbuffers::Offset<T>>* tables) {
    for (const T* table : tables_of(tables)) {
      add(*table);
    }
  }

 private:
  [[nodiscard]] std::int64_t outside(std::uint64_t offset, std::uint64_t size) const {
    return offset > 1 && size <= file_.size() ? static_cast<std::int64_t>(size) : 0;
  }

  void add_buffer(std::uint32_t index) {
    if (index < buffers_.size()) {
      const wire::Buffer& buffer = *buffers_[index];
      tally_.add_data(length_of(buffer.data()) + outside(buffer.offset(), buffer.size()));
    }
  }

  void add_options(const wire::Options* table, int type, bool second_union) {
    if (table != nullptr && type != 0) {
      const auto [vtable, body] = find_options(file_, table, options_layout(type, second_union));
      tally_.add_structure(4 * std::ssize(vtable));
      tally_.add_data(std::ssize(body));
    }
  }

  ByteView file_;
  std::vector<const wire::Buffer*> buffers_;
  std::vector<const wire::OperatorCode*> codes_;
  Tally tally_;
};

}  // namespace

void check_size(const wire::Model& model, ByteView file) {
  Counter counter(model, file);
  counter.add_all(model.graphs());
  counter.add_all(model.signatures());
  counter.add_all(model.metadata());
}

}  // namespace npuscope::tflite
