"""Helical scans, from the command."""

from pathlib import Path

import numpy as np
from scans import difference, integrals, write_mha
from series import CONE, SOURCE, SeriesTest, error_of, moved, string_of_beads


class Helix(SeriesTest):
    def scan(self, pitch, source=SOURCE, step=5.0, center=25.2):
        self.balls = string_of_beads(self.random)
        angles = np.arange(int(64 / abs(pitch) * 360 / abs(step))) * step
        heights = pitch * (angles - angles.mean()) / 360
        views = [
            integrals([angle], 48, 24, source, center, moved(self.balls, (0, 0, height)))
            for angle, height in zip(angles, heights, strict=True)
        ]
        return self.noisy(np.concatenate(views))

    def test_the_center_is_found_and_the_grid_is_as_long_as_the_scan(self):
        for pitch, source, step in ((20, SOURCE, 5.0), (-30, SOURCE, -5.0), (26, 0, 5.0)):
            with self.subTest(pitch=pitch):
                write_mha("scan.mha", self.scan(pitch, source, step))
                line = f"scan.mha --values attenuation --angles 0:{step} {CONE if source else '--pixel-size 1'}"
                volume = self.volume(f"{line} --helical-pitch={pitch}")
                self.assertEqual(self.last["warnings"], [])
                self.assertAlmostEqual(self.last["center"], 25.2, delta=0.1)
                self.assertAlmostEqual(len(volume), 64 + 24, delta=1)
                self.assertLess(error_of("result.mha", self.balls, 26), 0.15)
                self.assertLess(
                    difference(self.volume(f"{line} --helical-pitch={pitch} --memory-limit 200K"), volume), 1e-4
                )
                self.volume(f"{line} --helical-pitch={-pitch}")
                self.assertIn(f"Give --helical-pitch {pitch}.", " ".join(self.last["warnings"]))

    def test_angles_may_start_again_at_each_turn(self):
        for step in 5.0, -5.0:
            stack = self.scan(20, step=step)
            np.savetxt("angles.txt", np.arange(len(stack)) * step % 360)
            self.volume(
                f"{write_mha('scan.mha', stack)} --values attenuation --angles angles.txt {CONE} --helical-pitch 20"
            )
            self.assertLess(error_of("result.mha", self.balls, 26), 0.15)

    def test_the_pitch_of_a_scanner_gets_its_sign_from_the_data(self):
        stack = self.scan(-20)
        self.write_frames(".", "part_{:04}.tif", stack[:, :, ::-1], 1)
        Path("part.xtekhelixct").write_text(
            f"[XTekHelixCT]\nName=part\nSrcToObject={SOURCE}\nSrcToDetector={2 * SOURCE}\nDetectorPixelsX=48\n"
            f"DetectorPixelsY=24\nDetectorPixelSizeX=2\nDetectorPixelSizeY=2\nProjections={len(stack)}\nAngularStep=5\n"
            "WhiteLevel=50000\nPitch=20\n"
        )
        self.volume("part.xtekhelixct")
        self.assertEqual(self.last["helical-pitch"], -20)
        self.assertLess(error_of("result.mha", self.balls, 26), 0.15)
