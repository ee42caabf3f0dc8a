#include <QSpinBox>
#include <cmath>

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

    const QString exponentials = driver.rows("stages").at(1);
    driver.choose("softmax_choice", "Type a row");
    CHECK_CONTAINS(driver.label("softmax_summary"), "what you typed");
    QCOMPARE(driver.rows("stages").at(1), exponentials);
    driver.click_row("stages", 30);
    QVERIFY(driver.rows("numbers").contains(outputs[1]));
  }

  void follows_a_typed_row_without_a_model() {
    Driver driver;
    driver.show_tab("Softmax");
    driver.type("typed_row", "2 2 2 -9");
    driver.click_row("stages", 30);
    QVERIFY(driver.rows("numbers").contains("-43 | -43 | -43 | -128"));

    driver.click_row("stages", static_cast<int>(driver.rows("stages").indexOf(QRegularExpression("r1 = .*"))));
    const std::vector<Plot::Curve>& curves = driver.find<Plot>("row_plot").curves();
    QCOMPARE(curves.at(0).y.size(), 2U);
    // At d = 3/4, the first guess is off by 1/17.
    QVERIFY(std::abs(curves.at(1).y.at(2) - 4 * std::log2(17)) < 0.01);
    CHECK_CONTAINS(driver.label("stage_error"), "i32 Q2.29. So far it is within 0.00461 of 1 / d");

    driver.choose("softmax_type", "int16");
    QCOMPARE(driver.rows("stages").size(), 14);
    driver.type("typed_row", "1, two");
    CHECK_CONTAINS(driver.label("softmax_summary"), "'two', is not a number");
    driver.type("typed_row", "1 99");
    CHECK_CONTAINS(driver.label("softmax_summary"), "1 value did not fit");
  }
};

static const bool is_known = add_suite<SoftmaxTest>();

}  // namespace npuscope::window

#include "softmax_test.moc"
