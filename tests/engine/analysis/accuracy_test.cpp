#include "analysis/accuracy.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "formats/labels.h"
#include "support/graphs.h"

namespace npuscope::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The first two elements of x, in steps of 8.
std::string coarse(int bias = 0) {
  return fmt::format(R"(
    %x = input : i8[1,3] scale 1
    %w = constant : i8[2,3] scale 1 = [1,0,0, 0,1,0]
    %b = constant : i32[2] = [0,{}]
    %y = tfl.fully_connected %x, %w, %b : i8[1,2] scale 8
    output %y)",
                     bias);
}

Contender as_read(const std::string& text) { return Contender::of("m", session_of(text).stages().front().step); }

Contender compiled(const std::string& text) {
  Session session = session_of(text);
  session.run_all();
  return Contender::of("m", session.stages());
}

class DataSetTest : public ::testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root); }

  fs::path put(const std::string& name, std::string_view content) const {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name, std::ios::binary) << content;
    return root / name;
  }
  fs::path put(const std::string& name, DataType type, const Shape& shape, const std::vector<double>& values) const {
    return put(name, text_of(npy::write(Array::of(type, shape, values))));
  }
  void put_samples(const std::vector<std::vector<double>>& samples) const {
    for (std::size_t i = 0; i < samples.size(); ++i) {
      put(fmt::format("in/{}.npy", i), DataType::i8, {std::ssize(samples[i])}, samples[i]);
    }
  }
  void put_empty(const std::vector<std::string>& names) const {
    for (const std::string& name : names) {
      put("in/" + name, "");
    }
  }
  DataSet listed(int inputs = 1) {
    return {files, Tensors(inputs, share(Tensor{.type = {DataType::i8, {1, 3}}})), false, notes};
  }
  Integers labels(std::string_view content, std::int64_t classes = 3) {
    files.labels = put("labels.txt", content);
    return read_labels(listed(), classes, notes);
  }
  std::string label_error(std::string_view content) {
    return error_of([&] { labels(content); });
  }

  fs::path root = fs::temp_directory_path() / fmt::format("npuscope-samples-{}", getpid());
  DataSetFiles files{{root / "in"}};
  std::vector<std::string> notes;
};

TEST_F(DataSetTest, ListsInNaturalOrderAndSkipsOtherFiles) {
  put_empty({"s10.npy", "s9.BIN", "s09.png", "s9_b.npy", "a/2.npy", "README.md", "._s1.png"});
  const DataSet samples = listed();
  std::vector<std::string> keys(samples.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] = samples.key(i);
  }
  EXPECT_THAT(keys, ElementsAre("a/2.npy", "s9.BIN", "s09.png", "s9_b.npy", "s10.npy"));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("skipped 2 files")));
  EXPECT_THAT(error_of([&] { std::ignore = samples.read(4); }), HasSubstr("s10.npy: it is not a .npy file"));
}

TEST_F(DataSetTest, RefusesAFolderThatLinksToItself) {
  put_empty({"a.npy"});
  fs::create_directory_symlink(".", root / "in/again");
  EXPECT_THAT(error_of([&] { listed(); }), HasSubstr("circle"));
}

TEST_F(DataSetTest, TakesASubfolderForEachSampleOfSeveralInputs) {
  put_empty({"s2/input_0.npy", "s2/input_1.npy", "s10/input_0.npy", "s10/input_1.npy"});
  EXPECT_THAT(listed(2).paths(1), ElementsAre(root / "in/s10/input_0.npy", root / "in/s10/input_1.npy"));
  put_empty({"s3/input_0.npy"});
  EXPECT_THAT(error_of([&] { listed(2); }), HasSubstr("s3: it holds 1 file, and the model takes 2 inputs"));
}

TEST_F(DataSetTest, ReadsOneSampleOfAStack) {
  files.inputs = {put("x.npy", DataType::f64, {2, 3}, {1, 2, 3, 4, 5, 6})};
  EXPECT_THAT(listed().read(1).front().values.as<double>(), ElementsAre(4, 5, 6));
  fs::resize_file(files.inputs[0], fs::file_size(files.inputs[0]) - 1);
  EXPECT_THAT(error_of([&] { listed(); }), HasSubstr("x.npy: it has 47 bytes of data"));
}

