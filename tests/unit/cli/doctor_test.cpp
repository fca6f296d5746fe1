#include "engine/cli/doctor/checks.hpp"
#include "support.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using enum Check::Status;

void expectCheck(const Check& check, Check::Status status, const std::string& found, const std::string& advice = "") {
    EXPECT_EQ(check.status, status) << check.found;
    EXPECT_THAT(check.found, HasSubstr(found));
    EXPECT_THAT(check.advice, HasSubstr(advice));
}

TEST(Driver, AMachineWithNoCardIsSound) {
    expectCheck(checkDriver({.cuda = 0}), absent, "no NVIDIA card");
    expectCheck(checkDriver({.cuda = 12040}), absent, "finds no card", "GPU node");
    expectCheck(checkDriver({.fitted = 1}), absent, "without CUDA", "TOMODESK_CUDA");
}

TEST(Driver, ACardThatCantBeReachedFailsWithAdvice) {
    expectCheck(checkDriver({.cuda = 0, .fitted = 1}), failed, "not loaded", "580");
    expectCheck(checkDriver({.cuda = 0, .release = "580.65.06", .fitted = 1}), failed, "libcuda.so.1", "--gpus");
    expectCheck(checkDriver({.cuda = 12040, .release = "550.54", .fitted = 1}), failed, "550.54, for CUDA 12.4", "580");
    DriverFacts facts{.cuda = 13000, .release = "580.65.06", .fitted = 2, .refusal = "unknown error"};
    expectCheck(checkDriver(facts), failed, "unknown error", "nvidia-smi");
    facts.visible = "";
    expectCheck(checkDriver(facts), absent, "offers no card", "CUDA_VISIBLE_DEVICES");
    facts.offered = 2;
    expectCheck(checkDriver(facts), ok, "580.65.06, for CUDA 13.0, offers 2 cards");
}

using Sysfs = InScratchFolder;

TEST_F(Sysfs, GivesTheReleaseAndNvidiasDisplayControllers) {
    EXPECT_EQ(findDriver(folder).fitted, 0);
    int slot = 0;
    for (const auto& [vendor, kind] :
         Typed{{"0x10de", "0x030000"}, {"0x10de", "0x030200"}, {"0x10de", "0x040300"}, {"0x8086", "0x030000"}}) {
        const fs::path device = fs::path("bus/pci/devices") / std::to_string(slot++);
        fs::create_directories(device);
        writeText(device / "vendor", vendor + "\n");
        writeText(device / "class", kind + "\n");
    }
    fs::create_directories("module/nvidia");
    writeText("module/nvidia/version", "580.65.06\n");
    const DriverFacts facts = findDriver(folder);
    EXPECT_EQ(facts.fitted, 2);
    EXPECT_EQ(facts.release, "580.65.06");
}

class Window : public InScratchFolder {
protected:
    Window() {
        setenv("DISPLAY", "unused", 1);
        unsetenv("WAYLAND_DISPLAY");
    }

    Check checkScript(const std::string& script) {
        writeText("window", "#!/bin/sh\n" + script + "\n");
        fs::permissions("window", fs::perms::owner_all);
        return checkWindow(folder / "window", progress);
    }

    Progress progress;
};

TEST_F(Window, IsAbsentWithNoProgramOrNoDisplay) {
    expectCheck(checkWindow(folder / "none", progress), absent, "not installed");
    unsetenv("DISPLAY");
    expectCheck(checkScript("exit 1"), absent, "no display");
}

TEST_F(Window, PassesOnWhatTheProgramSays) {
    const Check check = checkScript("echo noise >&2; echo OpenGL 4.6 on a card");
    EXPECT_EQ(check.status, ok);
    EXPECT_EQ(check.found, "OpenGL 4.6 on a card.");
    expectCheck(checkScript("echo OpenGL 4.5 on llvmpipe"), ok, "llvmpipe", "slow");
    expectCheck(checkScript("echo the display has no OpenGL >&2; exit 1"), failed, "no OpenGL", "Mesa");
    expectCheck(checkScript("echo error while loading shared libraries: libGL.so.1 >&2; exit 127"), failed,
                "libGL.so.1", "package manager");
    expectCheck(checkScript("kill -KILL $$"), failed, "without a message", "DISPLAY");
}

TEST_F(Window, AStopEndsAProgramThatHangs) {
    progress.requestStop();
    EXPECT_THROW(checkScript("exec sleep 1000"), Stopped);
}

}  // namespace
}  // namespace tomodesk
