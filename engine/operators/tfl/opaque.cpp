#include "operators/tfl/opaque.h"

#include "base/error.h"
#include "operators/checks.h"
#include "operators/tfl/custom.h"

namespace npuscope::tfl {

void Opaque::fields(Fields& field) {
  field("builtin", builtin);
  field("custom_code", custom_code);
  field("custom_options", custom_options);
  field("options_type", options_type);
  field("options", options);
  field("options2_type", options2_type);
  field("options2", options2);
  field("mutates_inputs", mutates_inputs);
  field("why", why);
}

std::vector<Shape> Opaque::infer(const Operation& operation) const { return declared_shapes(operation); }

// A simulation alone must not change what is compiled, so its operator is neither folded nor removed.
Traits Opaque::traits() const {
  const bool is_function = kernel && !kernel->function.empty();
  return {.elementwise = is_function, .has_effects = !is_function};
}

std::vector<Array> Opaque::evaluate(const Call& call) const {
  require<Unsupported>(kernel != nullptr, "npuscope cannot simulate this operator{}{}", why.empty() ? "" : ": ", why);
  return kernel->evaluate(call);
}

bool lacks_kernel(const Operation& operation) {
  const auto* opaque = operation.op.as<Opaque>();
  return opaque != nullptr && !opaque->kernel;
}

bool is_ethosu(const Operation& operation) {
  const auto* opaque = operation.op.as<Opaque>();
  return opaque != nullptr && opaque->builtin == "custom" && opaque->custom_code == ethosu_custom_code;
}

}  // namespace npuscope::tfl
