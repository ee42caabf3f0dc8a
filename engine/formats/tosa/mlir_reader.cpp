#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/text/scanner.h"
#include "formats/tosa/assembler.h"
#include "formats/tosa/mlir_values.h"
#include "formats/tosa/tosa.h"

namespace npuscope::tosa {
namespace {

using mlir::Line;
using mlir::Mention;
using mlir::Value;

bool suits(const mlir::Type& stated, const Tensor& tensor) {
  return stated.tensor.element == tensor.element() &&
         (stated.is_unranked || std::ranges::equal(stated.tensor.shape, tensor.shape(),
                                                   [](auto size, auto actual) { return size < 0 || size == actual; }));
}

class Reader {
 public:
  Reader(const mlir::Document& document, const mlir::Function& function, mlir::Scanner& scanner)
      : document_(document), function_(function), scanner_(scanner) {}

  Module read() && {
    if (const Value* entry = function_.attributes.find("tf.entry_function")) {
      take_names(entry->find("inputs"), function_.arguments);
      take_names(entry->find("outputs"), function_.returned.value_or(std::vector<Mention>()));
    }
    for (const Mention& argument : function_.arguments) {
      scanner_.move_to(argument.position);
      define(argument, assembler_.input(declaration_of(argument)));
    }
    for (const Line& line : function_.lines) {
      const Tensors results = line.is_constant() ? read_constant(line) : read_operation(line);
      for (std::size_t i = 0; i < results.size(); ++i) {
        define(line.results[i], results[i]);
      }
    }
    Tensors outputs;
    for (const Mention& result : function_.returned ? *function_.returned : unread_results()) {
      outputs.push_back(use(result));
    }
    return std::move(assembler_).finish(function_.name, std::move(outputs));
  }

 private:
  void take_names(const Value* list, const std::vector<Mention>& mentions) {
    if (list == nullptr || std::ranges::count(list->text, ',') + 1 != std::ssize(mentions)) {
      return;
    }
    std::string_view rest = list->text;
    for (const Mention& mention : mentions) {
      const std::string_view name = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
      if (!name.empty()) {
        names_.try_emplace(mention.label, name);
      }
    }
  }

  [[nodiscard]] std::vector<Mention> unread_results() const {
    std::vector<Mention> results;
    for (const Line& line : function_.lines) {
      for (const Mention& result : line.results) {
        if (!line.is_constant() && !used_.contains(result.label)) {
          results.push_back(result);
        }
      }
    }
    return results;
  }

  [[nodiscard]] Declaration declaration_of(const Mention& mention) const {
    const auto name = names_.find(mention.label);
    return {name == names_.end() ? mention.label : name->second, mention.type.tensor, mention.type.is_unranked};
  }

  void define(const Mention& mention, TensorRef tensor) {
    scanner_.move_to(mention.position);
    require(values_.try_emplace(mention.label, std::move(tensor)).second, "{} is defined twice, or after it is used",
            abbreviated(mention.label));
  }

  TensorRef use(const Mention& mention) {
    scanner_.move_to(mention.position);
    if (!values_.contains(mention.label)) {
      require(function_.is_fragment, "{} is not defined above", abbreviated(mention.label));
      values_[mention.label] = assembler_.input(declaration_of(mention));
    }
    used_.insert(mention.label);
    const TensorRef& tensor = values_[mention.label];
    if (!suits(mention.type, *tensor)) {
      fail("{} is {}, but is used as {}", abbreviated(mention.label), type_text(tensor->type),
           type_text(mention.type.tensor));
    }
    return tensor;
  }

  Tensors read_constant(const Line& line) {
    scanner_.move_to(line.position);
    const Value* values = line.attributes.find(line.attributes.find("values") != nullptr ? "values" : "value");
    require(values != nullptr && line.results.size() == 1 && line.operands.empty(),
            "a constant has values, one result and no operands");
    Declaration declaration = declaration_of(line.results.front());
    if (values->type) {
      // A quantised result's values are given as plain integers.
      const TensorType& given = values->type->tensor;
      const DataType element = declaration.type.element;
      const bool are_alike = given.element == element || (is_integer(given.element) && is_integer(element) &&
                                                          size_of(given.element) == size_of(element));
      require(are_alike && suits(line.results.front().type, {.type = {element, given.shape}}),
              "the values are {}, but the result is {}", type_text(given), type_text(declaration.type));
      declaration.type.shape = given.shape;
    }
    try {
      Array array = mlir::elements_of(*values, document_, scanner_);
      array.type = declaration.type.element;
      return {assembler_.constant(declaration, std::move(array))};
    } catch (const Unsupported& error) {
      return assembler_.operation({.name = line.name, .results = {declaration}, .obstacle = error.cause()});
    }
  }

  void add_attributes(const Value& dictionary, Statement& statement) {
    for (const Value& item : dictionary.items) {
      if (item.key == "quantization_info" && item.kind == Value::Kind::dictionary) {
        add_attributes(item, statement);
      } else if (item.key.find('.') == std::string::npos && !item.key.starts_with('_')) {
        // The others belong to some tool, not to the operator.
        scanner_.move_to(item.position);
        require<Unsupported>(statement.attributes.size() < 32, "it has too many attributes");
        require(std::ranges::count(statement.attributes, item.key, &Attribute::name) == 0, "{} is given twice",
                abbreviated(item.key));
        statement.attributes.push_back({item.key, mlir::attribute_value(item, document_, scanner_)});
      }
    }
  }

  Tensors read_operation(const Line& line) {
    Statement statement{line.name};
    for (const Mention& operand : line.operands) {
      statement.inputs.push_back(use(operand));
    }
    for (const Mention& result : line.results) {
      statement.results.push_back(declaration_of(result));
    }
    try {
      require<Unsupported>(!line.has_regions, "control flow is not read");
      add_attributes(line.attributes, statement);
    } catch (const Unsupported& error) {
      statement.obstacle = error.cause();
    }
    scanner_.move_to(line.position);
    return assembler_.operation(std::move(statement));
  }

  const mlir::Document& document_;
  const mlir::Function& function_;
  mlir::Scanner& scanner_;
  Assembler assembler_;
  std::map<std::string, std::string> names_;
  std::map<std::string, TensorRef> values_;
  std::set<std::string> used_;
};

}  // namespace

bool looks_like_mlir(std::string_view text) {
  const std::optional<std::size_t> start = mlir::find_start(text);
  if (!start) {
    return false;
  }
  // Graph text has lines such as "%x = input : i8[1]" too.
  text::Scanner own(text.substr(0, 1 << 16));
  if (own.next_line() && (own.accept("npuscope") || own.accept("graph")) &&
      own.peek().find_first_of("\"0123456789") == 0) {
    return false;
  }
  return text.find("tensor<", *start) != std::string_view::npos || (text[*start] != '%' && text[*start] != '#');
}

Module parse_mlir(std::string_view text) {
  mlir::Scanner scanner(text);
  try {
    scanner.move_to(mlir::find_start(text).value_or(0));
    const mlir::Document document = mlir::parse_document(scanner);
    require(!document.functions.empty(), "the text has no function and no operation");
    const auto main = std::ranges::find(document.functions, "main", &mlir::Function::name);
    return Reader(document, main == document.functions.end() ? document.functions.front() : *main, scanner).read();
  } catch (InputError& error) {
    error.add_place(scanner.place());
    throw;
  }
}

}  // namespace npuscope::tosa
