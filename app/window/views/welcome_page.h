#pragma once

#include <QTextBrowser>

#include "window/state/files.h"

namespace npuscope::window {

// The examples, the recent files, and where to go for each of the usual questions.
class WelcomePage : public QTextBrowser {
  Q_OBJECT

 public:
  WelcomePage(Workspace& workspace, Files& files);

 Q_SIGNALS:
  void open_wanted();

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void fill();
  void follow(const QUrl& link);

  Workspace& workspace_;
  Files& files_;
  QStringList paths_;  // that the links stand for
};

}  // namespace npuscope::window
