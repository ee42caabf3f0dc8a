#include "operators/tfl/resources.h"

#include "base/text.h"
#include "operators/checks.h"

namespace npuscope::tfl {
namespace {

void require_handle_and_value(const Tensor& handle, const Tensor& value) {
  require_element(handle, {DataType::resource});
  require_numeric(value.element());
}

ArrayRef& variable_of(const Call& call) {
  require<Unsupported>(call.host != nullptr, "it cannot run apart from its model");
  return call.host->persistent(fmt::format("variable {}", text_of(call.value().bytes)));
}

}  // namespace

void VarHandle::fields(Fields& field) {
  field("container", container);
  field("shared_name", shared_name);
}

Shape VarHandle::infer(const Operation& operation) const {
  require_element(*operation.output(), {DataType::resource});
  return operation.output()->shape();
}

Array VarHandle::evaluate(const Call& call) const {
  const std::string full_name = container + '\0' + shared_name;
  return {DataType::resource, call.output().shape(), {full_name.begin(), full_name.end()}};
}

Shape ReadVariable::infer(const Operation& operation) const {
  require_handle_and_value(*operation.input(), *operation.output());
  return operation.output()->shape();
}

Array ReadVariable::evaluate(const Call& call) const {
  const Tensor& output = call.output();
  const ArrayRef& value = variable_of(call);
  if (!value) {
    // TFLite Micro starts each byte at the zero point.
    return {output.element(), output.shape(), Bytes(output.type.bytes(), static_cast<std::uint8_t>(output.zero()))};
  }
  if (value->type != output.element() || value->size() != output.size()) {
    fail<Unsupported>("it reads {}, but the variable holds {}", type_text(output.type),
                      type_text({value->type, value->shape}));
  }
  return {value->type, output.shape(), value->bytes};
}

std::vector<Shape> AssignVariable::infer(const Operation& operation) const {
  require_handle_and_value(*operation.input(0), *operation.input(1));
  return {};
}

std::vector<Array> AssignVariable::evaluate(const Call& call) const {
  variable_of(call) = call.values.at(1);
  return {};
}

}  // namespace npuscope::tfl
