// What the window writes, and what it makes of odd names, paths and locales.
#include <QDir>
#include <QDoubleSpinBox>
#include <QHelpEvent>
#include <QProcess>
#include <QScopeGuard>
#include <QTextBrowser>
#include <QToolTip>
#include <QXmlStreamReader>
#include <array>
#include <clocale>
#include <span>

#include "fixture.h"
#include "window/widgets/box_chart.h"

namespace npuscope::window {
namespace {

struct Saver {
  const char* tab;  // null for a menu's action
  const char* control;
  const char* suffix;
};

constexpr auto savers = std::to_array<Saver>({{nullptr, "export", "tflite"},
                                              {nullptr, "save_workspace", "npuscope"},
                                              {"Graph", "save_graph", "svg"},
                                              {"Graph", "save_graph", "png"},
                                              {"Tables", "export_table", "csv"},
                                              {"Report", "export_report", "html"}});

// Returns what the window says of it.
QString save(Driver& driver, const Saver& saver, const QString& path) {
  if (saver.tab == nullptr) {
    driver.trigger(saver.control);
  } else {
    driver.show_tab(saver.tab);
    driver.press(saver.control);
  }
  driver.choose_file(path);
  return driver.take_dialogs().join('\n');
}

QString tanh_model(const QString& name, const QByteArray& tensor = "y") {
  return write(name, "%x = input : i8[1,4] scale 0.1\n%y = tfl.tanh %x : i8[1,4] scale 0.0078125 name \"" + tensor +
                         "\"\noutput %y\n");
}

QString half_speed_config(const QString& name) {
  return write(name, "[System_Config.Half]\ninherit=System_Config.Ethos_U55_Deep_Embedded\nSram_clock_scale=0.5\n");
}

QString shown_text(const QString& text, Qt::TextFormat format = Qt::AutoText) {
  const bool is_rich = format == Qt::RichText || (format == Qt::AutoText && Qt::mightBeRichText(text));
  QTextDocument document;
  is_rich ? document.setHtml(text) : document.setPlainText(text);
  return document.toPlainText();
}

// As the user would read them: every label, and the tooltips of every widget and every cell.
QStringList readable_texts(const QWidget& window) {
  QStringList texts;
  for (const QWidget* widget : window.findChildren<QWidget*>()) {
    texts << shown_text(widget->toolTip());
    if (const auto* label = qobject_cast<const QLabel*>(widget)) {
      texts << shown_text(label->text(), label->textFormat());
    } else if (const auto* page = qobject_cast<const QTextBrowser*>(widget)) {
      texts << page->toPlainText();
    } else if (const auto* view = qobject_cast<const QAbstractItemView*>(widget)) {
      const QAbstractItemModel& model = *view->model();
      for (int column = 0; column < 2 && model.hasIndex(0, column); ++column) {
        for (const QModelIndex& cell :
             model.match(model.index(0, column), Qt::ToolTipRole, "", -1, Qt::MatchContains | Qt::MatchRecursive)) {
          texts << shown_text(cell.data(Qt::ToolTipRole).toString());
        }
      }
    }
  }
  return texts;
}

QString tooltip_at(QWidget& widget, const QRectF& pixels) {
  const QPoint place = pixels.center().toPoint();
  QHelpEvent hover(QEvent::ToolTip, place, widget.mapToGlobal(place));
  QCoreApplication::sendEvent(&widget, &hover);
  return shown_text(QToolTip::text());
}

// For this process and those that it starts. False if the system cannot make that locale.
bool use_german() {
  const QString folder = new_folder("locales");
  if (QProcess::execute("localedef", {"-i", "de_DE", "-f", "UTF-8", folder + "/de_DE.UTF-8"}) != 0) {
    return false;
  }
  qputenv("LOCPATH", folder.toLocal8Bit());
  qputenv("LC_ALL", "de_DE.UTF-8");
  QLocale::setDefault(QLocale(QLocale::German));
  return std::setlocale(LC_ALL, "") != nullptr;
}

void use_c_locale() {
  qputenv("LC_ALL", "C.UTF-8");
  qunsetenv("LOCPATH");
  QLocale::setDefault(QLocale::c());
  std::setlocale(LC_ALL, "");
}

// Everything that can be saved of a model in `folder`, by suffix; and a screenshot of its table.
QMap<QString, QByteArray> all_outputs(const QString& folder) {
  const QString model = tanh_model(folder + "/größe 1,5.txt");
  const QString config = half_speed_config(folder + "/für mich.ini");
  Driver driver({.config_files = {config.toStdString()}, .system_config = "Half"});
  driver.drop(model);
  driver.choose_file("load_inputs", write(folder + "/入力 é.bin", "abcd"));
  QMap<QString, QByteArray> outputs;
  for (const Saver& saver : savers) {
    const QString path = scratch(folder + "/schön gespeichert." + saver.suffix);
    QFile::remove(path);
    save(driver, saver, path);
    outputs[saver.suffix] = read(path);
  }
  const QString shot = scratch(folder + "/ein Bild ö.png");
  QFile::remove(shot);
  run_program("npuscope", {scratch(folder + "/schön gespeichert.npuscope"), "--view", "tables", "--screenshot", shot});
  outputs["screenshot"] = read(shot);
  return outputs;
}

}  // namespace

class FilesTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void saves_nothing_over_an_input() {
    const QString plugin =
        write("mine.so", read(QCoreApplication::applicationDirPath() + "/../plugins/depth_to_space.so"));
    const QString config = half_speed_config("mine.ini");
    new_folder("my samples");
    Driver driver({.config_files = {config.toStdString()}, .plugins = {plugin.toStdString()}});
    QStringList inputs{plugin, config, tanh_model("mine.txt")};
    driver.drop(inputs.back());
    driver.choose_file("load_inputs", inputs.emplace_back(write("mine.bin", "abcd")));
    driver.show_tab("Compare");
    driver.press("compare_file");
    driver.choose_file(inputs.emplace_back(tanh_model("other.txt")));
    driver.press("compare_dump");
    driver.choose_file(inputs.emplace_back(write("board.bin", "dcba")));
    driver.show_tab("Accuracy");
    inputs << write("my samples/1.bin", "abcd");
    driver.press("accuracy_folder");
    driver.choose_file(scratch("my samples"));
    driver.press("accuracy_labels");
    driver.choose_file(inputs.emplace_back(write("my labels.txt", "1\n")));

