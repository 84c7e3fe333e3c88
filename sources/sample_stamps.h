// Ways to answer Source::sample_stamp and StoredSource::key.
#pragma once

#include <cstdint>
#include <string>

#include "pinfeed/source.h"
#include "sources/stored_source.h"
#include "storage/store.h"

namespace pinfeed::detail {

/// The stamp of a sample that is read from this file. It is 0 if there is no such file.
std::uint64_t file_stamp(const std::string& path);

/// The key of a sample in a file of its own, with the columns and objects of `known`. If the file
/// has just changed, it waits until a further change would alter the key.
SampleKey file_key(const std::string& path, const Sample& known);

/// As file_stamp, for a file that may also be remote or in a zip archive. Those have a constant
/// stamp: an archive is fixed once it is open, and asking a server would hold up each epoch's
/// start.
std::uint64_t file_stamp(const Store& store, const std::string& path);

/// As file_key, for a file that may also be remote or in a zip archive. `listed` is as for Store.
SampleKey file_key(const Store& store, const std::string& path, const Sample& known,
                   const FileInfo* listed = nullptr);

/// The `place` that file_key gives. It takes no I/O.
std::uint64_t file_place(const std::string& path);

/// The key of a sample that is made of two things, such as an image and its mask.
SampleKey joined(SampleKey first, SampleKey second);

/// A key from the contents of a sample that has been read, for a source that is no StoredSource.
SampleKey content_key(const Sample& sample);

/// The stamp of a sample in memory: a hash of all that `read` gives.
std::uint64_t content_stamp(const Source& source, std::size_t index);

/// For a sample that may have changed unseen: a stamp that equals no other.
std::uint64_t unknown_stamp();

}  // namespace pinfeed::detail
