#include "formats/tosa/mlir_syntax.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace npuscope::tosa::mlir {
namespace {

using Kind = Value::Kind;

constexpr int most_title_lines = 8;

struct Scalar {
  std::string_view name;
  DataType element;
  int bits;
};

// Inside a quantised type, ui8 is spelled u8.
constexpr auto scalars = std::to_array<Scalar>({
    {"i1", DataType::boolean, 1},      {"i4", DataType::i8, 4},         {"i8", DataType::i8, 8},
    {"si8", DataType::i8, 8},          {"ui8", DataType::u8, 8},        {"u8", DataType::u8, 8},
    {"i16", DataType::i16, 16},        {"si16", DataType::i16, 16},     {"ui16", DataType::u16, 16},
    {"u16", DataType::u16, 16},        {"i32", DataType::i32, 32},      {"si32", DataType::i32, 32},
    {"ui32", DataType::u32, 32},       {"i48", DataType::i48, 48},      {"i64", DataType::i64, 64},
    {"si64", DataType::i64, 64},       {"index", DataType::i64, 64},    {"f16", DataType::f16, 16},
    {"bf16", DataType::bf16, 16},      {"f32", DataType::f32, 32},      {"f64", DataType::f64, 64},
    {"f8E4M3FN", DataType::f8e4m3, 8}, {"f8E5M2", DataType::f8e5m2, 8},
});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_'; }

class Nesting {
 public:
  explicit Nesting(int& depth) : depth_(depth) {
    require(++depth_ <= nesting_limit, "brackets are nested more than {} deep", nesting_limit);
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  int& depth_;
};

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
    return std::move(document_);
  }

 private:
  // Types

  Type parse_scalar() {
    const std::string_view name = in_.word();
    const auto* found = std::ranges::find(scalars, name, &Scalar::name);
    if (found == scalars.end()) {
      fail<Unsupported>("'{}' is not a type that is known here", abbreviated(name));
    }
    return {{found->element}, found->bits};
  }

  // <i8<-127:127>:f32:0, {0.5:1, 0.25}> or <i8:f32, 0.5:1>
  Type parse_quantized() {
    in_.expect("<");
    Type type = parse_scalar();
    if (in_.peek() == '<') {
      in_.skip_brackets();
    }
    in_.expect(":");
    in_.word();
    Quantization& quantization = type.tensor.quantization;
    if (in_.accept(":")) {
      quantization.axis = static_cast<int>(std::min<std::int64_t>(integer_of(in_.digits()), limits::rank));
    }
    in_.expect(",");
    const auto parse_pair = [&] {
      quantization.scales.push_back(static_cast<float>(real_of(in_.literal())));
      quantization.zero_points.push_back(in_.accept(":") ? integer_of(in_.literal()) : 0);
    };
    if (in_.accept("{")) {
      in_.list("}", parse_pair);
    } else {
      parse_pair();
    }
    in_.expect(">");
    return type;
  }

  Type parse_tensor() {
    in_.expect("<");
    const bool is_unranked = in_.accept("*");
    if (is_unranked && !in_.accept_letter('x')) {
      in_.unexpected("'x'");
    }
    Shape shape;
    while (is_digit(in_.peek()) || in_.peek() == '?') {
      require(shape.size() < limits::rank, "a tensor has more than {} axes", limits::rank);
      shape.push_back(in_.accept("?") ? -1 : integer_of(in_.digits()));
      if (!in_.accept_letter('x')) {
        in_.unexpected("'x'");
      }
    }
    Type type = parse_type();
    require(type.tensor.shape.empty(), "a tensor's elements cannot be tensors");
    const Quantization& quantization = type.tensor.quantization;
    require(!quantization.is_per_channel() || (std::cmp_less(quantization.axis, shape.size()) &&
                                               shape[quantization.axis] == std::ssize(quantization.scales)),
            "there are {} scales, which is not the size of their axis", quantization.scales.size());
    type.tensor.shape = std::move(shape);
    type.is_unranked = is_unranked;
    in_.expect(">");
    return type;
  }

  Type parse_type() {
    const Nesting nesting(depth_);
    if (in_.accept("tensor")) {
      return parse_tensor();
    }
    if (in_.accept("!quant.uniform")) {
      return parse_quantized();
    }
    if (in_.accept("!tosa.shape")) {
      in_.expect("<");
      Type shape{{DataType::i64, {integer_of(in_.digits())}}, 64};
      in_.expect(">");
      return shape;
    }
    if (in_.peek() != '!') {
      return parse_scalar();
    }
    const std::string_view name = in_.word();
    require<Unsupported>(type_aliases_.contains(name), "'{}' is not a type that is known here", abbreviated(name));
    return type_aliases_.at(name);
  }

