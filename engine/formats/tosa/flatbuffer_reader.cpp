#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/lazily_at.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/flatbuffer.h"
#include "formats/tally.h"
#include "formats/tosa/assembler.h"
#include "formats/tosa/catalogue.h"
#include "formats/tosa/tosa.h"
#include "formats/tosa/wire_types.h"
#include "operators/registry.h"

namespace npuscope::tosa {
namespace {

std::string_view view_of(const flatbuffers::String* text) {
  return text == nullptr ? std::string_view() : std::string_view(text->c_str(), text->size());
}

ByteView view_of(const flatbuffers::Vector<std::uint8_t>* bytes) {
  return bytes == nullptr ? ByteView() : ByteView(bytes->data(), bytes->size());
}

// The one called "main", or else the first.
template <class T>
const T& main_of(const std::vector<const T*>& all) {
  require(!all.empty(), "it holds no graph");
  const auto found = std::ranges::find(all, "main", [](const T* one) { return view_of(one->name()); });
  return **(found == all.end() ? all.begin() : found);
}

const WireType& type_of(wire::Type code) {
  const auto* found = std::ranges::find(wire_types, code, &WireType::code);
  require<Unsupported>(found != wire_types.end(), "its type has the number {}, which is not known here",
                       static_cast<unsigned>(code));
  return *found;
}

bool is_constant(std::uint32_t code) {
  static const std::array codes{code_of("tosa.const"), code_of("tosa.const_shape")};
  return std::ranges::count(codes, code) > 0;
}

Tally tally_of(const wire::FileOutline& file) {
  Tally tally;
  for (const wire::RegionOutline* region : tables_of(file.regions())) {
    for (const wire::BlockOutline* block : tables_of(region->blocks())) {
      tally.add_tensors(length_of(block->tensors()) + length_of(block->shapes()));
      tally.add_operands(length_of(block->inputs()) + length_of(block->outputs()));
      for (const wire::OperatorOutline* one : tables_of(block->operators())) {
        tally.add_operators(is_constant(one->code()) ? 0 : 1);
        tally.add_operands(length_of(one->inputs()) + length_of(one->outputs()));
      }
    }
  }
  return tally;
}

// The schema does not describe these tables, so each field is verified as it is read.
class AttributeTable {
 public:
  AttributeTable(ByteView file, const wire::Attributes* table)
      : verifier_(file.data(), file.size()), table_(reinterpret_cast<const flatbuffers::Table*>(table)) {}

  [[nodiscard]] bool has(std::size_t slot) const { return table_ != nullptr && table_->CheckField(offset_of(slot)); }

  // `attribute` comes with a value of the right kind. A clamp's bounds are of the type `element`.
  Attribute::Value read(std::size_t slot, const Attribute& attribute, DataType element) {
    if (attribute.name == "acc_type") {
      return std::string(name_of(type_of(static_cast<wire::Type>(scalar<std::uint32_t>(slot))).element));
    }
    if (!attribute.choices.empty()) {
      // Writers leave out nan_mode where it cannot matter.
      const auto code = std::max(scalar<std::uint32_t>(slot), attribute.name == "nan_mode" ? 1U : 0U);
      require(code >= 1 && code <= attribute.choices.size(), "{} = {} is not a known choice", attribute.name, code);
      return std::string(attribute.choices[code - 1]);
    }
    if (std::holds_alternative<bool>(attribute.value)) {
      return scalar<std::uint8_t>(slot) != 0;
    }
    if (std::holds_alternative<double>(attribute.value)) {
      return unpacked({element}, 8 * size_of(element), list<std::uint8_t>(slot)).as<double>().front();
    }
    if (std::holds_alternative<Shape>(attribute.value)) {
      const std::span<const std::int32_t> values = list<std::int32_t>(slot);
      require(values.size() <= limits::rank, "{} has {} values", attribute.name, values.size());
      return Shape(values.begin(), values.end());
    }
    return std::int64_t{scalar<std::int32_t>(slot)};
  }

 private:
  static flatbuffers::voffset_t offset_of(std::size_t slot) { return 4 + 2 * slot; }

  template <class T>
  T scalar(std::size_t slot) {
    if (!has(slot)) {
      return 0;
    }
    require(table_->VerifyField<T>(verifier_, offset_of(slot), sizeof(T)), "its attributes lie outside the file");
    return table_->GetField<T>(offset_of(slot), 0);
  }

  template <class T>
  std::span<const T> list(std::size_t slot) {
    if (!has(slot)) {
      return {};
    }
    require(table_->VerifyOffset(verifier_, offset_of(slot)), "its attributes lie outside the file");
    const auto* values = table_->GetPointer<const flatbuffers::Vector<T>*>(offset_of(slot));
    require(verifier_.VerifyVector(values), "its attributes lie outside the file");
    return {values->data(), values->size()};
  }

