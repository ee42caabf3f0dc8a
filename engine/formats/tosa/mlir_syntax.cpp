#include "formats/tosa/mlir_syntax.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "formats/tally.h"
#include "formats/tosa/mlir_attributes.h"
#include "formats/tosa/mlir_types.h"

namespace npuscope::tosa::mlir {
namespace {

using Kind = Value::Kind;

bool starts_word(char c) { return is_letter(c) || c == '_'; }

class Parser {
 public:
  explicit Parser(Scanner& scanner) : in_(scanner) {}

  Document parse() && {
    while (!in_.at_end()) {
      // Lines cut from a function's end may have its closing braces.
      if (fragment_.lines.empty() || !in_.accept("}")) {
        parse_item();
      }
    }
    if (!fragment_.lines.empty()) {
      if (!document_.functions.empty()) {
        in_.move_to(fragment_.lines.front().position);
        fail("this operation is outside every function");
      }
      document_.functions.push_back(std::move(fragment_));
    }
    count_constants();
    return std::move(document_);
  }

 private:
  // One line can describe a huge constant, and many lines can name one resource.
  void count_constants() {
    for (const Function& function : document_.functions) {
      for (const Line& line : function.lines) {
        for (const Value& value : line.attributes.items) {
          const bool has_values =
              value.kind == Kind::dense || (value.kind == Kind::resource && document_.resources.contains(value.text));
          if (has_values && value.type) {
            in_.move_to(line.position);
            tally_.add_data(value.type->tensor.bytes());
          }
        }
      }
    }
  }

  // Operations

  Mention parse_mention() {
    if (in_.peek() != '%') {
      in_.unexpected("a value such as %0");
    }
    tally_.add_structure(sizeof(Mention));
    Mention mention{.position = in_.position()};
    mention.label = in_.word();
    if (in_.accept_letter('#')) {
      const std::int64_t index = integer_of(in_.digits());
      mention.label += index == 0 ? "" : fmt::format("#{}", index);
    }
    return mention;
  }

  std::vector<Mention> parse_results() {
    std::vector<Mention> results;
    do {
      const Mention first = results.emplace_back(parse_mention());
      const std::int64_t count = in_.accept(":") ? integer_of(in_.digits()) : 1;
      require(count <= 1024, "{} results are too many", count);
      tally_.add_tensors(count);
      tally_.add_structure(count * std::ssize(first.label));
      for (std::int64_t i = 1; i < count; ++i) {
        results.push_back({.label = fmt::format("{}#{}", first.label, i), .position = first.position});
      }
    } while (in_.accept(","));
    in_.expect("=");
    return results;
  }

  std::vector<Mention> parse_bare_operands() {
    std::vector<Mention> operands;
    for (bool more = in_.peek() == '%'; more; more = in_.accept(",")) {
      operands.push_back(parse_mention());
    }
    return operands;
  }

  static void give_types(std::vector<Mention>& mentions, std::vector<Type> types, std::string_view noun) {
    require(types.size() == mentions.size(), "it has {}, but {} for them", count_of(std::ssize(mentions), noun),
            count_of(std::ssize(types), "type"));
    for (std::size_t i = 0; i < types.size(); ++i) {
      mentions[i].type = std::move(types[i]);
    }
  }

  void parse_signature(Line& line) {
    in_.expect(":");
    const std::size_t start = in_.position();
    std::vector<Type> operands = types_.parse_types();
    in_.expect("->");
    std::vector<Type> results = types_.parse_types();
    const std::size_t end = in_.position();
    in_.move_to(start);
    give_types(line.operands, std::move(operands), "operand");
    give_types(line.results, std::move(results), "result");
    in_.move_to(end);
  }

  void parse_generic(Line& line) {
    line.name = in_.string();
    in_.expect("(");
    in_.list(")", [&] { line.operands.push_back(parse_mention()); });
    attributes_.parse_properties(line.attributes);
    line.has_regions = in_.peek() == '(';
    in_.skip_any('(');
    attributes_.parse_dictionary(line.attributes);
    parse_signature(line);
  }

  void parse_return(Line& line) {
    line.name = "func.return";
    line.operands = parse_bare_operands();
    for (Mention& operand : line.operands) {
      in_.expect(&operand == line.operands.data() ? ":" : ",");
      operand.type = types_.parse_type();
    }
  }

  void parse_custom(Line& line) {
    if (!starts_word(in_.peek())) {
      in_.unexpected("an operation");
    }
    line.name = in_.word();
    if (line.name == "return" || line.name == "func.return") {
      parse_return(line);
      return;
    }
    if (line.name == "arith.constant") {
      Value values = attributes_.parse_value();
      give_types(line.results, values.type ? std::vector{*values.type} : std::vector<Type>(), "result");
      attributes_.add_item(line.attributes, "value", std::move(values));
      return;
    }
    if (!line.name.starts_with("tosa.") || line.name == "tosa.cond_if" || line.name == "tosa.while_loop" ||
        line.name.starts_with("tosa.variable")) {
      require(line.name.find('.') != std::string::npos, "'{}' is not an operation", abbreviated(line.name));
      throw Unsupported(fmt::format("the custom form of '{}' is not read", abbreviated(line.name)),
                        "To view it, print the file with --mlir-print-op-generic.");
    }
    line.operands = parse_bare_operands();
    // The newest form has pad([0, 1]) and mode<BILINEAR> where older ones have a dictionary.
    while (starts_word(in_.peek())) {
      std::string key(in_.word());
      const bool is_choice = in_.accept("<");
      if (!is_choice) {
        in_.expect("(");
      }
      attributes_.add_item(line.attributes, std::move(key), attributes_.parse_value());
      in_.expect(is_choice ? ">" : ")");
    }
    attributes_.parse_dictionary(line.attributes);
    parse_signature(line);
  }

