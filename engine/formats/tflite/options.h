#pragma once

#include <cstddef>

#include "formats/tflite/builtins.h"
#include "graph/operator.h"

// Options tables. Each travels as a flatbuffer of its own, so it can be placed in any file.
namespace npuscope::tflite {

// Lifts the table at `position`, whose vtable is known to lie inside `file`, with whatever it points to.
Bytes extract_options(ByteView file, std::size_t position, OptionsLayout layout);

// `prototype` with the table's fields as its attributes, in order. `options` may be empty.
// Throws Unsupported if the table sets a field that the operator lacks.
Operator decode_options(const Operator& prototype, ByteView options);
Bytes encode_options(const Operator& op);

}  // namespace npuscope::tflite