  // One type, or any number in brackets.
  std::vector<Type> parse_types() {
    if (!in_.accept("(")) {
      return {parse_type()};
    }
    std::vector<Type> types;
    in_.list(")", [&] {
      types.push_back(parse_type());
      skip_any('{');
    });
    return types;
  }

  // Attributes

  void skip_any(char bracket) {
    if (in_.peek() == bracket) {
      in_.skip_brackets();
    }
  }

  void skip_location() {
    if (in_.accept("loc")) {
      in_.skip_brackets();
    }
  }

  static void add_item(Value& dictionary, std::string key, Value item) {
    item.key = std::move(key);
    dictionary.items.push_back(std::move(item));
  }

  void parse_items(Value& dictionary, std::string_view close) {
    in_.list(close, [&] {
      const std::size_t position = in_.position();
      std::string key = in_.peek() == '"' ? in_.string() : std::string(in_.word());
      add_item(dictionary, std::move(key), in_.accept("=") ? parse_value() : Value{.position = position});
    });
  }

  // <SINGLE_ROUND>, <input_zp = 0, weight_zp = 0>, or either after the attribute's own name.
  void parse_tosa_value(Value& value, bool is_named_inside) {
    in_.expect("<");
    if (is_named_inside) {
      in_.word();
    }
    const std::size_t start = in_.position();
    value.kind = Kind::word;
    value.text = in_.word();
    if (!in_.accept(">")) {
      in_.move_to(start);
      value.kind = Kind::dictionary;
      parse_items(value, ">");
    }
  }

  void parse_elements(Value& value, std::string_view keyword) {
    const std::size_t bracket = in_.position();
    in_.expect("<");
    value.position = in_.position();
    value.kind = keyword == "dense" ? Kind::dense : Kind::resource;
    if (keyword == "dense_resource") {
      value.text = in_.peek() == '"' ? in_.string() : std::string(in_.word());
    }
    in_.move_to(bracket);
    in_.skip_brackets();
    in_.expect(":");
    value.type = parse_type();
  }

  void parse_named_value(Value& value) {
    const std::string_view name = in_.word();
    // Early versions elide values as `opaque`.
    if (name == "dense" || name == "dense_resource" || name == "opaque") {
      parse_elements(value, name);
    } else if (name == "array") {
      in_.expect("<");
      in_.word();
      in_.accept(":");
      value.kind = Kind::list;
      in_.list(">", [&] { value.items.push_back(parse_value()); });
    } else if (name == "#tosa" ||
               (name.starts_with("#tosa.") && (name.ends_with("_mode") || name.ends_with("_quant")))) {
      parse_tosa_value(value, name == "#tosa");
    } else if (in_.peek() == '<' || in_.peek() == '(') {
      in_.skip_brackets();
    } else if (const auto alias = value_aliases_.find(name); alias != value_aliases_.end()) {
      value = alias->second;
    } else {
      value.kind = Kind::word;
      value.text = name;
    }
  }

  Value parse_value() {
    const Nesting nesting(depth_);
    Value value{.position = in_.position()};
    const char first = in_.peek();
    if (in_.accept("[")) {
      value.kind = Kind::list;
      in_.list("]", [&] { value.items.push_back(parse_value()); });
    } else if (in_.accept("{")) {
      value.kind = Kind::dictionary;
      parse_items(value, "}");
    } else if (first == '"') {
      value.kind = Kind::string;
      value.text = in_.string();
    } else if (is_digit(first) || first == '-') {
      value.kind = Kind::number;
      value.text = in_.literal();
      if (in_.accept(":")) {
        value.type = parse_type();
      }
    } else if (first == '(') {
      parse_types();
      in_.expect("->");
      parse_types();
    } else {
      parse_named_value(value);
    }
    return value;
  }

  void parse_dictionary(Value& attributes) {
    if (in_.accept("{")) {
      parse_items(attributes, "}");
    }
  }

  void parse_properties(Value& attributes) {
    if (in_.accept("<")) {
      parse_dictionary(attributes);
      in_.expect(">");
    }
  }

  // Operations

  Mention parse_mention() {
    if (in_.peek() != '%') {
      in_.unexpected("a value such as %0");
    }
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
    std::vector<Type> operands = parse_types();
    in_.expect("->");
    std::vector<Type> results = parse_types();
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
    parse_properties(line.attributes);
    line.has_regions = in_.peek() == '(';
    skip_any('(');
    parse_dictionary(line.attributes);
    parse_signature(line);
  }

