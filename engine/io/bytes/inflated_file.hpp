#pragma once

#include <memory>

#include "engine/core/progress.hpp"
#include "engine/io/bytes/input_file.hpp"

namespace tomodesk {

/// Random access to the zlib or gzip stream at `start` in a file, with no copy of its content. Unpacks it once, to
/// check that it is sound and holds `bytes`, and to note places from which a read can set out.
std::shared_ptr<ByteSource> inflatedFile(std::shared_ptr<InputFile> file, Index start, Index bytes, Progress& progress);

/// Throws unless the file is long enough to hold `bytes` in deflated form.
void checkCanUnpackTo(const InputFile& file, Index bytes);

}  // namespace tomodesk
