"""--projector: when layers are taken, and that they are as true as the direct method."""

import numpy as np
from scans import BALLS, CommandTest, difference, integrals, read_mha, write_mha
from test_large import needs_mpi

CONE = "--beam cone --angles 0:2.25 --pixel-size 2 --source-axis 200 --source-detector 400"
SCAN = f"scan.mha --values attenuation --estimate off {CONE}"
WIDE = "--size 256x256x6 --voxel-size 0.2x0.2x1"
EXACT = integrals(np.arange(160) * 2.25, rows=24, source=200)


class Layers(CommandTest):
    def setUp(self):
        super().setUp()
        write_mha("scan.mha", EXACT)

    def made(self, line, launcher=""):
        self.report(f"{line} --output result.mha --overwrite", launcher)
        return read_mha("result.mha")

    def test_a_wide_grid_takes_them_unless_the_precision_is_exact(self):
        line = f"reconstruct {SCAN} {WIDE}"
        usual, direct = self.made(line), self.made(f"{line} --projector direct")
        np.testing.assert_array_equal(usual, self.made(f"{line} --projector layered"))
        self.assertTrue(1e-4 < difference(usual, direct) < 0.02)
        self.assertAlmostEqual(usual[:, 90:120, 110:140].mean() / BALLS[0][2], 1, delta=0.01)
        self.assertLess(difference(self.made(f"{line} --precision exact"), direct), 1e-3)

    def test_a_narrow_grid_and_the_operator_stay_direct(self):
        for line in (f"reconstruct {SCAN}", f"backproject scan.mha {CONE} --size 256x256x32 --voxel-size 0.2x0.2x1"):
            np.testing.assert_array_equal(self.made(line), self.made(f"{line} --projector direct"))

    def test_sirt_converges_where_the_cone_and_the_grid_end(self):
        # Sums of the weights cancel there, and their reciprocals are SIRT's steps.
        for size in ("48x48x36", "48x48x10"):
            line = f"reconstruct {SCAN} --size {size} --voxel-size 1 --algorithm sirt --iterations 30"
            direct, layered = (self.made(f"{line} --projector {kind}") for kind in ("direct", "layered"))
            self.assertLess(abs(layered).max(), 1.5 * abs(direct).max(), size)
            body = layered[len(layered) // 2, 14:24, 20:30]
            self.assertLess(abs(body / BALLS[0][2] - 1).mean(), 0.04, size)

    def test_what_they_cannot_take_is_refused(self):
        line = "reconstruct --projector layered --output a.mha"
        self.assert_refused(f"{line} {SCAN} --precision exact", "--projector", "exact")
        self.assert_refused(f"{line} {SCAN} --algorithm mlem", "--projector", "negative weights")
        self.assert_refused(f"{line} scan.mha --values attenuation --angles 0:1.125", "--projector", "not a cone")

    @needs_mpi
    def test_ranks_give_the_same_volume(self):
        line = f"reconstruct {SCAN} {WIDE} --device cpu"
        self.assertLess(difference(self.made(line, "mpiexec -n 3"), self.made(line)), 1e-4)
