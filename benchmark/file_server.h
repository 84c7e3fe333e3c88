#pragma once

#include <chrono>
#include <filesystem>

namespace pinfeed::bench {

/// Stands in for an object store, at the least cost in CPU time. Answers HEAD and GET, whole or
/// with one range, for the files under `folder`, each after `delay`. A request for /.sent gets at
/// once the number of bytes of files that have been sent.
///
/// `listener` is a listening socket. This never returns, so call it in a process of its own, which
/// ignores SIGPIPE.
[[noreturn]] void serve_files(int listener, const std::filesystem::path& folder,
                              std::chrono::duration<double> delay);

}  // namespace pinfeed::bench
