#pragma once

#include "formats/raw/raw_network.h"

namespace npuscope::raw {

bool is_executorch(ByteView file);

// The calls of Ethos-U delegates in one method of a .pte file. Everything else in it is named in a caveat.
Network read_executorch(ByteView file);

}  // namespace npuscope::raw
