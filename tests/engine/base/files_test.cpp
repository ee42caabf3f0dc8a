#include "base/files.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "support/graphs.h"

namespace npuscope {
namespace {

namespace fs = std::filesystem;
using testing::error_of;
using ::testing::HasSubstr;

class Files : public ::testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override { fs::remove_all(folder); }

  fs::path folder = fs::path(::testing::TempDir()) / fmt::format("npuscope files {}", getpid());
};

TEST_F(Files, AFailureLeavesEveryOldFileWholeAndNothingBehind) {
  write_file(folder / "a", bytes_of("old"));
  fs::create_directory(folder / "b");
  EXPECT_THAT(error_of([&] { write_files({{folder / "a", {1}}, {folder / "b", {2}}}); }), HasSubstr("b: cannot write"));
  EXPECT_EQ(text_of(read_file(folder / "a")), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST_F(Files, ALinkIsWrittenThrough) {
  write_file(folder / "real", bytes_of("old"));
  fs::create_symlink("real", folder / "link");
  write_file(folder / "link", bytes_of("new"));
  EXPECT_EQ(text_of(read_file(folder / "real")), "new");
  EXPECT_THAT(error_of([&] { require_distinct(folder / "real", folder / "link"); }),
              HasSubstr("would replace an input"));
}

TEST_F(Files, ErrorsNameTheFileAndTheCause) {
  EXPECT_THAT(error_of([&] { read_file(folder / "absent"); }), HasSubstr("absent: cannot open: No such file"));
  EXPECT_THAT(error_of([&] { read_file(folder); }), HasSubstr("it is a folder"));
}

TEST(Text, NamesCannotSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xff\xc2\x9b é"), R"(a\x1b[2J\x0a\xff\xc2\x9b é)");
  EXPECT_EQ(abbreviated("ééééé", 6), "é…é");
}

}  // namespace
}  // namespace npuscope
