#pragma once

#include <memory>
#include <string>

#include "engine/io/bytes/input_file.hpp"

namespace tomodesk {

/// An OLE compound file: a tree of named streams. Any thread may use it.
class CompoundFile {
public:
    struct Stream : ByteSource {
        virtual Index size() const = 0;
    };

    explicit CompoundFile(const std::filesystem::path& path);

    const std::string& name() const;
    /// `name` is such as "ImageInfo/Angles", in any letter case. Null if there is none.
    std::unique_ptr<Stream> find(const std::string& name) const;
    /// Throws InputError if there is none.
    std::unique_ptr<Stream> open(const std::string& name) const;

private:
    class Tree;
    std::shared_ptr<Tree> tree_;
};

}  // namespace tomodesk