  flatbuffers::Verifier verifier_;
  const flatbuffers::Table* table_;
};

template <class Work>
void at_operator(const wire::Operator& one, const Work& work) {
  const auto place = [&] {
    const std::string name = name_of_code(one.code());
    return length_of(one.outputs()) == 0 ? name
                                         : fmt::format("{} '{}'", name, abbreviated(view_of(one.outputs()->Get(0))));
  };
  lazily_at(place, work);
}

class Reader {
 public:
  Reader(ByteView file, const wire::Block& block, Tally tally) : file_(file), block_(block), tally_(tally) {}

  Module read() && {
    for (const wire::Tensor* tensor : tables_of(block_.tensors())) {
      const std::string_view name = view_of(tensor->name());
      at(fmt::format("tensor '{}'", abbreviated(name)), [&] { declare(name, entry_of(*tensor)); });
    }
    for (const wire::ShapeValue* shape : tables_of(block_.shapes())) {
      const std::string_view name = view_of(shape->name());
      at(fmt::format("shape '{}'", abbreviated(name)),
         [&] { declare(name, {{.type = {DataType::i64, {shape->rank()}}}, 64, view_of(shape->data())}); });
    }
    at("the list of inputs", [&] {
      for (const flatbuffers::String* name : tables_of(block_.inputs())) {
        Entry& entry = claim(name);
        entry.tensor = assembler_.input(entry.declaration);
      }
    });
    read_operators();
    Tensors outputs;
    at("the list of outputs", [&] {
      for (const flatbuffers::String* name : tables_of(block_.outputs())) {
        outputs.push_back(value_of(name));
      }
    });
    return std::move(assembler_).finish(std::string(view_of(block_.name())), std::move(outputs));
  }

 private:
  struct Entry {
    Declaration declaration;
    int bits = 0;
    ByteView data;
    bool is_written = false;           // by an operator, or by the caller
    std::vector<std::size_t> waiting;  // the operators that read it
    TensorRef tensor;
  };

  [[nodiscard]] Entry entry_of(const wire::Tensor& tensor) const {
    require<Unsupported>(!tensor.is_variable(), "it is a variable, and TOSA's variables are not read");
    require<Unsupported>(tensor.block_scale_type() == 0, "it is scaled by blocks, which is not read");
    const WireType& type = type_of(tensor.type());
    Entry entry{{.type = {type.element}, .is_unranked = tensor.is_unranked()}, type.bits, view_of(tensor.data())};
    if (const auto* shape = tensor.shape()) {
      require(shape->size() <= limits::rank, "it has {} axes, and the limit is {}", shape->size(), limits::rank);
      entry.declaration.type.shape.assign(shape->begin(), shape->end());
    }
    if (entry.data.empty() && tensor.data_offset() > 1) {
      require(tensor.data_offset() <= file_.size() && tensor.data_size() <= file_.size() - tensor.data_offset(),
              "its values lie outside the file");
      entry.data = file_.subspan(tensor.data_offset(), tensor.data_size());
    }
    return entry;
  }

  void declare(std::string_view name, Entry entry) {
    tally_.add_structure(std::ssize(name));
    tally_.add_data(entry.data.empty() ? 0 : entry.declaration.type.bytes());
    entry.declaration.name = name;
    require(entries_.try_emplace(name, std::move(entry)).second, "two tensors are called '{}'", abbreviated(name));
  }

  Entry& find(const flatbuffers::String* name) {
    tally_.add_structure(length_of(name));
    const auto found = entries_.find(view_of(name));
    if (found == entries_.end()) {
      fail("no tensor is called '{}'", abbreviated(view_of(name)));
    }
    return found->second;
  }

  Entry& claim(const flatbuffers::String* name) {
    Entry& entry = find(name);
    require(!std::exchange(entry.is_written, true), "'{}' is written twice", abbreviated(view_of(name)));
    return entry;
  }

  TensorRef value_of(const flatbuffers::String* name) {
    Entry& entry = find(name);
    if (!entry.tensor) {
      entry.tensor = at(fmt::format("tensor '{}'", abbreviated(view_of(name))), [&] { return constant_of(entry); });
    }
    return entry.tensor;
  }

  TensorRef constant_of(const Entry& entry) {
    const TensorType& type = entry.declaration.type;
    const std::int64_t size = packed_size(element_count(type.shape), entry.bits);
    if (entry.data.empty() && size > 0) {
      return assembler_
          .operation({.name = "tosa.const",
                      .results = {entry.declaration},
                      .obstacle = "the file gives no values for this tensor"})
          .front();
    }
    require(std::ssize(entry.data) <= round_up(size, 8), "it has {} bytes, but {} needs {}", entry.data.size(),
            type_text(type), size);
    return assembler_.constant(entry.declaration, unpacked(type, entry.bits, entry.data));
  }

