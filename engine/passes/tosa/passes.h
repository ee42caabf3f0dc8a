#pragma once

#include "passes/pass.h"

// The passes from TFLite to TOSA. Each is defined in the file of its name, and session/tosa_pipeline.cpp orders them.
namespace npuscope::passes {

Pass legalise_tables();
Pass legalise_sigmoid16();
Pass legalise_rsqrt();
Pass legalise_softmax();
Pass legalise_convolutions();
Pass legalise_matmul();
Pass legalise_pools();
Pass legalise_reductions();
Pass legalise_arithmetic();
Pass legalise_leaky_relu();
Pass legalise_requantize();
Pass legalise_float();
Pass legalise_resize();
Pass legalise_gather();
Pass legalise_joins();
Pass legalise_movement();
Pass legalise_views();
Pass cancel_sign_changes();

// Throws if anything is left that is not TOSA. It asks `legalisations` why they declined it.
Pass check_tosa(Pipeline legalisations);

}  // namespace npuscope::passes
