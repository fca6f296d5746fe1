#include "engine/io/formats/hdf5/hdf5_mosaic.hpp"

#include <algorithm>
#include <numeric>

namespace tomodesk {
namespace {

/// `selection`, moved to a dataspace of these sizes. If it takes all, that means the first `values`.
std::vector<char> encoded(hid_t selection, std::vector<hsize_t> sizes, hssize_t values) {
    const Hdf5Identifier space(H5Screate_simple(sizes.size(), sizes.data(), nullptr));
    if (H5Sget_select_type(selection) == H5S_SEL_HYPERSLABS) {
        H5Sselect_copy(space.id, selection);
    } else if (const hssize_t all = H5Sget_simple_extent_npoints(space.id); all > values) {
        sizes[0] = values / (all / sizes[0]);
        const std::vector<hsize_t> corner(sizes.size());
        H5Sselect_hyperslab(space.id, H5S_SELECT_SET, corner.data(), nullptr, sizes.data(), nullptr);
    }
    // Older encodings list each block of a strided selection.
    const Hdf5Identifier access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_libver_bounds(access.id, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
    std::size_t bytes = 0;
    H5Sencode2(space.id, nullptr, &bytes, access.id);
    std::vector<char> code(bytes);
    H5Sencode2(space.id, code.data(), &bytes, access.id);
    return code;
}

}  // namespace

hid_t OpenSources::get(const std::shared_ptr<const MosaicSource>& source) {
    const auto found = std::ranges::find(open_, source, [](const auto& each) { return each.first; });
    if (found != open_.end()) {
        open_.splice(open_.begin(), open_, found);
    } else {
        if (std::ssize(open_) >= count_) open_.pop_back();
        const InputFile unchanged(source->file);
        open_.emplace_front(source, openHdf5(source->file.path).getDataSet(source->dataset, access_));
    }
    return open_.front().second.getId();
}

Hdf5Mosaic::Piece::Piece(std::shared_ptr<const MosaicSource> from, hid_t targetSelection, hid_t partSelection,
                         const std::vector<hsize_t>& whole)
    : source(std::move(from)), first(whole.size()), last(whole.size()) {
    const hssize_t values = H5Sget_select_npoints(targetSelection);
    target = encoded(targetSelection, whole, values);
    part = encoded(partSelection, source->sizes, values);
    H5Sget_select_bounds(Hdf5Identifier(H5Sdecode(target.data())).id, first.data(), last.data());
}

Hdf5Mosaic::Hdf5Mosaic(std::vector<hsize_t> sizes, std::vector<Piece> pieces, std::optional<double> gapValue)
    : sizes_(std::move(sizes)), pieces_(std::move(pieces)), gapValue_(gapValue), order_(pieces_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](std::size_t index) { return pieces_[index].first[0]; });
    for (const std::size_t index : order_)
        reach_.push_back(std::max(pieces_[index].last[0], reach_.empty() ? 0 : reach_.back()));
}

std::vector<std::size_t> Hdf5Mosaic::piecesNear(hid_t selection) const {
    std::vector<hsize_t> first(sizes_.size()), last(sizes_.size());
    H5Sget_select_bounds(selection, first.data(), last.data());
    std::vector<std::size_t> near;
    for (auto index = order_.begin() + (std::ranges::lower_bound(reach_, first[0]) - reach_.begin());
         index != order_.end() && pieces_[*index].first[0] <= last[0]; ++index)
        if (std::ranges::equal(pieces_[*index].first, last, std::less_equal()) &&
            std::ranges::equal(first, pieces_[*index].last, std::less_equal()))
            near.push_back(*index);
    std::ranges::sort(near);
    return near;
}

void Hdf5Mosaic::read(hid_t type, hid_t memory, hid_t selection, void* to, OpenSources& sources) const {
    if (gapValue_) H5Dfill(&*gapValue_, H5T_NATIVE_DOUBLE, to, type, memory);
    for (const std::size_t index : piecesNear(selection)) {
        const Piece& piece = pieces_[index];
        const MosaicSource& source = *piece.source;
        const auto damaged = [&] {
            return InputError(
                "can't read {} in {}: it is damaged, or does not fit the virtual dataset that draws on it",
                source.dataset, source.file.path.native());
        };
        const Hdf5Identifier target(H5Sdecode(piece.target.data())), part(H5Sdecode(piece.part.data()));
        const Hdf5Identifier from(H5Sselect_project_intersection(target.id, part.id, selection));
        if (from.id < 0) throw damaged();
        if (H5Sget_select_npoints(from.id) == 0) continue;
        const Hdf5Identifier place(H5Sselect_project_intersection(selection, memory, target.id));
        if (source.mosaic)
            source.mosaic->read(type, place.id, from.id, to, sources);
        else if (H5Dread(sources.get(piece.source), type, place.id, from.id, H5P_DEFAULT, to) < 0)
            throw damaged();
    }
}

}  // namespace tomodesk