  // A file may list them in any order.
  void read_operators() {
    std::vector<const wire::Operator*> operators = tables_of(block_.operators());
    std::erase_if(operators, [](const wire::Operator* one) { return is_constant(one->code()); });
    for (const wire::Operator* one : operators) {
      at_operator(*one,
                  [&] { std::ranges::for_each(tables_of(one->outputs()), [&](const auto* name) { claim(name); }); });
    }
    std::vector<int> lacking(operators.size());
    std::set<std::size_t> ready;
    for (std::size_t i = 0; i < operators.size(); ++i) {
      at_operator(*operators[i], [&] {
        for (const flatbuffers::String* name : tables_of(operators[i]->inputs())) {
          if (Entry& entry = find(name); entry.is_written && !entry.tensor) {
            entry.waiting.push_back(i);
            ++lacking[i];
          }
        }
      });
      if (lacking[i] == 0) {
        ready.insert(i);
      }
    }
    while (!ready.empty()) {
      const wire::Operator& next = *operators[ready.extract(ready.begin()).value()];
      for (const TensorRef& output : assembler_.operation(statement_of(next))) {
        Entry& entry = entries_.at(output->name);
        entry.tensor = output;
        for (const std::size_t reader : entry.waiting) {
          if (--lacking[reader] == 0) {
            ready.insert(reader);
          }
        }
      }
    }
    for (std::size_t i = 0; i < operators.size(); ++i) {
      at_operator(*operators[i],
                  [&] { require(lacking[i] == 0, "it waits for operators that depend on each other in a circle"); });
    }
  }

  Statement statement_of(const wire::Operator& source) {
    Statement statement{name_of_code(source.code())};
    for (const flatbuffers::String* name : tables_of(source.inputs())) {
      statement.inputs.push_back(value_of(name));
    }
    for (const flatbuffers::String* name : tables_of(source.outputs())) {
      statement.results.push_back(find(name).declaration);
    }
    const Operator* prototype = find_operator(statement.name);
    if (prototype != nullptr && !statement.results.empty()) {
      try {
        at_operator(source, [&] { read_attributes(source, *prototype, statement); });
      } catch (const Unsupported& error) {
        statement.obstacle = error.cause();
      }
    }
    return statement;
  }

  void read_attributes(const wire::Operator& source, const Operator& prototype, Statement& statement) const {
    const std::vector<std::string_view> names = attribute_names(statement.name);
    require(names.empty() || (source.attributes_type() == source.code() && source.attributes() != nullptr),
            "its attributes are missing, or are those of another operator");
    AttributeTable table(file_, source.attributes());
    for (const Attribute& attribute : prototype.attributes()) {
      if (const auto found = std::ranges::find(names, attribute.name); found != names.end()) {
        statement.attributes.push_back(
            {attribute.name, table.read(found - names.begin(), attribute, statement.results.front().type.element)});
      }
    }
    for (std::size_t slot = names.size(); slot < names.size() + 8; ++slot) {
      require<Unsupported>(!table.has(slot), "it has an attribute that is newer than TOSA 1.0");
    }
  }

  ByteView file_;
  const wire::Block& block_;
  Tally tally_;
  Assembler assembler_;
  std::map<std::string_view, Entry> entries_;
};

void require_version_1(const wire::Version* version) {
  if (version != nullptr && version->first() == 1) {
    return;
  }
  // Early files leave out whatever equals their own schema's defaults.
  const std::string found = version == nullptr || version->second() < 0
                                ? "no stated version"
                                : fmt::format("version {}.{}.{}", std::max(version->first(), 0), version->second(),
                                              std::max(version->third(), 0));
  throw Unsupported(fmt::format("it is a TOSA flatbuffer of {}, and npuscope reads version 1", found),
                    "Export it again for TOSA 1.0, or give it as MLIR text.");
}

}  // namespace

bool has_identifier(ByteView file) { return file.size() >= 8 && wire::FileBufferHasIdentifier(file.data()); }

Module read(ByteView file) {
  require(has_identifier(file), "it is not a TOSA flatbuffer");
  constexpr std::string_view kind = "a TOSA flatbuffer";
  require_version_1(verified<wire::Header>(file, kind).version());
  const Tally tally = tally_of(verified<wire::FileOutline>(file, kind));
  const wire::Region& region = main_of(tables_of(verified<wire::File>(file, kind).regions()));
  return Reader(file, main_of(tables_of(region.blocks())), tally).read();
}

}  // namespace npuscope::tosa
