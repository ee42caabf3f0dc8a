#include "ethosu/executor.h"

#include <numeric>

#include "kernels.h"

namespace npuscope::ethosu::test {
namespace {

using ::testing::ElementsAre;

// An arena whose first bytes count up from 0.
struct Board {
  const Accelerator* accelerator = &u55_128();
  Bytes constants;
  Memory arena{4096};

  explicit Board(std::size_t count) {
    Bytes ramp(count);
    std::iota(ramp.begin(), ramp.end(), 0);
    arena.write(0, ramp);
  }

  ByteRange add_constant(const Bytes& bytes) {
    constants.insert(constants.end(), bytes.begin(), bytes.end());
    return {std::ssize(constants) - std::ssize(bytes), std::ssize(bytes)};
  }

  void add_weights(Kernel& kernel, const std::vector<std::int16_t>& weights, const std::vector<ScaleRecord>& records) {
    const EncodedWeights encoded = encode_weights(*accelerator, weight_layout(kernel), weights, records);
    kernel.weights.cores = {add_constant(encoded.weights[0]), add_constant(encoded.weights[1])};
    kernel.scales.cores = {add_constant(encoded.scales[0]), add_constant(encoded.scales[1])};
  }

  // Returns what the last kernel wrote.
  std::vector<std::int32_t> run_payload(ByteView payload) {
    Memory flash{ByteView(constants)};
    std::vector<std::int32_t> last;
    Executor(decode_stream(payload)).run({&flash, &arena}, {}, [&](std::size_t, const Array& written) {
      last = written.as<std::int32_t>();
    });
    return last;
  }
  std::vector<std::int32_t> run(const std::vector<Job>& jobs) { return run_payload(encode_stream(*accelerator, jobs)); }
};

TEST(Executor, ConvolvesAlikeOnEveryAccelerator) {
  for (const Accelerator& accelerator : accelerators()) {
    Board board(6);
    board.accelerator = &accelerator;
    Kernel conv = conv_kernel({1, 2, 3}, 1, 2, accelerator);
    conv.arithmetic.input_zero = 1;
    conv.arithmetic.output_zero = -10;
    // The windows hold -1, 0, 2, 3 and 0, 1, 3, 4.
    board.add_weights(conv, {1, 1, 1, 1, 255, 0, 0, 0, 1, -2, 3, -4}, {{100, {}}, {0, {}}, {0, {1, 1}}});
    EXPECT_THAT(board.run({conv}), ElementsAre(94, -128, -13, 98, -10, -14)) << accelerator.name;
    EXPECT_EQ(board.arena.read(6, 2), (Bytes{94, 0x80}));
  }
}

TEST(Executor, ReadsFourTiles) {
  Board board(100);
  Kernel copy = copy_kernel({3, 3, 1}, 0, 128);
  copy.input = {.bases = {10, 30, 50, 70}, .width0 = 2, .height0 = 1, .height1 = 2, .stride_y = 5, .stride_x = 1};
  EXPECT_THAT(board.run({copy}), ElementsAre(10, 11, 30, 50, 51, 35, 55, 56, 70));
}

TEST(Executor, WritesBricksAndSpoilsTheirSpareLanes) {
  Board board(256);
  Kernel copy = copy_kernel({1, 2, 17}, 0, 0);
  copy.output = {.layout = Layout::nhcwb16, .bases = {128}, .width0 = 2, .stride_y = 64, .stride_c = 32};
  board.run({copy});
  EXPECT_EQ(board.arena.read(128 + 15, 2), (Bytes{15, 17}));
  EXPECT_EQ(board.arena.read(128 + 48, 1), Bytes{33});
  EXPECT_THAT([&] { std::ignore = board.arena.read(128 + 33, 1); }, fails_with<ExecutionFault>("holds no value"));
}

TEST(Executor, BroadcastsTheSecondInputBeforeSwapping) {
  Board board(16);
  Kernel sub = copy_kernel({2, 1, 2}, 0, 16);
  sub.arithmetic = {.function = Function::sub, .swap_operands = true};
  sub.input2 = SecondInput{.map = dense_map(10, {2, 1, 1}), .broadcast_c = true};
  EXPECT_THAT(board.run({with_blocks(sub)}), ElementsAre(10, 9, 9, 8));
  sub.input2->scalar = -5;
  EXPECT_THAT(board.run({with_blocks(sub)}), ElementsAre(-5, -6, -7, -8));
}

TEST(Executor, ATableOutlivesOtherKernelsOnlyWhereItsBanksAreReserved) {
  for (const Accelerator& accelerator : accelerators()) {
    Board board(2);
    board.accelerator = &accelerator;
    Bytes table(256);
    std::iota(table.rbegin(), table.rend(), 0);
    board.add_constant(table);
    const Dma load{.target = table_address(accelerator, 3), .length = 256};
    const Kernel plain = copy_kernel({1, 1, 2}, 0, 16, accelerator);
    Kernel look_up = plain;
    look_up.arithmetic.activation = Activation::table;
    look_up.table_slot = 3;
    look_up = with_blocks(look_up, accelerator);

    EXPECT_THAT(board.run({load, look_up, look_up}), ElementsAre(127, 126));
    const auto interrupted = [&] { return board.run({load, plain, look_up}); };
    if (accelerator.banks == 16) {
      EXPECT_THAT(interrupted, fails_with<ExecutionFault>("table in SHRAM"));
    } else {
      EXPECT_THAT(interrupted(), ElementsAre(127, 126));
    }
  }
}

TEST(Executor, WeightsThatADmaReplacesAreDecodedAgain) {
  Board board(8);
  Kernel conv = conv_kernel({1, 1, 1}, 2, 1);
  board.add_weights(conv, {0, 3}, {{}});
  const ByteRange first = conv.weights.cores[0];
  board.add_weights(conv, {0, 5}, {{}});
  const ByteRange second = conv.weights.cores[0];
  ASSERT_EQ(first.length, second.length);
  conv.weights = {arena_region, {{{1024, first.length}}}};
  const auto load = [](ByteRange from) { return Dma{constants_region, from.address, arena_region, 1024, from.length}; };
  EXPECT_THAT(board.run({load(first), conv, load(second), conv}), ElementsAre(5));
}

TEST(Executor, GuessesNoResultForAPaddedSumOfChannels) {
  Board board(8);
  Kernel sum = copy_kernel({2, 1, 4}, 0, 16);
  sum.arithmetic.function = Function::reduce_sum;
  sum.extent.depth = 1;
  sum.output = dense_map(16, sum.extent);
  sum = with_blocks(sum);
  EXPECT_THAT(board.run({sum}), ElementsAre(6, 22));

  // The encoder refuses these, but another compiler's stream may hold them.
  for (int kernels::Slide::* pad : {&kernels::Slide::pad_before, &kernels::Slide::pad_after}) {
    Kernel padded = sum;
    padded.arithmetic.window.y.*pad = 1;
    Executor executor({.accelerator = board.accelerator, .jobs = {padded}, .offsets = {0}});
    EXPECT_THAT([&] { executor.run({nullptr, &board.arena}); }, fails_with<Unsupported>("REDUCE_SUM is known only"));
  }
}

TEST(Executor, OnlyAnElementsOwnResultMayOverwriteIt) {
  Board board(64);
  EXPECT_THAT(board.run({copy_kernel({1, 2, 2}, 0, 0)}), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT([&] { board.run({copy_kernel({1, 2, 2}, 0, 3)}); }, fails_with<ExecutionFault>("still have to read"));
}

TEST(Executor, FaultsNameTheCommand) {
  Board board(15);
  EXPECT_THAT([&] { board.run({copy_kernel({1, 4, 4}, 0, 64)}); },
              fails_with<ExecutionFault>("(AVERAGE_POOL 1×1 → 1×4×4 i8): input in region 1: byte 15 is read"));
  EXPECT_THAT([&] { board.run({copy_kernel({1, 1, 8}, 0, 4090)}); }, fails_with<ExecutionFault>("8 bytes at 4090"));
  EXPECT_THAT([&] { board.run({Dma{arena_region, 0, fast_region, 0, 16}}); },
              fails_with<ExecutionFault>("command at 0x0020 (DMA 16 B → fast+0x0): region 2 has no memory"));
}

TEST(Executor, ADmaCarriesUnwrittenBytesAsUnwritten) {
  Board board(15);
  board.run({Dma{arena_region, 0, arena_region, 32, 16}});
  EXPECT_EQ(board.arena.read(46, 1), Bytes{14});
  EXPECT_THROW(std::ignore = board.arena.read(47, 1), ExecutionFault);
}

TEST(Executor, AnyDamagedByteGivesAResultOrAMessage) {
  Board board(128);
  Kernel conv = conv_kernel({2, 2, 2}, 1, 2);
  board.add_weights(conv, {1, 2, 3, 4, 5, 6, 7, 8}, {{}, {}});
  const Bytes payload = encode_stream(u55_128(), {conv});
  int refused = 0;
  for (std::size_t i = 0; i < 3 * payload.size(); ++i) {
    Bytes damaged = payload;
    damaged[i / 3] ^= std::array{0x01, 0x10, 0xFF}[i % 3];
    try {
      Board(board).run_payload(damaged);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, payload.size());
}

}  // namespace
}  // namespace npuscope::ethosu::test
