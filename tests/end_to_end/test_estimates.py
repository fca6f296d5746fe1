"""What is found unasked gives the volume of the true values, and a sound scan is left as it is."""

import os

import h5py
import numpy as np
from scans import BALLS, CommandTest, difference, integrals, write_mha

CONE = "--source-axis 150 --source-detector 150"


def beads(random, count=6, scale=1.0, height=12):
    """A ball with beads at several heights."""
    places = random.uniform(-1, 1, (count, 3)) * [9 * scale, 9 * scale, height]
    return [((2 * scale, -scale, 0), 19 * scale, 0.02 / scale)] + [(at, 2.5 * scale, 0.06 / scale) for at in places]


def exchange(frames, flats, darks=None, dtype="u2"):
    with h5py.File("scan.h5", "w") as file:
        for name, images in (("data", frames), ("data_white", flats), ("data_dark", darks)):
            if images is not None:
                file[f"exchange/{name}"] = np.round(images).astype(dtype)
    return "scan.h5 --pixel-size 1"


class Geometry(CommandTest):
    def scan(self, angles, noise=0.003, turn=0, **scan):
        stack = integrals(angles, **dict(rows=40, balls=beads(self.random)) | scan)
        write_mha("scan.mha", np.rot90(stack + self.random.normal(0, noise, stack.shape), turn, (1, 2)))
        return "scan.mha " + (CONE if scan.get("source") else "")

    def found(self, line):
        return {name: each["value"] for name, each in self.report(f"info {line}")["found"].items()}

    def test_arcs(self):
        for views, step, source in (
            (90, 2, 0),
            (91, 2, 0),
            (120, 3, 0),
            (121, 3, 0),
            (100, 2.5, 0),
            (180, 4, 0),
            (120, -3, 150),
            (121, 3, 150),
            (110, 2, 150),
            (150, -2.5, 150),
        ):
            with self.subTest(views=views, step=step, source=source):
                center = self.random.uniform(28, 35)
                found = self.found(self.scan(np.arange(views) * step, source=source, center=center))
                sense = -1 if found.get("reverse-angles") == "on" else 1
                self.assertAlmostEqual(sense * found["angles"][1], step, delta=0.003 * abs(step))
                self.assertAlmostEqual(found["center"], center, delta=0.25)
                self.assertEqual(found["values"], "attenuation")

    def test_a_repeated_last_view_shows_through_noise(self):
        for views, step, source in ((120, 3, 150), (121, 3, 150), (180, 2, 0), (181, 2, 0), (90, 2, 0), (91, 2, 0)):
            with self.subTest(views=views, source=source):
                noise = 0.04 if views > 100 else 0.015
                found = self.found(self.scan(np.arange(views) * step, noise=noise, source=source))
                self.assertAlmostEqual(found["angles"][1], step, places=5)

    def test_a_repeated_last_view_shows_through_a_fixed_pattern(self):
        pattern = self.random.normal(0, 0.01, (40, 64))
        for views in (90, 91):
            write_mha("scan.mha", integrals(np.arange(views) * 2.0, rows=40, balls=beads(self.random)) + pattern)
            self.assertAlmostEqual(self.found("scan.mha")["angles"][1], 2, places=5)

    def test_the_volume_is_that_of_the_true_values_and_its_record_makes_it_again(self):
        line = self.scan(np.arange(120) * -3.0, source=150, center=29.2, tilt=1.5)
        told = self.volume(f"{line} --values attenuation --angles 0:-3 --center 29.2 --tilt 1.5")
        self.assertLess(difference(self.volume(line), told), 0.03)
        self.assertEqual(self.last["warnings"], [])
        found = self.last["found"]
        self.assertEqual(found["tilt"]["origin"], "found")
        self.assertAlmostEqual(found["tilt"]["value"], 1.5, delta=0.1 + 3 * found["tilt"]["uncertainty"])
        literal = self.volume(f"{line} --values attenuation --estimate off")
        self.assertEqual(self.last["found"], {})
        self.assertGreater(difference(literal, told), 0.2)

    def test_frames_on_their_side(self):
        for turn, source in ((1, 0), (1, 150), (3, 150)):
            line = self.scan(np.arange(120) * 3.0, turn=turn, source=source, rows=64, center=30.2) + " --angles 0:3"
            found = self.found(line)
            self.assertEqual(found["rotate-images"], str(360 - 90 * turn))
            self.assertAlmostEqual(self.report(f"calibrate {line}")["center"], 30.2, delta=0.2)
        self.assert_refused(f"calibrate {line} --rotate-images 0", "can't decide")

    def test_a_slanted_plate_is_not_on_its_side(self):
        disc = [
            ((x, y, 0.3 * x), 2.5, 0.02) for x in range(-24, 25, 4) for y in range(-24, 25, 4) if np.hypot(x, y) < 25
        ]
        for columns in 64, 40:
            write_mha("scan.mha", integrals(np.arange(72) * 5.0, columns, 40, 150, balls=disc))
            self.volume(f"scan.mha --values attenuation --angles 0:5 --pixel-size 1 {CONE}")
            self.assertNotIn("rotate-images", self.last["found"])

    def test_radians(self):
        np.savetxt("angles.txt", np.radians(np.arange(90) * 2.0))
        line = self.scan(np.arange(90) * 2.0)
        self.assertLess(
            difference(self.volume(f"{line} --angles 0:2"), self.volume(f"{line} --angles angles.txt")), 1e-4
        )
        self.assertIn("radians", self.last["warnings"][0])

    def test_typed_values_stand_but_are_contradicted(self):
        line = self.scan(np.arange(120) * 3.0, source=150, center=28.0, tilt=3)
        right = dict(angles="0:3", center=28, tilt=3)
        for name, value, option in (
            ("center", 31.5, "center"),
            ("tilt", 0, "tilt"),
            ("angles", "0:-3", "reverse-angles"),
            ("angles", "0:1.5", "angles"),
            ("angles", "0:3.11", "angles"),
        ):
            with self.subTest(name=name, value=value):
                self.volume(line + "".join(f" --{key}={each}" for key, each in (right | {name: value}).items()))
                self.assertNotIn(name, self.last["found"])
                self.assertIn(f"--{option}", " ".join(self.last["warnings"]))
        self.assert_refused(f"calibrate {line} --angles 0:1.5", "can't decide")

    def test_the_centre_with_no_opposite_rays(self):
        for angles in (np.arange(9) * 20.0, np.arange(70) * 2.0):
            line = self.scan(angles, center=27.6, rows=4) + f" --angles 0:{angles[1]}"
            self.assertAlmostEqual(self.found(line)["center"], 27.6, delta=0.2)

    def test_angles_in_the_file_give_way_to_the_data(self):
        line = exchange(30000 * np.exp(-integrals(np.arange(90) * 2.0, rows=8)), np.full((1, 8, 64), 30000))
        right = self.volume(f"{line} --angles 0:2")
        with h5py.File("scan.h5", "a") as file:
            file["exchange/theta"] = np.arange(90) * 4.0
        self.assertLess(difference(self.volume(line), right), 0.01)

    def test_a_single_view_is_searched_too(self):
        self.assertNotIn("angles", self.found(self.scan(np.zeros(1))))

    def test_cone_beam_needs_its_pixel_size(self):
        exchange(np.full((30, 8, 32), 900), np.full((1, 8, 32), 1000))
        self.assert_refused(f"reconstruct scan.h5 {CONE} --output v.mha", "--pixel-size")


