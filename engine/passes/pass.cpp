#include "passes/pass.h"

namespace npuscope {

Pass::Run for_each_operation(Visit visit) {
  return [visit = std::move(visit)](const Step& step, const PassContext& context, Record& record) {
    const auto visit_one = [&](Rewriter& rewriter, const OperationRef& operation) {
      context.progress.stop_if_asked();
      visit(rewriter, operation, context.options);
    };
    return Step{Rewriter::run(step.module, visit_one, record)};
  };
}

}  // namespace npuscope