    // Through a link, which gives each input the suffix that a saver wants.
    const auto refuses = [&](const Saver& saver, const QString& input) {
      const QByteArray before = read(input);
      const QString link = scratch(QFileInfo(input).fileName() + "." + saver.suffix);
      return QFile::link(input, link) && save(driver, saver, link).contains("would replace an input") &&
             read(input) == before && QFile::remove(link);
    };
    for (qsizetype i = 0; i < inputs.size(); ++i) {
      for (const Saver& saver : {savers[0], savers[1], savers[2 + i % 4]}) {
        QVERIFY2(refuses(saver, inputs[i]), qPrintable(inputs[i] + " as " + saver.suffix));
      }
    }
    // Only a workspace may replace the workspace.
    for (int time = 0; time < 2; ++time) {
      QCOMPARE(save(driver, savers[1], scratch("mine.npuscope")), "");
    }
    QVERIFY(refuses(savers[2], scratch("mine.npuscope")));
  }

  void takes_no_screenshot_over_an_input() {
    const QString input = write("shot over.bin", "abcd");
    const Finished refused = run_program("npuscope", {tanh_model("shot.txt"), "--input", input, "--screenshot", input});
    QCOMPARE(refused.status, 2);
    CHECK_CONTAINS(refused.errors, "would replace an input");
    QCOMPARE(read(input), "abcd");
  }

  // A reader of the old file goes on seeing all of it, so it was not written in place.
  void replaces_a_file_in_one_step() {
    Driver driver;
    driver.drop(tanh_model("whole.txt"));
    const QDir folder(new_folder("whole"));
    for (const Saver& saver : savers) {
      QFile old(write(QString("whole/old.") + saver.suffix, "the old file"));
      QVERIFY(old.open(QIODevice::ReadOnly));
      save(driver, saver, old.fileName());
      QVERIFY(read(old.fileName()).size() > 100);
      QCOMPARE(old.readAll(), "the old file");
    }
    QCOMPARE(folder.entryList(QDir::Files | QDir::Hidden).size(), std::ssize(savers));
  }

