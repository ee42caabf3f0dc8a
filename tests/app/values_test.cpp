
#include "fixture.h"

namespace npuscope::window {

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
  }
};

static const bool is_known = add_suite<ValuesTest>();

}  // namespace npuscope::window

#include "values_test.moc"
