#include "ethosu/memory_system.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/files.h"
#include "kernels.h"

namespace npuscope::ethosu::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class MemorySystems : public ::testing::Test {
 protected:
  MemorySystem load(std::string_view text, const std::string& system_config, const std::string& memory_mode) {
    write_file(file_, bytes_of(text));
    return load_memory_system(u55_128(), {"Arm/vela.ini", file_.string()}, system_config, memory_mode, warnings);
  }
  void TearDown() override { std::filesystem::remove(file_); }

  std::vector<std::string> warnings;

 private:
  std::filesystem::path file_ = std::filesystem::temp_directory_path() / fmt::format("npuscope-{}.ini", getpid());
};

TEST_F(MemorySystems, DefaultsAreVelas) {
  const MemorySystem u55 = load_memory_system(u55_128(), {}, "", "", warnings);
  EXPECT_EQ(u55.system_config + " " + u55.memory_mode, "Ethos_U55_High_End_Embedded Shared_Sram");
  EXPECT_EQ(u55.core_clock, 500e6);
  EXPECT_EQ(u55.constants, (Port{MemoryKind::off_chip_flash, 0.125, 128, 64, 0, 2, 0}));
  EXPECT_FALSE(u55.dedicated_sram() || u55.arena_cache_size);

  const MemorySystem u65 = load_memory_system(accelerator_named("ethos-u65-256"), {}, "", "", warnings);
  EXPECT_EQ(u65.system_config, "Ethos_U65_Client_Server");
  EXPECT_TRUE(u65.dedicated_sram());
  EXPECT_EQ(u65.arena_cache_size, 384 * 1024);
}

TEST_F(MemorySystems, EveryBuiltInPairLoadsWithoutAWarning) {
  for (const Accelerator& accelerator : accelerators()) {
    for (const std::string& system : built_in_system_configs(accelerator)) {
      for (const std::string& mode : built_in_memory_modes(accelerator)) {
        const auto loading = [&] { load_memory_system(accelerator, {}, system, mode, warnings); };
        if (system == "Ethos_U65_Embedded" && mode.starts_with("Dedicated")) {
          EXPECT_THAT(loading, fails_with("puts the arena in the OffChipFlash"));
        } else {
          loading();
        }
      }
    }
  }
  EXPECT_THAT(warnings, ElementsAre());
}

TEST_F(MemorySystems, FilesAreReadAsPeopleWriteThem) {
  const std::string name(70, 'n');
  const MemorySystem memory =
      load(fmt::format("; {}\r\n[System_Config.{}] \r\ninherit=System_Config.Ethos_U55_Deep_Embedded\r\n"
                       "  CORE_CLOCK = 400e6 \nDram_clock_scale=2\n[Memory_Mode.Mine]\n"
                       "inherit=Memory_Mode.Shared_Sram\narena_cache_size=1000",
                       std::string(300, '-'), name),
           name, "Mine");
  EXPECT_EQ(memory.core_clock, 400e6);
  EXPECT_EQ(memory.constants.clock_scale, 0.0625);
  EXPECT_EQ(memory.arena_cache_size, 1000);
  EXPECT_THAT(warnings, ElementsAre());
}

TEST_F(MemorySystems, ASectionReplacesTheBuiltInOneAndAMisspeltKeyIsReported) {
  const MemorySystem memory = load(
      "[System_Config.Ethos_U55_High_End_Embedded]\naxi1_port=OffChipFlash\nOffChipFlash_clok_scale=0.1\n", "", "");
  EXPECT_EQ(memory.constants.clock_scale, 1);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("no core_clock"), HasSubstr("offchipflash_clok_scale")));
}

TEST_F(MemorySystems, FaultsAreNamed) {
  EXPECT_THAT([&] { load("", "Absent", ""); }, fails_with("no section [System_Config.Absent]"));
  EXPECT_THAT([&] { load("[a]\nwords\n", "", ""); }, fails_with(".ini: line 2"));
  EXPECT_THAT([&] { load("[System_Config.A]\ncore_clock=fast\n", "A", ""); }, fails_with("core_clock is 'fast'"));
  EXPECT_THAT([&] { load("[Memory_Mode.A]\ninherit=B\n[B]\ninherit=Memory_Mode.A\n", "", "A"); },
              fails_with("from itself"));
  EXPECT_THAT([&] { load("[A]\nkey=1\nkey=1\n[B]\nkey=2\n[A]\nKEY=3", "", ""); },
              fails_with("line 7: 'key' has another value on line 2"));
  EXPECT_THAT([&] { load("[DEFAULT]\ncore_clock=5e8", "", ""); }, fails_with("line 2: [DEFAULT] is not supported"));
}

}  // namespace
}  // namespace npuscope::ethosu::test
