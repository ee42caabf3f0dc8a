#include "analysis/partial_pass.h"

#include <gtest/gtest.h>

#include "simulate/simulator.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope::testing {
namespace {

TEST(PartialPass, EveryPrefixOfAPassIsAGraphWithTheSameResult) {
  Session session = session_of(small_classifier());
  session.run_all();
  const std::span<const Stage> stages = session.stages();
  const std::vector<ArrayRef> inputs = random_inputs(stages.front().step.module.main(), 1);
  const Array expected = *simulate(stages.front().step, inputs).outputs.front();
  int prefixes = 0;
  for (std::size_t stage = 1; stage < stages.size(); ++stage) {
    const Record& record = stages[stage].record;
    for (std::size_t count = 1; count <= record.rewrites.size(); ++count, ++prefixes) {
      const Step step{after_rewrites(stages[stage - 1].step.module, record, count)};
      check_order(step.module.main());
      EXPECT_EQ(*simulate(step, inputs).outputs.front(), expected) << stages[stage].pass << " " << count;
      if (count == record.rewrites.size()) {
        EXPECT_EQ(step.module.main().operations.size(), stages[stage].step.module.main().operations.size())
            << stages[stage].pass;
      }
    }
  }
  EXPECT_GT(prefixes, 7);
}

}  // namespace
}  // namespace npuscope::testing
