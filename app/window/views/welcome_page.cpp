#include "window/views/welcome_page.h"

#include <QEvent>
#include <QFileInfo>
#include <array>

namespace npuscope::window {
namespace {

struct Entry {
  const char* target;
  const char* title;
  const char* remark;
};

constexpr auto examples = std::to_array<Entry>({
    {":/example.tflite", "An image classifier", "14 operators, untrained. Press F10 to step through its compilation"},
    {":/sixteen_bits.txt", "16-bit activations", "tanh, exp and softmax, with float input and output on the CPU"},
    {":/compiled_example.tflite", "A compiled file", "the classifier as a board gets it, with no source"},
});

constexpr auto questions = std::to_array<Entry>({
    {"report", "Will it fit? Which layer is slow? Why is this on the CPU?", "Report"},
    {"memory", "What takes the SRAM?", "Memory"},
    {"compare", "The board disagrees with my PC. What did my patch change?", "Compare"},
    {"timeline", "What is in this compiled file, and where did it fault?", "Timeline"},
    {"tables", "How much accuracy do the tables cost?", "Tables"},
    {"values", "Where does this number come from? Does my state stay right?", "Values"},
});

QString item(const QString& link, const QString& title, const QString& remark) {
  return QString("<li><a href='%1'>%2</a> – %3</li>").arg(link, title.toHtmlEscaped(), remark.toHtmlEscaped());
}

}  // namespace

WelcomePage::WelcomePage(Workspace& workspace, Files& files) : workspace_(workspace), files_(files) {
  setObjectName("welcome");
  setOpenLinks(false);
  setFrameShape(QFrame::NoFrame);
  document()->setDocumentMargin(18);
  connect(this, &QTextBrowser::anchorClicked, this, &WelcomePage::follow);
  connect(&files, &Files::recent_changed, this, &WelcomePage::fill);
  fill();
}

void WelcomePage::changeEvent(QEvent* event) {
  QTextBrowser::changeEvent(event);
  if (event->type() == QEvent::PaletteChange) {
    fill();
  }
}

void WelcomePage::fill() {
  paths_.clear();
  const auto file = [&](const QString& path, const QString& title, const QString& remark) {
    paths_ << path;
    return item(QString("file:%1").arg(paths_.size() - 1), title, remark);
  };
  QString page =
      tr("<h2>npuscope</h2><p>See what each compiler pass does to a quantised network on its way to an Arm "
         "Ethos-U. <a href='open:model'>Open a model or a compiled file</a>, or drop one on this window.</p>");
  page += tr("<h3>Examples</h3><ul>");
  for (const Entry& example : examples) {
    page += file(example.target, tr(example.title), tr(example.remark));
  }
  page += tr("</ul><h3>Where to look</h3><ul>");
  for (const Entry& question : questions) {
    page += item(QString("view:") + question.target, tr(question.title), tr(question.remark));
  }
  page += "</ul>";
  if (const QStringList recent = Files::recent(); !recent.empty()) {
    page += tr("<h3>Recent</h3><ul>");
    for (const QString& path : recent) {
      page += file(path, QFileInfo(path).fileName(), QFileInfo(path).path());
    }
    page += "</ul>";
  }
  setHtml(page);
}

void WelcomePage::follow(const QUrl& link) {
  if (link.scheme() == "open") {
    Q_EMIT open_wanted();
  } else if (link.scheme() == "view") {
    Q_EMIT workspace_.view_wanted(link.path());
  } else {
    files_.open(paths_.value(link.path().toInt()));
    Q_EMIT workspace_.view_wanted("graph");
  }
}

}  // namespace npuscope::window
