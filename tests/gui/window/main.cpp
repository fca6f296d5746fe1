// test-window SUITE [Qt Test's arguments]
#include "driver.hpp"
#include "suites.hpp"

int main(int count, char** values) {
    using namespace tomodesk::gui;
    qputenv("QT_QPA_PLATFORM", "xcb");
    prepareApplication();
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(count, values);
    QStringList arguments = QCoreApplication::arguments();
    const QString name = arguments.size() > 1 ? arguments.takeAt(1) : QString();
    Walkthrough walkthrough;
    Views views;
    Mouse mouse;
    Habits habits;
    Day day;
    AfterVolume afterVolume;
    HardScans hardScans;
    const QMap<QString, QObject*> suites{
        {"Walkthrough", &walkthrough}, {"Views", &views},        {"Mouse", &mouse}, {"Habits", &habits}, {"Day", &day},
        {"AfterVolume", &afterVolume}, {"HardScans", &hardScans}};
    if (suites.contains(name)) return QTest::qExec(suites[name], arguments);
    qCritical() << "name one of" << suites.keys();
    return 2;
}
