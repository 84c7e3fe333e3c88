#include "core/system/local_ranks.h"

#include <atomic>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

namespace pinfeed::detail {
namespace {

std::atomic<std::size_t> assumed_rank = 0;
std::atomic<std::size_t> assumed_count = 1;

/// The number that the first of these variables to be set starts with.
std::optional<std::size_t> first_number(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    if (value != nullptr && *value >= '0' && *value <= '9') return std::strtoul(value, nullptr, 10);
  }
  return {};
}

}  // namespace

std::optional<bool> job_is_on_one_machine() {
  const char* value = std::getenv("MASTER_ADDR");  // NOLINT(concurrency-mt-unsafe)
  if (value == nullptr) return {};
  const std::string_view address = value;
  return address == "localhost" || address == "::1" || address.starts_with("127.");
}

LocalRanks local_ranks() {
  LocalRanks local;
  local.rank =
      first_number({"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"})
          .value_or(assumed_rank);
  local.count = first_number({"LOCAL_WORLD_SIZE"}).value_or(0);
  if (local.count != 0) return local;
  local.count =
      first_number({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"})
          .value_or(0);
  local.may_be_bound = local.count > 1;  // a single task may have started the ranks itself
  if (local.may_be_bound) return local;
  local.count =
      job_is_on_one_machine().value_or(false) ? first_number({"WORLD_SIZE"}).value_or(0) : 0;
  if (local.count == 0) local.count = assumed_count;
  return local;
}

void assume_local_ranks(std::size_t rank, std::size_t count) {
  assumed_rank = rank;
  assumed_count = count;
}

}  // namespace pinfeed::detail
