<?xml version="1.0"?>
<RTKThreeDCircularGeometry version="3">
<SourceToIsocenterDistance>100</SourceToIsocenterDistance>
<SourceToDetectorDistance>250</SourceToDetectorDistance>
<RadiusCylindricalDetector>0</RadiusCylindricalDetector>
<Projection><GantryAngle>0</GantryAngle><Matrix>-250 0 0 0 0 -250 0 0 0 0 1 -100</Matrix></Projection>
<Projection><GantryAngle>30</GantryAngle><InPlaneAngle>2</InPlaneAngle><SourceOffsetY>1</SourceOffsetY></Projection>
</RTKThreeDCircularGeometry>