class BadData(CommandTest):
    def setUp(self):
        super().setUp()
        self.shadows = np.exp(-integrals(np.arange(90) * 2.0, rows=8))
        self.frames, self.flats = self.counts(self.shadows), self.counts(np.ones((8, 8, 64)))
        self.darks = self.counts(np.zeros((8, 8, 64)))
        self.right = self.of(self.frames, self.flats, self.darks)
        self.assertEqual(self.last["warnings"], [])

    def counts(self, transmission):
        return 100 + self.random.poisson(30000 * transmission) + self.random.normal(0, 3, transmission.shape)

    def of(self, *stacks, more="", **kind):
        return self.volume(f"{exchange(*stacks, **kind)} --angles 0:2 {more}")

    def check(self, *stacks, found=None, word=None, most=0.03, **settings):
        self.assertLess(difference(self.of(*stacks, **settings), self.right), most)
        for name, value in (found or {}).items():
            self.assertEqual(self.last["found"][name]["value"], value)
        if word:
            self.assertIn(word, " ".join(self.last["warnings"]))
        else:
            self.assertEqual(self.last["warnings"], [])

    def test_flats_and_darks(self):
        flats, darks = self.flats.copy(), self.darks.copy()
        flats[1], flats[4], flats[6:] = self.darks[0], self.counts(np.full((8, 64), 0.6)), self.frames[-2:]
        darks[[0, 5]] = self.flats[0], self.frames[3]
        self.check(self.frames, flats[[0, 1, 2, 3, 6, 7]], self.darks, found={"skip-flats": "1,4-5"}, word="flat")
        self.check(self.frames, flats[[0, 2, 3, 4, 5]], self.darks, found={"skip-flats": "3"}, word="flat")
        self.check(self.frames, self.flats, darks, found={"skip-darks": "0,5"}, word="dark")

    def test_blank_and_blocked_views(self):
        frames = self.frames.copy()
        frames[0], frames[17], frames[60:62] = 0, self.flats[0], self.darks[:2]
        frames[40, :, :30] = self.counts(0.3 * self.shadows[40, :, :30])
        self.check(frames, self.flats, self.darks, found={"skip-views": "0,17,40,60-61"}, word="blank", most=0.08)

    def test_copies_are_left_out_but_not_views_that_look_alike(self):
        frames = self.frames.copy()
        frames[11], frames[41:49] = frames[10], frames[40]
        self.check(frames, self.flats, self.darks, found={"skip-views": "11,41-48"}, word="copy", most=0.2)
        balls = [((0.0, 0.0, 0.0), 40.0, 0.02), ((0.0, 15.0, 0.0), 3.0, 0.05)]
        write_mha("offset.mha", integrals(np.arange(360.0), rows=2, center=11.4, balls=balls))
        self.volume("offset.mha --angles 0:1 --center 11.4 --values attenuation")
        self.assertNotIn("skip-views", self.last["found"])

    def test_good_views_between_open_frames_stay(self):
        frames = self.frames.copy()
        frames[[0, 20]] = self.flats[:2]
        self.check(frames, self.flats, self.darks, found={"skip-views": "0,20"}, word="blank", most=0.06)

    def test_a_step_in_the_beam_costs_no_views(self):
        self.check(np.r_[self.frames[:8], 50 + self.frames[8:] / 2], self.flats, self.darks)

    def test_a_blocked_flat_and_mostly_lit_darks(self):
        flats, darks = self.flats.copy(), self.darks.copy()
        flats[0, :, :10], darks[:6] = self.darks[0, :, :10], self.flats[:6]
        self.check(self.frames, flats, self.darks, found={"skip-flats": "0"}, word="flat")
        self.check(self.frames, self.flats, darks, found={"skip-darks": "0-5"}, word="dark")

    def test_saturation_at_any_ceiling(self):
        self.of(np.minimum(self.frames, 28000), np.minimum(self.flats, 28000), self.darks)
        self.assertIn("28000", " ".join(self.last["warnings"]))

    def test_air_mends_the_level(self):
        for share in (0.5, 0.9, 1.6):
            self.check(self.frames, self.counts(np.full((8, 8, 64), share)), self.darks)
        fading = 100 + (self.frames - 100) * np.linspace(1, 0.7, 90)[:, None, None]
        self.check(fading, self.flats, self.darks)
        self.check(fading, None, self.darks)
        self.check(self.frames, None, self.darks)
        self.assertAlmostEqual(self.last["found"]["flat"]["value"], 30100, delta=30)
        self.of(self.frames, None, self.darks, more="--flat 36000")
        self.assertIn("the air beside the sample reads 30", self.last["warnings"][0])

    def test_a_wide_sample_is_no_air(self):
        for radius in (34, 45, 80):
            wide = self.counts(
                np.exp(-integrals(np.arange(90) * 2.0, rows=8, balls=[((1, 0, 0), radius, 0.01), BALLS[1]]))
            )
            self.of(wide, self.flats, self.darks)
            self.assertNotIn("air-patch", self.last["found"])

    def test_dead_pixels_with_read_noise(self):
        stacks = [self.frames.copy(), self.flats.copy(), self.darks.copy()]
        for stack in stacks:
            stack[:, range(8), range(20, 44, 3)] = self.counts(np.zeros((len(stack), 8)))
        self.check(*stacks, word="pixel")
        self.check(stacks[0], self.flats, self.darks, word="pixel")
        self.check(stacks[0], None, None, more="--flat 30100 --dark 100", word="pixel")

    def test_masked_pixels_and_gaps(self):
        for dtype, mask in (("u2", 65535), ("u4", 2**32 - 1), ("i4", -1)):
            frames, flats = self.frames - 100, self.flats - 100
            for stack in (frames, flats):
                stack[:, 3, 25] = stack[:, :, 56:61] = stack[:, 6] = mask
            for flat, more in ((flats, ""), (None, "--flat 30000")):
                with self.subTest(dtype=dtype, more=more):
                    self.check(frames, flat, more=more, dtype=dtype, word="pixel")
                    self.assertNotIn("saturated", " ".join(self.last["warnings"]))

    def test_what_a_projection_mask_hides_steers_no_estimate(self):
        solver = "--algorithm sirt --iterations 30"
        right = self.of(self.frames, self.flats, self.darks, more=solver)
        fixed, moving = np.ones((1, 8, 64)), np.ones(self.frames.shape)
        fixed[..., :3] = fixed[..., 40:43] = 0
        moving[20:50, :, 5:12] = moving[60:70, 3] = 0
        for mask in fixed, moving:
            more = f"{solver} --projection-mask {write_mha('mask.mha', mask)}"
            first, second = (
                self.of(np.where(mask, self.frames, junk), self.flats, self.darks, more=more) for junk in (300, 60000)
            )
            self.assertEqual(self.last["warnings"], [])
            np.testing.assert_array_equal(first, second)
            self.assertLess(difference(first, right), 0.1)

    def test_a_shadow_that_no_photon_passes_is_data(self):
        stack = integrals(np.arange(90) * 2.0, rows=8, balls=[BALLS[0], ((9, 4, 0), 6, 5.0)])
        frames = np.round(30000 * np.exp(-stack))
        write_mha("right.mha", -np.log(np.maximum(frames, 0.5) / 30000))
        right = self.volume("right.mha --values attenuation --angles 0:2 --estimate off")
        self.assertLess(difference(self.of(frames, None, more="--flat 30000 --center 31.5"), right), 0.01)


