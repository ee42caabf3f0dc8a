#include "passes/passes.h"
#include "passes/tosa/passes.h"
#include "session/pipeline.h"

namespace npuscope {
namespace {

using namespace passes;

Pipeline legalisations() {
  return {
      legalise_tables(),  // First, since a table is the cheapest form of any function of 8 bits.
      legalise_sigmoid16(),  legalise_rsqrt(),      legalise_softmax(),    legalise_convolutions(),
      legalise_matmul(),     legalise_pools(),      legalise_reductions(), legalise_arithmetic(),
      legalise_leaky_relu(), legalise_requantize(), legalise_float(),
      legalise_resize(),  // Before legalise-movement, which makes any nearest resize that is left from slices.
      legalise_gather(),     legalise_joins(),      legalise_movement(),   merge_reshapes(),
      legalise_views(),  // Last, since any of the above may add views.
  };
}

}  // namespace

Pipeline tosa_pipeline(const Options& options) {
  PassSwitches enabled(options);
  const Pipeline legalisation = enabled(legalisations());
  Pipeline pipeline = enabled({fold_constants()});
  for (const Pipeline& part : {legalisation, enabled({cancel_sign_changes(), check_tosa(legalisation)})}) {
    pipeline.insert(pipeline.end(), part.begin(), part.end());
  }
  enabled.require_all_known();
  return pipeline;
}

}  // namespace npuscope