  void parse_return(Line& line) {
    line.name = "func.return";
    line.operands = parse_bare_operands();
    for (Mention& operand : line.operands) {
      in_.expect(&operand == line.operands.data() ? ":" : ",");
      operand.type = parse_type();
    }
  }

  void parse_custom(Line& line) {
    if (!is_letter(in_.peek())) {
      in_.unexpected("an operation");
    }
    line.name = in_.word();
    if (line.name == "return" || line.name == "func.return") {
      parse_return(line);
      return;
    }
    if (line.name == "arith.constant") {
      Value values = parse_value();
      give_types(line.results, values.type ? std::vector{*values.type} : std::vector<Type>(), "result");
      add_item(line.attributes, "value", std::move(values));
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
    while (is_letter(in_.peek())) {
      std::string key(in_.word());
      const bool is_choice = in_.accept("<");
      if (!is_choice) {
        in_.expect("(");
      }
      add_item(line.attributes, std::move(key), parse_value());
      in_.expect(is_choice ? ">" : ")");
    }
    parse_dictionary(line.attributes);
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
    skip_location();
    if (line.name == "func.return" || line.name == "std.return") {
      function.returned = std::move(line.operands);
    } else {
      function.lines.push_back(std::move(line));
    }
  }

  // Functions and modules

  void parse_arguments(Function& function) {
    in_.expect("(");
    in_.list(")", [&] {
      Mention& argument = function.arguments.emplace_back(parse_mention());
      in_.expect(":");
      argument.type = parse_type();
      skip_any('{');
      skip_location();
    });
  }

  void parse_body(Function& function) {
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
    return in_.peek() == '"' ? in_.string() : std::string(in_.word());
  }

  void parse_custom_function() {
    if (is_letter(in_.peek())) {
      in_.word();
    }
    Function function{parse_symbol()};
    parse_arguments(function);
    if (in_.accept("->")) {
      parse_types();
    }
    if (in_.accept("attributes")) {
      parse_dictionary(function.attributes);
    }
    parse_body(function);
    document_.functions.push_back(std::move(function));
  }

  // What follows the name of a module or a function in the generic form.
  template <class Body>
  void parse_generic_holder(Value& attributes, const Body& parse_region) {
    in_.expect("(");
    in_.expect(")");
    parse_properties(attributes);
    in_.expect("(");
    parse_region();
    in_.expect(")");
    parse_dictionary(attributes);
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
    const Nesting nesting(depth_);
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
    const Nesting nesting(depth_);
    in_.list(close, [&] {
      const std::string key = in_.peek() == '"' ? in_.string() : std::string(in_.word());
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
      in_.accept("type");
      type_aliases_[name] = parse_type();
    } else if (Value value = parse_value(); value.items.empty()) {
      // Lists of aliases to lists could double with each line.
      value_aliases_[name] = std::move(value);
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
    skip_location();
  }

  Scanner& in_;
  Document document_;
  Function fragment_{.is_fragment = true};
  std::map<std::string_view, Type> type_aliases_;
  std::map<std::string_view, Value> value_aliases_;
  int depth_ = 0;
};

bool starts_mlir(std::string_view line) {
  Scanner scanner(line);
  const char first = scanner.peek();
  if (first == '%' || first == '#' || first == '!') {
    const std::size_t gap = line.find_first_of(" =");
    return gap > 1 && gap != std::string_view::npos && line.find('=') != std::string_view::npos &&
           (first == '%' || line[line.find_first_not_of(' ', gap)] == '=');
  }
  if (scanner.accept("module") || scanner.accept("builtin.module")) {
    return scanner.peek() == '{' || scanner.peek() == '@' || scanner.accept("attributes") || scanner.at_end();
  }
  // No title has a type in it, so a damaged first line is not passed over.
  return scanner.accept("func.func") || (scanner.accept("func") && scanner.peek() == '@') ||
         line.starts_with("\"builtin.module\"") || line.starts_with("\"func.func\"") ||
         line.find("tensor<") != std::string_view::npos;
}

}  // namespace

const Value* Value::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Value::key);
  return found == items.end() ? nullptr : &*found;
}

std::optional<std::size_t> find_start(std::string_view text) {
  Scanner scanner(text);
  for (int titles = 0; titles <= most_title_lines && !scanner.at_end(); ++titles) {
    const std::size_t start = scanner.position();
    const std::string_view line = text.substr(start, text.find_first_of("\r\n", start) - start);
    if (line.find('\0') != std::string_view::npos) {
      break;
    }
    if (starts_mlir(line)) {
      return start;
    }
    scanner.move_to(start + line.size());
  }
  return std::nullopt;
}

Document parse_document(Scanner& scanner) { return Parser(scanner).parse(); }

}  // namespace npuscope::tosa::mlir
