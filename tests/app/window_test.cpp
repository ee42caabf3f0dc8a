#include <QAction>
#include <QPlainTextEdit>
#include <QProcess>
#include <QScopeGuard>
#include <QSpinBox>
#include <QTemporaryDir>
#include <QTest>
#include <QToolButton>
#include <QTreeWidget>

#include "driver.h"

#define CHECK_CONTAINS(text, part) QVERIFY2(QString(text).contains(part), qPrintable(text))

namespace npuscope::window {
namespace {

QByteArray read(const QString& path) {
  QFile file(path);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

struct Finished {
  int status = 0;
  QString errors;
};

Finished run_program(const QString& name, const QStringList& arguments) {
  QProcess process;
  process.start(QCoreApplication::applicationDirPath() + "/" + name, arguments);
  const bool has_exited = process.waitForFinished(-1) && process.exitStatus() == QProcess::NormalExit;
  return {has_exited ? process.exitCode() : -1, process.readAllStandardError()};
}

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

}  // namespace

class WindowTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void initTestCase() {
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    // Keeps the file dialogs' history out of the user's settings.
    qputenv("XDG_CONFIG_HOME", folder_.path().toLocal8Bit());
    QVERIFY2(!QFontInfo(QFont()).family().isEmpty(), "no font is installed");
    const Workspace links_resources;
    example_ = write("example.tflite", read(":/example.tflite"));
  }

  void steps_forward_and_back() {
    Driver driver;
    CHECK_CONTAINS(driver.view_message(), "No model is open");
    driver.trigger("open_example");
    QCOMPARE(driver.nodes("after", Change::none).size(), 16);
    QVERIFY(driver.find<QLabel>("layout_notice").isHidden());
    CHECK_CONTAINS(driver.label("figures"), "14 of 14 operators on the NPU");
    QVERIFY(driver.rows("passes").contains("fold-pad | −1 ~1 exact"));
    QVERIFY(!driver.find<QAction>("back").isEnabled());

    driver.trigger("forward");
    CHECK_CONTAINS(driver.label("pass_summary"), driver.rows("passes").at(1).section(' ', 0, 0) + ": ");
    driver.trigger("next_change");
    QCOMPARE(driver.find<QTreeWidget>("passes").currentItem()->text(0), "tabulate");
    QCOMPARE(driver.nodes("before", Change::removed), QStringList({"tfl.logistic", "tfl.tanh"}));
    QCOMPARE(driver.nodes("after", Change::added).filter("+ table").size(), 2);
    QCOMPARE(driver.rows("pass_log").filter("exact").size(), 2);

    driver.trigger("run_to_end");
    CHECK_CONTAINS(driver.label("pass_summary"), "emit: ");
    QVERIFY(!driver.find<QAction>("forward").isEnabled());
    driver.trigger("back");
    CHECK_CONTAINS(driver.label("pass_summary"), "allocate: ");
    driver.trigger("first");
    QVERIFY(driver.nodes("after", Change::none).contains("tfl.softmax"));
  }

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

  void compiles_for_the_chosen_target() {
    Driver driver;
    driver.choose_file("open", example_);
    CHECK_CONTAINS(driver.find<QPlainTextEdit>("warnings").toPlainText(), "no --accelerator-config");
    driver.click_pass("fold-pad");
    const QString figures = driver.label("figures");
    driver.choose("accelerator", "ethos-u65-512");
    driver.choose("memory_mode", "Sram_Only");
    QVERIFY(driver.label("figures") != figures);
    CHECK_CONTAINS(driver.label("pass_summary"), "fold-pad: ");
    QCOMPARE(driver.find<QPlainTextEdit>("warnings").toPlainText(), "");
    check_export(driver, {example_, "--accelerator-config", "ethos-u65-512", "--memory-mode", "Sram_Only"});
  }

  void verifies() {
    Driver driver;
    driver.trigger("open_example");
    driver.trigger("verify");
    QCOMPARE(driver.take_dialogs().filter("bit for bit").size(), 1);
    CHECK_CONTAINS(driver.label("figures"), "verified bit-exact");
    driver.choose("accelerator", "ethos-u55-32");
    CHECK_CONTAINS(driver.label("figures"), "not verified");
  }

  void never_exports_over_the_model() {
    Driver driver;
    driver.drop(example_);
    driver.workspace().export_to(example_);
    driver.settle();
    QCOMPARE(driver.take_dialogs().filter("Nothing was exported").size(), 1);
    QCOMPARE(read(example_), read(":/example.tflite"));
  }

  void says_why_an_operator_is_on_the_cpu() {
    Driver driver({.ignore_ops = {"SOFTMAX"}});
    driver.trigger("open_example");
    driver.click_pass("place");
    QCOMPARE(driver.rows("pass_log").filter("--ignore-ops names it").size(), 1);
    driver.click_node("after", "tfl.softmax · CPU");
    CHECK_CONTAINS(driver.label("remark"), "On the CPU: --ignore-ops names it");
    driver.show_tab("Softmax");
    CHECK_CONTAINS(driver.view_message(), "no softmax that runs on the NPU");
  }

