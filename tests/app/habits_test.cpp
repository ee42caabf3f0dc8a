#include <QAction>
#include <QDialog>
#include <QDir>
#include <QDockWidget>
#include <QMenu>
#include <QTextBrowser>

#include "fixture.h"
#include "window/widgets/theme.h"

namespace npuscope::window {
namespace {

QByteArray one_operator(const QByteArray& name) {
  return "%x = input : i8[1,4] scale 0.1\n%y = tfl." + name + " %x : i8[1,4] scale 0.0078125\noutput %y\n";
}

}  // namespace

class HabitsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void reopens_where_the_user_left_off_after_the_folder_has_moved() {
    QVERIFY(QDir().mkpath(scratch("project")));
    {
      Driver driver;
      driver.drop(write("project/model.tflite", read(example())));
      driver.workspace().set_budget({.sram = 4096});
      driver.choose("accelerator", "ethos-u55-32");
      driver.choose_file("load_inputs", write("project/sevens.bin", QByteArray(3072, 7)));
      driver.trigger("next_rewrite");
      driver.click_node("after", "tfl.softmax");
      driver.show_tab("Memory");
      driver.choose_file("save_workspace", scratch("project/work.npuscope"));
    }
    QVERIFY(QDir().rename(scratch("project"), scratch("moved")));
    Driver driver;
    driver.drop(scratch("moved/work.npuscope"));
    QCOMPARE(driver.take_dialogs(), QStringList());
    QCOMPARE(driver.find<QComboBox>("accelerator").currentText(), "ethos-u55-32");
    CHECK_CONTAINS(driver.label("pass_summary"), "tabulate, rewrite 1 of 2");
    CHECK_CONTAINS(driver.label("inspected"), "tfl.softmax");
    CHECK_CONTAINS(driver.workspace().inputs().description, "sevens.bin");
    QCOMPARE(driver.workspace().budget().sram, 4096);
    QCOMPARE(driver.view(), "memory");
    CHECK_CONTAINS(driver.find<QMenu>("recent").actions().front()->text(), "moved/work.npuscope");
  }

  // Files of this version must open in every later release.
  void opens_a_workspace_of_version_1() {
    const QByteArray text =
        QByteArray(
            "{'format': 'npuscope-workspace', 'version': 1, 'model': ':/example.tflite', 'pass': 'fold-pad', "
            "'view': 'report', 'seed': '9', 'target': {'accelerator': 'ethos-u65-256', 'ignore_ops': ['SOFTMAX']}}")
            .replace('\'', '"');
    Driver driver;
    driver.drop(write("first.npuscope", text));
    CHECK_CONTAINS(driver.label("figures"), "13 of 14 operators");
    CHECK_CONTAINS(driver.label("pass_summary"), "fold-pad: ");
    QCOMPARE(driver.workspace().inputs().seed, 9U);
    for (const auto& [from, to, message] :
         {std::tuple("n\": 1", "n\": 2", "format version is 2"), std::tuple("\"9\"", "[]", "'seed' is not text"),
          std::tuple("}}", "", "byte ")}) {
      driver.drop(write("bad.npuscope", QByteArray(text).replace(from, to)));
      QCOMPARE(driver.take_dialogs().filter("bad.npuscope").filter(message).size(), 1);
    }
    CHECK_CONTAINS(driver.label("pass_summary"), "fold-pad: ");
  }

