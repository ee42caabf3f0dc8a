#pragma once

#include "formats/raw/raw_network.h"

namespace npuscope::raw {

bool is_bin_stream(ByteView bytes);

// The vela_bin_stream, in which ExecuTorch's Arm backend keeps Vela's raw output.
Call read_bin_stream(ByteView bytes);

}  // namespace npuscope::raw
