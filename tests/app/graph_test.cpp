#include <QAction>
#include <QScopeGuard>
#include <QToolButton>

#include "fixture.h"

namespace npuscope::window {
namespace {

// Each operation also reads one from far before it, which is what makes Graphviz slow.
QByteArray long_graph_text(int operations) {
  QString text = "%0 = input : i8[1,2,2,4] scale 0.1\n";
  for (int i = 1; i <= operations; ++i) {
    text += QString("%") + QString("%1 = tfl.add ").arg(i) + "%" + QString::number(i - 1) + ", %" +
            QString::number(i % 20 == 0 ? i / 3 : std::max(0, i - 3)) + "\n";
  }
  return (text + "output %" + QString::number(operations) + "\n").toUtf8();
}

bool has_overlaps(const Drawing& drawing) {
  for (std::size_t i = 0; i < drawing.nodes.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (drawing.nodes[i].box.intersects(drawing.nodes[j].box)) {
        return true;
      }
    }
  }
  return false;
}

// An empty script cannot be run.
QScopeGuard<std::function<void()>> use_layout_script(const QByteArray& script) {
  const QString path = write("layout.sh", script);
  QFile::setPermissions(
      path, QFile::ReadOwner | QFile::WriteOwner | (script.isEmpty() ? QFile::Permissions() : QFile::ExeOwner));
  qputenv("NPUSCOPE_LAYOUT", path.toLocal8Bit());
  return QScopeGuard<std::function<void()>>([] { qunsetenv("NPUSCOPE_LAYOUT"); });
}

}  // namespace

class GraphTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void opens_on_what_changed_and_links_both_sides() {
    Driver driver;
    driver.trigger("open_example");
    driver.click_pass("lower-softmax");
    const auto& before = driver.find<Canvas>("before");
    const std::size_t softmax = before.drawing().nodes.size() - 2;
    QCOMPARE(before.change_of(softmax), Change::removed);
    QVERIFY(before.is_in_view(softmax));
    QCOMPARE(before.zoom(), 1.0);

    driver.click_node("after", "npu.clz");
    QCOMPARE(before.selected(), softmax);
    CHECK_CONTAINS(driver.label("remark"), "leading zeros");
    QVERIFY(driver.rows("properties").contains("Came from | in lower-softmax"));
    driver.click_property("tfl.softmax");
    QCOMPARE(driver.label("inspected"), "#13 tfl.softmax");
    QVERIFY(driver.rows("properties").contains("Became | in lower-softmax"));
    QVERIFY(driver.rows("properties").contains("zero point | -128"));
  }

  void shows_multipliers_as_integers_and_reals() {
    Driver driver;
    driver.trigger("open_example");
    driver.click_node("after", "tfl.mul");
    driver.trigger("run_to_end");
    CHECK_CONTAINS(driver.label("inspected"), "npu.mul");
    // The scales are 0.045 and 1/256 in, and 0.03 out.
    const QString multiplier = driver.rows("properties").filter("Multiplier").value(0);
    CHECK_CONTAINS(multiplier, QRegularExpression("[0-9]{10} >> 38 = 0.0058593"));
  }

  void survives_the_layout_program_data() {
    QTest::addColumn<QByteArray>("script");
    QTest::newRow("crashes") << QByteArray("#!/bin/sh\nkill -KILL $$\n");
    QTest::newRow("says nonsense") << QByteArray("#!/bin/sh\necho nonsense\n");
    QTest::newRow("is missing") << QByteArray();
  }

  void survives_the_layout_program() {
    QFETCH(const QByteArray, script);
    const auto restore = use_layout_script(script);
    Driver driver;
    driver.trigger("open_example");
    QVERIFY(driver.find<QLabel>("layout_notice").isVisible());
    QVERIFY(!has_overlaps(driver.find<Canvas>("after").drawing()));
    driver.click_node("after", "tfl.add");
    CHECK_CONTAINS(driver.label("inspected"), "tfl.add");
  }

  void cancels_a_layout_that_hangs() {
    Driver driver;
    driver.trigger("open_example");
    {
      const auto restore = use_layout_script("#!/bin/sh\nexec sleep 100\n");
      driver.find<QAction>("run_to_end").trigger();
      QVERIFY(driver.find<QToolButton>("cancel").isVisible());
      QTest::mouseClick(&driver.find<QToolButton>("cancel"), Qt::LeftButton);
      CHECK_CONTAINS(driver.view_message(), "Cancelled");
    }
    driver.click_pass("fold-pad");
    QCOMPARE(driver.nodes("after", Change::changed), QStringList("npu.conv"));
  }

  void lays_out_a_long_graph() {
    Driver driver;
    driver.drop(write("long.txt", long_graph_text(900)));
    const Drawing& drawing = driver.find<Canvas>("after").drawing();
    QCOMPARE(drawing.layout_failure, "");
    QCOMPARE(drawing.nodes.size(), 902U);
    QVERIFY(!has_overlaps(drawing));
    for (const Drawing::Edge& edge : drawing.edges) {
      QVERIFY(drawing.nodes[edge.from].box.bottom() < drawing.nodes[edge.to].box.top());
      QVERIFY(drawing.nodes[edge.to].box.adjusted(-2, -2, 2, 2).contains(edge.path.currentPosition()));
    }
  }
};

static const bool is_known = add_suite<GraphTest>();

}  // namespace npuscope::window

#include "graph_test.moc"
