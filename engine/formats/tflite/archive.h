#pragma once

#include "base/bytes.h"

// Labels and other associated files travel in a ZIP appended to the model. Its directory counts from the start of
// the whole file, so the counts must follow when the model changes size.
namespace npuscope::tflite {

// The ZIP that ends `file`, as a file of its own. Empty if there is none.
Bytes detach_archive(ByteView file);
void attach_archive(Bytes& file, Bytes archive);

}  // namespace npuscope::tflite
