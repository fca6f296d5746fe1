#pragma once

#include <gtest/gtest.h>

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QThread>
#include <functional>

namespace tomodesk::gui {

class WithEventLoop : public testing::Test {
protected:
    static void waitFor(const std::function<bool()>& condition) {
        const QDeadlineTimer deadline(std::chrono::minutes(5));
        while (!condition()) {
            ASSERT_FALSE(deadline.hasExpired());
            QCoreApplication::processEvents();
            QThread::msleep(1);
        }
    }

private:
    int count_ = 1;
    char name_[5] = "test";
    char* values_[1] = {name_};
    QCoreApplication application_{count_, values_};
};

}  // namespace tomodesk::gui