TEST_F(DataSetTest, ReadsLabelsAsPeopleWriteThem) {
  put_empty({"a 1.npy", "b.npy", "é.npy"});
  for (const std::string& text : {
           "2\n0\n1"s,
           "\xef\xbb\xbf"
           "2\r\n\r\n0\r\n 1 \r\n"s,
           "label\r2\r0\r1\r"s,
           "2.000e+00\n0.0\n1\n"s,
           "file,class\nb.npy,0\n\"a 1.npy\",2\né.npy,1\nother.npy,1\n"s,
           "é;1;\nb; 0;\na 1;2;\n"s,
           "data\\in\\b.npy\t0\nin/a 1.npy\t2\n./é.npy\t1\n"s,
           "a 1.npy 2\nb.npy   0\né.npy 1\n"s,
           "name,Label,fold\na 1,2,0\nb,0,0\né,1,0\n"s,
           "a 1.npy,3,2\nb.npy,3,0\né.npy,3,1\n"s,
           "sep=;\nfile;label;fold\nb;0;1\n;;\né;1;1\na 1;2;1\n;;\n"s,
           "# test set, 3 files\nfile,label,fold\nb,0,1\né,1,1\na 1,2,1\n"s,
           "label,file\n2,a 1.npy\n0,b.npy\n1,é.npy\n"s,
           "2,a 1.npy\n0,b.npy\n1,é.npy\n"s,
           "tabby cat\nant\nbee\n"s,
           "\xff\xfe"
           "b\0,\0"
           "0\0\n\0\xe9\0,\0"
           "1\0\n\0a\0 \0"
           "1\0,\0"
           "2\0"s,
           "\xfe\xff\0"
           "2\0\n\0"
           "0\0\n\0"
           "1"s,
           std::string(text_of(npy::write(Array::of(DataType::i64, {3}, Integers{2, 0, 1})))),
           std::string(text_of(npy::write(Array::of(DataType::f32, {3, 3}, Integers{0, 0, 1, 1, 0, 0, 0, 1, 0})))),
       }) {
    EXPECT_THAT(labels(text), ElementsAre(2, 0, 1)) << text;
  }
}

TEST_F(DataSetTest, DoesNotTakeRowNumbersForSamplesThatHaveNumbersForNames) {
  put_empty({"0.npy", "1.npy", "2.npy"});
  for (const std::string_view text : {",file,label\n0,1.npy,0\n1,2.npy,1\n2,0.npy,2", "0,1.npy,0\n1,2.npy,1\n2,0.npy,2",
                                      ",id,y\n0,1,0\n1,2,1\n2,0,2", "1,0\n2,1\n0,2", "1,0,0\n2,0,1\n0,1,2"}) {
    EXPECT_THAT(labels(text), ElementsAre(2, 0, 1)) << text;
  }
  EXPECT_THAT(label_error("row,id,label\n0,1,0\n1,2,1\n2,0,2"), HasSubstr("but so does column 2"));
  EXPECT_THAT(label_error(",file,label\n0,1.npy,0\n1,2.npy,1\n2,7.npy,2"), HasSubstr("no line gives a label"));
}

TEST_F(DataSetTest, NamesTheLineOfABadLabel) {
  put_empty({"a.npy", "b.npy", "c.npy"});
  EXPECT_THAT(label_error("0\n\n3\n1"), HasSubstr("labels.txt: line 3: '3' is not a class from 0 to 2"));
  EXPECT_THAT(label_error("0\n1"), HasSubstr("2 labels, for 3 samples"));
  EXPECT_THAT(label_error("label\n0\n1"), HasSubstr("line 1: 'label'"));
  EXPECT_THAT(label_error("a,0\nb,1\na,2\nc,0"), HasSubstr("line 3: 'a' has another label on line 1"));
  EXPECT_THAT(label_error("a,0\nb\nc,0"), HasSubstr("line 2: 'b' has no label"));
  EXPECT_THAT(label_error("a,0\nc,0"), HasSubstr("no line gives a label for " + (root / "in/b.npy").string()));
  EXPECT_THAT(label_error("x,0\ny,1\nz,2"), HasSubstr("line 3: there is no sample 'z'"));
  EXPECT_THAT(label_error("cat\ndog\ncat"), HasSubstr("--classes"));
  EXPECT_THAT(label_error("a;Obst\nb;\xc4pfel\nc;\xd6l"), ::testing::ContainsRegex("line 2: .* not UTF-8"));
  EXPECT_THAT(label_error("a,0,0,1\nb,1,0,0\nc,0,1,0"), HasSubstr("a column for each class"));
  for (const double second : {0.0, std::nan("")}) {
    const Array rows = Array::of(DataType::f32, {3, 3}, std::vector<double>{1, 0, 0, 0, second, 0, 0, 0, 1});
    EXPECT_THAT(label_error(text_of(npy::write(rows))), HasSubstr("row 1: no one class"));
  }
}

TEST_F(DataSetTest, TakesSubfoldersAsClasses) {
  put_empty({"no/1.npy", "yes/1.npy", "yes/2.npy"});
  EXPECT_THAT(read_labels(listed(), 2, notes), ElementsAre(0, 1, 1));
  EXPECT_THAT(read_labels(listed(), 3, notes), ElementsAre());
  EXPECT_THAT(notes.back(), HasSubstr("not taken as classes"));
  EXPECT_THAT(labels("silence\nyes\nno\n"), ElementsAre(2, 1, 1));
  EXPECT_THAT(label_error("1.npy,0\n2.npy,1"), HasSubstr("line 1: several samples are called '1.npy'"));
  files.classes = put("classes.txt", "up\ndown\nleft\n");
  EXPECT_THAT(labels("left\nup\n1\n"), ElementsAre(2, 0, 1));
}

