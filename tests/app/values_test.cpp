#include <QImage>
#include <QTabWidget>

#include "fixture.h"
#include "formats/npy.h"
#include "window/views/values/charts.h"

namespace npuscope::window {
namespace {

// y = x × 3 + 7, in steps of 4.
constexpr const char* dense = R"(
  %x = input : i8[1,2] scale 1
  %w = constant : i8[2,2] scale 1 = [3,0,0,3]
  %b = constant : i32[2] = [7,7]
  %y = tfl.fully_connected %x, %w, %b : i8[1,2] scale 4
  output %y)";

// The output is the sum of all inputs so far.
constexpr const char* running_sum = R"(
  %x = input : i8[1,2] scale 1
  %handle = tfl.var_handle {shared_name = "sum"} : resource[]
  %old = tfl.read_variable %handle : i8[1,2] scale 1
  %y = tfl.add %x, %old : i8[1,2] scale 1
  tfl.assign_variable %handle, %y
  output %y)";

void open_values(Driver& driver, const char* model) {
  driver.drop(write("values.txt", model));
  driver.show_tab("Values");
}

QString write_npy(const QString& name, const Shape& shape, const std::vector<std::int32_t>& values) {
  const Bytes bytes = npy::write(Array::of(DataType::i8, shape, values));
  return write(name, QByteArrayView(bytes).toByteArray());
}

}  // namespace

class ValuesTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void uses_the_users_inputs() {
    Driver driver;
    driver.trigger("open_example");
    driver.click_node("after", "tfl.pad");
    driver.show_tab("Values");
    driver.choose_file("load_inputs", write("sevens.bin", QByteArray(32 * 32 * 3, 7)));
    CHECK_CONTAINS(driver.label("values_summary"), "sevens.bin");
    QCOMPARE(driver.rows("elements").count("7 | 7 | 7"), 32 * 32);
    driver.choose_file("load_inputs", write("short.bin", "abc"));
    QCOMPARE(driver.take_dialogs().filter("short.bin").size(), 1);
    CHECK_CONTAINS(driver.label("values_summary"), "sevens.bin");
    driver.type("values_seed", "5");
    CHECK_CONTAINS(driver.label("values_summary"), "from seed 5.");
    QVERIFY(driver.rows("elements").count("7 | 7 | 7") < 10);
  }

  void resizes_and_quantises_a_picture() {
    Driver driver;
    open_values(driver, "%x = input : i8[1,4,4,3] scale 0.003921569 zero -128\n%y = tfl.relu %x\noutput %y");
    QImage picture(10, 6, QImage::Format_RGB32);
    picture.fill(QColor(255, 100, 0));
    QVERIFY(picture.save(scratch("orange.png")));
    driver.press("values_load");
    driver.choose_file(scratch("orange.png"));
    CHECK_CONTAINS(driver.label("values_summary"),
                   "orange.png (10×6 stretched to 4×4, RGB, NHWC, black as 0 and white as 1)");
    CHECK_CONTAINS(driver.label("values_summary"), "32 of 48 are saturated (16 low, 16 high)");
    QCOMPARE(driver.rows("elements").count("127 | -28 | -128"), 16);
  }

  void shows_each_quantity() {
    Driver driver;
    open_values(driver, dense);
    driver.choose_file("load_inputs", write_npy("pair.npy", {2}, {2, -7}));
    QCOMPARE(driver.rows("elements"), QStringList("4 | -4"));
    CHECK_CONTAINS(driver.label("values_summary"), "Off float by up to 0.75 steps");
    driver.choose("values_quantity", "Real");
    QCOMPARE(driver.rows("elements"), QStringList("16 | -16"));
    driver.choose("values_quantity", "Float");
    QCOMPARE(driver.rows("elements"), QStringList("13 | -14"));
    driver.choose("values_quantity", "Difference from float");
    QCOMPARE(driver.rows("elements"), QStringList("0.75 | -0.5"));
    driver.choose("values_quantity", "Difference from the previous");
    CHECK_CONTAINS(driver.label("values_summary"), "There is no previous step.");
    driver.trigger("run_to_end");
    CHECK_CONTAINS(driver.label("values_summary"), "Equal to the previous step.");
    QCOMPARE(driver.rows("elements"), QStringList("0 | 0"));
    const auto& histogram = dynamic_cast<values::HistogramChart&>(driver.find<QWidget>("value_histogram"));
    QCOMPARE(histogram.histogram().counts, std::vector<std::int64_t>{2});
  }

  void follows_an_element_back() {
    Driver driver;
    open_values(driver, dense);
    driver.choose_file("load_inputs", write_npy("pair.npy", {2}, {2, -7}));
    driver.click_row("elements", 0, 0);
    CHECK_CONTAINS(driver.label("trace_heading"), "Element [0,0] is 4, which stands for 16; in float it is 13.");
    QCOMPARE(
        driver.rows("trace_steps"),
        QStringList({"Sum | 2 products | 6", "Bias | adds 7 | 13",
                     "Multiplier | × 1073741824, for a real 0.25 | 13958643712", "Shift | right by 32 bits | 3.2500",
                     "Rounding | adds +0.7500: twice (at bit 31, then the shift) | 4", "Zero point | adds 0 | 4",
                     "Clamp | from -128 to 127: no change | 4"}));

    driver.find<QTabWidget>("values_pictures").setCurrentIndex(1);
    driver.settle();
    auto& map = dynamic_cast<values::HeatMap&>(driver.find<QWidget>("heat_map"));
    QTest::mouseClick(&map, Qt::LeftButton, {}, map.cell(0, 1).center().toPoint());
    QCOMPARE(driver.rows("trace_terms"), QStringList({"[0,0] | 2 | 0 | 0", "[0,1] | -7 | 3 | -21"}));
    driver.click_row("trace_terms", 1);
    QTest::keyClick(&driver.find<QWidget>("trace_terms"), Qt::Key_Return);
    driver.settle();
    CHECK_CONTAINS(driver.label("trace_heading"), "Element [0,1] is -7");
    CHECK_CONTAINS(driver.label("trace_heading"), "no operation computes it");
  }

  void folds_a_long_vector() {
    Driver driver;
    open_values(driver, "%x = input : i8[1,12] scale 1\n%y = tfl.relu %x\noutput %y");
    driver.choose_file("load_inputs", write_npy("twelve.npy", {12}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
    QCOMPARE(driver.rows("elements").size(), 2);
    driver.click_row("elements", 1, 1);
    CHECK_CONTAINS(driver.label("trace_heading"), "Element [0,11] is 11");
    driver.click_row("elements", 1, 5);
    CHECK_CONTAINS(driver.label("trace_heading"), "Click an element");
  }

  void carries_state_through_frames() {
    Driver driver;
    open_values(driver, running_sum);
    driver.choose_file("load_inputs", write_npy("frames.npy", {3, 1, 2}, {1, 2, 10, 20, 30, 40}));
    CHECK_CONTAINS(driver.label("values_summary"), "frames.npy (3 frames), frame 0 with a fresh state");
    driver.type("values_frame", "2");
    QCOMPARE(driver.rows("elements"), QStringList("41 | 62"));
    CHECK_CONTAINS(driver.label("values_summary"), "Off float by up to 0.00 steps");
    driver.choose("tensor_choice", "State before");
    QCOMPARE(driver.rows("elements"), QStringList("11 | 22"));
    driver.type("values_frame", "1");
    driver.press("values_reset");
    QCOMPARE(driver.rows("elements"), QStringList("0 | 0"));
    driver.type("values_frame", "2");
    QCOMPARE(driver.rows("elements"), QStringList("10 | 20"));
    CHECK_CONTAINS(driver.label("values_summary"), "frame 2 with state since frame 1");
  }

  void shows_the_layers_of_a_compiled_file() {
    Driver driver;
    driver.trigger("open_example");
    driver.show_tab("Values");
    const QStringList expected = driver.rows("elements");
    QVERIFY(!expected.empty());
    driver.drop(compiled_example());
    driver.show_tab("Values");
    QCOMPARE(driver.rows("elements"), expected);
    driver.choose("tensor_choice", "Tensor");
    driver.click_row("elements", 0, 0);
    const QString stored = driver.rows("elements").front().section(" | ", 0, 0);
    QCOMPARE(driver.rows("trace_steps").value(driver.rows("trace_steps").size() - 1).section(" | ", -1), stored);
  }
};

static const bool is_known = add_suite<ValuesTest>();

}  // namespace npuscope::window

#include "values_test.moc"
