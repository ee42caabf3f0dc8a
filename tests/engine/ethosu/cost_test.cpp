#include "ethosu/cost.h"

#include "kernels.h"

// These figures freeze the cost model, by which compilers are compared. Change one only with evidence from Vela's
// streams, and then measure everything again (docs/cost-model.md).
namespace npuscope::ethosu::test {
namespace {

using kernels::Extent;

// The U55's SRAM moves 8 bytes a cycle in bursts of 32, with latencies of 32. Its flash moves 1 in bursts of 128, with
// a latency of 64. The U65 has 16 bytes of SRAM, and 12 of DRAM in bursts of 128, with latencies of 500 and 250.
Cost cost_of(const std::vector<Job>& jobs, std::string_view name = "ethos-u55-128", std::int64_t command_bytes = 0) {
  Stream stream{.accelerator = &accelerator_named(name), .jobs = jobs};
  stream.offsets.resize(jobs.size());
  std::ranges::generate(stream.offsets, [&, offset = std::int64_t{0}]() mutable { return offset += command_bytes; });
  std::vector<std::string> warnings;
  return estimate(stream, load_memory_system(*stream.accelerator, {}, "", "", warnings));
}

using Took = std::pair<std::int64_t, std::string_view>;

Took took(const JobCost& job) { return {job.end - job.start, name_of(job.limit)}; }

Took alone(const Job& job, std::string_view name = "ethos-u55-128") { return took(cost_of({job}, name).jobs[0]); }

// In bricks in SRAM, unpadded, and with weights that take no time to read.
Kernel kernel_of(Function function, const Extent& extent, const Extent& block, int taps = 1) {
  const FeatureMap bricks{.region = fast_region, .layout = Layout::nhcwb16};
  return {.arithmetic = {.function = function, .window = {{.taps = taps}, {.taps = taps}}},
          .extent = extent,
          .input_depth = extent.depth,
          .input = bricks,
          .output = bricks,
          .weights = {.region = fast_region},
          .scales = {.region = fast_region},
          .blocks = {.block = block}};
}

// 32 blocks, each with 10×10×32 bytes in and 8×8×16 out.
Kernel convolution() { return kernel_of(Function::conv, {32, 32, 32}, {8, 8, 16}, 3); }
constexpr std::int64_t convolution_macs = 32 * 32 * 32 * 9 * 32 / 128;
constexpr std::int64_t convolution_overhead = 3200 / 8 + 1024 / 2 + 1024 / 8 + 32 + 32;

// One block, whose weights are read from the constants.
Kernel fully_connected() {
  Kernel dense = kernel_of(Function::conv, {1, 1, 16}, {1, 2, 16});
  dense.input_depth = 4096;
  dense.weights = {.cores = {{{0, 60'000}}}};
  return dense;
}

constexpr Dma prefetch{.source_region = constants_region, .target_region = fast_region, .length = 16'000};

TEST(Cost, AFullArrayDoesAllItsMacsEachCycleOnceThePipelineIsFull) {
  EXPECT_EQ(alone(convolution()), Took(convolution_macs + convolution_overhead, "MACs"));
}

TEST(Cost, SmallBlocksWaitForTheWeightDecoder) {
  Kernel small = convolution();
  small.blocks.block = {2, 4, 16};  // half of the eight microblocks that hide the decoding
  EXPECT_EQ(alone(small), Took(2 * convolution_macs + 4 * 6 * 32 / 8 + 128 / 2 + 128 / 8 + 64, "MACs"));
}

TEST(Cost, ABlockDependencyHidesThePipelineBehindTheKernelBefore) {
  Kernel next = convolution();
  EXPECT_EQ(took(cost_of({convolution(), next}).jobs[1]).first, convolution_macs + convolution_overhead);
  next.block_dependency = 1;
  EXPECT_EQ(took(cost_of({convolution(), next}).jobs[1]).first, convolution_macs);
  EXPECT_EQ(took(cost_of({convolution(), Wait{Wait::Queue::kernel, 0}, next}).jobs[2]).first,
            convolution_macs + convolution_overhead);
}

TEST(Cost, ShortBlocksNeedALargerDependency) {
  // 256 blocks of 32 cycles each, with 8 to load and 8 to store.
  Kernel next = kernel_of(Function::abs, {32, 32, 16}, {1, 4, 16});
  for (const auto& [dependency, exposed] : {std::pair(0, 80), std::pair(1, 48), std::pair(2, 16), std::pair(3, 0)}) {
    next.block_dependency = dependency;
    EXPECT_EQ(took(cost_of({convolution(), next}).jobs[1]), Took(256 * 32 + exposed, "output unit"));
  }
}

TEST(Cost, TheOutputUnitHasARateForEachOperationAndWorksThroughPadding) {
  constexpr std::int64_t elements = 32 * 32 * 32;
  constexpr std::int64_t overhead = 2 * 2048 / 8 + 64;
  const auto kernel = [](Function function) { return kernel_of(function, {32, 32, 17}, {8, 8, 32}); };
  EXPECT_EQ(alone(kernel(Function::abs)), Took(elements / 2 + overhead, "output unit"));
  EXPECT_EQ(alone(kernel(Function::mul)).first, elements * 3 / 4 + overhead);
  EXPECT_EQ(alone(kernel(Function::add)).first, elements * 3 / 2 + overhead);
  Kernel table = kernel(Function::abs);
  table.arithmetic.activation = Activation::table;
  EXPECT_EQ(alone(table).first, elements + overhead);
}

TEST(Cost, AFullyConnectedLayerWaitsForFlash) { EXPECT_EQ(alone(fully_connected()), Took(60'000 + 64, "flash")); }

TEST(Cost, WeightsAreReadOnceForEachBlockOfTheArea) {
  Kernel conv = convolution();
  conv.weights = {.cores = {{{0, 9000}}}};
  conv.scales = {.cores = {{{9000, 320}}}};
  EXPECT_EQ(alone(conv), Took(16 * 9320 + 64, "flash"));
}

TEST(Cost, ScaleRecordsWaitForAFarMemory) {
  Kernel dense = kernel_of(Function::conv, {1, 1, 128}, {2, 2, 128});
  dense.scales = {.cores = {{{0, 1280}}}};
  // Five trips to DRAM; then a quarter of the input in 2 bursts, 32 cycles of output and its 8 bursts.
  EXPECT_EQ(alone(dense, "ethos-u65-256"), Took(5 * 500 + 4 + 32 + 16 + 64, "DRAM"));
}

TEST(Cost, TinyBlocksWaitForAFarMemory) {
  Kernel kernel = kernel_of(Function::abs, {16, 16, 16}, {2, 2, 16});
  kernel.input.region = arena_region;
  EXPECT_EQ(alone(kernel, "ethos-u65-256"), Took(64 * 500 / 4 + 2 * 128 / 12 + 64 / 16 + 532, "DRAM"));
}

TEST(Cost, AKernelThatIsMostlyLatencyIsLimitedByTheFarthestMemory) {
  Kernel kernel = kernel_of(Function::conv, {2, 2, 64}, {2, 2, 64});
  kernel.input_depth = 16;
  EXPECT_EQ(alone(kernel, "ethos-u65-256").second, "MACs");
  kernel.input.region = arena_region;
  EXPECT_EQ(alone(kernel, "ethos-u65-256").second, "DRAM");
}

TEST(Cost, AShortRunCostsAWholeBurst) {
  constexpr std::int64_t pixels = 32 * 32;
  const auto read_from_flash = [](std::int64_t depth, std::int64_t stride_x) {
    Kernel kernel = kernel_of(Function::abs, {32, 32, depth}, {4, 32, 16});
    kernel.input = {.region = constants_region, .stride_x = stride_x};
    return alone(kernel).first - 64 - 32;
  };
  EXPECT_EQ(read_from_flash(16, 16), pixels * 16);
  EXPECT_EQ(read_from_flash(16, 32), pixels * 128);
  EXPECT_EQ(read_from_flash(3, 3), pixels * 3 / 8 * 128);
}

TEST(Cost, NhwcIsWrittenSixteenChannelsAtATime) {
  Kernel kernel = kernel_of(Function::abs, {32, 32, 32}, {8, 8, 32});
  EXPECT_EQ(alone(kernel, "ethos-u55-256"), Took(32 * 32 * 32 / 4 + 2 * 2048 / 8 + 64, "output unit"));
  kernel.output = {.region = fast_region, .stride_x = 32};
  EXPECT_EQ(alone(kernel, "ethos-u55-256"), Took(32 * 32 * (32 + 2 * 32) / 8 + 64, "SRAM"));
}

TEST(Cost, ADmaHidesBehindAKernelUnlessAWaitPartsThem) {
  EXPECT_EQ(alone(prefetch), Took(16'000 + 64, "flash"));
  const std::int64_t kernel = convolution_macs + convolution_overhead;
  EXPECT_EQ(cost_of({convolution(), prefetch}).cycles, kernel);
  const Cost parted = cost_of({convolution(), Wait{Wait::Queue::kernel, 0}, prefetch});
  EXPECT_EQ(parted.cycles, kernel + 16'064);
  EXPECT_EQ(took(parted.jobs[1]), Took(kernel, "waiting"));
  EXPECT_EQ(cost_of({prefetch, Wait{Wait::Queue::dma, 0}, convolution()}).cycles, kernel + 16'064);
}

TEST(Cost, OnlyTheU65OverlapsTheLatencyOfTwoDmas) {
  EXPECT_EQ(cost_of({prefetch, prefetch}).cycles, 2 * 16'064);
  EXPECT_EQ(cost_of({prefetch, prefetch}, "ethos-u65-256").cycles, 500 + divide_up(2 * 16'000, 12));
}

TEST(Cost, TheTwoQueuesShareAMemory) {
  EXPECT_EQ(cost_of({prefetch, fully_connected()}).cycles, 60'000 + 16'000 + 64);
  EXPECT_EQ(cost_of({fully_connected(), prefetch}).cycles, 60'000 + 16'000 + 64);
}

TEST(Cost, CommandsAreReadWhileEarlierKernelsRun) {
  EXPECT_EQ(cost_of({convolution(), convolution()}, "ethos-u55-128", 300).cycles,
            300 + 2 * (convolution_macs + convolution_overhead));
  const Kernel tiny = kernel_of(Function::abs, {1, 1, 16}, {1, 2, 16});
  EXPECT_EQ(cost_of({tiny, tiny, tiny}, "ethos-u55-128", 300).cycles, 3 * 300 + alone(tiny).first);
}

// `turn` picks the rest of the settings.
Kernel varied(Function function, DataType type, const Extent& extent, int turn) {
  const int taps = is_elementwise(function) || extent.height == 1 ? 1 : 3 + 4 * (turn % 7 % 3);
  Kernel kernel = kernel_of(function, extent, {6, 8, 32}, taps);
  kernel.arithmetic.input_type = type;
  kernel.arithmetic.output_type = turn % 5 == 0 ? DataType::i32 : type;
  kernel.arithmetic.activation = turn % 11 == 0 ? Activation::table : Activation::none;
  kernel.blocks.part_kernel = function == Function::conv && turn % 2 == 0;
  kernel.blocks.wide_accumulators = type == DataType::i16;
  kernel.block_dependency = turn % 4;
  const FeatureMap plain{.region = arena_region, .stride_x = extent.depth * size_of(type)};
  kernel.input = turn % 7 < 2 ? plain : kernel.input;
  kernel.output = turn % 5 == 1 ? plain : kernel.output;
  if (has_second_input(function)) {
    kernel.input2 = SecondInput{.type = type,
                                .scalar = turn % 7 == 3 ? std::optional(1) : std::nullopt,
                                .map = plain,
                                .broadcast_y = turn % 2 == 0,
                                .broadcast_x = turn % 4 == 0,
                                .broadcast_c = turn % 5 == 2};
  } else if (!is_elementwise(function)) {
    kernel.arithmetic.window.x.stride = 1 + turn % 2;
    kernel.arithmetic.window.y.pad_before = taps / 2;
    kernel.arithmetic.upscale = turn % 4 == 0 ? Upscale::nearest : Upscale::none;
  }
  if (has_weights(function)) {
    kernel.weights.cores = {{{0, 2000}, {2000, 1000}}};
    kernel.scales.cores[0].length = 400;
  }
  return kernel;
}

// Every function, width, window and layout, in shapes that do not divide evenly.
std::vector<Job> medley() {
  std::vector<Job> jobs;
  int turn = 0;
  for (int code = 0; code <= static_cast<int>(Function::shl); ++code) {
    const auto function = static_cast<Function>(code);
    for (const DataType type : {DataType::i8, DataType::i16, DataType::i32}) {
      for (const Extent& extent : {Extent{21, 19, 40}, Extent{1, 30, 3}, Extent{1, 9, 24}}) {
        ++turn;
        if (has_weights(function)) {
          jobs.insert(jobs.end(), {prefetch, Wait{Wait::Queue::dma, turn % 2}});
        }
        jobs.emplace_back(varied(function, type, extent, turn));
      }
    }
  }
  return jobs;
}

TEST(Cost, IsFrozenOnEveryAccelerator) {
  std::vector<std::int64_t> cycles;
  cycles.reserve(accelerators().size());
  for (const Accelerator& accelerator : accelerators()) {
    cycles.push_back(cost_of(medley(), accelerator.name, 100).cycles);
  }
  EXPECT_THAT(cycles, ::testing::ElementsAre(21772616, 10939872, 5988008, 3579033, 3483126, 2197315));
}

}  // namespace
}  // namespace npuscope::ethosu::test
