#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/attributes.h"
#include "numerics/array.h"

namespace npuscope {

struct Operation;
struct Call;

struct Traits {
  bool elementwise = false;  // each output element depends only on the input elements at its own position
  bool has_effects = false;  // must run even if nothing reads its outputs, and may differ from one call to the next
  std::vector<int> state_inputs;  // updated in place by TFLite; here their new values are the last outputs
};

// What an operator's struct provides. infer() checks the operands and gives the output's shape, and evaluate() its
// value; both return vectors where there are several outputs. fields(), traits() and title() are optional.
template <class T>
concept OperatorDefinition = requires(const T& definition, const Operation& operation, const Call& call) {
  std::string(definition.name());
  definition.infer(operation);
  definition.evaluate(call);
};

// An operator of any family with its attributes: an immutable value.
class Operator {
 public:
  template <OperatorDefinition T>
  Operator(T definition) : held_(std::make_shared<const Held<T>>(std::move(definition))) {}

  // "tfl.conv_2d"
  [[nodiscard]] std::string name() const { return held_->name(); }
  // The name to show, which says more than name() for an operator that is not known here.
  [[nodiscard]] std::string title() const { return held_->title(); }
  // "tfl", "npu" or "view".
  [[nodiscard]] std::string family() const { return name().substr(0, name().find('.')); }
  [[nodiscard]] Traits traits() const { return held_->traits(); }
  [[nodiscard]] Attributes attributes() const { return held_->attributes(); }
  // Takes the list that attributes() gave, with other values.
  [[nodiscard]] Operator with(Attributes attributes) const { return held_->with(std::move(attributes)); }
  [[nodiscard]] std::vector<Shape> infer(const Operation& operation) const { return held_->infer(operation); }
  [[nodiscard]] std::vector<Array> evaluate(const Call& call) const { return held_->evaluate(call); }

  template <class T>
  [[nodiscard]] const T* as() const {
    const auto* held = dynamic_cast<const Held<T>*>(held_.get());
    return held ? &held->definition : nullptr;
  }

 private:
  struct Interface {
    virtual ~Interface() = default;
    [[nodiscard]] virtual std::string name() const = 0;
    [[nodiscard]] virtual std::string title() const = 0;
    [[nodiscard]] virtual Traits traits() const = 0;
    [[nodiscard]] virtual Attributes attributes() const = 0;
    [[nodiscard]] virtual Operator with(Attributes attributes) const = 0;
    [[nodiscard]] virtual std::vector<Shape> infer(const Operation& operation) const = 0;
    [[nodiscard]] virtual std::vector<Array> evaluate(const Call& call) const = 0;
  };

  template <class Result, class Given>
  static std::vector<Result> as_list(Given given) {
    if constexpr (std::is_same_v<Given, Result>) {
      std::vector<Result> list;
      list.push_back(std::move(given));
      return list;
    } else {
      return given;
    }
  }

  template <class T>
  struct Held final : Interface {
    explicit Held(T value) : definition(std::move(value)) {}

    std::string name() const override { return std::string(definition.name()); }
    std::string title() const override {
      if constexpr (requires { definition.title(); }) {
        return definition.title();
      }
      return name();
    }
    Traits traits() const override {
      if constexpr (requires { definition.traits(); }) {
        return definition.traits();
      }
      return {};
    }
    Attributes attributes() const override {
      Fields fields;
      visited(fields);
      return std::move(fields).collected();
    }
    Operator with(Attributes attributes) const override {
      Fields fields(std::move(attributes));
      return visited(fields);
    }
    std::vector<Shape> infer(const Operation& operation) const override {
      return as_list<Shape>(definition.infer(operation));
    }
    std::vector<Array> evaluate(const Call& call) const override { return as_list<Array>(definition.evaluate(call)); }

    T visited([[maybe_unused]] Fields& fields) const {
      T copy = definition;
      if constexpr (requires { copy.fields(fields); }) {
        copy.fields(fields);
      }
      return copy;
    }

    T definition;
  };

  std::shared_ptr<const Interface> held_;
};

}  // namespace npuscope
