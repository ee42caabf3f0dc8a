#pragma once

#include "formats/raw/raw_network.h"

namespace npuscope::raw {

bool is_zip(ByteView file);

// What `vela --output-format raw` writes.
Network read_npz(ByteView file);
// The same, from a compiled .tflite as it is read. Throws Unsupported unless that is one ethos-u operator.
Bytes write_npz(const Module& compiled);

}  // namespace npuscope::raw