class SoundScans(CommandTest):
    def test_estimating_does_no_harm(self):
        first, count = (int(each) for each in os.environ.get("TOMODESK_SEEDS", "0,24").split(","))
        # Those four have details that look like noise, or noise that nearly hides the center or the angular range.
        for seed in (*range(first, first + count), 138, 219, 230, 529):
            random = np.random.default_rng(seed)
            with self.subTest(seed=seed):
                self.try_one(random)

    def try_one(self, random):
        pick = lambda *choices: choices[random.integers(len(choices))]  # noqa: E731
        columns, rows, views = pick(40, 64, 96), pick(1, 6, 24, 48), pick(10, 24, 60, 90, 150)
        source, scale = pick(0, 0, 4 * columns), columns / 64
        arc = pick(360, 360, 240) if source else pick(180, 180, 360)
        step, middle = arc / views, (columns - 1) / 2
        center = pick(middle, middle, middle + random.uniform(-4, 4) * scale)
        balls = pick(
            beads(random, 5, scale, 0.3 * rows),
            beads(random, 1, scale, 0.3 * rows),
            [((0, 0, 0), 20 * scale, 0.02)],
            [((10 * scale * np.cos(t), 10 * scale * np.sin(t), 0), 6 * scale, 0.03) for t in np.arange(4) * np.pi / 2],
            [((8 * scale, 3, 0), 4 * scale, 0.1)],
            [],
        )
        stack = integrals(np.arange(views) * step, columns, rows, source, center, balls)
        photons = pick(None, 40000, 2000, 200)
        counts = lambda mean: mean * 40000 if photons is None else random.poisson(mean * photons)  # noqa: E731
        line = exchange(counts(np.exp(-stack)), counts(np.ones((6, rows, columns))))
        facts = f" --source-axis {source} --source-detector {source}" if source else ""
        angles = f" --angles 0:{step}"
        facts += angles if arc != (360 if source else 180) or views < 24 or random.random() < 0.5 else ""
        scene = f"{columns}x{rows}x{views} {arc} {source=} {center=} {photons=} {len(balls)} balls {facts}"
        grid = f" --size {columns}x{columns}x{min(rows, 6)}"

        depth = min(rows, 6)
        z, y, x = np.meshgrid(*(np.arange(n) - (n - 1) / 2 for n in (depth, columns, columns)), indexing="ij")
        inside = lambda at, radius: np.clip(radius + 0.5 - np.hypot(np.hypot(x - at[0], y - at[1]), z - at[2]), 0, 1)  # noqa: E731
        right = sum(value * inside(at, radius) for at, radius, value in balls)
        literal = self.volume(f"{line}{facts} --estimate off{grid}")
        unasked = self.volume(line + facts + grid)
        scene += str({name: each["value"] for name, each in self.last["found"].items() if each["origin"] == "found"})
        # One faint row or a handful of views may not show the centre, which is worth a word.
        poor = (rows, photons) == (1, 200) or views == 10
        self.assertFalse([each for each in self.last["warnings"] if not (poor and "was not found" in each)], scene)
        # End slices that fade have fainter noise and streaks too, so they are no measure.
        judged = (np.hypot(x, y) < 0.45 * columns) & (abs(z) < 2)
        error = lambda volume: np.linalg.norm((volume - right)[judged])  # noqa: E731
        if error(unasked) > 1.02 * error(literal):
            # A wrong centre blurs the streaks of few views, so the true one may do worse as well.
            told = self.volume(f"{line}{facts} --center {center} --estimate off{grid}")
            self.assertLessEqual(error(unasked), 1.02 * error(told), scene)
