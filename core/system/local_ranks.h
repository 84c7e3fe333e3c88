#pragma once

#include <cstddef>
#include <optional>

namespace pinfeed::detail {

/// The ranks of one job that run on this machine, and so share its cores and its GPUs.
struct LocalRanks {
  std::size_t rank = 0;
  std::size_t count = 1;
  /// Whether the launcher may have given each rank cores of its own, as MPI and Slurm can.
  bool may_be_bound = false;
};

/// As the launcher's environment variables have it, or else as `assume_local_ranks` was told.
LocalRanks local_ranks();

/// For launchers that set no variables, of which only a framework's process group knows.
void assume_local_ranks(std::size_t rank, std::size_t count);

/// Whether the job's first rank is reached by a loopback address, so that all ranks are here.
/// Nothing if the environment names no address.
std::optional<bool> job_is_on_one_machine();

}  // namespace pinfeed::detail