  void opens_a_compiled_file() {
    const QString compiled = folder_.filePath("compiled.tflite");
    QCOMPARE(run_program("npuscope-cli", {"compile", example_, "-o", compiled, "--accelerator-config", "ethos-u55-64"})
                 .status,
             0);
    Driver driver;
    driver.drop(compiled);
    QCOMPARE(driver.rows("passes").size(), 1);
    QCOMPARE(driver.find<QComboBox>("accelerator").currentText(), "ethos-u55-64");
    QVERIFY(!driver.find<QAction>("export").isEnabled());
    driver.show_tab("Tables");
    CHECK_CONTAINS(driver.view_message(), "compiled file");
    driver.show_tab("Timeline");
    driver.click_row("commands", 0);
    QVERIFY(driver.rows("properties").contains("Registers | "));
  }

  void draws_a_model_that_does_not_compile() {
    Driver driver;
    driver.drop(write("huge.txt",
                      "%x = input : i8[1,4000,4000,16] scale 0.1\n%y = tfl.tanh %x : i8[1,4000,4000,16] scale "
                      "0.0078125\noutput %y\n"));
    QCOMPARE(driver.nodes("after", Change::none), QStringList({"input", "tfl.tanh", "output"}));
    QVERIFY(driver.find<QLabel>("failure").isVisible());
    QCOMPARE(driver.rows("passes").filter("| failed").size(), 1);
    QVERIFY(!driver.find<QAction>("export").isEnabled());
    driver.show_tab("Timeline");
    CHECK_CONTAINS(driver.view_message(), "The compilation stopped");
  }

  void keeps_the_model_after_a_bad_file_data() {
    QTest::addColumn<QString>("path");
    QTest::newRow("empty") << write("empty.tflite", {});
    QTest::newRow("truncated") << write("truncated.tflite", read(example_).first(3000));
    QTest::newRow("not a model") << write("<b>notes.tflite", "Dear reader,");
    QTest::newRow("missing") << folder_.filePath("missing.tflite");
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

  void takes_a_screenshot_or_refuses() {
    const QString png = folder_.filePath("shot.png");
    const Finished refused = run_program("npuscope", {example_, "--step", "no-such-pass", "--screenshot", png});
    QCOMPARE(refused.status, 2);
    CHECK_CONTAINS(refused.errors, "no-such-pass");
    QCOMPARE(run_program("npuscope", {write("nothing.tflite", {}), "--screenshot", png}).status, 2);
    QVERIFY(!QFile::exists(png));
    QCOMPARE(run_program("npuscope", {example_, "--step", "fold-pad", "--select", "stem", "--view", "timeline",
                                      "--size", "1400x800", "--screenshot", png})
                 .status,
             0);
    QCOMPARE(QImage(png).size(), QSize(1400, 800));
  }

  void does_the_whole_job_data() {
    QTest::addColumn<QString>("path");
    QTest::newRow("example") << example_;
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
    QCOMPARE(driver.nodes("after", Change::none).filter("tfl."), QStringList());

    driver.show_tab("Tables");
    const bool has_table = !imported.filter(QRegularExpression("softmax|logistic|tanh")).empty();
    QCOMPARE(driver.view_message().isEmpty(), has_table);
    QCOMPARE(driver.find<Plot>("curve").curves().size(), has_table ? 2U : 0U);
    driver.show_tab("Softmax");
    QCOMPARE(driver.view_message().isEmpty(), imported.contains("tfl.softmax"));
    if (imported.contains("tfl.softmax")) {
      driver.click_row("stages", static_cast<int>(driver.rows("stages").size()) - 1);
      CHECK_CONTAINS(driver.label("formula"), "y = ");
    }
    driver.show_tab("Timeline");
    driver.click_row("commands", 0);
    QVERIFY(driver.rows("properties").contains("Registers | "));
    check_export(driver, {path});
  }

 private:  // NOLINT(readability-redundant-access-specifiers): ends the slots, which Qt Test would run
  QString write(const QString& name, const QByteArray& content) {
    QFile file(folder_.filePath(name));
    if (!file.open(QIODevice::WriteOnly) || file.write(content) != content.size()) {
      throw std::runtime_error("cannot write " + name.toStdString());
    }
    return file.fileName();
  }

  // An empty script cannot be run.
  QScopeGuard<std::function<void()>> use_layout_script(const QByteArray& script) {
    const QString path = write("layout.sh", script);
    QFile::setPermissions(
        path, QFile::ReadOwner | QFile::WriteOwner | (script.isEmpty() ? QFile::Permissions() : QFile::ExeOwner));
    qputenv("NPUSCOPE_LAYOUT", path.toLocal8Bit());
    return QScopeGuard<std::function<void()>>([] { qunsetenv("NPUSCOPE_LAYOUT"); });
  }

  void check_export(Driver& driver, const QStringList& arguments) {
    const QTemporaryDir outputs;
    driver.choose_file("export", outputs.filePath("window.tflite"));
    QCOMPARE(driver.take_dialogs().filter("Exported").size(), 1);
    QCOMPARE(
        run_program("npuscope-cli", QStringList{"compile", "-o", outputs.filePath("cli.tflite")} + arguments).status,
        0);
    QVERIFY(!read(outputs.filePath("cli.tflite")).isEmpty());
    QCOMPARE(read(outputs.filePath("window.tflite")), read(outputs.filePath("cli.tflite")));
  }

  QTemporaryDir folder_;
  QString example_;
};

}  // namespace npuscope::window

QTEST_MAIN(npuscope::window::WindowTest)
#include "window_test.moc"
