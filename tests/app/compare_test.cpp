#include "fixture.h"
#include "simulate/simulator.h"

namespace npuscope::window {

class CompareTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void explains_a_board_that_disagrees_and_exposes_a_tensor() {
    Driver driver;
    driver.drop(example());
    const Step& source = driver.workspace().compilation()->stages().front().step;
    const Array input = *random_inputs(source.module.main(), 5).front();
    Array as_unsigned = input;
    std::ranges::for_each(as_unsigned.bytes, [](std::uint8_t& byte) { byte ^= 0x80; });
    const auto file = [](const char* name, const Bytes& bytes) {
      return write(name, QByteArrayView(bytes.data(), std::ssize(bytes)).toByteArray());
    };
    const QString dump = file("dump.bin", simulate(source, {share(as_unsigned)}).outputs.front()->bytes);

    driver.choose_file("load_inputs", file("input.bin", input.bytes));
    driver.click_node("after", "tfl.tanh");
    driver.show_tab("Compare");
    driver.press("compare_dump");
    driver.choose_file(dump);
    CHECK_CONTAINS(driver.label("verdict"), "uint8 values were given");
    QVERIFY(driver.rows("differences").front().endsWith("the cause"));

    driver.trigger("expose");
    QCOMPARE(driver.workspace().compilation()->stages().back().step.program->module.main().outputs.back()->name,
             "head/tanh");
  }

  void names_the_layer_that_a_patch_changed() {
    Driver driver;
    driver.drop(example());
    driver.show_tab("Compare");
    CHECK_CONTAINS(driver.label("compared_with"), "Nothing is chosen");
    driver.press("compare_file");
    driver.choose_file(patched_example());
    CHECK_CONTAINS(driver.label("verdict"), "'block/pointwise'");
    driver.click_row("differences", 0);
    CHECK_CONTAINS(driver.label("inspected"), "#3 tfl.conv_2d");
  }

  void shows_what_another_target_costs() {
    Driver driver;
    driver.drop(example());
    driver.show_tab("Compare");
    driver.press("compare_pinned");
    QVERIFY(driver.rows("cost_changes").front().endsWith("| 0"));
    driver.choose("accelerator", "ethos-u55-32");
    CHECK_CONTAINS(driver.label("verdict"), "No difference");
    CHECK_CONTAINS(driver.rows("cost_changes").at(1), "| +");
  }

  void gives_a_compiled_file_the_names_of_its_source() {
    Driver driver;
    driver.drop(compiled_example());
    driver.show_tab("Compare");
    driver.press("compare_file");
    driver.choose_file(example());
    CHECK_CONTAINS(driver.label("verdict"), "No difference");
    QCOMPARE(driver.rows("cost_changes").filter("#1 tfl.conv_2d").size(), 1);
    QCOMPARE(driver.workspace().compilation()->graph(0).operations.back()->note, "#13 tfl.softmax");
  }
};

static const bool is_known = add_suite<CompareTest>();

}  // namespace npuscope::window

#include "compare_test.moc"
