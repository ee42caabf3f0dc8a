#pragma once

#include "formats/tosa/mlir_syntax.h"
#include "graph/attributes.h"

namespace npuscope::tosa::mlir {

// The elements of a dense value, or of a resource. Throws Unsupported if the text leaves them out.
Array elements_of(const Value& value, const Document& document, Scanner& scanner);

// What a Statement takes. Throws Unsupported for a kind that no operator has.
Attribute::Value attribute_value(const Value& value, const Document& document, Scanner& scanner);

}  // namespace npuscope::tosa::mlir
