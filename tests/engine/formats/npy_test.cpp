#include "formats/npy.h"

#include <gmock/gmock.h>

#include "support/graphs.h"

namespace npuscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Bytes file_with(const std::string& header, const Bytes& data) {
  Bytes file{0x93, 'N', 'U', 'M', 'P', 'Y', 2, 0};
  append(file, static_cast<std::uint32_t>(header.size()));
  file.insert(file.end(), header.begin(), header.end());
  file.insert(file.end(), data.begin(), data.end());
  return file;
}

TEST(Npy, WritesWhatNumPyDoes) {
  const Array array = Array::of(DataType::i16, {2}, std::vector{1, -2});
  const Bytes file = npy::write(array);
  EXPECT_THAT(std::string(text_of(file)), HasSubstr("{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }"));
  EXPECT_EQ(file.size(), 128 + 4);
  EXPECT_EQ(npy::read(file), array);
}

TEST(Npy, ReadsBigEndianFortranOrder) {
  const Array array = npy::read(
      file_with("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n", {0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0}));
  EXPECT_EQ(array.shape, (Shape{2, 3}));
  EXPECT_THAT(array.as<std::int32_t>(), ElementsAre(1, 2, 3, 4, 5, 256));
}

TEST(Npy, RefusesWhatItCannotTrust) {
  const auto error_with = [](const std::string& header) {
    return testing::error_of([&] { npy::read(file_with(header, {0})); });
  };
  EXPECT_THAT(error_with("{'descr': '|i1', 'fortran_order': False, 'shape': (2,), }"), HasSubstr("1 bytes of data"));
  EXPECT_THAT(error_with("{'descr': '|O', 'fortran_order': False, 'shape': (), }"), HasSubstr("'|O' is not known"));
  EXPECT_THAT(error_with("{'descr': '|i1', 'fortran_order': False}"), HasSubstr("no 'shape'"));
}

}  // namespace
}  // namespace npuscope
