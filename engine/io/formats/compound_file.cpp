#include "engine/io/formats/compound_file.hpp"

#include <gsf/gsf-infile-msole.h>
#include <gsf/gsf-input-stdio.h>

#include <map>
#include <mutex>

#include "engine/core/errors.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

struct Unref {
    void operator()(GsfInput* input) const { g_object_unref(input); }
};
using Input = std::unique_ptr<GsfInput, Unref>;

struct EndlessDirectory : std::exception {};
thread_local bool readingDirectory = false;

/// libgsf reports damage in GLib's log, as well as to its caller. And at a link past the end of the directory, version
/// 1.14.55 prints a line for ever: an exception from the printing is the only way out, though it leaks the open file.
void silenceLibrary() {
    static std::once_flag once;
    std::call_once(once, [] {
        for (const char* domain : {"libgsf", "libgsf:msole", ""})
            g_log_set_handler(
                domain, G_LOG_LEVEL_MASK, [](const char*, GLogLevelFlags, const char*, void*) {}, nullptr);
        g_set_printerr_handler([](const char* text) {
            if (readingDirectory) throw EndlessDirectory();
            std::fputs(text, stderr);
        });
    });
}

Input openRoot(GsfInput* file) {
    Input root;
    readingDirectory = true;
    try {
        root.reset(GSF_INPUT(gsf_infile_msole_new(file, nullptr)));
    } catch (const EndlessDirectory&) {
        root.reset();
    }
    readingDirectory = false;
    return root;
}

}  // namespace

/// All streams of a file share its position and its tables, so each call into the library holds `mutex`.
class CompoundFile::Tree {
public:
    explicit Tree(const std::filesystem::path& path) : name(path), version(InputFile(path).version()) {
        silenceLibrary();
        const Input file(gsf_input_stdio_new(path.c_str(), nullptr));
        Input root = file ? openRoot(file.get()) : nullptr;
        if (!root) throw InputError("{} is cut off, damaged, or not an OLE compound file", name);
        keep("", std::move(root));
    }

    /// Of a name in lower case; null if there is none.
    Input child(const std::string& path) {
        const auto slash = path.rfind('/');
        const std::string parent = slash == std::string::npos ? "" : path.substr(0, slash);
        if (!folders_.contains(parent)) keep(parent, child(parent));
        const Folder& folder = folders_.at(parent);
        const auto entry = folder.entries.find(path.substr(slash + 1));
        if (entry == folder.entries.end()) return nullptr;
        Input input(gsf_infile_child_by_index(GSF_INFILE(folder.input.get()), entry->second));
        if (!input) throw InputError("{} is cut off or damaged: {} can't be read", name, path);
        return input;
    }

    const std::string name;
    const FileVersion version;
    std::mutex mutex;

private:
    struct Folder {
        Input input;
        std::map<std::string, int> entries;
    };

    void keep(const std::string& path, Input input) {
        constexpr int mostEntries = 1 << 14;
        Folder folder{std::move(input)};
        GsfInfile* list = folder.input ? GSF_INFILE(folder.input.get()) : nullptr;
        const int count = list != nullptr ? gsf_infile_num_children(list) : 0;
        if (count > mostEntries)
            throw InputError("{} has {} entries in one storage; the limit is {}", name, count, mostEntries);
        for (int index = 0; index < count; ++index)
            if (const char* entry = gsf_infile_name_by_index(list, index)) folder.entries[lowerCase(entry)] = index;
        folders_[path] = std::move(folder);
    }

    std::map<std::string, Folder> folders_;
};

class CompoundFile::OpenStream final : public Stream {
public:
    OpenStream(std::shared_ptr<Tree> tree, Input input, std::string name)
        : tree_(std::move(tree)), input_(std::move(input)), name_(std::move(name)) {}
    ~OpenStream() override {
        const std::scoped_lock lock(tree_->mutex);
        input_.reset();
    }

    Index size() const override { return gsf_input_size(input_.get()); }

    void read(Index offset, Index bytes, void* to) const override {
        if (bytes == 0) return;
        const std::scoped_lock lock(tree_->mutex);
        if (gsf_input_seek(input_.get(), offset, G_SEEK_SET) != 0 ||
            gsf_input_read(input_.get(), bytes, static_cast<guint8*>(to)) == nullptr)
            throw InputError("{} is cut off or damaged: {} can't be read", tree_->name, name_);
    }

private:
    std::shared_ptr<Tree> tree_;
    Input input_;
    std::string name_;
};

CompoundFile::CompoundFile(const std::filesystem::path& path) : tree_(std::make_shared<Tree>(path)) {}

const std::string& CompoundFile::name() const {
    return tree_->name;
}

std::unique_ptr<CompoundFile::Stream> CompoundFile::find(const std::string& name) const {
    const InputFile unchanged(tree_->version);
    const std::scoped_lock lock(tree_->mutex);
    Input input = tree_->child(lowerCase(name));
    return input ? std::make_unique<OpenStream>(tree_, std::move(input), name) : nullptr;
}

std::unique_ptr<CompoundFile::Stream> CompoundFile::open(const std::string& name) const {
    if (auto stream = find(name)) return stream;
    throw InputError("{} lacks {}; it is damaged, or the scan was cut short", tree_->name, name);
}

}  // namespace tomodesk
