#include "ethosu/hazards.h"

#include "kernels.h"

namespace npuscope::ethosu::test {
namespace {

using Jobs = std::vector<Job>;

constexpr Wait dma_wait(int count) { return {Wait::Queue::dma, count}; }
constexpr Wait kernel_wait(int count) { return {Wait::Queue::kernel, count}; }
constexpr Dma load_into(std::int64_t address) { return {constants_region, 0, arena_region, address, 64}; }
Kernel copy(std::int64_t from, std::int64_t to) { return copy_kernel({2, 2, 16}, from, to); }

TEST(Hazards, NeighboursDoNotConflict) {
  const Jobs jobs{load_into(64), copy(0, 128), load_into(192)};
  EXPECT_EQ(with_waits(u55_128(), jobs), jobs);
}

TEST(Hazards, AKernelWaitsOnceForWhatItReadsOrWrites) {
  EXPECT_EQ(with_waits(u55_128(), {load_into(48), copy(0, 128), copy(0, 256)}),
            (Jobs{load_into(48), dma_wait(0), copy(0, 128), copy(0, 256)}));
  EXPECT_EQ(with_waits(u55_128(), {load_into(128), copy(0, 128)}), (Jobs{load_into(128), dma_wait(0), copy(0, 128)}));
}

TEST(Hazards, OnlyTheU65HasTwoDmasInFlight) {
  const Jobs jobs{load_into(0), load_into(512), copy(0, 128)};
  EXPECT_EQ(with_waits(u55_128(), jobs), jobs);
  EXPECT_EQ(with_waits(accelerator_named("ethos-u65-256"), jobs), (Jobs{jobs[0], jobs[1], dma_wait(1), jobs[2]}));
}

TEST(Hazards, ADmaLetsLaterKernelsRunOn) {
  EXPECT_EQ(with_waits(u55_128(), {copy(0, 128), copy(128, 256), load_into(0), load_into(256)}),
            (Jobs{copy(0, 128), copy(128, 256), kernel_wait(1), load_into(0), kernel_wait(0), load_into(256)}));
}

TEST(Hazards, WeightsAreRead) {
  Kernel conv = conv_kernel({1, 1, 8}, 8, 1);
  conv.weights = {arena_region, {{{4096, 64}}}};
  EXPECT_EQ(with_waits(u55_128(), {conv, load_into(4096)}), (Jobs{conv, kernel_wait(0), load_into(4096)}));
}

TEST(Hazards, OnSmallPartsEveryKernelHoldsUpATable) {
  for (const Accelerator& accelerator : accelerators()) {
    const Dma table{.target = table_address(accelerator, 0), .length = 256};
    EXPECT_EQ(with_waits(accelerator, {copy(0, 128), table}).size(), accelerator.banks == 16 ? 3 : 2);
  }
}

TEST(Hazards, AFootprintFollowsTilesAndWholeBricks) {
  Kernel kernel = copy_kernel({3, 2, 17}, 0, 0);
  kernel.input = {
      .layout = Layout::nhcwb16, .bases = {1024, 0, 512, 0}, .width0 = 2, .height0 = 1, .stride_y = 64, .stride_c = 32};
  EXPECT_EQ(footprint(u55_128(), kernel).reads, (std::vector<Access>{{1, 512, 640}, {1, 1024, 1088}}));
}

}  // namespace
}  // namespace npuscope::ethosu::test