TEST_F(DataSetTest, MeasuresAllThreeModels) {
  put_samples({{8, 16, 0}, {24, 8, 0}, {15, 17, 0}, {8, 32, 0}});
  files.labels = put("in/labels.npy", DataType::i32, {4}, {1, 0, 1, 0});
  const Accuracy result = measure_accuracy({compiled(coarse()), as_read(coarse())}, files);
  EXPECT_EQ(result.title(0), "float reference");
  EXPECT_THAT(result.correct, ElementsAre(3, 2, 2));
  EXPECT_EQ(result.pairs[0].same_class, 3);
  EXPECT_EQ(result.pairs[0].first_other_class, 2);
  EXPECT_FALSE(result.departure);
  const ErrorTotals& error = result.layers.at(0).error;
  EXPECT_DOUBLE_EQ(error.relative(), std::sqrt(2.0 / 2562));
  EXPECT_EQ(error.all.largest, 1);
  EXPECT_EQ(error.worst_sample, 2);
}

TEST_F(DataSetTest, NamesTheFirstSampleOnWhichACompilationDeparts) {
  put_samples({{8, 16, 0}, {8, 8, 0}, {8, 18, 0}, {8, 26, 0}});
  const Accuracy result = measure_accuracy({as_read(coarse()), compiled(coarse(2))}, files);
  EXPECT_THAT(result.verdict(), HasSubstr("sample 2, " + (root / "in/2.npy").string()));
  EXPECT_THAT(result.verdict(), HasSubstr("element [0,1] is 3, not 2"));
  EXPECT_EQ(result.pairs.back().different, 2);
}

TEST_F(DataSetTest, PairsTheLayersOfATrainedModelWhateverTheirNamesAndOrder) {
  const std::string trained = R"(
    %in = input : f32[1,1]
    %w1 = constant : f32[1,1] = [3.25]
    %w2 = constant : f32[1,1] = [2]
    %a = tfl.fully_connected %in, %w1 : f32[1,1]
    %b = tfl.fully_connected %in, %w2 : f32[1,1]
    %sum = tfl.add %b, %a : f32[1,1]
    output %sum)";
  const std::string quantised = R"(
    %x = input : i8[1,1] scale 1
    %w1 = constant : i8[1,1] scale 1 = [2]
    %w2 = constant : i8[1,1] scale 1 = [3]
    %a = tfl.fully_connected %x, %w1 : i8[1,1] scale 1
    %b = tfl.fully_connected %x, %w2 : i8[1,1] scale 1
    %y = tfl.add %a, %b : i8[1,1] scale 1
    output %y)";
  put("in/real.npy", DataType::f32, {1}, {4.25});
  const Accuracy result = measure_accuracy({as_read(quantised), as_read(trained)}, files);
  ASSERT_EQ(result.layers.size(), 3);
  EXPECT_EQ(result.layers[0].tensor->name, "b");
  EXPECT_EQ(result.layers[0].float_tensor->name, "a");
  EXPECT_EQ(result.layers[0].error.all.largest, 4.25 * 3.25 - 12);
  EXPECT_EQ(result.classes, 0);
  EXPECT_FALSE(result.departure);
  EXPECT_EQ(result.float_remark(), "");
  EXPECT_THAT(result.notes, Contains(HasSubstr("real.npy: its float values were quantised")));
}

TEST_F(DataSetTest, StateCarriesOverWithinASampleOnly) {
  const std::string running_sum = R"(
    %x = input : i8[1,2] scale 1
    %handle = tfl.var_handle {shared_name = "sum"} : resource[]
    %old = tfl.read_variable %handle : i8[1,2] scale 1
    %y = tfl.add %x, %old : i8[1,2] scale 1
    tfl.assign_variable %handle, %y
    output %y)";
  put("in/0.npy", DataType::i8, {2, 2}, {50, 0, 0, 1});
  put("in/1.npy", DataType::i8, {1, 2}, {0, 1});
  files.labels = put("labels.txt", "0\n1\n");
  files.sequence = true;
  EXPECT_THAT(measure_accuracy({as_read(running_sum), compiled(running_sum)}, files).correct, ElementsAre(2, 2, 2));
}

TEST_F(DataSetTest, StopsWhenAsked) {
  put_samples({{1, 2, 3}, {1, 2, 3}, {1, 2, 3}});
  std::stop_source stop;
  Integers reported;
  const Progress progress{stop.get_token(), [&](std::string_view, std::size_t done, std::size_t) {
                            reported.push_back(static_cast<std::int64_t>(done));
                            std::ignore = done == 1 && stop.request_stop();
                          }};
  EXPECT_THROW(measure_accuracy({as_read(coarse())}, files, progress), Cancelled);
  EXPECT_THAT(reported, ElementsAre(0, 1));
}

}  // namespace
}  // namespace npuscope::testing
