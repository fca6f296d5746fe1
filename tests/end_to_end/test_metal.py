"""Streaks go and the metal stays; a scan with no streaks is left as it is."""

import numpy as np
from ellipsoids import Scanner, grains
from scans import CommandTest, difference, write_mha

# The share of each energy in the beam, and the attenuation per mm of each material at it.
SPECTRUM, TISSUE, METAL = [0.3, 0.4, 0.3], [0.034, 0.024, 0.018], [2.4, 0.8, 0.3]
PHOTONS = 100000


class Metal(CommandTest):
    def write(self, scanner, body, pins, name="scan.mha", metal=METAL):
        tissue, pin = scanner.lengths(body), scanner.lengths(pins)
        share = sum(w * np.exp(-t * (tissue - pin) - m * pin) for w, t, m in zip(SPECTRUM, TISSUE, metal, strict=True))
        write_mha(name, self.random.poisson(PHOTONS * share))
        return f"{name} --flat {PHOTONS} {scanner.options()} --center {(scanner.columns - 1) / 2} --tilt 0"

    def sample(self, scale):
        """A body with faint grains; and a flat plate and a wire that runs through all slices."""
        half_axes = np.multiply((40, 30, 60), scale)
        body = [((0, 0, 0), half_axes, 1), *grains(self.random, half_axes * [1, 1, 0.1], 8, 0.4)]
        pins = [((-16, 5, 0), (8, 2.5, 5), 1), ((18, -6, 0), (3, 3, 50), 1)]
        return body, [(np.multiply(at, scale), np.multiply(size, scale), 1) for at, size, _ in pins]

    def kinds(self, line):
        return [finding["kind"] for finding in self.report(f"info {line}")["health"]]

    def streaks(self, volume, clean, metal):
        """Over the body's value, in the middle slice and away from the metal."""
        volume, clean, metal = (each[len(each) // 2] for each in (volume, clean, metal))
        near = np.any([np.roll(metal > 0.15, (x, y), (0, 1)) for x in range(-4, 5) for y in range(-4, 5)], 0)
        judged = (clean > 0.015) & ~near
        return np.sqrt(((volume - clean)[judged] ** 2).mean()) / np.median(clean[judged])

    def test_streaks_go_and_metal_stays(self):
        cases = {
            "cone": (Scanner(np.arange(160) * 2.25, columns=96, rows=20, source=120), 0.5),
            "half a turn": (Scanner(np.arange(150) * 1.2, columns=96, rows=1), 1),
        }
        for name, (scanner, scale) in cases.items():
            with self.subTest(name):
                body, pins = self.sample(scale)
                clean, line = self.volume(self.write(scanner, body, [])), self.write(scanner, body, pins)
                plain, mended = self.volume(line), self.volume(f"{line} --metal auto")
                self.assertLess(self.streaks(mended, clean, plain), min(0.1, 0.25 * self.streaks(plain, clean, plain)))
                self.assertAlmostEqual(mended[plain > 0.15].sum() / plain[plain > 0.15].sum(), 0.85, delta=0.15)
                (finding,) = self.report(f"info {line}")["health"]
                self.assertEqual((finding["kind"], finding["remedy"]), ("metal", {"metal": "auto"}))
                self.assertEqual(self.kinds(f"{line} --metal auto"), [])

    def test_a_sample_that_is_wider_than_the_detector(self):
        scanner = Scanner(np.arange(160) * 2.25, columns=96, rows=20, source=120)
        body, pins = self.sample(0.9)[0], self.sample(0.5)[1]
        clean, line = self.volume(self.write(scanner, body, [])), self.write(scanner, body, pins)
        plain, mended = self.volume(line), self.volume(f"{line} --metal auto")
        self.assertLess(self.streaks(mended, clean, plain), 0.5 * self.streaks(plain, clean, plain))

    def test_a_reduced_copy_serves_a_wide_scan(self):
        scanner = Scanner(np.arange(600) * 0.3, columns=1100, rows=1)
        body, pins = self.sample(1)
        body, pins = (
            [(np.multiply(at, 11), np.multiply(size, 11), w / 11) for at, size, w in each] for each in (body, pins)
        )
        clean, line = 11 * self.volume(self.write(scanner, body, [])), self.write(scanner, body, pins)
        plain, mended = 11 * self.volume(line), 11 * self.volume(f"{line} --metal auto")
        plain_error, error = (
            self.streaks(*(each.reshape(1, 100, 11, 100, 11).mean((2, 4)) for each in (volume, clean, plain)))
            for volume in (plain, mended)
        )
        self.assertLess(error, 0.33 * plain_error)
        # The metal is as sharp as the detector, not as the copy.
        self.assertAlmostEqual((mended > 0.15).sum() / (plain > 0.15).sum(), 1, delta=0.05)

    def test_crops_bins_and_limits(self):
        scanner = Scanner(np.arange(160) * 2.25, columns=96, rows=20, source=120)
        body, pins = self.sample(0.5)
        part = "--crop-columns 4:91 --crop-rows 3:18 --skip-views 5,80"
        clean, line = (
            self.volume(f"{self.write(scanner, body, [])} {part}"),
            f"{self.write(scanner, body, pins)} {part}",
        )
        mended = self.volume(f"{line} --metal auto")
        self.assertLess(self.streaks(mended, clean, mended), 0.1)
        self.assertLess(difference(self.volume(f"{line} --metal auto --memory-limit 2M"), mended), 1e-3)
        binned = self.volume(f"{line} --metal auto --bin 2")
        halved = clean.reshape(8, 2, 44, 2, 44, 2).mean((1, 3, 5))
        self.assertLess(self.streaks(binned, halved, binned), 0.12)

    def test_mbir_trusts_the_shadow_less(self):
        scanner = Scanner(np.arange(150) * 1.2, columns=96, rows=1)
        body, pins = self.sample(1)
        clean, line = self.volume(self.write(scanner, body, [])), self.write(scanner, body, pins)
        plain, mended = self.volume(line), self.volume(f"{line} --metal auto")
        solved = self.volume(f"{line} --metal auto --algorithm mbir")
        self.assertLess(self.streaks(solved, clean, plain), self.streaks(mended, clean, plain))
        self.assertAlmostEqual(solved[plain > 0.15].sum() / mended[plain > 0.15].sum(), 1, delta=0.1)

    def test_scans_without_streaks_are_unchanged(self):
        scanner = Scanner(np.arange(150) * 2.4, columns=96, rows=12, source=120)
        body, pins = self.sample(0.5)
        for name, parts in ("no metal", []), ("dense, but it hardens no beam", pins):
            with self.subTest(name):
                line = self.write(scanner, body, parts, metal=[0.35] * 3)
                self.assertTrue((self.volume(line) == self.volume(f"{line} --metal auto")).all())
                self.assertEqual(self.last["found"]["metal"]["value"], "off")
                self.assertEqual(self.kinds(line), [])
