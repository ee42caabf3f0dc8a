#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "formats/tosa/assembler.h"

namespace npuscope::tosa {
namespace {

class Upgrader {
 public:
  Upgrader(Statement& statement, Assembler& assembler)
      : statement_(statement), inputs_(statement.inputs), assembler_(assembler) {}

  void run() {
    const std::string& name = statement_.name;
    if (name == "tosa.div" || name == "tosa.int_div") {
      statement_.name = "tosa.intdiv";
    } else if (name == "tosa.reduce_prod") {
      statement_.name = "tosa.reduce_product";
    } else if (is("tosa.mul", 2)) {
      add_list(DataType::i8, {take<std::int64_t>("shift").value_or(0)});
    } else if (is("tosa.rescale", 1)) {
      rescale();
    } else if (name.ends_with("conv2d") || name == "tosa.conv3d") {
      convolution();
    } else if (is("tosa.matmul", 2)) {
      add_zero_point("a_zp", inputs_[0]->element());
      add_zero_point("b_zp", inputs_[1]->element());
    } else if (is("tosa.avg_pool2d", 1) || is("tosa.negate", 1)) {
      if (name == "tosa.avg_pool2d") {
        set_default("acc_type", std::string(is_integer(result()) ? "i32" : "f32"));
      }
      add_zero_point(has("input1_zp") ? "input1_zp" : "input_zp", inputs_[0]->element());
      add_zero_point("output_zp", result());
    } else if (is("tosa.clamp", 1) && has("min_int")) {
      clamp();
    } else if (is("tosa.pad", 2) || is("tosa.pad", 3)) {
      pad();
    } else if (is("tosa.transpose", 2)) {
      set_default("perms", integers(*inputs_[1]));
      inputs_.pop_back();
    } else {
      shapes();
    }
  }

 private:
  [[nodiscard]] bool is(std::string_view name, std::size_t inputs) const {
    return statement_.name == name && inputs_.size() == inputs;
  }
  [[nodiscard]] bool has(std::string_view name) const {
    return std::ranges::count(statement_.attributes, name, &Attribute::name) > 0;
  }
  [[nodiscard]] DataType result() const { return statement_.results.front().type.element; }

  template <class T>
  std::optional<T> take(std::string_view name) {
    const auto found = std::ranges::find(statement_.attributes, name, &Attribute::name);
    if (found == statement_.attributes.end()) {
      return std::nullopt;
    }
    require(std::holds_alternative<T>(found->value), "{} has the wrong kind of value", name);
    T value = std::get<T>(std::move(found->value));
    statement_.attributes.erase(found);
    return value;
  }

  template <class T>
  T needed(std::string_view name) {
    if (std::optional<T> value = take<T>(name)) {
      return std::move(*value);
    }
    fail("it lacks operands, and the attribute {} that once stood for one", name);
  }

  void set_default(std::string name, Attribute::Value value) {
    if (!has(name)) {
      statement_.attributes.push_back({std::move(name), std::move(value)});
    }
  }

  static Shape integers(const Tensor& tensor) {
    require<Unsupported>(tensor.constant && is_integer(tensor.element()), "{} is not a constant of integers",
                         tensor.label());
    return tensor.constant->as<std::int64_t>();
  }

  void add_list(DataType element, const Shape& values) { inputs_.push_back(assembler_.list(element, values)); }

  void add_zero_point(std::string_view name, DataType element, bool is_unsigned = false) {
    std::int64_t zero = take<std::int64_t>(name).value_or(0);
    if (is_unsigned && (element == DataType::i8 || element == DataType::i16) && zero > highest_of(element)) {
      zero += 2 * lowest_of(element);
    }
    add_list(element, {zero});
  }

  bool settle_sign(const std::string& attribute, DataType element) {
    const bool is_unsigned = take<bool>(attribute).value_or(false) || (is_integer(element) && !is_signed(element));
    set_default(attribute, is_unsigned);
    return is_unsigned;
  }

  void rescale() {
    const bool scale32 = needed<bool>("scale32");
    add_list(scale32 ? DataType::i32 : DataType::i16, needed<Shape>("multiplier"));
    add_list(DataType::i8, needed<Shape>("shift"));
    const DataType input = inputs_[0]->element();
    add_zero_point("input_zp", input, settle_sign("input_unsigned", input));
    add_zero_point("output_zp", result(), settle_sign("output_unsigned", result()));
    set_default("scale32", scale32);
    if (const std::optional<bool> twice = take<bool>("double_round")) {
      // Without scale32 it had no effect.
      set_default("rounding_mode", std::string(*twice && scale32 ? "double_round" : "single_round"));
    }
  }

  void convolution() {
    // The result's own shape says the same.
    take<Shape>("out_shape");
    if (inputs_.size() == 3) {
      add_zero_point("input_zp", inputs_[0]->element());
      add_zero_point("weight_zp", inputs_[1]->element());
      set_default("acc_type", std::string(is_integer(result()) ? name_of(result()) : "f32"));
    }
  }

  void clamp() {
    for (const std::string end : {"min", "max"}) {
      const auto whole = needed<std::int64_t>(end + "_int");
      const auto real = needed<double>(end + "_fp");
      set_default(end + "_val", is_integer(result())
                                    ? static_cast<double>(std::clamp(whole, lowest_of(result()), highest_of(result())))
                                    : real);
    }
  }

  void pad() {
    if (inputs_[1]->rank() == 2) {
      inputs_[1] = assembler_.list(DataType::i64, integers(*inputs_[1]));
    }
    if (inputs_.size() == 2) {
      add_zero_point("input_zp", inputs_[0]->element());
      return;
    }
    take<std::int64_t>("input_zp");
    if (const Tensor& filler = *inputs_[2]; filler.rank() == 0 && filler.constant) {
      inputs_[2] =
          assembler_.constant({filler.name, {filler.element(), {1}}}, {filler.element(), {1}, filler.constant->bytes});
    }
  }

  void shapes() {
    std::vector<std::string_view> names;
    if (is("tosa.reshape", 1)) {
      names = {"new_shape"};
    } else if (is("tosa.slice", 1)) {
      names = {"start", "size"};
    } else if (is("tosa.tile", 1)) {
      names = {"multiples"};
    } else if (is("tosa.resize", 1)) {
      require<Unsupported>(!has("stride"), "it has the form of TOSA before 0.40");
      names = {"scale", "offset", "border"};
    }
    for (const std::string_view name : names) {
      add_list(DataType::i64, needed<Shape>(name));
    }
  }

  Statement& statement_;
  Tensors& inputs_;
  Assembler& assembler_;
};

}  // namespace

void upgrade(Statement& statement, Assembler& assembler) {
  if (statement.results.size() == 1) {
    Upgrader(statement, assembler).run();
  }
}

}  // namespace npuscope::tosa
