
#include "fixture.h"

namespace npuscope::window {

class TablesTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void plots_the_selected_table() {
    Driver driver;
    driver.trigger("open_example");
    driver.click_node("after", "tfl.tanh");
    driver.show_tab("Tables");
    QCOMPARE(driver.find<QComboBox>("table_choice").count(), 3);
    const std::vector<Plot::Curve>& curves = driver.find<Plot>("curve").curves();
    QCOMPARE(curves.at(0).name, "tanh in float");
    QCOMPARE(curves.at(1).y.size(), 256U);
    for (std::size_t i = 0; i < 256; ++i) {
      QVERIFY(std::abs(curves[1].y[i] - std::tanh(curves[1].x[i])) <= 1.0 / 128);
    }
    QCOMPARE(driver.find<Plot>("error").labels(), QStringList({"Input (real value)", "Error (steps)"}));
    driver.choose("table_choice", "sigmoid");
    QVERIFY(driver.rows("properties").contains("table_function | \"sigmoid\""));
  }
};

static const bool is_known = add_suite<TablesTest>();

}  // namespace npuscope::window

#include "tables_test.moc"
