#pragma once

#include "engine/io/bytes/input_file.hpp"

namespace tomodesk {

/// Opens its file for each read, since a scan may have more files than a process may hold open.
class ClosedFile final : public ByteSource {
public:
    explicit ClosedFile(FileVersion version) : version_(std::move(version)) {}

    void read(Index offset, Index bytes, void* to) const override { InputFile(version_).read(offset, bytes, to); }

private:
    FileVersion version_;
};

}  // namespace tomodesk
