#pragma once

#include <QObject>
#include <QPointF>

namespace tomodesk::gui {

/// Phantom values, per mm, and a point of the XY plane where the brain is plain.
constexpr double brain = 0.02;
constexpr QPointF inBrain(4.6, -4.6);

class Walkthrough : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void fromSimulationToReopenedJob();
};

class Views : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void imagesAndGeometry();
    void sweepAndBeforeAndAfter();
    void healthSearchAndCorrections();
    void volumesBeyondTheMemoryLimit();
    void slicesOfAVolumeWithNoScan();
    void renderingModes();
    void movieHasEvenSides();
    void comparisonAndReprojection();
    void axisOf2049_data();
    void axisOf2049();
};

/// With no key pressed.
class Mouse : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void fromBareFramesToAVolume();
    void keypad();
    void usualAngles();
    void air();
    void thinVolume();
};

class Day : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void fromThreeScansToPoresASurfaceAndAFigure();
    void aBadScanDoesNotStopTheQueue();
    void theWorkspaceReopensAfterAMove();
    void theWorkspaceKeepsAVolumeWhoseFileWasReplaced();
    void helpOpensTheManual();
};

class AfterVolume : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void turnCropScaleAndCalibrate();
    void thresholdLimitAndThickness();
    void measurementsSnapAndAreKept();
    void cutFacesAreSolid();
    void moviesPlay();
};

class HardScans : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void slabFollowsTheStrength();
    void timeSlider();
    void twoHeightsAsOne();
    void motionIsPlottedComparedAndExported();
    void foundGeometryGoesIntoAPreset();
    void metalBeforeAndAfter();
};

class Habits : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyOptionHasAField();
    void badValuesUndoAndRedo();
    void badFileLeavesAllAsItWas();
    void fullDiskLeavesTheEarlierFile();
    void queuePauseAndAnotherScanDuringARun();
    void closingDuringARun();
    void paletteAndLayoutAreRemembered();
    void programAndItsFlags();
};

}  // namespace tomodesk::gui
