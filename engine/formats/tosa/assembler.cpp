#include "formats/tosa/assembler.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/lazily_at.h"
#include "base/text.h"
#include "formats/tosa/catalogue.h"
#include "operators/registry.h"
#include "operators/tosa/opaque.h"

namespace npuscope::tosa {
namespace {

bool is_open(std::int64_t size) { return size == -1; }

bool may_be_absent(std::string_view attribute) {
  return attribute == "nan_mode" || attribute == "local_bound" || attribute.ends_with("_unsigned");
}

void assign(Attribute& attribute, const Attribute::Value& given) {
  if (!attribute.choices.empty()) {
    const auto* word = std::get_if<std::string>(&given);
    const auto found = word == nullptr ? attribute.choices.end() : std::ranges::find(attribute.choices, *word);
    require(found != attribute.choices.end(), "{} must be one of: {}", attribute.name,
            fmt::join(attribute.choices, ", "));
    attribute.value = std::int64_t{found - attribute.choices.begin()};
  } else if (std::holds_alternative<double>(attribute.value) && std::holds_alternative<std::int64_t>(given)) {
    attribute.value = static_cast<double>(std::get<std::int64_t>(given));
  } else {
    require(given.index() == attribute.value.index(), "{} has the wrong kind of value", attribute.name);
    attribute.value = given;
  }
}

Operator operator_of(const Statement& statement) {
  const Operator* prototype = find_operator(statement.name);
  require<Unsupported>(prototype != nullptr && prototype->family() == "tosa", "this operator is not known here");
  const std::vector<std::string_view> names = attribute_names(statement.name);
  for (const Attribute& given : statement.attributes) {
    require<Unsupported>(std::ranges::count(names, given.name) > 0, "its attribute '{}' is not known here",
                         abbreviated(given.name));
  }
  Attributes attributes = prototype->attributes();
  for (Attribute& attribute : attributes) {
    const auto given = std::ranges::find(statement.attributes, attribute.name, &Attribute::name);
    if (given != statement.attributes.end()) {
      assign(attribute, given->value);
    } else {
      require(may_be_absent(attribute.name) || std::ranges::count(names, attribute.name) == 0,
              "its attribute {} is missing", attribute.name);
    }
  }
  return prototype->with(std::move(attributes));
}

}  // namespace

Tensor Assembler::new_tensor(Declaration declaration) {
  Tensor tensor{.id = module_.next_tensor_id++, .name = std::move(declaration.name), .type = declaration.type};
  std::ranges::replace_if(tensor.type.shape, is_open, 1);
  lazily_at([&] { return "tensor " + tensor.label(); },
            [&] {
              element_count(tensor.shape());
              check_zero_points(tensor.type);
            });
  return tensor;
}

TensorRef Assembler::input(Declaration declaration) {
  require<Unsupported>(!declaration.is_unranked, "the input '{}' has no stated rank", abbreviated(declaration.name));
  const Shape declared = declaration.type.shape;
  Tensor tensor = new_tensor(std::move(declaration));
  if (declared != tensor.shape()) {
    tensor.signature = declared;
  }
  return module_.graphs.front().inputs.emplace_back(share(std::move(tensor)));
}

TensorRef Assembler::constant(Declaration declaration, Array values) {
  Tensor tensor = new_tensor(std::move(declaration));
  tensor.constant = share(std::move(values));
  return share(std::move(tensor));
}

TensorRef Assembler::list(DataType element, const std::vector<std::int64_t>& values) {
  const TensorType type{element, {std::ssize(values)}};
  Array array = Array::of(element, type.shape, values);
  require(array.as<std::int64_t>() == values, "{} does not fit {}", abbreviated(shape_text(values)), name_of(element));
  return constant({.type = type}, std::move(array));
}

// MLIR lets a reshape or a slice give -1 for a size that follows from its input.
void Assembler::resolve_open_sizes(Statement& statement) {
  Tensors& inputs = statement.inputs;
  const bool is_slice = statement.name == "tosa.slice" && inputs.size() == 3;
  const bool is_reshape = statement.name == "tosa.reshape" && inputs.size() == 2;
  if ((!is_slice && !is_reshape) || !std::all_of(inputs.begin() + 1, inputs.end(), [](const TensorRef& input) {
        return input->constant && is_integer(input->element());
      })) {
    return;
  }
  Shape sizes = inputs.back()->constant->as<std::int64_t>();
  const auto open = std::ranges::find(sizes, -1);
  if (open == sizes.end()) {
    return;
  }
  if (is_slice) {
    const Shape start = inputs[1]->constant->as<std::int64_t>();
    for (std::size_t i = 0; i < std::min({sizes.size(), start.size(), inputs[0]->rank()}); ++i) {
      sizes[i] = sizes[i] == -1 && start[i] >= 0 ? inputs[0]->shape()[i] - start[i] : sizes[i];
    }
  } else {
    *open = 1;
    *open = inputs[0]->size() / std::max<std::int64_t>(element_count(sizes), 1);
  }
  inputs.back() = list(DataType::i64, sizes);
}

Operation Assembler::known_operation(Statement& statement, Operation operation) {
  upgrade(statement, *this);
  operation.op = operator_of(statement);
  resolve_open_sizes(statement);
  operation.inputs = statement.inputs;
  require(statement.results.size() == 1, "it has {}, not one", count_of(std::ssize(statement.results), "result"));
  const Declaration& result = statement.results.front();
  const Shape& declared = result.type.shape;
  if (result.is_unranked || std::ranges::any_of(declared, is_open)) {
    Tensor output = *operation.output();
    output.type.shape = operation.op.infer(operation).at(0);
    require(result.is_unranked ||
                std::ranges::equal(declared, output.shape(),
                                   [](auto stated, auto size) { return is_open(stated) || stated == size; }),
            "its output has the shape {}, but its inputs give {}", shape_text(declared), shape_text(output.shape()));
    element_count(output.shape());
    operation.outputs = {share(std::move(output))};
  }
  check(operation);
  return operation;
}

Tensors Assembler::operation(Statement statement) {
  const int id = module_.next_operation_id++;
  Operation operation{
      .op = Opaque{statement.name, statement.obstacle}, .inputs = statement.inputs, .id = id, .origins = {id}};
  for (const Declaration& result : statement.results) {
    operation.outputs.push_back(share(new_tensor(result)));
  }
  if (statement.obstacle.empty()) {
    const std::string spelling = statement.name;
    try {
      operation = at(operation.label(), [&] { return known_operation(statement, operation); });
    } catch (const Unsupported& error) {
      operation.op = Opaque{spelling, error.cause()};
    }
  }
  return module_.graphs.front().operations.emplace_back(share(std::move(operation)))->outputs;
}

Module Assembler::finish(std::string name, Tensors outputs) && {
  module_.graphs.front().name = std::move(name);
  module_.graphs.front().outputs = std::move(outputs);
  return std::move(module_);
}

}  // namespace npuscope::tosa
