#include <QSpinBox>

#include "fixture.h"

namespace npuscope::window {

class SoftmaxTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void follows_a_softmax_row_to_the_models_output() {
    Driver driver;
    driver.trigger("open_example");
    driver.show_tab("Values");
    const QStringList outputs = driver.rows("elements");
    QCOMPARE(outputs.size(), 4);
    QVERIFY(outputs[0] != outputs[1]);

    driver.show_tab("Softmax");
    QCOMPARE(driver.rows("stages").size(), 31);
    driver.click_row("stages", 30);
    CHECK_CONTAINS(driver.label("formula"), "y = ");
    QVERIFY(driver.rows("numbers").contains(outputs[0]));
    QTest::keyClick(&driver.find<QSpinBox>("row"), Qt::Key_Up);
    driver.settle();
    QVERIFY(driver.rows("numbers").contains(outputs[1]));
    driver.click_row("stages", 4);
    CHECK_CONTAINS(driver.label("inspected"), "npu.clz");
  }
};

static const bool is_known = add_suite<SoftmaxTest>();

}  // namespace npuscope::window

#include "softmax_test.moc"
