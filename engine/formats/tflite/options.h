#pragma once

#include "formats/tflite/builtins.h"
#include "graph/operator.h"

// Options tables. Each travels as a flatbuffer of its own, so it can be placed in any file.
namespace npuscope::tflite {

// Where a table lies in its file. The body reaches to the end of whatever it points to.
struct OptionsPlace {
  ByteView vtable;
  ByteView body;
};

// The vtable of the table at `start` is known to lie inside `file`.
OptionsPlace find_options(ByteView file, const void* start, OptionsLayout layout);
// Lifts the table out of the file.
Bytes extract_options(ByteView file, const void* table, OptionsLayout layout);

// `prototype` with the table's fields as its attributes, in order. `options` may be empty.
// Throws Unsupported if the table sets a field that the operator lacks.
Operator decode_options(const Operator& prototype, ByteView options);
Bytes encode_options(const Operator& op);

}  // namespace npuscope::tflite
