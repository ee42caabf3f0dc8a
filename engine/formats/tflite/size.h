#pragma once

#include "base/bytes.h"
#include "model_generated.h"

namespace npuscope::tflite {

// Throws if reading the verified `model` would pass a limit. It copies nothing, and leaves bad indices to the reader.
void check_size(const wire::Model& model, ByteView file);

}  // namespace npuscope::tflite
