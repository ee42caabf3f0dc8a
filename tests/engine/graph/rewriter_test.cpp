#include <gmock/gmock.h>

#include "graph/diff.h"
#include "operators/npu/copy.h"
#include "passes/passes.h"
#include "support/graphs.h"

namespace npuscope {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::session_of;

constexpr std::string_view two_kernels = R"(
    %x = input : i8[1,2,2,4]
    %a = npu.add %x, %x
    %y = npu.average_pool %a {clamp = [0,6]}
    %z = npu.abs %y
    output %z)";

TEST(Rewriter, RecordsWhatItRemovedAndAddedAndKeepsTheBoundary) {
  Session session = session_of(two_kernels, {passes::fuse_activations()});
  const Stage& stage = session.run_all();
  const Graph& before = session.stages().front().step.module.main();
  const Graph& after = stage.step.module.main();

  ASSERT_EQ(stage.record.rewrites.size(), 1);
  const Rewrite& rewrite = stage.record.rewrites.front();
  EXPECT_THAT(rewrite.removed, ElementsAre(before.operations[0], before.operations[1]));
  EXPECT_THAT(rewrite.added, ElementsAre(after.operations[0]));
  EXPECT_EQ(rewrite.before, rewrite.after);
  EXPECT_THAT(after.operations[0]->origins, ElementsAre(0, 1));
  EXPECT_EQ(after.operations[1], before.operations[2]) << "an untouched operation is shared";

  const GraphDiff changes = diff(before, after);
  EXPECT_THAT(changes.removed, ElementsAre(0, 1));
  EXPECT_THAT(changes.added, ElementsAre(3));
  EXPECT_THAT(changes.changed, IsEmpty());
}

TEST(Rewriter, DropsWhatAVisitorBuiltWithoutReplacing) {
  const Pass idle{"idle", "", for_each_operation([](Rewriter& rewriter, const OperationRef& operation, const Options&) {
                    rewriter.add(npu::Copy{}, {operation->input()});
                  })};
  Session session = session_of(two_kernels, {idle});
  const Module& after = session.run_all().step.module;
  const Module& before = session.stages().front().step.module;
  EXPECT_EQ(after.main().operations, before.main().operations);
  EXPECT_EQ(after.next_tensor_id, before.next_tensor_id);
}

TEST(Rewriter, AForwardedTensorChangesItsReaders) {
  Session session = session_of(R"(
    %x = input : i8[1,2,2,4]
    %same = view.reshape %x
    %y = npu.abs %same
    output %y)",
                               {passes::merge_reshapes()});
  const Graph& after = session.run_all().step.module.main();
  EXPECT_EQ(after.operations.at(0)->input(), after.inputs[0]);
  EXPECT_THAT(diff(session.stages().front().step.module.main(), after).changed, ElementsAre(1));
}

}  // namespace
}  // namespace npuscope
