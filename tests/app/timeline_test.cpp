
#include "fixture.h"

namespace npuscope::window {

class TimelineTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void shares_a_command_between_views() {
    Driver driver;
    driver.trigger("open_example");
    driver.show_tab("Timeline");
    const auto depthwise = driver.rows("commands").indexOf(QRegularExpression("DEPTHWISE.*"));
    QVERIFY(depthwise >= 0);
    driver.click_box("lanes", depthwise);
    CHECK_CONTAINS(driver.label("inspected"), "DEPTHWISE");
    QVERIFY(driver.rows("properties").contains("Registers | "));
    QCOMPARE(driver.find<QAbstractItemView>("commands").currentIndex().row(), depthwise);

    driver.show_tab("Graph");
    const auto& graph = driver.find<Canvas>("after");
    QCOMPARE(graph.drawing().nodes.at(graph.selected().value()).title, "tfl.depthwise_conv_2d");
    driver.show_tab("Memory");
    const auto& arena = driver.find<Plot>("arena");
    QCOMPARE(arena.boxes().at(arena.highlighted().at(0)).label, "4.0 KiB 'block/depthwise'");
    driver.show_tab("Report");
    CHECK_CONTAINS(driver.find<QAbstractItemView>("layers").currentIndex().data().toString(), "'block/depthwise'");
  }
};

static const bool is_known = add_suite<TimelineTest>();

}  // namespace npuscope::window

#include "timeline_test.moc"
