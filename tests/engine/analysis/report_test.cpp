#include "analysis/report.h"

#include <gmock/gmock.h>

#include "analysis/address_history.h"
#include "analysis/charts.h"
#include "analysis/parse_size.h"
#include "analysis/report_html.h"
#include "session/reporting.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

Report report_for(const std::string& text, const Options& options = {}) {
  Session session = testing::session_of(text, options);
  session.run_all();
  return report_of(session);
}

std::string all_text(const std::vector<ReportSection>& sections) {
  std::string text;
  for (const ReportSection& section : sections) {
    for (const Note& note : section.notes) {
      text += note.text + "\n";
    }
  }
  return text;
}

TEST(MemoryMap, TheInterleavedPartsOfAConcatenationAreOneBufferWithTwoWriters) {
  const Report report = report_for(testing::model_of("i8[1,2,2,16] scale 1", R"(
    %low = tfl.relu %x : i8[1,2,2,16] scale 1
    %high = tfl.add %x, %x : i8[1,2,2,16] scale 1
    %y = tfl.concatenation %low, %high {axis = 3} : i8[1,2,2,32] scale 1)"));
  const ProgramMap& map = *report.subject.map;
  const MemoryRegion& arena = map.regions.at(0);
  ASSERT_EQ(std::ranges::count(arena.blocks, MemoryBlock::Kind::output, &MemoryBlock::kind), 1);
  const MemoryBlock& output = *std::ranges::find(arena.blocks, MemoryBlock::Kind::output, &MemoryBlock::kind);
  EXPECT_EQ(output.size(), 128);
  const std::size_t end = map.roles.size() - 1;
  const LastWrite low = last_write(map, arena, output.begin + 32 + 3, end);
  const LastWrite high = last_write(map, arena, output.begin + 32 + 16 + 3, end);
  EXPECT_THAT(low.text, HasSubstr("row 0, column 1, channel 3"));
  EXPECT_THAT(high.text, HasSubstr("row 0, column 1, channel 3"));
  EXPECT_NE(low.write.value_or(MemoryWrite()).entry, high.write.value_or(MemoryWrite()).entry);
}

TEST(MemoryMap, CountsAlignmentAndFollowsTheCpu) {
  const Report report = report_for(testing::model_of("i8[1,5] scale 0.1", "%y = tfl.tanh %x : i8[1,5] scale 0.0078125"),
                                   {.ignore_ops = {"TANH"}});
  const MemoryRegion& arena = report.subject.map->regions.at(0);
  const MemoryUse use = arena.use_at(0);
  EXPECT_EQ(use.bytes, 32);
  EXPECT_EQ(use.alignment, 22);
  EXPECT_THAT(last_write(*report.subject.map, arena, arena.blocks.at(1).begin + 4, 0).text, HasSubstr("on the CPU"));
  EXPECT_THAT(last_write(*report.subject.map, arena, arena.blocks.at(1).begin + 5, 0).text, StartsWith("Nothing"));
}

TEST(Report, ABudgetIsMetToTheByte) {
  const Report report = report_for(testing::small_classifier());
  const std::int64_t sram = report.summary.sram_bytes;
  EXPECT_EQ(fit_of(report, sram, {}, nullptr).verdict.text, "Yes, it fits. SRAM: 0 bytes to spare.");
  EXPECT_EQ(fit_of(report, sram - 1, {}, nullptr).verdict.text, "No, it does not fit. SRAM: 1 byte short.");
  EXPECT_THAT(fit_of(report, {}, report.summary.flash_bytes, nullptr).verdict.text, HasSubstr("the whole file is"));
  const Fit small_flash = fit_of(report, {}, report.summary.flash_bytes - 1, nullptr);
  EXPECT_TRUE(small_flash.lacks_flash);
  EXPECT_THAT(all_text({small_flash.section}), HasSubstr("tfl.conv_2d"));
}

TEST(Report, AdvisesOnFloatWrappersOnlyWhereThereAreSome) {
  const Report wrapped = report_for(testing::model_of("f32[1,16]", R"(
    %q = tfl.quantize %x : i8[1,16] scale 0.1
    %y = tfl.tanh %q : i8[1,16] scale 0.0078125)"));
  EXPECT_THAT(all_text({wrapped.sections.at(1)}), HasSubstr("--strip-float-io"));
  EXPECT_THAT(all_text(report_for(testing::small_classifier()).sections), Not(HasSubstr("--strip-float-io")));
}

TEST(Report, ANameStaysTextInHtml) {
  Report report = report_for(testing::small_classifier());
  auto map = std::make_shared<ProgramMap>(*report.subject.map);
  const std::string name = "<b>\"x\"&";
  for (CommandRole& role : map->roles) {
    role.name = name;
  }
  map->regions.at(0).blocks.at(0).name = name;
  report.subject.map = map;
  report.subject.name = name;
  report.layers.at(0).name = name;
  const std::string html = report_html(report, fit_of(report, 1, 1, nullptr));
  EXPECT_THAT(html, Not(HasSubstr("<b>")));
  EXPECT_THAT(html, HasSubstr("<td>&lt;b&gt;&quot;x&quot;&amp;</td>"));
}

TEST(Report, ReadsSizesAsPeopleWriteThem) {
  EXPECT_EQ(parse_size("384 KiB"), 393216);
  EXPECT_EQ(parse_size("1.5M"), 1572864);
  EXPECT_EQ(parse_size("0x1A4"), 420);
  EXPECT_EQ(parse_size("010"), 10);
  for (const char* bad : {"", "-1", "1.5", "k", "12 parsecs", "nan", "inf", "0x", "0x-1", "99999999999999999999"}) {
    EXPECT_EQ(parse_size(bad), std::nullopt) << bad;
  }
}

TEST(Charts, TicksAreRound) {
  EXPECT_THAT(axis_ticks(130, 1010, 5, 1), ElementsAre(200, 400, 600, 800, 1000));
  EXPECT_THAT(axis_ticks(0, 2, 10, 1), ElementsAre(0, 1, 2));
  EXPECT_EQ(tick_text(1234567), "1,234,567");
  EXPECT_EQ(tick_text(1000.25), "1,000.25");
}

}  // namespace
}  // namespace npuscope
