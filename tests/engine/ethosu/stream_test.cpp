#include "ethosu/stream.h"

#include "ethosu/disassemble.h"
#include "ethosu/payload.h"
#include "kernels.h"

namespace npuscope::ethosu::test {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Pair;

Bytes from_words(std::initializer_list<std::uint32_t> words) {
  Bytes bytes;
  for (const std::uint32_t word : words) {
    append(bytes, word);
  }
  return bytes;
}

// The code, parameter and payload of each command.
using Fields = std::array<std::uint32_t, 3>;
std::vector<Fields> commands_of(const Accelerator& accelerator, const std::vector<Job>& jobs) {
  std::vector<Fields> fields;
  for (const Command& command : decode_stream(encode_stream(accelerator, jobs)).commands) {
    fields.push_back({command.code, command.parameter, command.payload});
  }
  return fields;
}

Kernel subtraction() {
  Kernel kernel = copy_kernel({4, 4, 8}, 0, 512);
  kernel.arithmetic = {.function = Function::sub,
                       .input_zero = -3,
                       .input2_zero = 5,
                       .swap_operands = true,
                       .operand_scaling = OperandScaling::second,
                       .operand_a = {0x40000000, 12},
                       .output_scale = Multiplier{0x80000001, 50}};
  kernel.input2 = SecondInput{.map = dense_map(256, {1, 4, 1}), .broadcast_y = true, .broadcast_c = true};
  return with_blocks(kernel);
}

TEST(Stream, ADmaIsWrittenWordForWord) {
  EXPECT_EQ(encode_stream(u55_128(), {Dma{.source = 32, .target = 22 * 1024, .length = 256}, Wait{}}),
            from_words({0x31504F43, 0x00100001, 0x00001807, 0x10066001, 5, 5, 5, 0x000B0002,  //
                        0x00000130, 0x4030, 32, 0x01030131, 0x4031, 0x5800, 0x4032, 256, 0x10, 0x11, 0xFFFF0000}));
}

TEST(Stream, FieldsLieWhereTheHardwareHasThem) {
  Kernel conv = conv_kernel({4, 4, 8}, 3, 3);
  conv.arithmetic.window = {{3, 3, 1, 1, 2}, {3, 2, 2, 3, 4}};
  conv.arithmetic.input_type = conv.arithmetic.output_type = DataType::i16;
  conv.arithmetic.rounding = Rounding::natural;
  conv.input = conv.output = dense_map(0, {4, 4, 8}, 2);
  EXPECT_THAT(commands_of(u55_128(), {with_blocks(conv)}), IsSupersetOf<Fields>({{0x100, 1},
                                                                                 {0x101, 3},
                                                                                 {0x102, 4},
                                                                                 {0x103, 2},
                                                                                 {0x105, 0x0005},
                                                                                 {0x114, 0x8003},
                                                                                 {0x120, 4},
                                                                                 {0x121, 2},
                                                                                 {0x122, 0x20D},
                                                                                 {0x124, 1},
                                                                                 {0x4021, 0, 1024},
                                                                                 {0x002}}));
  EXPECT_THAT(commands_of(u55_128(), {subtraction()}), IsSupersetOf<Fields>({{0x105, 0x0201},
                                                                             {0x109, 0xFFFD},
                                                                             {0x114, 0x0101},
                                                                             {0x180, 0x45},
                                                                             {0x189, 5},
                                                                             {0x11A, 3},
                                                                             {0x11F, 1},
                                                                             {0x4024, 50, 0x80000001},
                                                                             {0x4025, 12, 0x40000000},
                                                                             {0x006, 2}}));
}

TEST(Stream, OnlyChangedRegistersAreWritten) {
  EXPECT_EQ(commands_of(u55_128(), {subtraction(), subtraction()}).size(),
            commands_of(u55_128(), {subtraction()}).size() + 1);
}

TEST(Stream, EveryAcceleratorReadsBackItsJobs) {
  for (const Accelerator& accelerator : accelerators()) {
    Kernel reversed = copy_kernel({4, 4, 8}, 0, 224);
    reversed.output.stride_y = -32;
    reversed.arithmetic.activation = Activation::table;
    reversed.table_slot = 7;
    Kernel scalar = subtraction();
    scalar.input2->scalar = -7;
    std::vector<Job> jobs{Dma{0, 16, fast_region, 32, 48}, Wait{Wait::Queue::kernel, 1}};
    for (const Kernel& kernel : {conv_kernel({5, 5, 20}, 9, 3), subtraction(), scalar, reversed}) {
      jobs.push_back(normalised(with_blocks(kernel, accelerator)));
    }
    const Stream stream = decode_stream(encode_stream(accelerator, jobs));
    EXPECT_EQ(stream.accelerator, &accelerator);
    EXPECT_EQ(stream.jobs, jobs);
  }
}

TEST(Stream, OnlyTheU65HasFortyBitAddresses) {
  const std::vector<Job> jobs{Dma{0, 0x12'0000'0010, arena_region, 0, 16}};
  EXPECT_THAT(commands_of(accelerator_named("ethos-u65-512"), jobs),
              IsSupersetOf<Fields>({{0x123, 1}, {0x4030, 0x12, 16}}));
  EXPECT_THAT([&] { encode_stream(u55_128(), jobs); }, fails_with("DMA0_SRC cannot hold"));
}

TEST(Stream, NothingIsTruncatedOrGuessed) {
  const auto encoding = [](void (*change)(Kernel&)) {
    Kernel kernel = conv_kernel({4, 4, 8}, 3, 3);
    change(kernel);
    return [kernel] { encode_stream(u55_128(), {kernel}); };
  };
  EXPECT_THAT(encoding([](Kernel& k) { k.extent.height = 65537; }), fails_with("OFM_HEIGHT_M1 cannot hold 65536"));
  EXPECT_THAT(encoding([](Kernel& k) { k.arithmetic.input_zero = 40000; }), fails_with("IFM_ZERO_POINT"));
  EXPECT_THAT(encoding([](Kernel& k) { k.arithmetic.window.x.pad_after = -1; }), fails_with("PAD_RIGHT"));
  EXPECT_THAT(encoding([](Kernel& k) { k.arithmetic.window.x.dilation = 3; }), fails_with("dilation of 3"));
  EXPECT_THAT(encoding([](Kernel& k) { k.weights.cores[0].address = 8; }), fails_with("not a multiple of 16"));
  EXPECT_THAT(encoding([](Kernel& k) { k.output.layout = Layout::nhcwb16; }), fails_with("not a multiple of 16"));
  EXPECT_THAT(encoding([](Kernel& k) { k.blocks.input_end = 2; }), fails_with("more banks"));
  EXPECT_THAT(encoding([](Kernel& k) { k.arithmetic.rounding = Rounding::truncate; }),
              fails_with<Unsupported>("truncation"));
}

TEST(Stream, DamageIsReportedWithItsOffset) {
  const auto decoding = [](std::initializer_list<std::uint32_t> words) {
    return [payload = wrap_payload(u55_128(), from_words(words))] { decode_stream(payload); };
  };
  EXPECT_THAT(decoding({0x100, 0x3FF}), fails_with("command at 0x0004: there is no command 0x03ff"));
  EXPECT_THAT(decoding({0x100, 0x4030}), fails_with("command at 0x0004: the command stream ends without STOP"));
  EXPECT_THAT(decoding({0x002, 0xFFFF0000}), fails_with("IFM_PRECISION, which nothing has set"));
}

TEST(Stream, EveryCutIsRefused) {
  const Bytes payload = encode_stream(u55_128(), {subtraction()});
  for (std::size_t size = 0; size < payload.size(); ++size) {
    EXPECT_THROW(decode_stream(ByteView(payload).first(size)), InputError);
  }
}

TEST(Stream, TheSecondPayloadFormatIsRead) {
  const Stream stream = decode_stream(
      from_words({0x32504F43, 1, 52, 0, 1, 44, 36, 0x5645554D, 1, 20, 0x10003008, 0x10066001, 2, 0, 0, 0, 0xFFFF0000}));
  EXPECT_EQ(stream.accelerator->name, "ethos-u65-256");
  EXPECT_TRUE(stream.separate_io_regions);
}

TEST(Stream, TheU85IsRefusedByName) {
  EXPECT_THAT([] { decode_stream(from_words({0x31504F43, 0x00100001, 0x20000008, 0})); },
              fails_with<Unsupported>("Ethos-U85"));
  EXPECT_THAT([] { accelerator_named("ethos-u85-256"); }, fails_with<Unsupported>("Ethos-U85"));
}

TEST(Disassemble, ShowsOffsetsAndDecodedFields) {
  const Kernel conv = conv_kernel({25, 5, 64}, 3, 3);
  EXPECT_EQ(describe(conv), "CONV 3×3 → 25×5×64 i8");
  EXPECT_THAT(properties(conv), Contains(Pair("input", "27×7×3 i8 NHWC at arena+0x0")));
  const std::string text = disassemble(decode_stream(encode_stream(u55_128(), {subtraction()})));
  EXPECT_THAT(text, HasSubstr("0x0000    IFM_PRECISION      i8 NHWC, scale B\n"));
  EXPECT_THAT(text, HasSubstr("IFM2_BROADCAST     height, depth, swapped\n"));
  EXPECT_THAT(text, HasSubstr("  SUB → 4×4×8 i8\n"));
}

}  // namespace
}  // namespace npuscope::ethosu::test
