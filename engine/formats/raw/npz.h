#pragma once

#include "formats/raw/raw_network.h"

namespace npuscope::raw {

bool is_zip(ByteView file);

// What `vela --output-format raw` writes.
Network read_npz(ByteView file);

}  // namespace npuscope::raw