  void reloads_a_file_that_changes() {
    Driver driver;
    const QString path = write("watched.txt", one_operator("tanh"));
    driver.drop(path);
    QVERIFY(QFile::remove(path));
    write("watched.txt", one_operator("relu"));
    QTRY_VERIFY_WITH_TIMEOUT(driver.nodes("after", Change::none).contains("tfl.relu"), 60'000);
  }

  void keeps_both_a_reload_and_a_change_of_target_data() {
    QTest::addColumn<QString>("order");
    // A reload, a target, a budget.
    for (const char* order : {"rt", "tr", "rtt", "rtb", "tbr"}) {
      QTest::newRow(order) << order;
    }
  }

  void keeps_both_a_reload_and_a_change_of_target() {
    QFETCH(const QString, order);
    // A Workspace alone watches no file, so only reload() can bring the change in.
    Workspace workspace;
    const auto is_idle = [&] { return !workspace.background().is_busy(); };
    workspace.open(write("changing.txt", one_operator("tanh")));
    QVERIFY(QTest::qWaitFor(is_idle, 60'000));
    write("changing.txt", one_operator("relu"));
    for (const QChar action : order) {
      if (action == 'r') {
        workspace.reload();
      } else if (action == 't') {
        workspace.compile_for({.accelerator = "ethos-u55-32"});
      } else {
        workspace.set_budget({.sram = 4096});
      }
    }
    QVERIFY(QTest::qWaitFor(is_idle, 60'000));
    QCOMPARE(workspace.compilation()->graph(0).operations.front()->op.title(), "tfl.relu");
    QCOMPARE(workspace.options().accelerator, "ethos-u55-32");
    QCOMPARE(workspace.options().max_sram.has_value(), order.contains('b'));
  }

  void leaves_the_model_alone_when_a_workspace_is_cancelled() {
    Driver driver;
    driver.drop(example());
    driver.click_pass("fold-pad");
    driver.show_tab("Report");
    driver.choose_file("save_workspace", scratch("cancelled.npuscope"));
    driver.trigger("first");
    driver.show_tab("Graph");

    driver.window().files().open(scratch("cancelled.npuscope"));
    driver.press("cancel");
    QCOMPARE(driver.take_dialogs(), QStringList());
    QCOMPARE(driver.workspace().step(), 0U);
    QCOMPARE(driver.view(), "graph");

    driver.drop(scratch("cancelled.npuscope"));
    CHECK_CONTAINS(driver.label("pass_summary"), "fold-pad: ");
    QCOMPARE(driver.view(), "report");
  }

  void opens_each_example_from_the_start_page() {
    Driver driver;
    for (const auto& [link, title] : {std::pair("file:0", "example"), std::pair("file:1", "sixteen_bits"),
                                      std::pair("file:2", "compiled_example")}) {
      driver.show_tab("Start");
      Q_EMIT driver.find<QTextBrowser>("welcome").anchorClicked(QUrl(link));
      driver.settle();
      QCOMPARE(driver.title(), QString(title) + " – npuscope");
      QCOMPARE(driver.view(), "graph");
      CHECK_CONTAINS(driver.label("figures"), "ms estimated");
    }
  }

  void remembers_the_theme_and_the_docks() {
    {
      Driver driver;
      driver.trigger("dark_theme");
      driver.find<QDockWidget>("inspector_dock").close();
      driver.window().save_habits();
      driver.trigger("light_theme");
    }
    Driver driver;
    driver.window().restore_habits();
    driver.settle();
    QVERIFY(driver.find<QDockWidget>("inspector_dock").isHidden());
    QVERIFY(driver.window().grab().toImage().pixelColor(driver.window().width() - 30, 5).lightness() < 100);
    use_theme(Theme::light);
  }

  void takes_further_options_from_a_dialog() {
    Driver driver;
    driver.drop(":/sixteen_bits.txt");
    CHECK_CONTAINS(driver.label("figures"), "4 of 6 operators");
    driver.trigger("options");
    driver.press("strip_float_io");
    driver.type("ignore_ops", "TANH");
    CHECK_CONTAINS(driver.label("figures"), "3 of 4 operators");
  }

  void stays_usable_when_work_is_cancelled_or_another_file_is_opened() {
    Driver driver;
    driver.trigger("open_example");
    driver.workspace().compile_for({.accelerator = "ethos-u55-32"});
    driver.press("cancel");
    QCOMPARE(driver.find<QComboBox>("accelerator").currentText(), "ethos-u55-256");
    driver.workspace().verify();
    driver.workspace().compile_for({.accelerator = "ethos-u55-32"});
    driver.drop(write("small.txt", one_operator("tanh")));
    driver.take_dialogs();
    QCOMPARE(driver.nodes("after", Change::none), QStringList({"input", "tfl.tanh", "output"}));
    CHECK_CONTAINS(driver.label("figures"), "1 of 1 operators on the NPU");
  }
};

static const bool is_known = add_suite<HabitsTest>();

}  // namespace npuscope::window

#include "habits_test.moc"