  void makes_a_new_folder_for_each_kit() {
    Driver driver;
    new_folder("kits/model_firmware");
    const QString model = tanh_model("kits/model_firmware/model.txt");
    driver.drop(model);
    driver.choose_file("export_firmware", scratch("kits"));
    CHECK_CONTAINS(driver.take_dialogs().join(""), "model_firmware_2");
    QCOMPARE(QDir(scratch("kits/model_firmware")).entryList(QDir::Files), QStringList("model.txt"));
  }

  void keeps_a_hostile_name_as_text() {
    // Wherever its start is shown, so must the rest be.
    const QString name = "=A1<b>&lt;%1";
    Driver driver;
    driver.drop(tanh_model(name + ".txt", name.toUtf8()));
    driver.click_node("after", "tfl.tanh");
    auto& canvas = driver.find<Canvas>("after");
    CHECK_CONTAINS(tooltip_at(canvas, canvas.pixels_of(1)), name);
    driver.workspace().set_baseline(driver.workspace().compilation());
    for (const char* tab : {"Values", "Tables", "Memory", "Report", "Compare", "Timeline"}) {
      driver.show_tab(tab);
    }
    auto& lanes = driver.find<BoxChart>("lanes");
    CHECK_CONTAINS(tooltip_at(lanes, lanes.pixels_of(0)), name);
    const QStringList mentions = readable_texts(driver.window()).filter("=A1");
    QVERIFY(mentions.size() >= 10);
    for (const QString& text : mentions) {
      QVERIFY2(text.count("=A1") == text.count(name), qPrintable(text));
    }

    for (const Saver& saver : std::span(savers).subspan(2)) {
      QCOMPARE(save(driver, saver, scratch(QString("hostile.") + saver.suffix)), "");
    }
    QXmlStreamReader svg(read(scratch("hostile.svg")));
    QVERIFY(svg.readNextStartElement());
    CHECK_CONTAINS(svg.readElementText(QXmlStreamReader::IncludeChildElements), name);
    QVERIFY(!svg.hasError());
    const QString page = read(scratch("hostile.html"));
    QVERIFY(page.contains("=A1"));
    QCOMPARE(page.count(name.toHtmlEscaped()), page.count("=A1"));
    QVERIFY(read(scratch("hostile.csv")).startsWith("input,") && !read(scratch("hostile.csv")).contains('='));
  }

  void gives_the_same_with_a_decimal_comma_and_in_any_folder() {
    const QString folder = "Größe 模型 #1 %20";
    new_folder(folder);
    const auto restore = qScopeGuard(use_c_locale);
    use_c_locale();
    const QMap<QString, QByteArray> expected = all_outputs(folder);
    if (!use_german()) {
      QSKIP("It needs localedef, and the definition of de_DE.");
    }
    QCOMPARE(QString(std::localeconv()->decimal_point), ",");
    const QMap<QString, QByteArray> found = all_outputs(folder);
    for (const QString& kind : expected.keys()) {
      QVERIFY2(!expected[kind].isEmpty() && found[kind] == expected[kind], qPrintable(kind));
    }

    Driver driver;
    driver.drop(scratch(folder + "/schön gespeichert.npuscope"));
    QCOMPARE(driver.workspace().inputs().description, "入力 é.bin");
    QCOMPARE(driver.workspace().compilation()->session.memory_system().arena.clock_scale, 0.5);
    QCOMPARE(driver.find<Canvas>("after").drawing().layout_failure, "");
    driver.show_tab("Tables");
    driver.press("table_bench");
    driver.choose("bench_function", "leaky_relu");
    for (const char* box : {"bench_input_scale", "bench_slope"}) {
      for (const auto& [typed, value] : {std::pair("0,25", 0.25), std::pair("0.5", 0.5)}) {
        driver.type(box, typed);
        QCOMPARE(driver.find<QDoubleSpinBox>(box).value(), value);
      }
    }
  }
};

static const bool is_known = add_suite<FilesTest>();

}  // namespace npuscope::window

#include "files_test.moc"
