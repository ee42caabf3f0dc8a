#include "ethosu/cost.h"

#include "kernels.h"

namespace npuscope::ethosu::test {
namespace {

// SRAM moves 8 bytes a cycle, and flash 1.
Cost cost_of(const std::vector<Job>& jobs) {
  std::vector<std::string> warnings;
  return estimate(decode_stream(encode_stream(u55_128(), jobs)), load_memory_system(u55_128(), {}, "", "", warnings));
}

std::int64_t duration(const JobCost& job) { return job.end - job.start; }

Kernel dense_convolution() {
  Kernel conv = conv_kernel({32, 32, 32}, 32, 3);
  conv.block_dependency = 3;
  return conv;
}

constexpr Dma prefetch{constants_region, 0, arena_region, 1 << 20, 16'000};

TEST(Cost, AFullArrayDoesAllItsMacsEachCycle) {
  const JobCost job = cost_of({dense_convolution()}).jobs[0];
  EXPECT_EQ(duration(job), 32 * 32 * 32 * 9 * 32 / 128);
  EXPECT_EQ(job.limit, Limit::macs);
}

TEST(Cost, AFullyConnectedLayerWaitsForFlash) {
  Kernel dense = conv_kernel({1, 1, 16}, 4096, 1);
  dense.weights.cores[0].length = 60'000;
  dense.block_dependency = 3;
  const JobCost job = cost_of({dense}).jobs[0];
  EXPECT_EQ(duration(job), 60'000 + 160);
  EXPECT_EQ(job.limit, Limit::flash);
}

TEST(Cost, ADmaHidesBehindAKernelUnlessAWaitPartsThem) {
  const std::int64_t alone = cost_of({dense_convolution()}).cycles;
  EXPECT_EQ(cost_of({dense_convolution(), prefetch}).cycles, alone);
  const Cost parted = cost_of({dense_convolution(), Wait{Wait::Queue::kernel, 0}, prefetch});
  EXPECT_NEAR(parted.cycles, alone + prefetch.length, 100);
  EXPECT_EQ(parted.jobs[1].limit, Limit::waiting);
}

TEST(Cost, TheTwoQueuesShareAMemory) {
  Kernel dense = conv_kernel({1, 1, 16}, 4096, 1);
  dense.weights.cores[0].length = 60'000;
  EXPECT_GE(cost_of({prefetch, dense}).cycles, 60'000 + prefetch.length);
  EXPECT_GE(cost_of({dense, prefetch}).cycles, 60'000 + prefetch.length);
}

TEST(Cost, NoBlockDependencyCostsALittle) {
  Kernel cautious = dense_convolution();
  cautious.block_dependency = 0;
  const std::int64_t overlapped = cost_of({dense_convolution()}).cycles;
  EXPECT_GT(cost_of({cautious}).cycles, overlapped);
  EXPECT_LT(cost_of({cautious}).cycles, overlapped + overlapped / 20);
}

}  // namespace
}  // namespace npuscope::ethosu::test
