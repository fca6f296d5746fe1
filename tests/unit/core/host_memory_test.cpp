#include "engine/core/host_memory.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

class ControlGroups : public testing::Test {
protected:
    void TearDown() override { fs::remove_all(root_); }

    void put(const fs::path& name, const char* content) const {
        fs::create_directories((root_ / name).parent_path());
        std::ofstream(root_ / name) << content;
    }
    std::pair<Index, Index> totalAndFree(const char* memberships) const {
        put("own", memberships);
        MemoryRoom room{9000, 8000};
        applyGroupLimits(room, root_ / "own", root_);
        return {room.total, room.free};
    }

private:
    fs::path root_ = fs::temp_directory_path() / ("tomodesk-groups-" + std::to_string(getpid()));
};

TEST_F(ControlGroups, OfVersion2LimitThoseBelowThem) {
    put("job/memory.max", "5000\n");
    put("job/memory.stat", "anon 1000\nfile 3000\nshmem 200\n");
    put("job/step/memory.max", "max\n");
    EXPECT_EQ(totalAndFree("0::/job/step\n"), (std::pair<Index, Index>{5000, 3800}));
    EXPECT_EQ(totalAndFree("0::/other\n"), (std::pair<Index, Index>{9000, 8000}));
}

TEST_F(ControlGroups, OfVersion1AreFoundAlsoInAContainer) {
    put("memory/memory.limit_in_bytes", "6000\n");
    put("memory/memory.stat", "rss 1\ntotal_rss 500\n");
    put("memory/job/memory.limit_in_bytes", "2000\n");
    EXPECT_EQ(totalAndFree("5:cpu,cpuacct:/job\n4:memory:/docker/unseen\n"), (std::pair<Index, Index>{6000, 5500}));
    EXPECT_EQ(totalAndFree("4:memory:/job\n0::/\n"), (std::pair<Index, Index>{2000, 2000}));
}

}  // namespace
}  // namespace tomodesk
