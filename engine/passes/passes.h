#pragma once

#include "passes/pass.h"

// Each is defined in the file of its name. session/pipeline.cpp puts them in order.
namespace npuscope::passes {

// Tries `lowerings` on each operator alone, and marks for the CPU those that they do not make legal for the NPU.
Pass place(Pipeline lowerings);

Pass fold_constants();
Pass depthwise_to_convolution();
Pass tabulate();
Pass lower_softmax();
Pass lower_lstm();
Pass lower_convolutions();
Pass lower_fully_connected();
Pass lower_pools();
Pass lower_reductions();
Pass lower_arithmetic();
Pass lower_movement();
Pass fold_pad();
Pass pad_to_copies();
Pass merge_reshapes();
Pass fuse_activations();

}  // namespace npuscope::passes
