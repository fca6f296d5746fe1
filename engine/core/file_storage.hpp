// Arrays in files of bare floats. They are read and written by system calls, so no page of them is mapped.
#pragma once

#include <filesystem>

#include "kernels/base/array.hpp"

namespace tomodesk {

class FileStorage final : public Storage {
public:
    /// Takes the descriptor over. Failures are InputErrors that name `shownName`.
    FileStorage(int descriptor, Shape shape, std::string shownName);
    ~FileStorage() override;
    FileStorage(const FileStorage&) = delete;
    FileStorage& operator=(const FileStorage&) = delete;

    void readRows(Index plane, Range rows, float* to) const override;
    void writeRows(Index plane, Range rows, const float* from) override;
    /// Takes the disk now, so that no write fails for want of it.
    void reserve() const;
    void flush() const;

private:
    template <class Byte, class Call>
    void move(Index plane, Range rows, Byte* values, Call call, const char* verb) const;
    void check(bool succeeded, const char* verb) const;

    int descriptor_;
    Shape shape_;
    std::string shownName_;
};

/// Its file has no name, so the system takes it back however the program ends.
Array scratchArray(const std::filesystem::path& folder, Shape shape);

/// Over a FileStorage. To write, the file is made if it isn't there; to read, it must have the shape's size.
Array openFloats(const std::filesystem::path& file, Shape shape, bool toWrite);

}  // namespace tomodesk
