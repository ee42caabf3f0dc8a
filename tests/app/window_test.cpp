#include <QAction>
#include <QDir>
#include <QPlainTextEdit>
#include <QTemporaryDir>
#include <QToolButton>
#include <QTreeWidget>

#include "fixture.h"

namespace npuscope::window {
namespace {

void check_export(Driver& driver, const QStringList& arguments) {
  const QTemporaryDir outputs;
  driver.choose_file("export", outputs.filePath("window.tflite"));
  QCOMPARE(driver.take_dialogs().filter("Exported").size(), 1);
  QCOMPARE(run_program("npuscope-cli", QStringList{"compile", "-o", outputs.filePath("cli.tflite")} + arguments).status,
           0);
  QVERIFY(!read(outputs.filePath("cli.tflite")).isEmpty());
  QCOMPARE(read(outputs.filePath("window.tflite")), read(outputs.filePath("cli.tflite")));
}

}  // namespace

class WindowTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void compiles_for_the_chosen_target() {
    Driver driver;
    driver.choose_file("open", example());
    CHECK_CONTAINS(driver.find<QPlainTextEdit>("warnings").toPlainText(), "no --accelerator-config");
    driver.click_pass("fold-pad");
    const QString figures = driver.label("figures");
    driver.choose("accelerator", "ethos-u65-512");
    driver.choose("memory_mode", "Sram_Only");
    QVERIFY(driver.label("figures") != figures);
    CHECK_CONTAINS(driver.label("pass_summary"), "fold-pad: ");
    QCOMPARE(driver.find<QPlainTextEdit>("warnings").toPlainText(), "");
    check_export(driver, {example(), "--accelerator-config", "ethos-u65-512", "--memory-mode", "Sram_Only"});
  }

  void legalises_to_tosa_and_opens_the_result() {
    Driver driver;
    driver.trigger("open_example");
    driver.choose("accelerator", "TOSA");
    driver.trigger("run_to_end");
    CHECK_CONTAINS(driver.label("pass_summary"), "check-tosa: ");
    for (const char* tab : {"Timeline", "Memory", "Report"}) {
      driver.show_tab(tab);
      CHECK_CONTAINS(driver.view_message(), "Choose an accelerator");
    }
    driver.choose_file("export", scratch("example.tosa"));
    driver.take_dialogs();

    Driver other;
    other.drop(scratch("example.tosa"));
    QVERIFY(other.nodes("after", Change::none).contains("tosa.conv2d"));
    other.show_tab("Softmax");
    CHECK_CONTAINS(other.rows("stages").join('\n'), "reciprocal");
    for (const char* tab : {"Values", "Tables", "Timeline", "Memory", "Report"}) {
      other.show_tab(tab);
      QCOMPARE(other.view_message(), "");
    }
  }

  void verifies() {
    Driver driver;
    driver.trigger("open_example");
    driver.trigger("verify");
    QCOMPARE(driver.take_dialogs().filter("bit for bit").size(), 1);
    CHECK_CONTAINS(driver.label("figures"), "verified bit-exact");
    driver.choose("accelerator", "ethos-u55-32");
    CHECK_CONTAINS(driver.label("figures"), "verified bit-exact");
  }

  void says_why_an_operator_is_on_the_cpu() {
    Driver driver({.ignore_ops = {"SOFTMAX"}});
    driver.trigger("open_example");
    driver.click_pass("place");
    QCOMPARE(driver.rows("pass_log").filter("--ignore-ops names it").size(), 1);
    driver.click_node("after", "tfl.softmax · CPU");
    CHECK_CONTAINS(driver.label("remark"), "On the CPU: --ignore-ops names it");
    driver.show_tab("Softmax");
    CHECK_CONTAINS(driver.label("softmax_summary"), "no softmax that runs on the NPU");
  }

  void opens_a_compiled_file() {
    Driver driver;
    driver.drop(compiled_example());
    QCOMPARE(driver.rows("passes").size(), 1);
    QCOMPARE(driver.find<QComboBox>("accelerator").currentText(), "ethos-u55-64");
    QVERIFY(!driver.find<QAction>("export").isEnabled());
    driver.show_tab("Tables");
    CHECK_CONTAINS(driver.label("table_remark"), "compiled file");
    driver.show_tab("Timeline");
    driver.click_row("commands", 0);
    QVERIFY(driver.rows("properties").contains("Registers | "));
  }

  void draws_a_model_that_does_not_compile() {
    Driver driver;
    // The input is an output too, so the result cannot take its place, and the arena passes its limit.
    driver.drop(write("huge.txt",
                      "%x = input : i8[1,4000,4000,16] scale 0.1\n%y = tfl.tanh %x : i8[1,4000,4000,16] scale "
                      "0.0078125\noutput %y, %x\n"));
    QCOMPARE(driver.nodes("after", Change::none), QStringList({"input", "tfl.tanh", "output", "output"}));
    QVERIFY(driver.find<QLabel>("failure").isVisible());
    QCOMPARE(driver.rows("passes").filter("| failed").size(), 1);
    QVERIFY(!driver.find<QAction>("export").isEnabled());
    driver.show_tab("Timeline");
    CHECK_CONTAINS(driver.view_message(), "The compilation stopped");
  }

  void keeps_the_model_after_a_bad_file_data() {
    QTest::addColumn<QString>("path");
    QTest::newRow("empty") << write("empty.tflite", {});
    QTest::newRow("truncated") << write("truncated.tflite", read(example()).first(3000));
    QTest::newRow("not a model") << write("<b>notes.tflite", "Dear reader,");
    QTest::newRow("missing") << scratch("missing.tflite");
  }

