// Ways to answer Source::sample_stamp and StoredSource::key.
#pragma once

#include <cstdint>
#include <string>

#include "pinfeed/source.h"
#include "sources/stored_source.h"
#include "storage/store.h"

namespace pinfeed::detail {

/// For a sample in a file. It is 0 if there is no such file.
std::uint64_t file_stamp(const std::string& path);

/// For a sample in a file of its own, with the columns and objects of `known`. It waits until a
/// change to the file would show.
SampleKey file_key(const std::string& path, const Sample& known);

/// As file_stamp, for a file that may also be remote or in a zip archive. Those have a constant
/// stamp: an archive is fixed once it is open, and asking a server would hold up each epoch's
/// start.
std::uint64_t file_stamp(const Store& store, const std::string& path);

/// As file_key, for such a file. `listed` is as for Store.
SampleKey file_key(const Store& store, const std::string& path, const Sample& known,
                   const FileInfo* listed = nullptr);

/// The place in such a key. It takes no I/O.
std::uint64_t file_place(const std::string& path);

/// For a sample that is made of two things.
SampleKey joined(SampleKey first, SampleKey second);

/// For a sample that has been read, and whose source is no StoredSource.
SampleKey content_key(const Sample& sample);

/// For a sample in memory: a hash of all that `read` gives.
std::uint64_t content_stamp(const Source& source, std::size_t index);

/// For a sample that may have changed unseen: a stamp that equals no other.
std::uint64_t unknown_stamp();

}  // namespace pinfeed::detail
