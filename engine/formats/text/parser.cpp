#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/spelling.h"
#include "formats/tally.h"
#include "formats/text/graph_text.h"
#include "formats/text/scanner.h"
#include "formats/text/states.h"
#include "operators/registry.h"

namespace npuscope::text {
namespace {

// Labels such as %12 keep their number as their id.
std::optional<int> id_in(std::string_view label) {
  int number = 0;
  const auto [end, error] = std::from_chars(label.begin() + 1, label.end(), number);
  const bool is_plain = error == std::errc() && end == label.end() && label == fmt::format("%{}", number);
  return is_plain && number >= 0 && number < 1 << 30 ? std::optional(number) : std::nullopt;
}

// Counted ahead, since making as many as the limit allows takes a second.
std::int64_t tensors_defined_in(std::string_view text) {
  std::int64_t count = 0;
  for (const auto part : std::views::split(text, '\n')) {
    if (const std::string_view line = trimmed({part.begin(), part.end()}); line.starts_with('%')) {
      count += std::ranges::count(line.substr(0, line.find('=')), '%');
    }
  }
  return count;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : scanner_(text) {
    tally_.add_tensors(tensors_defined_in(text));
    for (std::size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
      const std::size_t end = std::min(text.find_first_not_of("0123456789", at + 1), text.size());
      module_.next_tensor_id = std::max(module_.next_tensor_id, id_in(text.substr(at, end - at)).value_or(-1) + 1);
    }
  }

  Module parse() && {
    try {
      scanner_.check_references();
      while (scanner_.next_line()) {
        parse_statement();
        if (!scanner_.at_line_end()) {
          fail("'{}' is not expected here", abbreviated(scanner_.take("")));
        }
      }
      require(!module_.graphs.empty() && has_outputs_, "the text ends before the graph's 'output' line");
    } catch (InputError& error) {
      error.add_place(scanner_.place());
      throw;
    }
    module_.packaging = std::make_shared<const Packaging>(std::move(packaging_));
    return std::move(module_);
  }

 private:
  Graph& graph() { return module_.graphs.empty() ? module_.graphs.emplace_back() : module_.graphs.back(); }

  void parse_statement() {
    if (scanner_.accept("npuscope")) {
      const int version = scanner_.number<int>();
      require(version == format_version, "this is graph text of version {}, and this program reads version {}", version,
              format_version);
    } else if (scanner_.accept("graph")) {
      require(module_.graphs.empty() || has_outputs_, "the previous graph has no 'output' line");
      module_.graphs.push_back({.name = scanner_.string()});
      first_graph_tensor_ = order_.size();
      has_outputs_ = false;
    } else if (scanner_.accept("output")) {
      graph().outputs = uses(false);
      has_outputs_ = true;
      check_states(graph());
    } else if (scanner_.accept("input")) {
      const Tensors again = uses(false);
      require(again.size() == 1 && std::ranges::count(graph().inputs, again[0]) > 0,
              "only an input can be listed again");
      graph().inputs.push_back(again[0]);
    } else if (scanner_.accept("state")) {
      require(!has_outputs_, "a state comes before its graph's 'output' line");
      const Tensors pair = uses(false);
      require(pair.size() == 2, "a state is a variable, then its final value");
      graph().states.push_back({pair[0], pair[1]});
    } else if (scanner_.accept("description")) {
      packaging_.description = scanner_.string();
    } else if (scanner_.accept("signature")) {
      parse_signature();
    } else if (scanner_.accept("metadata")) {
      packaging_.metadata.push_back({scanner_.string(), scanner_.hex()});
    } else if (scanner_.accept("archive")) {
      packaging_.archive = scanner_.hex();
    } else {
      parse_definition();
    }
  }

  void parse_signature() {
    Signature signature{.key = scanner_.string()};
    scanner_.expect("graph");
    signature.graph = scanner_.number<int>();
    require(signature.graph >= 0 && signature.graph < std::ssize(module_.graphs), "there is no such graph");
    while (!scanner_.at_line_end()) {
      const bool is_input = scanner_.accept("input");
      if (!is_input) {
        scanner_.expect("output");
      }
      (is_input ? signature.inputs : signature.outputs).push_back({scanner_.string(), defined(label())->id});
    }
    packaging_.signatures.push_back(std::move(signature));
  }

  std::string_view label() {
    const std::string_view token = scanner_.take("a tensor");
    require(token.size() > 1 && token.front() == '%', "a tensor such as %x is expected, not '{}'", abbreviated(token));
    return token;
  }

  [[nodiscard]] const TensorRef& defined(std::string_view label) const {
    const auto found = positions_.find(label);
    require(found != positions_.end(), "{} is not defined above", abbreviated(label));
    return order_[found->second];
  }

  Tensors uses(bool may_be_absent) {
    Tensors tensors;
    bool more = scanner_.peek().starts_with('%') || scanner_.peek() == "none";
    for (; more; more = scanner_.accept(",")) {
      if (may_be_absent && scanner_.accept("none")) {
        tensors.emplace_back();
        continue;
      }
      tally_.add_operands(1);
      const std::string_view name = label();
      tensors.push_back(defined(name));
      require(positions_.at(name) >= first_graph_tensor_, "{} belongs to another graph", abbreviated(name));
    }
    return tensors;
  }

  Tensor new_tensor(std::string_view label) {
    const std::optional<int> number = id_in(label);
    return number ? Tensor{.id = *number}
                  : Tensor{.id = module_.next_tensor_id++, .name = std::string(label.substr(1))};
  }

  TensorRef define(std::string_view label, Tensor tensor) {
    const Quantization& quantization = tensor.type.quantization;
    tally_.add_structure(std::ssize(tensor.name) + 4 * std::ssize(quantization.scales) +
                         8 * (std::ssize(quantization.zero_points) + std::ssize(tensor.signature)));
    require(positions_.try_emplace(label, order_.size()).second, "{} is defined twice", abbreviated(label));
    return order_.emplace_back(share(std::move(tensor)));
  }

  void parse_declaration(Tensor& tensor) {
    const std::string_view type = scanner_.take("a type");
    const std::optional<DataType> element = data_type_named(type);
    require(element.has_value(), "'{}' is not a type", abbreviated(type));
    tensor.type = {*element, scanner_.numbers<std::int64_t>()};
    element_count(tensor.shape());
    Quantization& quantization = tensor.type.quantization;
    while (true) {
      if (scanner_.accept("scale")) {
        quantization.scales = scanner_.numbers<float>();
        quantization.zero_points.resize(quantization.scales.size());
      } else if (scanner_.accept("zero")) {
        quantization.zero_points = scanner_.numbers<std::int64_t>();
      } else if (scanner_.accept("axis")) {
        quantization.axis = scanner_.number<int>();
      } else if (scanner_.accept("variable")) {
        tensor.is_variable = true;
      } else if (scanner_.accept("signature")) {
        tensor.signature = scanner_.numbers<std::int64_t>();
      } else if (scanner_.accept("at")) {
        module_.arena_offsets[tensor.id] = scanner_.number<std::uint32_t>();
      } else if (scanner_.accept("extras")) {
        tensor.tflite_extras = scanner_.hex();
      } else if (scanner_.accept("name")) {
        tensor.name = scanner_.string();
      } else {
        check_zero_points(tensor.type);
        return;
      }
    }
  }

  Array parse_elements(const Tensor& tensor) {
    if (scanner_.is_at_hex()) {
      Array array{tensor.element(), tensor.shape(), scanner_.hex()};
      const bool may_be_packed = size_of(tensor.element()) == 0 || !tensor.tflite_extras.empty();
      require(may_be_packed || std::ssize(array.bytes) == tensor.type.bytes(), "{} bytes are given, but {} needs {}",
              array.bytes.size(), type_text(tensor.type), tensor.type.bytes());
      return array;
    }
    if (!is_integer(tensor.element()) && tensor.element() != DataType::boolean) {
      return Array::of(tensor.element(), tensor.shape(), scanner_.numbers<double>());
    }
    const std::vector<std::int64_t> values = scanner_.numbers<std::int64_t>();
    Array array = Array::of(tensor.element(), tensor.shape(), values);
    require(array.as<std::int64_t>() == values, "a value does not fit {}", name_of(tensor.element()));
    return array;
  }

  void parse_value(Attribute& attribute) {
    std::visit(
        [&]<class T>(T& value) {
          if constexpr (std::is_same_v<T, bool>) {
            value = scanner_.accept("true");
            require(value || scanner_.take("true or false") == "false", "true or false is expected");
          } else if constexpr (std::is_same_v<T, std::string>) {
            value = scanner_.string();
          } else if constexpr (std::is_same_v<T, Bytes>) {
            value = scanner_.hex();
          } else if constexpr (!std::is_arithmetic_v<T>) {
            value = scanner_.numbers<std::int64_t>();
          } else if (attribute.choices.empty()) {
            value = scanner_.number<T>();
          } else {
            const auto found = std::ranges::find(attribute.choices, scanner_.take("a choice"));
            require(found != attribute.choices.end(), "{} is one of: {}", attribute.name,
                    fmt::join(attribute.choices, ", "));
            value = static_cast<T>(found - attribute.choices.begin());
          }
        },
        attribute.value);
  }

  Operator parse_attributes(const Operator& prototype) {
    Attributes attributes = prototype.attributes();
    if (scanner_.accept("{") && !scanner_.accept("}")) {
      do {
        const std::string_view name = scanner_.take("an attribute");
        const auto found = std::ranges::find(attributes, name, &Attribute::name);
        require(found != attributes.end(), "{} has no attribute '{}'", prototype.name(), abbreviated(name));
        scanner_.expect("=");
        parse_value(*found);
      } while (scanner_.accept(","));
      scanner_.expect("}");
    }
    return prototype.with(std::move(attributes));
  }

  void parse_source(std::string_view kind, std::string_view label) {
    Tensor tensor = new_tensor(label);
    scanner_.expect(":");
    parse_declaration(tensor);
    if (kind == "constant") {
      scanner_.expect("=");
      tensor.constant = share(parse_elements(tensor));
    }
    const TensorRef defined = define(label, std::move(tensor));
    if (kind == "input") {
      graph().inputs.push_back(defined);
    }
  }

  void parse_operation(const Operator& prototype, const std::vector<std::string_view>& labels) {
    const int id = module_.next_operation_id++;
    tally_.add_operators(1);
    Operation operation{.op = prototype, .inputs = uses(true), .id = id, .origins = {id}};
    operation.op = parse_attributes(prototype);
    if (scanner_.accept("intermediates")) {
      operation.intermediates = uses(false);
    }
    if (scanner_.accept("version")) {
      operation.version = scanner_.number<int>();
    }
    for (const std::string_view label : labels) {
      Tensor output = new_tensor(label);
      if (scanner_.accept(operation.outputs.empty() ? ":" : ",")) {
        parse_declaration(output);
      } else {
        require(labels.size() == 1, "each of several outputs needs its type");
        output.type = operation.input()->type;
        Operation trial = operation;
        trial.outputs = {share(output)};
        const std::vector<Shape> shapes = operation.op.infer(trial);
        require(!shapes.empty(), "{} has no output", prototype.name());
        output.type.shape = shapes.front();
      }
      operation.outputs.push_back(define(label, std::move(output)));
    }
    check(operation);
    graph().operations.push_back(share(std::move(operation)));
  }

  void parse_definition() {
    std::vector<std::string_view> labels;
    if (scanner_.peek().starts_with('%')) {
      do {
        labels.push_back(label());
      } while (scanner_.accept(","));
      scanner_.expect("=");
    }
    const std::string_view name = scanner_.take("an operator");
    if (labels.size() == 1 && (name == "input" || name == "constant" || name == "unwritten")) {
      parse_source(name, labels.front());
      return;
    }
    const Operator* prototype = find_operator(name);
    require(prototype != nullptr, "'{}' is not an operator", abbreviated(name));
    parse_operation(*prototype, labels);
  }

  Scanner scanner_;
  Tally tally_;
  Module module_;
  Packaging packaging_;
  Tensors order_;
  std::unordered_map<std::string_view, std::size_t> positions_;
  std::size_t first_graph_tensor_ = 0;
  bool has_outputs_ = false;
};

}  // namespace

bool looks_like_graph_text(std::string_view text) {
  Scanner scanner(text.substr(0, 1 << 16));
  return scanner.next_line() && (scanner.accept("npuscope") || scanner.peek() == "graph" ||
                                 (scanner.take("").starts_with('%') && scanner.accept("=")));
}

Module parse(std::string_view text) { return Parser(text).parse(); }

}  // namespace npuscope::text
