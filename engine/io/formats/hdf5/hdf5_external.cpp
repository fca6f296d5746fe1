#include "engine/io/formats/hdf5/hdf5_external.hpp"

#include <algorithm>

#include "engine/io/formats/hdf5/hdf5_library.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk {
namespace {

struct Member {
    /// Where the library looks for it.
    fs::path sought;
    FileVersion file;
    Index offset;
    /// Of the dataset.
    Range bytes;
};

/// What HDF5_EXTFILE_PREFIX stands for, if it is set.
fs::path prefixOf(hid_t dataset) {
    std::array<char, 4096> prefix{};
    H5Pget_efile_prefix(Hdf5Identifier(H5Dget_access_plist(dataset)).id, prefix.data(), prefix.size());
    return prefix.data();
}

std::vector<Member> membersOf(hid_t dataset, const std::string& subject, std::set<fs::path>& files) {
    const Hdf5Identifier list(H5Dget_create_plist(dataset)), space(H5Dget_space(dataset)), type(H5Dget_type(dataset));
    const auto all = static_cast<Index>(H5Sget_simple_extent_npoints(space.id) * H5Tget_size(type.id));
    const fs::path prefix = prefixOf(dataset), folder = prefix.empty() ? homeOf(dataset).parent_path() : prefix;
    std::vector<Member> members;
    for (Index done = 0; done < all; done = members.back().bytes.end) {
        std::array<char, 4096> name{};
        off_t offset = 0;
        hsize_t reserved = 0;
        if (H5Pget_external(list.id, members.size(), name.size() - 1, name.data(), &offset, &reserved) < 0)
            throw InputError("{} has files for only {} of its {} bytes", subject, done, all);
        std::error_code absent;
        const fs::path beside = folder / name.data(), place = exists(beside, absent) ? beside : name.data();
        if (!exists(place, absent)) throw InputError("{} draws on {}, which is missing", subject, name.data());
        const InputFile file(place);
        const auto bytes = static_cast<Index>(std::min<hsize_t>(reserved, all - done));
        file.checkHolds(offset, bytes);
        files.insert(place);
        members.push_back({prefix / name.data(), file.version(), offset, {done, done + bytes}});
    }
    return members;
}

class JoinedMembers final : public ByteSource {
public:
    explicit JoinedMembers(std::vector<Member> members) : members_(std::move(members)) {}

    void read(Index offset, Index bytes, void* to) const override {
        auto member = std::ranges::upper_bound(members_, offset, {}, [](const Member& each) { return each.bytes.end; });
        for (Index at = offset; at < offset + bytes; at = member++->bytes.end)
            InputFile(member->file)
                .read(member->offset + at - member->bytes.begin, std::min(member->bytes.end, offset + bytes) - at,
                      static_cast<char*>(to) + (at - offset));
    }

private:
    std::vector<Member> members_;
};

}  // namespace

bool hasExternalValues(hid_t dataset) {
    return H5Pget_external_count(Hdf5Identifier(H5Dget_create_plist(dataset)).id) > 0;
}

std::shared_ptr<ByteSource> externalValues(hid_t dataset, const std::string& subject, std::set<fs::path>& files) {
    return std::make_shared<JoinedMembers>(membersOf(dataset, subject, files));
}

void checkExternalValues(hid_t dataset, const std::string& subject, std::set<fs::path>& files) {
    for (const Member& member : membersOf(dataset, subject, files))
        if (std::error_code absent; !equivalent(member.file.path, member.sought, absent))
            throw InputError(
                "{} draws on {}, which HDF5 looks for in the working folder; set HDF5_EXTFILE_PREFIX='${{ORIGIN}}'",
                subject, member.sought.native());
}

}  // namespace tomodesk
