#include "formats/tflite/options.h"

#include <flatbuffers/flatbuffers.h>

#include <algorithm>

#include "base/error.h"

namespace npuscope::tflite {
namespace {

// The verifier cannot look inside a table whose type it does not know, so every read here is checked.
class Table {
 public:
  Table(ByteView bytes, std::size_t position) : bytes_(bytes), position_(position) {}

  template <class T>
  [[nodiscard]] T read(std::size_t position) const {
    require(position <= bytes_.size() && sizeof(T) <= bytes_.size() - position, "its options lie outside the file");
    return load<T>(&bytes_[position]);
  }
  [[nodiscard]] std::size_t vtable() const { return position_ - read<std::int32_t>(position_); }
  [[nodiscard]] int slots() const { return read<std::uint16_t>(vtable()) / 2 - 2; }
  [[nodiscard]] std::size_t end() const { return position_ + read<std::uint16_t>(vtable() + 2); }
  // 0 if the field is absent.
  [[nodiscard]] std::size_t field(int slot) const {
    const std::size_t offset = slot < slots() ? read<std::uint16_t>(vtable() + 4 + 2 * slot) : 0;
    return offset == 0 ? 0 : position_ + offset;
  }
  [[nodiscard]] std::size_t target(std::size_t field) const { return field + read<std::uint32_t>(field); }
  [[nodiscard]] bool may_point_somewhere(std::size_t field) const {
    return field % 4 == 0 && field + 4 <= end() && target(field) % 4 == 0 && target(field) >= end() &&
           target(field) + 4 <= bytes_.size();
  }

 private:
  ByteView bytes_;
  std::size_t position_;
};

void read_field(const Table& table, std::size_t field, Attribute& attribute) {
  std::visit(
      [&]<class T>(T& value) {
        if constexpr (std::is_same_v<T, bool>) {
          value = table.read<std::uint8_t>(field) != 0;
        } else if constexpr (std::is_same_v<T, std::int64_t>) {
          value = attribute.width == 1 ? table.read<std::uint8_t>(field) : table.read<std::int32_t>(field);
        } else if constexpr (std::is_floating_point_v<T>) {
          value = table.read<T>(field);
        } else {
          using Element = std::conditional_t<sizeof(typename T::value_type) == 1, char, std::int32_t>;
          const std::size_t start = table.target(field);
          for (std::size_t i = 0; i < table.read<std::uint32_t>(start); ++i) {
            value.push_back(table.read<Element>(start + 4 + i * sizeof(Element)));
          }
        }
      },
      attribute.value);
}

// What a reader takes an absent field to be.
void set_to_wire_default(Attribute& attribute) {
  std::visit([]<class T>(T& value) { value = T(); }, attribute.value);
  if (attribute.name.starts_with("dilation_")) {
    attribute.value = std::int64_t{1};
  } else if (attribute.name == "pot_scale_int16") {
    attribute.value = true;
  }
}

}  // namespace

OptionsPlace find_options(ByteView file, const void* start, OptionsLayout layout) {
  const std::size_t position = static_cast<const std::uint8_t*>(start) - file.data();
  const Table table(file, position);
  require(table.slots() >= 0 && table.end() <= file.size(), "its options lie outside the file");
  std::size_t end = std::max(table.end(), position + 4);
  for (int slot = 0; slot < table.slots(); ++slot) {
    const std::size_t field = table.field(slot);
    if (field != 0 && slot < layout.fields && (layout.vector_fields >> slot & 1) != 0) {
      const std::size_t longest = 8 * std::size_t{table.read<std::uint32_t>(table.target(field))};
      end = std::max(end, std::min(table.target(field) + 8 + longest, file.size()));
    } else if (field != 0 && slot >= layout.fields && table.may_point_somewhere(field)) {
      // A newer field may lead anywhere, but only forwards.
      end = file.size();
    }
  }
  return {file.subspan(table.vtable(), 4 + 2 * table.slots()), file.subspan(position, end - position)};
}

Bytes extract_options(ByteView file, const void* table, OptionsLayout layout) {
  const auto [vtable, body] = find_options(file, table, layout);
  const std::size_t start = round_up(4 + std::ssize(vtable), 16) + (body.data() - file.data()) % 16;
  Bytes options(start);
  std::ranges::copy(vtable, options.begin() + 4);
  options.insert(options.end(), body.begin(), body.end());
  store(options.data(), static_cast<std::uint32_t>(start));
  store(&options[start], static_cast<std::int32_t>(start - 4));
  return options;
}

Operator decode_options(const Operator& prototype, ByteView options) {
  Attributes attributes = prototype.attributes();
  std::ranges::for_each(attributes, set_to_wire_default);
  if (!options.empty()) {
    const Table table(options, load<std::uint32_t>(options.data()));
    for (int slot = 0; slot < table.slots(); ++slot) {
      if (const std::size_t field = table.field(slot); field != 0) {
        require<Unsupported>(slot < std::ssize(attributes), "it sets an option that is newer than this program");
        read_field(table, field, attributes[slot]);
      }
    }
  }
  return prototype.with(std::move(attributes));
}

Bytes encode_options(const Operator& op) {
  const Attributes attributes = op.attributes();
  flatbuffers::FlatBufferBuilder builder;
  builder.ForceDefaults(true);
  std::vector<flatbuffers::Offset<void>> children(attributes.size());
  for (std::size_t slot = 0; slot < attributes.size(); ++slot) {
    if (const auto* list = std::get_if<std::vector<std::int64_t>>(&attributes[slot].value)) {
      children[slot] = builder.CreateVector(std::vector<std::int32_t>(list->begin(), list->end())).Union();
    } else if (const auto* text = std::get_if<std::string>(&attributes[slot].value)) {
      children[slot] = builder.CreateString(*text).Union();
    }
  }
  const flatbuffers::uoffset_t start = builder.StartTable();
  for (std::size_t slot = 0; slot < attributes.size(); ++slot) {
    const Attribute& attribute = attributes[slot];
    const auto field = flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(slot));
    if (const auto* flag = std::get_if<bool>(&attribute.value)) {
      builder.AddElement<std::uint8_t>(field, *flag ? 1 : 0, 0);
    } else if (const auto* real = std::get_if<float>(&attribute.value)) {
      builder.AddElement<float>(field, *real, 0);
    } else if (const auto* integer = std::get_if<std::int64_t>(&attribute.value); integer && attribute.width == 1) {
      builder.AddElement<std::uint8_t>(field, static_cast<std::uint8_t>(*integer), 0);
    } else if (integer) {
      builder.AddElement<std::int32_t>(field, static_cast<std::int32_t>(*integer), 0);
    } else {
      builder.AddOffset(field, children[slot]);
    }
  }
  builder.Finish(flatbuffers::Offset<void>(builder.EndTable(start)));
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

}  // namespace npuscope::tflite