  void parse_line(Function& function) {
    if (function.returned) {
      in_.unexpected("'}' after the return");
    }
    Line line{.position = in_.position()};
    if (in_.peek() == '%') {
      line.results = parse_results();
    }
    if (in_.peek() == '"') {
      parse_generic(line);
    } else {
      parse_custom(line);
    }
    in_.skip_location();
    if (line.name == "func.return" || line.name == "std.return") {
      function.returned = std::move(line.operands);
    } else {
      tally_.add_operators(line.is_constant() ? 0 : 1);
      function.lines.push_back(std::move(line));
    }
  }

  // Functions and modules

  void parse_arguments(Function& function) {
    in_.expect("(");
    in_.list(")", [&] {
      tally_.add_tensors(1);
      Mention& argument = function.arguments.emplace_back(parse_mention());
      in_.expect(":");
      argument.type = types_.parse_type();
      in_.skip_any('{');
      in_.skip_location();
    });
  }

  void parse_body(Function& function) {
    tally_.add_structure(sizeof(Function));
    in_.expect("{");
    if (in_.peek() == '^') {
      in_.word();
      if (in_.peek() == '(') {
        parse_arguments(function);
      }
      in_.expect(":");
    }
    while (!function.returned) {
      parse_line(function);
    }
    in_.expect("}");
  }

  std::string parse_symbol() {
    in_.expect("@");
    return in_.key();
  }

  void parse_custom_function() {
    if (starts_word(in_.peek())) {
      in_.word();
    }
    Function function{parse_symbol()};
    parse_arguments(function);
    if (in_.accept("->")) {
      types_.parse_types();
    }
    if (in_.accept("attributes")) {
      attributes_.parse_dictionary(function.attributes);
    }
    parse_body(function);
    document_.functions.push_back(std::move(function));
  }

  // What follows the name of a module or a function in the generic form.
  template <class Body>
  void parse_generic_holder(Value& attributes, const Body& parse_region) {
    in_.expect("(");
    in_.expect(")");
    attributes_.parse_properties(attributes);
    in_.expect("(");
    parse_region();
    in_.expect(")");
    attributes_.parse_dictionary(attributes);
    Line nothing;
    parse_signature(nothing);
  }

  void parse_generic_function() {
    Function function;
    parse_generic_holder(function.attributes, [&] { parse_body(function); });
    if (const Value* name = function.attributes.find("sym_name")) {
      function.name = name->text;
    }
    document_.functions.push_back(std::move(function));
  }

  void parse_module_body() {
    const Scanner::Nesting nesting(in_);
    in_.expect("{");
    while (!in_.accept("}")) {
      if (in_.at_end()) {
        in_.unexpected("'}'");
      }
      parse_item();
    }
  }

  // dialect_resources: { builtin: { name: "0x..." } }
  void parse_resources(std::string_view close) {
    const Scanner::Nesting nesting(in_);
    in_.list(close, [&] {
      const std::string key = in_.key();
      in_.expect(":");
      if (in_.accept("{")) {
        parse_resources("}");
      } else if (in_.peek() == '"') {
        document_.resources[key] = in_.position();
        in_.raw_string();
      } else {
        in_.word();
      }
    });
  }

  void parse_alias() {
    const std::string_view name = in_.word();
    in_.expect("=");
    if (name.starts_with('!')) {
      types_.parse_alias(name);
    } else {
      attributes_.parse_alias(name);
    }
  }

  void parse_item() {
    Value ignored;
    if (in_.peek() == '#' || in_.peek() == '!') {
      parse_alias();
    } else if (in_.accept("{-#")) {
      parse_resources("#-}");
    } else if (in_.accept("module") || in_.accept("builtin.module")) {
      if (in_.peek() == '@') {
        parse_symbol();
      }
      if (in_.accept("attributes")) {
        in_.skip_brackets();
      }
      parse_module_body();
    } else if (in_.accept("\"builtin.module\"")) {
      parse_generic_holder(ignored, [&] { parse_module_body(); });
    } else if (in_.accept("func.func") || in_.accept("func")) {
      parse_custom_function();
    } else if (in_.accept("\"func.func\"")) {
      parse_generic_function();
    } else {
      parse_line(fragment_);
    }
    in_.skip_location();
  }

  Scanner& in_;
  Tally tally_;
  TypeParser types_{in_, tally_};
  AttributeParser attributes_{in_, tally_, types_};
  Document document_;
  Function fragment_{.is_fragment = true};
};

}  // namespace

const Value* Value::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Value::key);
  return found == items.end() ? nullptr : &*found;
}

bool Line::is_constant() const {
  return name == "tosa.const" || name == "tosa.const_shape" || name == "arith.constant";
}

Document parse_document(Scanner& scanner) { return Parser(scanner).parse(); }

}  // namespace npuscope::tosa::mlir