  void keeps_the_model_after_a_bad_file() {
    QFETCH(const QString, path);
    Driver driver;
    driver.trigger("open_example");
    driver.click_pass("fold-pad");
    driver.drop(path);
    const QStringList dialogs = driver.take_dialogs();
    QCOMPARE(dialogs.size(), 1);
    CHECK_CONTAINS(dialogs.front(), path);
    QCOMPARE(driver.title(), "example – npuscope");
    QCOMPARE(driver.nodes("before", Change::removed), QStringList("view.pad"));
  }

  void shows_a_name_as_its_characters() {
    const QString name = "<b>\"x\"\\n%1";  // NOLINT(modernize-raw-string-literal): moc cannot read raw strings
    Driver driver;
    // NOLINTBEGIN(modernize-raw-string-literal): moc cannot read raw strings
    driver.drop(write("names.txt",
                      "%x = input : i8[1,4] scale 0.1\n"
                      "%y = tfl.tanh %x : i8[1,4] scale 0.0078125 name \"<b>\\\"x\\\"\\\\n%1\""
                      "\noutput %y\n"));
    // NOLINTEND(modernize-raw-string-literal)
    QCOMPARE(driver.find<Canvas>("after").drawing().nodes.at(1).caption, name);
    QVERIFY(driver.find<QLabel>("layout_notice").isHidden());
    driver.click_node("after", "tfl.tanh");
    const QTreeWidgetItem* item =
        driver.find<QTreeWidget>("properties").findItems(name, Qt::MatchRecursive, 1).value(0);
    QVERIFY(item != nullptr);
    CHECK_CONTAINS(item->toolTip(1), name.toHtmlEscaped());
    driver.show_tab("Timeline");
    driver.click_row("commands", 0);
    CHECK_CONTAINS(driver.label("remark"), name);
    QCOMPARE(driver.find<QLabel>("remark").textFormat(), Qt::PlainText);
  }

  void takes_a_screenshot_or_refuses() {
    const QString png = scratch("shot.png");
    const Finished refused = run_program("npuscope", {example(), "--step", "no-such-pass", "--screenshot", png});
    QCOMPARE(refused.status, 2);
    CHECK_CONTAINS(refused.errors, "no-such-pass");
    QCOMPARE(run_program("npuscope", {write("nothing.tflite", {}), "--screenshot", png}).status, 2);
    QVERIFY(!QFile::exists(png));
    QCOMPARE(run_program("npuscope", {example(), "--step", "fold-pad", "--select", "stem", "--view", "timeline",
                                      "--size", "1400x800", "--screenshot", png})
                 .status,
             0);
    QCOMPARE(QImage(png).size(), QSize(1400, 800));
  }

  void does_the_whole_job_data() {
    QTest::addColumn<QString>("path");
    QTest::newRow("example") << example();
    if (!qEnvironmentVariableIsEmpty("NPUSCOPE_CORPUS")) {
      const QDir corpus(qEnvironmentVariable("NPUSCOPE_CORPUS"));
      for (const char* name : {"kws_int8", "vww_int8", "resnet8_int8", "ad01_int8", "person_detect",
                               "micro_speech_quantized", "hello_world_int8", "mobilenet_v2_224_int8"}) {
        QTest::newRow(name) << corpus.filePath(QString("models/%1/model.tflite").arg(name));
      }
      for (const QFileInfo& folder :
           QDir(corpus.filePath("operators")).entryInfoList({"softmax_*_int8", "logistic_*_int8", "tanh_*_int8"})) {
        QTest::newRow(qPrintable(folder.fileName())) << folder.filePath() + "/model.tflite";
      }
    }
  }

  void does_the_whole_job() {
    QFETCH(const QString, path);
    Driver driver;
    driver.choose_file("open", path);
    const QStringList imported = driver.nodes("after", Change::none);
    driver.click_node("after", imported.at(imported.size() - 2));
    CHECK_CONTAINS(driver.label("inspected"), imported.at(imported.size() - 2));
    while (driver.find<QAction>("forward").isEnabled()) {
      driver.trigger("forward");
      QCOMPARE(driver.find<Canvas>("after").drawing().layout_failure, "");
    }
    driver.press("fold");
    QCOMPARE(driver.nodes("after", Change::none).filter("tfl."), QStringList());

    driver.show_tab("Tables");
    const bool has_table = !imported.filter(QRegularExpression("softmax|logistic|tanh")).empty();
    QCOMPARE(driver.rows("table_list").empty(), !has_table);
    QCOMPARE(driver.find<Plot>("curve").curves().size(), has_table ? 3U : 2U);
    driver.show_tab("Softmax");
    QCOMPARE(driver.find<QComboBox>("softmax_choice").count() > 1, imported.contains("tfl.softmax"));
    if (imported.contains("tfl.softmax")) {
      driver.click_row("stages", static_cast<int>(driver.rows("stages").size()) - 1);
      CHECK_CONTAINS(driver.label("formula"), "y = ");
    }
    driver.show_tab("Timeline");
    driver.click_row("commands", 0);
    QVERIFY(driver.rows("properties").contains("Registers | "));
    check_export(driver, {path});
  }
};

static const bool is_known = add_suite<WindowTest>();

}  // namespace npuscope::window

#include "window_test.moc"
