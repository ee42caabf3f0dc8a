#include "fixture.h"
#include "window/widgets/box_chart.h"

namespace npuscope::window {

class MemoryTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void shows_the_peak_and_who_wrote_an_address() {
    Driver driver;
    driver.drop(write("pools.txt", R"(
      %x = input : i8[1,8,8,16] scale 1
      %half = tfl.max_pool_2d %x {width = 2, height = 2, stride_x = 2, stride_y = 2}
      %y = tfl.max_pool_2d %half {width = 2, height = 2, stride_x = 2, stride_y = 2}
      output %y)"));
    driver.show_tab("Memory");
    // 1024 bytes of input, and 256 of the first result.
    CHECK_CONTAINS(driver.label("memory_summary"), "3 buffers. The peak is 1.2 KiB, at command 0.");
    const QStringList alive = driver.rows("alive");
    QCOMPARE(alive.size(), 2);
    CHECK_CONTAINS(alive[0], QRegularExpression("\\| input \\| .* \\| 1024 \\| 0$"));
    CHECK_CONTAINS(alive[1], QRegularExpression("^#0 tfl.max_pool_2d.* \\| 256 \\| 0$"));

    const int start = alive[1].section(" | ", 2, 2).toInt(nullptr, 16);
    driver.type("address", QString::number(start + (2 * 4 + 1) * 16 + 5));
    CHECK_CONTAINS(driver.label("last_writer"), "written by command 0 (MAX_POOL");
    CHECK_CONTAINS(driver.label("last_writer"), "row 2, column 1, channel 5");
    driver.type("address", "0x100000");
    CHECK_CONTAINS(driver.label("last_writer"), "outside the arena");

    driver.click_box("arena", 2);
    CHECK_CONTAINS(driver.label("last_writer"), "written by command 1");
    CHECK_CONTAINS(driver.label("memory_use"), "320 B alive");
    driver.press("go_to_peak");
    CHECK_CONTAINS(driver.label("memory_use"), "(the peak)");
    driver.click_box("arena", 2);
    driver.press("go_to_writer");
    QVERIFY(driver.find<BoxChart>("lanes").isVisible());
    QCOMPARE(driver.find<QAbstractItemView>("commands").currentIndex().row(), 1);
  }

  void draws_a_compiled_file() {
    Driver driver;
    driver.drop(compiled_example());
    driver.show_tab("Memory");
    QCOMPARE(driver.view_message(), "");
    CHECK_CONTAINS(driver.rows("alive").join('\n'), QRegularExpression("layer \\d+ "));
  }
};

static const bool is_known = add_suite<MemoryTest>();

}  // namespace npuscope::window

#include "memory_test.moc"
